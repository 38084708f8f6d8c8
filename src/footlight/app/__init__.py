"""A window, its input devices and the real-time loop."""
