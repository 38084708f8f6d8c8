"""Telling a model whose parts may stand for their hulls from one with hollows that matter."""

from itertools import product

import numpy as np
import rapier3d as rp

from footlight.core.matrices import Matrix

_GRID = np.linspace(0.06, 0.94, 8).tolist()


def hull_error(triangles: Matrix) -> float:
    """Return how far a mesh's hull lies outside it, as a share of its size; 1 if it is hollow.

    It is measured by rays from six sides, of which the worst fifth are left out on each.
    """
    points = triangles.reshape(-1, 3)
    size = np.ptp(points, axis=0)
    if size.min() <= 1e-3 * size.max():
        return 1.0
    points = ((points - points.min(axis=0)) / size).astype(np.float32, order="C")
    try:
        hull = rp.SharedShape.convex_hull(points)
    except rp.MeshConversionError:
        return 1.0
    # No ray sees the inside of a closed room, but its walls have little volume.
    volume = np.linalg.det(points.reshape(-1, 3, 3) - points.mean(axis=0)).sum() / 6
    if abs(volume) < 0.3 * hull.mass_properties(1.0).mass:
        return 1.0
    indices = np.arange(len(points), dtype=np.uint32).reshape(-1, 3)
    outer, inner = _depths(hull), _depths(rp.SharedShape.trimesh(points, indices))
    # A ray that passes through a hole counts by the hull's thickness there.
    gaps = np.where(np.isnan(inner), 1 - outer - outer[:, ::-1], inner - outer).reshape(6, -1)
    return max(float(np.quantile(side[side == side], 0.8)) for side in gaps if (side == side).any())


def _depths(shape: rp.SharedShape) -> Matrix:
    """Return how far into the unit cube rays meet a shape, by axis, side and ray."""
    world = rp.PhysicsWorld()
    world.add_collider(rp.Collider.new(shape))
    world.update_query_pipeline()
    depths = []
    for axis, side, u, v in product(range(3), (0, 1), _GRID, _GRID):
        start, way = [u, v], [0.0, 0.0]
        start.insert(axis, 3.0 * side - 1)
        way.insert(axis, 1.0 - 2 * side)
        hit = world.query_pipeline.cast_ray(rp.Ray(start, way), 3.0, True)
        depths.append(np.nan if hit is None else hit[1] - 1)
    return np.reshape(depths, (3, 2, -1))
