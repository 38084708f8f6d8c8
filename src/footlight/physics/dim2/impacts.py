"""Continuous collision detection for 2D bodies, which pymunk lacks.

Before each of its steps, impacts between bodies that close quickly are resolved in order of time.
Slow contacts are left to pymunk, which finds them before they are deep.
"""

import heapq
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.broad_phase import Indices
from footlight.physics.dim2.body import BodyStore, Fixture, PymunkBody
from footlight.physics.dim2.contacts import ContactTracker
from footlight.physics.dim2.geometry import contact_points, cross, dot
from footlight.physics.dim2.impulses import Trajectory, collide
from footlight.physics.dim2.one_way import CATCH_DEPTH, faces_up
from footlight.physics.dim2.seams import Seams2D
from footlight.physics.dim2.sweeps import Motions, SweptBoxes, touches
from footlight.physics.space import DYNAMIC, KINEMATIC, STATIC

DEEPEST, DEEPEST_FIXED, DEEPEST_BOUNCY = 1.0, 0.5, 0.2
"""How much of half its width a dynamic body may sink unswept in a substep: into another, into one
that it cannot move, and where the depth would show as a late bounce."""
MAX_IMPACTS = 64
"""After so many in a substep, a body is taken to be squeezed, and is held still until the next."""
LEVEL = 0.001
"""Contact points whose gaps differ by less are resolved together."""

ContactFilter = Callable[[float, PymunkBody, PymunkBody, complex, complex, float, float], bool]


class Impact2D(NamedTuple):
    time: float
    order: int
    a: Trajectory
    b: Trajectory
    """Dynamic."""
    segments: tuple[int, int]
    """How many each path had. If either has more, the impact will not happen."""
    normal: complex
    points: list[complex]
    depth: float
    speed: float

    @property
    def due(self) -> bool:
        return self.segments == (len(self.a.segments), len(self.b.segments))


def may_tunnel(store: BodyStore, motions: Motions, dt: float) -> Indices:
    """Return the slots of the solid fixtures that are fast enough to need a sweep."""
    fixtures = store.fixtures
    kinds = fixtures["kind"]
    if not (dynamic := kinds == DYNAMIC).any():
        return np.empty(0, np.intp)
    share = DEEPEST_BOUNCY if fixtures["bouncy"].any() else DEEPEST_FIXED
    slots = np.flatnonzero(dynamic | (kinds == KINEMATIC))
    owners, reach = fixtures["body"][slots], fixtures["reach"][slots]
    speeds = np.abs(motions.velocity[owners]) + np.abs(motions.spin[owners]) * reach
    # Of two that close by some distance, one goes at least half of it.
    return slots.compress(speeds * dt > share * fixtures["half_width"][dynamic].min() / 2)


