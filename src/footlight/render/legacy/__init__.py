"""Emulation of other engines: fixed-function shading, auto uniforms, rewriting, light loops."""
