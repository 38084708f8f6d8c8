"""Continuous collision detection, after each step.

Rapier's own sweeps only against fixed bodies unless told, never between two bullets or for a
kinematic body, and catches on the seams of a flat mesh. Here arrays pick out the few pairs whose
relative motion could hide a contact. A body that went too deep is put back on the surface with its
velocity, and the solver makes the impact in the next step.
"""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import rapier3d as rp
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.broad_phase import Indices, overlapping
from footlight.physics.columns import Columns
from footlight.physics.dim3.body import RapierBody, as_tuple, only_colliders
from footlight.physics.dim3.impacts import (
    Impact,
    Isometry,
    collide,
    enters,
    first_impact,
    relative_path,
    slide,
)
from footlight.physics.space import DYNAMIC, KINEMATIC, STATIC, TRIGGER

if TYPE_CHECKING:
    from footlight.physics.dim3.space import RapierSpace

Mask = NDArray[np.bool_]
SAFE_SHARE = 0.6
"""A move of this share of a body's inner radius cannot take its middle past anything."""
MAX_ATTEMPTS = 4
FEW = 6
"""Up to so many bodies, casting them all is quicker than a broad phase."""
FARTHEST = 1e8
_PARTS = np.repeat(np.eye(2), (3, 4), axis=1)
"""Sums a pose's position, and its quaternion."""


class _Groups(NamedTuple):
    static: Indices
    others: Indices | slice
    """At least all that are not static."""
    trigger: Mask
    dynamic: Mask
    movable: Mask
    solid_limit: float
    """The least relative motion that matters to any two solid bodies."""
    trigger_limit: float