class ImpactSolver:
    """Finds and resolves the impacts of one substep."""

    def __init__(
        self,
        store: BodyStore,
        seams: Seams2D,
        contacts: ContactTracker,
        boxes: SweptBoxes,
        contact_filter: ContactFilter,
        motions: Motions,
        dt: float,
    ) -> None:
        self._store, self._seams, self._contacts, self._filter_contact = (
            store,
            seams,
            contacts,
            contact_filter,
        )
        self._motions, self._dt = motions, dt
        self._boxes = boxes
        kinds = store.fixtures["kind"]
        self._dynamic = kinds == DYNAMIC
        self._solid = self._dynamic | (kinds == STATIC) | (kinds == KINEMATIC)
        self._paths: dict[PymunkBody, Trajectory] = {}
        self._queue: list[Impact2D] = []
        self._order = count()

    def resolve(self, fast: Indices) -> list[Trajectory]:
        """Sweep these fixtures and all that they set moving; return the deflected paths."""
        i, j = self._boxes.pairs(fast, np.flatnonzero(self._solid))
        slow = np.ones(len(self._solid), bool)
        slow[fast] = False
        once = (slow[j] | (i < j)) & (self._dynamic[i] | self._dynamic[j])
        self._predict(i[once], j[once], 0.0)
        while self._queue:
            if (impact := heapq.heappop(self._queue)).due and self._allowed(impact):
                self._resolve_impact(impact)
        deflected = [path for path in self._paths.values() if len(path.segments) > 1]
        for path in deflected:
            path.finish(self._dt)
        return deflected

    def _path(self, body: PymunkBody) -> Trajectory:
        if body not in self._paths:
            self._paths[body] = Trajectory(body, self._motions.of(body.slot))
        return self._paths[body]

    def _deepest(self, i: Indices, j: Indices) -> Matrix:
        widths, bouncy = self._store.fixtures["half_width"], self._store.fixtures["bouncy"]
        share = np.where(self._dynamic[i] & self._dynamic[j], DEEPEST, DEEPEST_FIXED)
        share[bouncy[i] | bouncy[j]] = DEEPEST_BOUNCY
        return np.asarray(np.minimum(widths[i], widths[j]) * share)

    def _predict(self, i: Indices, j: Indices, start: float) -> None:
        """Queue the first impact of each of these pairs of fixtures."""
        if not len(i):
            return
        fixtures, deepest = self._store.fixtures.items, self._deepest(i, j)
        kept = self._boxes.may_meet(i, j, deepest, 2 * self._store.world.collision_slop)
        for first, second, depth in zip(
            *(it[kept].tolist() for it in (i, j, deepest)), strict=True
        ):
            a, b = fixtures[first], fixtures[second]
            if b.body.kind != DYNAMIC:
                a, b = b, a
            if impact := self._first_impact(a, b, start, depth):
                heapq.heappush(self._queue, impact)

    def _first_impact(
        self, a: Fixture, b: Fixture, start: float, deepest: float
    ) -> Impact2D | None:
        one, other = self._path(a.body), self._path(b.body)
        if not (one.movable or other.movable):
            return None
        of_a, of_b = one.motion, other.motion
        for time, found, gap in touches(a, of_a, b, of_b, start, self._dt, deepest):
            normal: complex | None = found
            if a.one_way:
                caught = faces_up(a, found) and gap > -CATCH_DEPTH
                normal = found if caught and b.body.component.type == "dynamic" else None
            elif a.is_tile:
                normal = self._seams.normal(a, of_a.pose(time), b, of_b.pose(time), found)
            if normal is None or (normal != found and gap < -4 * deepest):
                return None  # It could get there only through another tile.
            points = contact_points(of_a.shape(a, time), of_b.shape(b, time), normal, LEVEL)
            speed = max(
                dot(of_a.velocity_at(at, time) - of_b.velocity_at(at, time), normal)
                for at in points
            )
            arrives = time > start and gap > -deepest / 5 and normal == found
            if speed * self._dt > (LEVEL if arrives else deepest):
                segments = len(one.segments), len(other.segments)
                order = next(self._order)
                return Impact2D(time, order, one, other, segments, normal, points, -gap, speed)
        return None

    def _allowed(self, it: Impact2D) -> bool:
        a, b = it.a.body, it.b.body
        return self._filter_contact(it.time, a, b, it.points[0], it.normal, it.depth, it.speed)

    def _resolve_impact(self, impact: Impact2D) -> None:
        time, normal, paths = impact.time, impact.normal, (impact.a, impact.b)
        together = [impact, *self._level_with(impact)]
        across = sorted((p for it in together for p in it.points), key=lambda p: cross(normal, p))
        impulse = collide(time, paths, normal, [across[0], across[-1]])
        for it in together:
            point, share = sum(it.points) / len(it.points), impulse / len(together)
            self._contacts.add_impact(time, it.a.body, it.b.body, point, normal, share)
        self._follow([path for path in paths if path.movable], time)

    def _level_with(self, impact: Impact2D) -> list[Impact2D]:
        """Take from the queue the body's impacts with other tiles of the same flat surface."""
        if impact.a.movable:
            return []
        level, others, until = [], [], impact.time + LEVEL / impact.speed
        while self._queue and self._queue[0].time <= until:
            it = heapq.heappop(self._queue)
            same = it.b is impact.b and not it.a.movable and abs(it.normal - impact.normal) < LEVEL
            if not (same and it.due):
                others.append(it)
            elif self._allowed(it):
                level.append(it)
        for it in others:
            heapq.heappush(self._queue, it)
        return level

    def _follow(self, paths: list[Trajectory], time: float) -> None:
        """Predict new impacts for the bodies whose motion has changed."""
        for path in paths:
            if len(path.segments) > MAX_IMPACTS:
                path.halt(time)
            self._boxes.redirect(path.body.fixtures[0], path.motion, time)
        firsts: list[int] = []
        seconds: list[int] = []
        done: list[int] = []
        for path in paths:
            done.append(slot := path.body.fixtures[0].slot)
            near = self._boxes.near(path.body.fixtures[0])
            others = [other for other in near[self._solid[near]].tolist() if other not in done]
            firsts += [slot] * len(others)
            seconds += others
        self._predict(np.array(firsts), np.array(seconds), time)
