"""Finding the boxes that overlap. A box is its least and its greatest corner."""

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import overlapping_boxes
from footlight.core.matrices import Matrix

Indices = NDArray[np.intp]


def overlapping(first: Matrix, second: Matrix) -> tuple[Indices, Indices]:
    """Return the indices of each pair that overlaps, given two (n, 2, axes) arrays of boxes."""
    boxes = np.ascontiguousarray(first, float), np.ascontiguousarray(second, float)
    pairs = np.frombuffer(overlapping_boxes(*boxes, first.shape[2]), np.int64)
    return pairs[::2], pairs[1::2]
