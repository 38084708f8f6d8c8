"""Wires the layers together, with no window."""
