"""Joints as they are saved in a scene file."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

from footlight.core.conditions import Unless, When
from footlight.core.data import EntityRef
from footlight.core.fields import Range, Record
from footlight.core.kinds import Kind, Nullable, ReadContext, ValidationError, Vector
from footlight.core.vectors import Vec2, Vec3
from footlight.physics.state import SavedPose
from footlight.scene.components import Component
from footlight.scene.world import SavedState


@dataclass(frozen=True)
class _Point(Vector):
    """Three numbers, or in 2D two."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if isinstance(value, list | tuple) and len(value) == 2:
            value = [*value, 0.0]
        return super().convert(value, reading)


@dataclass(frozen=True)
class _Direction(_Point):
    rule = Kind.rule

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if not (vector := super().convert(value, reading)).length() > 1e-9:
            raise ValidationError("a direction that is not zero", list(vector))
        return vector


@dataclass(frozen=True)
class _Interval(Vector):
    rule = Kind.rule

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        low, high = interval = super().convert(value, reading)
        if low > high:
            raise ValidationError("the lesser number first", [low, high])
        return interval


ORIGIN = SavedPose()
Amount = Annotated[float | None, Range(0, 1e12)]
JointType = Literal["hinge", "fixed", "ball", "slider", "spring", "rope"]
ANGULAR, DISTANCE = ("hinge", "ball"), ("spring", "rope")
"""The types that turn, and those that only keep two points at a distance."""
_DRIVEN = When(type=("hinge", "ball", "slider"))


class Joint(Component):
    """Links a body to another, or to the world. Angles and offsets count from where they start."""

    key = "joint"
    shared_name = True
    icon = "link"
    shorthand = "type"
    events = ("joint_break",)
    presets: ClassVar = {
        f"{name.title()} Joint": {"type": name}
        for name in ("hinge", "fixed", "ball", "slider", "spring", "rope")
    }
    type: JointType = "hinge"
    """How the two can move against each other."""
    other: EntityRef | None = None
    """The entity at its other end. None: the world."""
    anchor: Annotated[Vec3, _Point(Vec3, 3)] = Vec3()
    """Where it is, in this entity's axes and before its scale."""
    axis: Annotated[Vec3, _Direction(Vec3, 3), _DRIVEN] = Vec3(0, 1, 0)
    """What it turns about or slides along, in this entity's axes. A 2D body turns about Z."""
    limits: Annotated[Vec2 | None, Nullable(_Interval(Vec2, 2)), Unless(type="fixed")] = None
    """The least and the greatest angle in degrees, offset or length."""
    motor: Annotated[float | None, Range(-1e6, 1e6), _DRIVEN] = None
    """The speed that it is driven at, in degrees or units a second. 0 is a brake."""
    motor_force: Annotated[Amount, _DRIVEN] = None
    """The motor's greatest force or torque. None: ample for the two bodies."""
    stiffness: Annotated[Amount, Unless(type=("fixed", "rope"))] = None
    """Of a spring: force for each unit, or torque for each radian."""
    damping: Annotated[Amount, Unless(type=("fixed", "rope"))] = None
    """Of that spring: force or torque for each unit of speed. None: to suit its stiffness."""
    target: Annotated[float, Range(-1e6, 1e6), _DRIVEN] = 0.0
    """The angle or offset that the spring of a hinge, ball or slider pulls toward."""
    other_anchor: Annotated[Vec3 | None, Nullable(_Point(Vec3, 3))] = None
    """In the other's axes. None: at `anchor`, or for a spring or rope at its origin."""
    length: Annotated[float | None, Range(0, 1e6), When(type=DISTANCE)] = None
    """Of a rope, or of a spring at rest. None: as at the start."""
    break_force: Amount = None
    """It breaks under a greater force."""
    break_torque: Annotated[Amount, Unless(type=DISTANCE)] = None
    """It breaks under a greater torque."""
    collide: bool = False
    """Whether the two bodies collide with each other."""
    body: EntityRef | None = None
    """The entity that it holds. None: this one, or its nearest ancestor with a body."""


@dataclass(frozen=True)
class Frames(Record):
    """A joint's place in each of its bodies. Their X is its axis, and they coincide at zero."""

    own: SavedPose = ORIGIN
    other: SavedPose = ORIGIN
    length: float = 0.0
    """Between them at the start."""


@dataclass(frozen=True)
class JointState(SavedState):
    key = "joint"
    shared_name = True
    frames: Frames = field(default_factory=Frames)
