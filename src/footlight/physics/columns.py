"""Per-body numbers as a structure of arrays, so that a step makes no call for each body."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import move_row


class Columns:
    """Named arrays with one row for each body. A column's view is valid until rows come or go."""

    def __init__(self, **dtypes: Any) -> None:
        self._count = 0
        self._allocate({name: np.zeros(16, dtype) for name, dtype in dtypes.items()})

    def declare(self, **dtypes: Any) -> None:
        """Add columns of zeros."""
        added = {name: np.zeros(self._capacity, dtype) for name, dtype in dtypes.items()}
        self._allocate(self.storage | added)

    def _allocate(self, columns: dict[str, NDArray[Any]]) -> None:
        self.storage = columns
        """The columns with their spare rows. They are valid until a row is added."""
        self._capacity = min(map(len, columns.values()))
        self._arrays = tuple(column.data for column in columns.values())  # Quicker for C to open.

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.storage[name][: self._count]

    def views(self) -> list[NDArray[Any]]:
        """Return all the columns, in the order in which they were declared."""
        return [column[: self._count] for column in self.storage.values()]

    def append(self) -> int:
        """Add a row of zeros, and return its index."""
        if self._count == self._capacity:
            self._allocate(
                {k: np.concatenate([c, np.zeros_like(c)]) for k, c in self.storage.items()}
            )
        self._count += 1
        return self._count - 1

    def set(self, index: int, **values: Any) -> None:
        for name, value in values.items():
            self.storage[name][index] = value

    def swap_remove(self, index: int) -> None:
        """Drop a row; the last takes its index."""
        self._count -= 1
        move_row(self._arrays, self._count, index)

    def clear(self, index: int) -> None:
        """Set a row to zeros."""
        move_row(self._arrays, index, index)
