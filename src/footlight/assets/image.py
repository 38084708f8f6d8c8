"""Decoded pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

Shape = Literal["2d", "cube", "3d", "array"]
MAX_IMAGE_SIDE = 16384
CLEAR_ALPHA, SOLID_ALPHA = 0.02, 0.9
# Coverage is sampled on a grid of about this many pixels a side, with edges this many wide.
COVERAGE_SIDE, EDGE_WIDTH = 256, 2


@dataclass(slots=True)
class _Updates:
    count: int = 0


UPDATES = _Updates()
"""Counts the calls of `Image.update`, so that a frame with none need look at no image."""


class Coverage(NamedTuple):
    """Fractions of the pixels that are not transparent. Antialiased edges count in neither."""

    solid: float
    translucent: float


class CompressedPixels(NamedTuple):
    """Block-compressed pixels, as their file holds them."""

    format: str
    """BC1, BC2, BC3, BC4 (grey), BC5 or BC7."""
    levels: tuple[tuple[bytes, ...], ...]
    """Each layer's blocks, for every mip level down to one pixel."""


@dataclass(frozen=True, eq=False)
class Image:
    """RGBA pixels, uint8 or float32, of shape (layers, height, width, 4) with the top row first.

    A cube has six layers: +X, -X, +Y, -Y, +Z, -Z. Float pixels are linear light.
    """

    pixels: NDArray[Any]
    """Of shape (layers, height, width, 4)."""
    shape: Shape = "2d"
    """The kind of texture that the layers make."""
    mipmaps: tuple[NDArray[Any], ...] = ()
    """The mip levels stored in a 2D or cube image's file, largest first. Others are generated."""
    original: "Image | None" = None
    """The file's own pixels, if its EXIF orientation or colour profile has changed them."""
    compressed: CompressedPixels | None = None
    """The same pixels and mipmaps in a form that a GPU may be able to read without decoding."""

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
        wide = array.dtype.kind != "f" and array.dtype != np.uint8
        if array.dtype.kind == "b":
            array = array * 255
        elif wide and array.size and not 0 <= array.min() <= array.max() <= 255:
            raise ValueError("whole-numbered pixels run from 0 to 255; give floats for more")
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.uint8)
        if array.ndim == 2:
            array = np.dstack([array] * 3)
        if array.ndim == 3 and array.shape[2] == 3:
            opaque = np.full(array.shape[:2], 255 if array.dtype == np.uint8 else 1, array.dtype)
            array = np.dstack([array, opaque])
        return cls(array[None])

    def update(self, pixels: ArrayLike) -> None:
        """Replace the pixels of a flat image, wherever it is shown, with others of the same size.

        It takes what `from_array` takes, and copies it.
        """
        new = Image.from_array(pixels)
        if self.shape != "2d":
            raise ValueError(f"only a flat image can be updated, and this one is {self.shape}")
        if (new.width, new.height) != (self.width, self.height):
            sizes = f"{self.width}×{self.height}, not {new.width}×{new.height}"
            raise ValueError(f"the image is {sizes}: make a new one with Image.from_array")
        # Whatever was derived from the old pixels goes too.
        object.__setattr__(self, "__dict__", vars(new))
        UPDATES.count += 1

    def to_srgb(self) -> NDArray[np.uint8]:
        """Return `pixels` as 8-bit sRGB, with floats clipped to the range from 0 to 1."""
        if self.pixels.dtype == np.uint8:
            return self.pixels
        pixels = np.nan_to_num(self.pixels).clip(0, 1)
        rgb = pixels[..., :3]
        rgb[:] = np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)
        return np.asarray((pixels * 255).round(), np.uint8)

    @cached_property
    def opaque(self) -> bool:
        """Whether every pixel has full alpha."""
        return bool(self.pixels[..., 3].min() >= (255 if self.pixels.dtype == np.uint8 else 1))

    @property
    def as_stored(self) -> "Image":
        """The image without EXIF orientation or colour conversion, as UVs and data maps expect."""
        return self.original or self

    @cached_property
    def coverage(self) -> Coverage:
        down, across = (max(side // COVERAGE_SIDE, 1) for side in (self.height, self.width))
        alpha = self.pixels[0, ::down, ::across, 3] / (255 if self.pixels.dtype == np.uint8 else 1)
        clear, solid = alpha <= CLEAR_ALPHA, alpha >= SOLID_ALPHA
        translucent = ~clear & ~solid
        if translucent.any() and solid.any():
            around = sliding_window_view(np.pad(clear, EDGE_WIDTH), (2 * EDGE_WIDTH + 1,) * 2)
            translucent &= ~around.any(axis=(2, 3))
        visible = max(int((~clear).sum()), 1)
        return Coverage(int(solid.sum()) / visible, int(translucent.sum()) / visible)

    @property
    def width(self) -> int:
        """In pixels."""
        return int(self.pixels.shape[2])

    @property
    def height(self) -> int:
        """In pixels."""
        return int(self.pixels.shape[1])
