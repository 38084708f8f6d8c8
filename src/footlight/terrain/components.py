"""A terrain's fields, with its layers and what is scattered over it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from footlight.assets.image import Image
from footlight.assets.inline import AnyColor, MaterialSource, MeshSource
from footlight.core.data import resolved
from footlight.core.diagnostics import Diagnostic, caller, suggest
from footlight.core.fields import Nested, Range, Record, schema_of
from footlight.core.kinds import Asset, ListOf, Nullable, ReadContext, ValidationError, Vector
from footlight.core.vectors import WHITE, Vec2, Vec3
from footlight.scene.components import DEFAULT_LAYER, Component
from footlight.terrain.maps import (
    CHUNK,
    MAX_LAYERS,
    GridKind,
    Heightmap,
    Patches,
    PatchesKind,
    WeightMap,
)

SNOWY_RELIEF = 80.0
"""The default layers have snow on a terrain that rises by more than this."""


@dataclass(frozen=True)
class _Interval(Vector):
    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        low, high = interval = super().convert(value, reading)
        if low > high:
            raise ValidationError("the least and then the greatest", resolved(value))
        return interval


@dataclass(frozen=True)
class _Size(Vector):
    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        size = super().convert(value, reading)
        if not (min(size.x, size.z) >= 1e-6 and size.y >= 0 and max(size) <= 1e9):
            raise ValidationError("a width, a height and a depth above 0", resolved(value))
        return size

    def zero(self) -> Vec3:
        return Vec3(1, 1, 1)


@dataclass(frozen=True)
class _Layers(ListOf):
    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if len(layers := super().convert(value, reading)) > MAX_LAYERS:
            raise ValidationError(f"at most {MAX_LAYERS} layers", len(layers))
        return layers


Interval = Annotated[Sequence[float] | None, Nullable(_Interval(Vec2, 2))]


@dataclass(frozen=True)
class _Checked(Record):
    checks_itself = True

    def __post_init__(self) -> None:
        if not self.where.file:
            object.__setattr__(self, "where", caller())
        schema = schema_of(type(self))
        for name in schema.fields:
            object.__setattr__(self, name, schema.convert(name, getattr(self, name)))


@dataclass(frozen=True)
class TerrainLayer(_Checked):
    """A kind of ground. The first covers all, and a later one covers it where its rules hold.

    A later layer with neither `height` nor `slope` shows only where it is painted.
    """

    name: str = ""
    """What `paint`, `layer_at` and a `Scatter` call it."""
    color: AnyColor = WHITE
    """Multiplies its texture."""
    texture: Annotated[str | Image | None, Asset(Image)] = None
    """An image that repeats, projected from the side on cliffs."""
    tile: Annotated[float, Range(1e-3)] = 4.0
    """The width of one repeat of the texture, in units."""
    height: Interval = None
    """The least and the greatest height that it covers, above the terrain's origin."""
    slope: Interval = None
    """The least and the greatest slope that it covers, in degrees."""
    blend: Annotated[float, Range(0, 1)] = 0.3
    """How gradually it fades at those limits."""
    roughness: Annotated[float, Range(0, 1)] = 0.9
    """0 is a mirror."""
    variation: Annotated[float, Range(0, 1)] = 0.5
    """How much noise mottles its colour, its surface and its edges. 0 is plain."""


