"""The system that moves the entities that have a `follow`, `orbit` or `fly`."""

import math
from collections.abc import Mapping
from dataclasses import replace

from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.fields import with_values
from footlight.core.vectors import Quat, Vec2, Vec3
from footlight.rigs.components import Fly, Follow, Orbit, RigState, Tracking
from footlight.rigs.targets import set_world_pose, target_error, target_row
from footlight.rigs.walls import clear_distance
from footlight.scene.cameras import arrange
from footlight.scene.components import CameraComponent
from footlight.scene.controls import MOUSE_BUTTONS
from footlight.scene.world import ROOT, System, World

STICK_DEGREES_PER_SECOND = 150.0
EASE_OUT_SECONDS = 0.3
"""The time constant with which a camera goes back out once a wall is gone."""
UPRIGHT = 0.3
"""The least height of a vehicle's unit Y axis at which a chase view follows its heading."""


class RigSystem(System):
    state, components = RigState, (Follow, Orbit, Fly)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._follows, self._orbits = world.table(Follow).rows, world.table(Orbit).rows
        self._fliers = world.table(Fly).rows
        self._states: dict[int, tuple[Tracking, RigState]] = {}
        """By the entity's key: the component that it last ran with, and the resulting state."""
        self._frame_starts: dict[int, tuple[Vec3, float]] = {}
        self._errors: list[Diagnostic] = []
        self._without_mouse: set[int] = set()
        """The cameras in the window that leave the mouse to another one."""
        world.events.scene_loaded.add(self._start)

    def before_steps(self) -> None:
        """Record where resting targets are, so that a move between frames counts as a teleport."""
        self._frame_starts = {}
        for row, rig in self._tracking_rigs().items():
            key = self.world.store.key(row)
            resting = key in self._states and not self._states[key][1].moving
            if resting and (target := target_row(self.world, rig)) is not None:
                self._frame_starts[key] = self._goal(rig, target, self._states[key][1].goal_yaw)

    def update(self, dt: float) -> None:
        if self._orbits or self._fliers:
            self._find_mouse_owner()
        if self._follows or self._orbits or self._states or self._errors:
            self._track(dt, read_input=True)
            errors = (target_error(self.world, rig) for rig in self._tracking_rigs().values())
            self._report([error for error in errors if error])
        for row, fly in self.world.enabled_rows(Fly).items():
            self._fly(row, fly, dt)

    def save_state(self) -> Mapping[int, RigState]:
        return {
            row: _with_changes(*last, rig)
            for row, rig in self._tracking_rigs().items()
            if (last := self._states.get(self.world.store.key(row)))
        }

    def load_state(self, states: Mapping[int, RigState]) -> None:
        rigs = ((row, rig) for row, rig in self._tracking_rigs().items() if row in states)
        self._states = {self.world.store.key(row): (rig, states[row]) for row, rig in rigs}

    def close(self) -> None:
        self.world.events.scene_loaded.remove(self._start)
        self._report([])

    def _start(self) -> None:
        self._track(0.0, read_input=False)

    def _tracking_rigs(self) -> dict[int, Tracking]:
        return {**self.world.enabled_rows(Follow), **self.world.enabled_rows(Orbit)}

    def _track(self, dt: float, *, read_input: bool) -> None:
        old, self._states = self._states, {}
        for row, rig in self._tracking_rigs().items():
            target, key = target_row(self.world, rig), self.world.store.key(row)
            if target is None:
                continue  # It stays where it last saw its target.
            goal, yaw = self._goal(rig, target, old[key][1].goal_yaw if key in old else 0.0)
            last = old.get(key) or (Tracking(), RigState(goal, goal, yaw=yaw, goal_yaw=yaw))
            state = _with_changes(*last, rig)
            gap_left, move_left = _lag_factors(dt, rig.lag)
            start, start_yaw = self._frame_starts.get(key, (state.goal, state.goal_yaw))
            focus = goal + (state.focus - start) * gap_left - (goal - start) * move_left
            if self._chased_front(rig, target):  # Else a car would shrink as it speeds up.
                focus = goal.replace(y=focus.y)
            moving = (goal, yaw) != (state.goal, state.goal_yaw) if dt else state.moving
            state = with_values(
                state, {"focus": focus, "goal": goal, "goal_yaw": yaw, "moving": moving}
            )
            if isinstance(rig, Orbit):
                state = self._apply_input(row, state, rig, dt) if read_input else state
                eye_offset = Quat.from_euler(-state.pitch, state.yaw) * Vec3(0, 0, state.distance)
            elif isinstance(rig, Follow):
                gap = math.remainder(state.yaw - start_yaw, 360) * gap_left
                gap -= math.remainder(yaw - start_yaw, 360) * move_left
                state = with_values(state, {"yaw": yaw + gap})
                eye_offset = Quat.from_euler(0, state.yaw) * rig.offset - rig.aim
            eye = focus + eye_offset
            extension = self._avoid_walls(row, target, rig, state, eye, dt)
            if extension != state.extension:
                state = with_values(state, {"extension": extension})
            self._states[key] = rig, state
            eye = eye if extension == 1 else goal.lerp(eye, extension)
            set_world_pose(self.world, row, eye, Quat.facing(-eye_offset))

    def _avoid_walls(
        self, row: int, target: int, rig: Tracking, state: RigState, eye: Vec3, dt: float
    ) -> float:
        """Return the rig's `extension`, which shortens at once and grows slowly."""
        camera, reach = self.world.get(row, CameraComponent), state.goal.distance(eye)
        if not (rig.avoid_walls and target and reach and camera and camera.size is None):
            return 1.0
        clear = clear_distance(self.world, target, state.goal, eye, rig.radius) / reach
        gap = (clear - state.extension) * math.exp(-dt / EASE_OUT_SECONDS)
        return clear - gap if gap > 1e-4 else clear

    def _goal(self, rig: Tracking, target: int, last_yaw: float = 0.0) -> tuple[Vec3, float]:
        """Return the point to look at, and the yaw to take from the target."""
        if target == ROOT:
            return rig.aim, 0.0
        matrix, front = self.world.store.matrix(target), self._chased_front(rig, target)
        turns = front or (isinstance(rig, Follow) and rig.turn)
        yaw = math.degrees(math.atan2(matrix[2], matrix[10])) if turns else 0.0
        if front and matrix[5] < UPRIGHT * math.hypot(*matrix[1::4]):
            yaw = last_yaw  # A car that tumbles has no heading.
        elif front == "+z":
            yaw += 180
        return rig.aim + matrix[3::4], yaw

    def _chased_front(self, rig: Tracking, target: int) -> str | None:
        chases = isinstance(rig, Follow) and rig.turn is None
        return _vehicle_front(self.world, target) if chases else None

    def _report(self, errors: list[Diagnostic]) -> None:
        for error in errors:
            self.library.report.add(error)
        self.library.report.retract(self._errors)
        self._errors = errors

    def _find_mouse_owner(self) -> None:
        """Give the mouse to the viewport that it is in, or in which its drag began."""
        input, size = self.world.runtime.input, self.world.runtime.size
        if input.dragging and not any(map(input.pressed, MOUSE_BUTTONS)):
            return
        placed = arrange(self.world).get(None, ())
        rigged = [each for each in placed if each.row in self._orbits or each.row in self._fliers]
        if input.mouse_locked or len(placed) < 2:
            owners = [each.row for each in rigged]
        else:
            x, y = input.mouse_position
            owners = [each.row for each in reversed(rigged) if each.contains(size, x, y)]
        self._without_mouse = {each.row for each in rigged}.difference(owners[:1])

    def _apply_input(self, row: int, state: RigState, rig: Orbit, dt: float) -> RigState:
        if turn := self._look_input(row, rig, dt):
            pitch = min(max(state.pitch - turn.y, rig.min_pitch), rig.max_pitch)
            state = replace(state, yaw=state.yaw - turn.x, pitch=pitch)
        if row not in self._without_mouse and (notches := self.world.runtime.input.mouse_scroll.y):
            distance = state.distance * 0.88 ** min(max(notches, -20), 20)
            state = replace(state, distance=min(max(distance, rig.min_distance), rig.max_distance))
        return state

    def _fly(self, row: int, fly: Fly, dt: float) -> None:
        input, turn = self.world.runtime.input, self._look_input(row, fly, dt)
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
        set_world_pose(self.world, row, Vec3(*matrix[:3, 3]) + motion, facing)

    def _look_input(self, row: int, rig: Orbit | Fly, dt: float) -> Vec2:
        """Return the degrees by which the player wants to look further right and up."""
        input = self.world.runtime.input
        turn = input.vector("look") * (STICK_DEGREES_PER_SECOND * dt)
        dragged = input.mouse_locked or (rig.drag != "none" and input.down(rig.drag))
        if dragged and row not in self._without_mouse:
            turn += Vec2(input.mouse_motion.x, -input.mouse_motion.y) * rig.sensitivity
        return turn


def _vehicle_front(world: World, row: int) -> str | None:
    """Return the side of a vehicle that is its front, or None if it is no vehicle."""
    kind = world.component_types.get("vehicle")
    return getattr(kind and world.get(row, kind), "front", None)


def _with_changes(previous: Tracking, state: RigState, rig: Tracking) -> RigState:
    """Return the state with any change to an orbit's `yaw`, `pitch` or `distance` applied."""
    if rig is previous or not isinstance(rig, Orbit):
        return state
    values = {name: getattr(rig, name) for name in ("yaw", "pitch", "distance")}
    return replace(state, **{k: v for k, v in values.items() if v != getattr(previous, k, None)})


def _lag_factors(dt: float, lag: float) -> tuple[float, float]:
    """Return the fractions of the old gap, and of this frame's move, that remain after it.

    This solves the first-order lag exactly for a target at constant velocity during the frame.
    """
    if not lag:
        return 0.0, 0.0
    lags = dt / lag
    return math.exp(-lags), -math.expm1(-lags) / lags if lags else 1.0
