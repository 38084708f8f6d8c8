"""A joint's gizmo: its anchors, its axis and its limits."""

from functools import partial

import numpy as np

from footlight.api.entity import EntityHandle, stored
from footlight.api.gizmos import Gizmos, Values, direction_handle
from footlight.api.views import ComponentView
from footlight.core.diagnostics import ContentError
from footlight.core.matrices import compose
from footlight.core.vectors import Quat, Vec2, Vec3
from footlight.physics.joints.component import ANGULAR, DISTANCE, Joint
from footlight.physics.joints.ends import X, Z, find_ends, frames_in_world, pose_of
from footlight.scene.world import ROOT

SIZE = 0.4
COLOR, LIMIT_COLOR = (1.0, 0.45, 0.75), (1.0, 0.85, 0.3)


def draw_joint(entity: EntityHandle, view: ComponentView, gizmos: Gizmos) -> None:
    world, row, joint = entity.scene.world, entity.scene.row_of(entity), stored(entity, Joint)
    assert joint is not None
    try:
        *_, other, planar = find_ends(world, row, joint)
    except ContentError:
        other, planar = ROOT, False
    frames, matrix = frames_in_world(world, row, joint, other, planar=planar), world.matrix(row)
    at, far, axis = frames.own.position, frames.other.position, frames.own.orientation * X
    gizmos.sphere(at, SIZE / 4, color=COLOR)
    gizmos.point_handle("anchor", matrix, normal=Z if planar else None)
    if joint.type in DISTANCE or joint.other_anchor is not None:
        gizmos.line(at, far, color=COLOR)
        # With no other entity and no anchor in it, the far end is this one.
        value = joint.other_anchor or (Vec3() if other else None)
        gizmos.point_handle(
            "other_anchor", world.matrix(other), normal=Z if planar else None, value=value
        )
    elif other:
        gizmos.line(at, world.matrix(other)[:3, 3].tolist(), color=COLOR)
    if joint.type in DISTANCE:
        if way := (at - far).normalized():
            gizmos.length_handle("length", far, way)
            _length_limits(gizmos, joint, far, way)
    elif joint.type != "fixed":
        if not (planar and joint.type in ANGULAR):
            turn = compose(0, pose_of(world, row, planar=False).orientation, (1, 1, 1))
            direction_handle(gizmos, "axis", at, turn[:3, :3], 2 * SIZE)
        gizmos.line(at - axis * 2 * SIZE, at + axis * 2 * SIZE, color=COLOR)
        if joint.type == "slider":
            _length_limits(gizmos, joint, at, axis)
        else:
            arm = Vec3(*matrix[:3, 3]) - at
            arm = arm - axis * arm.dot(axis)
            unit = arm.normalized() if arm.length() > 1e-6 else frames.own.orientation * (0, 1, 0)
            _angle_limits(gizmos, joint, at, axis, unit * max(1.5 * arm.length(), 2 * SIZE))


def _length_limits(gizmos: Gizmos, joint: Joint, zero: Vec3, way: Vec3) -> None:
    if limits := joint.limits:
        gizmos.line(*(zero + way * end for end in limits), color=LIMIT_COLOR)
        for end, length in enumerate(limits):
            gizmos.circle(zero + way * length, SIZE / 4, way, color=LIMIT_COLOR)
            write = partial(_with_limit, limits, end)
            gizmos.length_handle("limits", zero, way, value=length, write=write)


def _angle_limits(gizmos: Gizmos, joint: Joint, at: Vec3, axis: Vec3, arm: Vec3) -> None:
    """A joint without limits shows a whole turn, whose ends are dragged to give it some."""
    limits = Vec2(-180, 180) if joint.limits is None else joint.limits
    low, high = np.clip(limits, -360, 360)
    angles = np.linspace(low, high, 33).tolist()
    gizmos.line(at, *(at + Quat.about(axis, a) * arm for a in angles), at, color=LIMIT_COLOR)
    for end, angle in enumerate(limits):
        # The two lie at different distances, so that both can be reached where they are equal.
        write, reach = partial(_with_limit, limits, end), arm * (0.8, 1)[end]
        gizmos.angle_handle("limits", at, axis, reach, value=angle, write=write)


def _with_limit(limits: Vec2, end: int, value: float) -> Values:
    low, high = limits
    return {"limits": (low, max(value, low)) if end else (min(value, high), high)}
