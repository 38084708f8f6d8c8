"""A camera for 2D games: whole-number scaling, whole pixels, a target and bounds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from footlight.api.gizmos import Gizmos
from footlight.assets.library import Library
from footlight.core._native import Placed
from footlight.core.conditions import Unless, When
from footlight.core.data import EntityRef
from footlight.core.fields import Range, with_values
from footlight.core.kinds import Referable
from footlight.core.matrices import affine_inverse, box_corners, transform_points
from footlight.core.vectors import Vec2, Vec3, Vec4
from footlight.graphics2d.components import PixelsPerUnit
from footlight.graphics2d.placement import ROUNDING
from footlight.scene.components import Component
from footlight.scene.view import View
from footlight.scene.world import ROOT, SavedState, System, World

DEFAULT_Z = 10.0


class Camera2D(Component):
    """Makes a camera orthographic and pixel-exact. It can follow a target within bounds."""

    key = "camera2d"
    icon = "video"
    presets: ClassVar = {"2D Camera": {}}
    created_with = ("camera",)
    shorthand = "height"
    height: Annotated[int, Range(1, 16384)] = 180
    """The reference height: how many of the art's pixels it shows from top to bottom, at least."""
    pixels_per_unit: PixelsPerUnit = 16.0
    """That of the sprites and tile maps."""
    whole_scale: bool = True
    """Whether to enlarge by whole numbers only. If not, it shows exactly `height`."""
    target: EntityRef | None = None
    """The entity that it follows in X and Y."""
    offset: Annotated[Vec2, When("target")] = Vec2(0, 0)
    """From the target to the middle of the view, in units."""
    lag: Annotated[float, Range(0), When("target")] = 0.1
    """The smoothing time constant: it closes 63% of the gap in this many seconds."""
    dead_zone: Annotated[Vec2, When("target")] = Vec2(0, 0)
    """The width and height of a box in which the target moves without the camera, in units."""
    within: Annotated[EntityRef | None, Unless("bounds")] = None
    """A tile map or sprite, beyond whose edges it shows nothing."""
    bounds: Vec4 | None = None
    """In place of `within`: the left, bottom, right and top of what it may show."""
    pivot: Vec2 = Vec2(0.5, 0.5)
    """The point of the view at its position, from the bottom left (0, 0) to (1, 1)."""
    behind: Annotated[float, Range(0)] = 0.0
    """How far behind its position the view starts."""
    width: Annotated[int, Range(1, 16384)] = 1
    """How many of the art's pixels it shows from left to right, at least."""

    def zoom(self, size: tuple[float, float]) -> float:
        """Return the pixels of a view of that size for each of the art's."""
        zoom = min(size[0] / self.width, size[1] / self.height)
        return math.floor(zoom) if self.whole_scale and zoom >= 1 else zoom


@dataclass(frozen=True)
class Camera2DState(SavedState):
    key = "camera2d"
    goal: Vec2 = Vec2(0, 0)
    """In the last frame."""
    in_step: Vec2 = Vec2(0, 0)
    """For each axis, 1 if it moved nearly as its target did."""


