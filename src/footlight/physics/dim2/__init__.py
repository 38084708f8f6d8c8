"""2D physics, on pymunk."""
