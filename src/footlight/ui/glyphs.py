"""The texture atlas of rasterized glyphs."""

import math
from dataclasses import dataclass

import numpy as np

from footlight.assets.image import Image
from footlight.ui.faces import Face, Pixels

SUBPIXEL_STEPS = 4
"""The number of subpixel positions at which small glyphs are rasterized."""
MAX_SMALL_SIZE = 64
MAX_ATLAS_SIDE = 8192
WHITE_TEXEL = (2.0, 2.0)


@dataclass(frozen=True, slots=True)
class Glyph:
    """A rectangle of the atlas, and the offset of its top left from the pen, in pixels."""

    left: int
    top: int
    u: int
    v: int
    width: int
    height: int
    colored: bool
    """Whether it has colours of its own, as an emoji does."""


class GlyphAtlas:
    """One image that holds all glyphs in use, and a white corner for plain shapes."""

    def __init__(self) -> None:
        self._pixels = _clear(256, 512)
        self._pixels[:4, :4] = 255
        self._x, self._y, self._shelf_height = 5, 0, 5
        self._glyphs: dict[tuple[Face, int, float, int, float, bool], Glyph | None] = {}
        self._image: Image | None = None
        self.overflowed = False

    @property
    def area(self) -> int:
        return self._pixels.size // 4

    @property
    def image(self) -> Image:
        """The same object until a glyph is added."""
        if self._image is None:
            self._image = Image(self._pixels[None].copy())
        return self._image

    def glyph(
        self, face: Face, id: int, size: float, phase: int, stroke: float, silhouette: bool
    ) -> Glyph | None:
        """Return a glyph, widened by `stroke`; None if it is blank or there is no room.

        A colour glyph keeps its colours and width, unless its silhouette is asked for.
        """
        key = face, id, size, phase, stroke, silhouette
        if key not in self._glyphs:
            self._glyphs[key] = self._rasterize(*key)
        return self._glyphs[key]

    def _rasterize(
        self, face: Face, id: int, size: float, phase: int, stroke: float, silhouette: bool
    ) -> Glyph | None:
        if (box := face.bounds(id)) is None:
            return None
        left, top = (math.floor(side * size - stroke) - 1 for side in box[:2])
        right, bottom = (math.ceil(side * size + stroke) + 1 for side in box[2:])
        width, height = right + 1 - left, bottom - top
        if (place := self._allocate(width, height)) is None:
            return None
        (u, v), x, y = place, phase / SUBPIXEL_STEPS - left, -top
        cell = self._pixels[v : v + height, u : u + width]
        if colored := not silhouette and face.has_colors(id):
            cell[:] = face.rgba(id, size, (x, y), (height, width))
        elif not stroke:
            cell[..., 3] = face.coverage(id, size, (x, y), (height, width))
        else:
            factor = 4 if size <= MAX_SMALL_SIZE else 2
            shape = height * factor, width * factor
            fine = face.coverage(id, size * factor, (x * factor, y * factor), shape)
            fine = _dilated(fine, max(round(stroke * factor), 1))
            cell[..., 3] = fine.reshape(height, factor, width, factor).mean(axis=(1, 3)).round()
        self._image = None
        return Glyph(left, top, u, v, width, height, colored)

    def _allocate(self, width: int, height: int) -> tuple[int, int] | None:
        """Reserve a rectangle by shelf packing, growing the atlas if needed."""
        rows, columns = old = self._pixels.shape[:2]
        x, y, shelf = self._x, self._y, self._shelf_height
        while columns < width or (columns < rows and x + width > columns):
            columns *= 2
        if x + width > columns:
            x, y, shelf = 0, y + shelf, 0
        while y + height > rows:
            rows *= 2
        if max(rows, columns) > MAX_ATLAS_SIDE:
            self.overflowed = True
            return None
        if (rows, columns) != old:
            grown = _clear(rows, columns)
            grown[: old[0], : old[1]] = self._pixels
            self._pixels = grown
        self._x, self._y, self._shelf_height = x + width, y, max(shelf, height)
        return x, y


def _clear(rows: int, columns: int) -> Pixels:
    pixels = np.full((rows, columns, 4), 255, np.uint8)
    pixels[..., 3] = 0
    return pixels


def _dilated(coverage: Pixels, radius: int) -> Pixels:
    """Return coverage dilated by a disc, one row of the disc at a time, the widest last."""
    grown, smeared, reach, rows = coverage.copy(), coverage.copy(), 0, len(coverage)
    for rise in range(radius, -1, -1):
        while reach < math.isqrt(radius * radius + radius // 2 - rise * rise):
            reach += 1
            np.maximum(smeared[:, reach:], coverage[:, :-reach], out=smeared[:, reach:])
            np.maximum(smeared[:, :-reach], coverage[:, reach:], out=smeared[:, :-reach])
        np.maximum(grown[rise:], smeared[: rows - rise], out=grown[rise:])
        np.maximum(grown[: rows - rise], smeared[rise:], out=grown[: rows - rise])
    return grown
