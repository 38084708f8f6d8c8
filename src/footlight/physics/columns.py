"""Per-body numbers as a structure of arrays, so that a step makes no call for each body."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Columns:
    """Named arrays with one row for each body. A column's view is valid until rows come or go."""

    def __init__(self, **dtypes: Any) -> None:
        self._columns = {name: np.zeros(16, dtype) for name, dtype in dtypes.items()}
        self._count, self._capacity = 0, 16

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self._count]

    def views(self) -> list[NDArray[Any]]:
        """Return all the columns, in the order in which they were declared."""
        return [column[: self._count] for column in self._columns.values()]

    def append(self) -> int:
        """Add a row of zeros, and return its index."""
        if self._count == self._capacity:
            columns, self._capacity = self._columns.items(), 2 * self._capacity
            self._columns = {name: np.concatenate([c, np.zeros_like(c)]) for name, c in columns}
        self._count += 1
        return self._count - 1

    def set(self, index: int, **values: Any) -> None:
        for name, value in values.items():
            self._columns[name][index] = value

    def swap_remove(self, index: int) -> None:
        """Drop a row; the last takes its index."""
        self._count -= 1
        for column in self._columns.values():
            column[index] = column[self._count]
            column[self._count] = 0
