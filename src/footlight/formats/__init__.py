"""Readers: each turns one family of files into neutral assets."""
