"""Horde3D and Stonehearth files: pipelines, materials, shaders, scenes, voxels, emitters."""
