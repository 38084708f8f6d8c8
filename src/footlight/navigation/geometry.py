"""The static colliders, from which tiles are built."""

from collections.abc import Callable, Hashable

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.scene.colliders import StaticChanges, StaticCollider

CACHED_TRIANGLES = 1_000_000
Filter = Callable[[StaticCollider], bool]


class StaticGeometry:
    """Keeps every collider's bounds, and the triangles of those that were asked for lately."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, int] = {}
        self._free: list[int] = []
        self._colliders: dict[int, StaticCollider] = {}
        self._bounds = np.full((2, 3, 64), np.nan)
        """Least and greatest corner, axis, slot. A free slot has NaN, which overlaps nothing."""
        self._cache: dict[int, tuple[Matrix, Matrix]] = {}
        """By slot, triangles and their bounds in that same layout."""
        self._cached = 0

    def apply(self, changes: StaticChanges) -> Matrix:
        """Take in changes, and return the (n, 2, 3) boxes that they affect."""
        boxes = []
        for key, collider in changes.items():
            if (slot := self._slots.pop(key, None)) is not None:
                boxes.append(self._colliders.pop(slot).bounds)
                self._bounds[..., slot] = np.nan
                self._free.append(slot)
                self._evict(slot)
            if collider is not None:
                slot = self._slots[key] = self._free.pop() if self._free else len(self._slots)
                if slot == self._bounds.shape[2]:
                    self._bounds = np.dstack([self._bounds, self._bounds * np.nan])
                self._colliders[slot], self._bounds[..., slot] = collider, collider.bounds
                boxes.append(collider.bounds)
        return np.array(boxes, float).reshape(-1, 2, 3)

    def bounds(self) -> Matrix | None:
        """Return the (2, 3) box around all, or None if there is nothing."""
        if not self._slots:
            return None
        return np.array([np.nanmin(self._bounds[0], axis=1), np.nanmax(self._bounds[1], axis=1)])

    def triangles(self, low: Vec3, high: Vec3, solid: Filter) -> tuple[Matrix, NDArray[np.int32]]:
        """Return the triangles that may be in a box, and for each a number for its collider."""
        slots = [n for n in _within(self._bounds, low, high).tolist() if solid(self._colliders[n])]
        parts = [corners[_within(bounds, low, high)] for corners, bounds in map(self._load, slots)]
        owners = np.repeat(np.array(slots, np.int32), [len(part) for part in parts])
        return np.ascontiguousarray(np.concatenate([np.empty((0, 3, 3)), *parts])), owners

    def blocks(self, start: Vec3, end: Vec3, solid: Filter) -> bool:
        """Tell whether a triangle lies between two points (Möller and Trumbore's test)."""
        low, high = Vec3(*map(min, start, end)), Vec3(*map(max, start, end))
        corners, way = self.triangles(low, high, solid)[0], np.array(end - start)
        if not len(corners):
            return False
        first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        offset = np.array(start) - corners[:, 0]
        p, q = np.cross(way, second), np.cross(offset, first)
        with np.errstate(all="ignore"):
            u, v, t = [np.vecdot(offset, p), q @ way, np.vecdot(second, q)] / np.vecdot(first, p)
            return bool(((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0) & (t < 1)).any())

    def _load(self, slot: int) -> tuple[Matrix, Matrix]:
        if slot not in self._cache:
            while self._cached > CACHED_TRIANGLES and len(self._cache) > 16:
                self._evict(next(iter(self._cache)))
            corners = np.asarray(self._colliders[slot].triangles(), float)
            a, b, c = np.ascontiguousarray(corners.transpose(1, 2, 0))
            bounds = np.array([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
            self._cache[slot] = corners, bounds
            self._cached += len(corners)
        return self._cache[slot]

    def _evict(self, slot: int) -> None:
        if (entry := self._cache.pop(slot, None)) is not None:
            self._cached -= len(entry[0])


def _within(bounds: Matrix, low: Vec3, high: Vec3) -> NDArray[np.intp]:
    meets = (bounds[0] <= np.array(high)[:, None]) & (bounds[1] >= np.array(low)[:, None])
    return np.flatnonzero(meets[0] & meets[1] & meets[2])
