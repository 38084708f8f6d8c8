"""A large map's level of detail: images with one texel, its tile's mean colour, for each cell."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from footlight.assets.image import Image
from footlight.assets.tilemap import TILE_BITS
from footlight.core.vectors import Color
from footlight.graphics2d.placement import QUAD
from footlight.graphics2d.tilemaps.grids import CHUNK, ChunkKey
from footlight.graphics2d.tilemaps.level import Level, Window

PAGE = 256
"""The side of one image, in cells. An edit fills only its own again."""
MAX_TILES_IN_VIEW = 1 << 16
"""With more in a layer, those that are smaller than `MIN_PIXELS` come from the overview."""
MIN_PIXELS = 3


class Overview:
    def __init__(self, level: Level) -> None:
        self._level, (left, top, width, height) = level, level.asset.area
        self.pages: dict[ChunkKey, Image] = {}
        """By layer, column and row. There are none until it is first needed."""
        self.stale = {
            (name, column, row): None
            for name in (level.cells if width * height > MAX_TILES_IN_VIEW else ())
            for row in range(top // PAGE, (top + height - 1) // PAGE + 1)
            for column in range(left // PAGE, (left + width - 1) // PAGE + 1)
        }

    def invalidate(self, chunks: Iterable[ChunkKey]) -> None:
        keys = ((name, x * CHUNK // PAGE, y * CHUNK // PAGE) for name, x, y in chunks)
        self.stale |= dict.fromkeys(key for key in keys if key in self.pages)

    def refresh(self) -> None:
        for key in self.stale:
            cells = self._level.block(key[0], key[1] * PAGE, key[2] * PAGE, PAGE)
            pixels = self._colors.take(cells & TILE_BITS, axis=0, mode="clip")
            if key in self.pages:
                self.pages[key].update(pixels)
            else:
                self.pages[key] = Image.from_array(pixels)
        self.stale = {}

    def quads(
        self, layer: str, outer: Window, inner: Window, color: Color
    ) -> Iterator[tuple[int, bytes]]:
        """Yield the quads that cover `outer` but for `inner`, each after the index of its page."""
        (left, top, right, bottom), (x0, y0, x1, y1) = outer, inner
        around = (
            (left, top, right, y0),
            (left, y1, right, bottom),
            (left, y0, x0, y1),
            (x1, y0, right, y1),
        )
        (x, y, columns, rows), (width, height) = self._level.asset.area, self._level.asset.cell_size
        for index, (name, column, row) in enumerate(self.pages):
            u, v = column * PAGE, row * PAGE
            for part in around if name == layer else ():
                x0, y0 = max(part[0], u, x), max(part[1], v, y)
                x1, y1 = min(part[2], u + PAGE, x + columns), min(part[3], v + PAGE, y + rows)
                if (across := x1 - x0) > 0 and (down := y1 - y0) > 0:
                    place = across * width, 0, x0 * width, 0, down * height, -y1 * height
                    yield index, QUAD.pack(*place, x0 - u, y0 - v, across, down, *color)

    @cached_property
    def _colors(self) -> NDArray[np.uint8]:
        """By a cell's value. The last is for every number past the tilesets."""
        tiles = self._level.asset.tiles
        colors = np.zeros((max(tiles, default=0) + 3, 4))
        for number, tile in tiles.items():
            x, y, width, height = tile.region
            if tile.image and (texels := tile.image.pixels[0, y : y + height, x : x + width]).size:
                texels = texels.reshape(-1, 4) * (1.0 if texels.dtype == np.uint8 else 255.0)
                alpha = texels[:, 3]
                colors[number + 1] = *alpha @ texels[:, :3] / max(alpha.sum(), 1), alpha.mean()
        return colors.clip(0, 255).round().astype(np.uint8)
