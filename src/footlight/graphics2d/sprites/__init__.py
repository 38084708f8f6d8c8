"""Pictures and sprite sheets in the world."""
