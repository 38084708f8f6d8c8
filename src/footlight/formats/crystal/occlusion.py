"""Exact shadow rays from a point light, in time near linear in the points and triangles.

All rays share an origin, so the search is two-dimensional. The points are projected onto the six
faces of a cube around the light and sorted there into rows of equal count. Each triangle is then
tested only against the span of each row that its projection covers.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix

Indices = NDArray[np.intp]

# Shadow bias: a point this near a triangle's plane, relative to its ray's length, is lit.
CONTACT_BIAS = 1e-5
EPSILON = 1e-9
# Pairs tested at once: few enough that their arrays stay in the processor's cache.
BATCH = 1 << 14


class Occluders:
    """Triangles, of shape (n, 3, 3), whose normal (b - a) × (c - a) points out of their front."""

    def __init__(self, triangles: Matrix) -> None:
        # By corner, axis and triangle, so that arithmetic runs over contiguous memory.
        self._corners = np.ascontiguousarray(triangles.transpose(1, 2, 0))
        a, b, c = self._corners
        self._normals = _cross(b - a, c - a)
        self._offsets = _dot(self._normals, a)
        self._low, self._high = self._corners.min(axis=0), self._corners.max(axis=0)

    def occluded(self, light: Matrix, points: Matrix) -> NDArray[np.bool_]:
        """Tell for each point whether a triangle that faces away from the light is in between."""
        occluded = np.zeros(len(points), bool)
        if not len(points):
            return occluded
        rays = np.ascontiguousarray((points - light).T)
        low, high = np.minimum(rays.min(axis=1), 0), np.maximum(rays.max(axis=1), 0)
        wanted = self._offsets > _dot(self._normals, light)
        for axis in range(3):
            wanted &= self._high[axis] >= light[axis] + low[axis]
            wanted &= self._low[axis] <= light[axis] + high[axis]
        corners = self._corners.compress(wanted, axis=2) - light[:, None]
        x, y, z = np.abs(rays)
        main = np.where((x >= y) & (x >= z), 0, np.where(y >= z, 1, 2))
        for axis in range(3):
            order = [(axis + 1) % 3, (axis + 2) % 3, axis]
            across, down, ahead = (corners[:, index] for index in order)
            for sign in (1.0, -1.0):
                chosen = np.flatnonzero((main == axis) & (sign * rays[axis] > 0))
                if not len(chosen):
                    continue
                depth = sign * ahead
                outside = (across > depth).all(0) | (-across > depth).all(0)
                outside |= (down > depth).all(0) | (-down > depth).all(0)
                # A half turn, not a reflection, to preserve the winding order.
                turn = np.array([[sign], [1.0], [sign]])
                near = corners.compress(~outside, axis=2)[:, order] * turn
                occluded[chosen] = _occluded_on_face(near, rays.take(chosen, axis=1)[order] * turn)
        return occluded


def _occluded_on_face(corners: Matrix, rays: Matrix) -> NDArray[np.bool_]:
    """Test rays that leave the cube through its +Z face."""
    u, v, depth = rays[0] / rays[2], rays[1] / rays[2], rays[2]
    width = math.isqrt(len(u)) + 1
    by_v = np.argsort(v)
    floors = v[by_v[::width]]
    ceilings = np.append(floors[1:], v[by_v[-1]])
    # u lies within ±1, so one sorted key holds both the row and the place in it.
    keys = np.arange(len(u)) // width * 4 + u[by_v]
    by_key = np.argsort(keys)
    keys, order = keys[by_key], by_v[by_key]
    u, v, depth = u[order], v[order], depth[order]

    ahead = (corners[:, 2] > 0).all(axis=0)
    heights = corners[:, 1] / np.where(ahead, np.maximum(corners[:, 2], 1e-200), 1)
    first = np.searchsorted(ceilings, np.where(ahead, heights.min(axis=0) - EPSILON, -2))
    rows = (
        np.searchsorted(floors, np.where(ahead, heights.max(axis=0) + EPSILON, 2), "right") - first
    )
    a, b, c = corners
    edges = np.array([_cross(a, b), _cross(b, c), _cross(c, a)])
    normals = edges.sum(axis=0)
    volumes, margins = _dot(edges[0], c), CONTACT_BIAS * np.sqrt(_dot(normals, normals))

    occluded = np.zeros(len(u), bool)
    for triangles, row in _expanded(first, rows):
        planes = edges.take(triangles, axis=2)
        left, right = _interval(planes, floors[row], ceilings[row])
        start = np.searchsorted(keys, row * 4 + left)
        counts = np.searchsorted(keys, row * 4 + right, "right") - start
        for spans, ray in _expanded(start, counts):
            unknown = ~occluded[ray]
            triangle, ray = triangles[spans[unknown]], ray[unknown]
            x, y, z = normals.take(triangle, axis=1)
            total = x * u[ray] + y * v[ray] + z
            behind = (total - margins[triangle]) * depth[ray] > volumes[triangle]
            triangle, ray, total = triangle[behind], ray[behind], total[behind]
            planes = edges.take(triangle, axis=2)
            sides = planes[:, 0] * u[ray] + planes[:, 1] * v[ray] + planes[:, 2]
            occluded[ray[sides.min(axis=0) >= -EPSILON * total]] = True
    result = np.empty_like(occluded)
    result[order] = occluded
    return result


def _interval(planes: Matrix, floor: Matrix, ceiling: Matrix) -> tuple[Matrix, Matrix]:
    """Return bounds on the u where, for some v of the row, three edges have a·u + b·v + c ≥ 0."""
    a, b, c = planes.swapaxes(0, 1)
    rest = np.maximum(b * floor, b * ceiling) + c + EPSILON * np.abs(planes).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        crossing = -rest / a
    left = np.where(a > 0, crossing, np.where((a == 0) & (rest < 0), 2, -2)).max(axis=0)
    right = np.where(a < 0, crossing, 2).min(axis=0)
    return np.clip(left, -1.5, 1.5), np.clip(right, -1.5, 1.5)


def _expanded(starts: Indices, counts: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Yield, in batches, each number of each range together with the index of its range."""
    filled = np.flatnonzero(counts > 0)
    batches = np.cumsum(counts[filled]) // BATCH
    for ranges in np.split(filled, np.flatnonzero(np.diff(batches)) + 1):
        sizes = counts[ranges]
        shifts = starts[ranges] - (np.cumsum(sizes) - sizes)
        yield ranges.repeat(sizes), np.arange(sizes.sum()) + shifts.repeat(sizes)


def _cross(p: Matrix, q: Matrix) -> Matrix:
    return np.array([p[i - 2] * q[i - 1] - p[i - 1] * q[i - 2] for i in range(3)])


def _dot(p: Matrix, q: Matrix) -> Matrix:
    return np.asarray(p[0] * q[0] + p[1] * q[1] + p[2] * q[2])
