"""Particle effects, simulated over arrays and drawn as swarms."""
