"""The triangles of each kind of element, in pixels from its top left."""

import math
import struct
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, product
from typing import Any, Literal, NamedTuple

import numpy as np

from footlight.assets.font import Font
from footlight.core._native import BoxTree, place_glyphs
from footlight.core.vectors import Color, Vec2, Vec4
from footlight.text.glyphs import WHITE_TEXEL, GlyphAtlas, Strike
from footlight.text.typesetting import MAX_CHARACTERS, TextBlock, cell_width
from footlight.ui.boxes import Box
from footlight.ui.components import (
    ANCHOR_POINTS,
    Frame,
    Key,
    PictureComponent,
    SpriteComponent,
    TextComponent,
)
from footlight.ui.lengths import Length, Rect, Size, to_units
from footlight.ui.materials import ATLAS, BoxTextures, Source
from footlight.ui.resources import Resources

BOLD_STROKE = 0.018
SHADOW_BLUR = 12.0
_SHADOW_STOPS = (0.0, 0.4, 0.7, 1.0)
_CELLS = list(product(range(3), repeat=2))
_LABELS = {side: TextComponent().changed(align=side) for side in ("left", "center", "right")}
_quad = struct.Struct("10f").pack
"""Its left, top, right and bottom; the same in the texture; and a letter's line top and flag."""
_ring = struct.Struct("5f").pack
"""An inset from a rounded box's edge, and the colour there. The outermost ring comes first."""


class VisualState(NamedTuple):
    """The run-time state that affects an element's appearance."""

    state: Literal["normal", "hover", "pressed", "disabled"] = "normal"
    focused: bool = False
    detail: Any = None
    """A text input's caret, or whether a dropdown is open."""


Skin = Callable[["Tessellator", Box, Any], None]
"""Adds the triangles of a box, given its element."""


