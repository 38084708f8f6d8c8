"""The arrays that a terrain is made from, and the kinds of field that hold them and their edits."""

import base64
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets import embedded
from footlight.assets.image import Image
from footlight.core.data import resolved
from footlight.core.kinds import Asset, BulkData, ReadContext, ValidationError

MAX_LAYERS = 8
MAX_SIDE = 16385
CHUNK = 32
"""The cells along a side of a chunk, and the samples along a side of a patch."""
MAX_SAMPLE = 1e9
"""Survey data marks its gaps with numbers such as -3.4e38."""
_STEPS = re.compile(r"steps:(-?[0-9]{1,2}):")
_PATCH_KEY = re.compile(r"[0-9]{1,4}x[0-9]{1,4}")


def full_scale(samples: NDArray[Any]) -> int:
    """Return the sample that stands for 1."""
    return {"uint8": 255, "uint16": 65535}.get(samples.dtype.name, 1)


def finite_array(values: object) -> NDArray[Any]:
    """Return a copy as uint8, uint16 or float32, or raise ValueError with the place at fault."""
    try:
        array = np.asarray(resolved(values) if isinstance(values, list) else values)
    except ValueError:
        raise ValueError("its rows differ in length") from None
    if array.dtype.kind not in "biuf" or array.ndim < 2:
        raise ValueError("it is not rows of numbers")
    with np.errstate(over="ignore"):
        array = array.astype(array.dtype.name if full_scale(array) > 1 else "float32", order="C")
    if array.dtype.kind == "f" and not (valid := np.abs(array) <= MAX_SAMPLE).all():
        place = np.unravel_index(valid.argmin(), array.shape)
        beyond = f", which is beyond ±{MAX_SAMPLE:g}" if np.isfinite(array[place]) else ""
        raise ValueError(f"it has {array[place]:g} at row {place[0]}, column {place[1]}{beyond}")
    return array


class Grid:
    """Checked samples, with the first row along the terrain's -Z edge. Raises ValueError."""

    def __init__(self, values: object) -> None:
        samples = finite_array(values)
        if not all(2 <= side <= MAX_SIDE for side in samples.shape[:2]):
            raise ValueError(f"its shape is {samples.shape}, and a side is from 2 to {MAX_SIDE}")
        self.samples = self._checked(samples)
        self.samples.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Grid)
            and self.samples.dtype == other.samples.dtype
            and np.array_equal(self.samples, other.samples)
        )

    def __hash__(self) -> int:
        return hash(self.samples.shape)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.samples.shape[1]}×{self.samples.shape[0]}>"

    @cached_property
    def text(self) -> embedded.EmbeddedArray:
        text = embedded.EmbeddedArray(embedded.to_text(self.samples))
        text.array, text.asset = self.samples, self
        return text

    def _checked(self, samples: NDArray[Any]) -> NDArray[Any]:
        raise NotImplementedError


class Heightmap(Grid):
    """Heights, of shape (rows, columns). Of a colour picture it keeps the red."""

    def _checked(self, samples: NDArray[Any]) -> NDArray[Any]:
        if samples.ndim == 3 and 1 <= samples.shape[2] <= 4:
            return np.ascontiguousarray(samples[..., 0])
        if samples.ndim != 2:
            raise ValueError(f"its shape is {samples.shape}, and not (rows, columns)")
        return samples


class WeightMap(Grid):
    """How much of each layer is painted on, as uint8 of shape (rows, columns, layers)."""

    def _checked(self, samples: NDArray[Any]) -> NDArray[Any]:
        if samples.ndim != 3 or not 1 <= samples.shape[2] <= MAX_LAYERS:
            wanted = f"(rows, columns, up to {MAX_LAYERS} layers)"
            raise ValueError(f"its shape is {samples.shape}, and not {wanted}")
        if samples.dtype == np.uint8:
            return samples
        return np.asarray(np.rint(np.clip(samples / full_scale(samples), 0, 1) * 255), np.uint8)


def picture_channels(pixels: NDArray[Any]) -> NDArray[Any]:
    """Return a picture's pixels without their alpha, if it is opaque throughout."""
    opaque = pixels.shape[2:] == (4,) and pixels[..., 3].min() >= full_scale(pixels)
    return pixels[..., :3] if opaque else pixels


