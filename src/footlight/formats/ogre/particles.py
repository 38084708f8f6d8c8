"""Definitions of particle systems, their emitters and their affectors."""

import math
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from footlight.formats.ogre.compiler import Compiler, Object
from footlight.formats.ogre.values import (
    HIDDEN,
    WHITE,
    Boolean,
    Colour,
    Definition,
    Name,
    Pair,
    Quad,
    Real,
    Rgba,
    UInt,
    Values,
    Vector,
    boolean,
    choice,
    colour,
    fill,
    numbers,
    real,
)

_BILLBOARD_TYPES = (
    *("point", "oriented_common", "oriented_self"),
    *("perpendicular_common", "perpendicular_self"),
)
_ORIGINS = (
    *("top_left", "top_center", "top_right", "center_left", "center", "center_right"),
    *("bottom_left", "bottom_center", "bottom_right"),
)
_STAGE_COLOUR: Rgba = (0.5, 0.5, 0.5, 0.0)


def _direction(values: Values) -> tuple[float, ...]:
    vector = numbers(3)(values)
    length = math.hypot(*vector) or 1.0
    return tuple(part / length for part in vector)


@dataclass(eq=False)
class EmitterDefinition(Definition):
    """`Point`, and what all emitters have."""

    type: str = "Point"
    name: Name = None
    emit_emitter: Name = None
    angle: Real = 0.0
    colour_range_start: Colour = WHITE
    colour_range_end: Colour = WHITE
    direction: Annotated[tuple[float, float, float], _direction] = (0.0, 0.0, 1.0)
    up: Annotated[tuple[float, float, float] | None, _direction] = None
    """None: derived from `direction`."""
    direction_position_reference: Quad = (0.0, 0.0, 0.0, 0.0)
    """A point to fly away from, if the fourth number is not 0."""
    emission_rate: Real = 10.0
    position: Vector = (0.0, 0.0, 0.0)
    velocity_min: Real = 1.0
    velocity_max: Real = 1.0
    time_to_live_min: Real = 5.0
    time_to_live_max: Real = 5.0
    duration_min: Real = 0.0
    duration_max: Real = 0.0
    repeat_delay_min: Real = 0.0
    repeat_delay_max: Real = 0.0

    def read_colour(self, values: Values) -> None:
        self.colour_range_start = self.colour_range_end = colour(values)

    def read_velocity(self, values: Values) -> None:
        self.velocity_min = self.velocity_max = real(values)

    def read_time_to_live(self, values: Values) -> None:
        self.time_to_live_min = self.time_to_live_max = real(values)

    def read_duration(self, values: Values) -> None:
        self.duration_min = self.duration_max = real(values)

    def read_repeat_delay(self, values: Values) -> None:
        self.repeat_delay_min = self.repeat_delay_max = real(values)


@dataclass(eq=False)
class AreaEmitter(EmitterDefinition):
    """`Box`, `Cylinder` and `Ellipsoid`."""

    width: Real = 100.0
    height: Real = 100.0
    depth: Real = 100.0


@dataclass(eq=False)
class RingEmitter(AreaEmitter):
    inner_width: Real = 0.5
    inner_height: Real = 0.5


@dataclass(eq=False)
class HollowEllipsoidEmitter(RingEmitter):
    inner_depth: Real = 0.5


@dataclass(eq=False)
class Affector(Definition):
    type: str = ""


@dataclass(eq=False)
class LinearForce(Affector):
    force_vector: Vector = (0.0, -100.0, 0.0)
    force_application: Annotated[str, choice("add", "average")] = "add"


@dataclass(eq=False)
class ColourFader(Affector):
    red: Real = 0.0
    green: Real = 0.0
    blue: Real = 0.0
    alpha: Real = 0.0


@dataclass(eq=False)
class ColourFader2(Affector):
    red1: Real = 0.0
    green1: Real = 0.0
    blue1: Real = 0.0
    alpha1: Real = 0.0
    red2: Real = 0.0
    green2: Real = 0.0
    blue2: Real = 0.0
    alpha2: Real = 0.0
    state_change: Real = 1.0


