"""The one buffer texture that holds every table: objects, materials, poses and morph targets."""

import struct
import weakref

from footlight.core.diagnostics import NOWHERE, Diagnostic, Diagnostics
from footlight.core.vectors import Vec3
from footlight.gpu.buffers import Heap, UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.gl import RGBA32I, floats
from footlight.render.sources import BLOCKS, TEXEL_BYTES, UNITS
from footlight.scene.standing_faults import StandingFaults

STARTS = "offsets", "bases", "colors", "inputs", "previous_offsets", "previous_bases", "palette"
"""The tables that shaders find through the block `fl_Tables`, in its order."""


class TableRange:
    """Texels from `first` on, which are freed when this is collected."""

    __slots__ = ("__weakref__", "count", "first", "free")

    def __init__(self, heap: Heap, count: int) -> None:
        self.first, self.count = heap.allocate(count), count
        self.free = weakref.finalize(self, heap.ranges.release, self.first, count)


class GpuTables:
    """Texels are read as integers, so that no driver flushes one as a denormal float."""

    def __init__(self, device: GpuDevice, report: Diagnostics) -> None:
        self._device = device
        self.heap = Heap(device, TEXEL_BYTES)
        self.heap.bind_buffer_texture(UNITS["fl_tables"], RGBA32I)
        self._block = UniformBuffer(device, *BLOCKS["fl_Tables"])
        self._starts = dict.fromkeys(STARTS, 0)
        self._previous_origin = Vec3()
        self._faults = StandingFaults(report)

    def allocate(self, count: int) -> TableRange:
        return TableRange(self.heap, count)

    def add(self, data: bytes) -> TableRange:
        """Store whole texels."""
        added = self.allocate(len(data) // TEXEL_BYTES)
        self.heap.write(added.first, data)
        return added

    def locate(self, previous_origin: Vec3 | None = None, **starts: int) -> None:
        """Tell shaders where some of `STARTS` are now, and what `previous_offsets` count from."""
        self._starts |= starts
        if previous_origin is not None:
            self._previous_origin = previous_origin
        packed = struct.pack(f"{len(STARTS)}i4x", *self._starts.values())
        self._block.replace(packed + floats(*self._previous_origin, 0))

    def check_limit(self) -> None:
        """Report an error for as long as the tables overflow the driver's buffer texture."""
        limit, fault = self._device.max_buffer_texels, None
        if self.heap.ranges.end > limit:
            message = (
                f"the entities, poses and morph targets pass this driver's limit of {limit:,} "
                "texels in a buffer texture, so some models may be drawn wrongly"
            )
            fix = "use fewer entities or morph targets, or animate fewer joints at once"
            fault = Diagnostic("error", NOWHERE, "limit", message, fix)
        self._faults.set("overflow", fault)
