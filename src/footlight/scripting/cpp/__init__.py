"""C++ scripts: their declarations, their build and their running."""
