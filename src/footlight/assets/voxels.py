"""Meshing an array of blocks: a quad for each exposed face, with ambient occlusion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.core.vectors import Color

# For each face: its normal, and the ways right and up as seen from outside.
_NORMALS, _RIGHT, _UP = np.array(
    [
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
        [(-1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(0, 1, 0), (1, 0, 0), (0, 0, -1)],
        [(0, -1, 0), (1, 0, 0), (0, 0, 1)],
        [(0, 0, 1), (1, 0, 0), (0, 1, 0)],
        [(0, 0, -1), (-1, 0, 0), (0, 1, 0)],
    ]
).transpose(1, 0, 2)
_TILE_OF_FACE = np.array([1, 1, 0, 2, 1, 1])
"""Indexes (top, side, bottom)."""
_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
# For each face and corner: the steps from the face's middle to the two edges that meet there.
_ACROSS = _RIGHT[:, None] * (2 * _UVS[:, :1] - 1)
_ALONG = _UP[:, None] * (1 - 2 * _UVS[:, 1:])
_CORNERS = (1 + _NORMALS[:, None] + _ACROSS + _ALONG) / 2
_DIAGONALS = np.array([(0, 1, 2, 0, 2, 3), (1, 2, 3, 1, 3, 0)])


def voxel_arrays(
    blocks: ArrayLike,
    colors: Sequence[Any] | NDArray[Any] | None,
    region: slice | tuple[slice, ...],
    tiles: Sequence[int | Sequence[int]] | None,
    atlas: tuple[int, int],
    occlusion: float,
) -> dict[str, Any]:
    """Return the arguments of the `MeshData` that `MeshData.from_voxels` describes."""
    if not 0 <= occlusion <= 1:
        raise ValueError(f"occlusion needs a number from 0 to 1, not {occlusion}")
    cells, origin = _with_border(np.asarray(blocks), region)
    solid, strides = (cells != 0).ravel(), np.array(cells.strides) // cells.itemsize
    filled = np.flatnonzero(np.pad(cells[1:-1, 1:-1, 1:-1], 1))
    ahead = filled[:, None] + _NORMALS @ strides
    exposed, face = np.nonzero(~solid[ahead])
    cell, ahead = filled[exposed], ahead[exposed, face, None]
    kinds = cells.ravel()[cell].astype(np.intp)

    across, along = (_ACROSS @ strides)[face], (_ALONG @ strides)[face]
    first, second = solid[ahead + across], solid[ahead + along]
    hidden = first.astype(np.uint8) + second + (solid[ahead + across + along] | first & second)
    # Dividing a quad along its lighter diagonal keeps the shade of one corner round.
    turned = hidden[:, 0] + hidden[:, 2] > hidden[:, 1] + hidden[:, 3]
    shade = 1 - occlusion / 3 * hidden[..., None] * (1, 1, 1, 0)
    if colors is not None:
        palette = np.array([_color(color) for color in colors]).reshape(-1, 4)
        shade *= _look_up("colors", palette, kinds)[:, None]

    uvs = np.broadcast_to(_UVS, (len(face), 4, 2))
    if tiles is not None:
        tile = _look_up("tiles", _tile_table(tiles, atlas), kinds)
        row, column = np.divmod(tile[np.arange(len(face)), _TILE_OF_FACE[face]], atlas[0])
        uvs = (uvs + np.column_stack([column, row])[:, None]) / atlas

    places = np.column_stack(np.unravel_index(cell, cells.shape)) + origin
    return {
        "positions": (places[:, None] + _CORNERS[face]).reshape(-1, 3),
        "triangles": (4 * np.arange(len(face))[:, None] + _DIAGONALS[1 * turned]).ravel(),
        "normals": _NORMALS[face].repeat(4, axis=0),
        "uvs": uvs.reshape(-1, 2),
        "colors": shade.reshape(-1, 4),
    }


def _with_border(
    blocks: NDArray[Any], region: slice | tuple[slice, ...]
) -> tuple[NDArray[Any], list[int]]:
    """Return a region with one more cell on every side, and the index of the first of those."""
    if blocks.ndim != 3 or blocks.dtype.kind not in "biu":
        found = f"{blocks.dtype} of shape {blocks.shape}"
        raise ValueError(f"blocks needs whole numbers of shape (x, y, z), not {found}")
    parts = region if isinstance(region, tuple) else (region,)
    if len(parts) > 3 or not all(isinstance(p, slice) and p.step in (None, 1) for p in parts):
        raise ValueError(f"region needs slices, such as np.s_[:16, :, :16], not {region!r}")
    taken, padding, origin = [], [], []
    for part, size in zip((*parts, *[slice(None)] * 3), blocks.shape, strict=False):
        start, stop, _ = part.indices(size)
        stop = max(start, stop)
        taken.append(slice(max(start - 1, 0), stop + 1))
        padding.append((int(start == 0), int(stop == size)))
        origin.append(start - 1)
    return np.ascontiguousarray(np.pad(blocks[tuple(taken)], padding)), origin


def _color(color: Any) -> Color:
    return Color(color) if isinstance(color, str) else Color(*color)


def _tile_table(tiles: Sequence[int | Sequence[int]], atlas: tuple[int, int]) -> NDArray[Any]:
    for tile in tiles:
        if np.shape(tile) not in ((), (3,)) or np.asarray(tile).dtype.kind not in "iu":
            raise ValueError(f"tiles needs a whole number or (top, side, bottom), not {tile!r}")
        if not 0 <= np.min(tile) <= np.max(tile) < atlas[0] * atlas[1]:
            grid = f"{atlas[0]}×{atlas[1]}"
            raise ValueError(f"tile {tile} is outside the {grid} atlas: give atlas=(columns, rows)")
    return np.array([np.broadcast_to(tile, 3) for tile in tiles], np.intp).reshape(-1, 3)


def _look_up(name: str, table: NDArray[Any], kinds: NDArray[np.intp]) -> NDArray[Any]:
    if len(missing := kinds[(kinds < 1) | (kinds > len(table))]):
        raise ValueError(f"{name} is for blocks 1 to {len(table)}, but there is a {missing[0]}")
    return table[kinds - 1]
