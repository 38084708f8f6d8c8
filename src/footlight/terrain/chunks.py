"""One chunk's triangles, and the small textures of its normals and its layers' weights."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.image import Image
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.core.matrices import Floats, Matrix
from footlight.terrain.ground import Ground, resample, unit_normals
from footlight.terrain.material import LayerMaterial
from footlight.terrain.quadtree import Node

TEXELS_PER_CELL = 4
FINEST_TEXELS_PER_CELL = 8
"""For a weight map that is much finer than the heights."""
SKIRT_LEVELS = 4
"""A neighbour is at most this much coarser, given the limits on errors in `Quadtree.cut`."""


def chunk_samples(ground: Ground, node: Node) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows and the columns of a chunk's vertices."""
    (top, bottom, left, right), stride = node.region(), 1 << node.level
    bottom, right = min(bottom, ground.cells[0]), min(right, ground.cells[1])
    rows, columns = np.arange(top, bottom + stride, stride), np.arange(left, right + stride, stride)
    return np.minimum(rows, bottom).astype(np.intp), np.minimum(columns, right).astype(np.intp)


def grid_points(ground: Ground, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Matrix:
    points = np.empty((len(rows), len(columns), 3))
    points[..., 0], points[..., 2] = ground.from_grid(rows[:, None], columns)
    points[..., 1] = ground.heights[rows[:, None], columns]
    points[..., 1] *= ground.size.y
    return points.reshape(-1, 3)


@lru_cache(maxsize=16)
def grid_triangles(rows: int, columns: int) -> NDArray[np.uint32]:
    """Return the triangles over so many vertices, with the diagonal that `Ground.height` has."""
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (corners + (0, columns, columns + 1, 0, columns + 1, 1)).reshape(-1, 3).astype(np.uint32)


def chunk_model(ground: Ground, node: Node, material: LayerMaterial) -> Model:
    rows, columns = chunk_samples(ground, node)
    step = texel_size(ground, node.level)
    normals, weights = _surface(ground, rows, columns, step)
    down, across = (rows - rows[0]) / step, (columns - columns[0]) / step
    nearest = np.ceil(down).astype(int)[:, None], np.ceil(across).astype(int)
    uvs = np.empty((len(rows), len(columns), 2))
    uvs[..., 0], uvs[..., 1] = across + 0.5, down[:, None] + 0.5
    points, triangles = grid_points(ground, rows, columns), [grid_triangles(*uvs.shape[:2])]
    order, floors = [np.arange(len(points))], []
    for edge, floor in _skirts(ground, rows, columns, node.level):
        below = np.arange(len(edge)) + sum(map(len, order))
        quads = edge[:-1], edge[1:], below[1:], edge[:-1], below[1:], below[:-1]
        triangles.append(np.array(quads, np.uint32).T.reshape(-1, 3))
        order.append(edge)
        floors += floor.tolist()
    vertices = np.concatenate(order)
    points = points[vertices]
    points[len(order[0]) :, 1] = floors
    mesh = MeshData(
        points,
        np.concatenate(triangles),
        normals=normals[:, *nearest].reshape(3, -1).T[vertices],
        uvs=(uvs / normals.shape[:0:-1]).reshape(-1, 2)[vertices],
        # For what cannot run the material's hook, such as rays.
        colors=(weights[:, *nearest].reshape(len(weights), -1).T @ material.colors)[vertices],
    )
    return Model((Part(mesh, material.for_chunk(_packed(normals, weights))),))


def texel_size(ground: Ground, level: int) -> float:
    """Return how many of the finest cells lie between a chunk's texels: a power of two."""
    finest = 2.0 ** -math.ceil(math.log2(max(1, *ground.paint_scale)) - 0.01)
    return max(2.0**level / (TEXELS_PER_CELL if level else FINEST_TEXELS_PER_CELL), finest)


def _skirts(
    ground: Ground, rows: NDArray[np.intp], columns: NDArray[np.intp], level: int
) -> Iterator[tuple[NDArray[np.intp], Matrix]]:
    """Yield the vertices of each edge that has a neighbour, clockwise, and how low its skirt is."""
    numbers = np.arange(len(rows) * len(columns)).reshape(len(rows), -1)
    block = ground.heights[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    overlap = max(ground.dx, ground.dz) * 2**level / 16
    for inner, edge, line, samples, way in (
        (rows[0] > 0, numbers[0], block[0], columns, 1),
        (columns[-1] < ground.cells[1], numbers[:, -1], block[:, -1], rows, 1),
        (rows[-1] < ground.cells[0], numbers[-1], block[-1], columns, -1),
        (columns[0] > 0, numbers[:, 0], block[:, 0], rows, -1),
    ):
        if inner:
            floor = _lowest_edge(line, samples - samples[0]) * ground.size.y - overlap
            yield edge[::way], floor[::way]


def _lowest_edge(line: Floats, samples: NDArray[np.intp]) -> Matrix:
    """Return heights at these samples of a line that lie below any neighbour's edge."""
    dips = np.minimum.reduceat(line, samples)
    lowest = np.minimum(dips, np.append(dips[0], dips[:-1]))
    for stride in (2**n for n in range(1, SKIRT_LEVELS + 1)):
        coarse = np.append(samples[:-1:stride], samples[-1])
        lowest = np.minimum(lowest, np.interp(samples, coarse, line[coarse]))
    return np.asarray(lowest)


def _surface(
    ground: Ground, rows: NDArray[np.intp], columns: NDArray[np.intp], step: float
) -> tuple[Floats, Floats]:
    """Return the normals and the weights at a chunk's texels, with the channels first."""
    reach = round(max(1 / step, 1))
    v, u = (
        np.clip(at[0] + step * np.arange(-reach, math.ceil(np.ptp(at) / step) + reach + 1), 0, end)
        for at, end in zip((rows, columns), ground.cells, strict=True)
    )
    heights = resample(ground.heights, v, u) * ground.size.y
    before, own, after = slice(-2 * reach), slice(reach, -reach), slice(2 * reach, None)
    along_x = (heights[own, after] - heights[own, before]) / np.float32(
        (u[after] - u[before]) * ground.dx
    )
    along_z = heights[after, own] - heights[before, own]
    along_z /= ((v[after] - v[before]) * ground.dz).astype(np.float32)[:, None]
    normals, paint = np.array(unit_normals(along_x, along_z)), None
    if ground.paint is not None:
        down, across = ground.paint_scale
        paint = resample(ground.paint, v[own] * down, u[own] * across)
    return normals, ground.mix(heights[own, own], normals[1], paint)


def _packed(normals: Floats, weights: Floats) -> Image:
    """Return an array texture whose channels are the normal, and then each layer's weight."""
    channels: list[Any] = [*(normals * 127 + 128.5), *(weights * 255 + 0.5)]
    pixels = np.zeros((-(-len(channels) // 4), *normals.shape[1:], 4), np.uint8)
    for number, channel in enumerate(channels):
        pixels[number // 4, ..., number % 4] = channel
    return Image(pixels, "array")
