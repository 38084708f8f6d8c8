"""Components that move a camera, or any other object: follow, orbit and fly."""

import math
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from footlight.assets.library import Library
from footlight.core._native import Placed
from footlight.core.classes import dataclass
from footlight.core.data import EntityRef, referenced_id
from footlight.core.fields import Nested, Range
from footlight.core.kinds import Kind, Reading, Referable
from footlight.core.matrices import decompose, transform_points
from footlight.core.vectors import Quat, Vec2, Vec3
from footlight.scene.components import Component
from footlight.scene.world import ROOT, System, World

Drag = Literal["mouse_left", "mouse_right", "mouse_middle", "none"]
BEHIND = Vec3(0, 4.5, 8)
STICK_DEGREES_PER_SECOND = 150.0


@dataclass(frozen=True)
class _Targeted(Nested):
    """Reads `follow: {entity: 7}` as that target."""

    def convert(self, value: object, reading: Reading | None = None) -> Any:
        return super().convert(
            value if referenced_id(value) is None else {"target": value}, reading
        )


@dataclass(frozen=True)
class Tracking(Component):
    shorthand: ClassVar[str] = "target"
    target: EntityRef | None = None
    aim: Vec3 = Vec3(0, 0.5, 0)
    """The point to look at, from the target's position, or with no target from the origin."""
    lag: Annotated[float, Range(0)] = 0.15
    """The seconds in which it makes up 63% of the way to a target that has moved."""

    @classmethod
    def kind(cls) -> Kind:
        return _Targeted(cls)


@dataclass(frozen=True)
class Follow(Tracking):
    """Keeps at an offset from a target, looking at it."""

    key = "follow"
    offset: Vec3 = BEHIND
    turn: bool = False
    """Whether the offset swings round as the target turns, as behind a car."""


@dataclass(frozen=True)
class Orbit(Tracking):
    """Circles a target by the mouse or the `look` action; the wheel zooms."""

    key = "orbit"
    distance: Annotated[float, Range(1e-3)] = 9.0
    yaw: float = 0.0
    pitch: Annotated[float, Range(-89, 89)] = 25.0
    """Degrees above the target. These three say where it starts."""
    min_pitch: Annotated[float, Range(-89, 89)] = -10.0
    max_pitch: Annotated[float, Range(-89, 89)] = 85.0
    min_distance: Annotated[float, Range(1e-3)] = 1.0
    max_distance: Annotated[float, Range(1e-3)] = 100.0
    drag: Drag = "mouse_left"
    """The button that turns it. While `input.mouse_locked`, none is needed."""
    sensitivity: float = 0.3
    """Degrees for each pixel."""


@dataclass(frozen=True)
class Fly(Component):
    """Moves by the `move` action, with E up and Q down; turns by the mouse or `look`."""

    key = "fly"
    shorthand = "speed"
    speed: Annotated[float, Range(0)] = 8.0
    """Units a second; `run` triples it."""
    drag: Drag = "mouse_right"
    sensitivity: float = 0.2


@dataclass
class _State:
    rig: Tracking
    focus: Vec3
    yaw: float = 0.0
    pitch: float = 0.0
    distance: float = 0.0


