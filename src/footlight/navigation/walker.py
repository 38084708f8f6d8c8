"""One character's progress along its path."""

import math
from dataclasses import fields

import numpy as np

from footlight.core.vectors import Vec2, Vec3
from footlight.navigation.components import NavAgent, Order, Status, WalkerState
from footlight.navigation.level import Footprint
from footlight.navigation.mesh import Mesh, flat_distance
from footlight.scene.runtime import STEP_SECONDS

STEPS_PER_TICK = 4
"""A walker steers once in so many fixed steps, and each step takes its share of the walkers."""
TICK_SECONDS = STEPS_PER_TICK * STEP_SECONDS
REPLAN_SECONDS = 0.3
NODES_PER_SECOND = 2000
"""After a search, a walker waits as long as it would take to expand its nodes at this rate."""
GIVE_UP_SECONDS = 4.0
DEFAULT_AGENT = NavAgent()
STILL = Vec3()
AGENT = np.dtype(
    [
        ("feet", float, 3),
        ("radius", float),
        ("height", float),
        ("velocity", float, 2),
        ("intent", float, 2),  # The velocity that it would have with nobody in its way.
        ("stalled", float),
        ("rank", float),  # In a jam, the higher gives way.
        ("layer", np.uint32),
        ("mask", np.uint32),
    ]
)
"""A character as avoidance sees it; as in navigation.h."""
_SAVED = {it.name for it in fields(WalkerState)} - {"where", "kept", "intent", "rank", "phase"}


