"""Saved games: all that a running scene holds beyond its entities and components."""
