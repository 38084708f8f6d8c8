"""Raycast vehicles."""
