"""The handle of a camera."""

from footlight.api.objects import Camera
from footlight.core.handles import row_of
from footlight.core.vectors import Vec3
from footlight.scene.cameras import camera_view
from footlight.scripting.doriax.model import Class, alias, method, value
from footlight.scripting.doriax.session import TARGET, Session


def _target(s: Session, it: Camera) -> Vec3 | None:
    return s.noted_target(it) if it.target is None else it.target


def _set_target(s: Session, it: Camera, point: Vec3) -> None:
    it.target = point
    if s.settings.doriax:
        s.note(it).update(zip(TARGET, point, strict=True))
        s.aim(it)


def _disable_target(s: Session, it: Camera) -> None:
    if it.target is None and s.noted_target(it) is not None:
        it.rotation = 0, 0, 0
    it.target = None
    for key in TARGET:
        s.note(it).pop(key, None)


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
                lambda s, it: (
                    it.world_position + it.forward if (at := _target(s, it)) is None else at
                ),
                _set_target,
            ),
            method("setTarget(x y z: float)", lambda s, it, *at: _set_target(s, it, Vec3(*at))),
            method("setView(target: Vector3)", _set_target),
            method("setView(x y z: float)", lambda s, it, *at: _set_target(s, it, Vec3(*at))),
            method("disableTarget()", _disable_target),
            method("isUsingTarget() -> bool", lambda s, it: _target(s, it) is not None),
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
