"""The values that hold a tile map's cells, and how scene files write them."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.tilemap import FLIP_X, FLIP_Y, TILE_BITS, TRANSPOSE, Cells
from footlight.core.data import resolved
from footlight.core.kinds import BulkData, Kind, ReadContext, ValidationError

CHUNK = 32
UNCHANGED = 0xFFFFFFFF
ChunkKey = tuple[str, int, int]
"""A layer's name, and a column and a row of chunks."""
_FLIP_LETTERS = {"x": FLIP_X, "y": FLIP_Y, "t": TRANSPOSE}
_RUN = re.compile(r"(-?\d{1,9}) (-?\d{1,9}):((?: (?:-1|\d{1,8}x?y?t?))+)")


@dataclass(frozen=True)
class TileGrid:
    """An array of tiles' numbers that cannot change. `np.array(grid)` copies it."""

    shape: tuple[int, int]
    data: bytes = field(repr=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(np.frombuffer(self.data, np.int32).reshape(self.shape), dtype, copy=copy)


def tile_numbers(value: object) -> NDArray[np.int32]:
    """Return rows of tiles' numbers as an array, or raise `ValidationError`."""
    wanted = "rows of equal length, of whole numbers from -1 (empty) up"
    rows: Any = value
    try:
        if isinstance(value, list | tuple):
            rows = [
                np.array(r.split(), float) if isinstance(r, str) else resolved(r) for r in value
            ]
        array = np.asarray(rows)
    except ValueError:
        raise ValidationError(wanted, "these rows") from None
    if array.ndim != 2 or array.dtype.kind not in "iuf":
        raise ValidationError(wanted, f"{array.dtype} of shape {array.shape}")
    if not (good := (array >= -1) & (array < TILE_BITS - 1) & (array == np.round(array))).all():
        raise ValidationError(wanted, array[~good][0].item())
    return array.astype(np.int32)


class TileGridKind(Kind):
    """A file has each row as a list, or as one text with spaces between its numbers."""

    def convert(self, value: object, reading: ReadContext | None = None) -> TileGrid | None:
        if value is None or isinstance(value, TileGrid):
            return value
        if isinstance(value, str) and resolved(value) is None:
            return None
        array = tile_numbers(value)
        return TileGrid((array.shape[0], array.shape[1]), array.tobytes())

    def encode(self, value: TileGrid | None) -> object:
        return value and [" ".join(map(str, row)) for row in np.asarray(value).tolist()]


def text_rows(value: object) -> tuple[str, ...]:
    """Return rows of characters, given as a list or as the lines of one text."""
    if isinstance(value, str):
        return tuple(textwrap.dedent(value).strip("\n").splitlines())
    if not (isinstance(value, list | tuple) and all(isinstance(row, str) for row in value)):
        raise ValidationError('rows of characters, such as ["#..#", "####"]', resolved(value))
    return tuple(value)


@dataclass(frozen=True)
class Edits:
    """The cells that have been set since a map was made, in chunks that its copies share."""

    chunks: Mapping[ChunkKey, bytes] = field(default_factory=dict, hash=False)
    made_from: tuple[object, list[ChunkKey]] | None = field(default=None, compare=False)
    """The `chunks` that `with_cells` copied, and the only keys at which these differ."""

    def __repr__(self) -> str:
        return repr(EditsKind().encode(self))

    def with_cells(self, layer: str, x: int, y: int, cells: Cells) -> "Edits":
        """Return a copy with a block of cells set, whose top left is at (x, y)."""
        chunks = dict(self.chunks)
        return Edits(chunks, (self.chunks, _write(chunks, layer, x, y, cells)))

    def differences(self, other: "Edits") -> list[ChunkKey]:
        """Return the chunks in which it may differ from other edits."""
        old, new = other.chunks, self.chunks
        if self.made_from and self.made_from[0] is old:
            return self.made_from[1]
        changed = [key for key, chunk in new.items() if old.get(key) is not chunk]
        return changed + sorted(old.keys() - new.keys())


def window(cells: Cells, x: int, y: int, width: int, height: int, outside: int = 0) -> Cells:
    """Return a copy of a block of cells, which may reach beyond them."""
    block = np.full((height, width), outside, np.uint32)
    part = cells[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    block[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    return block


def chunk_cells(chunk: bytes | None) -> Cells:
    if chunk is None:
        return np.full((CHUNK, CHUNK), UNCHANGED, np.uint32)
    return np.frombuffer(chunk, np.uint32).reshape(CHUNK, CHUNK).copy()


def _write(
    chunks: dict[ChunkKey, bytes], layer: str, x: int, y: int, cells: Cells
) -> list[ChunkKey]:
    """Set a block of cells, and return the keys of its chunks."""
    (height, width), keys = cells.shape, []
    for row in range(y // CHUNK, (y + height - 1) // CHUNK + 1):
        for column in range(x // CHUNK, (x + width - 1) // CHUNK + 1):
            keys.append(key := (layer, column, row))
            chunk, left, top = chunk_cells(chunks.get(key)), column * CHUNK, row * CHUNK
            part = cells[max(top - y, 0) : top + CHUNK - y, max(left - x, 0) : left + CHUNK - x]
            chunk[max(y - top, 0) :, max(x - left, 0) :][: len(part), : part.shape[1]] = part
            chunks[key] = chunk.tobytes()
    return keys


class _WrittenEdits(dict[str, list[str]]):
    """Edits as plain data, which need not be parsed again."""

    edits: Edits


class EditsKind(BulkData):
    """A file has runs by layer, such as `4 7: 2 -1 5x`: a cell, and the tiles from there on."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Edits:
        if isinstance(value, Edits):
            return value
        if isinstance(value, _WrittenEdits):
            return value.edits
        wanted, chunks = (
            'runs of tiles by layer, such as {tiles: ["4 7: 2 -1 5"]}',
            dict[ChunkKey, bytes](),
        )
        layers: Any = resolved(value) or {}
        if not (isinstance(layers, Mapping) and all(isinstance(r, list) for r in layers.values())):
            raise ValidationError(wanted, layers)
        for layer, runs in layers.items():
            for run in runs:
                if (match := _RUN.fullmatch(str(run))) is None:
                    raise ValidationError(wanted, run)
                cells = np.array([[_cell(word) for word in match[3].split()]], np.uint32)
                _write(chunks, str(layer), int(match[1]), int(match[2]), cells)
        return Edits(chunks)

    def encode(self, value: Edits) -> object:
        layers = _WrittenEdits()
        layers.edits = value
        for (layer, column, row), chunk in sorted(value.chunks.items()):
            layers.setdefault(layer, []).extend(_runs(chunk, column * CHUNK, row * CHUNK))
        return layers

    def summary(self, value: Edits) -> str:
        return f"{len(value.chunks):,} chunk{'s' * (len(value.chunks) != 1)}"

    def zero(self) -> Edits:
        return Edits()


def _cell(word: str) -> int:
    return int(word.rstrip("xyt")) + 1 + sum(_FLIP_LETTERS.get(letter, 0) for letter in word)


@lru_cache(maxsize=4096)
def _runs(chunk: bytes, left: int, top: int) -> tuple[str, ...]:
    cells = chunk_cells(chunk)
    edges = np.diff(cells != UNCHANGED, axis=1, prepend=False, append=False)
    words = {
        cell: str((cell & TILE_BITS) - 1)
        + "".join(k for k, bit in _FLIP_LETTERS.items() if cell & bit)
        for cell in np.unique(cells).tolist()
    }
    return tuple(
        f"{left + start} {top + y}: "
        + " ".join(map(words.__getitem__, cells[y, start:end].tolist()))
        for (y, start), (_, end) in np.argwhere(edges).reshape(-1, 2, 2).tolist()
    )
