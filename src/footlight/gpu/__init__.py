"""The only code that speaks to OpenGL."""
