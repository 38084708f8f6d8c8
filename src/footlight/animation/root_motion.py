"""The system that gives root motion to entities and to their characters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from footlight.assets.library import Library
from footlight.core._native import Placed
from footlight.core.vectors import Quat, Vec3
from footlight.scene.cameras import ancestors
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.world import SavedState, System, World


@dataclass(frozen=True)
class Stride(SavedState):
    """The root motion that a character has been given in frames, and has yet to walk in steps."""

    key = "root_motion"
    distance: Vec3 = Vec3()
    seconds: float = 0.0
    """How long that took; negative if the steps are ahead of the frames."""
    velocity: Vec3 = Vec3()
    """In the last frame."""
    playing: bool = True


class RootMotion(System):
    """It runs after `Animator`, which calls `move`, and before physics."""

    state, on_demand = Stride, True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._strides: dict[int, Stride] = {}
        """By the character's id."""
        self._moved: set[int] = set()

    def move(self, row: int, offset: Vec3, yaw: float, dt: float) -> None:
        """Move a model by an offset in its own space, and then turn it by so many radians."""
        world, place = self.world, Placed()
        walker = next((r for r in (row, *ancestors(world, row)) if self._body_key(r)), 0)
        world.store.bind(place, walker or row)
        if walker:
            offset = Vec3(*world.matrix(row)[:3, :3] @ offset).replace(y=0)
            # At uneven frame times it starts a step late, so that steps seldom overtake frames.
            first = Stride(seconds=0 if world.runtime.even else STEP_SECONDS)
            old = self._strides.get(id := world.ids[walker], first)
            self._strides[id] = Stride(old.distance + offset, old.seconds + dt, offset / dt)
            self._moved.add(id)
        elif offset:
            place.position += place.orientation * (offset * place.scale)
        if yaw:
            mirrored = np.linalg.det(world.matrix(row)) < 0
            place.orientation *= Quat.from_euler(0, math.degrees(-yaw if mirrored else yaw))

    def update(self, dt: float) -> None:
        for id in self._strides.keys() - self._moved if dt else ():
            self._strides[id] = replace(self._strides[id], velocity=Vec3(), playing=False)
        self._moved.clear()

    def fixed_update(self, dt: float) -> None:
        for id, stride in list(self._strides.items()):
            row = self.world.rows.get(id, 0)
            if not (key := self._body_key(row)) or row in self.world.disabled:
                del self._strides[id]
                continue
            body: Any = getattr(self.world.wrap(id), key)
            # Keeping back just what the seconds left would cover gives an even speed.
            left = stride.velocity * (stride.seconds - dt)
            self._strides[id] = replace(stride, distance=left, seconds=stride.seconds - dt)
            velocity = (stride.distance - left) / dt
            overtaken = stride.seconds < 0 and not stride.playing
            if overtaken and velocity.dot(Vec3(*body.velocity)) > -1e-3:
                velocity = Vec3()  # A wall kept it from overshooting, so it need not go back.
            x, _, z = velocity
            body.walk(velocity)
            body.velocity = (x, body.velocity.y, z)[: len(body.velocity)]  # With no acceleration.
            if not (stride.playing or velocity):
                del self._strides[id]

    def save_state(self) -> Mapping[int, Stride]:
        rows = self.world.rows
        return {rows[id]: stride for id, stride in self._strides.items() if id in rows}

    def load_state(self, states: Mapping[int, Stride]) -> None:
        self._strides = {self.world.ids[row]: stride for row, stride in states.items()}
        if states:
            self.world.schedule.wake(self)

    def _body_key(self, row: int) -> str | None:
        """Return the key of an entity's body, if that is a character."""
        for key in "body", "body2d":
            kind = self.world.component_types.get(key)
            if kind and getattr(self.world.get(row, kind), "type", "") == "character":
                return key
        return None
