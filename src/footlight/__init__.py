"""Footlight: a data-driven 3D engine for Python."""
