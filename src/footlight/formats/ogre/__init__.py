"""OGRE's scripts, meshes and skeletons."""
