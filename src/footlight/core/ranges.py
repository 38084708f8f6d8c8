"""Allocation of ranges in an array."""

import bisect
from threading import get_ident


class RangeAllocator:
    """A first-fit allocator of ranges in a growing space."""

    def __init__(self) -> None:
        self.end = 0
        self._free: list[tuple[int, int]] = []
        self._thread = get_ident()
        self._released: list[tuple[int, int]] = []

    def allocate(self, count: int) -> int:
        while self._released:
            self.free(*self._released.pop())
        for index, (start, stop) in enumerate(self._free):
            if stop - start >= count:
                self._free[index : index + 1] = [(start + count, stop)] * (stop > start + count)
                return start
        self.end += count
        return self.end - count

    def release(self, start: int, count: int) -> None:
        """Like `free`, for finalizers, which the garbage collector may run on any thread."""
        if get_ident() == self._thread:
            self.free(start, count)
        else:
            self._released.append((start, count))

    def free(self, start: int, count: int) -> None:
        stop, index = start + count, bisect.bisect(self._free, (start, 0))
        if index < len(self._free) and self._free[index][0] == stop:
            stop = self._free.pop(index)[1]
        if index and self._free[index - 1][1] == start:
            index -= 1
            start = self._free.pop(index)[0]
        if stop == self.end:
            self.end = start
        elif stop > start:
            self._free.insert(index, (start, stop))
