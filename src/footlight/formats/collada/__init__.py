"""COLLADA scenes, as static models."""
