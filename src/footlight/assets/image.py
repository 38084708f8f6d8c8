"""Decoded pixels."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.core.classes import dataclass

Shape = Literal["2d", "cube", "3d", "array"]
MAX_IMAGE_SIDE = 16384


@dataclass(frozen=True, eq=False)
class Image:
    """RGBA pixels, uint8 or float32, of shape (layers, height, width, 4) with the top row first.

    A cube has six layers: +X, -X, +Y, -Y, +Z, -Z. Float pixels are linear light.
    """

    pixels: NDArray[Any]
    shape: Shape = "2d"
    mipmaps: tuple[NDArray[Any], ...] = ()
    """The file's own halved copies of a flat or cube image, largest first. Others are computed."""

    def __post_init__(self) -> None:
        pixels = self.pixels
        if pixels.ndim != 4 or pixels.shape[3] != 4 or not pixels.size:
            raise ValueError(
                f"pixels need the shape (layers, height, width, 4), not {pixels.shape}"
            )
        if pixels.dtype not in (np.uint8, np.float32):
            raise ValueError(f"pixels must be uint8 or float32, not {pixels.dtype}")
        if max(pixels.shape) > MAX_IMAGE_SIDE:
            raise ValueError(f"an image may be at most {MAX_IMAGE_SIDE} pixels on a side")
        if self.shape == "cube" and (len(pixels) != 6 or self.width != self.height):
            raise ValueError("a cube needs six square layers")

    @classmethod
    def from_array(cls, pixels: ArrayLike) -> "Image":
        """Return a flat image from grey (h, w), RGB or RGBA (h, w, n) pixels."""
        array = np.asarray(pixels)
        if array.dtype.kind == "b":
            array = array * 255
        elif array.dtype.kind != "f" and array.size and not 0 <= array.min() <= array.max() <= 255:
            raise ValueError("whole-numbered pixels run from 0 to 255; give floats for more")
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.uint8)
        if array.ndim == 2:
            array = np.dstack([array] * 3)
        if array.ndim == 3 and array.shape[2] == 3:
            opaque = np.full(array.shape[:2], 255 if array.dtype == np.uint8 else 1, array.dtype)
            array = np.dstack([array, opaque])
        return cls(array[None])

    @property
    def width(self) -> int:
        return int(self.pixels.shape[2])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[1])
