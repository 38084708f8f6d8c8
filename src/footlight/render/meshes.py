"""Meshes on the GPU."""

import itertools
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.mesh import MeshData, tangents
from footlight.assets.workers import Workers
from footlight.core.matrices import Floats
from footlight.gpu.buffers import Heap, Layout, VertexHeap
from footlight.gpu.device import GpuDevice
from footlight.render.lod_builder import LodBuilder
from footlight.render.palette import MatrixPalette
from footlight.render.tables import GpuTables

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
        self.base_vertex = _store(self, self.vertices, interleaved)
        self.first_index = _store(self, meshes.indices, mesh.triangles)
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
            self.morphs = _store(self, meshes.tables.heap, offsets) - self.base_vertex * stride


class GpuTriangles:
    """The indices of a level of detail, over a `GpuMesh`'s vertices. Freed when collected."""

    def __init__(self, meshes: "MeshCache", triangles: NDArray[np.uint32]) -> None:
        self.triangles, self.number = triangles, next(meshes.numbers)
        self.first_index = _store(self, meshes.indices, triangles)


def _store(owner: object, heap: Heap, records: NDArray[Any]) -> int:
    first, count = heap.add(records)
    weakref.finalize(owner, heap.ranges.release, first, count)
    return first


class MeshCache:
    def __init__(self, device: GpuDevice, tables: GpuTables, workers: Workers) -> None:
        self._device, self.tables = device, tables
        self.numbers = itertools.count()
        self.indices = Heap(device, 4)
        self._heaps: dict[Layout, VertexHeap] = {}
        self._meshes: weakref.WeakValueDictionary[object, GpuMesh] = weakref.WeakValueDictionary()
        self._triangles = weakref.WeakValueDictionary[int, GpuTriangles]()
        self.palette = MatrixPalette(tables)
        self.lod_builder = LodBuilder(workers)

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

    def triangles(self, triangles: NDArray[np.uint32]) -> GpuTriangles:
        # The entry holds the array, so its id is not reused while the entry lives.
        uploaded = self._triangles.get(id(triangles))
        if uploaded is None:
            uploaded = self._triangles[id(triangles)] = GpuTriangles(self, triangles)
        return uploaded
