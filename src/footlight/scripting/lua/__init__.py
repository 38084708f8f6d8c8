"""Lua 5.4 scripts, in a sandbox."""
