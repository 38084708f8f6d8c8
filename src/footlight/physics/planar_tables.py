"""The numbers of all 2D bodies as arrays, so that a step makes no call for each body."""

from typing import Any, Generic, TypeVar

import numpy as np
import pymunk
from numpy.typing import NDArray
from pymunk.batch import BodyFields, Buffer, get_space_bodies, set_space_bodies

from footlight.core.matrices import Matrix

Item = TypeVar("Item")
Vectors = NDArray[np.complex128]
_VECTORS = BodyFields.POSITION, BodyFields.VELOCITY, BodyFields.FORCE


class Table(Generic[Item]):
    """Named columns in which each item keeps one slot. A free slot is all zero."""

    def __init__(self, **kinds: Any) -> None:
        self.items: dict[int, Item] = {}
        self._columns = {name: np.zeros(16, kind) for name, kind in kinds.items()}
        self._free: list[int] = []

    def __len__(self) -> int:
        return len(self.items) + len(self._free)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: len(self)]

    def add(self, item: Item) -> int:
        slot = self._free.pop() if self._free else len(self.items)
        self.items[slot] = item
        if slot == len(next(iter(self._columns.values()))):
            grown = self._columns.items()
            self._columns = {n: np.concatenate([c, np.zeros_like(c)]) for n, c in grown}
        return slot

    def set(self, slot: int, **values: Any) -> None:
        for name, value in values.items():
            self._columns[name][slot] = value

    def remove(self, slot: int) -> None:
        del self.items[slot]
        self._free.append(slot)
        for column in self._columns.values():
            column[slot] = 0


class Batch:
    """Reads and writes one field of every pymunk body, by slot."""

    def __init__(self, world: pymunk.Space) -> None:
        self._world, self._buffer = world, Buffer()
        self._slots = np.empty(0, np.intp)
        self._count = 0

    def sort(self, ids: NDArray[np.uintp]) -> None:
        """Learn pymunk's order, given each slot's `Body.id`. It changes as bodies come and go."""
        # Pymunk would grow an array that it found nearly full, and never frees one of its own.
        self._storage: Matrix = np.empty(2 * len(ids) + 8)
        self._buffer.set_int_buf(found := np.empty(len(ids) + 8, np.uintp))
        self._buffer.clear()
        get_space_bodies(self._world, BodyFields.BODY_ID, self._buffer)
        order, found = np.argsort(ids), found[: len(self._world.bodies)]
        self._slots, self._count = order[np.searchsorted(ids[order], found)], len(ids)
        self._buffer.set_float_buf(self._storage)

    def read(self, field: BodyFields) -> NDArray[Any]:
        self._buffer.clear()
        get_space_bodies(self._world, field, self._buffer)
        found = self._view(field)
        values = np.zeros(self._count, found.dtype)
        values[self._slots] = found
        return values

    def write(self, field: BodyFields, values: NDArray[Any]) -> None:
        self._view(field)[:] = values[self._slots]
        set_space_bodies(self._world, field, self._buffer)

    def _view(self, field: BodyFields) -> NDArray[Any]:
        return self._storage.view(complex if field in _VECTORS else float)[: len(self._slots)]
