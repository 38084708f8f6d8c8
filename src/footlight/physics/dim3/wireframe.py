"""Rapier's shapes as lines."""

from weakref import WeakKeyDictionary

import numpy as np
import rapier3d as rp

from footlight.core.matrices import Matrix, compose, transform_points
from footlight.physics.dim3.shapes import FittedShape
from footlight.physics.dim3.tessellation import triangles_of

MAX_EDGES = 6000
"""Of a mesh with more, the sharpest are drawn."""
_ANGLES = np.linspace(0, 2 * np.pi, 33)
_known: WeakKeyDictionary[FittedShape, Matrix] = WeakKeyDictionary()


def wireframe(fitted: FittedShape) -> Matrix:
    """Return the (n, 2, 3) ends of the lines that show a shape, in its body's axes."""
    if fitted not in _known:
        _known[fitted] = _edges(fitted.mass_shape or fitted.shape) + np.array(fitted.center)
    return _known[fitted]


def _edges(shape: rp.SharedShape) -> Matrix:
    if compound := shape.as_compound():
        return np.concatenate([_placed(_edges(part), at) for at, part in compound.shapes()])
    if shape.as_ball() or shape.as_capsule() or shape.as_cylinder():
        radius, half, _ = shape.compute_aabb(rp.Isometry3.identity()).maxs
        return _round(radius, half, capped=not shape.as_cylinder())
    return _creases(triangles_of(shape, rp.Isometry3.identity()))


def _placed(ends: Matrix, pose: rp.Isometry3) -> Matrix:
    matrix = compose(pose.translation.to_tuple(), pose.rotation.to_tuple(), (1, 1, 1))
    return transform_points(matrix, ends.reshape(-1, 3)).reshape(-1, 2, 3)


def _round(radius: float, half: float, *, capped: bool) -> Matrix:
    """Return the rims and two profiles of a cylinder along Y, or with caps of a capsule or ball."""
    cos, sin, straight = np.cos(_ANGLES) * radius, np.sin(_ANGLES) * radius, half - radius * capped
    loops = [np.column_stack([cos, 0 * cos + y, sin]) for y in {straight, -straight}]
    upper = np.column_stack([cos, straight + sin * capped, 0 * cos])[: 17 : 1 if capped else 16]
    profile = np.concatenate([upper, -upper, upper[:1]])
    loops += profile, profile[:, ::-1]
    return np.concatenate([np.stack([loop[:-1], loop[1:]], axis=1) for loop in loops])


def _creases(triangles: Matrix) -> Matrix:
    """Return the edges of triangles, without those that lie within a flat face."""
    points, corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    corners = corners.reshape(-1, 3)
    pairs = np.sort(np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2))
    _, first, edge = np.unique(pairs @ (len(points), 1), return_index=True, return_inverse=True)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    summed = np.column_stack([np.bincount(edge, axis.repeat(3)) for axis in normals.T])
    # Two faces in one plane sum to a length of 2, and a face alone to 1.
    flatness = np.linalg.norm(summed, axis=1)
    sharpest = flatness.argsort(kind="stable")[:MAX_EDGES]
    return np.asarray(points[pairs[first[sharpest[abs(flatness[sharpest] - 2) > 1e-6]]]])
