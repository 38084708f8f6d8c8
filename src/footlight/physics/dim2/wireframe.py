"""Convex 2D shapes as lines."""

import math

import numpy as np

from footlight.core.matrices import Matrix

_ARC_STEP = math.tau / 24


def rounded_outline(corners: list[complex], radius: float) -> Matrix:
    """Return the lines around all that lies within `radius` of an anticlockwise convex polygon."""
    ring = []
    for before, corner, after in zip(
        np.roll(corners, 1), corners, np.roll(corners, -1), strict=True
    ):
        start, end = np.angle((corner - before) * -1j), np.angle((after - corner) * -1j)
        turn = (end - start) % math.tau if len(corners) > 1 else math.tau
        sharp = len(corners) > 2 and radius < 0.05 * abs(after - corner)
        angles = start + np.linspace(0, turn, 2 if sharp else math.ceil(turn / _ARC_STEP) + 1)
        ring.append(corner + radius * np.exp(1j * angles))
    flat = np.concatenate(ring)
    points = np.column_stack([flat.real, flat.imag, np.zeros(len(flat))])
    return np.stack([points, np.roll(points, -1, axis=0)], axis=1)
