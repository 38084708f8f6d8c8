"""An object that shows a tile map."""

import math
import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.api.gizmos import Gizmos
from footlight.api.objects import Object
from footlight.assets.image import Image
from footlight.assets.tilemap import (
    FLIP_X,
    FLIP_Y,
    TILE_BITS,
    TRANSPOSE,
    Cells,
    Point,
    TileMapAsset,
)
from footlight.core.diagnostics import suggest
from footlight.core.fields import with_values
from footlight.core.kinds import ValidationError
from footlight.core.matrices import affine_inverse, transform_points
from footlight.core.vectors import Numbers, Vec2, Vec3
from footlight.graphics2d.tilemaps import lowering
from footlight.graphics2d.tilemaps.components import TileMapComponent
from footlight.graphics2d.tilemaps.grids import Edits, tile_numbers
from footlight.graphics2d.tilemaps.level import Level
from footlight.graphics2d.tilemaps.system import TileMapSystem
from footlight.scene.colliders import Polygon

SHOWN_CHUNKS = 9


@dataclass(frozen=True)
class MapObject:
    """An object of a Tiled map, or a place that a legend marks."""

    name: str
    """For a marked place, its character."""
    type: str
    """Its class in Tiled."""
    layer: str
    """The name of its layer."""
    shape: str
    """`rectangle`, `ellipse`, `capsule`, `point`, `polygon`, `polyline`, `text` or `tile`."""
    position: Vec3
    """Its middle, in the world."""
    size: Vec2
    """Its width and height before it is turned, in the map's units."""
    rotation: float
    """Degrees about Z, anticlockwise."""
    points: tuple[Vec3, ...]
    """Its outline, in the world."""
    tile: int
    """The tile that it shows, or -1."""
    id: int
    """Its id in Tiled, by which other objects' properties refer to it."""
    properties: Mapping[str, Any]
    """Its custom properties, with those of its template and its tile."""


