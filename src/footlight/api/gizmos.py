"""Lines that show, in the editor, what a component means, and handles that edit its fields."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from footlight.core.diagnostics import suggest
from footlight.core.fields import schema_of
from footlight.core.kinds import color_from
from footlight.core.matrices import CORNERS, Matrix, transform_points
from footlight.core.vectors import Color, Numbers, Quat, Vec3
from footlight.scene.components import Component

T = TypeVar("T")
Tint = Numbers | str | None
Values = Mapping[str, object]
"""New values by the names of their fields."""
DECIMALS = 4
_ANGLES = np.linspace(0, math.tau, 49)
_RING = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_EDGES = np.array([(n, n | bit) for n in range(8) for bit in (1, 2, 4) if not n & bit])


class Drag(NamedTuple):
    """The mouse's ray in the world, and the steps to snap by; 0 is none."""

    start: Vec3
    direction: Vec3
    step: float = 0.0
    angle_step: float = 0.0

    def on_plane(self, point: Vec3, normal: Vec3) -> Vec3 | None:
        """Return where it meets a plane, unless that is edge on or behind."""
        if abs(facing := self.direction.dot(normal.normalized())) < 1e-3:
            return None
        distance = (point - self.start).dot(normal.normalized()) / facing
        return self.start + self.direction * distance if distance > 0 else None


@dataclass(frozen=True, eq=False)
class Handle:
    """A dot in the viewport that edits a component when it is dragged."""

    key: str
    """The component's."""
    field: str
    position: Vec3
    dragged: Callable[[Drag], Values]
    """Returns the values that put it on a ray; none if it cannot follow."""
    color: Color | None
    along: Vec3 | None = None
    """The unit direction of the line that it keeps to, if it does."""


