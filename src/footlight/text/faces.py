"""Outline and colour fonts, shaped and rasterized by HarfBuzz."""

import math
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Raster

with suppress(ImportError):  # The typesetter then makes no face.
    import uharfbuzz as hb  # type: ignore[import-untyped]

Pixels = NDArray[np.uint8]
ShapedGlyph = tuple[int, int, float, float, float]
"""Its id, the index of the first character that it stands for, its advance, x and y. Y is up."""
GlyphRun = tuple["Face | None", list[int], list[float], list[float]]
"""A face, and its glyphs' ids, x and y from the start of their line's baseline, Y up.

An image font has no face, and its ids are code points."""
_LIGATURES = ("liga", "clig", "calt")
_glyph_id, _position = attrgetter("codepoint"), attrgetter("position")


class Face:
    """One font, from a file's content or its path. Its metrics are in ems."""

    def __init__(self, source: bytes | str) -> None:
        blob = hb.Blob(source) if isinstance(source, bytes) else hb.Blob.from_file_path(source)
        self._face = face = hb.Face(blob)
        self._font, self._units = hb.Font(face), face.upem
        extents = self._font.get_font_extents("ltr")
        ascent, descent = extents.ascender / self._units, -extents.descender / self._units
        self.line: tuple[float, float] = ascent, ascent + descent
        """Its ascent and its line height."""
        self.colored: bool = face.has_color_png or face.has_color_layers or face.has_color_paint
        self._buffer = hb.Buffer()
        # No ligatures in ASCII, so that text which is typed out does not shift as it grows.
        self._no_ligatures = dict.fromkeys(_LIGATURES, False)

    def has(self, text: str) -> bool:
        """Tell whether it has a glyph for each character that needs one."""
        return all(self.has_glyph(c) or is_blank(c) for c in text)

    def has_glyph(self, character: str) -> bool:
        return bool(self._font.get_nominal_glyph(ord(character)))

    def shape(self, text: str, start: int, end: int, right_to_left: bool) -> Iterator[ShapedGlyph]:
        """Yield the glyphs of a part of a line that is in one script, from left to right."""
        units, first = self._units, self._shape(text, start, end, right_to_left)
        infos, positions = self._buffer.glyph_infos, self._buffer.glyph_positions or ()
        for info, at in zip(infos, positions, strict=True):
            x, y, advance, _ = at.position
            yield info.codepoint, first + info.cluster, advance / units, x / units, y / units

    def extend(
        self, run: GlyphRun, text: str, start: int, end: int, em: float, pen: float
    ) -> float:
        """Like `shape` for left-to-right text, but add the glyphs to a run and return the pen."""
        self._shape(text, start, end, False)
        (_, ids, xs, ys), units = run, self._units
        ids += map(_glyph_id, self._buffer.glyph_infos)
        for x, y, advance, _ in map(_position, self._buffer.glyph_positions):
            xs.append(pen + x / units * em if x else pen)
            ys.append(y and y / units * em)
            pen += advance / units * em
        return pen

    def _shape(self, text: str, start: int, end: int, right_to_left: bool) -> int:
        """Fill the buffer, and return the index in the text that its clusters count from."""
        # Joining needs context around the run. Limiting it keeps long lines linear in time.
        buffer, first = self._buffer, start - 5 if start > 5 else 0
        buffer.clear_contents()
        buffer.add_str(text[first : end + 5], start - first, end - start)
        buffer.direction, buffer.language = "rtl" if right_to_left else "ltr", "und"
        buffer.guess_segment_properties()
        hb.shape(self._font, buffer, self._no_ligatures if text[start:end].isascii() else None)
        return first

    def bounds(self, glyph: int) -> tuple[float, float, float, float] | None:
        """Return the left, top, right and bottom of its ink from the pen, Y down; None if blank."""
        box, units = self._font.get_glyph_extents(glyph), self._units
        if not (box and box.width and box.height):
            return None
        xs = sorted((box.x_bearing / units, (box.x_bearing + box.width) / units))
        ys = sorted((-box.y_bearing / units, -(box.y_bearing + box.height) / units))
        return xs[0], ys[0], xs[1], ys[1]

    def has_colors(self, glyph: int) -> bool:
        return self.colored and bool(
            self._face.glyph_has_color_paint(glyph)
            or self._face.get_glyph_color_layers(glyph)
            or len(self._font.get_glyph_color_png(glyph))
        )

    def coverage(
        self, glyph: int, size: float, pen: tuple[float, float], shape: tuple[int, int]
    ) -> Pixels:
        """Return how much of each pixel it covers, in an array of that shape."""
        if self.has_colors(glyph):
            return self.rgba(glyph, size, pen, shape)[..., 3]
        rasterizer = self._configured(hb.RasterDraw(), size, pen, shape)
        rasterizer.draw_glyph(self._font, glyph)
        return _pixels(rasterizer.render(), shape, 1)[..., 0]

    def rgba(
        self, glyph: int, size: float, pen: tuple[float, float], shape: tuple[int, int]
    ) -> Pixels:
        """Return a colour glyph as RGBA that is not premultiplied."""
        if png := self._font.get_glyph_color_png(glyph).data:
            # HarfBuzz's wheels have no PNG decoder.
            return self._bitmap(png, glyph, size, pen, shape)
        painter = self._configured(hb.RasterPaint(), size, pen, shape)
        painter.foreground = hb.Color(255, 255, 255, 255)
        painter.paint_glyph(self._font, glyph)
        premultiplied = _pixels(painter.render(), shape, 4)[..., [2, 1, 0, 3]]
        image = Raster.frombytes("RGBa", shape[::-1], premultiplied.tobytes())
        return np.asarray(image.convert("RGBA"))

    def _configured(
        self, rasterizer: Any, size: float, pen: tuple[float, float], shape: tuple[int, int]
    ) -> Any:
        scale = size / self._units
        rasterizer.transform = scale, 0, 0, -scale, *pen
        rasterizer.extents = hb.RasterExtents(0, 0, shape[1], shape[0], 0)
        return rasterizer

    def _bitmap(
        self, png: bytes, glyph: int, size: float, pen: tuple[float, float], shape: tuple[int, int]
    ) -> Pixels:
        left, top, right, bottom = (side * size for side in self.bounds(glyph) or (0, 0, 0, 0))
        canvas = Raster.new("RGBA", shape[::-1])
        try:
            bitmap = Raster.open(BytesIO(png), formats=["PNG"]).convert("RGBA")
        except (OSError, ValueError, SyntaxError, Raster.DecompressionBombError):
            return np.asarray(canvas)
        sides = max(round(right - left), 1), max(round(bottom - top), 1)
        corner = math.floor(pen[0] + left + 0.5), math.floor(pen[1] + top + 0.5)
        canvas.paste(bitmap.resize(sides, Raster.Resampling.LANCZOS), corner)
        return np.asarray(canvas)


def is_blank(character: str) -> bool:
    """Tell whether it is a space, a format character or a variation selector."""
    selector = "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    return selector or character.isspace() or unicodedata.category(character) == "Cf"


@lru_cache(8192)
def script_of(character: str) -> str | None:
    """Return its ISO 15924 script, or None if it takes that of its neighbours."""
    buffer = hb.Buffer()
    buffer.add_str(character)
    buffer.guess_segment_properties()
    script: str | None = buffer.script
    return script


def _pixels(image: Any, shape: tuple[int, int], channels: int) -> Pixels:
    if image is None or not image.extents.stride:
        return np.zeros((*shape, channels), np.uint8)
    rows = np.frombuffer(image.buffer, np.uint8).reshape(-1, image.extents.stride)
    return rows[:, : shape[1] * channels].reshape(*shape, channels)