class TileMap(Object, component=TileMapComponent):
    """Tiles from a Tiled file, from an array of numbers, or from rows of characters.

    Cell (0, 0) is the top left; columns count to the right and rows downwards. Without a
    `layer`, a method means the first layer of tiles.
    """

    __slots__ = ("_draft",)
    _draft: tuple[object, Level]
    """Its cells while its scene is not running, and what they were made from."""

    def __init__(
        self,
        cells: str | os.PathLike[str] | TileMapAsset | ArrayLike | None = None,
        **keywords: Any,
    ) -> None:
        """Its `source`, `rows` or `tiles`."""
        super().__init__(**keywords, **_named(cells))

    def load(self, cells: Any) -> None:
        """Replace the whole map, and its edits, by another file, rows or array."""
        cleared = {"source": None, "tiles": None, "rows": (), "extent": None, "edits": Edits()}
        self._set(self._component.changed(**cleared | _named(cells)))

    @property
    def area(self) -> tuple[int, int, int, int]:
        """Its first column and row, and how many it has of each."""
        return self._level.asset.area

    @property
    def layers(self) -> list[str]:
        """The names of its layers, from back to front."""
        return [layer.name for layer in self._level.asset.layers]

    def get_tile(self, x: int, y: int, layer: str | None = None) -> int:
        """Return the number of a cell's tile, or -1 if it is empty or outside the map."""
        level = self._level
        cells = level.cells[self._layer(level, layer)]
        x, y = _whole(x) - level.asset.area[0], _whole(y) - level.asset.area[1]
        inside = 0 <= x < cells.shape[1] and 0 <= y < cells.shape[0]
        return (int(cells[y, x]) & TILE_BITS) - 1 if inside else -1

    def get_tiles(self, layer: str | None = None) -> NDArray[np.int32]:
        """Return a copy of all a layer's tiles, indexed by row and then column."""
        level = self._level
        return (level.cells[self._layer(level, layer)] & TILE_BITS).astype(np.int32) - 1

    def set_tile(
        self,
        x: int,
        y: int,
        tile: int | str | None,
        layer: str | None = None,
        *,
        flip_x: bool = False,
        flip_y: bool = False,
        transpose: bool = False,
    ) -> None:
        """Put a tile in a cell, by its number or its legend key; None or -1 empties it."""
        flips = FLIP_X * bool(flip_x) | FLIP_Y * bool(flip_y) | TRANSPOSE * bool(transpose)
        number = self._number(level := self._level, tile)
        self._write(
            level, x, y, np.array([[0 if number < 0 else number + 1 | flips]], np.uint32), layer
        )

    def set_tiles(self, x: int, y: int, tiles: ArrayLike, layer: str | None = None) -> None:
        """Put rows of tiles' numbers into a block of cells, whose top left is (x, y)."""
        try:
            numbers, level = tile_numbers(tiles), self._level
        except ValidationError as invalid:
            raise invalid.in_python("set_tiles") from None
        for number in np.unique(numbers).tolist():
            self._number(level, number)
        self._write(level, x, y, (numbers + 1).astype(np.uint32), layer)

    def find_tiles(self, tile: int | str, layer: str | None = None) -> list[tuple[int, int]]:
        """Return the cells that have a tile, row by row."""
        found = np.argwhere(self.get_tiles(layer) == self._number(self._level, tile))
        return [(x, y) for x, y in (found[:, ::-1] + self.area[:2]).tolist()]

    def tile_properties(self, x: int, y: int, layer: str | None = None) -> dict[str, Any]:
        """Return the custom properties of a cell's tile. Its class in Tiled is under `type`."""
        tile = self._level.asset.tiles.get(self.get_tile(x, y, layer))
        return dict(tile.properties) if tile else {}

    def map_properties(self, layer: str | None = None) -> dict[str, Any]:
        """Return the custom properties of a Tiled map, or of one of its layers."""
        asset = self._level.asset
        layers = {each.name: each for each in asset.layers}
        return dict((asset if layer is None else layers[self._known(layer, layers)]).properties)

    def objects(
        self, name: str | None = None, *, type: str | None = None, layer: str | None = None
    ) -> list[MapObject]:
        """Return the objects that have this name, class and layer; without those, all."""
        layers, scale = (
            {each.name: each for each in self._level.asset.layers},
            self._component.pixels_per_unit,
        )
        found = []
        for own in layers.values() if layer is None else [layers[self._known(layer, layers)]]:
            for each in own.objects:
                if name in (None, each.name) and type in (None, each.type):
                    centre, *points = self._to_world(
                        np.add([each.centre, *each.points], own.offset).tolist()
                    )
                    size, tile = Vec2(*each.size) / scale, (each.cell & TILE_BITS) - 1
                    found.append(MapObject(
                        each.name, each.type, own.name, each.shape, centre, size, -each.rotation,
                        tuple(points), tile, each.id, dict(each.properties),
                    ))  # fmt: skip
        return found

    def cell_to_world(self, x: float, y: float) -> Vec3:
        """Return the middle of a cell, in the world."""
        width, height = self._level.asset.cell_size
        return self._to_world([((x + 0.5) * width, (y + 0.5) * height)])[0]

    def world_to_cell(self, point: Numbers) -> tuple[int, int]:
        """Return the cell at a point of two or three numbers. It may be outside the map."""
        (right, down, out, origin), (width, height) = self._axes(), self._level.asset.cell_size
        out = out or right.cross(down)
        if not (volume := right.cross(down).dot(out)):
            raise ValueError(f"{self} has no cell at any point, since its scale is 0")
        # Cramer's rule.
        across = out.cross(Vec3(*(*point, origin.z)[:3]) - origin) / volume
        x, y = across.dot(down), -across.dot(right)
        return math.floor(x / width + 1e-9), math.floor(y / height + 1e-9)

    @property
    def _component(self) -> TileMapComponent:
        if (component := self.get(TileMapComponent)) is None:
            raise LookupError(f"{self} has no tilemap")
        return component

    @property
    def _level(self) -> Level:
        c = self._component
        if c.source is not None or (self._row and self.scene.library):
            return self._world.system(TileMapSystem).maps[self._row].level
        made_from, level = getattr(self, "_draft", (None, None))
        if level is None or made_from != lowering.inputs(c):
            level = Level(lowering.lower(c, c.tileset if isinstance(c.tileset, Image) else None))
            self._draft = lowering.inputs(c), level
        level.apply(c.edits)
        return level

    def _axes(self) -> list[Vec3]:
        """Return, in the world, a pixel to the right, a pixel down, its Z, and its origin."""
        matrix, scale = self._world.store.matrix(self._row), self._component.pixels_per_unit
        right, up, out, origin = (Vec3(*matrix[column::4]) for column in range(4))
        return [right / scale, up / -scale, out, origin]

    def _to_world(self, pixels: Iterable[Point]) -> list[Vec3]:
        right, down, _, origin = self._axes()
        return [origin + right * x + down * y for x, y in pixels]

    def _known(self, layer: str, names: Mapping[str, object]) -> str:
        if layer not in names:
            raise LookupError(
                f"{self} has no such layer as {layer!r}: {suggest(str(layer), names)}"
            )
        return layer

    def _layer(self, level: Level, layer: str | None) -> str:
        return self._known(
            next(iter(level.cells), "tiles") if layer is None else layer, level.cells
        )

    def _number(self, level: Level, tile: int | str | None) -> int:
        if isinstance(tile, str):
            legend = {" ": None, ".": None, **self._component.legend}
            if tile not in legend:
                raise ValueError(f"the legend of {self} has no {tile!r}: {suggest(tile, legend)}")
            tile = entry.number if (entry := legend[tile]) else None
        number = -1 if tile is None else _whole(tile)
        if number != -1 and number not in level.asset.tiles:
            raise ValueError(f"{self} has no tile {number}: it is {lowering.past(level.asset)}")
        return number

    def _write(self, level: Level, x: int, y: int, cells: Cells, layer: str | None) -> None:
        (left, top, columns, rows), x, y = level.asset.area, _whole(x), _whole(y)
        for column, row in (x, y), (x + cells.shape[1] - 1, y + cells.shape[0] - 1):
            if not (0 <= column - left < columns and 0 <= row - top < rows):
                ends = f"({left}, {top}) to ({left + columns - 1}, {top + rows - 1})"
                raise IndexError(
                    f"cell ({column}, {row}) is outside {self}, which runs from {ends}"
                )
        c = self._component
        self._set(
            with_values(c, {"edits": c.edits.with_cells(self._layer(level, layer), x, y, cells)})
        )


