"""Fonts, shaping, line breaking and glyph images, for the interface and for text in the world."""
