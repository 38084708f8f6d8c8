"""The convex pieces that a 2D body is made of."""

import math

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.components import Body2D
from footlight.physics.dim2.geometry import SKIN, Convex, area, hull
from footlight.physics.fitting import THINNEST, Geometry


def pieces(component: Body2D, geometry: Geometry, stretch: Matrix) -> list[Convex]:
    """Return its shape in its own axes, after a 2×2 scale and shear."""
    boxed = component.type == "character"
    if (component.points or component.shape == "hull") and not boxed:
        corners = np.array(component.points) if component.points else geometry.points[:, :2]
        return [polygon(corners, stretch)]
    fitted = component.shape == "box" and component.size is None and component.center is None
    merged = fitted and geometry.source is None and component.type in ("static", "kinematic")
    if merged and (found := _silhouette(geometry, stretch)):
        return found
    (a, b), (c, d) = stretch.tolist()
    width, height = geometry.size[:2].tolist() if component.size is None else component.size
    x, y = geometry.center[:2].tolist() if component.center is None else component.center
    center = complex(a * x + b * y, c * x + d * y)
    size = abs(width) * math.hypot(a, c), abs(height) * math.hypot(b, d)
    return [primitive("box" if boxed else component.shape, *size, center)]


def primitive(kind: str, width: float, height: float, center: complex) -> Convex:
    across, up = max(width, THINNEST) / 2, max(height, THINNEST) / 2
    if kind == "box":
        signs = (-1, -1), (1, -1), (1, 1), (-1, 1)
        box = [center + complex(i * across, j * up) for i, j in signs]
        return Convex(box, [-1j, 1, 1j, -1], SKIN)
    if kind == "capsule" and up > across:
        return Convex.of([center - (up - across) * 1j, center + (up - across) * 1j], across)
    return Convex([center], [], max(across, up))


def polygon(points: Matrix, stretch: Matrix) -> Convex:
    """Return the hull of (n, 2) points, after a 2×2 scale and shear."""
    corners = hull(complex(x, y) for x, y in (points @ stretch.T).tolist())
    if area(corners) < SKIN * SKIN:
        # Points in one line would have no area, and so no centre of mass.
        reach = max(THINNEST / 2, 1e-9 * max(map(abs, corners)))
        corners = hull(point + side * reach for point in corners for side in (1, 1j, -1, -1j))
    return Convex.of(corners, SKIN)


def _silhouette(geometry: Geometry, stretch: Matrix) -> list[Convex]:
    """Return polygons that cover the triangles as seen along Z, one to each convex patch."""
    # Rounded, so that the front and the back of a box give one polygon.
    points = (geometry.points[:, :2] @ stretch.T).round(7) @ [1, 1j]
    a, b, c = points[geometry.triangles].T
    areas = ((b - a).conj() * (c - a)).imag / 2
    # A face that is seen edge on covers nothing.
    seen = np.abs(areas) > SKIN / 10 * np.maximum(np.abs(b - a), np.abs(c - a))
    flat = points.tolist()
    found: dict[frozenset[complex], list[complex]] = {}
    for side in (areas > 0, areas < 0):
        triangles, sizes = geometry.triangles[seen & side].tolist(), np.abs(areas[seen & side])
        for patch in _patches(triangles, len(flat)):
            corners = frozenset(flat[index] for member in patch for index in triangles[member])
            if corners in found:
                continue
            whole = hull(corners)
            if abs(sum(map(sizes.item, patch)) - area(whole)) <= 1e-4 * area(whole):
                found[corners] = whole
            else:
                for member in patch:
                    corners = frozenset(flat[index] for index in triangles[member])
                    found[corners] = hull(corners)
    return [Convex.of(corners, SKIN) for corners in found.values()]


def _patches(triangles: list[list[int]], count: int) -> list[list[int]]:
    """Group the indices of triangles that are joined by shared vertices (union-find)."""
    parents = list(range(count))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for first, second, third in triangles:
        parents[root(second)] = root(first)
        parents[root(third)] = root(first)
    patches: dict[int, list[int]] = {}
    for index, triangle in enumerate(triangles):
        patches.setdefault(root(triangle[0]), []).append(index)
    return list(patches.values())