class Camera2DSystem(System):
    state, components = Camera2DState, (Camera2D,)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table, self._cursor = world.table(Camera2D), Placed()
        self._states: dict[int, Camera2DState] = {}
        """Of those that have begun to follow. The others jump to their targets."""
        self._table.changed.add(self._changed)
        for row in self._table.rows:
            self._changed(row)

    def update(self, dt: float) -> None:
        for row, camera in self.world.enabled_rows(Camera2D).items():
            if not (target := _row_of(self.world, camera.target)):
                continue
            x, y, z = self.world.store.matrix(row)[3::4]
            goal = Vec2(*self.world.store.matrix(target)[3:8:4]) + camera.offset
            if (state := self._states.get(row)) is None:
                (x, y), state = goal, Camera2DState(goal)
            if dt:
                axes = zip((x, y), state.goal, goal, camera.dead_zone, strict=True)
                (x, with_x), (y, with_y) = (_follow(*axis, dt, camera.lag) for axis in axes)
                state = Camera2DState(goal, Vec2(float(with_x), float(with_y)))
            self._states[row] = state
            self._move(row, Vec3(x, y, z))

    def save_state(self) -> Mapping[int, Camera2DState]:
        return dict(self._states)

    def load_state(self, states: Mapping[int, Camera2DState]) -> None:
        self._states = {row: state for row, state in states.items() if row in self._table.rows}

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        for row in self._table.rows:
            del self.world.render.view_filters[row]

    def _changed(self, row: int) -> None:
        if row in self._table.rows:
            self.world.render.view_filters[row] = partial(self._view, row)
        else:
            del self.world.render.view_filters[row]
            self._states.pop(row, None)

    def _move(self, row: int, position: Vec3) -> None:
        if (parent := self.world.store.parent(row)) != ROOT:
            position = Vec3(*transform_points(affine_inverse(self.world.matrix(parent)), position))
        self.world.store.bind(self._cursor, row)
        self._cursor.position = position

    def _view(self, row: int, view: View) -> View:
        world, camera, state = self.world, self._table.rows[row], self._states.get(row)
        scale = camera.zoom(view.size) * camera.pixels_per_unit
        eye, bounds = [view.eye.x, view.eye.y], _bounds(world, camera)
        target = (
            world.store.matrix(found)[3:8:4] if (found := _row_of(world, camera.target)) else None
        )
        if target and state is None:
            eye = list(camera.offset + target)
        for axis, side in enumerate(view.size):
            eye[axis] += (0.5 - camera.pivot[axis]) * side / scale
            # In pixels. Rounding the gap, and not the place, keeps a moving target still on screen.
            base = target[axis] * scale if target and state and state.in_step[axis] else 0.0
            start = math.floor(base + ROUNDING) + math.floor(
                eye[axis] * scale - base - side / 2 + ROUNDING
            )
            if bounds is not None:
                least = math.ceil(bounds[axis] * scale - 1e-3)
                most = math.floor(bounds[axis + 2] * scale + 1e-3) - side
                start = min(max(start, least), most) if least <= most else (least + most) // 2
            eye[axis] = (start + side / 2) / scale
        curve = "none" if view.camera.tone_map == "default" else view.camera.tone_map
        lens = with_values(view.camera, {"size": view.size[1] / scale, "tone_map": curve})
        position = Vec3(eye[0], eye[1], (view.eye.z or DEFAULT_Z) + camera.behind)
        made = View.look_to(lens, position, view.forward, view.size, view.matrix[1, :3].tolist())
        return replace(made, corner=view.corner, id=view.id, flat=True)


def _follow(
    place: float, before: float, goal: float, zone: float, dt: float, lag: float
) -> tuple[float, bool]:
    """Return the new place on one axis, and whether it has kept in step with the goal.

    This solves the first-order lag exactly for a goal at constant velocity during the frame.
    """
    half = abs(zone) / 2
    old, new = (gap - min(max(gap, -half), half) for gap in (place - before, place - goal))
    left = (
        old * math.exp(-dt / lag) - (new - old) * math.expm1(-dt / lag) * lag / dt if lag else 0.0
    )
    move = left - new if new else 0.0
    return place + move, abs(goal - before - move) < abs(move) / 2


def _row_of(world: World, entity: object) -> int:
    """Return ROOT for an entity that is destroyed, or not added yet."""
    try:
        reference = entity.__reference__() if isinstance(entity, Referable) else entity
    except RuntimeError:
        return ROOT
    return world.rows.get(reference.id, ROOT) if isinstance(reference, EntityRef) else ROOT


def _bounds(world: World, camera: Camera2D) -> Vec4 | None:
    row = _row_of(world, camera.within)
    if camera.bounds is not None or row not in world.render.extents:
        return camera.bounds
    low, high = (Vec3(*corner) for corner in world.render.extents[row])
    corners = transform_points(world.matrix(row), box_corners((low, high)))[:, :2]
    return Vec4(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())


def draw_camera_bounds(entity: Any, camera: Any, gizmos: Gizmos) -> None:
    if (bounds := _bounds(entity.scene.world, entity.get(Camera2D))) is not None:
        left, bottom, right, top = bounds
        xs, ys = (left, right, right, left, left), (bottom, bottom, top, top, bottom)
        gizmos.polyline(np.column_stack([xs, ys, np.zeros(5)]))
