"""The gizmos of bodies: the shapes that physics builds for them, with a handle on each side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import DECIMALS, Gizmos, Values
from footlight.core._native import split_matrix
from footlight.core.libraries import require_library
from footlight.core.matrices import Matrix, compose, transform_points
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body, Body2D, BodyComponent
from footlight.physics.dim2.shapes import pieces
from footlight.physics.dim2.wireframe import rounded_outline
from footlight.physics.joints.ends import pose_of
from footlight.physics.system import Physics, Physics2D

COLORS = {
    "static": (0.35, 0.95, 0.45),
    "kinematic": (0.2, 0.8, 1.0),
    "dynamic": (1.0, 0.6, 0.15),
    "character": (0.2, 0.8, 1.0),
    "trigger": (1.0, 0.9, 0.2),
}
DISABLED_COLOR = 0.6, 0.6, 0.6
SMALLEST = 0.01
_ROUND_AXES = {"sphere": [0, 1, 2], "circle": [0, 1], "capsule": [0, 2], "cylinder": [0, 2]}
Resize = Callable[[Matrix, Matrix], Values]
"""Returns the fields for a shape's new size and centre, in its body's axes and after its scale."""


def is_trigger(body: BodyComponent) -> bool:
    return body.type == "trigger"


def is_solid(body: BodyComponent) -> bool:
    return body.type != "trigger"


def draw_body(entity: EntityHandle, view: object, gizmos: Gizmos) -> None:
    world, row = entity.scene.world, entity.scene.row_of(entity)
    physics: Any = world.system(Physics)
    body = world.table(Body).rows[row]
    if not require_library("rapier3d", body.where, physics.library.report):
        return
    from footlight.physics.dim3 import shapes  # It loads rapier.
    from footlight.physics.dim3.wireframe import wireframe

    world.renderables.resolve()
    if row in world.colliders.supplied or physics.fitter.is_empty(row, body):
        return
    pose, stretch = split_matrix(world.store.matrix(row))
    turn, geometry = Quat(*pose[3:]), physics.fitter.geometry(row)
    scaling = np.reshape(stretch, (3, 3))
    if body.type == "character":
        radius, height, middle = shapes.character_cylinder(body, geometry, scaling)
        kind, ahead = "cylinder", turn * Vec3(0, 0, 1)
        fitted = shapes.primitive(kind, np.array([2 * radius, height, 2 * radius]), middle)
        turn = Quat.about((0, 1, 0), math.degrees(math.atan2(ahead.x, ahead.z)))
    else:
        kind = shapes.kind_of(body, geometry, scaling)
        fitted = physics.opened.shapes.of(body, geometry, scaling)
    frame, ends = compose(pose[:3], turn, (1, 1, 1)), wireframe(fitted)
    _draw(gizmos, body, frame, ends)
    if body.shapes and body.type != "character":
        for number in range(len(body.shapes)):
            _piece_handles(gizmos, body, number, frame, scaling)
    elif kind != "ring" and len(ends):

        def resize(size: Matrix, center: Matrix) -> Values:
            sized = body.changed(size=_unscaled(size, scaling))
            values: dict[str, object] = {"size": sized.size}
            if not np.allclose(own := _within(center, scaling), shapes.box_of(sized, geometry)[1]):
                values["center"] = own
            # Given a size, `auto` may choose otherwise.
            if body.type != "character" and shapes.kind_of(sized, geometry, scaling) != kind:
                values["shape"] = kind
            return values

        size = np.ptp(ends.reshape(-1, 3), axis=0)
        _side_handles(gizmos, "size", frame, kind, size, np.array(fitted.center), resize)


def draw_body2d(entity: EntityHandle, view: object, gizmos: Gizmos) -> None:
    world, row = entity.scene.world, entity.scene.row_of(entity)
    body, fitter = world.table(Body2D).rows[row], world.system(Physics2D).fitter
    world.renderables.resolve()
    if row in world.colliders.supplied or fitter.is_empty(row, body):
        return
    matrix, character = world.matrix(row), body.type == "character"
    turned = compose(matrix[:3, 3], pose_of(world, row, planar=True).orientation, (1, 1, 1))
    scaling = turned[:2, :2].T @ matrix[:2, :2]
    frame = compose(matrix[:3, 3], Quat(), (1, 1, 1)) if character else turned
    convex = pieces(body, geometry := fitter.geometry(row), scaling)
    ends = np.concatenate([rounded_outline(each.points, each.radius) for each in convex])
    _draw(gizmos, body, frame, ends)

    def move(number: int, point: Vec3) -> Values:
        return {"points": [*body.points[:number], point[:2], *body.points[number + 1 :]]}

    def resize(size: Matrix, center: Matrix) -> Values:
        own, usual = _within(center, scaling), body.center or geometry.center[:2]
        return {"size": _unscaled(size, scaling)} | (
            {} if np.allclose(own, usual) else {"center": own}
        )

    if body.points and not character:
        for number, point in enumerate(body.points):
            write = partial(move, number)
            gizmos.point_handle("points", matrix, normal=(0, 0, 1), value=point, write=write)
    elif len(convex) == 1 and (character or body.shape != "hull"):
        kind = "box" if character else body.shape
        corners = np.array([(point.real, point.imag) for point in convex[0].points])
        size = np.ptp(corners, axis=0) + (kind != "box") * 2 * convex[0].radius
        _side_handles(gizmos, "size", frame, kind, size, corners.mean(axis=0), resize)


def _draw(gizmos: Gizmos, body: BodyComponent, frame: Matrix, ends: Matrix) -> None:
    placed = transform_points(frame, ends.reshape(-1, 3)).reshape(-1, 2, 3)
    gizmos.segments(placed, color=COLORS[body.type] if body.enabled else DISABLED_COLOR)


def _piece_handles(gizmos: Gizmos, body: Body, number: int, frame: Matrix, scaling: Matrix) -> None:
    piece = body.shapes[number]
    placed = compose(scaling @ piece.center, Quat.from_euler(*piece.rotation), (1, 1, 1))
    own_scaling = scaling @ placed[:3, :3]
    size = np.linalg.norm(own_scaling, axis=0) * np.abs(piece.size)
    if round_axes := _ROUND_AXES.get(piece.shape):
        size[round_axes] = size[round_axes].max()

    def resize(size: Matrix, center: Matrix) -> Values:
        middle = _within(transform_points(placed, [center])[0], scaling)
        new = replace(piece, size=Vec3(*_unscaled(size, own_scaling)), center=Vec3(*middle))
        return {"shapes": (*body.shapes[:number], new, *body.shapes[number + 1 :])}

    _side_handles(gizmos, "shapes", frame @ placed, piece.shape, size, np.zeros(3), resize)


def _side_handles(
    gizmos: Gizmos,
    field: str,
    frame: Matrix,
    kind: str,
    size: Matrix,
    center: Matrix,
    resize: Resize,
) -> None:
    """A flat side moves while the opposite one stays. A round side changes the radius."""
    round_axes = [axis for axis in _ROUND_AXES.get(kind, ()) if axis < len(size)]

    def write(axis: int, side: int, length: float) -> Values:
        new, middle = size.copy(), center.copy()
        if axis in round_axes:
            new[round_axes] = max(2 * length, SMALLEST)
        else:
            new[axis] = max(length, SMALLEST)
            middle[axis] += side * (new[axis] - size[axis]) / 2
        return resize(new, middle)

    middle = frame[:3, : len(center)] @ center + frame[:3, 3]
    for axis, length in enumerate(size.tolist()):
        for side in 1, -1:
            along, value = frame[:3, axis] * side, length / (2 if axis in round_axes else 1)
            origin = (middle + along * (length / 2 - value)).tolist()
            moved = partial(write, axis, side)
            gizmos.length_handle(field, origin, along.tolist(), value=value, write=moved)


def _unscaled(size: Matrix, scaling: Matrix) -> Sequence[float]:
    return _rounded(size / np.maximum(np.linalg.norm(scaling, axis=0), 1e-6))


def _within(point: Matrix, scaling: Matrix) -> Sequence[float]:
    return _rounded(np.linalg.pinv(scaling) @ point)


def _rounded(numbers: Matrix) -> Sequence[float]:
    return [round(number, DECIMALS) + 0.0 for number in numbers.tolist()]
