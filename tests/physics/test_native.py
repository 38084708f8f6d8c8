"""The C behind physics refuses what would reach outside its memory."""

import numpy as np
import pytest

from footlight.core import _native
from footlight.physics.broad_phase import overlapping


@pytest.fixture
def store():
    return _native.Store()


def test_bad_indices_and_short_arrays_are_refused(store):
    sync, row = _native.TransformSync(store), store.create(0)
    sync.add(row)
    for call in (sync.swap_remove, sync.stretch, lambda index: sync.set_mode(index, 1)):
        for index in (-1, 1):
            with pytest.raises(IndexError):
                call(index)
    with pytest.raises(ValueError, match="already"):
        sync.add(row)
    with pytest.raises(ValueError, match="too few"):
        sync.show(np.zeros((1, 7)), np.zeros((0, 7)), 1.0)
    with pytest.raises(ValueError, match="one pose"):
        _native.measure_sweeps(np.zeros((2, 30)), np.zeros((1, 7)))
    with pytest.raises(IndexError):
        _native.move_row((np.zeros((2, 7)),), 2, 0)
    with pytest.raises(ValueError, match="a group"):
        _native.close_pairs(np.zeros((2, 30)), np.zeros((2, 7)), b"\3")


def test_a_row_that_comes_and_goes_is_reported_once(store):
    sync, poses = _native.TransformSync(store), np.zeros((2, 1, 7))
    _native.TransformSync(store).add(store.create(0))  # It is freed while it watches.
    for _ in range(50):
        sync.add(row := store.create(0))
        sync.swap_remove(0)
        store.destroy(row)
    sync.add(store.create(0))
    assert [move[0] for move in sync.take_moves(*poses)] == [0]
    assert not sync.any_moved()


def test_boxes_that_are_not_finite_hide_no_others():
    boxes = np.arange(40.0)[:, None, None] * 3 + np.array([[0, 0], [1, 1]])
    boxes[5], boxes[9] = np.nan, [[-np.inf] * 2, [np.inf] * 2]
    real = [n for n in range(40) if n != 5]
    expected = [(i, j) for i in real for j in real if i == j or 9 in (i, j)]
    assert list(zip(*overlapping(boxes, boxes), strict=True)) == expected


def test_a_ray_tree_refuses_bodies_that_there_are_not():
    tree = _native.RayTree(table := np.zeros((2, 30)), True)
    for index in (-1, 2):
        with pytest.raises(IndexError):
            tree.update(table, [index])
    with pytest.raises(ValueError, match="no row"):
        tree.remove(-1)
