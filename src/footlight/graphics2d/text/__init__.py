"""Text in the world, drawn from signed distance fields."""
