"""Bodies as they are saved in a scene file."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from footlight.core.conditions import Unless, When
from footlight.core.fields import Range, Record
from footlight.core.kinds import Nullable, Vector
from footlight.core.vectors import Vec2, Vec3
from footlight.scene.components import Component

CONTACT_EVENTS: tuple[str, ...] = ("contact_begin", "contact_end", "trigger_enter", "trigger_exit")
Amount = Annotated[float, Range(0, 1e9)]
Size = Annotated[Vec3 | None, Nullable(Vector(Vec3, 3, uniform=True))]
Axis = Literal["x", "y", "z"]
Primitive = Literal["box", "sphere", "capsule", "cylinder"]
_DYNAMIC, _WALKS = When(type="dynamic"), When(type="character")
_FALLS, _TURNS = When(type=("dynamic", "character")), When(type=("dynamic", "kinematic"))
_MOVES = When(type=("dynamic", "kinematic", "character"))


@dataclass(frozen=True)
class Shape(Record):
    """One piece of a compound body, in the entity's own axes. Round shapes stand along Y."""

    shorthand = "shape"
    shape: Primitive = "box"
    """The kind of primitive."""
    size: Annotated[Vec3, Vector(Vec3, 3, uniform=True)] = Vec3(1, 1, 1)
    """Of the box around it."""
    center: Vec3 = Vec3()
    """Its position within the entity."""
    rotation: Vec3 = Vec3()
    """Degrees about X, then Y, then Z."""


class BodyComponent(Component):
    """What 3D and 2D bodies have in common."""

    shorthand = "type"
    type: str = "dynamic"
    """What moves it."""
    mass: Annotated[float | None, Range(1e-6, 1e12), _FALLS] = None
    """None: its volume times `density`."""
    density: Annotated[float, Range(1e-6, 1e9), _FALLS, Unless("mass")] = 1.0
    """Mass for each unit of volume; used when there is no `mass`."""
    friction: Annotated[Amount, Unless(type="trigger")] = 0.5
    """The coefficient of friction; a pair of bodies has the geometric mean."""
    bounce: Annotated[float, Range(0, 1), Unless(type="trigger")] = 0.0
    """Restitution; a pair of bodies has the greater."""
    gravity_scale: Annotated[float, _FALLS] = 1.0
    """Multiplies the scene's gravity."""
    damping: Annotated[Amount, _FALLS] = 0.0
    """How quickly its velocity decays, per second."""
    angular_damping: Annotated[Amount, _DYNAMIC] = 0.05
    """How quickly its angular velocity decays, per second."""
    layer: str = "default"
    """Its collision layer: any word. A scene can have 32."""
    collides_with: tuple[str, ...] = ()
    """The only layers that it meets; empty is all of them."""
    ignores: tuple[str, ...] = ()
    """Layers that it passes through."""
    enabled: bool = True
    """False takes it out of the simulation."""


class Body(BodyComponent):
    """Makes the entity solid, or a trigger. Its shape is fitted to its mesh unless given."""

    key = "body"
    icon = "weight-hanging"
    presets: ClassVar = {
        "Static Body": {"type": "static"},
        "Dynamic Body": {"type": "dynamic"},
        "Character": {"type": "character"},
        "Trigger": {"type": "trigger", "size": 2},
    }
    events = (*CONTACT_EVENTS, "land")
    type: Literal["static", "kinematic", "dynamic", "trigger", "character"] = "dynamic"
    shape: Annotated[
        Literal["auto", "box", "sphere", "capsule", "cylinder", "hull", "mesh"],
        Unless("shapes", type="character"),
    ] = "auto"
    """The collision shape; `auto` chooses one for the mesh, and `hull` is convex."""
    size: Annotated[Size, Unless("shapes")] = None
    """Of the box around the shape, before the entity's scale."""
    center: Annotated[Vec3 | None, Unless("shapes")] = None
    """Of the shape, before the entity's scale. None: the mesh's."""
    shapes: Annotated[tuple[Shape, ...], Unless(type="character")] = ()
    """Several pieces, in place of `shape`."""
    velocity: Annotated[Vec3, _MOVES] = Vec3()
    """At the start."""
    angular_velocity: Annotated[Vec3, _TURNS] = Vec3()
    """At the start, in degrees a second."""
    lock_position: Annotated[tuple[Axis, ...], _DYNAMIC] = ()
    """The axes along which it cannot move."""
    lock_rotation: Annotated[tuple[Axis, ...], _DYNAMIC] = ()
    """The axes about which it cannot turn."""
    fast: Annotated[bool, When(type=())] = False
    """Changes nothing: every body's path is swept."""
    max_slope: Annotated[float, Range(0, 85), _WALKS] = 46.0
    """The steepest ground that a character stands on, in degrees."""
    step_height: Annotated[float | None, Range(0), _WALKS] = None
    """None: a quarter of its height."""
    acceleration: Annotated[Amount, _WALKS] = 60.0
    """How quickly a character reaches its walking velocity, in units a second squared."""
    air_control: Annotated[float, Range(0, 1), _WALKS] = 0.5
    """The share of `acceleration` that it has off the ground."""


class Body2D(BodyComponent):
    """A body in the XY plane that turns about Z. It meets only other 2D bodies."""

    key = "body2d"
    icon = "weight-hanging"
    presets: ClassVar = {}
    events = (*CONTACT_EVENTS, "land")
    type: Literal["static", "kinematic", "dynamic", "trigger", "character"] = "dynamic"
    shape: Annotated[
        Literal["box", "circle", "capsule", "hull"], Unless("points", type="character")
    ] = "box"
    """The collision shape; `hull` is convex."""
    size: Annotated[Vec2 | None, Nullable(Vector(Vec2, 2, uniform=True)), Unless("points")] = None
    """Of the rectangle around the shape, before the entity's scale. None: the mesh's."""
    center: Annotated[Vec2 | None, Unless("points")] = None
    """Of the shape, before the entity's scale. None: the mesh's."""
    points: Annotated[tuple[Vec2, ...], Unless(type="character")] = ()
    """The corners of a convex polygon, in place of `shape`."""
    velocity: Annotated[Vec2, _MOVES] = Vec2()
    """At the start, in units a second."""
    angular_velocity: Annotated[float, _TURNS] = 0.0
    """At the start, in degrees a second."""
    lock_rotation: Annotated[bool, _DYNAMIC] = False
    """Whether it cannot turn."""
    one_way: Annotated[bool, When(type=("static", "kinematic"))] = False
    """Whether a static or kinematic body holds only what comes onto its top."""
    max_slope: Annotated[float, Range(0, 85), _WALKS] = 46.0
    """The steepest ground that a character stands on, in degrees."""
    step_height: Annotated[float | None, Range(0), _WALKS] = None
    """The highest step that a character walks up. None: a quarter of its height."""
    acceleration: Annotated[Amount, _WALKS] = 60.0
    """How quickly a character reaches its walking velocity, in units a second squared."""
    air_control: Annotated[float, Range(0, 1), _WALKS] = 0.5
    """The share of `acceleration` that it has off the ground."""
