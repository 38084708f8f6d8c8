"""Reading little-endian files, with bounds checks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core.diagnostics import ContentError, Location


class BinaryReader:
    def __init__(self, data: bytes, where: Location) -> None:
        self.data, self.where, self.offset = data, where, 0

    @property
    def left(self) -> int:
        return len(self.data) - self.offset

    def array(self, kind: str, count: int, what: str) -> NDArray[Any]:
        """Return the next `count` numbers of a NumPy type, or raise `ContentError`."""
        size = np.dtype(kind).itemsize * count
        if size > self.left:
            raise self.truncated(what)
        self.offset += size
        return np.frombuffer(self.data, kind, count, self.offset - size)

    def count(self, what: str) -> int:
        return int(self.array("<u4", 1, what)[0])

    def truncated(self, what: str) -> ContentError:
        message = f"ends inside {what}, at byte {len(self.data):,}"
        return ContentError(self.where, "truncated", message, fix="export or copy it again")

    def error(self, message: str) -> ContentError:
        return ContentError(self.where, "bad-value", message, fix="export it again")
