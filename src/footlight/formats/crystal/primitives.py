"""Generated geometry: boxes, spheres and normals, vertex for vertex as Crystal Space makes them."""

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.importing import distinct_rows
from footlight.core.matrices import Matrix
from footlight.formats.crystal.definitions import GenmeshData, Indices

MAX_RIM_VERTICES = 1024
BOX_CORNERS = "010 011 111 110 001 101 100 000"
BOX_UVS = "00 01 10 00 00 10 10 00 10 10 11 00 01 11 11 01 11 10 11 01 00 01 11 01"
BOX_QUADS = (
    (0, 9, 18, 21),
    (3, 6, 10, 1),
    (4, 2, 22, 12),
    (7, 5, 13, 15),
    (11, 8, 16, 19),
    (23, 20, 17, 14),
)


def unit(vectors: Matrix) -> Matrix:
    """Return rows scaled to length 1; zero stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.asarray(vectors / np.where(lengths == 0, 1, lengths))


def black(count: int) -> Matrix:
    return np.tile([0.0, 0.0, 0.0, 1.0], (count, 1))


def box(low: ArrayLike, high: ArrayLike) -> GenmeshData:
    positions = np.where(_digits(BOX_CORNERS).repeat(3, axis=0), high, low).astype(np.float64)
    triangles = np.array(BOX_QUADS, np.int64)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return GenmeshData(positions, _digits(BOX_UVS), unit(positions), black(24), triangles)


def sphere(
    radii: ArrayLike,
    center: ArrayLike,
    rim: int,
    *,
    cylindrical: bool = False,
    top_only: bool = False,
    inside_out: bool = False,
) -> GenmeshData:
    rings, columns = rim // 2, rim + cylindrical
    sides = (1,) if top_only else (1, -1)
    ring, column, side = (
        np.concatenate([equator.ravel(), further.ravel()])
        for equator, further in zip(
            np.meshgrid(0, range(columns), 1, indexing="ij"),
            np.meshgrid(np.arange(1, rings), range(columns), sides, indexing="ij"),
            strict=True,
        )
    )
    rise, turn = ring * np.pi / rim, column * 2 * np.pi / rim
    points = np.column_stack(
        [np.cos(rise) * np.cos(turn), side * np.sin(rise), np.cos(rise) * np.sin(turn)]
    )
    if cylindrical:
        v = np.where(ring == 0, 0.5, 0.5 - side * ((ring + rings) / rim - 0.5))
        uvs = np.column_stack([column / rim, v])
    else:
        uvs = 0.5 + (0.5 - ring / rim)[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    pole = len(points)
    points = np.vstack([points, [(0, s, 0) for s in sides]]) * np.asarray(radii)
    uvs = np.vstack([uvs, [(0.5, 0.5 - 0.5 * s * cylindrical) for s in sides]])

    # Vertex numbers by ring, column and half. Both halves share the equator.
    equator = np.arange(columns).repeat(len(sides))
    numbers = np.append(equator, np.arange(columns, pole)).reshape(rings, columns, len(sides))
    here, beside = numbers[:, :rim], numbers[:, (np.arange(rim) + 1) % columns]
    pj, pk, nj, nk = here[:-1], beside[:-1], here[1:], beside[1:]
    bands = [np.stack([nj, nk, pj, nk, pk, pj], axis=-1)[:, :, 0]]
    fans = [np.column_stack([beside[-1, :, 0], here[-1, :, 0], np.full(rim, pole)])]
    if not top_only:
        bands.append(np.stack([pj, nk, nj, pj, pk, nk], axis=-1)[:, :, 1])
        fans.append(np.column_stack([np.full(rim, pole + 1), here[-1, :, 1], beside[-1, :, 1]]))
    triangles = np.vstack([np.concatenate(bands, axis=-1).reshape(-1, 3), *fans])
    triangles = triangles[:, ::-1] if inside_out else triangles
    return GenmeshData(
        points + np.asarray(center), uvs, unit(points), black(len(points)), triangles
    )


def automatic_normals(positions: Matrix, triangles: Indices, *, compress: bool = True) -> Matrix:
    """Return the unweighted mean of the triangles' unit normals at each vertex."""
    count = len(positions)
    shared = distinct_rows(np.round(positions * 1e6))[1] if compress else np.arange(count)
    a, b, c = (positions[corner] for corner in triangles.T)
    faces, corners = unit(np.cross(b - a, c - a)).repeat(3, axis=0), shared[triangles.ravel()]
    sums = np.column_stack([np.bincount(corners, axis, count) for axis in faces.T])
    sums[np.bincount(corners, minlength=count) == 0] = (1, 0, 0)
    return unit(sums.astype(np.float64))[shared]


def _digits(words: str) -> Matrix:
    return np.array([[float(digit) for digit in word] for word in words.split()])
