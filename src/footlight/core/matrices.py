"""4×4 matrices as NumPy arrays that act on column vectors: `matrix @ point`."""

import math
from collections.abc import Sequence
from itertools import starmap

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.core._native import fill_view_matrix, split_matrix
from footlight.core.vectors import Quat, Vec3

Matrix = NDArray[np.float64]
Floats = NDArray[np.float32]
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
"""Those of the unit cube."""


def compose(position: ArrayLike, rotation: ArrayLike, scale: ArrayLike) -> Matrix:
    """Return translate · rotate · scale, over any leading axes. Rotations are (x, y, z, w)."""
    x, y, z, w = np.moveaxis(np.asarray(rotation, dtype=np.float64), -1, 0)
    matrix = np.zeros((*x.shape, 4, 4))
    matrix[..., 0, 0] = 1 - 2 * (y * y + z * z)
    matrix[..., 0, 1] = 2 * (x * y - z * w)
    matrix[..., 0, 2] = 2 * (x * z + y * w)
    matrix[..., 1, 0] = 2 * (x * y + z * w)
    matrix[..., 1, 1] = 1 - 2 * (x * x + z * z)
    matrix[..., 1, 2] = 2 * (y * z - x * w)
    matrix[..., 2, 0] = 2 * (x * z - y * w)
    matrix[..., 2, 1] = 2 * (y * z + x * w)
    matrix[..., 2, 2] = 1 - 2 * (x * x + y * y)
    matrix[..., :3, :3] *= np.asarray(scale)[..., None, :]
    matrix[..., :3, 3] = position
    matrix[..., 3, 3] = 1
    return matrix


def box_corners(box: tuple[Sequence[float], Sequence[float]]) -> Matrix:
    """Return the eight corners of a box, given its lowest and its highest."""
    return np.where(CORNERS, np.array(box[1]), np.array(box[0]))


def translation(offset: Sequence[float]) -> Matrix:
    """Return the matrix that moves points by an offset."""
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def affine_inverse(matrix: ArrayLike) -> Matrix:
    """Return the inverse of affine matrices, over any leading axes. A flattened axis stays flat."""
    affine = np.asarray(matrix, dtype=np.float64)
    if affine.ndim == 2:  # One matrix by its cofactors, in a sixth of NumPy's time.
        x, y, z, shift = starmap(Vec3, affine[:3].T.tolist())
        rows, size = (y.cross(z), z.cross(x), x.cross(y)), x.dot(x) + y.dot(y) + z.dot(z)
        if abs(determinant := x.dot(rows[0])) > 1e-9 * size * math.sqrt(size):
            top = [(*row, 0 - row.dot(shift)) for row in (row / determinant for row in rows)]
            return np.array([*top, (0.0, 0.0, 0.0, 1.0)])
    inverse = affine.copy()
    # The pseudo-inverse of the whole would take a small scale beside a large translation for zero.
    inverse[..., :3, :3] = np.linalg.pinv(affine[..., :3, :3])
    inverse[..., :3, 3:] = -inverse[..., :3, :3] @ affine[..., :3, 3:]
    return inverse


def decompose(matrix: ArrayLike) -> tuple[Matrix, Matrix, Matrix]:
    """Return the position, rotation (x, y, z, w) and scale of a matrix; shear is lost."""
    affine = np.asarray(matrix, dtype=np.float64)[:3]
    x, y, z, position = starmap(Vec3, affine.T.tolist())
    sides = -x.length() if x.dot(y.cross(z)) < 0 else x.length(), y.length(), z.length()
    scale = np.array(sides)
    if all(sides):
        rotation = np.array(split_matrix(affine.ravel().tolist())[0][3:])
    else:  # Any axes will do for the flattened ones that make it a rotation.
        left, _, right = np.linalg.svd(affine[:, :3] / np.where(scale == 0, 1, scale))
        left[:, 2] *= np.linalg.det(left @ right)
        rotation = quaternions((left @ right)[None])[0]
    return np.array([*position]), rotation, scale


def transform_rotation(matrix: Matrix, rotation: Quat) -> Quat:
    """Return a rotation as it lies after a matrix, which may stretch or mirror.

    Its Z axis goes exactly where the matrix takes it, and its Y axis as nearly as a rotation can.
    """
    x, y, z = starmap(Vec3, matrix[:3, :3].T.tolist())
    turned = rotation * Vec3(0, 1, 0), rotation * Vec3(0, 0, -1)
    up, forward = (x * axis.x + y * axis.y + z * axis.z for axis in turned)
    if not (up and forward):
        return Quat(*decompose(matrix @ compose(0, rotation, (1, 1, 1)))[1].tolist())
    view = look_to((0, 0, 0), forward, up.normalized())
    return Quat(*split_matrix(view.T[:3].ravel().tolist())[0][3:])


def quaternions(axes: Matrix) -> Matrix:
    """Return the unit (x, y, z, w) of each of (n, 3, 3) rotation matrices."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = axes.transpose(1, 2, 0)
    # Each row is the quaternion times one of its own parts; the largest is the best conditioned.
    products = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    turns: Matrix = products[products.diagonal().argmax(axis=1), :, np.arange(len(axes))]
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    return turns


def transform_points(matrix: ArrayLike, points: ArrayLike) -> Matrix:
    """Return points of shape (..., 3) moved by an affine matrix."""
    affine = np.asarray(matrix, dtype=np.float64)
    return np.asarray(np.asarray(points) @ affine[:3, :3].T + affine[:3, 3])


def perspective(fov_degrees: float, aspect: float, near: float, far: float) -> Matrix:
    """Return a projection with that vertical field of view, looking along -Z."""
    focal = 1 / math.tan(math.radians(fov_degrees) / 2)
    matrix = np.zeros((4, 4))
    matrix[0, 0], matrix[1, 1], matrix[3, 2] = focal / aspect, focal, -1
    matrix[2, 2], matrix[2, 3] = (far + near) / (near - far), 2 * far * near / (near - far)
    return matrix


def orthographic(
    left: float, right: float, bottom: float, top: float, near: float, far: float
) -> Matrix:
    """Return the parallel projection of that box, looking along -Z."""
    width, height, depth = right - left, top - bottom, far - near
    return np.array(
        [
            [2 / width, 0, 0, -(right + left) / width],
            [0, 2 / height, 0, -(top + bottom) / height],
            [0, 0, -2 / depth, -(far + near) / depth],
            [0, 0, 0, 1],
        ]
    )


def look_to(eye: Sequence[float], forward: Sequence[float], up: Sequence[float]) -> Matrix:
    """Return the view matrix of an eye that looks along `forward`, which need not be unit."""
    fill_view_matrix(matrix := np.empty((4, 4)), eye, forward, up)
    return matrix
