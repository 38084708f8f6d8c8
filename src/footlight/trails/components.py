"""The `trail` component, and what a saved game keeps of it."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from footlight.assets.inline import Picture
from footlight.core.conditions import When
from footlight.core.fields import Range, Record
from footlight.core.vectors import WHITE, Color
from footlight.particles.components import Gradient
from footlight.scene.components import DEFAULT_LAYER, Component
from footlight.scene.world import SavedState


class TrailComponent(Component):
    """Leaves a ribbon along the entity's path. A list of values runs from its head to its tail."""

    key = "trail"
    shared_name = True
    icon = "meteor"
    presets: ClassVar = {"Trail": {}}
    lifetime: Annotated[float, Range(0.001, 1e6)] = 1.0
    """How many seconds each part of it lasts."""
    width: Annotated[tuple[float, ...], Range(0, 1e6)] = (0.2,)
    """In the world's units: one number, or several to interpolate over the lifetime."""
    color: Annotated[Color | tuple[Color, ...], Gradient()] = WHITE
    """A colour, or several to interpolate over the lifetime."""
    opacity: Annotated[tuple[float, ...], Range(0, 1)] = (1.0, 0.0)
    """Multiplies the colour's alpha: one number, or several to interpolate over the lifetime."""
    facing: Literal["camera", "flat", "blade"] = "camera"
    """It faces each camera; or lies `flat`, facing the entity's Y; or spans that Y as a `blade`."""
    emitting: bool = True
    """While false it leaves a gap, and what it has left fades as usual."""
    linger: bool = False
    """Whether what it has left lives out its lifetime after the entity is destroyed."""
    texture: Picture = None
    """An image whose left edge is at the head."""
    texture_length: Annotated[float | None, Range(0.001), When("texture")] = None
    """The image repeats at this length, and stays in place. None stretches it over the lifetime."""
    blend: Literal["alpha", "add"] = "alpha"
    """Alpha or additive blending."""
    lit: bool = False
    """Whether lights and shadows fall on it."""
    intensity: Annotated[float, Range(0)] = 1.0
    """Multiplies its brightness; above 1 it blooms."""
    teleport_distance: Annotated[float, Range(0)] = 2.0
    """A sudden move of at least this length in one frame leaves no streak."""
    layer: str = DEFAULT_LAYER
    """Only cameras with this among their `layers` draw it."""


@dataclass(frozen=True)
class LingeringTrail(Record):
    trail: TrailComponent = field(default_factory=TrailComponent)
    points: tuple[float, ...] = ()


@dataclass(frozen=True)
class TrailState(SavedState):
    key = "trail"
    shared_name = True
    points: tuple[float, ...] = ()
    """The values of `path.Point`, one point after another, with times counted from the save."""
    lingering: tuple[LingeringTrail, ...] = ()
    """The scene's own: those whose entities are gone."""
