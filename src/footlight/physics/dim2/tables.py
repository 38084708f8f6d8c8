"""The state of all 2D bodies as arrays, so that a step makes no call for each body."""

from functools import reduce
from operator import or_
from typing import Any, Generic, TypeVar

import numpy as np
import pymunk
from numpy.typing import NDArray
from pymunk.batch import BodyFields, Buffer, get_body_layout, get_space_bodies, set_space_bodies

from footlight.core.matrices import Matrix
from footlight.physics.columns import Columns

Item = TypeVar("Item")
Vectors = NDArray[np.complex128]


def _record(*fields: BodyFields) -> tuple[BodyFields, np.dtype[np.void]]:
    """Return these fields as one flag, and the layout of the six numbers that they take."""
    together = reduce(or_, fields)
    places = [get_body_layout(together)[field] for field in fields]
    formats = [complex if size == 2 else float for _, size in places]
    offsets = [8 * offset for offset, _ in places]
    return together, np.dtype({"names": _NAMES, "formats": formats, "offsets": offsets})


_NAMES = ["first", "second", "third", "fourth"]
_VELOCITIES = BodyFields.VELOCITY, BodyFields.ANGULAR_VELOCITY
_READ, _READ_RECORD = _record(BodyFields.POSITION, BodyFields.ANGLE, *_VELOCITIES)
_WRITTEN, _WRITTEN_RECORD = _record(*_VELOCITIES, BodyFields.FORCE, BodyFields.TORQUE)


class SlotTable(Columns, Generic[Item]):
    """Columns in which each item keeps its slot until it is removed. A free slot is all zero."""

    def __init__(self, **dtypes: Any) -> None:
        super().__init__(**dtypes)
        self.items: dict[int, Item] = {}
        self._free: list[int] = []

    def add(self, item: Item) -> int:
        slot = self._free.pop() if self._free else self.append()
        self.items[slot] = item
        return slot

    def remove(self, slot: int) -> None:
        del self.items[slot]
        self._free.append(slot)
        self.clear(slot)


class BodyBuffer:
    """Reads and writes every pymunk body at once, by slot."""

    def __init__(self, world: pymunk.Space) -> None:
        self._world, self._buffer = world, Buffer()
        self.sort(np.empty(0, np.uintp))

    def sort(self, ids: NDArray[np.uintp]) -> None:
        """Learn pymunk's order, given each slot's `Body.id`. It changes as bodies come and go."""
        # Pymunk never frees an array of its own, and would grow one that it found nearly full.
        self._buffer.set_int_buf(found := np.empty(len(ids) + 8, np.uintp))
        self._buffer.set_float_buf(storage := np.empty((len(ids) + 8) * 6))
        self._buffer.clear()
        get_space_bodies(self._world, BodyFields.BODY_ID, self._buffer)
        order, found = np.argsort(ids), found[: len(self._world.bodies)]
        self._slots, self._count = order[np.searchsorted(ids[order], found)], len(ids)
        self._storage = storage[: len(found) * 6]

    def read(self) -> list[NDArray[Any]]:
        """Return the positions, angles, velocities and angular velocities."""
        self._buffer.clear()
        get_space_bodies(self._world, _READ, self._buffer)
        found, columns = self._storage.view(_READ_RECORD), []
        for name in _NAMES:
            columns.append(np.zeros(self._count, found.dtype[name]))
            columns[-1][self._slots] = found[name]
        return columns

    def write(self, velocity: Vectors, spin: Matrix, force: Vectors, torque: Matrix) -> None:
        records = self._storage.view(_WRITTEN_RECORD)
        for name, column in zip(_NAMES, (velocity, spin, force, torque), strict=True):
            records[name] = column[self._slots]
        set_space_bodies(self._world, _WRITTEN, self._buffer)
