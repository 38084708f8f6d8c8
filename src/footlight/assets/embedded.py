"""Arrays as text in a scene file, and moving the large ones to files of their own."""

import base64
import hashlib
import io
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.prefab import Prefab
from footlight.core.atomic_files import write_atomically

PREFIX = "data:"
MAX_BYTES = 1 << 30
MAX_INLINE_CHARACTERS = 4096
_WITHOUT_ARRAYS = frozenset({"transform", "mesh", "light", "camera"})


class EmbeddedArray(str):
    """An asset's array, as text that stands where the name of a `.npy` file could."""

    array: NDArray[Any]
    asset: object
    """What reading it would give."""


def to_npy(array: NDArray[Any]) -> bytes:
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def from_npy(data: bytes) -> NDArray[Any]:
    """Return the read-only array in a `.npy` file's bytes, or raise ValueError."""
    stream, npy = io.BytesIO(data), np.lib.format
    first = npy.read_magic(stream) == (1, 0)
    try:
        header = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(stream)
    except Exception:  # Its parser raises errors of many kinds.
        raise ValueError("its header is damaged") from None
    shape, fortran, dtype = header
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > len(data) - stream.tell():
        raise ValueError("it is cut short")
    flat = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    return flat.reshape(shape, order="F" if fortran else "C")


def to_text(array: NDArray[Any]) -> str:
    return PREFIX + base64.b64encode(zlib.compress(to_npy(array), 1)).decode()


def from_text(text: str) -> NDArray[Any]:
    """Return what `to_text` was given, or raise ValueError."""
    try:
        packed = base64.b64decode(text.removeprefix(PREFIX))
        return from_npy(zlib.decompressobj().decompress(packed, MAX_BYTES))
    except zlib.error:
        raise ValueError("it is damaged") from None


def move_to_files(prefab: Prefab, folder: Path, root: Path) -> None:
    """Write a snapshot's large arrays into a folder of a project, and name them in their place.

    A file is named after its contents, so that no scene's is ever replaced by other data.
    """
    for key, data, field in _large_arrays(prefab):
        content = to_npy(data[field].array)
        path = folder / f"{key}-{field}-{hashlib.sha256(content).hexdigest()[:10]}.npy"
        if not (path.is_file() and path.read_bytes() == content):
            write_atomically(path, content)
        data[field] = path.relative_to(root).as_posix()


def _large_arrays(prefab: Prefab) -> Iterator[tuple[str, dict[str, Any], str]]:
    for node in prefab.walk():
        for key in node.components.keys() - _WITHOUT_ARRAYS:
            if isinstance(data := node.components[key], dict):
                for field, value in data.items():
                    if type(value) is EmbeddedArray and len(value) > MAX_INLINE_CHARACTERS:
                        yield key, data, field