@dataclass(frozen=True)
class GridKind(Asset):
    """A file's name, or an array, which is saved as text."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if isinstance(value, embedded.EmbeddedArray):
            value = value.asset
        elif isinstance(value, Image):
            value = picture_channels(value.pixels[0])
        try:
            if isinstance(value, str) and value.startswith(embedded.PREFIX):
                return self.type(embedded.from_text(value))
            if isinstance(value, list | tuple) or hasattr(value, "__array__"):
                return self.type(value)
        except ValueError as error:
            invalid = ValidationError("rows of finite numbers", "", f"correct it: {error}")
            invalid.args = (f"needs rows of finite numbers, but {error}",)
            raise invalid from None
        return super().convert(value, reading)

    def encode(self, value: Any) -> object:
        return value.text if isinstance(value, Grid) else value


class Patches(dict[str, str]):
    """Edited squares of `CHUNK` samples as text, by keys such as `2x5` for row 2 and column 5.

    An edit makes a new one that shares the other squares, so components stay values.
    """


def patch_key(row: int, column: int) -> str:
    return f"{row}x{column}"


def patch_place(key: str) -> tuple[int, int]:
    row, column = key.split("x")
    return int(row), int(column)


def steps_text(steps: NDArray[Any], exponent: int) -> str:
    """Return a patch of heights that are whole multiples of 2 to the power of `exponent`.

    Smooth ground has small second differences, whose bytes compress well once they are
    zigzag coded and sorted by significance.
    """
    padded = np.zeros((CHUNK + 1, CHUNK + 1), np.int64)
    padded[1 : 1 + steps.shape[0], 1 : 1 + steps.shape[1]] = steps
    across = padded[:, 1:] - padded[:, :-1]
    both = across[1:] - across[:-1]
    planes = (both << 1 ^ both >> 63).astype("<u8").view(np.uint8).reshape(-1, 8).T
    packer = zlib.compressobj(memLevel=4, strategy=zlib.Z_RLE)
    packed = packer.compress(planes.tobytes().rstrip(b"\0")) + packer.flush()
    return f"steps:{exponent}:{base64.b64encode(packed).decode()}"


def patch_values(text: str) -> NDArray[Any]:
    """Return the samples of a patch, or raise ValueError."""
    if (match := _STEPS.match(text)) is None:
        return embedded.from_text(text)
    size = 8 * CHUNK * CHUNK
    try:
        planes = zlib.decompressobj().decompress(base64.b64decode(text[match.end() :]), size)
    except zlib.error:
        raise ValueError("it is damaged") from None
    coded = np.frombuffer(planes.ljust(size, b"\0"), np.uint8).reshape(8, -1).T.copy().view("<i8")
    steps = (coded >> 1 ^ -(coded & 1)).reshape(CHUNK, CHUNK).cumsum(axis=0).cumsum(axis=1)
    return np.asarray(steps * 2.0 ** int(match[1]))


@dataclass(frozen=True)
class PatchesKind(BulkData):
    shape: tuple[int, ...]

    def convert(self, value: object, reading: ReadContext | None = None) -> Patches:
        if type(value) is Patches:
            return value
        if resolved(value) in (None, []):  # Lua has one kind of empty table.
            return Patches()
        wanted, fix = "edits as Footlight saves them", "restore the file, or remove these edits"
        if not isinstance(value, Mapping):
            raise ValidationError(wanted, value, fix)
        patches = Patches({str(key): str(text) for key, text in value.items()})
        for key, text in patches.items():
            try:
                fits = finite_array(patch_values(text)).shape == self.shape
            except ValueError:
                fits = False
            if not (fits and _PATCH_KEY.fullmatch(key)):
                raise ValidationError(wanted, f"{key}: {text}", fix)
        return patches

    def encode(self, value: Patches) -> object:
        return dict(value)

    def summary(self, value: Patches) -> str:
        return f"{len(value):,} patch{'es' * (len(value) != 1)}"

    def zero(self) -> Patches:
        return Patches()
