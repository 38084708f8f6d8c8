"""One tick of the walkers: along their paths, around each other, and to a stop."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from footlight.scene.world import World

NODES_PER_STEP = 2500
"""Once the searches of one fixed step have expanded so many nodes, the others wait."""
NEAR = 0.12
"""It has arrived within this share of its radius."""
SIDESTEP_SECONDS = 0.8
RIGHT, LEFT = Quat.from_euler(0, -75, 0), Quat.from_euler(0, 75, 0)
_FACE_ANGLES = {"+z": 0.0, "-z": math.pi, None: math.nan}


class Steering:
    """The enabled characters as arrays, in the order of their ids."""

    def __init__(self, level: Level, walkers: dict[int, Walker]) -> None:
        self._level, self._walkers, self._world = level, walkers, level.world
        self.indices: dict[int, int] = {}
        """By row."""
        self.characters: list[Any] = []
        self.changed = set(self._world.enabled_rows(Body))
        """The rows that `refresh` has yet to look at."""
        self._meshes: dict[int, Mesh] = {}
        """By row."""
        self._keys, self._crowd = np.zeros(0, np.uint64), np.zeros(0, AGENT)
        self._offsets, self._faces = np.zeros((0, 3)), np.zeros(0)
        self._targets: dict[object, tuple[Footprint, Vec3 | None]] = {}
        self._budget = 0

    def refresh(self) -> None:
        """Take in the characters that have come, gone or changed."""
        if not self.changed:
            return
        world, changed, self.changed = self._world, self.changed, set()
        rows = [row for row in changed if _is_character(world, row)]
        new = [self._level.body(row) for row in rows]
        records, faces = np.zeros(len(new), AGENT), np.full(len(new), np.nan)
        for index, it in enumerate(new):
            records[index] = (0, it.radius, it.height, 0, 0, 0, 0, *it.layers)
            if walker := self._walkers.get(it.row):
                _copy_progress(walker, records[index : index + 1])
                faces[index] = _face(walker)
        for row in changed:
            self.indices.pop(row, None)
            self._meshes.pop(row, None)
        places = self.indices | {row: n for n, row in enumerate(rows, len(self.characters))}
        self.indices = {row: n for n, row in enumerate(sorted(places, key=world.ids.__getitem__))}
        order = list(map(places.__getitem__, self.indices))
        self.characters = list(map((self.characters + new).__getitem__, order))
        keys = np.array([world.store.key(row) for row in rows], np.uint64)
        offsets = np.reshape([tuple(it.feet_offset) for it in new], (-1, 3))
        pairs = (self._keys, keys), (self._offsets, offsets), (self._faces, faces)
        self._keys, self._offsets, self._faces, self._crowd = (
            np.concatenate(pair).take(order, axis=0) for pair in (*pairs, (self._crowd, records))
        )
        for row, record in zip(self.indices, self._crowd[:, None], strict=True):
            if row in self._walkers:
                self._walkers[row].shared = record

    def step(self, due: list[Walker], dt: float) -> None:
        """Set these walkers' statuses and their characters' velocities, and turn all."""
        self._world.store.read("matrix", self._keys, matrices := np.empty((len(self._keys), 12)))
        velocities = [it.linear_velocity() for it in self.characters]
        self._crowd["velocity"].T[:] = [it.x for it in velocities], [it.z for it in velocities]
        self._crowd["feet"] = feet = matrices[:, 3::4] + self._offsets
        self._targets, self._budget = {}, NODES_PER_STEP
        # Those that have waited longest for a search come first.
        due = sorted(due, key=attrgetter("cooldown", "id"))
        indices = [self.indices[walker.row] for walker in due]
        for walker, index, place in zip(due, indices, feet[indices].tolist(), strict=True):
            if walker.row not in self._meshes:
                self._share(walker, index)
            if (velocity := self._steer(walker, index, Vec3(*place))) is STILL:
                walker.shared["intent"] = 0
            self.characters[index].target_velocity = velocity
        share = 1 - math.exp(-TURN_RATE * dt)
        turn_agents(self._world.store, self._keys, self._crowd, self._faces, share)

    def _share(self, walker: Walker, index: int) -> None:
        """Make a walker's record a row of the crowd."""
        _copy_progress(walker, record := self._crowd[index : index + 1])
        walker.shared, self._faces[index] = record, _face(walker)
        self._meshes[walker.row] = self._level.mesh_for(self.characters[index])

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
        character, mesh = self.characters[index], self._meshes[walker.row]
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
        self._faces[index] = _face(walker)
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


def _is_character(world: World, row: int) -> bool:
    body = world.get(row, Body)
    return bool(body and body.type == "character" and body.enabled and row not in world.disabled)


def _copy_progress(walker: Walker, record: NDArray[Any]) -> None:
    for name in "intent", "stalled", "rank":
        record[name] = walker.shared[name]


def _face(walker: Walker) -> float:
    return _FACE_ANGLES[walker.order.face or walker.agent.face]


def _sidestep(stalled: float, character: Any) -> Quat | None:
    """Return the turn with which one that a loose body holds up feels its way around it."""
    if not any(it.component.type in ("dynamic", "kinematic") for it in character.touching):
        return None
    return (None, RIGHT, LEFT, LEFT, None, None)[int(stalled / SIDESTEP_SECONDS) % 6]
