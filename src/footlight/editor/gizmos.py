"""The gizmos of the core's components: a camera's frustum and a light's extent."""

import math

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import Gizmos, direction_handle
from footlight.api.registry import Registry
from footlight.core.vectors import Quat, Vec3
from footlight.scene.cameras import camera_view
from footlight.scene.components import CameraComponent, LightComponent

CAMERA_COLOR, FAINT_CAMERA_COLOR = (0.73, 0.6, 0.96), (0.73, 0.6, 0.96, 0.4)
LIGHT_COLOR, FAINT_LIGHT_COLOR = (1.0, 0.85, 0.45), (1.0, 0.85, 0.45, 0.45)
REACH = 2.0
"""The length of a camera's pyramid, and of the sun's rays."""


def setup(engine: Registry) -> None:
    engine.add_gizmo(CameraComponent, _draw_camera, group="Cameras")
    engine.add_gizmo(LightComponent, _draw_light, group="Lights")


def _draw_camera(entity: EntityHandle, camera: CameraComponent, gizmos: Gizmos) -> None:
    world, row = entity.scene.world, entity.scene.row_of(entity)
    if camera.mirror:
        gizmos.box(world.matrix(row), (1, 1, 0), color=CAMERA_COLOR)
        return
    view = camera_view(world, row, world.runtime.size)
    (right, up), eye, ahead = view.matrix[:2, :3], view.eye, view.forward
    half = np.array([right / view.projection[0, 0], up / view.projection[1, 1]])
    square = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1), (-1, 1)]) @ half
    short, near, far = (
        square * (depth if view.camera.size is None else 1) + tuple(eye + ahead * depth)
        for depth in (REACH, camera.near, camera.far)
    )
    gizmos.polyline(short, color=CAMERA_COLOR)
    gizmos.segments(np.stack([near, short], axis=1)[:4], color=CAMERA_COLOR)
    gizmos.segments(np.stack([short, far], axis=1)[:4], color=FAINT_CAMERA_COLOR)
    for plane in near, far:
        gizmos.polyline(plane, color=FAINT_CAMERA_COLOR)
    middle, top = eye + ahead * REACH, Vec3(*half[1]) * (REACH if view.camera.size is None else 1)
    if view.camera.size is None:
        gizmos.length_handle(
            "fov",
            middle,
            top.normalized(),
            value=top.length(),
            write=lambda rise: {"fov": round(2 * math.degrees(math.atan(rise / REACH)), 1)},
        )
    else:
        gizmos.length_handle("size", middle, top.normalized() / 2)
    gizmos.length_handle("far", eye, ahead)
    if camera.target is not None:
        gizmos.line(eye, camera.target, color=FAINT_CAMERA_COLOR)
        gizmos.point_handle("target")


def _draw_light(entity: EntityHandle, light: LightComponent, gizmos: Gizmos) -> None:
    matrix = entity.scene.world.matrix(entity.scene.row_of(entity))
    origin = Vec3(*matrix[:3, 3])
    if light.type == "point":
        gizmos.sphere(origin, light.range, color=LIGHT_COLOR)
        gizmos.radius_handles("range", origin)
        return
    facing = Quat.facing(Vec3(*(matrix[:3, :3] @ light.direction)))
    forward = facing * Vec3(0, 0, -1)
    sides = [facing * Vec3(x, y, 0) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
    if light.type == "spot":
        cones = ("outer_angle", LIGHT_COLOR, 0), ("inner_angle", FAINT_LIGHT_COLOR, 1)
        for field, color, first in cones:
            angle = math.radians(getattr(light, field))
            end = origin + forward * (math.cos(angle) * light.range)
            gizmos.circle(end, radius := math.sin(angle) * light.range, forward, color=color)
            for side in sides if field == "outer_angle" else ():
                gizmos.line(origin, end + side * radius, color=color)
            # One of these planes faces the eye, from wherever it looks.
            for side in sides[first * 2 : first * 2 + 2]:
                gizmos.angle_handle(field, origin, forward.cross(side), forward * light.range)
        gizmos.line(origin, origin + forward * light.range, color=FAINT_LIGHT_COLOR)
        gizmos.length_handle("range", origin, forward)
    else:
        gizmos.circle(origin, 0.25, forward, color=LIGHT_COLOR)
        for start in (origin + side * 0.25 for side in sides):
            gizmos.line(start, start + forward * REACH, color=LIGHT_COLOR)
    reach = min(REACH, light.range / 2) if light.type == "spot" else REACH
    direction_handle(gizmos, "direction", origin, matrix[:3, :3], reach)
