"""The `decal` component, and what a saved game keeps of it."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from footlight.assets.inline import Picture
from footlight.core.conditions import Unless, When
from footlight.core.data import EntityRef
from footlight.core.fields import Range, Record
from footlight.core.kinds import Vector
from footlight.core.vectors import BLACK, WHITE, Color, Vec2
from footlight.scene.components import DEFAULT_LAYER, Component
from footlight.scene.world import SavedState

_BLOB = {"shape": "round", "softness": 0.7, "color": (0, 0, 0, 0.6), "lit": False, "depth": 4}


class DecalComponent(Component):
    """Projects a picture down the entity's Y axis, onto what lies in a box around it."""

    key = "decal"
    shared_name = True
    icon = "stamp"
    shorthand = "texture"
    presets: ClassVar = {"Decal": {}, "Blob Shadow": {**_BLOB, "projector": True}}
    texture: Picture = None
    """Its top is toward the entity's -Z. With none, the decal is plain `color`."""
    color: Color = WHITE
    """Multiplies the texture. It is cheap to change in every frame."""
    size: Annotated[Vec2, Vector(Vec2, 2, uniform=True)] = Vec2(1, 1)
    """Along the entity's X and Z. One number sets both."""
    depth: Annotated[float | None, Range(0.0001)] = None
    """The box's height, half above the entity and half below. None is the smaller of `size`."""
    shape: Literal["square", "round"] = "square"
    """Its outline."""
    softness: Annotated[float, Range(0, 1)] = 0.0
    """The share of the way from its outline to its middle over which it fades in."""
    max_angle: Annotated[float, Range(1, 90)] = 70.0
    """It fades out on surfaces as they tilt this many degrees away from facing it."""
    lifetime: Annotated[float | None, Range(0)] = None
    """The seconds after which the entity is destroyed. None is for ever."""
    fade: Annotated[float, Range(0), Unless(lifetime=None)] = 1.0
    """It fades out over so many of the last seconds of its `lifetime`."""
    projector: bool = False
    """Whether it falls on whatever passes, except its parent, as a blob shadow does."""
    layers: tuple[str, ...] = (DEFAULT_LAYER,)
    """It lands only on meshes in these layers."""
    order: Annotated[int, Range(-63, 63)] = 0
    """A decal with a greater order lies on top."""
    lit: bool = True
    """Whether it is lit as the surface under it is."""
    blend: Literal["alpha", "add"] = "alpha"
    """Alpha or additive blending."""
    normal_map: Annotated[Picture, When("lit")] = None
    """A tangent-space normal map, with green up."""
    roughness: Annotated[float | None, Range(0, 1), When("lit")] = None
    """None takes that of the surface under it."""
    emissive: Annotated[Color, When("lit")] = BLACK
    """The colour that it gives off, where it is `lit`."""


@dataclass(frozen=True)
class SavedMark(Record):
    receiver: EntityRef | None = None
    box: tuple[float, ...] = ()
    """The top three rows of the matrix from the unit cube to the receiver's own axes."""


@dataclass(frozen=True)
class DecalState(SavedState):
    key = "decal"
    shared_name = True
    age: Annotated[float, Range(0)] = 0.0
    marks: tuple[SavedMark, ...] | None = None
    """None while it has yet to be projected."""
