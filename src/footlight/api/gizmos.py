"""Lines that show, in the editor, what a component means."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from footlight.core.kinds import color_from
from footlight.core.matrices import Matrix
from footlight.core.vectors import Color, Numbers, Quat, Vec3

Tint = Sequence[float] | str | None
_ANGLES = np.linspace(0, math.tau, 49)


class Gizmos:
    """What a function given to `Engine.add_gizmo` draws on. Points are in the world.

    With no `color`, a line has the editor's colour for what is selected.
    """

    def __init__(self) -> None:
        self.lines: list[tuple[Matrix, Color | None]] = []
        """Each line's points, of shape (n, 3), and its colour."""

    def line(self, *points: Numbers, color: Tint = None) -> None:
        """Draw a line through two or more points."""
        self.polyline([tuple(point) for point in points], color=color)

    def polyline(self, points: ArrayLike, *, color: Tint = None) -> None:
        """Draw a line through the rows of an array."""
        array = np.asarray(points, float)
        if array.ndim != 2 or array.shape[1] != 3:
            raise ValueError(f"a line needs points of three numbers, not the shape {array.shape}")
        self.lines.append((array, None if color is None else color_from(color)))

    def circle(
        self, center: Numbers, radius: float, axis: Numbers = (0, 1, 0), *, color: Tint = None
    ) -> None:
        """Draw a circle about an axis."""
        facing = Quat.facing(Vec3(*axis))
        across = np.array([tuple(facing * Vec3(1, 0, 0)), tuple(facing * Vec3(0, 1, 0))])
        ring = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) @ across
        self.polyline(ring * radius + tuple(center), color=color)

    def sphere(self, center: Numbers, radius: float, *, color: Tint = None) -> None:
        """Draw a circle about each of the world's axes."""
        for axis in (1, 0, 0), (0, 1, 0), (0, 0, 1):
            self.circle(center, radius, axis, color=color)
