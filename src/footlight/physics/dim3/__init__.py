"""3D physics, on rapier."""
