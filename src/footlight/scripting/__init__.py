"""Runs the scripts on entities, in every language, by one lifecycle."""
