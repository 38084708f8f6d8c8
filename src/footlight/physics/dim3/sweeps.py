"""Continuous collision detection, after each step.

Rapier's own sweeps only against fixed bodies unless told, never between two bullets or for a
kinematic body, and catches on the seams of a flat mesh. Here sweeps.c picks out the few pairs whose
relative motion could hide a contact. A body that went too deep is put back on the surface with its
velocity, and the solver makes the impact in the next step.
"""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import rapier3d as rp
from numpy.typing import NDArray

from footlight.core._native import RayTree, close_pairs, measure_sweeps
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.broad_phase import Indices, overlapping
from footlight.physics.chunks import OUTWARD
from footlight.physics.columns import Columns
from footlight.physics.dim3.body import RapierBody, as_tuple, as_vec3, only_colliders
from footlight.physics.dim3.impacts import (
    Impact,
    Isometry,
    collide,
    enters,
    first_impact,
    relative_path,
    slide,
)
from footlight.physics.poses import Pose
from footlight.physics.space import DYNAMIC, KINEMATIC, STATIC, TRIGGER

if TYPE_CHECKING:
    from footlight.physics.dim3.space import RapierSpace

Mask = NDArray[np.bool_]
SAFE_SHARE = 0.6
"""A move of this share of a body's inner radius cannot take its middle past anything."""
MAX_ATTEMPTS = 4
_KIND, _RADIUS, _TRAVEL, _SWING, _WIDTH = 0, 4, 28, 29, 30
_BOX, _START = slice(7, 13), slice(21, 28)
"""A body's row of the table: kind, layer, mask, thickness, radius, lever, safe, box, its entity's
row, `ray_target`, start, travel and swing.
`safe` is how far it may go unswept. In the last step its origin moved by `travel`, and
its turn moved its surface by `swing`, which is the angle times `lever`. A static body's `box` is
in the world, and another's is measured from its origin."""
_pack_settings: Callable[..., None] = struct.Struct("21d").pack_into
_pack_pose: Callable[..., None] = struct.Struct("7d").pack_into
"""They write part of a row three times as quickly as NumPy does."""
_FIRST, _SECOND = 1, 2
"""Bits that say which side of a pair a body may be."""
_SOLID_SIDES, _TRIGGER_SIDES = np.zeros((2, DYNAMIC + 1), np.uint8)
_SOLID_SIDES[[KINEMATIC, DYNAMIC]] = _SECOND, _FIRST | _SECOND
_TRIGGER_SIDES[[TRIGGER, KINEMATIC, DYNAMIC]] = _SECOND, _FIRST, _FIRST


class _Groups:
    """The bodies by kind, until one comes, goes or changes."""

    def __init__(self, table: Matrix) -> None:
        self._table, self._kind = table, table[:, _KIND].astype(np.intp)
        counts = np.bincount(self._kind, minlength=DYNAMIC + 1).tolist()
        movable = counts[KINEMATIC] + counts[DYNAMIC]
        self.solid_sides = (
            _SOLID_SIDES.take(self._kind) if counts[DYNAMIC] and movable > 1 else None
        )
        self.trigger_sides = (
            _TRIGGER_SIDES.take(self._kind) if counts[TRIGGER] and movable else None
        )
        """Each is None if there can be no such pair."""
        self.unfixed: Indices | slice = slice(None)
        """At least all that are not static."""
        if 2 * counts[STATIC] > len(table):
            self.unfixed = np.flatnonzero(self._kind != STATIC)

    @cached_property
    def dynamic(self) -> Indices:
        return np.flatnonzero(self._kind == DYNAMIC)

    @cached_property
    def static(self) -> tuple[Indices, Matrix]:
        """Their indices and their boxes."""
        indices = np.flatnonzero(self._kind == STATIC)
        return indices, self._table[indices, _BOX].reshape(-1, 2, 3)


