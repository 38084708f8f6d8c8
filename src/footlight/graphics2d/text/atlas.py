"""Glyphs as signed distance fields, which are sharp at any size, packed into pages."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footlight.assets.image import Image
from footlight.core.matrices import Floats
from footlight.graphics2d.materials import FIELD_RANGE

if TYPE_CHECKING:
    from footlight.text.faces import Face, Pixels

EM = 48
"""In texels."""
PAGE_SIDE = 1024
_PADDING = FIELD_RANGE // 2 + 1
_OVERSAMPLING = 5
"""Odd, so that a fine pixel lies at the centre of each texel."""


class Glyph(NamedTuple):
    image: Image
    cell: tuple[int, int, int, int]
    left: float
    """From the pen, in ems, as are the next three."""
    bottom: float
    width: float
    height: float
    colored: bool


class DistanceAtlas(dict[tuple["Face", int], Glyph | None]):
    """By face and id. A glyph is made when it is first asked for; a blank one is None."""

    def __init__(self) -> None:
        self._changed: dict[Image, Pixels] = {}
        self._new_page()

    def publish(self) -> None:
        """Put the new glyphs into the pages' images."""
        while self._changed:
            Image.update(*self._changed.popitem())

    def __missing__(self, key: tuple["Face", int]) -> Glyph | None:
        face, id = key
        self[key] = glyph = (box := face.bounds(id)) and self._add(face, id, box)
        return glyph

    def _new_page(self) -> None:
        self._pixels = np.zeros((PAGE_SIDE, PAGE_SIDE, 4), np.uint8)
        self._image = Image(np.zeros((1, *self._pixels.shape), np.uint8))
        self._x = self._y = self._shelf = 0

    def _add(self, face: "Face", id: int, box: tuple[float, ...]) -> Glyph:
        em = min(EM, PAGE_SIDE / 2 / max(box[2] - box[0], box[3] - box[1]))
        left, top = (math.floor(side * em) - _PADDING for side in box[:2])
        right, bottom = (math.ceil(side * em) + _PADDING for side in box[2:])
        width, height, fine = right - left, bottom - top, _OVERSAMPLING
        if self._x + width > PAGE_SIDE:
            self._x, self._y, self._shelf = 0, self._y + self._shelf, 0
        if self._y + height > PAGE_SIDE:
            self._new_page()
        x, y = self._x, self._y
        self._x, self._shelf = x + width, max(self._shelf, height)
        cell = self._changed.setdefault(self._image, self._pixels)[y : y + height, x : x + width]
        coverage = face.coverage(
            id, em * fine, (-left * fine, -top * fine), (height * fine, width * fine)
        )
        cell[:] = 255
        if colored := face.has_colors(id):
            rgba = face.rgba(id, em, (-left, -top), (height, width))
            if (inked := rgba[..., 3] > 0).any():  # Filtering reads the clear texels too.
                cell[:] = np.where(inked[..., None], rgba, rgba[inked].mean(axis=0))
        cell[..., 3] = np.clip(0.5 + _signed_distances(coverage) / FIELD_RANGE, 0, 1) * 255 + 0.5
        return Glyph(
            self._image,
            (x, y, width, height),
            left / em,
            -bottom / em,
            width / em,
            height / em,
            colored,
        )


def _signed_distances(coverage: "Pixels") -> Floats:
    """Return, in texels, how far inside the outline each texel's centre is."""
    level = coverage.astype(np.float32) - 127.5
    squares = np.minimum(_to_crossings(level), _to_crossings(level.T).T)
    centres = slice(_OVERSAMPLING // 2, None, _OVERSAMPLING)
    distances: Floats = np.copysign(np.sqrt(squares), level[centres, centres]) / _OVERSAMPLING
    return distances


def _to_crossings(level: Floats) -> Floats:
    """Return each texel's squared distance to the nearest place where a column changes sign."""
    step, reach = _OVERSAMPLING, _PADDING * _OVERSAMPLING
    inside = level > 0
    rows, columns = np.divmod(np.flatnonzero(inside[:-1] != inside[1:]), level.shape[1])
    above, below = level[rows, columns], level[rows + 1, columns]
    crossings = (rows + above / (above - below)).astype(np.float32)
    ys = np.arange(step // 2, len(level), step, dtype=np.float32)[:, None]
    # By the gap between two texels' centres: its last crossing, negated, and its first.
    before, after = np.full((2, len(ys) + 1, level.shape[1]), np.inf, np.float32)
    gaps = (rows + step - step // 2) // step, columns
    np.minimum.at(before, gaps, -crossings)
    np.minimum.at(after, gaps, crossings)
    up = ys + np.minimum.accumulate(before)[:-1]
    down = np.minimum.accumulate(after[::-1])[::-1][1:] - ys
    squares = np.pad(np.minimum(up, down) ** 2, ((0, 0), (reach, reach)), constant_values=np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(squares, 2 * reach + 1, axis=1)
    across = np.arange(-reach, reach + 1, dtype=np.float32) ** 2
    nearest: Floats = (windows[:, step // 2 :: step] + across).min(axis=2)
    return nearest
