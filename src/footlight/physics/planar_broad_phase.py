"""Finding which of many boxes overlap. Boxes are columns of a (4, n) array: x, y, then X, Y."""

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix

Indices = NDArray[np.intp]
FEW = 12
"""So many boxes are tested against all others quicker than a grid is built."""


def boxes_around(middle: NDArray[np.complex128], half: NDArray[np.complex128]) -> Matrix:
    low, high = middle - half, middle + half
    return np.array([low.real, low.imag, high.real, high.imag])


def overlap(a: Matrix, b: Matrix) -> NDArray[np.bool_]:
    return np.asarray((a[0] <= b[2]) & (b[0] <= a[2]) & (a[1] <= b[3]) & (b[1] <= a[3]))


def overlapping_pairs(a: Matrix, b: Matrix) -> tuple[Indices, Indices]:
    """Return the columns of `a` and of `b` that overlap, each pair once."""
    if min(a.shape[1], b.shape[1]) <= FEW:
        return _all_pairs(a, b)
    # A floor or a zone would fill a great many cells, so the largest stay out of the grid.
    (small_a, large_a), (small_b, large_b) = _by_size(a), _by_size(b)
    rest = a[:, small_a]
    i, j = _grid_pairs(rest, b[:, small_b])
    k, m = _all_pairs(a[:, large_a], b)
    n, p = _all_pairs(b[:, large_b], rest)
    firsts = np.concatenate([small_a[i], large_a[k], small_a[p]])
    return firsts, np.concatenate([small_b[j], m, large_b[n]])


def _all_pairs(a: Matrix, b: Matrix) -> tuple[Indices, Indices]:
    i, j = np.divmod(np.flatnonzero(overlap(a[:, :, None], b[:, None, :])), max(b.shape[1], 1))
    return i, j


def _by_size(boxes: Matrix) -> tuple[Indices, Indices]:
    order = np.argsort(boxes[2] - boxes[0] + boxes[3] - boxes[1], kind="stable")
    return order[:-FEW], order[-FEW:]


def _grid_pairs(a: Matrix, b: Matrix) -> tuple[Indices, Indices]:
    both, count = np.concatenate([a, b], axis=1), a.shape[1]
    size = np.tile(2 * np.median(both[2:] - both[:2], axis=1) + 1e-6, 2)[:, None]
    while True:
        cells = np.clip(np.floor(both / size), -(2**29), 2**29).astype(np.int64)
        across, up = cells[2:] - cells[:2] + 1
        if (covered := across * up).sum(dtype=float) <= 6 * len(covered):
            break
        size = size * 2
    owners, nth = _runs(covered)
    rows, columns = np.divmod(nth, across[owners])
    keys = ((cells[0, owners] + columns) << 31) + cells[1, owners] + rows
    split = covered[:count].sum()
    order = split + np.argsort(keys[split:], kind="stable")
    first, last = (np.searchsorted(keys[order], keys[:split], side) for side in ("left", "right"))
    entry, nth = _runs(last - first)
    other = order[first[entry] + nth]
    # Of the cells that two boxes share, only the lowest counts.
    once = ((rows[entry] == 0) | (rows[other] == 0)) & (
        (columns[entry] == 0) | (columns[other] == 0)
    )
    i, j = owners[entry[once]], owners[other[once]]
    met = overlap(both.take(i, 1), both.take(j, 1))
    return i[met], j[met] - count


def _runs(lengths: Indices) -> tuple[Indices, Indices]:
    """For runs laid end to end, return each item's run and its place in that run."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - (np.cumsum(lengths) - lengths)[runs]
