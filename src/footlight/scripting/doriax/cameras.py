"""The handle of a camera."""

from footlight.api.objects import Camera
from footlight.core.handles import row_of
from footlight.core.vectors import Vec3
from footlight.scene.cameras import camera_view
from footlight.scripting.doriax.model import (
    Class,
    alias,
    method,
    value,
)
from footlight.scripting.doriax.session import Session


def _screen_ray(s: Session, it: Camera, x: float, y: float) -> tuple[Vec3, Vec3]:
    view = camera_view(s.world, row_of(it), s.scene.size)
    start, direction = view.ray(x * s.canvas_scale, y * s.canvas_scale)
    return start, direction * ((it.far - it.near) / direction.dot(view.forward))


CLASSES = (
    Class(
        "Camera",
        "handle",
        "A point of view.",
        [
            value(
                "target: Vector3",
                lambda s, it: it.world_position + it.forward if it.target is None else it.target,
                lambda s, it, point: setattr(it, "target", point),
            ),
            alias("setTarget(x y z: float)", "target"),
            alias("setView(target: Vector3)", "target"),
            alias("setView(x y z: float)", "target"),
            alias("disableTarget()", "target"),
            method("isUsingTarget() -> bool", lambda s, it: it.target is not None),
            alias("activate()", "scene.camera"),
            value("yFov: float", "fov"),
            value("nearClip: float", "near"),
            value("farClip: float", "far"),
            value("worldDirection: Vector3", lambda s, it: -it.forward, about="From its target."),
            method(
                "screenToRay(x y: float) -> Ray",
                _screen_ray,
                "From the near to the far plane, through a point such as the mouse's.",
            ),
        ],
        base="Object",
        wrapper=Camera,
    ),
)
