"""Components that move a camera, or any other object: follow, orbit and fly."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Protocol, cast

import numpy as np

from footlight.assets.library import Library
from footlight.core._native import Placed
from footlight.core.data import EntityRef, referenced_id
from footlight.core.diagnostics import Diagnostic
from footlight.core.fields import Nested, Range, Record
from footlight.core.handles import set_orientation
from footlight.core.kinds import Kind, ReadContext, Referable
from footlight.core.matrices import transform_points, transform_rotation
from footlight.core.vectors import Quat, Vec2, Vec3
from footlight.scene.components import Component
from footlight.scene.world import ROOT, SavedState, System, World

Drag = Literal["mouse_left", "mouse_right", "mouse_middle", "none"]
BEHIND = Vec3(0, 4.5, 8)
STICK_DEGREES_PER_SECOND = 150.0
NO_ENTITY = EntityRef(0)


class _Member(Protocol):
    """An entity or script, as Python gives it for a target. Both raise until it is added."""

    def __reference__(self) -> EntityRef | None: ...
    def __home__(self) -> tuple[World, int]: ...


def _reference(target: object) -> EntityRef:
    """Return a target's entity, or NO_ENTITY if that is destroyed or not added yet."""
    if isinstance(target, EntityRef):
        return target
    try:
        return cast("_Member", target).__reference__() or NO_ENTITY
    except RuntimeError:
        return NO_ENTITY


@dataclass(frozen=True)
class _Targeted(Nested):
    """Reads `follow: {entity: 7}` as that target."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        return super().convert(
            value if referenced_id(value) is None else {"target": value}, reading
        )

    def encode(self, value: Record) -> object:
        # A target that is gone must not be written as none, which is the world's origin.
        if isinstance(value, Tracking) and value.target is not None:
            value = replace(value, target=_reference(value.target))
        return super().encode(value)


class Tracking(Component):
    shorthand: ClassVar[str] = "target"
    target: EntityRef | None = None
    """The entity that it tracks; None is the world's origin."""
    aim: Vec3 = Vec3(0, 0.5, 0)
    """The point to look at, from the target's position, or with no target from the origin."""
    lag: Annotated[float, Range(0)] = 0.15
    """The seconds in which it makes up 63% of the way to a target that has moved."""

    @classmethod
    def kind(cls) -> Kind:
        return _Targeted(cls)


class Follow(Tracking):
    """Keeps at an offset from a target, looking at it."""

    key = "follow"
    presets: ClassVar = {}
    offset: Vec3 = BEHIND
    """Its position relative to the target."""
    turn: bool = False
    """Whether the offset swings round as the target turns, as behind a car."""


class Orbit(Tracking):
    """Circles a target by the mouse or the `look` action; the wheel zooms."""

    key = "orbit"
    presets: ClassVar = {}
    distance: Annotated[float, Range(1e-3)] = 9.0
    """From the target, at the start. Setting it, `yaw` or `pitch` moves it there."""
    yaw: float = 0.0
    """Degrees about Y, at the start."""
    pitch: Annotated[float, Range(-89, 89)] = 25.0
    """Degrees above the target, at the start."""
    min_pitch: Annotated[float, Range(-89, 89)] = -10.0
    """The lowest that the player can turn it, in degrees."""
    max_pitch: Annotated[float, Range(-89, 89)] = 85.0
    """The highest that the player can turn it, in degrees."""
    min_distance: Annotated[float, Range(1e-3)] = 1.0
    """The nearest that the wheel zooms."""
    max_distance: Annotated[float, Range(1e-3)] = 100.0
    """The farthest that the wheel zooms."""
    drag: Drag = "mouse_left"
    """The button that turns it. While `input.mouse_locked`, none is needed."""
    sensitivity: float = 0.3
    """Degrees for each pixel."""


class Fly(Component):
    """Moves by the `move` action, with E up and Q down; turns by the mouse or `look`."""

    key = "fly"
    presets: ClassVar = {}
    shorthand = "speed"
    speed: Annotated[float, Range(0)] = 8.0
    """Units a second; `run` triples it."""
    drag: Drag = "mouse_right"
    """The button that turns it. While `input.mouse_locked`, none is needed."""
    sensitivity: float = 0.2
    """Degrees for each pixel."""


@dataclass(frozen=True)
class RigState(SavedState):
    """How far a `follow` or `orbit` has got."""

    key = "rig"
    focus: Vec3 = Vec3()
    """The point that it looks at, which lags behind `goal`."""
    goal: Vec3 = Vec3()
    moving: bool = False
    """Whether the goal moved in the last frame."""
    yaw: float = 0.0
    goal_yaw: float = 0.0
    pitch: float = 0.0
    distance: float = 0.0


