"""Reading heightmaps and weight maps at their full precision, and the built-in ones and plants."""

import io
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.embedded import from_npy
from footlight.assets.files import File
from footlight.assets.library import Reader
from footlight.assets.model import Model
from footlight.assets.raster import SAVE_AGAIN, check_size, decode_raster
from footlight.core.diagnostics import ContentError
from footlight.terrain.maps import Heightmap, WeightMap, picture_channels
from footlight.terrain.noise import fractal_noise
from footlight.terrain.plants import PLANTS

_PNG_DEPTH = 24
"""Where a PNG file has its bits per channel."""


def _hills() -> NDArray[Any]:
    rolling, ridges = fractal_noise(256, 3.2, 2, seed=11), fractal_noise(256, 2.3, 3, seed=5)
    heights = rolling + 0.9 * rolling**3 * (1 - np.hypot(2 * ridges - 1, 0.04))
    return np.pad((heights - heights.min()) / np.ptp(heights), (0, 1), "wrap")


HEIGHTMAPS: dict[str, Callable[[], NDArray[Any]]] = {
    "builtin:hills": _hills,
    "builtin:flat": lambda: np.zeros((257, 257)),
}


class TerrainReader(Reader):
    suffixes = (".npy",)

    def lookup(self, kind: type, name: str) -> object | None:
        if kind is Model and name in PLANTS:
            return PLANTS[name]()
        if kind is Heightmap and name in HEIGHTMAPS:
            return Heightmap(HEIGHTMAPS[name]())
        if kind not in (Heightmap, WeightMap) or (file := self.library.find(name)) is None:
            return None
        try:
            return kind(self._samples(file, kind))
        except ValueError as error:
            message = f"cannot be a terrain's {'heights' if kind is Heightmap else 'weights'}: "
            fix = "save rows of finite numbers with numpy.save; numpy.nan_to_num fills gaps"
            raise ContentError(file.at(), "bad-value", f"{message}{error}", fix=fix) from None

    def names(self, kind: type) -> Iterable[str]:
        return PLANTS if kind is Model else HEIGHTMAPS if kind is Heightmap else ()

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        try:
            layered = from_npy(self.library.read(file)).ndim == 3
        except ValueError:
            layered = False
        return [(WeightMap if layered else Heightmap, file.name)]

    def _samples(self, file: File, kind: type) -> NDArray[Any]:
        data = self.library.read(file)
        if file.name.lower().endswith(".npy"):
            return from_npy(data)
        if (
            kind is Heightmap
            and data.startswith(b"\x89PNG")
            and data.startswith(b"\x10", _PNG_DEPTH)
        ):
            return _deep_png(data, file)
        return picture_channels(decode_raster(data, file.at()).as_stored.pixels[0])


def _deep_png(data: bytes, file: File) -> NDArray[np.uint16]:
    """Return the first channel of a 16-bit PNG. Pillow keeps all the bits only of plain grey."""
    from PIL.PngImagePlugin import PngImageFile

    def decoded(raw_mode: str) -> NDArray[Any]:
        picture: Any = PngImageFile(io.BytesIO(data))
        picture.tile = [tile._replace(args=raw_mode) for tile in picture.tile]
        return np.asarray(picture)

    try:
        picture = PngImageFile(io.BytesIO(data))
        check_size(*picture.size, 1, file.at())
        mode = str(picture.tile[0].args)
        if mode.startswith("I"):
            return np.asarray(picture).astype(np.uint16)
        if mode.startswith("LA"):
            high, low = np.moveaxis(decoded("RGBA")[..., :2], -1, 0)
        else:
            high, low = decoded(mode)[..., 0], decoded(mode.replace("16B", "16L"))[..., 0]
    except (OSError, ValueError, SyntaxError, EOFError, IndexError) as error:
        message = f"the file is a damaged image: {error}"
        raise ContentError(file.at(), "truncated", message, fix=SAVE_AGAIN) from None
    return np.asarray(high.astype(np.uint16) << 8 | low, np.uint16)