class Sweeper:
    """Keeps each body's dimensions and its pose before the step, by index."""

    def __init__(self, space: "RapierSpace") -> None:
        self._space = space
        self._columns = Columns(
            kind=np.int8,
            layer=np.uint32,
            mask=np.uint32,
            thickness=float,
            radius=float,
            lever=float,
            safe=float,
            box=(float, (2, 3)),
            start=(float, 7),
            swing=float,
            travel=float,
        )
        """`safe` is how far a body may go unswept. In the last step its origin moved by `travel`,
        and its turn moved its surface by `swing`, which is the angle times `lever`.
        A static body's `box` is in the world, and another's is measured from its origin."""
        self.altered: list[Matrix] = []
        """The boxes in which static bodies have appeared, changed or vanished."""
        self._changed: dict[RapierBody, Sequence[float] | None] = {}
        self._bodies: Sequence[RapierBody] = ()
        self._missed: list[tuple[RapierBody, RapierBody]] = []
        self._end = self._seen = np.empty(0)
        """The poses after the step, and those at which queries find the bodies."""
        self._slice()

    def _slice(self) -> None:
        self._grouped: _Groups | None = None
        columns = self._columns.views()
        self._kind, self._layer, self._mask, self._thickness, self._radius = columns[:5]
        self._lever, self._safe, self._box, self._start, self._swing, self._travel = columns[5:]

    def add(self) -> None:
        self._columns.append()
        self._slice()

    def remove(self, body: RapierBody) -> None:
        """Drop one; the last takes its index."""
        self._changed.pop(body, None)
        self.note_altered(body.index)
        self._columns.swap_remove(body.index)
        self._slice()

    def note_altered(self, index: int) -> None:
        """Add a body's box to `altered`, if it is static."""
        if self._kind[index] == STATIC:
            self.altered.append(self._box[index].copy())

    def note(self, body: RapierBody, teleported_to: Sequence[float] | None = None) -> None:
        """Note that a body's settings or shape have changed, or that it was teleported."""
        self._changed[body] = teleported_to or self._changed.get(body)

    def refresh(self) -> list[RapierBody]:
        """Update the arrays for the bodies that were noted, and return those."""
        changed, self._changed = self._changed, {}
        for body, pose in changed.items():
            index, fitted, character = body.index, body.fitted, body.component.type == "character"
            self.note_altered(index)
            if pose is not None:
                self._start[index] = pose
            self._kind[index] = kind = body.kind
            self._layer[index], self._mask[index] = body.layers
            self._thickness[index], self._radius[index] = fitted.thickness, body.reach
            turns = kind > STATIC and not character
            self._lever[index] = max(body.reach - fitted.thickness, 0) if turns else 0
            # A character must not be seen to sink into a wall.
            safe = fitted.margin if character else SAFE_SHARE * fitted.thickness
            self._safe[index] = safe if kind == DYNAMIC else math.inf
            self._box[index] = body.box() if kind == STATIC else body.extent()
            self.note_altered(index)
            self._travel[index] = self._swing[index] = 0
            self._grouped = None
        return list(changed)

    @property
    def dynamic(self) -> Indices:
        """The indices of the dynamic bodies and characters."""
        return np.flatnonzero(self._groups().dynamic)

    def bounds(self, indices: Indices) -> Matrix:
        """Return the boxes around bodies as the coming step finds them, however they are turned."""
        return np.asarray(self._start.take(indices, 0)[:, None, :3] + self._reaches(indices))

    def _reaches(self, indices: Indices) -> Matrix:
        return np.asarray(self._radius.take(indices)[:, None, None] * [[-1], [1]])

    def statics_touching(self, boxes: Matrix, only: Mask | None = None) -> tuple[Indices, Indices]:
        """Return the index of the box and that of the static body, for each pair that overlaps."""
        static = self._groups().static
        static = static if only is None else static[only[static]]
        first, second = overlapping(boxes, self._box.take(static, 0))
        return first, static[second]

    def static_boxes(self, indices: Sequence[int]) -> Matrix:
        return self._box.take(indices, 0)

    def sweep(
        self, bodies: Sequence[RapierBody], poses: Matrix
    ) -> list[tuple[RapierBody, RapierBody]]:
        """Correct the poses of bodies that tunnelled; return the contacts that rapier missed."""
        self._bodies, self._end, self._seen, self._missed = bodies, poses, poses, []
        with np.errstate(all="ignore"):
            self._sweep()
        self._start[self.unfixed] = poses[self.unfixed]
        return self._missed

    @property
    def unfixed(self) -> Indices | slice:
        """Selects at least the bodies that are not static."""
        return self._groups().others

    def _sweep(self) -> None:
        static, others, trigger, dynamic, movable, solid_limit, trigger_limit = self._groups()
        travel, chord = np.sqrt(_PARTS @ np.square(self._end[others] - self._start[others]).T)
        self._travel[others], self._swing[others] = travel, 2 * self._lever[others] * chord
        activity = self._travel + self._swing
        finite = activity < FARTHEST
        if not (most := activity[finite].max(initial=0)):
            return
        if len(static) and len(fast := np.flatnonzero((self._travel > self._safe) & finite)):
            self._sweep_static(fast)
        if 2 * most > solid_limit:
            bodies = dynamic & finite
            # A body that was stopped has a new path, which may lead through something else.
            for attempt in range(MAX_ATTEMPTS):
                pairs = self._close_pairs(bodies, movable & finite, solid_limit)
                if not (stopped := self._sweep_pairs(pairs, sliding=not attempt)):
                    break
                bodies = np.zeros_like(dynamic)
                bodies[[body.index for body in stopped]] = True
        if 2 * most > trigger_limit:
            pairs = self._close_pairs(movable & finite, trigger & finite, trigger_limit)
            self._missed += self._passages(pairs)

    def _groups(self) -> _Groups:
        if self._grouped is None:
            kind = self._kind
            masks = trigger, _, movable = kind == TRIGGER, kind == DYNAMIC, kind >= KINEMATIC
            thinnest = [self._thickness.min(where=mask, initial=np.inf) for mask in masks]
            static = np.flatnonzero(kind == STATIC)
            self._grouped = _Groups(
                static,
                np.flatnonzero(kind != STATIC) if 2 * len(static) > len(kind) else slice(None),
                *masks,
                float(_limit(thinnest[1], thinnest[2])) if movable.sum() > 1 else math.inf,
                float(_limit(thinnest[2], thinnest[0])) if trigger.any() else math.inf,
            )
        return self._grouped

    def _path_boxes(self, indices: Indices, drift: Matrix | float = 0.0) -> Matrix:
        """Return the boxes around the paths of bodies' origins, less a common `drift`."""
        start, end = self._start.take(indices, 0)[:, :3], self._end.take(indices, 0)[:, :3] - drift
        return np.stack([np.minimum(start, end), np.maximum(start, end)], axis=1)

    def _sweep_static(self, fast: Indices) -> None:
        near = fast
        if len(fast) > FEW:
            ends, reach = (
                self._end.take(fast, 0).T[:3].copy(),
                (self._travel + self._radius)[fast].max(),
            )
            around = np.array([[ends.min(axis=1) - reach, ends.max(axis=1) + reach]])
            if not len(self.statics_touching(around)[0]):
                return
            boxes = self._path_boxes(fast) + self._box.take(fast, 0)
            near = fast[np.unique(self.statics_touching(boxes)[0])]
        paths = zip(
            near.tolist(), self._start[near].tolist(), self._end[near].tolist(), strict=True
        )
        for index, start, end in paths:
            self._stop_at_static(self._bodies[index], Vec3(*start[:3]), Isometry.of(end))

    def _stop_at_static(self, body: RapierBody, start: Vec3, end: Isometry) -> None:
        at, motion, only = Isometry(start, end.rotation), end.position - start, body.static_filter
        passed: list[RapierBody] = []
        while (impact := first_impact(body, at, motion, only)) and not self._allows(body, impact):
            passed.append(impact.other)
            only = only.predicate(lambda h, _: self._space.by_collider[h.index] not in passed)
        if impact is not None:
            stop = slide(body, impact, only)
            self._put(body, stop)
            if impact.pressed:
                self._collide(body, impact.other, impact.point, impact.normal)
            else:
                body.undo_gravity_gain(end.position - stop.position, impact.normal)

    def _collide(self, body: RapierBody, other: RapierBody, point: Vec3, normal: Vec3) -> None:
        """Resolve an impact that the solver would miss, and report its contact."""
        collide(body, other, point, normal)
        self._missed.append((body, other))

    def _allows(self, body: RapierBody, impact: Impact) -> bool:
        return self._space.allows(impact.other, body, impact.point, impact.normal, 0.0)

    def _put(self, body: RapierBody, frame: Isometry) -> None:
        if self._seen is self._end:
            self._seen = self._end.copy()
        pose = list(frame.pose)
        for axis in map("xyz".index, body.component.lock_position):
            pose[axis] = float(self._end[body.index, axis])
        self._end[body.index] = pose
        body.stop_at(pose)

    def _close_pairs(
        self, first: Mask, second: Mask, limit: float
    ) -> list[tuple[RapierBody, RapierBody]]:
        """Return the pairs, one of each group, that came near and could have tunnelled."""
        members = np.flatnonzero(first | second)
        if len(members) < 2:
            return []
        # Whole rows are quicker to subtract than a slice of each.
        shift = self._end - self._start
        # Bodies that fall or fly together are not fast to each other.
        sample = np.sort(shift[members[:: len(members) // 16 + 1]], axis=0)
        drift = sample[len(sample) // 2]
        fast = np.sqrt(np.square(shift - drift) @ _PARTS[0]) + self._swing > limit / 2
        if not fast.any():
            return []
        shift, drift = shift[:, :3], drift[:3]
        boxes, found = np.empty(self._box.shape), []
        boxes[members] = self._path_boxes(members, drift) + self._reaches(members)
        for ones, others in ((first & fast, second), (first & ~fast, second & fast)):
            if ones.any() and others.any():
                a, b = np.flatnonzero(ones), np.flatnonzero(others)
                i, j = overlapping(boxes.take(a, 0), boxes.take(b, 0))
                found.append(np.stack([a[i], b[j]]))
        if not found:
            return []
        a, b = np.concatenate(found, axis=1)
        motion = shift[a] - shift[b]
        squared = np.einsum("ij,ij->i", motion, motion)
        relative = np.sqrt(squared) + self._swing[a] + self._swing[b]
        kept = (a != b) & (relative > _limit(self._thickness[a], self._thickness[b]))
        a, b, motion, squared = a[kept], b[kept], motion[kept], squared[kept]
        apart = self._start[a, :3] - self._start[b, :3]
        time = np.clip(-np.einsum("ij,ij->i", apart, motion) / (squared + 1e-30), 0, 1)
        kept = (
            np.linalg.norm(apart + motion * time[:, None], axis=1)
            < self._radius[a] + self._radius[b]
        )
        kept &= (self._layer[a] & self._mask[b] != 0) & (self._layer[b] & self._mask[a] != 0)
        pairs = {
            (min(pair), max(pair)) for pair in zip(a[kept].tolist(), b[kept].tolist(), strict=True)
        }
        return [(self._bodies[i], self._bodies[j]) for i, j in sorted(pairs)]

    def _path(self, body: RapierBody) -> tuple[Isometry, Isometry]:
        return Isometry.of(self._start[body.index].tolist()), Isometry.of(
            self._end[body.index].tolist()
        )

    def _is_fast(self, body: RapierBody) -> bool:
        moved = self._travel[body.index] + self._swing[body.index]
        return bool(moved > SAFE_SHARE * body.fitted.thickness)

    def _turns(self, other: RapierBody, body: RapierBody) -> bool:
        return bool(self._swing[other.index] > body.fitted.margin)

    def _relative_path(
        self, body: RapierBody, other: RapierBody
    ) -> Iterator[tuple[float, float, Isometry, Vec3]]:
        seen = Isometry.of(self._seen[other.index].tolist())
        turning = self._turns(other, body)
        return relative_path(self._path(body), self._path(other), seen, turning=turning)

    def _sweep_pairs(
        self, pairs: list[tuple[RapierBody, RapierBody]], *, sliding: bool
    ) -> set[RapierBody]:
        """Stop the bodies that ran into each other, earliest first, and return them."""
        found = (self._impact(*self._cast_order(*pair)) for pair in pairs)
        stopped: set[RapierBody] = set()
        for body, impact, only in sorted(filter(None, found), key=lambda it: it[1].time):
            if body in stopped or (impact.other in stopped and self._is_fast(impact.other)):
                # One of the two did not come as far, which may or may not keep them apart.
                if (again := self._impact(body, impact.other)) is None:
                    continue
                _, impact, only = again
            if self._allows(body, impact):
                stopped.update(self._stop_at(body, impact, only if sliding else None))
        return stopped

    def _cast_order(self, one: RapierBody, other: RapierBody) -> tuple[RapierBody, RapierBody]:
        """Return the body to cast, and its target: the larger, or the one that cannot give way."""

        def rank(body: RapierBody, against: RapierBody) -> tuple[bool, bool, float]:
            shot = body.component.type == "character" and self._is_fast(against)
            return body.component.type == "kinematic", shot, body.reach

        return (one, other) if rank(one, other) <= rank(other, one) else (other, one)

    def _impact(
        self, body: RapierBody, other: RapierBody
    ) -> tuple[RapierBody, Impact, rp.QueryFilter] | None:
        shot = body.component.type == "dynamic" and self._is_fast(body)
        only = only_colliders([other.collider_handle] if shot else other.solid_handles)
        for start, length, at, motion in self._relative_path(body, other):
            if impact := first_impact(body, at, motion, only):
                pressed = (impact.pressed and not start) or not other.solves(impact.point)
                return (
                    body,
                    impact._replace(time=start + length * impact.time, pressed=pressed),
                    only,
                )
        return None

    def _stop_at(
        self, body: RapierBody, impact: Impact, only: rp.QueryFilter | None
    ) -> list[RapierBody]:
        """Put a body against another, sliding on what `only` admits; return those moved."""
        other, moved = impact.other, [body]
        seen, (start, there) = Isometry.of(self._seen[other.index].tolist()), self._path(other)
        turning, frame = self._turns(other, body), impact.frame
        if other.rigid.is_dynamic and self._is_fast(other):
            then = start.toward(there, impact.time)
            there = then if turning else Isometry(then.position, seen.rotation)
            self._put(other, there)
            moved.append(other)
        elif only is not None:
            frame = slide(body, impact, only)
        end = seen.carry(frame, there)
        point = seen.carry(Isometry(impact.point, seen.rotation), there).position
        normal = there.rotation * (seen.rotation.inverse() * impact.normal)
        self._put(body, end)
        # A bat may have stopped by the next step, when the solver would see the two.
        pushing = Vec3(*other.rigid.velocity_at_point(as_tuple(point))).dot(normal) * self._space.dt
        if impact.pressed or (other.rigid.is_kinematic and pushing > body.fitted.margin):
            self._collide(body, other, point, normal)
        self._stop_at_static(body, self._path(body)[0].position, end)
        return moved

    def _passages(
        self, pairs: list[tuple[RapierBody, RapierBody]]
    ) -> Iterator[tuple[RapierBody, RapierBody]]:
        for pair in pairs:
            if not self._space.overlapped(*pair):
                body, other = sorted(pair, key=lambda it: (self._swing[it.index], it.reach))
                if enters(body, other, self._relative_path(body, other)):
                    yield pair


def _limit(thickness: Matrix | float, other: Matrix | float) -> Matrix:
    """Return the relative motion up to which two bodies' contact shows at the end of a step."""
    return np.asarray(SAFE_SHARE * (thickness + np.minimum(thickness, other)))
