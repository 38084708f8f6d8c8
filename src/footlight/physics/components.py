"""Bodies as they are saved in a scene file."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from footlight.core.fields import Range, Record
from footlight.core.kinds import Maybe, Vector
from footlight.core.vectors import Vec2, Vec3
from footlight.scene.components import Component

MEETINGS: tuple[str, ...] = ("contact_begin", "contact_end", "trigger_enter", "trigger_exit")
Amount = Annotated[float, Range(0, 1e9)]
Size = Annotated[Vec3 | None, Maybe(Vector(Vec3, 3, uniform=True))]
Axis = Literal["x", "y", "z"]
Primitive = Literal["box", "sphere", "capsule", "cylinder"]


@dataclass(frozen=True)
class Shape(Record):
    """One piece of a compound body, in the entity's own axes. Round shapes stand along Y."""

    shorthand = "shape"
    shape: Primitive = "box"
    size: Annotated[Vec3, Vector(Vec3, 3, uniform=True)] = Vec3(1, 1, 1)
    center: Vec3 = Vec3()
    rotation: Vec3 = Vec3()


class Physical(Component):
    """What 3D and 2D bodies have in common."""

    shorthand = "type"
    type: str = "dynamic"
    mass: Annotated[float | None, Range(1e-6, 1e12)] = None
    """None: its volume times `density`."""
    density: Annotated[float, Range(1e-6, 1e9)] = 1.0
    friction: Amount = 0.5
    bounce: Annotated[float, Range(0, 1)] = 0.0
    gravity_scale: float = 1.0
    damping: Amount = 0.0
    angular_damping: Amount = 0.05
    layer: str = "default"
    collides_with: tuple[str, ...] = ()
    """The only layers that it meets; empty is all of them."""
    ignores: tuple[str, ...] = ()
    """Layers that it passes through."""
    enabled: bool = True


class Body(Physical):
    """Makes the entity solid, or a trigger. Its shape is fitted to its mesh unless given."""

    key = "body"
    icon = "weight-hanging"
    presets: ClassVar = {}
    events = (*MEETINGS, "land")
    type: Literal["static", "kinematic", "dynamic", "trigger", "character"] = "dynamic"
    shape: Literal["auto", "box", "sphere", "capsule", "cylinder", "hull", "mesh"] = "auto"
    size: Size = None
    """Of the box around the shape, before the entity's scale."""
    center: Vec3 | None = None
    shapes: tuple[Shape, ...] = ()
    """Several pieces, in place of `shape`."""
    velocity: Vec3 = Vec3()
    """At the start."""
    angular_velocity: Vec3 = Vec3()
    """At the start, in degrees a second."""
    lock_position: tuple[Axis, ...] = ()
    lock_rotation: tuple[Axis, ...] = ()
    fast: bool = False
    """Changes nothing: every body's path is swept."""
    max_slope: Annotated[float, Range(0, 85)] = 46.0
    """This and the rest are a character's."""
    step_height: Annotated[float | None, Range(0)] = None
    """None: a quarter of its height."""
    acceleration: Amount = 60.0
    air_control: Annotated[float, Range(0, 1)] = 0.5
    """The share of `acceleration` that it has off the ground."""


class Body2D(Physical):
    """A body in the XY plane that turns about Z. It meets only other 2D bodies."""

    key = "body2d"
    presets: ClassVar = {}
    events = MEETINGS
    type: Literal["static", "kinematic", "dynamic", "trigger"] = "dynamic"
    shape: Literal["box", "circle", "capsule", "hull"] = "box"
    size: Annotated[Vec2 | None, Maybe(Vector(Vec2, 2, uniform=True))] = None
    center: Vec2 | None = None
    points: tuple[Vec2, ...] = ()
    """The corners of a convex polygon, in place of `shape`."""
    velocity: Vec2 = Vec2()
    angular_velocity: float = 0.0
    lock_rotation: bool = False
