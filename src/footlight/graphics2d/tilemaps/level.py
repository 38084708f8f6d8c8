"""A tile map's present cells: those of its asset, with the edits applied."""

from collections.abc import Iterator

import numpy as np

from footlight.assets.tilemap import TILE_BITS, Cells, MapLayer, TileMapAsset, unknown_tile
from footlight.core.matrices import Matrix
from footlight.graphics2d.tilemaps.grids import (
    CHUNK,
    UNCHANGED,
    ChunkKey,
    Edits,
    chunk_cells,
    window,
)


def _flip(bits: int) -> Matrix:
    matrix = np.array([(0, -1, 1), (-1, 0, 1)] if bits & 1 else [(1, 0, 0), (0, 1, 0)], float)
    for axis, bit in enumerate((4, 2)):
        matrix[axis] = (0, 0, 1) - matrix[axis] if bits & bit else matrix[axis]
    return matrix


Window = tuple[int, int, int, int]
"""The first column and row, and those after the last."""
FLIP_SHIFT = 29
FLIPS = np.array([_flip(bits) for bits in range(8)])
"""By a cell's top three bits: two rows of three that map the unit square onto itself, Y up."""


class Level:
    def __init__(self, asset: TileMapAsset) -> None:
        self.asset, self.edits = asset, Edits()
        self._given = {
            layer.name: layer.cells
            for layer in asset.layers
            if layer.cells is not None and not layer.image_size
        }
        self.cells = {name: cells.copy() for name, cells in self._given.items()}
        """By the name of each layer of tiles."""

    def cells_of(self, layer: MapLayer) -> Cells | None:
        return self.cells.get(layer.name, layer.cells)

    def block(self, layer: str, x: int, y: int, side: int) -> Cells:
        """Return a square of cells, which are empty where it lies outside the map."""
        return window(self.cells[layer], x - self.asset.area[0], y - self.asset.area[1], side, side)

    def painted(self, layer: str, x: int, y: int, cells: Cells) -> Edits:
        """Return the edits with a block of cells set, apart from those that are `UNCHANGED`.

        A cell that becomes what the asset has is no edit any more.
        """
        (left, top, _, _), (height, width) = self.asset.area, cells.shape
        chunks = dict(self.edits.chunks)
        for row in range(y // CHUNK, (y + height - 1) // CHUNK + 1):
            for column in range(x // CHUNK, (x + width - 1) // CHUNK + 1):
                u, v, key = column * CHUNK, row * CHUNK, (layer, column, row)
                new = window(cells, u - x, v - y, CHUNK, CHUNK, UNCHANGED)
                given = window(self._given[layer], u - left, v - top, CHUNK, CHUNK)
                chunk = np.where(new == UNCHANGED, chunk_cells(chunks.get(key)), new)
                chunk[new == given] = UNCHANGED
                if (chunk == UNCHANGED).all():
                    chunks.pop(key, None)
                elif (data := chunk.tobytes()) != chunks.get(key):
                    chunks[key] = data
        return Edits(chunks)

    def is_sound(self, key: ChunkKey) -> bool:
        """Tell whether a chunk's layer exists, and the tilesets have all its tiles."""
        name, x, y = key
        return name in self.cells and all(
            not value or value - 1 in self.asset.tiles
            for value in np.unique(
                self.block(name, x * CHUNK, y * CHUNK, CHUNK) & TILE_BITS
            ).tolist()
        )

    def apply(self, edits: Edits) -> list[ChunkKey]:
        """Take these edits in place of the last, and return the chunks that have changed."""
        old, new, self.edits = self.edits.chunks, edits.chunks, edits
        keys = [key for key, chunk in new.items() if old.get(key) is not chunk]
        keys += sorted(old.keys() - new.keys())
        left, top = self.asset.area[:2]
        for name, column, row in (key for key in keys if key[0] in self.cells):
            x, y = column * CHUNK - left, row * CHUNK - top
            part = np.s_[max(y, 0) : max(y + CHUNK, 0), max(x, 0) : max(x + CHUNK, 0)]
            given = self._given[name][part]
            chunk = chunk_cells(new.get((name, column, row)))[max(-y, 0) :, max(-x, 0) :]
            chunk = chunk[: given.shape[0], : given.shape[1]]
            self.cells[name][part] = np.where(chunk == UNCHANGED, given, chunk) if given.size else 0
        return keys

    def unknown_tiles(self) -> Iterator[tuple[int, int, int]]:
        """Yield the number and the cell of the first tile in each layer that the tilesets lack."""
        for cells in self.cells.values():
            if found := unknown_tile(cells, self.asset.tiles):
                yield found[0], found[1] + self.asset.area[0], found[2] + self.asset.area[1]
