"""Where a moving body first meets another within a step: its time of impact."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import rapier3d as rp

from footlight.core.vectors import Quat, Vec3
from footlight.physics.dim3.body import RapierBody, as_tuple, as_vec3, only_colliders

CONTACT_DISTANCE = 0.02
"""Rapier's solver takes up a contact when two shapes are nearer than this."""
GAP = 0.002
"""Left at an impact, since the solver's contacts are soft once shapes overlap."""
SEGMENT_ANGLE = 0.15
MAX_SEGMENTS = 24
_UNLESS_LEAVING = rp.ShapeCastOptions(1.0, stop_at_penetration=False)
_EVEN_LEAVING = rp.ShapeCastOptions(1.0, stop_at_penetration=True)


class Isometry(NamedTuple):
    position: Vec3
    rotation: Quat

    @classmethod
    def of(cls, pose: Sequence[float]) -> "Isometry":
        return cls(Vec3(*pose[:3]), Quat(*pose[3:]))

    @property
    def pose(self) -> tuple[float, ...]:
        return *self.position, *self.rotation

    def toward(self, other: "Isometry", share: float) -> "Isometry":
        position = self.position + (other.position - self.position) * share
        return Isometry(position, self.rotation.slerp(other.rotation, share))

    def carry(self, held: "Isometry", end: "Isometry") -> "Isometry":
        """Return where something that this frame holds is, once it has moved to `end`."""
        turn = end.rotation * self.rotation.inverse()
        return Isometry(end.position + turn * (held.position - self.position), turn * held.rotation)


class Impact(NamedTuple):
    time: float
    """As a share of the motion."""
    other: RapierBody
    point: Vec3
    normal: Vec3
    """Out of the other."""
    frame: Isometry
    """Where the body touches the other."""
    rest: Vec3
    """The motion that it had left."""
    pressed: bool
    """Whether the solver had this contact already, and did not hold it."""


def _pose(at: Isometry, center: Vec3) -> tuple[tuple[float, float, float], Quat]:
    return as_tuple(at.position + at.rotation * center if center else at.position), at.rotation


def cast(
    body: RapierBody,
    shape: rp.SharedShape,
    center: Vec3,
    at: Isometry,
    motion: Vec3,
    only: rp.QueryFilter,
) -> tuple[rp.ColliderHandle, rp.ShapeCastHit] | None:
    """Return the first collider that a shape of the body runs into."""
    pipeline = body.space.pipeline
    return pipeline.cast_shape(_pose(at, center), as_tuple(motion), shape, _UNLESS_LEAVING, only)


def enters(
    body: RapierBody, other: RapierBody, path: Iterable[tuple[float, float, Isometry, Vec3]]
) -> bool:
    """Tell whether a body that begins a relative path outside another comes to touch it."""
    shape, center = body.collider.shape, Vec3(*body.collider.translation_wrt_parent or ())
    pipeline, only = body.space.pipeline, only_colliders([other.collider_handle])
    for start, _, at, motion in path:
        if found := pipeline.cast_shape(
            _pose(at, center), as_tuple(motion), shape, _EVEN_LEAVING, only
        ):
            return start + found[1].time_of_impact > 0
    return False


def first_impact(
    body: RapierBody, at: Isometry, motion: Vec3, only: rp.QueryFilter
) -> Impact | None:
    """Return where a body would sink deeper than its margin into anything that a filter admits.

    Its core is cast, and not its surface, so that it catches on nothing that it only slides along.
    """
    fitted, impact = body.fitted, _cast_core(body, at, motion, only)
    # A shape cast may miss a wall 100,000 times the shape's size, and a ray is exact.
    start = at.position + at.rotation * fitted.inner_center if fitted.inner_center else at.position
    ray, time = rp.Ray(as_tuple(start), as_tuple(motion)), impact.time if impact else 1.0
    found = body.space.pipeline.cast_ray_and_get_normal(ray, time, True, only)
    if found is None or not (time := found[1].toi):
        return impact
    normal = as_vec3(found[1].normal)
    normal = -normal if normal.dot(motion) > 0 else normal
    frame = Isometry(at.position + motion * time + normal * (fitted.thickness + GAP), at.rotation)
    other, point = body.space.by_collider[found[0].index], start + motion * time
    return Impact(time, other, point, normal, frame, motion * (1 - time), True)


