"""One tick of the walkers: along their paths, around each other, and to a stop."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from footlight.core._native import turn_agents
from footlight.core.vectors import Quat, Vec3
from footlight.navigation.level import Footprint, Level
from footlight.navigation.mesh import Mesh, flat_distance
from footlight.navigation.walker import (
    AGENT,
    GIVE_UP_SECONDS,
    STEPS_PER_TICK,
    STILL,
    TICK_SECONDS,
    Walker,
)
from footlight.physics.api import TURN_RATE
from footlight.physics.components import Body

NODES_PER_STEP = 2500
"""Once the searches of one fixed step have expanded so many nodes, the others wait."""
NEAR = 0.12
"""It has arrived within this share of its radius."""
SIDESTEP_SECONDS = 0.8
RIGHT, LEFT = Quat.from_euler(0, -75, 0), Quat.from_euler(0, 75, 0)
_FACE_ANGLES = {"+z": 0.0, "-z": math.pi, None: math.nan}


class Steering:
    """It is for one set of characters, and is made anew when any of them changes."""

    def __init__(self, level: Level, walkers: dict[int, Walker]) -> None:
        self._level, self._walkers, self._world = level, walkers, level.world
        world, bodies = level.world, level.world.enabled_rows(Body)
        rows = [row for row, body in bodies.items() if body.type == "character" and body.enabled]
        self.indices = {row: n for n, row in enumerate(sorted(rows, key=world.ids.__getitem__))}
        """Of the enabled characters, by row."""
        self.characters: list[Any] = [level.body(row) for row in self.indices]
        self._meshes: dict[int, Mesh] = {}
        self._keys = np.array([world.store.key(row) for row in self.indices], np.uint64)
        self._offsets = np.array([tuple(it.feet_offset) for it in self.characters]).reshape(-1, 3)
        self._matrices, self._faces = np.empty((len(rows), 12)), np.full(len(rows), np.nan)
        known = {n: walkers[row] for row, n in self.indices.items() if row in walkers}
        blank = np.zeros(1, AGENT)
        records = (known[n].shared if n in known else blank for n in range(len(rows)))
        self._crowd = crowd = np.frombuffer(
            bytearray().join(map(np.ndarray.tobytes, records)), AGENT
        )
        sizes = np.reshape([(it.radius, it.height, *it.layers) for it in self.characters], (-1, 4))
        crowd["radius"], crowd["height"], crowd["layer"], crowd["mask"] = sizes.T
        for index, walker in known.items():
            walker.shared = crowd[index : index + 1]
            self._faces[index] = _FACE_ANGLES[walker.order.face or walker.agent.face]
        self._targets: dict[object, tuple[Footprint, Vec3 | None]] = {}
        self._budget = 0

    def step(self, due: list[Walker], dt: float) -> None:
        """Set these walkers' statuses and their characters' velocities, and turn all."""
        self._world.store.read("matrix", self._keys, self._matrices)
        velocities = [it.linear_velocity() for it in self.characters]
        self._crowd["velocity"].T[:] = [it.x for it in velocities], [it.z for it in velocities]
        self._crowd["feet"] = feet = self._matrices[:, 3::4] + self._offsets
        self._targets, self._budget = {}, NODES_PER_STEP
        # Those that have waited longest for a search come first.
        due = sorted(due, key=attrgetter("cooldown", "id"))
        indices = [self.indices[walker.row] for walker in due]
        for walker, index, place in zip(due, indices, feet[indices].tolist(), strict=True):
            if index not in self._meshes:
                self._share(walker, index)
            if (velocity := self._steer(walker, index, Vec3(*place))) is STILL:
                walker.shared["intent"] = 0
            self.characters[index].target_velocity = velocity
        share = 1 - math.exp(-TURN_RATE * dt)
        turn_agents(self._world.store, self._keys, self._crowd, self._faces, share)

    def _share(self, walker: Walker, index: int) -> None:
        """Make a walker's record a row of the crowd."""
        record = self._crowd[index : index + 1]
        for name in "intent", "stalled", "rank":
            record[name] = walker.shared[name]
        walker.shared, self._meshes[index] = record, self._level.mesh_for(self.characters[index])
        self._faces[index] = _FACE_ANGLES[walker.order.face or walker.agent.face]

    def _target(self, walker: Walker, mesh: Mesh) -> tuple[Footprint, Vec3 | None]:
        """Return where its target stands, and the point of the mesh that is its goal."""
        point, entity = walker.order.point, walker.order.target
        if entity is None and walker.corners and not walker.stale and point == walker.planned_goal:
            return Footprint(point), walker.corners[-1]
        if (key := (mesh, point if entity is None else entity.id)) not in self._targets:
            if entity is None:
                self._targets[key] = Footprint(point), mesh.snap(point)
            else:
                target = self._level.footprint(self._world.rows[entity.id])
                self._targets[key] = target, mesh.under(target.feet, target.reach)
        return self._targets[key]

    def _steer(self, walker: Walker, index: int, feet: Vec3) -> Vec3:
        """Update a walker's path and status, and return its velocity."""
        character, mesh = self.characters[index], self._meshes[index]
        (target, goal), radius, speed = self._target(walker, mesh), character.radius, walker.speed
        walker.cooldown -= TICK_SECONDS
        walker.cruising = False
        if (here := mesh.under(feet)) is None:
            if character.ground is not None:
                walker.halt("blocked")
            walker.stale = True
            return STILL
        level = flat_distance(feet, here) < mesh.cell and abs(feet.y - here.y) < 0.1 * mesh.cell
        stride = 2 * speed * TICK_SECONDS
        level = level and stride < 20 * radius and mesh.is_level(here, radius + stride)
        character.level_steps = 2 * STEPS_PER_TICK if level else 0
        if walker.status == "arrived":
            if not walker.is_left_behind(feet, target, radius):
                return STILL
            walker.resume()
        walker.follow(mesh, here, target, goal)
        if walker.stale and walker.cooldown <= 0 and self._budget > 0:
            before = mesh.expanded
            walker.plan(mesh, here, target, goal, self._level.settings.search_range)
            self._budget -= mesh.expanded - before
        if not walker.corners:
            return STILL
        left, current = walker.distance_left(target, radius), walker.corners[-1] == goal
        if left <= NEAR * radius:
            if not current:
                walker.corners, walker.stale = (), True
            elif character.ground is not None:
                walker.arrive(feet, target)
            return STILL
        intent = walker.aim(feet, left, speed, character.component.acceleration)
        self._faces[index] = _FACE_ANGLES[walker.order.face or walker.agent.face]
        entity = walker.order.target
        ignored = -1 if entity is None else self.indices.get(self._world.rows[entity.id], -1)
        given = self._crowd, index, ignored, here, left / (speed or 1), walker.stalled, walker.id
        velocity, close = mesh.steer(*given, intent, True)
        others = [self._walkers.get(self.characters[n].row) for n in close] if close else ()
        if others and current and self._is_crowded_out(walker, left, target, others):
            walker.arrive(feet, target)
            return STILL
        if others and any(it and it.corners for it in others):
            walker.stalled = min(walker.stalled, GIVE_UP_SECONDS / 2)  # It will have its turn.
        elif walker.stalled > GIVE_UP_SECONDS:
            walker.status = "blocked"
        if walker.stalled > SIDESTEP_SECONDS and (turn := _sidestep(walker.stalled, character)):
            return mesh.steer(*given, turn * intent, False)[0]
        straight = min(left, flat_distance(feet, walker.corners[0])) > 4 * speed * TICK_SECONDS
        walker.cruising = straight and not others and velocity == intent and walker.stalled < 0.2
        return velocity if walker.agent.avoid else intent

    def _is_crowded_out(
        self, walker: Walker, left: float, target: Footprint, others: Sequence[Walker | None]
    ) -> bool:
        """Tell whether those that have arrived at its goal leave it no room to come nearer."""
        for other in others:
            if other is None or other.status != "arrived":
                continue
            there = self._level.footprint(other.row)
            off, radius = flat_distance(there.feet, target.feet), there.radius
            if (
                other.planned_goal.distance(target.feet) < 2 * radius
                and left < off + 6 * radius
                and (walker.stalled > 0.5 or off < radius)
            ):
                return True
        return False


def _sidestep(stalled: float, character: Any) -> Quat | None:
    """Return the turn with which one that a loose body holds up feels its way around it."""
    if not any(it.component.type in ("dynamic", "kinematic") for it in character.touching):
        return None
    return (None, RIGHT, LEFT, LEFT, None, None)[int(stalled / SIDESTEP_SECONDS) % 6]
