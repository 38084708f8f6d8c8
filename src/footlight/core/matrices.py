"""4×4 matrices as NumPy arrays that act on column vectors: `matrix @ point`."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.core._native import fill_view_matrix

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
    inverse = affine.copy()
    # The pseudo-inverse of the whole would take a small scale beside a large translation for zero.
    inverse[..., :3, :3] = np.linalg.pinv(affine[..., :3, :3])
    inverse[..., :3, 3:] = -inverse[..., :3, :3] @ affine[..., :3, 3:]
    return inverse


def decompose(matrix: ArrayLike) -> tuple[Matrix, Matrix, Matrix]:
    """Return the position, rotation (x, y, z, w) and scale of a matrix; shear is lost."""
    affine = np.asarray(matrix, dtype=np.float64)
    basis = affine[:3, :3]
    scale = np.linalg.norm(basis, axis=0)
    if np.linalg.det(basis) < 0:
        scale[0] = -scale[0]
    axes = basis / np.where(scale == 0, 1, scale)
    if not scale.all():  # Any axes will do for the flattened ones that make it a rotation.
        left, _, right = np.linalg.svd(axes)
        left[:, 2] *= np.linalg.det(left @ right)
        axes = left @ right
    return affine[:3, 3].copy(), quaternions(axes[None])[0], scale


def transform_rotation(matrix: ArrayLike, rotation: ArrayLike) -> Matrix:
    """Return a rotation (x, y, z, w) as it lies after a matrix, which may stretch or mirror.

    Its Z axis goes exactly where the matrix takes it, and its Y axis as nearly as a rotation can.
    """
    turned = np.asarray(matrix) @ compose(0, rotation, (1, 1, 1))
    _, up, back = turned[:3, :3].T.tolist()
    if not any(up) or not any(back):
        return decompose(turned)[1]
    length = math.hypot(*up)
    view = look_to((0, 0, 0), [-part for part in back], [part / length for part in up])
    turn: Matrix = quaternions(view[None, :3, :3].mT)[0]
    return turn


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
