"""Simplifying a mesh: what each attribute adds to the error, for the collapses of simplify.c."""

import hashlib
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.mesh import Morph
from footlight.core import _native
from footlight.core.disk_cache import DiskCache
from footlight.core.matrices import Floats

ALGORITHM_VERSION = 2
"""Part of the cache's keys: raise it whenever simplify.c would give other results."""
GRID = 2.0**-20
"""Values are snapped to this share of the mesh's size, to weld seams that rounding has split."""
SHADING_WEIGHTS = {"normal": 2.0, "color": 2.0, "tangent": 0.25}
"""How plainly a change in each one shows, as found by comparing pictures. Others have 1."""
JOINT_LEVER = 0.1
"""How far apart two joints would put one vertex, as a share of the mesh's size."""
ERROR_MARGIN = 2.0
"""Errors are measured at samples, and between those the surface can be further off."""
MORPH_BLENDS = 4
MAX_WIDTH = 64
MIN_CACHED_TRIANGLES = 4096
"""Fewer are simplified about as quickly as a file is written."""
LEVEL_HEADER = struct.Struct("=fI")
"""In the cache: a level's error, and the size in bytes of the indices that follow."""


@dataclass(frozen=True, slots=True, eq=False)
class SimplifiedLevel:
    triangles: NDArray[np.uint32]
    """Over the original vertices."""
    error: float
    """How far the surface, its textures or its shading have moved, in the mesh's units."""
    longest_edge: float


class _Rows(NamedTuple):
    """The arguments of `_native.simplify`; simplify.c shows the layout."""

    values: bytes
    welded: int
    lengths: int
    width: int


def simplify(
    attributes: Mapping[str, Floats],
    triangles: NDArray[np.uint32],
    morphs: Sequence[Morph] = (),
    cache: DiskCache | None = None,
) -> tuple[SimplifiedLevel, ...]:
    """Return ever coarser levels, each with about half the triangles; none if nothing can go.

    Open borders stay as they are, and seams stay closed.
    """
    is_used = np.zeros(len(attributes["position"]), bool)
    is_used[triangles] = True
    used = np.flatnonzero(is_used).astype(np.uint32)
    own = {name: values[used] for name, values in attributes.items()}
    positions = own.pop("position").astype(np.float64)
    if not len(used) or not (size := float(np.ptp(positions, axis=0).max())):
        return ()
    positions = (positions - positions.min(axis=0)) / size
    local = (np.cumsum(is_used, dtype=np.uint32) - np.uint32(1))[triangles]
    # A morph may hold anything, and huge attributes overflow; such rows are never collapsed.
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = [blend / size for blend in _blends([m.positions for m in morphs], used)]
        turns = _blends([m.normals for m in morphs if m.normals is not None], used)
        rows = _rows(positions, local, own, offsets, turns)
    if rows.width > MAX_WIDTH:
        return ()
    levels = []
    for error, data in _collapse(
        rows, local, cache if len(local) >= MIN_CACHED_TRIANGLES else None
    ):
        indices = np.frombuffer(data, np.uint32).reshape(-1, 3)
        edge = float(_edge_lengths(positions, indices).max())
        levels.append(
            SimplifiedLevel(used[indices], (error + GRID) * ERROR_MARGIN * size, edge * size)
        )
    return tuple(levels)


def _collapse(
    rows: _Rows, triangles: NDArray[np.uint32], cache: DiskCache | None
) -> list[tuple[float, bytes]]:
    values, columns = rows.values, (rows.welded, rows.lengths, rows.width)
    if cache is None:
        return _native.simplify(values, triangles, *columns)
    digest = hashlib.sha256(repr((ALGORITHM_VERSION, len(values), columns)).encode())
    digest.update(values)
    digest.update(triangles.data)
    if (stored := cache.get(digest.hexdigest())) is not None:
        return list(_unpack(stored))
    levels = _native.simplify(values, triangles, *columns)
    packed = (LEVEL_HEADER.pack(error, len(indices)) + indices for error, indices in levels)
    cache.put(digest.hexdigest(), b"".join(packed))
    return levels


def _unpack(stored: bytes) -> Iterator[tuple[float, bytes]]:
    end = 0
    while end < len(stored):
        error, size = LEVEL_HEADER.unpack_from(stored, end)
        end += LEVEL_HEADER.size + size
        yield error, stored[end - size : end]


def _rows(
    positions: NDArray[np.float64],
    triangles: NDArray[np.uint32],
    attributes: dict[str, Floats],
    morph_offsets: list[Floats],
    morph_normals: list[Floats],
) -> _Rows:
    welded: list[NDArray[np.floating]] = [positions, *morph_offsets]
    if {"joints", "weights"} <= attributes.keys():
        welded.append(_skin_offsets(attributes.pop("joints"), attributes.pop("weights")))
    uvs, shading = [], [SHADING_WEIGHTS["normal"] * turn for turn in morph_normals]
    for name, values in sorted(attributes.items()):
        if name.rstrip("0123456789") == "uv":
            uvs.append((values - values.min(axis=0)) * _uv_scale(positions, values, triangles))
        else:
            shading.append(values * SHADING_WEIGHTS.get(name, 1.0))
    values = np.concatenate([*welded, *uvs, *shading], axis=1, dtype=np.float32)
    values = np.rint(values / GRID) * GRID + 0.0  # Adding 0 makes -0 and 0 the same bits.
    ends = np.cumsum([sum(each.shape[1] for each in group) for group in (welded, uvs, shading)])
    return _Rows(values.tobytes(), *ends.tolist())


def _uv_scale(positions: NDArray[np.float64], uvs: Floats, triangles: NDArray[np.uint32]) -> float:
    """Return the length on the surface of one unit of texture coordinates."""
    some = triangles[:: len(triangles) // 4096 + 1]
    lengths = [_edge_lengths(values, some).sum(dtype=float) for values in (positions, uvs)]
    # Coordinates that pick colours from a palette hardly change along an edge.
    return min(float(lengths[0] / lengths[1]), 16.0) if lengths[1] else 16.0


def _edge_lengths(
    points: NDArray[np.floating], triangles: NDArray[np.uint32]
) -> NDArray[np.floating]:
    corners = points[triangles]
    return np.asarray(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2))


def _skin_offsets(joints: Floats, weights: Floats) -> Floats:
    """Return where a pose puts each vertex, in which each joint has moved its own way."""
    angles = joints[..., None] * np.array([2.399963, 1.0], np.float32)
    ways = np.concatenate([np.cos(angles), np.sin(angles)], axis=2)
    return np.asarray(np.einsum("vj,vjk->vk", weights, ways) * (JOINT_LEVER / 2), np.float32)


def _blends(targets: Sequence[Floats], used: NDArray[np.uint32]) -> list[Floats]:
    """Return a few mixtures of morph targets, which between them show what each one does."""
    if len(targets) <= MORPH_BLENDS:
        return [np.asarray(target, np.float32)[used] for target in targets]
    # Unlike signs, weights from a continuum do not let two opposite targets cancel everywhere.
    weights = np.random.default_rng(0).normal(size=(len(targets), MORPH_BLENDS, 1, 1))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    blends = np.zeros((MORPH_BLENDS, len(used), 3), np.float32)
    for weight, target in zip(weights.astype(np.float32), targets, strict=True):
        blends += weight * np.asarray(target, np.float32)[used]
    return list(blends)
