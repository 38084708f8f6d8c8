"""A tile map's 2D collider. Tiles as wide as their cells are merged into boxes, chunk by chunk."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.tilemap import TILE_BITS, TRANSPOSE, LayerObject, MapLayer, Point, TileShape
from footlight.core.matrices import Matrix
from footlight.graphics2d.tilemaps.grids import CHUNK, ChunkKey
from footlight.graphics2d.tilemaps.level import FLIP_SHIFT, FLIPS, Level
from footlight.scene.colliders import ChunkedCollider, Polygon

Piece = tuple[Matrix, bool]
"""A convex polygon or a segment, in pixels with Y down, and whether it is one-way."""
_CORNERS = np.array([(0, 1), (2, 1), (2, 3), (0, 3)])
"""Of a left, top, right and bottom."""


class _Band(NamedTuple):
    """A box as wide as its cell, which can be merged with its neighbours."""

    top: float
    bottom: float
    one_way: bool


class MapCollider:
    def __init__(self, level: Level, pixels_per_unit: float) -> None:
        self._level, self._asset = level, (asset := level.asset)
        self._scale = np.array([1, -1]) / pixels_per_unit
        self._parts = cache(self._parts_of)
        shaped = [tile for tile in asset.tiles.values() if tile.solid or tile.shapes]
        self._layers = [
            layer
            for layer in asset.layers
            if layer.name in level.cells and (layer.solid or (shaped and layer.solid is None))
        ]
        self._objects = [
            pieces
            for layer in asset.layers
            for each in layer.objects
            if (pieces := list(self._object_pieces(layer, each)))
        ]
        left, top, width, height = asset.area if self._layers else (0, 0, 0, 0)
        self._columns = range(left // CHUNK, (left + width + CHUNK - 1) // CHUNK)
        self._rows = range(top // CHUNK, (top + height + CHUNK - 1) // CHUNK)

    def collider(self) -> ChunkedCollider | None:
        """Return None if nothing in the map can be solid."""
        asset = self._asset
        corners = np.stack(np.meshgrid(self._columns, self._rows), axis=-1).reshape(-1, 1, 2)
        boxes = (corners + np.array([[0], [1]])) * CHUNK * np.array(asset.cell_size)
        reaches = [
            np.abs(shape.points).max() * max(tile.size) / min(tile.region[2:])
            + max(tile.size)
            + max(map(abs, tile.offset))
            for tile in asset.tiles.values()
            for shape in tile.shapes
        ]
        shift = max((abs(side) for layer in self._layers for side in layer.offset), default=0)
        boxes += np.array([[-1], [1]]) * (max(reaches, default=0) + shift)
        outlines = [np.concatenate([points for points, _ in pieces]) for pieces in self._objects]
        around = np.reshape([(o.min(axis=0), o.max(axis=0)) for o in outlines], (-1, 2, 2))
        bounds = np.sort(np.concatenate([boxes, around]) * self._scale, axis=1)
        return ChunkedCollider(bounds, self.build) if len(bounds) else None

    def indices(self, keys: Iterable[ChunkKey]) -> set[int]:
        solid, columns, rows = {layer.name for layer in self._layers}, self._columns, self._rows
        return {
            rows.index(row) * len(columns) + columns.index(column)
            for name, column, row in keys
            if name in solid and row in rows and column in columns
        }

    def build(self, index: int) -> list[Polygon]:
        count = len(self._rows) * len(self._columns)
        pieces = self._chunk_pieces(index) if index < count else self._objects[index - count]
        return [Polygon((points * self._scale).tolist(), one_way) for points, one_way in pieces]

    def _chunk_pieces(self, index: int) -> Iterator[Piece]:
        (left, top, _, _), size = self._asset.area, np.array(self._asset.cell_size)
        row, column = divmod(index, len(self._columns))
        x, y = self._columns[column] * CHUNK - left, self._rows[row] * CHUNK - top
        part = np.s_[max(y, 0) : y + CHUNK, max(x, 0) : x + CHUNK]
        corner = size * (max(x, 0) + left, max(y, 0) + top)
        masks: dict[tuple[Point, _Band], NDArray[np.bool_]] = {}
        for layer in self._layers:
            cells = self._level.cells[layer.name][part]
            for cell in np.unique(cells).tolist():
                for piece in self._parts(cell, bool(layer.solid), layer.one_way):
                    if isinstance(piece, _Band):
                        key = layer.offset, piece
                        masks[key] = (cells == cell) | masks.get(key, False)
                        continue
                    for place in np.argwhere(cells == cell)[:, ::-1] * size + corner + layer.offset:
                        yield piece[0] + place, piece[1]
        for (offset, band), mask in masks.items():
            # Each row of one-way tiles is a platform of its own.
            rectangles = np.array(list(_rectangles(mask, tall=band == (0, size[1], False))))
            sides = rectangles * (*size, *size) + (0, band.top, 0, band.bottom - size[1])
            for box in sides[:, _CORNERS] + corner + offset:
                yield box, band.one_way

    def _parts_of(self, cell: int, solid: bool, one_way: bool) -> list[_Band | Piece]:
        """Return a tile's colliders, from the top left of its cell."""
        if (tile := self._asset.tiles.get((cell & TILE_BITS) - 1)) is None:
            return []
        (width, height), one_way = self._asset.cell_size, one_way or tile.one_way
        if not tile.shapes:
            return [_Band(0, height, one_way)] if solid or tile.solid else []
        across, down = tile.size[::-1] if cell & TRANSPOSE else tile.size
        origin = np.add(tile.offset, (0, height))
        parts: list[_Band | Piece] = []
        for points, own in self._tile_pieces(cell, origin, np.array([(across, 0), (0, -down)])):
            xs, ys = (sorted(set(side)) for side in points.round(6).T.tolist())
            box = len(points) == 4 and xs == [0, width] and len(ys) == 2
            parts.append(_Band(ys[0], ys[1], own or one_way) if box else (points, own or one_way))
        return parts

    def _tile_pieces(self, cell: int, origin: Matrix, axes: Matrix) -> Iterator[Piece]:
        """Yield a tile's shapes, given its bottom left corner and its two sides as it is drawn."""
        tile, flip = self._asset.tiles[(cell & TILE_BITS) - 1], FLIPS[cell >> FLIP_SHIFT]
        for shape in tile.shapes:
            for points in _convex_pieces(shape):
                unit = points / tile.region[2:] * (1, -1) + (0, 1)
                yield (unit @ flip[:, :2].T + flip[:, 2]) @ axes + origin, shape.one_way

    def _object_pieces(self, layer: MapLayer, each: LayerObject) -> Iterator[Piece]:
        tile = self._asset.tiles.get((each.cell & TILE_BITS) - 1)
        one_way = layer.one_way or each.properties.get("one_way") is True
        if layer.solid is False or not each.properties.get("solid", layer.solid or one_way):
            return
        points = np.add(each.points, layer.offset)
        if tile and tile.shapes:
            pieces = self._tile_pieces(each.cell, points[0], points[[1, 3]] - points[0])
            yield from ((corners, own or one_way) for corners, own in pieces)
        else:
            shape = TileShape(tuple(points.tolist()), each.shape != "polyline")
            yield from ((corners, one_way) for corners in _convex_pieces(shape))


