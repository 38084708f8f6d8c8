"""Crystal Space: genmesh factories and objects, libraries and worlds."""