class Walker:
    def __init__(self, row: int, id: int) -> None:
        self.row, self.id = row, id
        self.order, self.agent = Order(), DEFAULT_AGENT
        self.status: Status = "idle"
        self.number = self.reached = 0
        """Orders are numbered. These are the present one, and the last that it arrived for."""
        self.corners: tuple[Vec3, ...] = ()
        """What is left of its path."""
        self.planned_goal = Vec3()
        """Where its target was when it last looked for a path, or arrived."""
        self.stale = False
        """Whether to look for a path once `cooldown` seconds have passed."""
        self.cooldown = 0.0
        self.remaining = 0.0
        """The length of its path; once it has arrived, how far off its target was."""
        self.progress = self.stalled = 0.0
        """The distance gained, and the seconds spent, since it last made real headway."""
        self.cruising = False
        """Whether nothing is near or about to happen, so that it skips its next tick."""
        self.shared = np.zeros(1, AGENT)
        """What the other walkers see of it."""

    def save(self, phase: int) -> WalkerState:
        intent, rank = Vec2(*self.shared["intent"][0].tolist()), int(self.shared["rank"][0])
        values = {name: getattr(self, name) for name in _SAVED}
        return WalkerState(intent=intent, rank=rank, phase=phase, **values)

    def load(self, state: WalkerState) -> None:
        vars(self).update({name: getattr(state, name) for name in _SAVED})
        self.shared["intent"], self.shared["rank"] = state.intent, state.rank
        self.shared["stalled"] = self.stalled

    @property
    def speed(self) -> float:
        return self.agent.speed if self.order.speed is None else self.order.speed

    @property
    def at_rest(self) -> bool:
        """Whether nothing but a new order can make it move."""
        return self.status == "idle" or (self.status == "arrived" and self.order.target is None)

    def begin(self, order: Order, feet: Vec3) -> None:
        """Take an order. One that is much like the last, as in every frame, goes on with that."""
        old, self.order = self.order, order
        self.cruising &= order.speed == old.speed
        moved = order.point.distance(old.point)
        alike = order.target == old.target and order.stop_distance == old.stop_distance
        if self.status == "arrived" and order.target is None:
            alike = alike and feet.distance(order.point) <= self.remaining + (0 if moved else 0.5)
        if not alike or moved > 0.25 or self.status == "idle":
            self.number += 1
            self.resume()
            self.corners, self.cooldown = (), 0.0

    def halt(self, status: Status) -> None:
        self.status, self.corners, self.stale = status, (), False
        self.shared["intent"] = 0

    def arrive(self, feet: Vec3, target: Footprint) -> None:
        self.halt("arrived")
        self.reached, self.planned_goal = self.number, target.feet
        self.remaining = feet.distance(target.feet)

    def is_left_behind(self, feet: Vec3, target: Footprint, radius: float) -> bool:
        """Tell whether one that has caught up with an entity has reason to walk again."""
        farther = feet.distance(target.feet) > self.remaining + radius
        return farther or flat_distance(target.feet, self.planned_goal) > 2 * radius

    def resume(self) -> None:
        """Go after the same target again."""
        self.status, self.stale, self.progress, self.stalled = "walking", True, 0.0, 0.0
        self.cruising = False

    def follow(self, mesh: Mesh, here: Vec3, target: Footprint, goal: Vec3 | None) -> None:
        """Bring its path up to date with where it and its goal are, without a full search."""
        corners, radius = self.corners, mesh.size.radius
        while len(corners) > 1 and mesh.sees(here, corners[1]):
            corners = corners[1:]
        if corners and len(corners) == len(self.corners) and not mesh.sees(here, corners[0]):
            if (detour := mesh.local_path(here, corners[0])) is None:
                self.stale = True
            else:
                corners = *detour[1:], *corners[1:]
        remaining = _length(here, corners)
        if corners:
            self._note_progress(self.remaining - remaining, radius)
        if corners and goal is not None and goal != corners[-1]:
            if mesh.sees(corners[-2] if len(corners) > 1 else here, goal):
                corners = *corners[:-1], goal
            elif mesh.sees(corners[-1], goal):
                corners = *corners, goal
            else:
                self.stale = True
            remaining = _length(here, corners)
        moved = target.feet.distance(self.planned_goal)
        if len(corners) != 1 or corners[0] != goal:
            self.stale |= moved > radius + 0.2 * remaining
        self.corners, self.remaining = corners, remaining

    def plan(
        self, mesh: Mesh, here: Vec3, target: Footprint, goal: Vec3 | None, search_range: float
    ) -> None:
        before = mesh.expanded
        corners = None if goal is None else mesh.corners(here, goal, search_range)
        self.cooldown = REPLAN_SECONDS + min((mesh.expanded - before) / NODES_PER_SECOND, 3.0)
        self.stale, self.planned_goal = False, target.feet
        if corners is not None:
            self.corners = tuple(corners[1:])
            self.status = "blocked" if self.stalled > GIVE_UP_SECONDS else "walking"
        else:
            # One that hunts goes on to the last place where its target could be reached.
            hunts = self.order.target and self.corners and goal != self.corners[-1]
            last = mesh.corners(here, self.corners[-1], search_range) if hunts else None
            self.status, self.corners = "blocked", tuple(last[1:]) if last else ()
        self.remaining = _length(here, self.corners)

    def distance_left(self, target: Footprint, radius: float) -> float:
        """Return how much of its path it has still to walk."""
        stop = (
            self.agent.stop_distance
            if self.order.stop_distance is None
            else self.order.stop_distance
        )
        contact = target.radius and target.radius + 1.4 * radius
        short = max(stop or 0.0, contact) - flat_distance(self.corners[-1], target.feet)
        return self.remaining - max(short, 0.0)

    def aim(self, feet: Vec3, left: float, speed: float, acceleration: float) -> Vec3:
        """Return the velocity that takes it along its path, and lets it stop at the end."""
        speed = min(speed, math.sqrt(acceleration * left), left / (1.5 * TICK_SECONDS))
        point, ahead = feet, 1.2 * speed * TICK_SECONDS
        for corner in self.corners:
            if (leg := flat_distance(point, corner)) > ahead:
                point = point.lerp(corner, ahead / leg)
                break
            point, ahead = corner, ahead - leg
        x, z = point.x - feet.x, point.z - feet.z
        scale = speed / (math.hypot(x, z) or 1)
        return Vec3(x * scale, 0, z * scale)

    def _note_progress(self, gained: float, radius: float) -> None:
        self.progress = max(self.progress + gained, -4 * radius)
        self.stalled += TICK_SECONDS
        if self.progress >= min(radius, 0.2 * self.speed):
            if self.stalled > GIVE_UP_SECONDS:
                self.stale = True
            self.progress = self.stalled = 0.0


def _length(start: Vec3, corners: tuple[Vec3, ...]) -> float:
    return sum(map(Vec3.distance, (start, *corners), corners))
