"""Turning the mouse's path into dabs, alike at any frame rate."""

import math

from footlight.core.vectors import Numbers, Vec3

MAX_DABS = 1000
"""In one move. A longer jump is spaced more widely."""


class DabSpacing:
    """A dab at the start, and then whenever distance and time together have come far enough."""

    def __init__(self, distance: float, per_second: float = 0.0) -> None:
        self._distance, self._per_second = distance, per_second
        self._last: Vec3 | None = None
        self._progress = 0.0
        """From the last dab, at 0, to the next, at 1."""

    def move(self, to: Numbers, seconds: float = 0.0) -> list[Vec3]:
        """Return the dabs along a straight move that took so long."""
        start, end = self._last, Vec3(*to)
        self._last = end
        if start is None:
            self._progress = 0.0
            return [end]
        gain = min(start.distance(end) / self._distance + seconds * self._per_second, MAX_DABS)
        before, count = self._progress, math.floor(self._progress + gain + 1e-9)
        self._progress = max(before + gain - count, 0)
        return [start.lerp(end, (n + 1 - before) / gain) for n in range(count)]

    def lift(self) -> None:
        """Leave the surface, so that no dab joins the last place to the next."""
        self._last = None
