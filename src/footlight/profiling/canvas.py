"""Rectangles and text as one array of quads, with the text's pixels in an atlas."""

from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from footlight.assets.system_fonts import tool_font

Rgba = tuple[float, float, float, float]
Quads = NDArray[np.float32]
"""Rows of 12: left, top, width and height in pixels; a colour; then for text its place in the
atlas and 1, or for a rectangle three zeros; and the corners' radius."""

ATLAS_SIDE = 512
"""At a scale of 1."""


class Atlas:
    """Pieces of text, each rasterised once and packed on shelves."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        side = round(ATLAS_SIDE * scale)
        self.pixels = np.zeros((side, side, 4), np.uint8)
        self.changed = True
        self._places: dict[tuple[str, int], tuple[int, int, int, int, float]] = {}
        self._x = self._y = self._bottom = 0

    @property
    def crowded(self) -> bool:
        """Whether a new one should be begun before the next panel."""
        return self._bottom > 0.7 * len(self.pixels)

    def place(self, text: str, size: float) -> tuple[int, int, int, int, float]:
        """Return its left, top, width and height in the atlas, and its advance, in pixels.

        Its baseline lies `size` below its top.
        """
        key = text, (pixels := round(size * self.scale))
        if key not in self._places:
            font, text = tool_font(text, pixels)
            advance = font.getlength(text)
            width, height = min(int(advance) + 2, len(self.pixels)), round(pixels * 1.3)
            if self._x + width > len(self.pixels):
                self._x, self._y = 0, self._bottom
            mask = Image.new("L", (width, height))
            ImageDraw.Draw(mask).text((0, pixels), text, 255, font, anchor="ls")
            room = self.pixels[self._y : self._y + height, self._x : self._x + width, 3]
            room[:] = np.asarray(mask)[: len(room)]
            self._places[key] = self._x, self._y, width, len(room), advance
            self._x, self._bottom = self._x + width, max(self._bottom, self._y + height)
            self.changed = True
        return self._places[key]


@lru_cache(512)
def shortened(text: str, size: float, width: float) -> str:
    """Return text that fits a width, with its middle left out if need be."""
    font, text = tool_font(" ".join(text.split()), round(size))
    kept, fitted = min(len(text) // 2, 40), text
    while kept > 1 and font.getlength(fitted) > width:
        kept -= 1
        fitted = f"{text[:kept]}...{text[-kept:]}"
    return fitted


class Canvas:
    """Positions are in units that the atlas's scale turns into whole pixels."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas, self._scale = atlas, atlas.scale
        self._values: list[float] = []

    def quads(self) -> Quads:
        return np.array(self._values, np.float32).reshape(-1, 12)

    def rectangle(
        self, x: float, y: float, width: float, height: float, color: Rgba, radius: float = 0
    ) -> None:
        scale = self._scale
        corner, size = (round(x * scale), round(y * scale)), (width * scale, height * scale)
        self._values += *corner, *map(round, size), *color, 0, 0, 0, radius * scale

    def text(
        self,
        x: float,
        baseline: float,
        text: str,
        size: float,
        color: Rgba,
        align: Literal["left", "right"] = "left",
    ) -> float:
        """Draw text and return its width.

        A number goes digit by digit, so that changing figures add nothing to the atlas.
        """
        scale, pieces = self._scale, text if text[:1].isdigit() and len(text) < 14 else (text,)
        places = [self._atlas.place(piece, size) for piece in pieces]
        advance = sum(place[4] for place in places)
        pen = x * scale - (advance if align == "right" else 0)
        top = round(baseline * scale) - round(size * scale)
        for left, above, width, height, step in places:
            self._values += round(pen), top, width, height, *color, left, above, 1, 0
            pen += step
        return advance / scale
