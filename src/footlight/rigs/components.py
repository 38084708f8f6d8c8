"""Components that move a camera, or any other object: follow, orbit and fly."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Protocol, cast

from footlight.core.data import EntityRef, referenced_id
from footlight.core.fields import Nested, Range, Record
from footlight.core.kinds import Kind, ReadContext
from footlight.core.vectors import Vec3
from footlight.scene.components import Component
from footlight.scene.world import SavedState, World

DragButton = Literal["mouse_left", "mouse_right", "mouse_middle", "none"]
DEFAULT_OFFSET = Vec3(0, 4.5, 8)
NO_ENTITY = EntityRef(0)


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
        if isinstance(value, Tracking) and value.target is not None:
            value = replace(value, target=target_reference(value.target))
        return super().encode(value)


class Tracking(Component):
    shorthand: ClassVar[str] = "target"
    target: EntityRef | None = None
    """The entity that it tracks; None is the world's origin."""
    aim: Vec3 = Vec3(0, 0.5, 0)
    """The point to look at, from the target's position, or with no target from the origin."""
    lag: Annotated[float, Range(0)] = 0.15
    """The smoothing time constant: it closes 63% of the gap in this many seconds."""

    @classmethod
    def kind(cls) -> Kind:
        return _TrackingKind(cls)


class Follow(Tracking):
    """Stays at an offset from a target, looking at it."""

    key = "follow"
    presets: ClassVar = {}
    offset: Vec3 = DEFAULT_OFFSET
    """Its position relative to the target."""
    turn: bool = False
    """Whether the offset rotates with the target's yaw, as for a chase camera."""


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
