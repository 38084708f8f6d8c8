"""Greedy meshing of voxels: hidden faces are dropped, and the rest merged into rectangles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.core.diagnostics import ContentError, Location

VOXEL_SIZE = 0.1
FILLED = 1 << 24
MAX_STRIPS = 2_000_000
"""Rows of equal faces, which can be counted before any is stored."""
_COLOR_BITS = 25
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


@dataclass(frozen=True, eq=False)
class VoxelMatrix:
    name: str
    position: tuple[int, ...]
    cells: NDArray[np.uint32]
    """By x, y, z: 0 where empty, else FILLED + 0xRRGGBB."""

    def to_json(self) -> dict[str, Any]:
        colors, counts = np.unique(self.cells[self.cells > 0], return_counts=True)
        return {
            "name": self.name,
            "size": list(self.cells.shape),
            "position": list(self.position),
            "count": int(counts.sum()),
            "colors": {
                f"#{color - FILLED:06X}": count
                for color, count in zip(colors.tolist(), counts.tolist(), strict=True)
            },
        }


@dataclass(frozen=True, eq=False)
class Voxels:
    matrices: tuple[VoxelMatrix, ...]
    right_handed: bool
    where: Location


@dataclass(frozen=True, slots=True)
class ColorOverride:
    """Overrides for one voxel colour: another colour (0xRRGGBB), its own material, or both."""

    color: int | None = None
    material: MaterialAsset | str | None = None


def voxel_model(
    voxels: Voxels,
    material: MaterialAsset | str | None,
    overrides: Mapping[int, ColorOverride] | None = None,
    scale: float = VOXEL_SIZE,
) -> Model:
    """Return one part for each material, with the voxels' colours on its vertices."""
    overrides = overrides or {}
    materials = [None, *dict.fromkeys(p.material for p in overrides.values() if p.material)]
    # A label is a cell's colour, with its material's number above that.
    relabelled = {
        FILLED | old: FILLED
        | (old if override.color is None else override.color)
        | materials.index(override.material) << _COLOR_BITS
        for old, override in overrides.items()
    }
    found, count = [], 0
    for matrix in voxels.matrices:
        labels, origin = _relabel(matrix.cells, relabelled), np.array(matrix.position)
        if not voxels.right_handed:
            labels, origin[2] = labels[:, :, ::-1], -origin[2] - labels.shape[2]
        for axis, sign, faces in _visible_faces(labels, len(materials) > 1):
            starts, ends = _strips(faces)
            if (count := count + int(np.count_nonzero(starts))) > MAX_STRIPS:
                message = f"its surface has more than {MAX_STRIPS:,} strips of one colour"
                raise ContentError(voxels.where, "limit", message, fix="split the model")
            found.append(_corners(_rectangles(faces, starts, ends), axis, sign, origin))
    if not count:
        return Model(())
    corners, normals, labels = map(np.concatenate, zip(*found, strict=True))
    parts = []
    for number, name in enumerate(materials):
        if (chosen := labels >> _COLOR_BITS == number).any():
            mesh = _mesh(corners[chosen] * scale, normals[chosen], labels[chosen])
            parts.append(Part(mesh, name or material, where=voxels.where))
    return Model(tuple(parts))


def _strips(faces: NDArray[Any]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Mark where runs of equal faces start and end along the rows of (layer, row, column)."""
    starts, ends = faces != 0, faces != 0
    differs = faces[:, :, 1:] != faces[:, :, :-1]
    starts[:, :, 1:] &= differs
    ends[:, :, :-1] &= differs
    return starts, ends


def _rectangles(
    faces: NDArray[Any], starts: NDArray[np.bool_], ends: NDArray[np.bool_]
) -> tuple[NDArray[Any], ...]:
    """Join each strip to an equal one above; return layer, row, column, height, width, label."""
    first = np.flatnonzero(starts)
    layer, row, column = np.unravel_index(first, faces.shape)
    width = np.flatnonzero(ends) - first + 1
    runs = np.stack([row, faces[starts], width, column, layer])
    row, label, width, column, layer = runs = runs[:, np.lexsort(runs)]
    begins = np.ones(len(row), bool)
    begins[1:] = (np.diff(row) != 1) | np.diff(runs[1:]).any(axis=0)
    tops = np.flatnonzero(begins)
    height = np.diff(tops, append=len(row))
    return layer[tops], row[tops], column[tops], height, width[tops], label[tops]


def _relabel(cells: NDArray[np.uint32], labels: Mapping[int, int]) -> NDArray[Any]:
    if not labels:
        return cells
    old, new = np.array(sorted(labels.items())).T
    # Most cells are empty, and most labels fit 32 bits.
    filled, result = cells != 0, cells.astype(np.int64 if new.max() >> 32 else np.uint32)
    nearest = np.minimum(np.searchsorted(old, given := cells[filled]), len(old) - 1)
    result[filled] = np.where(old[nearest] == given, new[nearest], given)
    return result


def _visible_faces(labels: NDArray[Any], mixed: bool) -> Iterator[tuple[int, int, NDArray[Any]]]:
    """Yield each direction with its faces' labels, by that axis and then the next two."""
    if not labels.size:
        return
    for axis in range(3):
        turned = np.ascontiguousarray(labels.transpose(axis, (axis + 1) % 3, (axis + 2) % 3))
        for sign, own, beyond in (1, np.s_[:-1], np.s_[1:]), (-1, np.s_[1:], np.s_[:-1]):
            hidden = turned[beyond] != 0
            if mixed:
                # Another material may be translucent, so it hides only faces of the same material.
                theirs = turned[beyond] >> _COLOR_BITS
                hidden &= (theirs == 0) | (theirs == turned[own] >> _COLOR_BITS)
            faces = turned.copy()
            faces[own][hidden] = 0
            yield axis, sign, faces


def _corners(
    rectangles: tuple[NDArray[Any], ...], axis: int, sign: int, origin: NDArray[Any]
) -> tuple[NDArray[Any], ...]:
    layer, row, column, height, width, label = rectangles
    square = _SQUARE[::sign]
    corners = np.empty((len(layer), 4, 3), np.float32)
    corners[..., axis] = layer[:, None] + (sign > 0)
    corners[..., (axis + 1) % 3] = row[:, None] + height[:, None] * square[:, 0]
    corners[..., (axis + 2) % 3] = column[:, None] + width[:, None] * square[:, 1]
    normals = np.zeros((len(layer), 3), np.float32)
    normals[:, axis] = sign
    return corners + origin.astype(np.float32), normals, label


def _mesh(corners: NDArray[Any], normals: NDArray[Any], labels: NDArray[Any]) -> MeshData:
    colors = (labels[:, None] >> np.array([16, 8, 0]) & 0xFF) / 255
    return MeshData(
        corners.reshape(-1, 3),
        (4 * np.arange(len(corners))[:, None] + [0, 1, 2, 0, 2, 3]).ravel(),
        normals=np.repeat(normals, 4, axis=0),
        colors=np.repeat(colors.astype(np.float32), 4, axis=0),
    )
