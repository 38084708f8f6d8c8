"""Clips on models, and tweens and timers, all on game time."""
