"""The gizmos of the core's components: a camera's frustum and a light's extent."""

import math

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import Gizmos
from footlight.api.registry import Registry
from footlight.core.matrices import transform_points
from footlight.core.vectors import Quat, Vec3
from footlight.scene.cameras import camera_view
from footlight.scene.components import CameraComponent, LightComponent


def setup(engine: Registry) -> None:
    engine.add_gizmo(CameraComponent, _draw_camera)
    engine.add_gizmo(LightComponent, _draw_light)


def _draw_camera(entity: EntityHandle, camera: CameraComponent, gizmos: Gizmos) -> None:
    world = entity.scene.world
    view = camera_view(world, entity.scene.row_of(entity), world.runtime.size)
    if camera.mirror:
        square = [(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0), (-0.5, -0.5, 0)]
        placed = transform_points(world.matrix(entity.scene.row_of(entity)), square)
        gizmos.line(*(Vec3(*point) for point in placed))
        return
    (left, top), (width, height) = view.corner, view.size
    points = (0, 0), (width, 0), (width, height), (0, height)
    rays = (view.ray(left + x, top + y) for x, y in points)
    corners = [start + direction * 2 for start, direction in rays]
    gizmos.line(*corners, corners[0])
    for corner in corners:
        gizmos.line(view.eye, corner)


def _draw_light(entity: EntityHandle, light: LightComponent, gizmos: Gizmos) -> None:
    matrix = entity.scene.world.matrix(entity.scene.row_of(entity))
    origin = Vec3(*matrix[:3, 3])
    if light.type == "point":
        gizmos.sphere(origin, light.range)
        return
    facing = Quat.facing(Vec3(*(matrix[:3, :3] @ light.direction)))
    forward, angle = facing * Vec3(0, 0, -1), math.radians(light.outer_angle)
    spot = light.type == "spot"
    radius = math.sin(angle) * light.range if spot else 0.25
    end = origin + forward * (math.cos(angle) * light.range if spot else 2)
    gizmos.circle(end if spot else origin, radius, forward)
    for x, y in (1, 0), (0, 1), (-1, 0), (0, -1):
        side = facing * Vec3(x, y, 0) * radius
        gizmos.line(origin if spot else origin + side, end + side)
