"""Outline fonts, measured and turned into pixels."""

from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Raster
from PIL import ImageDraw, ImageFont

from footlight.assets.image import Image
from footlight.core.classes import dataclass

# Measuring at a large size keeps the layout the same at every pixel density.
MEASURING_SIZE = 512
PHASES = 4
"""Small letters are drawn this much larger and shrunk, once for each such part of a pixel."""
MAX_SMALL_SIZE = 64
MAX_ATLAS_SIDE = 8192
WHITE_TEXEL = (2.0, 2.0)
_UNASSIGNED = "\U0010ffff"


class Face:
    """One font file. Its measures are in ems."""

    def __init__(self, data: bytes) -> None:
        self.sized = lru_cache(16)(lambda size: ImageFont.truetype(BytesIO(data), size))
        self._large = self.sized(MEASURING_SIZE)
        self.ascent, self.descent = (side / MEASURING_SIZE for side in self._large.getmetrics())
        shapes = self._large.layout_engine == ImageFont.Layout.RAQM
        self._unjoined = ["-liga", "-clig", "-calt"] if shapes else None
        self._plain = ImageFont.truetype(BytesIO(data), 24, layout_engine=ImageFont.Layout.BASIC)
        self._absent = self._look(_UNASSIGNED)
        self.has = lru_cache(None)(lambda c: c.isspace() or self._look(c) != self._absent)
        self.length = lru_cache(8192)(self._length)

    def _look(self, character: str) -> object:
        return self._plain.getlength(character), bytes(self._plain.getmask(character))

    def _length(self, text: str, joined: bool = False) -> float:
        features = None if joined else self._unjoined
        return self._large.getlength(text, features=features) / MEASURING_SIZE


@dataclass(frozen=True, slots=True)
class Glyph:
    """A rectangle of the atlas, and where its top left lies from the pen, in pixels."""

    left: int
    top: int
    u: int
    v: int
    width: int
    height: int


class Atlas:
    """One image that holds all glyphs in use, and a white corner for plain shapes."""

    def __init__(self) -> None:
        self._alpha = np.zeros((256, 512), np.uint8)
        self._alpha[:4, :4] = 255
        self._x, self._y, self._shelf = 5, 0, 5
        self._glyphs: dict[tuple[Face, str, float, int, float], Glyph | None] = {}
        self._image: Image | None = None
        self.overflowed = False

    @property
    def area(self) -> int:
        return self._alpha.size

    @property
    def image(self) -> Image:
        """The same object until a glyph is added."""
        if self._image is None:
            pixels = np.full((1, *self._alpha.shape, 4), 255, np.uint8)
            pixels[0, ..., 3] = self._alpha
            self._image = Image(pixels)
        return self._image

    def glyph(self, face: Face, text: str, size: float, phase: int, stroke: float) -> Glyph | None:
        """Return a character or a shaped run; None if it is blank or there is no room."""
        key = face, text, size, phase, stroke
        if key not in self._glyphs:
            self._glyphs[key] = self._draw(*key)
        return self._glyphs[key]

    def _draw(self, face: Face, text: str, size: float, phase: int, stroke: float) -> Glyph | None:
        zoom = PHASES if size <= MAX_SMALL_SIZE else 1
        font, shift = face.sized(size * zoom), phase * zoom // PHASES
        style: dict[str, Any] = {"anchor": "ls", "stroke_width": stroke * zoom}
        box = font.getbbox(text, **style)
        left, top = (int(side // zoom) - 1 for side in box[:2])
        width, height = int(box[2] // zoom) + 3 - left, int(box[3] // zoom) + 2 - top
        if box[2] <= box[0] or box[3] <= box[1] or (place := self._room(width, height)) is None:
            return None
        canvas = Raster.new("L", (width * zoom, height * zoom))
        ImageDraw.Draw(canvas).text((shift - left * zoom, -top * zoom), text, 255, font, **style)
        u, v = place
        self._alpha[v : v + height, u : u + width] = np.asarray(canvas.reduce(zoom))
        self._image = None
        return Glyph(left, top, u, v, width, height)

    def _room(self, width: int, height: int) -> tuple[int, int] | None:
        rows, columns = self._alpha.shape
        x, y, shelf = self._x, self._y, self._shelf
        while columns < width or (columns < rows and x + width > columns):
            columns *= 2
        if x + width > columns:
            x, y, shelf = 0, y + shelf, 0
        while y + height > rows:
            rows *= 2
        if max(rows, columns) > MAX_ATLAS_SIDE:
            self.overflowed = True
            return None
        if (rows, columns) != self._alpha.shape:
            grown: NDArray[np.uint8] = np.zeros((rows, columns), np.uint8)
            grown[: len(self._alpha), : self._alpha.shape[1]] = self._alpha
            self._alpha = grown
        self._x, self._y, self._shelf = x + width, y, max(shelf, height)
        return x, y
