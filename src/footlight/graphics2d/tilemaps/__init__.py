"""Tile maps, and their colliders."""
