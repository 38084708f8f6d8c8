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
from footlight.physics.planar_body import DYNAMIC, KINEMATIC, STATIC, Bodies, Part, Planar
from footlight.physics.planar_broad_phase import Indices
from footlight.physics.planar_geometry import contact_points, cross, dot
from footlight.physics.planar_impulses import Path, collide
from footlight.physics.planar_meetings import Meetings
from footlight.physics.planar_seams import Seams
from footlight.physics.planar_sweeps import Motions, SweptBoxes, touches

DEEPEST, DEEPEST_FIXED, DEEPEST_BOUNCY = 1.0, 0.5, 0.2
"""How much of half its width a dynamic body may sink unswept in a substep: into another, into one
that it cannot move, and where the depth would show as a late bounce."""
MOST_IMPACTS = 64
"""After so many in a substep, a body is taken to be squeezed, and stands firm until the next."""
LEVEL = 0.001
"""Points whose gaps differ by less are struck together."""

Judge = Callable[[float, Planar, Planar, complex, complex, float, float], bool]


class Impact(NamedTuple):
    time: float
    order: int
    a: Path
    b: Path
    """Dynamic."""
    legs: tuple[int, int]
    """How many each path had. If either has more, the impact will not happen."""
    normal: complex
    points: list[complex]
    depth: float
    speed: float

    @property
    def due(self) -> bool:
        return self.legs == (len(self.a.legs), len(self.b.legs))


def may_tunnel(bodies: Bodies, motions: Motions, dt: float) -> Indices:
    """Return the slots of the solid parts that are fast enough to need a sweep."""
    parts = bodies.parts
    kinds = parts["kind"]
    if not (dynamic := kinds == DYNAMIC).any():
        return np.empty(0, np.intp)
    share = DEEPEST_BOUNCY if parts["bouncy"].any() else DEEPEST_FIXED
    slots = np.flatnonzero(dynamic | (kinds == KINEMATIC))
    owners, reach = parts["actor"][slots], parts["reach"][slots]
    speeds = np.abs(motions.velocity[owners]) + np.abs(motions.spin[owners]) * reach
    # Of two that close by some distance, one goes at least half of it.
    return slots.compress(speeds * dt > share * parts["half_width"][dynamic].min() / 2)


class Impacts:
    """One substep's."""

    def __init__(
        self,
        bodies: Bodies,
        seams: Seams,
        meetings: Meetings,
        boxes: SweptBoxes,
        judge: Judge,
        motions: Motions,
        dt: float,
    ) -> None:
        self._bodies, self._seams, self._meetings, self._judge = bodies, seams, meetings, judge
        self._motions, self._dt = motions, dt
        self._boxes = boxes
        kinds = bodies.parts["kind"]
        self._dynamic = kinds == DYNAMIC
        self._solid = self._dynamic | (kinds == STATIC) | (kinds == KINEMATIC)
        self._paths: dict[Planar, Path] = {}
        self._queue: list[Impact] = []
        self._order = count()

    def resolve(self, fast: Indices) -> list[Path]:
        """Sweep these parts and all that they set moving; return the paths that were bent."""
        i, j = self._boxes.pairs(fast, np.flatnonzero(self._solid))
        slow = np.ones(len(self._solid), bool)
        slow[fast] = False
        once = (slow[j] | (i < j)) & (self._dynamic[i] | self._dynamic[j])
        self._foresee(i[once], j[once], 0.0)
        while self._queue:
            if (impact := heapq.heappop(self._queue)).due and self._allowed(impact):
                self._strike(impact)
        bent = [path for path in self._paths.values() if len(path.legs) > 1]
        for path in bent:
            path.finish(self._dt)
        return bent

    def _path(self, actor: Planar) -> Path:
        if actor not in self._paths:
            self._paths[actor] = Path(actor, self._motions.of(actor.slot))
        return self._paths[actor]

    def _deepest(self, i: Indices, j: Indices) -> Matrix:
        widths, bouncy = self._bodies.parts["half_width"], self._bodies.parts["bouncy"]
        share = np.where(self._dynamic[i] & self._dynamic[j], DEEPEST, DEEPEST_FIXED)
        share[bouncy[i] | bouncy[j]] = DEEPEST_BOUNCY
        return np.asarray(np.minimum(widths[i], widths[j]) * share)

    def _foresee(self, i: Indices, j: Indices, start: float) -> None:
        """Queue the first impact of each of these pairs of parts."""
        if not len(i):
            return
        parts, deepest = self._bodies.parts.items, self._deepest(i, j)
        kept = self._boxes.may_meet(i, j, deepest, 2 * self._bodies.world.collision_slop)
        for first, second, depth in zip(
            *(it[kept].tolist() for it in (i, j, deepest)), strict=True
        ):
            a, b = parts[first], parts[second]
            if b.actor.kind != DYNAMIC:
                a, b = b, a
            if impact := self._first_impact(a, b, start, depth):
                heapq.heappush(self._queue, impact)

    def _first_impact(self, a: Part, b: Part, start: float, deepest: float) -> Impact | None:
        one, other = self._path(a.actor), self._path(b.actor)
        if not (one.movable or other.movable):
            return None
        of_a, of_b = one.motion, other.motion
        for time, found, gap in touches(a, of_a, b, of_b, start, self._dt, deepest):
            normal: complex | None = found
            if a.is_tile:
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
                legs = len(one.legs), len(other.legs)
                order = next(self._order)
                return Impact(time, order, one, other, legs, normal, points, -gap, speed)
        return None

    def _allowed(self, it: Impact) -> bool:
        a, b = it.a.actor, it.b.actor
        return self._judge(it.time, a, b, it.points[0], it.normal, it.depth, it.speed)

    def _strike(self, impact: Impact) -> None:
        time, normal, paths = impact.time, impact.normal, (impact.a, impact.b)
        together = [impact, *self._level_with(impact)]
        across = sorted((p for it in together for p in it.points), key=lambda p: cross(normal, p))
        impulse = collide(time, paths, normal, [across[0], across[-1]])
        for it in together:
            point, share = sum(it.points) / len(it.points), impulse / len(together)
            self._meetings.strike(time, it.a.actor, it.b.actor, point, normal, share)
        self._follow([path for path in paths if path.movable], time)

    def _level_with(self, impact: Impact) -> list[Impact]:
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

    def _follow(self, paths: list[Path], time: float) -> None:
        """Look ahead again for bodies whose motion has changed."""
        for path in paths:
            if len(path.legs) > MOST_IMPACTS:
                path.halt(time)
            self._boxes.redirect(path.actor.parts[0], path.motion, time)
        firsts: list[int] = []
        seconds: list[int] = []
        done: list[int] = []
        for path in paths:
            done.append(slot := path.actor.parts[0].slot)
            near = self._boxes.near(path.actor.parts[0])
            others = [other for other in near[self._solid[near]].tolist() if other not in done]
            firsts += [slot] * len(others)
            seconds += others
        self._foresee(np.array(firsts), np.array(seconds), time)
