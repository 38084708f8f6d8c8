"""Rays, and what they meet."""

from types import SimpleNamespace

from footlight.core.vectors import Vec2, Vec3
from footlight.scripting.doriax.model import Class, enum, method, parameters
from footlight.scripting.doriax.session import Session

_MISS = False, 0, Vec3(), Vec3(), 0, 0


def _cast(s: Session, ray: SimpleNamespace, scene: None, filter: int) -> tuple[object, ...]:
    start, way = (v if filter else Vec2(v.x, v.y) for v in (ray.origin, ray.direction))
    hit = s.scene.raycast(start, way, way.length(), triggers=True) if way else None
    if hit is None:
        return _MISS
    return True, hit.distance / way.length(), hit.point, hit.normal, hit.entity, 0


def _cross(s: Session, ray: SimpleNamespace, plane: SimpleNamespace) -> tuple[object, ...]:
    slope = plane.normal.dot(ray.direction)
    share = -(plane.normal.dot(ray.origin) + plane.d) / slope if abs(slope) > 1e-7 else -1
    point = ray.origin + ray.direction * share
    return (True, share, point, plane.normal, 0, 0) if 0 <= share <= 1 else _MISS


CLASSES = (
    enum("RayFilter", "Which bodies a ray meets.", "BODY_2D BODY_3D"),
    Class(
        "RayReturn",
        "struct",
        "`distance` is a share of the ray's length.",
        fields=parameters(
            "hit: bool, distance: float, point normal: Vector3, body: Entity, shapeIndex: int"
        ),
    ),
    Class(
        "Plane",
        "struct",
        "The points p for which normal · p + d is 0.",
        [
            method("new(normal: Vector3, distance: float) -> Plane", lambda s, n, d: (n, -d)),
            method("new(normal point: Vector3) -> Plane", lambda s, n, point: (n, -n.dot(point))),
            method("new(a b c d: float) -> Plane", lambda s, *parts: (parts[:3], parts[3])),
        ],
        fields=parameters("normal: Vector3, d: float"),
    ),
    Class(
        "Ray",
        "struct",
        "It is as long as its direction.",
        [
            method("getOrigin() -> Vector3", lambda s, ray: ray.origin),
            method("getDirection() -> Vector3", lambda s, ray: ray.direction),
            method("getPoint(share: float) -> Vector3", lambda s, r, t: r.origin + r.direction * t),
            method("intersects(plane: Plane) -> RayReturn", _cross),
            method("intersects(scene: Scene, filter: RayFilter) -> RayReturn", _cast),
        ],
        fields=parameters("origin direction: Vector3"),
    ),
)
