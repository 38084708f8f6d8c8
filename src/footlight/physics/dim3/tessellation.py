"""Rapier's shapes as triangles."""

import numpy as np
import rapier3d as rp

from footlight.core.matrices import Matrix, compose, transform_points

SIDES = 16


def triangles_of(shape: rp.SharedShape, pose: rp.Isometry3, *, mirrored: bool = False) -> Matrix:
    """Return a static shape's (n, 3, 3) corners, anticlockwise as seen from outside.

    `mirrored` says that a mesh's points were scaled by a negative amount.
    """
    if compound := shape.as_compound():
        return np.concatenate([triangles_of(part, pose * at) for at, part in compound.shapes()])
    if mesh := shape.as_trimesh():
        points, indices = mesh.vertices, np.asarray(mesh.indices)[:, :: -1 if mirrored else 1]
    elif hull := shape.as_convex_polyhedron():
        points, indices = hull.points, hull.indices
    elif box := shape.as_cuboid():
        points, indices = box.to_trimesh()
    elif cylinder := shape.as_cylinder():
        points, indices = cylinder.to_trimesh(SIDES)
    else:
        rounded = shape.as_capsule() or shape.as_ball()
        assert rounded is not None
        points, indices = rounded.to_trimesh(SIDES, SIDES // 2)
    matrix = compose(pose.translation.to_tuple(), pose.rotation.to_tuple(), (1, 1, 1))
    return transform_points(matrix, np.asarray(points, float)).take(indices, axis=0)