class Tessellator:
    """Gives boxes their triangles, at `scale` pixels to the unit."""

    def __init__(
        self,
        tree: BoxTree,
        resources: Resources,
        textures: BoxTextures,
        visual: Callable[[Box], VisualState],
        frame: Callable[[int], int],
        resizing: Container[Key],
        skins: Mapping[type, Skin],
    ) -> None:
        self._tree, self.resources, self._textures = tree, resources, textures
        self.visual, self._cell, self._skins = visual, frame, skins
        self.atlas, self.scale = GlyphAtlas(), 1.0
        # Of the box that is being filled: its size, and a unit, in pixels.
        self.size, self.unit = (0.0, 0.0), 1.0
        self._resizing = resizing
        self._strike: Callable[..., tuple[Strike, float]] = self.atlas.strike

    def fill(self, box: Box, width: float, height: float) -> None:
        """Add the triangles of a box of that size in pixels."""
        if not (box.block or (width and height)):
            return
        element, kind = box.table[box.row], box.kind
        self.size, self.unit = (width, height), 1.0 if box.area.region.texture else self.scale
        box.textures = []
        self._strike = self.atlas.near_strike if box.key in self._resizing else self.atlas.strike
        if kind is TextComponent:
            self._text(box, element, element.color or box.style.text_color)
        elif skin := self._skins.get(kind):
            skin(self, box, element)
        else:
            self._picture(box, element)

    def _texture(self, box: Box, source: Source, filter: str, part: bool = False) -> int:
        box.textures.append(texture := self._textures.get(source, filter, part))
        return texture.number

    def _picture(self, box: Box, picture: PictureComponent) -> None:
        width, height = self.size
        if (image := self.resources.image(box.key, picture, "source")) is None:
            quad = _quad(0, 0, width, height, *WHITE_TEXEL, *WHITE_TEXEL, 0, 0)
            self._tree.add_quads(box.number, ATLAS, quad, picture.color)
            return
        left, top, right, bottom = picture.region
        if isinstance(picture, SpriteComponent):
            columns, rows = picture.columns, picture.rows
            row, column = divmod(self._cell(box.row) % (columns * rows), columns)
            across, down = (right - left) / columns, (bottom - top) / rows
            left, top = left + column * across, top + row * down
            right, bottom = left + across, top + down
        part = (left, top, right, bottom) != (0, 0, 1, 1)
        if picture.flip_x:
            left, right = right, left
        quad = _quad(0, 0, width, height, left, top, right, bottom, 0, 0)
        texture = self._texture(box, image, picture.filter, part)
        self._tree.add_quads(box.number, texture, quad, picture.color)

    def frame(self, box: Box, color: Color, field: str = "image", *, shadow: bool = True) -> None:
        """Add an element's rounded box, or the nine-slice image of one of its fields."""
        frame: Frame = box.element
        if frame.material or frame.slice_material or getattr(frame, field):
            self._nine_slice(box, frame, color, field)
            return
        radius, whole = box.style.of(frame, "radius"), Rect(0, 0, *self.size)
        if shadow and color.a:
            self.shadow(box, whole, radius, frame.shadow)
        self.rounded(box, whole, radius, color)
        if border := box.style.drawn_border(frame):
            self.stroke(box, whole, radius, border, box.style.of(frame, "border_color"))

    def rounded(self, box: Box, rect: Rect, radius: float, color: Color) -> None:
        """Add a filled rectangle. It is in pixels, as all rectangles here, and lengths in units."""
        if color.a and rect.width > 0 and rect.height > 0:
            self._tree.add_rounded(box.number, radius * self.unit, _edge(color), True, 0, rect)

    def shadow(self, box: Box, rect: Rect, radius: float, color: Color) -> None:
        if color.a:
            rings = _shadow_rings(min(SHADOW_BLUR * self.unit, min(rect[2:]) / 5), color)
            self._tree.add_rounded(box.number, radius * self.unit, rings, False, 0.45, rect)

    def stroke(
        self, box: Box, rect: Rect, radius: float, width: float, color: Color, inset: float = 0.0
    ) -> None:
        """Add the outline of a rounded rectangle, within its edge."""
        rings = _stroke_rings(inset * self.unit, max(round(width * self.unit), 1), color)
        self._tree.add_rounded(box.number, radius * self.unit, rings, False, 0, rect)

    def polyline(self, box: Box, points: Sequence[Vec2], width: float, color: Color) -> None:
        """Add a line with round ends and joints."""
        width *= self.unit
        for start, end in pairwise(points):
            (x, y), (across, down) = (start + end) / 2, end - start
            length = math.hypot(across, down) + width
            rect, angle = (x - length / 2, y - width / 2, length, width), math.atan2(down, across)
            self._tree.add_rounded(box.number, width, _edge(color), True, 0, rect, angle)

    def label(
        self,
        box: Box,
        block: TextBlock,
        color: Color,
        rect: Rect,
        align: str = "left",
        shift: float | None = None,
    ) -> None:
        """Add text in the middle of a rectangle's height. With a `shift` to the right, in pixels,
        it is cut off at that one's sides."""
        if (size := box.text_size * self.unit) < 0.01:
            return
        image, place = block.font.image, rect._replace(x=rect.x + (shift or 0))
        texture = ATLAS if image is None else self._texture(box, image, "glyphs")
        quads = self._glyph_quads(block, _LABELS[align], size, 0.0, False, place)
        if shift is not None:
            quads = _cut_quads(quads, rect.x - 1, rect.right + 1)
        self._tree.add_letters(box.number, texture, quads, color, color, block.line_height * size)

    def _nine_slice(self, box: Box, panel: Frame, color: Color, field: str) -> None:
        resources, tree = self.resources, self._tree
        image = resources.image(box.key, panel, field)
        middle = resources.material(box.key, panel, "material") or image
        edges = resources.material(box.key, panel, "slice_material") or middle
        texels = (image.width, image.height) if image else box.size
        slicing = panel.slices, panel.region, panel.slice_regions
        outer, centre = _slice_quads(self.size, self.unit, texels, box.area.size, *slicing)
        if any(panel.slices) and edges:
            tree.add_quads(box.number, self._texture(box, edges, panel.filter, True), outer, color)
        if middle:
            tree.add_quads(
                box.number, self._texture(box, middle, panel.filter, True), centre, color
            )

    def _text(self, box: Box, style: TextComponent, color: Color) -> None:
        if (block := box.block) is None:
            return
        tree, number, size = self._tree, box.number, box.text_size * self.unit
        whole = 0, 0, *self.size
        image, stroke = block.font.image, BOLD_STROKE * size if style.bold else 0.0
        texture = ATLAS if image is None else self._texture(box, image, "glyphs")
        behind = letters = self._glyph_quads(block, style, size, stroke, False, whole)
        if outlined := style.outline and image is None:
            behind = self._glyph_quads(
                block, style, size, stroke + style.outline * self.unit, True, whole
            )
        r, g, b, a = style.shadow
        # Under the dark text of a light theme, the usual shadow is only a smudge.
        if a and (box.style.dark or style.color or style.shadow != TextComponent.shadow):
            tree.add_quads(number, texture, behind, (r, g, b, a * color[3]), round(size / 24) or 1)
        if outlined:
            tree.add_quads(number, texture, behind, style.outline_color)
        bottom = style.bottom_color or color
        tree.add_letters(number, texture, letters, color, bottom, block.line_height * size)
        self.warn(box, block.missing, style.text)

    def _glyph_quads(
        self,
        block: TextBlock,
        style: TextComponent,
        size: float,
        stroke: float,
        silhouette: bool,
        rect: Sequence[float],
    ) -> bytes:
        font, lines, (x, y, width, room) = block.font, block.lines, rect
        quads: list[bytes] = []
        height = block.line_height * size
        fraction, pitch = ANCHOR_POINTS[style.align or style.anchor][0], height * style.line_spacing
        first, below = y + (room - height - pitch * (len(lines) - 1)) / 2, 0
        for line in lines:
            left, top = x + (width - line.width * size) * fraction, first + below * pitch
            baseline, below = top + block.baseline * size, below + 1
            for face, ids, xs, ys in line.runs:
                if face is None:
                    quads += _cell_quads(font, ids, xs, size, left, top)
                    continue
                strike, stretch = self._strike(face, size * font.em, stroke, silhouette)
                quads.append(
                    place_glyphs(
                        strike, strike.steps, stretch, ids, xs, ys, size, left, top, baseline
                    )
                )
        return b"".join(quads)

    def warn(self, box: Box, missing: str, text: str) -> None:
        """Report, or withdraw, what is wrong with the text that a box has just been given."""
        resources = self.resources
        if len(text) > MAX_CHARACTERS:
            message = f"only the first {MAX_CHARACTERS:,} characters of a text are shown"
            resources.warn(box.key, "limit", message, "show a part of it at a time")
        elif self.atlas.overflowed:
            message = "there are too many large letters to draw at once"
            resources.warn(box.key, "limit", message, "use fewer or smaller ones")
        elif missing:
            message = f"the font has no letter for {missing[:12]!r}"
            resources.warn(box.key, "missing-glyph", message, "set a font that has it")
        elif resources.warnings.by_key:
            resources.warn(box.key)
        self.atlas.overflowed = False


