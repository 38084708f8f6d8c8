"""GL-free data, where it is found, and how it reloads."""
