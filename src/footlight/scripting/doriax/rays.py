"""Rays and raycasts."""

from types import SimpleNamespace
from typing import Any, cast

from footlight.api.entity import EntityHandle
from footlight.core.vectors import Vec2, Vec3
from footlight.physics.components import Body, Body2D
from footlight.physics.queries import PhysicsQueries
from footlight.physics.shapecasts import Shapecasts
from footlight.scripting.doriax.filters import category_of
from footlight.scripting.doriax.model import Class, alias, enum, method, parameters
from footlight.scripting.doriax.session import Session

_MISS = False, 0, Vec3(), Vec3(), 0, 0


def _raycast(
    s: Session, ray: SimpleNamespace, scene: None, filter: int, **limits: Any
) -> tuple[object, ...]:
    start, direction = (v if filter else Vec2(v.x, v.y) for v in (ray.origin, ray.direction))
    queries = cast("PhysicsQueries", s.scene)
    length = direction.length()
    hit = queries.raycast(start, direction, length, triggers=True, **limits) if length else None
    if hit is None:
        return _MISS
    return True, hit.distance / direction.length(), hit.point, hit.normal, hit.entity, 0


def _raycast_filtered(
    s: Session,
    ray: SimpleNamespace,
    scene: None,
    filter: int,
    only_static: bool,
    category: int,
    mask: int,
    ignored: int = 0,
) -> tuple[object, ...]:
    if only_static:
        raise ValueError("a ray cannot be limited to static bodies: give those a category")
    bodies = s.world.table(Body if filter else Body2D).rows.values()
    layers = sorted(name for name in {body.layer for body in bodies} if category_of(name) & mask)
    ignore = s.wrap(ignored, EntityHandle) if ignored else None
    return _raycast(s, ray, scene, filter, layers=layers, ignore=ignore) if layers else _MISS


def _cast_sphere(
    s: Session, ray: SimpleNamespace, scene: None, filter: int, radius: float, ignored: int = 0
) -> tuple[object, ...]:
    start, direction = (v if filter else Vec2(v.x, v.y) for v in (ray.origin, ray.direction))
    if not (length := direction.length()):
        return _MISS
    ignore = s.wrap(ignored, EntityHandle) if ignored else None
    hit = cast("Shapecasts", s.scene).shapecast(radius, start, direction, length, ignore=ignore)
    return (True, hit.distance / length, hit.point, hit.normal, hit.entity, 0) if hit else _MISS


def _intersect_plane(
    s: Session, ray: SimpleNamespace, plane: SimpleNamespace
) -> tuple[object, ...]:
    slope = plane.normal.dot(ray.direction)
    fraction = -(plane.normal.dot(ray.origin) + plane.d) / slope if abs(slope) > 1e-7 else -1
    point = ray.origin + ray.direction * fraction
    return (True, fraction, point, plane.normal, 0, 0) if 0 <= fraction <= 1 else _MISS


CLASSES = (
    enum("RayFilter", "Which bodies a ray can hit.", "BODY_2D BODY_3D"),
    Class(
        "RayReturn",
        "struct",
        "`distance` is a fraction of the ray's length.",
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
            alias("getOrigin() -> Vector3", "origin"),
            alias("getDirection() -> Vector3", "direction"),
            method(
                "getPoint(fraction: float) -> Vector3", lambda s, r, t: r.origin + r.direction * t
            ),
            method("intersects(plane: Plane) -> RayReturn", _intersect_plane),
            method("intersects(scene: Scene, filter: RayFilter) -> RayReturn", _raycast),
            method(
                "intersects(scene: Scene, filter: RayFilter, onlyStatic: bool, category mask: int, "
                "ignore?: Entity) -> RayReturn",
                _raycast_filtered,
                "Hits the bodies whose category is in the mask. `onlyStatic` must be false.",
            ),
            method(
                "castSphere(scene: Scene, filter: RayFilter, radius: float, ignore?: Entity) "
                "-> RayReturn",
                _cast_sphere,
                "The first solid body that a sphere meets along it.",
            ),
        ],
        fields=parameters("origin direction: Vector3"),
    ),
)