def _named(cells: Any) -> dict[str, Any]:
    """Return a map's file, rows or array under its field's name."""
    if cells is None:
        return {}
    if isinstance(cells, str) and "\n" in cells:
        return {"rows": cells}
    if isinstance(cells, list | tuple):
        return {"rows" if all(isinstance(row, str) for row in cells) else "tiles": cells}
    return {"tiles" if hasattr(cells, "__array__") else "source": cells}


def _whole(number: Any) -> int:
    if isinstance(number, float) and not number.is_integer():
        raise TypeError(f"cells and tiles are whole numbers, not {number}: see world_to_cell")
    return int(number) if isinstance(number, float) else operator.index(number)


def draw_map_outlines(entity: Any, tilemap: Any, gizmos: Gizmos) -> None:
    """Draw its edge and its objects."""
    level: TileMap = entity.scene.view_as(entity.scene.row_of(entity), TileMap)
    x, y, columns, rows = level.area
    corners = (0, 0), (columns, 0), (columns, rows), (0, rows), (0, 0)
    gizmos.line(*(level.cell_to_world(x + dx - 0.5, y + dy - 0.5) for dx, dy in corners))
    for each in level.objects():
        if len(each.points) == 1:
            gizmos.circle(each.position, 0.25, level.forward)
        else:
            gizmos.line(*each.points, *each.points[: each.shape != "polyline"])


def draw_map_colliders(entity: Any, tilemap: Any, gizmos: Gizmos) -> None:
    """Draw the colliders of the chunks that are nearest to the gizmos' focus."""
    world, row = entity.scene.world, entity.scene.row_of(entity)
    if (collider := world.colliders.supplied.get(row)) is None:
        return
    matrix, ends = world.matrix(row), [np.zeros((0, 2, 2))]
    focus = transform_points(affine_inverse(matrix), tuple(gizmos.focus))[:2]
    for index in np.hypot(*(collider.bounds.mean(axis=1) - focus).T).argsort()[:SHOWN_CHUNKS]:
        for polygon in cast("list[Polygon]", collider.build(int(index))):
            ends.append(np.stack([polygon.points, np.roll(polygon.points, 1, axis=0)], axis=1))
    flat = np.concatenate(ends) @ matrix[:3, :2].T + matrix[:3, 3]
    gizmos.segments(flat, color=(0.35, 0.95, 0.45))
