"""Debug drawing as scripts see it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from footlight.api.scene import Scene
from footlight.core._native import Placed
from footlight.core.kinds import color_from
from footlight.core.matrices import Matrix, box_corners, compose, transform_points
from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.debug.labels import Label
from footlight.debug.lines import Lines
from footlight.debug.system import DebugSystem


class Positioned(Protocol):
    """An entity, as type checkers know it."""

    @property
    def world_position(self) -> Vec3: ...


Point = Positioned | Numbers
Paint = Sequence[float] | str
GREEN = "#0f0"
_CORNERS = box_corners(((-0.5,) * 3, (0.5,) * 3))[:, :3]
_BOX = _CORNERS[np.argwhere(np.triu(np.abs(_CORNERS[:, None] - _CORNERS).sum(axis=2) == 1))]
_ANGLES = np.linspace(0, math.tau, 33)
_RING = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])
_CIRCLE = np.stack([_RING[:-1], _RING[1:]], axis=1)
_SPHERE = np.concatenate([np.roll(_CIRCLE, axis, axis=2) for axis in range(3)])
_named_color = lru_cache(color_from)
_TIP = (0, 0, -1)
_ARROW = np.array([((0, 0, 0), _TIP), *(((x, y, -0.85), _TIP) for x, y, _ in _RING[:32:8] / 20)])


class Debug:
    """Draws in the world, in every camera, for one frame or for `seconds` of game time.

    A point may be an entity. A line is hidden by what stands before it, unless it is `on_top`.
    """

    __slots__ = ("_system",)

    def __init__(self, system: DebugSystem) -> None:
        self._system = system

    def line(
        self,
        start: Point,
        end: Point,
        color: Paint = GREEN,
        *,
        seconds: float = 0.0,
        on_top: bool = False,
    ) -> None:
        """Draw a line between two points."""
        self._add(np.array([[_point(start), _point(end)]]), color, seconds, on_top)

    def lines(
        self, points: ArrayLike, color: Paint = GREEN, *, seconds: float = 0.0, on_top: bool = False
    ) -> None:
        """Draw a path through points of shape (n, 3), or separate lines of shape (n, 2, 3)."""
        array = np.array(points, float)
        if array.ndim == 2 or not array.size:
            array = np.stack([array[:-1], array[1:]], axis=1)
        if array.size and array.shape[1:] != (2, 3):
            raise ValueError(f"lines needs the shape (n, 3) or (n, 2, 3), not {np.shape(points)}")
        if not np.isfinite(array).all():
            raise ValueError("lines needs finite numbers")
        self._add(array.reshape(-1, 2, 3), color, seconds, on_top)

    def arrow(
        self,
        start: Point,
        end: Point,
        color: Paint = GREEN,
        *,
        seconds: float = 0.0,
        on_top: bool = False,
    ) -> None:
        """Draw an arrow from one point to another."""
        tail, tip = Vec3(*_point(start)), Vec3(*_point(end))
        if length := tail.distance(tip):
            matrix = compose(tail, Quat.facing(tip - tail), (length,) * 3)
            self._add(_placed(matrix, _ARROW), color, seconds, on_top)

    def box(
        self,
        center: Point,
        size: Numbers | float = 1.0,
        color: Paint = GREEN,
        *,
        rotation: Numbers = (0, 0, 0),
        seconds: float = 0.0,
        on_top: bool = False,
    ) -> None:
        """Draw the edges of a box. `rotation` is in degrees, or a quaternion."""
        turn = Quat(*rotation) if len(rotation) == 4 else Quat.from_euler(*_point(rotation))
        sides = _point((size,) * 3 if isinstance(size, int | float | np.number) else size)
        self._add(_placed(compose(_point(center), turn, sides), _BOX), color, seconds, on_top)

    def sphere(
        self,
        center: Point,
        radius: float = 0.5,
        color: Paint = GREEN,
        *,
        seconds: float = 0.0,
        on_top: bool = False,
    ) -> None:
        """Draw a circle about each of the world's axes."""
        if not math.isfinite(radius):
            raise ValueError(f"radius needs a finite number, not {radius!r}")
        self._add(_SPHERE * radius + _point(center), color, seconds, on_top)

    def text(
        self,
        text: object,
        position: Point | None = None,
        color: Paint = "white",
        *,
        seconds: float = 0.0,
    ) -> None:
        """Write over the picture: at a point of the world, or else in its top left corner."""
        point = None if position is None else _point(position)
        self._system.add(Label(str(text), point, color_from(color)), seconds)

    def clear(self) -> None:
        """Remove all that has been drawn."""
        self._system.clear()

    @property
    def colliders(self) -> bool:
        """Whether the shapes of the scene's bodies are drawn."""
        return self._system.colliders

    @colliders.setter
    def colliders(self, shown: bool) -> None:
        self._system.show_colliders(bool(shown))

    @property
    def segments(self) -> Matrix:
        """The ends of all the lines that are being drawn, in shape (n, 2, 3); for tests."""
        return np.concatenate([np.empty((0, 2, 3)), *(it.ends for it in self._system.lines())])

    def _add(self, ends: Matrix, color: Paint, seconds: float, on_top: bool) -> None:
        rgba = _named_color(color) if isinstance(color, str) else color_from(color)
        self._system.add(Lines.of(ends, rgba, bool(on_top)), seconds)


class SceneDebug(Scene):
    """Members of `Scene`."""

    @property
    def debug(self) -> Debug:
        """Draws lines, shapes, text and colliders, to see what a game is doing."""
        return Debug(self.world.system(DebugSystem))


def _point(point: Any) -> tuple[float, float, float]:
    """Return three finite numbers. Two are a point of the XY plane."""
    try:
        numbers = [*map(float, point.world_position if isinstance(point, Placed) else point)]
        x, y, z = (*numbers, 0.0) if len(numbers) == 2 else numbers
    except (TypeError, ValueError):
        x = y = z = math.nan
    if isinstance(point, str) or not math.isfinite(x + y + z):
        raise ValueError(f"this needs an entity or three finite numbers, not {point!r}")
    return x, y, z


def _placed(matrix: Matrix, ends: Matrix) -> Matrix:
    return transform_points(matrix, ends.reshape(-1, 3)).reshape(-1, 2, 3)