class Gizmos:
    """What a function given to `Engine.add_gizmo` draws on. Points are in the world.

    With no `color`, a line has the editor's colour for what is selected. A handle has the
    colour of the last line, and sets the `field` that it names. For anything less direct, give it
    the `value` that it stands for and `write`, which returns the fields to set for a new one.
    """

    def __init__(self, focus: Numbers = (0, 0, 0)) -> None:
        self.focus = Vec3(*focus)
        """The point that the editor looks at, for what is too large to draw whole."""
        self.lines: list[tuple[Matrix, Color | None]] = []
        """Each line's points, of shape (n, 3) or for `segments` (n, 2, 3), and its colour."""
        self.handles: list[Handle] = []
        """Each has the `field` that it edits, and its `position`."""
        self.component: Component | None = None
        """What is being drawn, whose fields the handles name."""

    def line(self, *points: Numbers, color: Tint = None) -> None:
        """Draw a line through two or more points."""
        self.polyline([tuple(point) for point in points], color=color)

    def polyline(self, points: ArrayLike, *, color: Tint = None) -> None:
        """Draw a line through the rows of an array."""
        array = np.asarray(points, float)
        if array.ndim != 2 or array.shape[1] != 3:
            raise ValueError(f"a line needs points of three numbers, not the shape {array.shape}")
        self.lines.append((array, None if color is None else color_from(color)))

    def segments(self, ends: ArrayLike, *, color: Tint = None) -> None:
        """Draw many separate lines, from an array of shape (n, 2, 3)."""
        array = np.asarray(ends, float)
        if array.shape[1:] != (2, 3):
            raise ValueError(f"segments need the shape (n, 2, 3), not {array.shape}")
        self.lines.append((array, None if color is None else color_from(color)))

    def circle(
        self, center: Numbers, radius: float, axis: Numbers = (0, 1, 0), *, color: Tint = None
    ) -> None:
        """Draw a circle about an axis."""
        facing = Quat.facing(Vec3(*axis))
        across = np.array([tuple(facing * Vec3(1, 0, 0)), tuple(facing * Vec3(0, 1, 0))])
        self.polyline(_RING @ across * radius + tuple(center), color=color)

    def sphere(self, center: Numbers, radius: float, *, color: Tint = None) -> None:
        """Draw a circle about each of the world's axes."""
        for axis in (1, 0, 0), (0, 1, 0), (0, 0, 1):
            self.circle(center, radius, axis, color=color)

    def box(self, matrix: ArrayLike, size: Numbers = (1, 1, 1), *, color: Tint = None) -> None:
        """Draw a box about the origin of a matrix, such as an entity's `world_matrix`."""
        self.segments(transform_points(matrix, (CORNERS - 0.5) * tuple(size))[_EDGES], color=color)

    def length_handle(
        self,
        field: str,
        origin: Numbers,
        along: Numbers,
        *,
        value: float | None = None,
        write: Callable[[float], Values] | None = None,
    ) -> None:
        """Add a handle for a number, at `origin + along * number`."""
        start, way = Vec3(*origin), Vec3(*along)
        unit, scale = way.normalized(), way.length()

        def follow(drag: Drag) -> float | None:
            # The plane that holds its line and faces the ray most.
            point = drag.on_plane(start, drag.direction - unit * unit.dot(drag.direction))
            if point is None:
                return None
            return round(_snapped((point - start).dot(unit), drag.step) / scale, DECIMALS) + 0.0

        if (number := self._value(field, value)) is not None and scale > 1e-9:
            self._add(field, start + way * number, follow, write, unit)

    def radius_handles(self, field: str, center: Numbers) -> None:
        """Add a handle for a radius on each side of a sphere."""
        for along in np.vstack([np.eye(3), -np.eye(3)]).tolist():
            self.length_handle(field, center, along)

    def angle_handle(
        self,
        field: str,
        center: Numbers,
        axis: Numbers,
        arm: Numbers,
        *,
        value: float | None = None,
        write: Callable[[float], Values] | None = None,
    ) -> None:
        """Add a handle for degrees, at the end of `arm` turned so far about an axis."""
        middle, normal, zero = Vec3(*center), Vec3(*axis).normalized(), Vec3(*arm)

        def follow(drag: Drag) -> float | None:
            if (point := drag.on_plane(middle, normal)) is None:
                return None
            way = point - middle
            angle = math.degrees(math.atan2(zero.cross(way).dot(normal), zero.dot(way)))
            return round(_snapped(now + math.remainder(angle - now, 360), drag.angle_step), 2) + 0.0

        if (now := self._value(field, value)) is not None and normal:
            self._add(field, middle + Quat.about(normal, now) * zero, follow, write)

    def point_handle(
        self,
        field: str,
        matrix: ArrayLike | None = None,
        *,
        normal: Numbers | None = None,
        value: Numbers | None = None,
        write: Callable[[Vec3], Values] | None = None,
    ) -> None:
        """Add a handle for a point within a matrix, or else of the world.

        It moves across the view, or in the plane that has this `normal` in the world.
        """
        placed = np.eye(4) if matrix is None else np.asarray(matrix, float)

        def follow(drag: Drag) -> Vec3 | None:
            point = drag.on_plane(position, drag.direction if normal is None else Vec3(*normal))
            if point is None:
                return None
            own = np.linalg.pinv(placed[:3, :3]) @ (np.array(point) - placed[:3, 3])
            steps = drag.step / np.maximum(np.linalg.norm(placed[:3, :3], axis=0), 1e-9)
            return Vec3(*(round(number, DECIMALS) + 0.0 for number in map(_snapped, own, steps)))

        if (now := self._value(field, value)) is not None:
            position = Vec3(*transform_points(placed, [(*now, 0)[:3]])[0])
            self._add(field, position, follow, write)

    def _value(self, field: str, given: object) -> Any:
        if self.component is None:
            raise ValueError("only the gizmo of a component can have handles")
        if field not in (fields := schema_of(type(self.component)).fields):
            fix = suggest(field, fields)
            raise ValueError(f"a {self.component.key} has no {field!r} for a handle to edit: {fix}")
        return getattr(self.component, field) if given is None else given

    def _add(
        self,
        field: str,
        position: Vec3,
        follow: Callable[[Drag], T | None],
        write: Callable[[T], Values] | None,
        along: Vec3 | None = None,
    ) -> None:
        def dragged(drag: Drag) -> Values:
            if (value := follow(drag)) is None:
                return {}
            return {field: value} if write is None else write(value)

        assert self.component is not None
        color = self.lines[-1][1] if self.lines else None
        self.handles.append(Handle(self.component.key, field, position, dragged, color, along))


def direction_handle(
    gizmos: Gizmos, field: str, origin: Vec3, basis: Matrix, length: float
) -> None:
    """Add a handle, so far from a point, for a direction in the axes of a 3×3 matrix."""
    own = np.array(getattr(gizmos.component, field))
    if not (reach := float(np.linalg.norm(basis @ own))):
        return
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = basis * length * np.linalg.norm(own) / reach, origin

    def write(way: Vec3) -> Values:
        return {field: np.round(way.normalized(), 3) + 0.0} if way else {}

    gizmos.point_handle(field, matrix, value=Vec3(*own).normalized(), write=write)


def _snapped(number: float, step: float) -> float:
    return float(round(number / step) * step if step else number)
