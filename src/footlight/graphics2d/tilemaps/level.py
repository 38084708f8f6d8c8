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
        self.suspect = False
        """Whether edits may name tiles or layers that it lacks."""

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

    def apply(self, edits: Edits) -> list[ChunkKey]:
        """Take these edits in place of the last, and return the chunks that have changed."""
        keys, self.edits = edits.differences(self.edits), edits
        return [key for key in keys if self._apply_chunk(key, edits.chunks.get(key))]

    def _apply_chunk(self, key: ChunkKey, edits: bytes | None) -> bool:
        name, column, row = key
        if name not in self.cells:
            self.suspect = True
            return False
        x, y = column * CHUNK - self.asset.area[0], row * CHUNK - self.asset.area[1]
        part = slice(max(y, 0), max(y + CHUNK, 0)), slice(max(x, 0), max(x + CHUNK, 0))
        given, cells = self._given[name][part], self.cells[name][part]
        chunk = chunk_cells(edits)[max(-y, 0) :, max(-x, 0) :][: len(given), : given.shape[1]]
        np.copyto(chunk, given, where=chunk == UNCHANGED)
        new, cells[:] = set(chunk[chunk != cells].tolist()), chunk
        tiles = self.asset.tiles
        self.suspect |= any(cell and (cell & TILE_BITS) - 1 not in tiles for cell in new)
        return bool(new)

    def unknown_tiles(self) -> Iterator[tuple[int, int, int]]:
        """Yield the number and the cell of the first tile in each layer that the tilesets lack."""
        for cells in self.cells.values():
            if found := unknown_tile(cells, self.asset.tiles):
                yield found[0], found[1] + self.asset.area[0], found[2] + self.asset.area[1]