def _cast_core(body: RapierBody, at: Isometry, motion: Vec3, only: rp.QueryFilter) -> Impact | None:
    fitted = body.fitted
    found = cast(body, fitted.core, fitted.center, at, motion, only)
    embedded = found is not None and found[1].time_of_impact == 0
    if embedded:
        # It has turned against something. The solver frees its corners; sweep only its middle.
        found = cast(body, fitted.inner_sphere, fitted.inner_center, at, motion, only)
    if found is None or found[1].time_of_impact == 0:
        return None
    handle, hit = found
    normal, time, lift = as_vec3(hit.normal1), hit.time_of_impact, fitted.margin
    closing = -motion.dot(normal)
    if not closing > 0:
        return None
    same = only_colliders([handle])
    exact = None if embedded else cast(body, fitted.shape, fitted.center, at, motion, same)
    if (
        exact
        and 0 < exact[1].time_of_impact <= time
        and normal.dot(as_vec3(exact[1].normal1)) > 0.5
    ):
        hit, lift = exact[1], 0.0
        normal, time = as_vec3(hit.normal1), hit.time_of_impact
    frame = Isometry(at.position + motion * time + normal * (lift + GAP), at.rotation)
    pressed = embedded or time * closing < lift + CONTACT_DISTANCE
    other, point = body.space.by_collider[handle.index], as_vec3(hit.witness1)
    return Impact(time, other, point, normal, frame, motion * (1 - time), pressed)


def slide(body: RapierBody, impact: Impact, only: rp.QueryFilter) -> Isometry:
    """Return where a body ends if it keeps the part of its motion that runs along the surface."""
    normal, (position, rotation) = impact.normal, impact.frame
    along = impact.rest - normal * impact.rest.dot(normal)
    if along.length() < GAP:
        return impact.frame
    second = first_impact(body, impact.frame, along, only)
    end = second.frame if second else Isometry(position + along, rotation)
    if impact.pressed or body.component.type == "character":
        return end
    # If that took it off the surface, the solver would never see the impact.
    fitted, down = body.fitted, normal * -(body.fitted.margin + CONTACT_DISTANCE / 2)
    below = cast(body, fitted.core, fitted.center, end, down * 2, only)
    stays = below and (second or normal.dot(as_vec3(below[1].normal1)) > 0.99)
    return end if stays else impact.frame


def collide(body: RapierBody, other: RapierBody, point: Vec3, normal: Vec3) -> None:
    """Give two bodies the impulse of an impact along a normal that leads out of the other."""
    movable = other.rigid.is_dynamic
    theirs = other.rigid.linvel if movable else other.rigid.velocity_at_point(as_tuple(point))
    closing = (as_vec3(theirs) - as_vec3(body.rigid.linvel)).dot(normal)
    if closing > 0:
        bounce = max(body.component.bounce, other.component.bounce)
        mass = 1 / (1 / body.mass + (1 / other.mass if movable else 0))
        impulse = normal * (closing * (1 + bounce) * mass)
        body.rigid.apply_impulse(as_tuple(impulse))
        if movable:
            other.rigid.apply_impulse(as_tuple(-impulse))


def relative_path(
    path: tuple[Isometry, Isometry],
    other: tuple[Isometry, Isometry],
    seen: Isometry,
    *,
    turning: bool,
) -> Iterator[tuple[float, float, Isometry, Vec3]]:
    """Yield a body's path as it would be if the other stood still at `seen`, in straight pieces.

    Each has its start and length as shares of the step, where it begins, and its motion.
    """
    if not turning:
        start = path[0].position + seen.position - other[0].position
        end = path[1].position + seen.position - other[1].position
        yield 0.0, 1.0, Isometry(start, path[1].rotation), end - start
        return
    alike = abs(sum(a * b for a, b in zip(other[0].rotation, other[1].rotation, strict=True)))
    count = min(1 + int(2 * math.acos(min(alike, 1)) / SEGMENT_ANGLE), MAX_SEGMENTS)
    frames = (
        other[0].toward(other[1], n / count).carry(path[0].toward(path[1], n / count), seen)
        for n in range(count + 1)
    )
    for n, (first, last) in enumerate(pairwise(frames)):
        motion = last.position - first.position
        yield n / count, 1 / count, Isometry(first.position, last.rotation), motion
