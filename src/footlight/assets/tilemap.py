"""Tile maps. Lengths are in pixels, from the top left with Y down."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.image import Image
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.vectors import WHITE, Color

Cells = NDArray[np.uint32]
"""Each is 0 if it is empty, and otherwise its tile's number plus 1, with the bits of its flips."""
FLIP_X, FLIP_Y, TRANSPOSE = 1 << 31, 1 << 30, 1 << 29
"""A tile is transposed first."""
TILE_BITS = (1 << 28) - 1
MAX_TILES, MAX_CELLS = 1 << 18, 1 << 26
Point = tuple[float, float]
Rectangle = tuple[int, int, int, int]
"""Left, top, width and height."""


class TileShape(NamedTuple):
    points: tuple[Point, ...]
    closed: bool = True
    """Whether it is a polygon, which may be concave, and not a line."""
    one_way: bool = False


@dataclass(frozen=True, slots=True)
class TileType:
    image: Image | None
    region: Rectangle
    size: Point
    """As it is drawn, from the bottom left of its cell."""
    offset: Point = (0.0, 0.0)
    shapes: tuple[TileShape, ...] = ()
    """Its colliders, within its `region`."""
    solid: bool = False
    """Whether it fills its cell, if it has no shapes."""
    one_way: bool = False
    frames: tuple[tuple[int, float], ...] = ()
    """The tiles that it shows in turn, each with its seconds."""
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class LayerObject:
    name: str
    type: str
    shape: str
    """`rectangle`, `ellipse`, `capsule`, `point`, `polygon`, `polyline`, `text` or `tile`."""
    points: tuple[Point, ...]
    """Its outline in its layer. A tile's runs anticlockwise from its bottom left."""
    centre: Point
    size: Point = (0.0, 0.0)
    rotation: float = 0.0
    """Degrees, clockwise."""
    cell: int = 0
    """Its tile, as `Cells` holds one."""
    opacity: float = 1.0
    """0 if it is hidden."""
    id: int = 0
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class MapLayer:
    """A grid of tiles, or objects. An image is a grid of one cell, which may repeat."""

    name: str
    cells: Cells | None = None
    """Covers the map's `area`, unless it is an image."""
    image_size: Point | None = None
    repeat: tuple[bool, bool] = (False, False)
    objects: tuple[LayerObject, ...] = ()
    offset: Point = (0.0, 0.0)
    parallax: Point = (1.0, 1.0)
    color: Color = WHITE
    visible: bool = True
    solid: bool | None = None
    """True makes all its tiles or objects solid, and False none. None leaves it to the tiles."""
    one_way: bool = False
    order: float = 0.0
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class TileMapAsset:
    area: Rectangle = (0, 0, 0, 0)
    """In cells. That of an infinite map may start anywhere."""
    cell_size: Point = (16.0, 16.0)
    tiles: Mapping[int, TileType] = field(default_factory=dict)
    """By number."""
    layers: tuple[MapLayer, ...] = ()
    """From back to front, each with a name of its own."""
    draw_order: tuple[int, int] = (1, 1)
    """The steps along rows and along columns in which overlapping tiles are drawn."""
    parallax_origin: Point = (0.0, 0.0)
    properties: Mapping[str, Any] = field(default_factory=dict)
    where: Location = NOWHERE


def atlas_regions(
    image: Image, width: int, height: int, margin: int, spacing: int
) -> Iterator[Rectangle]:
    """Yield the whole tiles of an image row by row, but no more than `MAX_TILES`."""
    lefts = range(margin, image.width - width + 1, width + spacing)
    tops = range(margin, image.height - height + 1, height + spacing)
    for top in tops[: MAX_TILES // max(len(lefts), 1)]:
        yield from ((left, top, width, height) for left in lefts)


def unknown_tile(cells: Cells, tiles: Mapping[int, object]) -> tuple[int, int, int] | None:
    """Return the number, column and row of the first tile that is not among `tiles`."""
    numbers = (cells & TILE_BITS).astype(np.int32) - 1
    unknown = ~np.isin(numbers, [-1, *tiles])
    if not unknown.any():
        return None
    row, column = divmod(int(unknown.argmax()), cells.shape[1])
    return int(numbers[row, column]), column, row
