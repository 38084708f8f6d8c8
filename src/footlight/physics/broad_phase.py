"""Finding the boxes that overlap, by sweep and prune. A box is its least and greatest corner."""

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix

Indices = NDArray[np.intp]
FEW_PAIRS = 2000
BATCH = 1 << 18
"""Candidates are tested so many at a time, to bound the memory that they take."""


def overlapping(first: Matrix, second: Matrix) -> tuple[Indices, Indices]:
    """Return the indices of each pair that overlaps, given two (n, 2, axes) arrays of boxes."""
    if len(first) * len(second) <= FEW_PAIRS or min(len(first), len(second)) <= 2:
        return _all_pairs(first, second)
    if len(second) > 8 * len(first):
        # Most of a large level is nowhere near a few boxes.
        around = np.array([[np.fmin.reduce(first[:, 0]), np.fmax.reduce(first[:, 1])]])
        if len(near := _all_pairs(around, second)[1]) < len(second):
            i, j = overlapping(first, second.take(near, 0))
            return i, near[j]
    sample = np.concatenate([boxes[:: len(boxes) // 32 + 1] for boxes in (first, second)])
    crowding = ((sample[:, None, 0] <= sample[:, 1]) & (sample[:, None, 1] >= sample[:, 0])).sum(0)
    axis = int(crowding.sum(0).argmin())
    a, b = _starting_within(first, second, axis, strictly=False)
    d, c = _starting_within(second, first, axis, strictly=True)
    return np.concatenate([a, c]), np.concatenate([b, d])


def _all_pairs(first: Matrix, second: Matrix) -> tuple[Indices, Indices]:
    mask = np.ones((len(first), len(second)), bool)
    for (low, high), (least, greatest) in zip(first.T, second.T, strict=True):
        mask &= (low[:, None] <= greatest) & (high[:, None] >= least)
    rows, columns = np.nonzero(mask)
    return rows, columns


def _starting_within(
    outer: Matrix, inner: Matrix, axis: int, *, strictly: bool
) -> tuple[Indices, Indices]:
    """Return the overlapping pairs whose inner box starts within the outer along an axis."""
    order = np.argsort(inner[:, 0, axis], kind="stable")
    columns, outers = np.ascontiguousarray(inner[order].T), np.ascontiguousarray(outer.T)
    begin = np.searchsorted(columns[axis, 0], outers[axis, 0], "right" if strictly else "left")
    counts = np.maximum(np.searchsorted(columns[axis, 0], outers[axis, 1], "right") - begin, 0)
    found = []
    for rows in np.array_split(np.arange(len(outer)), counts.sum() // BATCH + 1):
        each = counts[rows]
        i = np.repeat(rows, each)
        j = np.arange(len(i)) + np.repeat(begin[rows] - np.cumsum(each) + each, each)
        for other in range(axis - len(outers) + 1, axis):
            (low, high), (least, greatest) = outers[other], columns[other]
            kept = (low[i] <= greatest[j]) & (high[i] >= least[j])
            i, j = i[kept], j[kept]
        found.append(np.stack([i, order[j]]))
    i, j = np.concatenate(found, axis=1)
    return i, j
