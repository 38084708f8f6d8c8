"""Qubicle's `.qb` files: named boxes of coloured voxels."""

import math

import numpy as np
from numpy.typing import NDArray

from footlight.assets.binary import BinaryReader
from footlight.assets.voxel_model import FILLED, VoxelMatrix, Voxels
from footlight.core.diagnostics import ContentError, Diagnostics, Location

MAX_VOXELS = 1 << 25
"""In all the boxes of a file, empty cells included."""
MAX_SIDE = 4096
MAX_MATRICES = 4096
_RUN, _NEXT_SLICE = 2, 6


def parse_qubicle(data: bytes, where: Location, report: Diagnostics) -> Voxels:
    reader = BinaryReader(data, where)
    _, bgra, right_handed, packed, _, count = reader.array("<u4", 6, "the header").tolist()
    if max(bgra, right_handed, packed) > 1:
        raise reader.error("is not a Qubicle binary file")
    matrices: list[VoxelMatrix] = []
    total = 0
    for _ in range(count):
        if not reader.left:
            message = f"holds {len(matrices)} of the {count} matrices that its header promises"
            report.warning(where, "truncated", message, fix="export it again")
            break
        length = int(reader.array("u1", 1, "a matrix")[0])
        name = reader.array("u1", length, "a matrix's name").tobytes().decode("utf-8", "replace")
        what = f"matrix {name!r}"
        size = reader.array("<u4", 3, what).tolist()
        position = tuple(reader.array("<i4", 3, what).tolist())
        total += math.prod(size)
        if total > MAX_VOXELS or max(size) > MAX_SIDE or len(matrices) == MAX_MATRICES:
            message = (
                f"{what} is {'×'.join(map(str, size))}; the limits are {MAX_SIDE} on a side, "
                f"and {MAX_VOXELS:,} cells and {MAX_MATRICES} matrices in a file"
            )
            raise ContentError(where, "limit", message, fix="crop or split the model")
        words = (
            _unpack(reader, size, what) if packed else reader.array("<u4", math.prod(size), what)
        )
        colors = words & 0xFFFFFF if bgra else words.byteswap() >> 8
        cells = np.where(words >> 24, colors | FILLED, 0).astype(np.uint32)
        matrices.append(VoxelMatrix(name, position, cells.reshape(size[::-1]).T))
    return Voxels(tuple(matrices), bool(right_handed), where)


def _unpack(reader: BinaryReader, size: list[int], what: str) -> NDArray[np.uint32]:
    area = size[0] * size[1]
    words = np.frombuffer(reader.data, "<u4", reader.left // 4, reader.offset)
    at = 0
    cells = np.zeros((size[2], area), np.uint32)
    try:
        for layer in cells:
            filled = 0
            while (word := words.item(at)) != _NEXT_SLICE:
                run = 1
                if word == _RUN:
                    run, word = words.item(at + 1), words.item(at + 2)
                    at += 2
                if filled + run > area:
                    raise reader.error(f"a slice of {what} holds more than its {area} voxels")
                layer[filled : filled + run] = word
                filled, at = filled + run, at + 1
            at += 1
    except IndexError:
        raise reader.truncated(what) from None
    reader.offset += 4 * at
    return cells.ravel()
