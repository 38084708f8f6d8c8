"""Mip levels made on the CPU, where a worker thread can do it and alpha can be opacity."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Floats

_BAND_TEXELS = 1 << 17
_LINEAR_STEPS = 65535
_NEIGHBOURS = (0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)


def smaller_levels(pixels: NDArray[Any], srgb: bool) -> Iterator[NDArray[Any]]:
    """Yield each level below pixels of shape (layers, height, width, 4), down to one pixel."""
    while max(pixels.shape[1:3]) > 1:
        yield (pixels := np.stack([_halved(layer, srgb) for layer in pixels]))


def opacity_levels(pixels: NDArray[Any], srgb: bool, cutoff: float | None) -> list[NDArray[Any]]:
    """Return every level, the first too, of pixels (height, width, 4) whose alpha is opacity.

    Colours are averaged by their alpha, and clear texels take the colours around them. With a
    `cutoff`, the alpha of the smaller levels is the share of texels that reach it.
    """
    levels, level = [pixels.copy()], pixels
    if cutoff is not None:
        full = 255 if pixels.dtype == np.uint8 else 1
        level = pixels.copy()
        level[..., 3] = (pixels[..., 3] >= (round(cutoff * 255) - 0.5) / 255 * full) * np.uint8(
            full
        )
    while max(level.shape[:2]) > 1:
        levels.append(level := _halved(level, srgb, weighted=True))
    for larger, smaller in reversed(list(pairwise(levels))):
        _fill_clear(larger, smaller)
    _bleed(levels[0])
    return levels


def _fill_clear(pixels: NDArray[Any], smaller: NDArray[Any]) -> None:
    """Give clear texels the colour of the next level, since trilinear filtering reaches far."""
    rows, columns = (
        np.arange(side) * half // side
        for side, half in zip(pixels.shape[:2], smaller.shape[:2], strict=True)
    )
    colors = smaller.copy()
    colors[..., 3] = 0
    # Whole texels are copied several times as fast as their channels.
    texel = np.uint32 if pixels.dtype == np.uint8 else np.complex128
    enlarged = colors.view(texel).take(columns, axis=1).take(rows, axis=0)
    np.copyto(pixels.view(texel), enlarged, where=pixels[..., 3:] == 0)


def _bleed(pixels: NDArray[Any]) -> None:
    """Give clear texels the colour of a visible neighbour, which a magnified edge fades into."""
    visible = pixels[..., 3] > 0
    left, (height, width) = ~visible, visible.shape
    padded = np.pad(visible, 1)
    for down, across in _NEIGHBOURS:
        found = left & padded[1 + down :, 1 + across :][:height, :width]
        rows, columns = np.divmod(np.flatnonzero(found), width)
        pixels[rows, columns, :3] = pixels[rows + down, columns + across, :3]
        left ^= found


def _halved(pixels: NDArray[Any], srgb: bool, weighted: bool = False) -> NDArray[Any]:
    (rows, down), (columns, across) = map(_samples, pixels.shape[:2])
    halved = np.empty((len(down), len(across), 4), pixels.dtype)
    # In bands, whose floats fit the processor's cache.
    height = max(_BAND_TEXELS // pixels.shape[1], 1)
    for band in (slice(top, top + height) for top in range(0, len(halved), height)):
        upper, lower = (_decoded(pixels[each[band]], srgb) for each in rows)
        if weighted:
            _scale_colors(upper, upper[..., 3])
            _scale_colors(lower, lower[..., 3])
        upper += (lower - upper) * down[band, None, None]
        left, right = (upper.take(each, axis=1) for each in columns)
        left += (right - left) * across[:, None]
        if weighted:
            _scale_colors(left, np.reciprocal(left[..., 3].clip(1e-6)))
        halved[band] = left if pixels.dtype != np.uint8 else _encoded(left, srgb)
    return halved


def _scale_colors(pixels: Floats, factor: Floats) -> None:
    for channel in range(3):
        pixels[..., channel] *= factor


def _samples(side: int) -> tuple[tuple[NDArray[np.intp], NDArray[np.intp]], Floats]:
    """Return the two texels that each of the next level lies between, and the second's share."""
    half = max(side // 2, 1)
    centres = (np.arange(half) + 0.5) * side / half - 0.5
    first = centres.astype(np.intp)
    return (first, np.minimum(first + 1, side - 1)), (centres - first).astype(np.float32)


def _decoded(pixels: NDArray[Any], srgb: bool) -> Floats:
    if not srgb:
        return pixels.astype(np.float32)
    linear = _tables()[0].take(pixels)
    linear[..., 3] = pixels[..., 3]
    return linear


def _encoded(values: Floats, srgb: bool) -> NDArray[Any]:
    rounded: NDArray[Any] = np.minimum(values + 0.5, _LINEAR_STEPS).astype(np.uint16)
    if not srgb:
        return rounded
    pixels = _tables()[1].take(rounded)
    pixels[..., 3] = rounded[..., 3]
    return pixels


@cache
def _tables() -> tuple[Floats, NDArray[np.uint8]]:
    """Return the table from sRGB to steps of linear light, and the one back."""

    def linear(srgb: NDArray[np.float64]) -> NDArray[np.float64]:
        curved = ((srgb + 0.055) / 1.055) ** 2.4
        return np.where(srgb <= 0.04045, srgb / 12.92, curved) * _LINEAR_STEPS

    back = np.searchsorted(linear(np.arange(0.5, 255) / 255), np.arange(_LINEAR_STEPS + 1))
    return linear(np.arange(256) / 255).astype(np.float32), back.astype(np.uint8)
