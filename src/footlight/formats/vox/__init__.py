"""MagicaVoxel models."""
