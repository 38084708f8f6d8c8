"""Writes the public type stub and the Python reference from the code and its schemas."""