class Sweeper:
    """Keeps each body's dimensions and its pose before the step, by index."""

    def __init__(self, space: "RapierSpace") -> None:
        self._space = space
        self.columns = Columns(table=(float, _WIDTH))
        """It adds and removes the rows; the rest of the space declares its own columns there."""
        self.altered: list[Matrix] = []
        """The boxes in which static bodies have appeared, changed or vanished."""
        self._changed: dict[RapierBody, None] = {}
        self._measured: dict[RapierBody, None] = {}
        """Those that have changed since the last step, and that the table is up to date with."""
        self.ray_trees: tuple[RayTree, RayTree] | None = None
        """Of the static bodies and of the moving ones, while both are up to date."""
        self._trees: dict[bool, RayTree] = {}
        """By whether its bodies are static."""
        self._unindexed: dict[RapierBody, None] = {}
        """The bodies that the trees do not have as they are."""
        self.retracing = False
        """Whether some body's sweep starts elsewhere than queries find it."""
        self._bodies: Sequence[RapierBody] = ()
        self._missed: list[tuple[RapierBody, RapierBody]] = []
        self._end = self._seen = np.empty(0)
        """The poses after the step, and those at which queries find the bodies."""
        self._table = self.columns.storage["table"]
        self._grouped: _Groups | None = None

    def add(self) -> None:
        self.columns.append()
        self._table, self._grouped = self.columns.storage["table"], None

    def remove(self, body: RapierBody) -> None:
        """Drop one; the last takes its index."""
        self._changed.pop(body, None)
        self._measured.pop(body, None)
        self.note_altered(body.index)
        self.columns.swap_remove(body.index)
        self._grouped = None
        self._unindexed.pop(body, None)
        for tree in self._trees.values():
            tree.remove(body.row)

    def note_altered(self, index: int) -> None:
        """Add a body's box to `altered`, if it is static."""
        if self._table.item(index, _KIND) == STATIC:
            self.altered.append(self._table[index, _BOX].reshape(2, 3).copy())

    def note(self, body: RapierBody) -> None:
        """Note that a body's settings or shape have changed."""
        self._changed[body] = self._unindexed[body] = self.ray_trees = None

    def teleport(self, body: RapierBody, pose: Pose) -> None:
        """Have a body's next sweep start there."""
        _pack_pose(self._table, (body.index * _WIDTH + _START.start) * 8, *pose)
        self._unindexed[body] = self.ray_trees = None
        if body.kind == STATIC:
            self._changed[body] = None

    def refresh(self) -> list[RapierBody]:
        """Update the table for a step, and return the bodies noted since the last one."""
        self._measure()
        measured, self._measured, self.retracing = self._measured, {}, False
        return list(measured)

    def update_ray_trees(self) -> tuple[RayTree, RayTree]:
        """Set `ray_trees`, and return it."""
        self._measure()
        table, trees = self.columns["table"], self._trees
        indices, self._unindexed = [body.index for body in self._unindexed], {}
        for static in True, False:
            if static not in trees or not trees[static].update(table, indices):
                trees[static] = RayTree(table, static)
        self.ray_trees = trees[True], trees[False]
        return self.ray_trees

    def _measure(self) -> None:
        changed, self._changed = self._changed, {}
        for body in changed:
            index, kind, thickness, reach = body.index, body.kind, body.fitted.thickness, body.reach
            character = body.component.type == "character"
            lever = max(reach - thickness, 0) if kind > STATIC and not character else 0
            # A character must not be seen to sink into a wall.
            safe = body.fitted.margin if character else SAFE_SHARE * thickness
            safe, box = (
                safe if kind == DYNAMIC else math.inf,
                body.box if kind == STATIC else body.extent,
            )
            self.note_altered(index)
            _pack_settings(
                self._table,
                index * _WIDTH * 8,
                kind,
                *body.layers,
                thickness,
                reach,
                lever,
                safe,
                *box(),
                body.row,
                *body.ray_target(),
            )
            if kind == STATIC:
                self.note_altered(index)
                self._table[index, _TRAVEL:] = 0
            self._grouped = None
        self._measured |= changed

    @property
    def dynamic(self) -> Indices:
        """The indices of the dynamic bodies and characters."""
        return self._groups().dynamic

    @property
    def unfixed(self) -> Indices | slice:
        """Selects at least the bodies that are not static."""
        return self._groups().unfixed

    def _groups(self) -> _Groups:
        if self._grouped is None:
            self._grouped = _Groups(self.columns["table"])
        return self._grouped

    def bounds(self, indices: Indices) -> Matrix:
        """Return the boxes around bodies as the coming step finds them, however they are turned."""
        rows = self._table.take(indices, 0)[:, None]
        return np.asarray(rows[..., _START][..., :3] + rows[..., _RADIUS, None] * OUTWARD)

    def statics_touching(self, boxes: Matrix, only: Mask | None = None) -> tuple[Indices, Indices]:
        """Return the index of the box and that of the static body, for each pair that overlaps."""
        static, own = self._groups().static
        first, second = overlapping(boxes, own)
        second = static[second]
        return (first, second) if only is None else (first[kept := only[second]], second[kept])

    def static_boxes(self, indices: Sequence[int] | Indices) -> Matrix:
        return self._table[indices, _BOX].reshape(-1, 2, 3)

    def sweep(
        self, bodies: Sequence[RapierBody], poses: Matrix
    ) -> list[tuple[RapierBody, RapierBody]]:
        """Correct the poses of bodies that tunnelled; return the contacts that rapier missed."""
        self._bodies, self._end, self._seen, self._missed = bodies, poses, poses, []
        groups, table = self._groups(), self.columns["table"]
        moved, near_statics = measure_sweeps(table, poses)
        for index in memoryview(near_statics).cast("q")[::2]:
            if bodies[index].on_course and not self._is_fast(bodies[index]):
                continue
            start = Vec3(*table[index, _START].tolist()[:3])
            self._stop_at_static(bodies[index], start, Isometry.of(poses[index].tolist()))
        if moved and groups.solid_sides is not None:
            self._sweep_solids(groups.solid_sides)
        if moved and groups.trigger_sides is not None:
            self._missed += self._passages(self._close_pairs(groups.trigger_sides))
        table[groups.unfixed, _START] = poses[groups.unfixed]
        self._trees.pop(False, None)
        self.ray_trees = None
        return self._missed

    def _sweep_solids(self, sides: NDArray[np.uint8]) -> None:
        # A body that was stopped has a new path, which may lead through something else.
        for attempt in range(MAX_ATTEMPTS):
            pairs = self._close_pairs(sides)
            if not (pairs and (stopped := self._sweep_pairs(pairs, sliding=not attempt))):
                break
            sides = sides & np.uint8(_SECOND)
            sides[[body.index for body in stopped]] |= _FIRST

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
        body.stop_at(tuple(pose))

    def _close_pairs(self, sides: NDArray[np.uint8]) -> list[tuple[RapierBody, RapierBody]]:
        """Return the pairs, one of each side, that came near and could have tunnelled."""
        indices = memoryview(close_pairs(self.columns["table"], self._end, sides.tobytes())).cast(
            "q"
        )
        bodies = [self._bodies[index] for index in indices]
        return list(zip(bodies[::2], bodies[1::2], strict=True))

    def _path(self, body: RapierBody) -> tuple[Isometry, Isometry]:
        start, end = self._table[body.index, _START], self._end[body.index]
        return Isometry.of(start.tolist()), Isometry.of(end.tolist())

    def _swing(self, body: RapierBody) -> float:
        return float(self._table.item(body.index, _SWING))

    def _is_fast(self, body: RapierBody) -> bool:
        moved: float = self._table.item(body.index, _TRAVEL) + self._swing(body)
        return moved > SAFE_SHARE * body.fitted.thickness

    def _turns(self, other: RapierBody, body: RapierBody) -> bool:
        return self._swing(other) > body.fitted.margin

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
        pushing = (
            as_vec3(other.rigid.velocity_at_point(as_tuple(point))).dot(normal) * self._space.dt
        )
        if impact.pressed or (other.rigid.is_kinematic and pushing > body.fitted.margin):
            self._collide(body, other, point, normal)
        self._stop_at_static(body, self._path(body)[0].position, end)
        return moved

    def _passages(
        self, pairs: list[tuple[RapierBody, RapierBody]]
    ) -> Iterator[tuple[RapierBody, RapierBody]]:
        for pair in pairs:
            if not self._space.overlapped(*pair):
                body, other = sorted(pair, key=lambda it: (self._swing(it), it.reach))
                if enters(body, other, self._relative_path(body, other)):
                    yield pair
