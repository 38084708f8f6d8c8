"""Large point clouds on the GPU. Each array has its own buffer, so only what changes is sent."""

from collections.abc import Mapping
from weakref import WeakValueDictionary

from footlight.core.matrices import Floats
from footlight.gpu.buffers import GpuBuffer, Heap, VertexInput, make_vertex_array
from footlight.gpu.device import GpuDevice

MIN_POINTS = 4096
"""Smaller clouds share a buffer with other meshes, and so can be drawn together."""


class AttributeBuffer(GpuBuffer):
    def __init__(self, device: GpuDevice, array: Floats) -> None:
        super().__init__(device)
        self.array = array
        self.replace(array)


class AttributeBuffers:
    """The buffers of read-only arrays, each kept while a mesh uses it."""

    def __init__(self, device: GpuDevice) -> None:
        self._device = device
        # An entry holds its array, so the id is not reused while it lives.
        self._by_id = WeakValueDictionary[int, AttributeBuffer]()

    def get(self, array: Floats) -> AttributeBuffer:
        buffer = self._by_id.get(id(array))
        if buffer is None:
            buffer = self._by_id[id(array)] = AttributeBuffer(self._device, array)
        return buffer


class SeparateVertices:
    """One mesh's vertices, in place of a `VertexHeap`. An array is sent when a program reads it."""

    def __init__(
        self,
        device: GpuDevice,
        buffers: AttributeBuffers,
        arrays: Mapping[str, Floats],
        indices: Heap,
    ) -> None:
        self._device, self._buffers, self._arrays, self._indices = device, buffers, arrays, indices
        self._used: dict[str, AttributeBuffer] = {}
        self._vertex_arrays: dict[object, int] = {}

    def vertex_array(self, inputs: Mapping[int, str], expanded: bool) -> int:
        if (key := (frozenset(inputs.items()), expanded)) not in self._vertex_arrays:
            sources = {}
            for location, name in inputs.items():
                if (array := self._arrays.get(name)) is not None:
                    buffer = self._used[name] = self._buffers.get(array)
                    sources[location] = VertexInput(buffer, array.shape[1], 0, 0)
            self._vertex_arrays[key] = make_vertex_array(
                self._device, self, self._indices, sources, expanded
            )
        return self._vertex_arrays[key]
