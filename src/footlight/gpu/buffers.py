"""GL buffers: streamed ones, and heaps that many meshes are suballocated from."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core.ranges import RangeAllocator
from footlight.gpu import gl as G
from footlight.gpu.device import GpuDevice
from footlight.gpu.drawlist import FIRST_INSTANCE_LOCATION, INSTANCE, NUMBERS_LOCATION, ROW_INSTANCE

Layout = tuple[tuple[str, int], ...]
"""The names and widths of a vertex's floats."""


class GpuBuffer:
    def __init__(self, device: GpuDevice, size: int = 16) -> None:
        self._device, self._gl = device, device.gl
        self.name = device.create("Buffer", self)
        self.replace(bytes(size))

    def replace(self, data: bytes | NDArray[Any]) -> None:
        """Give it new storage, orphaning the old, which queued draws may still read."""
        self._gl.BindBuffer(G.COPY_WRITE_BUFFER, self.name)
        size, start = (
            (len(data), data) if isinstance(data, bytes) else (data.nbytes, data.ctypes.data)
        )
        self._gl.BufferData(G.COPY_WRITE_BUFFER, size, start, G.STREAM_DRAW)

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
        self.record_bytes = record_bytes
        self._bytes = 0

    def add(self, records: NDArray[Any]) -> tuple[int, int]:
        """Store records; return the first index and the count, as `ranges.free` takes them."""
        count = records.nbytes // self.record_bytes
        self.write(first := self.allocate(count), records)
        return first, count

    def allocate(self, count: int) -> int:
        """Return the index of the first of so many records, which are not yet written."""
        first = self.ranges.allocate(count)
        self.reserve(0)
        return first

    def reserve(self, count: int) -> None:
        """Make room for so many more records."""
        if (needed := (self.ranges.end + count) * self.record_bytes) > self._bytes:
            self._grow(max(needed + needed // 16, self._bytes * 3 // 2, 1 << 18))

    def write(self, first: int, records: bytes | NDArray[Any]) -> None:
        data = np.frombuffer(records, np.uint8) if isinstance(records, bytes) else records
        data = np.ascontiguousarray(data)
        self.bind_staging()
        self._gl.BufferData(G.COPY_READ_BUFFER, data.nbytes, data.ctypes.data, G.STREAM_DRAW)
        self.write_staged(first, data.nbytes // self.record_bytes)

    def bind_staging(self) -> None:
        # Queued draws still read the heap, so glBufferSubData could wait for them to finish.
        # A copy from fresh storage is queued behind them instead.
        self._gl.BindBuffer(G.COPY_READ_BUFFER, self._device.staging_buffer)

    def write_staged(self, first: int, count: int) -> None:
        """Write the records that were put into the staging buffer after `bind_staging`."""
        self._copy_from_bound(0, first, count)

    def copy(self, source: int, target: int, count: int) -> None:
        """Copy records within the heap, between ranges that do not overlap."""
        self._gl.BindBuffer(G.COPY_READ_BUFFER, self.name)
        self._copy_from_bound(source, target, count)

    def _copy_from_bound(self, source: int, target: int, count: int) -> None:
        self._gl.BindBuffer(G.COPY_WRITE_BUFFER, self.name)
        size = self.record_bytes
        self._gl.CopyBufferSubData(
            G.COPY_READ_BUFFER, G.COPY_WRITE_BUFFER, source * size, target * size, count * size
        )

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
        self._arrays: dict[object, int] = {}

    def vertex_array(self, inputs: Mapping[int, str], expanded: bool) -> int:
        """Return a vertex array object, given the attribute for each shader location.

        Its instances are `INSTANCE` if they are `expanded`, and otherwise `ROW_INSTANCE`.
        """
        key = frozenset(inputs.items()), expanded
        if key not in self._arrays:
            fields, offset = {}, 0
            for attribute, width in self._layout:
                fields[attribute] = VertexInput(self, width, self.record_bytes, offset)
                offset += 4 * width
            sources = {place: fields[name] for place, name in inputs.items() if name in fields}
            self._arrays[key] = make_vertex_array(
                self._device, self, self._indices, sources, expanded
            )
        return self._arrays[key]


class VertexInput(NamedTuple):
    buffer: GpuBuffer
    floats: int
    stride: int
    offset: int


def make_vertex_array(
    device: GpuDevice,
    owner: object,
    indices: GpuBuffer,
    inputs: Mapping[int, VertexInput],
    expanded: bool,
) -> int:
    """Return a vertex array object that lasts as long as `owner`. `inputs` are by location."""
    gl, name = device.gl, device.create("VertexArray", owner)
    gl.BindVertexArray(name)
    gl.BindBuffer(G.ELEMENT_ARRAY_BUFFER, indices.name)
    first = FIRST_INSTANCE_LOCATION if expanded else NUMBERS_LOCATION
    for location in range(first, NUMBERS_LOCATION + 1):
        gl.EnableVertexAttribArray(location)
        gl.VertexAttribDivisor(location, 1)
    if expanded:
        gl.BindBuffer(G.ARRAY_BUFFER, device.instance_buffer)
        for index in range(4):
            gl.VertexAttribPointer(first + index, 4, G.FLOAT, False, INSTANCE.size, 16 * index)
        gl.VertexAttribIPointer(NUMBERS_LOCATION, 4, G.INT, INSTANCE.size, 64)
    else:
        gl.BindBuffer(G.ARRAY_BUFFER, device.row_buffer)
        gl.VertexAttribIPointer(NUMBERS_LOCATION, 2, G.INT, ROW_INSTANCE.size, 0)
    for location, (buffer, floats, stride, offset) in inputs.items():
        gl.BindBuffer(G.ARRAY_BUFFER, buffer.name)
        gl.EnableVertexAttribArray(location)
        gl.VertexAttribDivisor(location, 0)
        gl.VertexAttribPointer(location, floats, G.FLOAT, False, stride, offset)
    return name
