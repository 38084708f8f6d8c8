"""Triangulating polygons, as fans or by ear clipping."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from footlight.core.diagnostics import ContentError, Location
from footlight.core.matrices import Matrix

MAX_CONCAVE_CORNERS = 1024
"""Clipping ears takes quadratic time, so a concave face with more corners is refused."""
Indices = NDArray[np.intp]


def by_size(sizes: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Yield the numbers of the polygons of each size, and a row of corner numbers for each."""
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes):
        faces = np.flatnonzero(sizes == size)
        yield faces, starts[faces, None] + np.arange(size)


def triangulate(
    positions: Matrix, vertices: Indices, sizes: Indices, locate: Callable[[int], Location]
) -> Indices:
    """Return rows of three places in `vertices`, which lists the corners of each polygon in turn.

    `locate` gives the place of a polygon by its number. Those of under three corners are dropped.
    """
    triangles = [np.zeros((0, 3), np.intp)]
    for faces, corners in by_size(sizes):
        if (size := corners.shape[1]) <= 3:
            triangles += [corners] * (size == 3)
            continue
        points = positions[vertices[corners]]
        facing = normals(points)
        concave = fans_fold(points, facing)
        fan = [(0, corner, corner + 1) for corner in range(1, size - 1)]
        triangles.append(corners[~concave][:, fan].reshape(-1, 3))
        for face in np.flatnonzero(concave):
            if size > MAX_CONCAVE_CORNERS:
                message = f"a concave face has over {MAX_CONCAVE_CORNERS} corners"
                where = locate(int(faces[face]))
                raise ContentError(where, "limit", message, fix="export it as triangles")
            triangles.append(corners[face][np.array(clip_ears(points[face], facing[face]))])
    return np.concatenate(triangles)


def normals(polygons: Matrix) -> Matrix:
    """Return the normals, by area, of polygons of shape (count, corners, 3)."""
    spokes = polygons - polygons[:, :1]
    return np.asarray(np.cross(spokes[:, :-1], spokes[:, 1:]).sum(axis=1))


def fans_fold(polygons: Matrix, facing: Matrix) -> NDArray[np.bool_]:
    """Tell for each polygon whether a fan from its first corner would fold over itself."""
    spokes = polygons[:, 1:] - polygons[:, :1]
    areas = np.einsum("pcx,px->pc", np.cross(spokes[:, :-1], spokes[:, 1:]), facing)
    return np.asarray(areas.min(axis=1) < -1e-6 * areas.max(axis=1))


def clip_ears(polygon: Matrix, facing: Matrix) -> list[tuple[int, int, int]]:
    """Return the corners of triangles that cover a polygon, concave or not."""
    axis = int(np.abs(facing).argmax())
    across = polygon[:, (axis + 1) % 3] + 1j * polygon[:, (axis + 2) % 3] * np.sign(facing[axis])
    left, triangles = list(range(len(polygon))), []
    at = 0
    # A polygon that crosses itself may run out of ears; the rest of it is then a fan.
    for _ in range(8 * len(left)):
        if len(left) == 3:
            break
        at %= len(left)
        ear = left[at - 1], left[at], left[(at + 1) % len(left)]
        corners = across[list(ear)]
        edges = (corners[[1, 2, 0]] - corners).conj()
        offsets = across[left][:, None] - corners
        covered = ((edges * offsets).imag >= 0).all(axis=1) & offsets.all(axis=1)
        if (edges[0] * edges[1].conj()).imag >= 0 and not covered.any():
            triangles.append(ear)
            del left[at]
        else:
            at += 1
    return triangles + [(left[0], left[n], left[n + 1]) for n in range(1, len(left) - 1)]