@lru_cache(256)
def _slice_quads(
    size: Size,
    scale: float,
    texels: Size,
    view: Size,
    slices: tuple[Length, ...],
    region: Vec4,
    outer_regions: tuple[Vec4, ...],
) -> tuple[bytes, bytes]:
    """Return the eight outer quads of a nine-slice image, and the middle one."""
    cuts, coordinates = [], []
    for axis in (0, 1):
        near, far = (to_units(side, texels[axis], view) for side in slices[axis::2])
        # In a box too small for both edges, they shrink in proportion.
        factor = min(scale, size[axis] / (near + far or 1))
        cuts.append((0, round(near * factor), size[axis] - round(far * factor), size[axis]))
        (start, end), whole = region[axis::2], texels[axis] or 1
        coordinates.append((start, start + near / whole, end - far / whole, end))
    (xs, ys), (us, vs) = cuts, coordinates
    regions: list[Sequence[float]] = [(us[x], vs[y], us[x + 1], vs[y + 1]) for y, x in _CELLS]
    if len(outer_regions) == 8:
        regions = [*outer_regions[:4], region, *outer_regions[4:]]
    quads = [
        _quad(xs[x], ys[y], xs[x + 1], ys[y + 1], *own, 0, 0)
        for (y, x), own in zip(_CELLS, regions, strict=True)
    ]
    centre = quads.pop(4)
    return b"".join(quads), centre


def _cell_quads(
    font: Font, ids: list[int], xs: list[float], size: float, left: float, top: float
) -> Iterator[bytes]:
    """Yield the letters of a run in an image font."""
    for character, pen in zip(map(chr, ids), xs, strict=True):
        if character in font.cells:
            x, y = round(left) + pen * size, round(top)
            right = x + cell_width(font, character) * size
            yield _quad(x, y, right, y + size, *font.cells[character], top, 0)


@lru_cache(64)
def _shadow_rings(blur: float, color: Color) -> bytes:
    return b"".join(_ring(-blur * (1 - n), *color[:3], color.a * n**2.5) for n in _SHADOW_STOPS)


@lru_cache(64)
def _stroke_rings(inset: float, width: float, color: Color) -> bytes:
    inner = _ring(inset + width - 0.5, *color) + _ring(inset + width + 0.5, *color[:3], 0)
    return _edge(color, inset) + inner


def _edge(color: Color, inset: float = 0.0) -> bytes:
    return _ring(inset - 0.5, *color[:3], 0) + _ring(inset + 0.5, *color)


def _cut_quads(quads: bytes, left: float, right: float) -> bytes:
    """Return what lies between two X of some quads."""
    rows = np.frombuffer(quads, np.float32).reshape(-1, 10)
    rows = rows[(rows[:, 2] > left) & (rows[:, 0] < right) & (rows[:, 2] > rows[:, 0])]
    sides, cut = rows[:, [0, 2]], rows[:, [0, 2]].clip(left, right)
    rows[:, [4, 6]] += (cut - sides) * np.diff(rows[:, [4, 6]]) / np.diff(sides)
    rows[:, [0, 2]] = cut
    return rows.tobytes()
