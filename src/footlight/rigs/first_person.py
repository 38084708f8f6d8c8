"""The system of the `first_person` rig: looking, walking, and capturing the pointer."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.libraries import missing_library
from footlight.core.vectors import Quat, Vec2, Vec3
from footlight.rigs.components import CaptureState, FirstPerson
from footlight.rigs.targets import set_world_pose, target_error, target_row
from footlight.scene.cameras import ancestors
from footlight.scene.components import CameraComponent
from footlight.scene.controls import CONTROL_NAMES, suggest_control
from footlight.scene.framing import bounds
from footlight.scene.standing_faults import StandingFaults
from footlight.scene.world import ROOT, System, World

MAX_PITCH = 89.0
BODY_SIZE = Vec3(0.6, 1.8, 0.6)
"""Of the character that a rig makes for itself."""
EYE_SHARE = 0.9
"""Of a character's height, where its eyes are."""


class Player(NamedTuple):
    """The rows that one rig moves. They may be the same."""

    eye: int
    body: int
    """ROOT if it only looks."""


class FirstPersonSystem(System):
    """It reads input before the fixed steps, so physics and scripts have this frame's aim."""

    state, components = CaptureState, (FirstPerson,)
    while_paused = True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._players: dict[int, Player] = {}
        """By the rig's row."""
        self._walking: set[int] = set()
        """The ids of the characters that were told to walk in the last frame."""
        self._headings: dict[int, float] = {}
        """By a target's id: its yaw when the rig last saw it."""
        self._eye_heights: dict[int, tuple[object, float]] = {}
        """By a target's id: what it was measured from, and the height above its origin."""
        self._capture = CaptureState()
        self._was_free = False
        self._faults = StandingFaults(library.report)
        world.events.scene_loaded.add(self._start)

    def before_steps(self) -> None:
        if self.world.runtime.paused:
            return
        rigs, mouse = self._place_eyes(), self.world.runtime.input.mouse_locked
        mouse &= not self._was_free  # Else some of the motion came before the capture.
        for row, player in self._players.items():
            rig = rigs[row]
            yaw = self._look(player, self._turn(rig, mouse=mouse and rig.mouse))
            mouse &= not rig.mouse
            if player.body:
                self._walk(self._entity(player.body).body, rig, yaw)
        walking = {self.world.ids[each.body] for each in self._players.values() if each.body}
        for id in sorted(self._walking - walking):
            if _body_type(self.world, self.world.rows.get(id, ROOT)) == "character":
                self._entity(self.world.rows[id]).body.walk((0, 0, 0))
        self._walking = walking

    def after_steps(self) -> None:
        self._place_eyes()

    def update(self, dt: float) -> None:
        rigs = self._place_eyes()
        self._update_capture(any(rigs[row].mouse for row in self._players))

    def save_state(self) -> Mapping[int, CaptureState]:
        return {ROOT: self._capture} if self._capture != CaptureState() else {}

    def load_state(self, states: Mapping[int, CaptureState]) -> None:
        self._capture = states.get(ROOT, CaptureState())

    def close(self) -> None:
        self.world.events.scene_loaded.remove(self._start)
        self._faults.clear()

    @staticmethod
    def faults_in(world: World) -> Iterator[Diagnostic]:
        rigs = world.table(FirstPerson).rows
        yield from missing_library("rapier3d", (rig.where for rig in rigs.values() if rig.speed))
        for row, rig in rigs.items():
            if fault := _body_error(world, rig, _body_row(world, row, rig)):
                yield fault

    def _start(self) -> None:
        if self.world.table(FirstPerson).rows:
            self._place_eyes()

    def _entity(self, row: int) -> Any:
        return self.world.wrap(self.world.ids[row])

    def _find_players(self) -> Mapping[int, FirstPerson]:
        """Bring `_players` up to date, and return the rigs by row."""
        world, cameras = self.world, self.world.table(CameraComponent).rows
        rigs, self._players = world.enabled_rows(FirstPerson), {}
        for row in self._faults.by_key.keys() - rigs.keys():
            self._faults.set(row, None)
        for row, rig in rigs.items():
            below = (each for each in world.store.descendants(row) if each in cameras)
            eye = row if row in cameras else next(below, row)
            body = _body_row(world, row, rig)
            wrong = target_error(world, rig) or _body_error(world, rig, body)
            self._faults.set(row, wrong or self._action_error(rig))
            if eye in cameras and not cameras[eye].active:
                continue
            # Only once frames run, so that the editor shows the scene as it is written.
            running = world.schedule.stepping is not None
            if running and body and rig.speed and not _body_type(world, body):
                self._add_body(body, eye, rig)
            walks = _body_type(world, body) == "character" and body not in world.disabled
            self._players[row] = Player(eye, body if walks else ROOT)
        return rigs

    def _action_error(self, rig: FirstPerson) -> Diagnostic | None:
        for name in rig.move, rig.look, rig.run, rig.jump:
            if name and not self._known(name):
                known = [*self.world.runtime.input.actions, *CONTROL_NAMES]
                fix = suggest_control(name, known, "define it with input.bind()")
                message = f"first_person: no key, button or action is named {name!r}"
                return Diagnostic("error", rig.where, "unknown-value", message, fix)
        return None

    def _known(self, name: str) -> bool:
        return name in self.world.runtime.input.actions or name in CONTROL_NAMES

    def _add_body(self, row: int, eye: int, rig: FirstPerson) -> None:
        """Make an entity a character. With no mesh to fit, it is as tall as a person."""
        world, entity = self.world, self._entity(row)
        if "body" not in entity.scene.registry.components or not world.store.placed(row):
            return
        body = world.component_types["body"](where=rig.where).changed(type="character")
        if row == eye:
            height = rig.eye_height or BODY_SIZE.y * EYE_SHARE
            size = BODY_SIZE * (height / EYE_SHARE / BODY_SIZE.y)
            body = body.changed(size=size, center=(0, size.y / 2 - height, 0))
            if floor := entity.scene.raycast(entity.world_position, (0, -1, 0), height):
                entity.world_position += (0, height - floor.distance, 0)
        elif self._drawn_bounds(row) is None:
            body = body.changed(size=BODY_SIZE, center=(0, BODY_SIZE.y / 2, 0))
        world.set(row, body)

    def _turn(self, rig: FirstPerson, *, mouse: bool) -> Vec2:
        """Return the degrees by which the player wants to look further right and up."""
        input, seconds = self.world.runtime.input, self.world.runtime.unscaled_dt
        turn = self._vector(rig.look) * (rig.stick_speed * seconds)
        if mouse:
            turn += Vec2(input.mouse_motion.x, -input.mouse_motion.y) * rig.sensitivity
        return Vec2(turn.x, -turn.y) if rig.invert else turn

    def _vector(self, action: str) -> Vec2:
        return self.world.runtime.input.vector(action) if self._known(action) else Vec2()

    def _look(self, player: Player, turn: Vec2) -> float:
        """Turn the eye, and the body about its Y axis; return the yaw."""
        world, (eye, body) = self.world, player
        pitch, yaw = _angles(world, eye)
        if turn:
            pitch, yaw = min(max(pitch + turn.y, -MAX_PITCH), MAX_PITCH), yaw - turn.x
        if body not in (ROOT, eye) and not _same(yaw, _angles(world, body)[1]):
            set_world_pose(world, body, None, Quat.from_euler(0, yaw))
            self._headings[world.ids[body]] = yaw
        elif not turn:
            return yaw
        set_world_pose(world, eye, None, Quat.from_euler(pitch, yaw))
        return yaw

    def _walk(self, body: Any, rig: FirstPerson, yaw: float) -> None:
        input, (right, ahead) = self.world.runtime.input, self._vector(rig.move)
        speed = rig.speed * (rig.run_factor if self._known(rig.run) and input.down(rig.run) else 1)
        body.walk(Quat.from_euler(0, yaw) * Vec3(right, 0, -ahead) * speed)
        if speed and rig.jump_height and self._known(rig.jump) and input.pressed(rig.jump):
            body.jump(rig.jump_height)

    def _place_eyes(self) -> Mapping[int, FirstPerson]:
        """Put each eye that no hierarchy carries at its target's head; return the rigs by row."""
        world, rigs = self.world, self._find_players()
        old, self._headings = self._headings, {}
        for row, (eye, _) in self._players.items():
            target = target_row(world, rigs[row])
            if not target or target == eye or world.descends(eye, target):
                continue
            (pitch, yaw), heading = _angles(world, eye), _angles(world, target)[1]
            # A script that turns the target turns the view with it.
            seen = old.get(id := world.ids[target], yaw if heading else heading)
            facing = None if _same(heading, seen) else Quat.from_euler(pitch, yaw + heading - seen)
            self._headings[id] = heading
            head = Vec3(0, self._eye_height(target, rigs[row]), 0)
            set_world_pose(world, eye, head + world.store.matrix(target)[3::4], facing)
        self._eye_heights = {k: v for k, v in self._eye_heights.items() if k in self._headings}
        return rigs

    def _eye_height(self, row: int, rig: FirstPerson) -> float:
        """Return how far above a target's origin its eyes are."""
        world, matrix = self.world, self.world.store.matrix(row)
        body, scale = _body(world, row), math.hypot(*matrix[1::4])
        basis = body, rig.eye_height, round(scale, 5), world.store.renderable(row)
        if self._eye_heights.get(id := world.ids[row], (None,))[0] != basis:
            box = self._drawn_bounds(row)
            low, high = (box[0].y - matrix[7], box[1].y - matrix[7]) if box else (0.0, 0.0)
            middle, height = (low + high) / 2, high - low if box else scale
            if body and body.size is not None:
                middle, height = middle if world.store.renderable(row) else 0.0, body.size.y * scale
            if body and body.center is not None:
                middle = body.center.y * scale
            above_feet = rig.eye_height or height * EYE_SHARE
            self._eye_heights[id] = basis, middle - height / 2 + above_feet
        return self._eye_heights[id][1]

    def _drawn_bounds(self, row: int) -> tuple[Vec3, Vec3] | None:
        """Return the box of what a body would be fitted to, whether or not that is visible."""
        world, store = self.world, self.world.store
        if store.renderable(row):
            return bounds(world, [row], hidden=True)
        cameras = world.table(CameraComponent).rows.keys()
        parts = (r for r in store.descendants(row) if cameras.isdisjoint(ancestors(world, r)))
        return bounds(world, parts, hidden=True)

    def _update_capture(self, wanted: bool) -> None:
        """Capture or free the pointer only when something changes, so that scripts may too."""
        input, state = self.world.runtime.input, self._capture
        wanted &= not self.world.runtime.paused
        if wanted != state.wanted:
            input.mouse_locked, self._capture = wanted, CaptureState(wanted)
        elif wanted and input.mouse_locked and not self._was_free and input.pressed("escape"):
            input.mouse_locked, self._capture = False, CaptureState(wanted, escaped=True)
        elif state.escaped and (input.mouse_locked or input.pressed("mouse_left")):
            input.mouse_locked, self._capture = True, CaptureState(wanted)
        self._was_free = not input.mouse_locked


