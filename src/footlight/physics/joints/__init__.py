"""Joints between bodies, in 3D and 2D."""
