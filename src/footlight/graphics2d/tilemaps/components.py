"""A tile map's fields, and the entries of its legend."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Annotated, Any, ClassVar

import numpy as np

from footlight.assets.tilemap import MAX_CELLS, MAX_TILES, TileMapAsset
from footlight.core.conditions import Unless, When
from footlight.core.data import resolved
from footlight.core.fields import Range, Record
from footlight.core.kinds import (
    Asset,
    Kind,
    ListOf,
    Nullable,
    ReadContext,
    String,
    ValidationError,
    Vector,
)
from footlight.core.vectors import Vec2, Vec4
from footlight.graphics2d.components import Filter, Flat, ImageSource, Pixels, PixelsPerUnit
from footlight.graphics2d.tilemaps.grids import Edits, EditsKind, TileGridKind, text_rows


class PlainData(Kind):
    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        return resolved(value)


@dataclass(frozen=True)
class Tile(Record):
    """An entry of a tile map's `legend`. A number alone stands for one."""

    shorthand: ClassVar[str] = "number"
    number: Annotated[int, Range(-1, MAX_TILES)] = 0
    """Its place in the tileset, from 0, row by row; -1 is empty."""
    solid: bool = False
    """Whether it fills its cell with a collider."""
    one_way: bool = False
    """Whether it is a platform that holds only what comes from above."""
    slope: Vec2 | None = None
    """The height of its collider at its left and at its right, from 0 to 1."""
    frames: Annotated[tuple[int, ...], Range(0)] = ()
    """The tiles that it shows in turn."""
    fps: Annotated[float, Range(1e-3, 1000)] = 6.0
    """Of those frames."""
    properties: Mapping[str, Annotated[Any, PlainData()]] = field(default_factory=dict, hash=False)
    """Plain data for scripts; see `TileMap.tile_properties`."""


@dataclass(frozen=True)
class TextRows(ListOf):
    def convert(self, value: object, reading: ReadContext | None = None) -> tuple[str, ...]:
        return () if resolved(value) is None else text_rows(value)

    def encode(self, value: Any) -> object:
        return list(map(str, value))


class SolidTiles(Kind):
    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        given: Any = resolved(value)
        if isinstance(given, bool):
            return given
        items: Any = given if isinstance(given, list | tuple | range | np.ndarray) else [given]
        if not all(isinstance(item, str | Integral) for item in items):
            raise ValidationError("true, or a list of tiles and of layers' names", given)
        return tuple(item if isinstance(item, str) else int(item) for item in items)

    def encode(self, value: Any) -> object:
        return value if isinstance(value, bool) else list(value)

    def zero(self) -> Any:
        return ()


@dataclass(frozen=True)
class _TileSize(Vector):
    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        size = super().convert(value, reading)
        if not all(1 <= side <= 16384 and side == int(side) for side in size):
            raise ValidationError("a whole number of pixels from 1 up, or two", resolved(value))
        return size

    def zero(self) -> Vec2:
        return Vec2(16, 16)


@dataclass(frozen=True)
class _Extent(Vector):
    rule = Kind.rule

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        *_, columns, rows = extent = super().convert(value, reading)
        whole = all(number == int(number) and abs(number) <= MAX_CELLS for number in extent)
        if not (whole and min(columns, rows) >= 1 and columns * rows <= MAX_CELLS):
            wanted = f"a first column and row, and how many of each, for up to {MAX_CELLS:,} cells"
            raise ValidationError(wanted, resolved(value))
        return extent

    def zero(self) -> Vec4:
        return Vec4(0, 0, 32, 18)


class TileMapComponent(Flat):
    """A grid of tiles in its entity's XY plane. Its top left corner is the entity's position."""

    key = "tilemap"
    shared_name = True
    icon = "border-all"
    presets: ClassVar = {
        "Tile Map": {"rows": ["#......#", "#......#", "########"], "legend": {"#": 0}}
    }
    shorthand = "source"
    source: Annotated[str | None, Asset(TileMapAsset)] = None
    """A map made with Tiled, which brings its own tilesets and cells."""
    tileset: Annotated[ImageSource, Unless("source")] = None
    """The image that holds the tiles. With none, each is a plain square."""
    tile_size: Annotated[Vec2, _TileSize(Vec2, 2, uniform=True), Unless("source")] = Vec2(16, 16)
    """In pixels; one number sets both sides."""
    margin: Annotated[Pixels, When("tileset"), Unless("source")] = 0
    """The pixels around the tileset's tiles."""
    spacing: Annotated[Pixels, When("tileset"), Unless("source")] = 0
    """The pixels between the tileset's tiles."""
    tiles: Annotated[Any, TileGridKind(), Unless("source")] = None
    """The tiles' numbers, top row first; -1 is empty."""
    rows: Annotated[tuple[str, ...], TextRows(String()), Unless("source")] = ()
    """In place of `tiles`: rows of the legend's characters. A space or a dot is empty."""
    extent: Annotated[Vec4 | None, Nullable(_Extent(Vec4, 4)), Unless("source")] = None
    """Its first column and row, and how many it has of each. None: as `tiles` or `rows` has."""
    extra_layers: Annotated[tuple[str, ...], Unless("source")] = ()
    """The names of further layers, which start empty, from back to front."""
    legend: Mapping[str, Tile | None] = field(default_factory=dict, hash=False)
    """Tiles by character or name. None marks a place, which `objects` lists."""
    solid: Annotated[bool | tuple[int | str, ...], SolidTiles()] = ()
    """Further tiles, legend keys or layers that collide. True is all tiles, and False nothing."""
    hidden_layers: tuple[str, ...] = ()
    """The layers that are not drawn. They still collide."""
    pixels_per_unit: PixelsPerUnit = 16.0
    """How many of the tileset's pixels make one unit."""
    filter: Filter = "pixels"
    """Nearest (`pixels`) or linear (`smooth`) texture filtering."""
    parallax: Vec2 = Vec2(1, 1)
    """How fast it scrolls as the camera moves in X and Y. Its colliders stay where they are."""
    edits: Annotated[Any, EditsKind()] = Edits()
    """The cells that `set_tile` has changed."""
