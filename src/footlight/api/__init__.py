"""The wrappers that users see."""
