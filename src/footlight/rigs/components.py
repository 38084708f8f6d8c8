"""Components that move a camera, or any other object: follow, orbit, fly and first person."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Protocol, cast

from footlight.core.conditions import When
from footlight.core.data import EntityRef, referenced_id
from footlight.core.fields import Nested, Range, Record
from footlight.core.kinds import Kind, ReadContext
from footlight.core.vectors import Vec3
from footlight.scene.components import Component
from footlight.scene.world import SavedState, World

DragButton = Literal["mouse_left", "mouse_right", "mouse_middle", "none"]
DEFAULT_OFFSET = Vec3(0, 4.5, 8)
NO_ENTITY = EntityRef(0)
MAX_SIZE = 1e6
"""Of a shape that a rig gives to physics."""


class TargetObject(Protocol):
    """A target given as an entity or a script. Both methods raise until it is in a scene."""

    def __reference__(self) -> EntityRef | None: ...
    def __entity_row__(self) -> tuple[World, int]: ...


def target_reference(target: object) -> EntityRef:
    """Return a target's entity, or NO_ENTITY if that is destroyed or not added yet."""
    if isinstance(target, EntityRef):
        return target
    try:
        return cast("TargetObject", target).__reference__() or NO_ENTITY
    except RuntimeError:
        return NO_ENTITY


@dataclass(frozen=True)
class _TrackingKind(Nested):
    """Reads `follow: {entity: 7}` as that target."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        return super().convert(
            value if referenced_id(value) is None else {"target": value}, reading
        )

    def encode(self, value: Record) -> object:
        # A target that is gone must not be written as none, which is the world's origin.
        if isinstance(value, Targeted) and value.target is not None:
            value = replace(value, target=target_reference(value.target))
        return super().encode(value)


@dataclass(frozen=True)
class _FirstPersonKind(_TrackingKind):
    """Also reads `first_person: true` as the defaults."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        return super().convert({} if value is True or value == "true" else value, reading)


class Targeted(Component):
    shorthand: ClassVar[str] = "target"
    target: EntityRef | None = None


class Tracking(Targeted):
    target: EntityRef | None = None
    """The entity that it tracks; None is the world's origin."""
    aim: Vec3 = Vec3(0, 0.5, 0)
    """The point to look at, from the target's position, or with no target from the origin."""
    lag: Annotated[float, Range(0)] = 0.15
    """The smoothing time constant: it closes 63% of the gap in this many seconds."""
    avoid_walls: bool = True
    """Whether it comes in before static and kinematic bodies that would hide its target."""
    radius: Annotated[float, Range(0.01, MAX_SIZE), When("avoid_walls")] = 0.25
    """How far it keeps from walls."""

    @classmethod
    def kind(cls) -> Kind:
        return _TrackingKind(cls)


class Follow(Tracking):
    """Stays at an offset from a target, looking at it."""

    key = "follow"
    presets: ClassVar = {}
    offset: Vec3 = DEFAULT_OFFSET
    """Its position relative to the target."""
    turn: bool | None = None
    """Whether the offset rotates with the target's yaw. None is a chase view if it is a vehicle."""


class Orbit(Tracking):
    """Orbits a target with the mouse or the `look` action; the wheel zooms."""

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
    drag: DragButton = "mouse_left"
    """The button that turns it. While `input.mouse_locked`, none is needed."""
    sensitivity: float = 0.3
    """Degrees per pixel of mouse motion."""


class Fly(Component):
    """Moves by the `move` action, with E up and Q down; turns by the mouse or `look`."""

    key = "fly"
    presets: ClassVar = {}
    shorthand = "speed"
    speed: Annotated[float, Range(0)] = 8.0
    """Units a second; `run` triples it."""
    drag: DragButton = "mouse_right"
    """The button that turns it. While `input.mouse_locked`, none is needed."""
    sensitivity: float = 0.2
    """Degrees per pixel of mouse motion."""


class FirstPerson(Targeted):
    """Looks around by the mouse or a stick, and has a character walk, run and jump."""

    key = "first_person"
    shared_name = True
    icon = "person-walking"
    presets: ClassVar = {"First Person": {}}
    created_with = ("camera",)
    target: EntityRef | None = None
    """The character. None is this entity or its ancestor. One with no body is given one."""
    speed: Annotated[float, Range(0)] = 4.5
    """Of walking, in units a second. With 0 it only looks around."""
    run_factor: Annotated[float, Range(0), When("speed")] = 1.7
    """Multiplies `speed` while `run` is held."""
    jump_height: Annotated[float, Range(0)] = 1.0
    """With 0 it cannot jump."""
    eye_height: Annotated[float | None, Range(0.01, MAX_SIZE)] = None
    """Above the feet. None is 90% of the character's height. A child of it stays where it is."""
    mouse: bool = True
    """Whether it captures the pointer and turns by it."""
    sensitivity: Annotated[float, Range(0), When("mouse")] = 0.12
    """Degrees per pixel of mouse motion."""
    stick_speed: Annotated[float, Range(0), When("look")] = 150.0
    """Degrees a second while `look` is at its fullest."""
    invert: bool = False
    """Whether pushing the mouse or the stick forward looks down."""
    move: str = "move"
    """The action that walks; empty for none."""
    look: str = "look"
    """The action that turns; empty for none."""
    run: Annotated[str, When("speed")] = "run"
    """The action that runs; empty for none."""
    jump: Annotated[str, When("jump_height")] = "jump"
    """The action that jumps; empty for none."""

    @classmethod
    def kind(cls) -> Kind:
        return _FirstPersonKind(cls)


@dataclass(frozen=True)
class CaptureState(SavedState):
    """What the `first_person` rigs last did with the pointer."""

    key = "first_person"
    shared_name = True
    wanted: bool = False
    escaped: bool = False
    """Whether Escape freed it, so that a click captures it again."""


@dataclass(frozen=True)
class RigState(SavedState):
    """The smoothed state of a `follow` or `orbit`."""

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
    extension: float = 1.0
    """The share of the way from the goal to its place that walls leave it."""
