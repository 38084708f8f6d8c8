"""Timer queries, which are read only once the GPU has answered them, so that nothing stalls."""

import ctypes
from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from footlight.gpu import gl as G
from footlight.gpu.device import GpuDevice

T = TypeVar("T")
MAX_PENDING = 4096


class GpuTimer(Generic[T]):
    """Times consecutive ranges of GL commands, each with a tag. The context must be current.

    It uses GL_TIME_ELAPSED, since macOS has no timestamps. Such queries cannot nest.
    """

    def __init__(self, device: GpuDevice) -> None:
        self._device, self._gl = device, device.gl
        self._free: list[int] = []
        self._open: list[tuple[int, T]] = []
        self._batches: deque[list[tuple[int, T]]] = deque()

    @property
    def full(self) -> bool:
        """Whether so many queries are unanswered that no batch should be begun."""
        return sum(map(len, self._batches)) >= MAX_PENDING

    def begin(self, tag: T) -> None:
        """Begin a range, ending the one before."""
        if self._open:
            self._gl.EndQuery(G.TIME_ELAPSED)
        query = self._free.pop() if self._free else self._device.create("Query", self)
        self._gl.BeginQuery(G.TIME_ELAPSED, query)
        self._open.append((query, tag))

    def end_batch(self) -> None:
        """End the last range. The ranges of a batch are answered together."""
        if self._open:
            self._gl.EndQuery(G.TIME_ELAPSED)
            self._batches.append(self._open)
            self._open = []

    def answered(self) -> Iterator[list[tuple[T, float]]]:
        """Yield the tags and seconds of each batch that the GPU has finished, oldest first."""
        gl, nanoseconds = self._gl, ctypes.c_uint64()
        # Queries of one kind are answered in order, so a batch's last one speaks for the rest.
        while self._batches and gl.integer(
            "GetQueryObjectiv", self._batches[0][-1][0], G.QUERY_RESULT_AVAILABLE
        ):
            times = []
            for query, tag in self._batches.popleft():
                gl.GetQueryObjectui64v(query, G.QUERY_RESULT, ctypes.byref(nanoseconds))
                times.append((tag, nanoseconds.value / 1e9))
                self._free.append(query)
            yield times
