"""One tick of the walkers: along their paths, around each other, and to a stop."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core.vectors import Vec3
from footlight.navigation.avoidance import WALL_HORIZON, Crowd, Indices
from footlight.navigation.level import Footprint, Level, size_of
from footlight.navigation.mesh import Mesh, flat_distance
from footlight.navigation.walker import GIVE_UP_SECONDS, STILL, TICK_SECONDS, Walker
from footlight.physics.components import Body

NODES_PER_STEP = 2500
"""Once the searches of one fixed step have expanded so many nodes, the others wait."""
NEAR = 0.12
"""It has arrived within this share of its radius."""
SIDESTEP = cmath.rect(1, math.radians(75))


class _Moving(NamedTuple):
    walker: Walker
    index: int  # type: ignore[assignment]
    mesh: Mesh
    here: Vec3
    target: Footprint
    left: float


class Steering:
    """It is for one set of characters, and is made anew when any of them changes."""

    def __init__(self, level: Level, walkers: dict[int, Walker]) -> None:
        world = level.world
        self._level, self._walkers = level, walkers
        rows = [
            row
            for row, it in world.enabled_rows(Body).items()
            if it.type == "character" and it.enabled
        ]
        self.indices = {row: n for n, row in enumerate(sorted(rows, key=world.ids.__getitem__))}
        """Of the enabled characters, by row."""
        self.characters: list[Any] = [level.body(row) for row in self.indices]
        self._sizes = [size_of(character) for character in self.characters]
        self._keys = np.array([world.store.key(row) for row in self.indices], np.uint64)
        self._ids = np.array([world.ids[row] for row in self.indices], np.int64)
        shapes = [(it.radius, it.height, *it.feet_offset) for it in self.characters]
        self._shapes = np.array(shapes, float).reshape(-1, 5)
        self._layers = np.array([it.layers for it in self.characters], np.int64).reshape(-1, 2)
        self._targets: dict[object, tuple[Footprint, Vec3 | None]] = {}
        self._budget = 0

    def tick(self, due: list[Walker]) -> None:
        """Set these walkers' statuses, and their characters' velocities."""
        matrices = np.empty((len(self._keys), 12))
        self._level.world.store.read("matrix", self._keys, matrices)
        feet = matrices[:, 3::4] + self._shapes[:, 2:]
        places = feet.tolist()
        self._targets, self._budget = {}, NODES_PER_STEP
        moving = []
        for walker in sorted(due, key=lambda it: (it.cooldown, it.id)):
            index = self.indices[walker.row]
            if step := self._advance(walker, index, Vec3(*places[index])):
                moving.append(step)
            else:
                walker.intent = STILL
                self.command(walker, STILL)
        if moving:
            self._avoid(moving, feet)

    def command(self, walker: Walker, velocity: Vec3) -> None:
        self.characters[self.indices[walker.row]].target_velocity = velocity

    def _target(self, walker: Walker, mesh: Mesh) -> tuple[Footprint, Vec3 | None]:
        """Return where its target stands, and the point of the mesh that is its goal."""
        order = walker.order
        if order.target is None:
            target, known = Footprint(order.point), walker.corners and not walker.stale
            if known and order.point == walker.planned_goal:
                return target, walker.corners[-1]
        if (key := (mesh, order.target or order.point)) not in self._targets:
            if order.target is None:
                self._targets[key] = target, mesh.snap(order.point)
            else:
                target = self._level.footprint(self._level.world.rows[order.target.id])
                self._targets[key] = target, mesh.under(target.feet, target.reach)
        return self._targets[key]

    def _advance(self, walker: Walker, index: int, feet: Vec3) -> _Moving | None:
        """Update a walker's path and `intent`. Return None if it is to stand."""
        character = self.characters[index]
        mesh, radius = self._level.mesh(self._sizes[index], character.component), character.radius
        target, goal = self._target(walker, mesh)
        walker.cooldown -= TICK_SECONDS
        if walker.status == "arrived":
            if not self._has_room(walker, character, feet, target):
                return None
            walker.resume()
        if (here := mesh.under(feet)) is None:
            if character.ground is not None:
                walker.halt("blocked")
            walker.stale = True
            return None
        walker.follow(mesh, here, target, goal)
        if walker.stale and walker.cooldown <= 0 and self._budget > 0:
            before = mesh.expanded
            walker.plan(mesh, here, target, goal, self._level.settings.search_range)
            self._budget -= mesh.expanded - before
        if not walker.corners:
            return None
        left, current = walker.distance_left(target, radius), walker.corners[-1] == goal
        if left <= NEAR * radius:
            if not current:
                walker.corners, walker.stale = (), True
                return None
            if character.ground is not None:
                walker.arrive(feet, target)
            return None
        if walker.stalled > GIVE_UP_SECONDS and not self._touched(character):
            walker.status = "blocked"
        walker.intent = walker.aim(feet, left, character)
        return _Moving(walker, index, mesh, here, target, left)

    def _touched(self, character: Any) -> list[Walker]:
        """Return the walkers that are up against a character."""
        return [self._walkers[it.row] for it in character.touching if it.row in self._walkers]

    def _has_room(self, walker: Walker, character: Any, feet: Vec3, target: Footprint) -> bool:
        """Tell whether one that has caught up with an entity has reason to walk again."""
        slack = character.radius
        return (
            feet.distance(target.feet) > walker.remaining + slack
            or flat_distance(target.feet, walker.planned_goal) > 2 * slack
        )

    def _crowd(self, feet: Any) -> Crowd:
        velocities = [complex(v.x, v.z) for v in [it.linear_velocity() for it in self.characters]]
        count, walkers = len(velocities), self._walkers
        intents, stalled, ranks = [0j] * count, [0.0] * count, [0] * count
        for row, n in self.indices.items():
            if (it := walkers.get(row)) is not None and it.corners:
                intents[n], stalled[n], ranks[n] = (
                    complex(it.intent.x, it.intent.z),
                    it.stalled,
                    it.rank,
                )
        arrays = map(np.array, (velocities, intents, stalled, ranks))
        return Crowd(feet, self._shapes[:, 0], self._shapes[:, 1], *arrays)

    def _avoid(self, moving: list[_Moving], feet: Any) -> None:
        rows = self._level.world.rows
        ignored = np.full(len(feet), -1)
        for it in moving:
            it.walker.rank = it.walker.id
            if (target := it.walker.order.target) is not None:
                ignored[it.index] = self.indices.get(rows[target.id], -1)

        def counts(own: Indices, other: Indices) -> NDArray[np.bool_]:
            meet = (self._layers[own] & self._layers[other, ::-1]).all(axis=1)
            return np.asarray(meet & (ignored[own] != other))

        crowd, agents = self._crowd(feet), np.array([it.index for it in moving])
        others = crowd.neighbours(agents, counts)
        nearest = crowd.gaps(agents, others)[1].min(axis=1).tolist()
        busy = []
        for n, it in enumerate(moving):
            walker, radius = it.walker, it.mesh.size.radius
            if nearest[n] < radius and self._is_crowded_out(it, others[n]):
                walker.arrive(Vec3(*feet[it.index]), it.target)
                self.command(walker, STILL)
            elif nearest[n] > radius and (turn := _sidestep(walker.stalled)):
                crowd.intent[it.index] *= turn
                busy.append(n)
            elif nearest[n] < math.inf and walker.agent.avoid:
                busy.append(n)
            else:
                self.command(walker, walker.intent)
        if busy:
            self._choose(crowd, [moving[n] for n in busy], agents[busy], others[busy])

    def _choose(
        self, crowd: Crowd, moving: list[_Moving], agents: Indices, others: Indices
    ) -> None:
        for n in np.flatnonzero(crowd.give_way(agents, others)).tolist():
            walker, intent = moving[n].walker, crowd.intent[agents[n]]
            walker.intent, walker.rank = (
                Vec3(intent.real, 0, intent.imag),
                int(crowd.rank[agents[n]]),
            )
        moves = crowd.candidates(agents) * WALL_HORIZON
        rays = np.stack([moves.real, moves.imag, moves.real], axis=2)
        for it, own in zip(moving, rays, strict=True):
            it.mesh.cast(it.here, own)
        seconds = np.array([it.left / (it.walker.speed or 1) for it in moving])
        chosen = crowd.choose(agents, others, rays[..., 2], seconds).tolist()
        for it, velocity in zip(moving, chosen, strict=True):
            self.command(it.walker, Vec3(velocity.real, 0, velocity.imag))

    def _is_crowded_out(self, it: _Moving, others: Indices) -> bool:
        """Tell whether those that have arrived at its goal leave it no room to come nearer."""
        walker, radius = it.walker, it.mesh.size.radius
        for other in others.tolist():
            character = self.characters[other]
            ahead = self._walkers.get(character.row)
            if other == it.index or not (ahead and ahead.status == "arrived"):
                continue
            there = self._level.footprint(character.row).feet
            if (
                ahead.planned_goal.distance(it.target.feet) < 2 * radius
                and flat_distance(there, it.here) < 1.5 * radius + character.radius
                and it.left < flat_distance(there, it.target.feet) + 3 * (radius + character.radius)
                and (walker.stalled > 0.5 or flat_distance(there, it.target.feet) < radius)
            ):
                return True
        return False


def _sidestep(stalled: float) -> complex:
    """Return the turn with which one that a loose body holds up feels its way around it, or 0."""
    phase = stalled % (GIVE_UP_SECONDS + 1)
    return SIDESTEP if 0.8 < phase <= 1.6 else SIDESTEP.conjugate() if 1.6 < phase <= 3.2 else 0
