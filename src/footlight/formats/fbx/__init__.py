"""FBX scenes, as static models."""