@dataclass(frozen=True)
class Scatter(_Checked):
    """Copies of a model spread over a terrain, at the same places in every run."""

    shorthand = "source"
    source: MeshSource = "builtin:grass"
    """A model or `MeshData`; `builtin:grass`, `builtin:pine`, `builtin:tree` or `builtin:rock`."""
    density: Annotated[float | None, Range(0, 1000)] = None
    """How many to a square unit. None suits the model's width."""
    layer: str = ""
    """The name of the terrain's layer that it grows on; by default any."""
    height: Interval = None
    """The least and the greatest height that it grows at, above the terrain's origin."""
    slope: Interval = Vec2(0, 35)
    """The least and the greatest slope that it grows on, in degrees."""
    scale: Annotated[Sequence[float], _Interval(Vec2, 2, uniform=True)] = Vec2(0.75, 1.25)
    """Each copy's scale is chosen between these."""
    clumping: Annotated[float, Range(0, 1)] = 0.3
    """The share of the ground that is left as clearings."""
    align: Annotated[float, Range(0, 1)] = 0.0
    """0 stands upright, and 1 leans with the ground."""
    distance: Annotated[float | None, Range(0)] = None
    """How far from a camera it is drawn. None is as far as about 12,000 copies reach."""
    collider: Annotated[float, Range(0)] = 0.0
    """The radius of a solid trunk, as tall as the model, at a scale of 1. 0 is none."""
    seed: Annotated[int, Range(0)] = 0
    """Another gives other places."""
    material: MaterialSource = None
    """In place of the model's own."""
    color: AnyColor = WHITE
    """Multiplies its colour."""
    cast_shadows: bool = True
    """Whether it casts shadows. The built-in grass never does."""


class TerrainComponent(Component):
    """Ground from a grid of heights, centred on the entity in x and z."""

    key = "terrain"
    shared_name = True
    icon = "mountain"
    shorthand = "heights"
    presets: ClassVar = {"Terrain": {"heights": "builtin:flat"}, "Hilly Terrain": {}}
    heights: Annotated[Any, GridKind(Heightmap)] = "builtin:hills"
    """An array of rows, or the name of a picture or a `.npy` file. The first row lies at -Z."""
    size: Annotated[Vec3, _Size(Vec3, 3)] = Vec3(200, 30, 200)
    """Its width, the height that 1 or white stands for, and its depth."""
    layers: Annotated[tuple[TerrainLayer, ...], _Layers(Nested(TerrainLayer))] = ()
    """Up to 8 kinds of ground. By default `grass`, `dirt`, `rock`, `snow` and `sand`."""
    weights: Annotated[Any, GridKind(WeightMap)] = None
    """A picture or an array with a channel for each layer, painted over the layers' rules."""
    scatter: tuple[Scatter, ...] = ()
    """The grass, trees and stones on it."""
    collider: bool = True
    """Whether it is solid. A `body` gives it friction and a physics layer."""
    cast_shadows: bool = True
    """Whether the ground casts shadows."""
    layer: str = DEFAULT_LAYER
    """Only cameras with this among their `layers` draw it."""
    sculpted: Annotated[Mapping[str, str], PatchesKind((CHUNK, CHUNK))] = field(
        default_factory=Patches, hash=False, repr=False
    )
    """What `sculpt`, `flatten` and `set_heights` have added to `heights`. Set {} to undo all."""
    painted: Annotated[Mapping[str, str], PatchesKind((CHUNK, CHUNK, MAX_LAYERS))] = field(
        default_factory=Patches, hash=False, repr=False
    )
    """What `paint` has put in place of `weights`. Set {} to undo all."""


def default_layers(low: float, high: float) -> tuple[TerrainLayer, ...]:
    """Return the layers of a terrain that names none and lies between these heights."""
    snow = (
        (min(max(low + 0.68 * (high - low), -1e9), 1e9), 1e9) if high - low > SNOWY_RELIEF else None
    )
    return (
        TerrainLayer("grass", "#5e783b"),
        TerrainLayer("dirt", "#786a4b", slope=(34, 90), blend=0.3),
        TerrainLayer("rock", "#77736b", slope=(39, 90), blend=0.25, variation=0.8),
        TerrainLayer(
            "snow", "#e8ecf2", height=snow, slope=snow and (0, 42), roughness=0.6, variation=0.15
        ),
        TerrainLayer("sand", "#c9b688", variation=0.25),
    )


def faults(terrain: TerrainComponent) -> Iterator[Diagnostic]:
    """Yield what is wrong between a terrain's fields."""
    names = [layer.name for layer in terrain.layers or default_layers(0, 0)]
    for scatter in terrain.scatter:
        if scatter.layer and scatter.layer not in names:
            where = scatter.where if scatter.where.file else terrain.where
            message = f"the terrain has no layer {scatter.layer!r}, so nothing is scattered on it"
            fix = suggest(scatter.layer, names, "give one of the terrain's `layers` that name")
            yield Diagnostic("error", where, "unknown-value", message, fix)