class Rigs(System):
    state = RigState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._follows, self._orbits = world.table(Follow).rows, world.table(Orbit).rows
        self._fliers = world.table(Fly).rows
        self._states: dict[int, tuple[Tracking, RigState]] = {}
        """By the entity's key: the component that it last ran with, and where that left it."""
        self._jumps: dict[int, tuple[Vec3, float]] = {}
        self._faults: list[Diagnostic] = []
        self._cursor = Placed()
        world.events.scene_loaded.add(self._start)

    def before_steps(self) -> None:
        """Note the targets that were at rest and have been put elsewhere between two frames."""
        self._jumps = {}
        for row, rig in self._rigs().items():
            key = self.world.store.key(row)
            resting = key in self._states and not self._states[key][1].moving
            if resting and (target := self._target(rig)) is not None:
                self._jumps[key] = self._goal(rig, target)

    def update(self, dt: float) -> None:
        if self._follows or self._orbits or self._states or self._faults:
            self._track(dt, steered=True)
            self._report([fault for rig in self._rigs().values() if (fault := self._fault(rig))])
        for row, fly in self._fliers.items():
            self._fly(row, fly, dt)

    def save_state(self) -> Mapping[int, RigState]:
        return {
            row: _with_changes(*last, rig)
            for row, rig in self._rigs().items()
            if (last := self._states.get(self.world.store.key(row)))
        }

    def load_state(self, states: Mapping[int, RigState]) -> None:
        rigs = ((row, rig) for row, rig in self._rigs().items() if row in states)
        self._states = {self.world.store.key(row): (rig, states[row]) for row, rig in rigs}

    def close(self) -> None:
        self.world.events.scene_loaded.remove(self._start)
        self._report([])

    def _start(self) -> None:
        self._track(0.0, steered=False)

    def _rigs(self) -> dict[int, Tracking]:
        return {**self._follows, **self._orbits}

    def _track(self, dt: float, *, steered: bool) -> None:
        old, self._states = self._states, {}
        for row, rig in self._rigs().items():
            target, key = self._target(rig), self.world.store.key(row)
            if target is None:
                continue  # It stays where it last saw its target.
            goal, yaw = self._goal(rig, target)
            last = old.get(key) or (Tracking(), RigState(goal, goal, yaw=yaw, goal_yaw=yaw))
            state = _with_changes(*last, rig)
            gap_left, move_left = _lag_shares(dt, rig.lag)
            start, start_yaw = self._jumps.get(key, (state.goal, state.goal_yaw))
            focus = goal + (state.focus - start) * gap_left - (goal - start) * move_left
            moving = (goal, yaw) != (state.goal, state.goal_yaw) if dt else state.moving
            state = replace(state, focus=focus, goal=goal, goal_yaw=yaw, moving=moving)
            if isinstance(rig, Orbit):
                state = self._steer(state, rig, dt) if steered else state
                away = Quat.from_euler(-state.pitch, state.yaw) * Vec3(0, 0, state.distance)
            elif isinstance(rig, Follow):
                gap = math.remainder(state.yaw - start_yaw, 360) * gap_left
                gap -= math.remainder(yaw - start_yaw, 360) * move_left
                state = replace(state, yaw=yaw + gap)
                away = Quat.from_euler(0, state.yaw) * rig.offset - rig.aim
            self._states[key] = rig, state
            self._put(row, focus + away, Quat.facing(-away))

    def _goal(self, rig: Tracking, target: int) -> tuple[Vec3, float]:
        """Return the point to look at, and the yaw to take from the target."""
        matrix = self.world.matrix(target)
        turns = isinstance(rig, Follow) and rig.turn
        yaw = math.degrees(math.atan2(matrix[0, 2], matrix[2, 2])) if turns else 0.0
        return Vec3(*matrix[:3, 3]) + rig.aim, yaw

    def _target(self, rig: Tracking) -> int | None:
        if rig.target is None:
            return ROOT
        return None if self._fault(rig) else self.world.rows.get(_reference(rig.target).id)

    def _fault(self, rig: Tracking) -> Diagnostic | None:
        """Return what is wrong with a target that is not of this scene. It may yet be added."""
        if not isinstance(rig.target, Referable):
            return None
        target = cast("_Member", rig.target)
        try:
            if target.__reference__() is None or target.__home__()[0] is self.world:
                return None
            cause, fix = "belongs to another scene", "give it an entity of this scene"
        except RuntimeError:
            cause, fix = "was never added to a scene", "call scene.add with the target"
        message = f"the target of {rig.key}, a {type(target).__name__}, {cause}"
        return Diagnostic("error", rig.where, "bad-value", message, fix)

    def _report(self, faults: list[Diagnostic]) -> None:
        for fault in faults:
            self.library.report.add(fault)
        self.library.report.retract(self._faults)
        self._faults = faults

    def _steer(self, state: RigState, rig: Orbit, dt: float) -> RigState:
        if turn := self._turn(rig, dt):
            pitch = min(max(state.pitch - turn.y, rig.min_pitch), rig.max_pitch)
            state = replace(state, yaw=state.yaw - turn.x, pitch=pitch)
        if notches := self.world.runtime.input.mouse_scroll.y:
            distance = state.distance * 0.88 ** min(max(notches, -20), 20)
            state = replace(state, distance=min(max(distance, rig.min_distance), rig.max_distance))
        return state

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
            inverse = np.linalg.pinv(self.world.matrix(parent))
            position = Vec3(*transform_points(inverse, position))
            facing = Quat(*transform_rotation(inverse, facing).tolist())
        self.world.store.bind(self._cursor, row)
        self._cursor.position = position
        set_orientation(self._cursor, facing)


def _with_changes(former: Tracking, state: RigState, rig: Tracking) -> RigState:
    """Return the state with the angles and distance that have been set on an orbit since."""
    if rig is former or not isinstance(rig, Orbit):
        return state
    values = {name: getattr(rig, name) for name in ("yaw", "pitch", "distance")}
    return replace(state, **{k: v for k, v in values.items() if v != getattr(former, k, None)})


def _lag_shares(dt: float, lag: float) -> tuple[float, float]:
    """Return the shares of the gap before a frame, and of the move in it, that remain after it.

    This solves the first-order lag exactly for a target that moves evenly through the frame.
    """
    if not lag:
        return 0.0, 0.0
    lags = dt / lag
    return math.exp(-lags), -math.expm1(-lags) / lags if lags else 1.0
