"""Entities and their components, free of GL and of any one file format."""