def _rectangles(mask: NDArray[np.bool_], *, tall: bool) -> Iterator[tuple[int, int, int, int]]:
    """Yield the rows' runs as left, top, right and bottom. With `tall`, equal ones are stacked."""
    edges = np.argwhere(np.diff(mask, axis=1, prepend=False, append=False)).reshape(-1, 4)
    tops: dict[tuple[int, int, int], int] = {}
    for y, left, _, right in edges.tolist():
        tops[left, right, y + 1] = tops.pop((left, right, y), y) if tall else y
    return ((left, top, right, bottom) for (left, right, bottom), top in tops.items())


def _convex_pieces(shape: TileShape) -> Iterator[Matrix]:
    """Yield a line's segments, a convex polygon whole, or a concave one in upright trapezoids."""
    points = np.array(shape.points, float)
    if not shape.closed:
        yield from (np.array(ends) for ends in pairwise(points) if (ends[0] != ends[1]).any())
        return
    points = points[(points != np.roll(points, 1, axis=0)).any(axis=1)]
    sides = np.roll(points, -1, axis=0) - points
    turns = sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1)
    if not (abs(turns) > 1e-9).any():
        return
    if turns.min() > -1e-9 or turns.max() < 1e-9:
        yield points
        return
    for left, right in pairwise(np.unique(points[:, 0]).tolist()):
        middle = (left + right) / 2
        spanning = (points[:, 0] < middle) != (points[:, 0] + sides[:, 0] < middle)
        start, side = points[spanning], sides[spanning]
        ys = start[:, 1:] + ((left, right) - start[:, :1]) * side[:, 1:] / side[:, :1]
        ys = ys[ys.sum(axis=1).argsort()]
        for upper, lower in zip(ys[::2], ys[1::2], strict=False):
            if right - left > 1e-6 and (lower - upper).max() > 1e-6:
                corners = [(left, upper[0]), (right, upper[1]), (right, lower[1]), (left, lower[0])]
                yield np.unique(np.round(corners, 9), axis=0)