@dataclass(eq=False)
class ColourInterpolator(Affector):
    time0: Real = 1.0
    time1: Real = 1.0
    time2: Real = 1.0
    time3: Real = 1.0
    time4: Real = 1.0
    time5: Real = 1.0
    colour0: Colour = _STAGE_COLOUR
    colour1: Colour = _STAGE_COLOUR
    colour2: Colour = _STAGE_COLOUR
    colour3: Colour = _STAGE_COLOUR
    colour4: Colour = _STAGE_COLOUR
    colour5: Colour = _STAGE_COLOUR


@dataclass(eq=False)
class ColourImage(Affector):
    image: Name = None


@dataclass(eq=False)
class DeflectorPlane(Affector):
    plane_point: Vector = (0.0, 0.0, 0.0)
    plane_normal: Vector = (0.0, 1.0, 0.0)
    bounce: Real = 1.0


@dataclass(eq=False)
class DirectionRandomiser(Affector):
    randomness: Real = 1.0
    scope: Real = 1.0
    keep_velocity: Boolean = False


@dataclass(eq=False)
class Rotator(Affector):
    rotation_speed_range_start: Real = 0.0
    rotation_speed_range_end: Real = 0.0
    rotation_range_start: Real = 0.0
    rotation_range_end: Real = 0.0


@dataclass(eq=False)
class Scaler(Affector):
    rate: Real = 0.0
    scale_range: Pair = (1.0, 1.0)


@dataclass(eq=False)
class TextureAnimator(Affector):
    texcoord_start: UInt = 0
    texcoord_count: UInt = 0
    duration: Real = 0.0
    random_offset: Annotated[int, lambda values: int(boolean(values))] = 0
    """0 or 1, which is how OGRE gives it back."""


EMITTERS: dict[str, type[EmitterDefinition]] = {
    "Point": EmitterDefinition,
    **dict.fromkeys(("Box", "Cylinder", "Ellipsoid"), AreaEmitter),
    "Ring": RingEmitter,
    "HollowEllipsoid": HollowEllipsoidEmitter,
}
AFFECTORS: dict[str, type[Affector]] = {kind.__name__: kind for kind in Affector.__subclasses__()}


@dataclass(eq=False)
class ParticleSystemDefinition(Definition):
    IGNORED: ClassVar = {
        "cull_each": "particles out of view cost little, and are all drawn",
        "nonvisible_update_timeout": "particles move whether or not they are seen",
        "point_rendering": "particles are drawn as billboards of their width and height",
    }

    name: str = field(default="", metadata=HIDDEN)
    material: Annotated[str, lambda values: str(values[0])] = "BaseWhite"
    """It need not exist: the particles are then white."""
    quota: UInt = 10
    emit_emitter_quota: UInt = 3
    particle_width: Real = 100.0
    particle_height: Real = 100.0
    cull_each: Boolean = False
    sorted: Boolean = False
    local_space: Boolean = False
    iteration_interval: Real = 0.0
    nonvisible_update_timeout: Real = 0.0
    renderer: Annotated[str, choice("billboard")] = "billboard"
    billboard_type: Annotated[str, choice(*_BILLBOARD_TYPES)] = "point"
    billboard_origin: Annotated[str, choice(*_ORIGINS)] = "center"
    billboard_rotation_type: Annotated[str, choice("texcoord", "vertex")] = "texcoord"
    common_direction: Vector = (0.0, 0.0, 1.0)
    common_up_vector: Vector = (0.0, 1.0, 0.0)
    point_rendering: Boolean = False
    accurate_facing: Boolean = False
    texture_sheet_size: Pair = (1.0, 1.0)
    """Rows, then columns."""
    emitters: list[EmitterDefinition] = field(default_factory=list)
    affectors: list[Affector] = field(default_factory=list)


def translate_system(compiler: Compiler, node: Object) -> None:
    fill(compiler.define(node.name, ParticleSystemDefinition(name=node.name), node), node, compiler)
