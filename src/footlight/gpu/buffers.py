"""GL buffers: streamed ones, and heaps that many meshes are suballocated from."""

import bisect
from collections.abc import Mapping
from functools import partial
from typing import Any

from numpy.typing import NDArray

from footlight.gpu import gl as G
from footlight.gpu.device import GpuDevice
from footlight.gpu.drawlist import FIRST_INSTANCE_LOCATION, INSTANCE

Layout = tuple[tuple[str, int], ...]
"""The names and widths of a vertex's floats."""


class RangeAllocator:
    """A first-fit allocator of ranges in a growing space."""

    def __init__(self) -> None:
        self.end = 0
        self._free: list[tuple[int, int]] = []

    def allocate(self, count: int) -> int:
        for index, (start, stop) in enumerate(self._free):
            if stop - start >= count:
                self._free[index : index + 1] = [(start + count, stop)] * (stop > start + count)
                return start
        self.end += count
        return self.end - count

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


class GpuBuffer:
    def __init__(self, device: GpuDevice, size: int = 16) -> None:
        self._device, self._gl = device, device.gl
        self.name = device.create("Buffer", self)
        self.replace(bytes(size))

    def replace(self, data: bytes) -> None:
        """Give it new storage, orphaning the old, which queued draws may still read."""
        self._gl.BindBuffer(G.COPY_WRITE_BUFFER, self.name)
        self._gl.BufferData(G.COPY_WRITE_BUFFER, len(data), data, G.STREAM_DRAW)

    def bind_buffer_texture(self, unit: int, format: int = G.FORMATS["RGBA32F"]) -> None:
        """Keep the buffer bound to a texture unit, as a buffer texture."""
        texture = self._device.create("Texture", self)

        def bind() -> None:
            self._gl.ActiveTexture(G.TEXTURE0 + unit)
            self._gl.BindTexture(G.TARGETS["buffer"], texture)

        self._device.keep_bound(("unit", unit), bind)
        self._gl.TexBuffer(G.TARGETS["buffer"], format, self.name)


class UniformBuffer(GpuBuffer):
    """Stays bound to a uniform block binding point, with the block's full size from the start."""

    def __init__(self, device: GpuDevice, binding: int, size: int) -> None:
        super().__init__(device, size)
        bind = partial(self._gl.BindBufferBase, G.UNIFORM_BUFFER, binding, self.name)
        device.keep_bound(("block", binding), bind)


class Heap(GpuBuffer):
    """Records of one size. It keeps its GL name as it grows, so vertex arrays stay valid."""

    def __init__(self, device: GpuDevice, record_bytes: int) -> None:
        super().__init__(device)
        self.ranges = RangeAllocator()
        self._record_bytes = record_bytes
        self._bytes = 0

    def add(self, records: NDArray[Any]) -> tuple[int, int]:
        """Store records; return the first index and the count, as `ranges.free` takes them."""
        count = records.nbytes // self._record_bytes
        first = self.ranges.allocate(count)
        if self.ranges.end * self._record_bytes > self._bytes:
            self._grow(max(self.ranges.end * self._record_bytes * 3 // 2, 1 << 16))
        self.write(first, records)
        return first, count

    def write(self, first: int, records: NDArray[Any]) -> None:
        # Queued draws still read the heap, so glBufferSubData could wait for them to finish.
        # A copy from fresh storage is queued behind them instead.
        gl, offset, size = self._gl, first * self._record_bytes, records.nbytes
        gl.BindBuffer(G.COPY_READ_BUFFER, self._device.staging_buffer)
        gl.BufferData(G.COPY_READ_BUFFER, size, records.tobytes(), G.STREAM_DRAW)
        gl.BindBuffer(G.COPY_WRITE_BUFFER, self.name)
        gl.CopyBufferSubData(G.COPY_READ_BUFFER, G.COPY_WRITE_BUFFER, 0, offset, size)

    def _grow(self, size: int) -> None:
        gl, spare = self._gl, GpuBuffer(self._device)
        for source, target, room in ((self, spare, self._bytes), (spare, self, size)):
            gl.BindBuffer(G.COPY_READ_BUFFER, source.name)
            gl.BindBuffer(G.COPY_WRITE_BUFFER, target.name)
            gl.BufferData(G.COPY_WRITE_BUFFER, room, None, G.STATIC_DRAW)
            gl.CopyBufferSubData(G.COPY_READ_BUFFER, G.COPY_WRITE_BUFFER, 0, 0, self._bytes)
        self._bytes = size


class VertexHeap(Heap):
    """The vertices of all meshes with one layout, so that changing mesh changes no GL state."""

    def __init__(self, device: GpuDevice, layout: Layout, indices: Heap) -> None:
        super().__init__(device, 4 * sum(width for _, width in layout))
        self._layout, self._indices = layout, indices
        self._arrays: dict[tuple[tuple[int, str], ...], int] = {}

    def vertex_array(self, inputs: Mapping[int, str]) -> int:
        """Return a vertex array object, given the attribute for each shader location."""
        key = tuple(sorted(inputs.items()))
        if key in self._arrays:
            return self._arrays[key]
        gl, name = self._gl, self._arrays.setdefault(key, self._device.create("VertexArray", self))
        gl.BindVertexArray(name)
        gl.BindBuffer(G.ELEMENT_ARRAY_BUFFER, self._indices.name)
        gl.BindBuffer(G.ARRAY_BUFFER, self._device.instance_buffer)
        for index, location in enumerate(
            range(FIRST_INSTANCE_LOCATION, FIRST_INSTANCE_LOCATION + 5)
        ):
            gl.EnableVertexAttribArray(location)
            gl.VertexAttribDivisor(location, 1)
            if index < 4:
                gl.VertexAttribPointer(location, 4, G.FLOAT, False, INSTANCE.size, 16 * index)
            else:
                gl.VertexAttribIPointer(location, 4, G.INT, INSTANCE.size, 16 * index)
        gl.BindBuffer(G.ARRAY_BUFFER, self.name)
        offset = 0
        for attribute, width in self._layout:
            for location in (location for location, wanted in key if wanted == attribute):
                gl.EnableVertexAttribArray(location)
                gl.VertexAttribDivisor(location, 0)
                gl.VertexAttribPointer(location, width, G.FLOAT, False, self._record_bytes, offset)
            offset += 4 * width
        return name
