"""Tells which of many entities have moved, at no cost in Python for those that have not."""

from typing import NamedTuple

import numpy as np

from footlight.core._native import Store

_COLUMNS = ("shown", 1), ("position", 3), ("orientation", 4), ("scale", 3), ("matrix", 12)
_STARTS = 0, 1, 11
"""Of the values for each field of `Change` after the row."""
_WIDTH = sum(width for _, width in _COLUMNS)


class Change(NamedTuple):
    row: int
    shown: bool
    in_parent: bool
    in_world: bool


class MotionWatcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows: list[int] = []
        self._slots: dict[int, int] = {}
        self._keys, self._seen = np.zeros(16, np.uint64), np.zeros((16, _WIDTH))

    def add(self, row: int) -> None:
        if (slot := len(self._rows)) == len(self._keys):
            self._keys, self._seen = np.tile(self._keys, 2), np.tile(self._seen, (2, 1))
        self._rows.append(row)
        self._slots[row], self._keys[slot], self._seen[slot] = slot, self._store.key(row), np.nan

    def remove(self, row: int) -> None:
        slot, last = self._slots.pop(row), self._rows.pop()
        if last != row:
            self._rows[slot], self._slots[last], end = last, slot, len(self._rows)
            self._keys[slot], self._seen[slot] = self._keys[end], self._seen[end]

    def changes(self) -> list[Change]:
        """Return what has changed since the last call."""
        count = len(self._rows)
        columns = [np.empty((count, width)) for _, width in _COLUMNS]
        for (name, _), column in zip(_COLUMNS, columns, strict=True):
            self._store.read(name, self._keys[:count], column)
        now = np.concatenate(columns, axis=1)
        differs = now != self._seen[:count]
        if not differs.any():
            return []
        self._seen[:count] = now
        slots = np.unique(np.flatnonzero(differs) // _WIDTH)
        kinds = np.logical_or.reduceat(differs[slots], _STARTS, axis=1).tolist()
        return [Change(self._rows[n], *kind) for n, kind in zip(slots.tolist(), kinds, strict=True)]
