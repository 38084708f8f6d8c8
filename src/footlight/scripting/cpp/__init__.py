"""C++ scripts: parsing, building and running them."""
