"""Rigid bodies and characters: in 3D on rapier, in 2D on pymunk."""