class Rigs(System):
    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._follows, self._orbits = world.table(Follow).rows, world.table(Orbit).rows
        self._fliers = world.table(Fly).rows
        self._states: dict[int, _State] = {}
        self._cursor = Placed()
        world.events.scene_loaded.add(self._start)

    def update(self, dt: float) -> None:
        if self._follows or self._orbits or self._states:
            self._track(dt, steered=True)
        for row, fly in self._fliers.items():
            self._fly(row, fly, dt)

    def close(self) -> None:
        self.world.events.scene_loaded.remove(self._start)

    def _start(self) -> None:
        self._track(0.0, steered=False)

    def _track(self, dt: float, *, steered: bool) -> None:
        old, self._states = self._states, {}
        rigs: dict[int, Tracking] = {**self._follows, **self._orbits}
        for row, rig in rigs.items():
            target, key = self._target(rig), self.world.store.key(row)
            if target is None:
                continue  # It stays where it last saw its target.
            matrix = self.world.matrix(target)
            focus = Vec3(*matrix[:3, 3]) + rig.aim
            state = self._states[key] = old.get(key) or _State(Tracking(), focus)
            share = 1 - math.exp(-dt / rig.lag) if rig.lag else 1.0
            state.focus = state.focus.lerp(focus, share)
            if isinstance(rig, Orbit):
                away = self._orbit(state, rig, dt, steered)
            elif isinstance(rig, Follow):
                yaw = math.degrees(math.atan2(matrix[0, 2], matrix[2, 2])) if rig.turn else 0.0
                state.yaw += math.remainder(yaw - state.yaw, 360) * (share if key in old else 1)
                away = Quat.from_euler(0, state.yaw) * rig.offset - rig.aim
            state.rig = rig
            self._put(row, state.focus + away, Quat.facing(-away))

    def _target(self, rig: Tracking) -> int | None:
        target: object = rig.target
        if isinstance(target, Referable):
            target = target._reference()
        if isinstance(target, EntityRef):
            return self.world.rows.get(target.id)
        return ROOT if rig.target is None else None

    def _orbit(self, state: _State, rig: Orbit, dt: float, steered: bool) -> Vec3:
        for name in ("yaw", "pitch", "distance"):
            if getattr(rig, name) != getattr(state.rig, name, None):
                setattr(state, name, getattr(rig, name))
        if steered and (turn := self._turn(rig, dt)):
            state.yaw -= turn.x
            state.pitch = min(max(state.pitch - turn.y, rig.min_pitch), rig.max_pitch)
        if steered and (notches := self.world.runtime.input.mouse_scroll.y):
            distance = state.distance * 0.88 ** min(max(notches, -20), 20)
            state.distance = min(max(distance, rig.min_distance), rig.max_distance)
        return Quat.from_euler(-state.pitch, state.yaw) * Vec3(0, 0, state.distance)

    def _fly(self, row: int, fly: Fly, dt: float) -> None:
        input, turn = self.world.runtime.input, self._turn(fly, dt)
        right, ahead = input.vector("move")
        rise = input.down("e") - input.down("q")
        if not (turn or right or ahead or rise):
            return
        matrix = self.world.matrix(row)
        x, y, z = matrix[:3, 2]
        pitch = min(max(math.degrees(math.atan2(-y, math.hypot(x, z))) + turn.y, -89), 89)
        facing = Quat.from_euler(pitch, math.degrees(math.atan2(x, z)) - turn.x)
        motion = facing * Vec3(right, 0, -ahead) + Vec3(0, rise, 0)
        motion *= fly.speed * dt * (3 if input.down("run") else 1)
        self._put(row, Vec3(*matrix[:3, 3]) + motion, facing)

    def _turn(self, rig: Orbit | Fly, dt: float) -> Vec2:
        """Return the degrees by which the player wants to look further right and up."""
        input = self.world.runtime.input
        turn = input.vector("look") * (STICK_DEGREES_PER_SECOND * dt)
        if input.mouse_locked or (rig.drag != "none" and input.down(rig.drag)):
            turn += Vec2(input.mouse_motion.x, -input.mouse_motion.y) * rig.sensitivity
        return turn

    def _put(self, row: int, position: Vec3, facing: Quat) -> None:
        if (parent := self.world.store.parent(row)) != ROOT:
            above = self.world.matrix(parent)
            position = Vec3(*transform_points(np.linalg.pinv(above), position))
            facing = Quat(*decompose(above)[1].tolist()).inverse() * facing
        self.world.store.bind(self._cursor, row)
        self._cursor.position, self._cursor._orientation = position, facing