def _body(world: World, row: int) -> Any:
    kind = world.component_types.get("body")
    return kind and world.get(row, kind)


def _body_type(world: World, row: int) -> str:
    return str(getattr(_body(world, row), "type", ""))


def _body_row(world: World, row: int, rig: FirstPerson) -> int:
    """Return the entity that a rig walks, or ROOT if its target is gone."""
    if rig.target is not None:
        return target_row(world, rig) or ROOT
    chain = (row, *ancestors(world, row))
    return next((r for r in chain if _body_type(world, r) not in ("", "static", "trigger")), row)


def _body_error(world: World, rig: FirstPerson, row: int) -> Diagnostic | None:
    if not rig.speed or (kind := _body_type(world, row)) in ("", "character"):
        return None
    message = f"first_person can only walk a character, and its body is {kind}"
    fix = "write body: character, or give first_person speed: 0 to only look around"
    return Diagnostic("error", rig.where, "bad-value", message, fix)


def _angles(world: World, row: int) -> tuple[float, float]:
    """Return an entity's pitch and yaw in the world, in degrees."""
    matrix = world.store.matrix(row)
    x, y, z = matrix[2::4]
    level = math.hypot(x, z)
    # Looking straight up or down, only its X axis has a heading.
    yaw = math.atan2(x, z) if level > 1e-4 * abs(y) else math.atan2(-matrix[8], matrix[0])
    return math.degrees(math.atan2(-y, level)), math.degrees(yaw)


def _same(yaw: float, other: float) -> bool:
    return abs(math.remainder(yaw - other, 360)) < 1e-3
