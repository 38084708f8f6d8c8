"""The texture atlas of rasterized glyphs."""

import math
import struct
from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np

from footlight.assets.image import Image
from footlight.text.faces import Face, Pixels

SUBPIXEL_STEPS = 4
"""The number of subpixel positions at which small glyphs are rasterized."""
MAX_SMALL_SIZE = 64
MAX_GLYPH_SIZE = 400
"""Larger letters are stretched from this size."""
SIZES_PER_OCTAVE = 6
"""Letters that grow or shrink are stretched from the nearest of so many sizes."""
MAX_ATLAS_SIDE = 8192
WHITE_TEXEL = (2.0, 2.0)
_GLYPH = struct.Struct("7f")
"""Its offset from the pen, its rectangle in the atlas, and whether it has colours of its own."""


class Strike(dict[int, bytes]):
    """A face's glyphs at one size, each rasterized on first use, as `place_glyphs` takes them."""

    def __init__(self, steps: int, rasterize: Callable[[int, int], bytes]) -> None:
        self.steps, self._rasterize = steps, rasterize

    def __missing__(self, key: int) -> bytes:
        glyph = self[key] = self._rasterize(*divmod(key, self.steps))
        return glyph

    @cached_property
    def shifted(self) -> "Strike":
        """The same, with one raster for all of a glyph's subpixel positions."""

        def shift(id: int, phase: int) -> bytes:
            if not (glyph := self[id * self.steps]):
                return glyph
            left, *rest = _GLYPH.unpack(glyph)
            return _GLYPH.pack(left + phase / SUBPIXEL_STEPS, *rest)

        return Strike(SUBPIXEL_STEPS, shift)


class GlyphAtlas:
    """One image that holds all glyphs in use, and a white corner for plain shapes."""

    def __init__(self) -> None:
        self.strike = lru_cache(256)(self._strike)
        self.clear()

    def clear(self) -> None:
        self.strike.cache_clear()
        self._pixels = _clear(256, 512)
        self._pixels[:4, :4] = 255
        self._x, self._y, self._shelf_height = 5, 0, 5
        self._strikes: dict[tuple[Face, float, float, bool], Strike] = {}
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

    def _strike(
        self, face: Face, size: float, stroke: float, silhouette: bool
    ) -> tuple[Strike, float]:
        """Return glyphs widened by `stroke`, and the factor by which to stretch them.

        A colour glyph keeps its colours and width, unless its silhouette is asked for.
        """
        # Sizes in quarter pixels are close enough, and keep a growing text from filling the atlas.
        em = max(round(min(size, MAX_GLYPH_SIZE) * 4) / 4, 1.0)
        stretch = max(size / MAX_GLYPH_SIZE, 1.0)
        key = face, em, round(min(stroke / stretch, em) * 8) / 8, silhouette
        if key not in self._strikes:
            steps = SUBPIXEL_STEPS if em <= MAX_SMALL_SIZE else 1
            self._strikes[key] = Strike(steps, partial(self._rasterize, *key))
        return self._strikes[key], stretch

    def near_strike(
        self, face: Face, size: float, stroke: float, silhouette: bool
    ) -> tuple[Strike, float]:
        """Like `strike`, with glyphs that many sizes share. They are a little less sharp."""
        stretch = size / (em := _nearest_size(size))
        strike, more = self.strike(face, em, stroke and _nearest_size(stroke / stretch), silhouette)
        return strike.shifted, stretch * more

    def _rasterize(
        self, face: Face, size: float, stroke: float, silhouette: bool, id: int, phase: int
    ) -> bytes:
        """Return no bytes if the glyph is blank or there is no room."""
        if (box := face.bounds(id)) is None:
            return b""
        left, top = (math.floor(side * size - stroke) - 1 for side in box[:2])
        right, bottom = (math.ceil(side * size + stroke) + 1 for side in box[2:])
        width, height = right + 1 - left, bottom - top
        if (place := self._allocate(width, height)) is None:
            return b""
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
            rows = fine.reshape(height, factor, -1).sum(axis=1, dtype=np.uint16)
            cell[..., 3] = np.round(sum(rows[:, n::factor] for n in range(factor)) / factor**2)
        self._image = None
        return _GLYPH.pack(left, top, u, v, width, height, colored)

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


def _nearest_size(size: float) -> float:
    return math.exp2(round(math.log2(size) * SIZES_PER_OCTAVE) / SIZES_PER_OCTAVE)


def _clear(rows: int, columns: int) -> Pixels:
    return np.full((rows, columns, 1), 0x00FFFFFF, "<u4").view(np.uint8)


def _dilated(coverage: Pixels, radius: int) -> Pixels:
    """Return coverage dilated by a disc, one row of the disc at a time, the widest last.

    Its margins are wider than the radius, so its rows can be taken as one, which is quicker.
    """
    flat, reach = coverage.ravel(), 0
    grown, smeared = flat.copy(), flat.copy()
    for rise in range(radius, -1, -1):
        while reach < math.isqrt(radius * radius + radius // 2 - rise * rise):
            reach += 1
            _spread(flat, reach, smeared)
        _spread(smeared, rise * coverage.shape[1], grown)
    return grown.reshape(coverage.shape)


def _spread(source: Pixels, shift: int, into: Pixels) -> None:
    later, earlier = into[shift:], into[: len(into) - shift]
    np.maximum(later, source[: len(later)], out=later)
    np.maximum(earlier, source[shift:], out=earlier)
