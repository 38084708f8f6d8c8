"""Mip levels made on the CPU, where a worker thread can do it, as glGenerateMipmap would."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Floats

_BAND_TEXELS = 1 << 17
_LINEAR_STEPS = 65535


def smaller_levels(pixels: NDArray[Any], srgb: bool) -> Iterator[NDArray[Any]]:
    """Yield each level below pixels of shape (layers, height, width, 4), down to one pixel."""
    while max(pixels.shape[1:3]) > 1:
        yield (pixels := np.stack([_halved(layer, srgb) for layer in pixels]))


def _halved(pixels: NDArray[Any], srgb: bool) -> NDArray[Any]:
    (rows, down), (columns, across) = map(_samples, pixels.shape[:2])
    halved = np.empty((len(down), len(across), 4), pixels.dtype)
    # In bands, whose floats fit the processor's cache.
    height = max(_BAND_TEXELS // pixels.shape[1], 1)
    for band in (slice(top, top + height) for top in range(0, len(halved), height)):
        upper, lower = (_decoded(pixels[each[band]], srgb) for each in rows)
        upper += (lower - upper) * down[band, None, None]
        left, right = (upper.take(each, axis=1) for each in columns)
        left += (right - left) * across[:, None]
        halved[band] = left if pixels.dtype != np.uint8 else _encoded(left, srgb)
    return halved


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
    rounded = (values + 0.5).astype(np.uint16)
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
