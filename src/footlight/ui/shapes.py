"""The triangles of rectangles, rounded boxes and text, in pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.material import MaterialAsset
from footlight.core.matrices import Floats
from footlight.core.vectors import Color
from footlight.ui.glyphs import MAX_SMALL_SIZE, SUBPIXEL_STEPS, WHITE_TEXEL, GlyphAtlas
from footlight.ui.lengths import Size
from footlight.ui.typesetting import TextBlock, cell_width

Quad = tuple[float, ...]
"""Its left, top, right and bottom, and then the same of its part of the texture."""
CORNER_POINTS = 9
MAX_GLYPH_SIZE = 400
"""Larger letters are stretched from this size."""


@dataclass(frozen=True, eq=False, slots=True)
class MeshPiece:
    vertices: Floats
    """Rows of x, y, u, v, red, green, blue and alpha."""
    triangles: NDArray[np.intp]
    material: MaterialAsset | None = None
    """None: the glyph atlas, with u and v in its pixels."""


def quads(
    rectangles: Sequence[Quad], colors: ArrayLike, material: MaterialAsset | None = None
) -> MeshPiece:
    """Return rectangles with one colour, or one for each corner, clockwise from the top left."""
    sides = np.array(rectangles, np.float32).reshape(-1, 8)
    vertices = np.empty((len(sides), 4, 8), np.float32)
    vertices[..., :4] = sides[:, [[0, 1, 4, 5], [2, 1, 6, 5], [2, 3, 6, 7], [0, 3, 4, 7]]]
    vertices[..., 4:] = colors
    triangles = 4 * np.arange(len(sides))[:, None] + (0, 2, 1, 0, 3, 2)
    return MeshPiece(vertices.reshape(-1, 8), triangles.reshape(-1, 3), material)


def transparent(color: Color) -> Color:
    return color._replace(a=0.0)


def rounded(
    size: Size,
    radius: float,
    rings: Sequence[tuple[float, Color]],
    *,
    filled: bool,
    drop: float = 0,
) -> MeshPiece:
    """Return a rounded rectangle whose colour passes through rings, the outermost first.

    A ring is an inset and a colour. `drop` lowers a ring by that fraction of its outset.
    """
    directions, corners = _outline()
    half = np.array(size) / 2
    insets = np.minimum([inset for inset, _ in rings], half.min())[:, None, None]
    radii = np.maximum(min(radius, half.min()) - insets, 0)
    vertices = np.empty((len(rings), len(corners), 8), np.float32)
    vertices[..., :2] = half + corners * (half - insets - radii) + directions * radii
    vertices[..., 1] += np.maximum(-insets[..., 0], 0) * drop
    vertices[..., 2:4] = WHITE_TEXEL
    vertices[..., 4:] = np.array([color for _, color in rings])[:, None]
    return MeshPiece(vertices.reshape(-1, 8), _ring_triangles(len(rings), filled))


@cache
def _outline() -> tuple[Floats, Floats]:
    """Return the outward direction at each point of an outline, and the corner that it is in."""
    quarters = np.arange(4)[:, None] + np.linspace(0, 1, CORNER_POINTS)
    angles = quarters.ravel() * math.pi / 2
    corners = np.repeat(np.float32([(1, 1), (-1, 1), (-1, -1), (1, -1)]), CORNER_POINTS, axis=0)  # type: ignore[arg-type]
    return np.stack((np.cos(angles), np.sin(angles)), axis=1).astype(np.float32), corners


@cache
def _ring_triangles(rings: int, filled: bool) -> NDArray[np.intp]:
    count = 4 * CORNER_POINTS
    here = np.arange(count)
    following = (here + 1) % count
    band = np.stack((here, following, here + count, following, following + count, here + count), 1)
    parts = [band.reshape(-1, 3) + ring * count for ring in range(rings - 1)]
    if filled:
        parts.append(np.stack((0 * here, here, following), 1)[1:-1] + (rings - 1) * count)
    return np.concatenate(parts)


class GlyphQuads(NamedTuple):
    rectangles: list[Quad]
    tops: list[float]
    """The top of each one's line."""
    colored: list[bool]
    """Whether each is a colour glyph."""


def glyph_quads(
    block: TextBlock,
    origins: Sequence[Size],
    size: float,
    stroke: float,
    atlas: GlyphAtlas,
    *,
    silhouette: bool = False,
) -> GlyphQuads:
    """Return the rectangles of text whose lines start at `origins`."""
    font, letters = block.font, GlyphQuads([], [], [])
    # Sizes in quarter pixels are close enough, and keep a growing text from filling the atlas.
    em = max(round(min(size * font.em, MAX_GLYPH_SIZE) * 4) / 4, 1.0)
    stretch = max(size * font.em / MAX_GLYPH_SIZE, 1.0)
    stroke = round(min(stroke / stretch, em) * 8) / 8
    steps = SUBPIXEL_STEPS if em <= MAX_SMALL_SIZE else 1
    for line, (left, top) in zip(block.lines, origins, strict=True):
        baseline = round(top + block.baseline * size)
        for pen, y_offset, face, id in line.glyphs:
            start, phase = divmod(round((left + pen * size) * steps), steps)
            rectangle: Quad
            glyph = face and atlas.glyph(face, id, em, phase, stroke, silhouette)
            if face is None and (text := chr(id)) in font.cells:
                x, y = round(left) + pen * size, float(round(top))
                rectangle = x, y, x + cell_width(font, text) * size, y + size, *font.cells[text]
            elif glyph:
                x = start + glyph.left * stretch
                y = baseline - round(y_offset * size) + glyph.top * stretch
                end = x + glyph.width * stretch, y + glyph.height * stretch
                u, v = glyph.u, glyph.v
                rectangle = x, y, *end, u, v, u + glyph.width, v + glyph.height
            else:
                continue
            letters.rectangles.append(rectangle)
            letters.tops.append(top)
            letters.colored.append(bool(glyph and glyph.colored))
    return letters
