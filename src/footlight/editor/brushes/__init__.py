"""Brushes, which work without a window. Each stroke is one step of undo."""
