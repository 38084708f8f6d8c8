"""Meshes and poses on the GPU."""

import itertools
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.mesh import MeshData, tangents
from footlight.assets.model import Model
from footlight.core._native import Store
from footlight.core.diagnostics import NOWHERE, Diagnostic, Diagnostics
from footlight.core.matrices import Floats
from footlight.gpu.buffers import GpuBuffer, Heap, Layout, RangeAllocator, VertexHeap
from footlight.gpu.device import GpuDevice
from footlight.render.sources import UNITS

DEFAULT_ATTRIBUTES = {"color": (1, 1, 1, 1), "weights": (1, 0, 0, 0), "tangent": (1, 0, 0, 1)}
"""Used when a program reads an attribute that the mesh lacks. Others read as (0, 0, 0, 1)."""


def _default_attribute(mesh: MeshData, name: str) -> Floats:
    if name == "tangent" and mesh.uvs is not None and mesh.primitive == "triangles":
        return tangents(mesh)
    return np.tile(np.array(DEFAULT_ATTRIBUTES[name], np.float32), (len(mesh.positions), 1))


class GpuMesh:
    """One version of a mesh's arrays. It frees its ranges of the shared heaps when collected."""

    def __init__(self, meshes: "MeshCache", mesh: MeshData, defaults: frozenset[str]) -> None:
        count = len(mesh.positions)
        arrays = dict(mesh.attributes) | {name: _default_attribute(mesh, name) for name in defaults}
        layout = tuple(sorted((name, array.shape[1]) for name, array in arrays.items()))
        self.number = next(meshes.numbers)
        self.vertices = meshes.heap(layout)
        interleaved = np.concatenate([arrays[name] for name, _ in layout], axis=1, dtype=np.float32)
        self.base_vertex = self._store(self.vertices, interleaved)
        self.first_index = self._store(meshes.indices, mesh.triangles)
        self.morphs = 0
        """The texel at which the morph deltas of the heap's vertex 0 would start."""
        if mesh.morphs:
            texels = 3 if mesh.morphs_tangents else 2
            offsets = np.zeros((count, len(mesh.morphs), texels, 4), np.float32)
            for index, morph in enumerate(mesh.morphs):
                for texel, values in enumerate((morph.positions, morph.normals, morph.tangents)):
                    if values is not None:
                        offsets[:, index, texel, :3] = values
            stride = texels * len(mesh.morphs)
            self.morphs = self._store(meshes.morphs, offsets) - self.base_vertex * stride

    def _store(self, heap: Heap, records: NDArray[Any]) -> int:
        first, count = heap.add(records)
        weakref.finalize(self, heap.ranges.free, first, count)
        return first


class RestPose:
    """A model's rest pose in the matrix palette, from `row` on. Freed when collected."""

    def __init__(self, row: int) -> None:
        self.row = row


class MeshCache:
    def __init__(self, device: GpuDevice, report: Diagnostics) -> None:
        self._device, self._report = device, report
        self.numbers = itertools.count()
        self.indices = Heap(device, 4)
        self.morphs = Heap(device, 16)
        self.morphs.bind_buffer_texture(UNITS["fl_morphs"])
        self.palette: Floats = np.zeros((0, 12), np.float32)
        """The rest poses of all models in use, and then this frame's poses."""
        self._heaps: dict[Layout, VertexHeap] = {}
        self._meshes: weakref.WeakValueDictionary[object, GpuMesh] = weakref.WeakValueDictionary()
        self._rest_poses: weakref.WeakValueDictionary[Model, RestPose] = (
            weakref.WeakValueDictionary()
        )
        self._rest_rows = RangeAllocator()
        self._palette_buffer = GpuBuffer(device)
        self._palette_buffer.bind_buffer_texture(UNITS["fl_palette"])
        self._palette_dirty = False
        self._posed_rows = 0
        self._overflows: list[Diagnostic] = []

    def heap(self, layout: Layout) -> VertexHeap:
        if layout not in self._heaps:
            self._heaps[layout] = VertexHeap(self._device, layout, self.indices)
        return self._heaps[layout]

    def mesh(self, mesh: MeshData, defaults: frozenset[str]) -> GpuMesh:
        key = mesh, mesh.version, defaults
        uploaded = self._meshes.get(key)
        if uploaded is None:
            uploaded = self._meshes[key] = GpuMesh(self, mesh, defaults)
        return uploaded

    def rest(self, model: Model) -> RestPose | None:
        rest = self._rest_poses.get(model)
        if rest is None and (count := model.slots[None]):
            rest = self._rest_poses[model] = RestPose(self._rest_rows.allocate(count))
            weakref.finalize(rest, self._rest_rows.free, rest.row, count)
            self._put(rest.row, model.rest_palette)
        return rest

    def pose(self, store: Store, poses: Mapping[int, Floats]) -> None:
        """Append this frame's poses to the palette. All rest poses must be allocated first."""
        start = self._rest_rows.end
        if poses:
            self._put(start, np.concatenate(list(poses.values())))
            for row, palette in poses.items():
                store.set_pose(row, start)
                start += len(palette)
        self._posed_rows = start - self._rest_rows.end

    def check_limits(self) -> None:
        """Report an error for as long as morphs or poses overflow their buffer texture."""
        limit, report = self._device.max_buffer_texels, self._report
        morphs, poses = self.morphs.ranges.end, 3 * (self._rest_rows.end + self._posed_rows)
        if morphs <= limit and poses <= limit and not self._overflows:
            return
        outdated = self._overflows
        with report.capture() as self._overflows:
            for texels, what, fix in (
                (morphs, "morph targets", "use fewer morph targets, or fewer vertices in them"),
                (poses, "poses", "animate fewer models at once, or give them fewer joints"),
            ):
                if texels > limit:
                    message = (
                        f"the loaded {what} pass this driver's limit of {limit:,} texels in a "
                        "buffer texture, so some models may be drawn wrongly"
                    )
                    report.error(NOWHERE, "limit", message, fix=fix)
        report.retract(outdated)

    def upload_palette(self) -> None:
        if self._palette_dirty:
            self._palette_buffer.replace(self.palette.tobytes())
            self._palette_dirty = False

    def _put(self, row: int, rows: Floats) -> None:
        if (lacking := row + len(rows) - len(self.palette)) > 0:
            self.palette = np.concatenate(
                [self.palette, np.zeros((lacking + row // 2, 12), np.float32)]
            )
        self.palette[row : row + len(rows)] = rows
        self._palette_dirty = True
