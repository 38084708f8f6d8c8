"""PLY meshes and point clouds."""
