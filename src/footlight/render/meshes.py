"""Meshes on the GPU."""

import itertools
import weakref
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from footlight.assets.mesh import MeshData, tangents
from footlight.assets.uv_islands import uv_bounds
from footlight.assets.workers import Workers
from footlight.core.matrices import Floats
from footlight.gpu.buffers import Heap, Layout, VertexHeap
from footlight.gpu.device import GpuDevice
from footlight.render.lod_builder import LodBuilder
from footlight.render.palette import MatrixPalette
from footlight.render.point_clouds import MIN_POINTS, AttributeBuffers, SeparateVertices
from footlight.render.streaming import STEP_BYTES, Steps, Streaming
from footlight.render.tables import GpuTables

T = TypeVar("T")
Write = tuple[Heap, int, NDArray[Any]]
"""Records, after their heap and the index of the first."""

_SMALL_ROWS = 10_000
DEFAULT_ATTRIBUTES = {
    "color": (1, 1, 1, 1),
    "weights": (1, 0, 0, 0),
    "tangent": (1, 0, 0, 1),
    "uv_bounds": (0, 0, 1, 1),
}
"""Used when a program reads an attribute that the mesh lacks. Others read as (0, 0, 0, 1)."""


def _default_attribute(mesh: MeshData, name: str) -> Floats:
    if name == "tangent" and mesh.uvs is not None and mesh.primitive == "triangles":
        return tangents(mesh)
    if name == "uv_bounds" and mesh.uvs is not None:
        return uv_bounds(mesh)
    return np.tile(np.array(DEFAULT_ATTRIBUTES[name], np.float32), (len(mesh.positions), 1))


class PackedMesh(NamedTuple):
    """A mesh's arrays as the GPU holds them."""

    layout: Layout
    vertices: Floats
    triangles: NDArray[np.uint32]
    morphs: Floats | None


def _packed(mesh: MeshData, defaults: frozenset[str]) -> PackedMesh:
    arrays = dict(mesh.attributes) | {name: _default_attribute(mesh, name) for name in defaults}
    layout = tuple(sorted((name, array.shape[1]) for name, array in arrays.items()))
    interleaved = np.concatenate([arrays[name] for name, _ in layout], axis=1, dtype=np.float32)
    offsets = None
    if mesh.morphs:
        texels = 3 if mesh.morphs_tangents else 2
        offsets = np.zeros((len(interleaved), len(mesh.morphs), texels, 4), np.float32)
        for index, morph in enumerate(mesh.morphs):
            for texel, values in enumerate((morph.positions, morph.normals, morph.tangents)):
                if values is not None:
                    offsets[:, index, texel, :3] = values
    return PackedMesh(layout, interleaved, mesh.triangles, offsets)


class GpuMesh:
    """One version of a mesh's arrays. It frees its ranges of the shared heaps when collected.

    It adds to `writes` what must be written before it is drawn.
    """

    def __init__(self, meshes: "MeshCache", mesh: PackedMesh, writes: list[Write]) -> None:
        self.number = next(meshes.numbers)
        heap = meshes.heap(mesh.layout)
        self.vertices: VertexHeap | SeparateVertices = heap
        self.base_vertex = _store(self, heap, mesh.vertices, writes)
        self.first_index = _store(self, meshes.indices, mesh.triangles, writes)
        self.morphs = 0
        """The texel at which the morph deltas of the heap's vertex 0 would start."""
        if mesh.morphs is not None:
            first = _store(self, meshes.tables.heap, mesh.morphs, writes)
            self.morphs = first - self.base_vertex * mesh.morphs.shape[1] * mesh.morphs.shape[2]


class GpuPointCloud(GpuMesh):
    """It shares the arrays that have not changed with the mesh's last version."""

    def __init__(self, meshes: "MeshCache", mesh: MeshData, defaults: frozenset[str]) -> None:
        arrays = dict(mesh.attributes) | {name: _default_attribute(mesh, name) for name in defaults}
        self.vertices = meshes.separate_vertices(arrays)
        self._indices = meshes.triangles(mesh.triangles, at_once=True)
        self.number, self.first_index = next(meshes.numbers), self._indices.first_index
        self.base_vertex = self.morphs = 0


class GpuTriangles:
    """The indices of a level of detail, over a `GpuMesh`'s vertices. Freed when collected."""

    def __init__(
        self, meshes: "MeshCache", triangles: NDArray[np.uint32], writes: list[Write]
    ) -> None:
        self.triangles, self.number = triangles, next(meshes.numbers)
        self.first_index = _store(self, meshes.indices, triangles, writes)


def _store(owner: object, heap: Heap, records: NDArray[Any], writes: list[Write]) -> int:
    first = heap.allocate(count := records.nbytes // heap.record_bytes)
    weakref.finalize(owner, heap.ranges.release, first, count)
    writes.append((heap, first, records))
    return first


def _at_once(create: Callable[[list[Write]], T]) -> T:
    writes: list[Write] = []
    created = create(writes)
    for heap, first, records in writes:
        heap.write(first, records)
    return created


def _in_steps(create: Callable[[list[Write]], T]) -> Steps[T]:
    writes: list[Write] = []
    created = create(writes)
    for heap, first, records in writes:
        rows = records.reshape(-1, heap.record_bytes // records.itemsize)
        for start in range(0, len(rows), count := STEP_BYTES // heap.record_bytes):
            yield None
            heap.write(first + start, rows[start : start + count])
    return created


class MeshCache:
    def __init__(
        self, device: GpuDevice, tables: GpuTables, workers: Workers, streaming: Streaming
    ) -> None:
        self._device, self.tables, self._streaming = device, tables, streaming
        self.numbers = itertools.count()
        self.indices = Heap(device, 4)
        self._heaps: dict[Layout, VertexHeap] = {}
        self._meshes: weakref.WeakValueDictionary[object, GpuMesh] = weakref.WeakValueDictionary()
        self._triangles = weakref.WeakValueDictionary[int, GpuTriangles]()
        self._attribute_buffers = AttributeBuffers(device)
        self.palette = MatrixPalette(tables)
        self.lod_builder = LodBuilder(workers)

    def heap(self, layout: Layout) -> VertexHeap:
        if layout not in self._heaps:
            self._heaps[layout] = VertexHeap(self._device, layout, self.indices)
        return self._heaps[layout]

    def separate_vertices(self, arrays: dict[str, Floats]) -> SeparateVertices:
        return SeparateVertices(self._device, self._attribute_buffers, arrays, self.indices)

    def mesh(self, mesh: MeshData, defaults: frozenset[str], *, from_file: bool = False) -> GpuMesh:
        """Return a mesh on the GPU. A large one `from_file` may take several frames."""
        key = mesh, mesh.version, defaults
        uploaded = self._meshes.get(key)
        cloud = mesh.primitive == "points" and len(mesh.positions) >= MIN_POINTS
        if uploaded is None and cloud and not mesh.morphs:
            uploaded = self._meshes[key] = GpuPointCloud(self, mesh, defaults)
        elif uploaded is None:

            def steps() -> Steps[GpuMesh]:
                packed = yield partial(_packed, copy(mesh), defaults)
                return (yield from _in_steps(partial(GpuMesh, self, packed)))

            large = from_file and max(len(mesh.positions), len(mesh.triangles)) > _SMALL_ROWS
            uploaded = self._streaming.upload(key, steps if large else None)
            uploaded = uploaded or _at_once(partial(GpuMesh, self, _packed(mesh, defaults)))
            self._meshes[key] = uploaded
        return uploaded

    def triangles(self, triangles: NDArray[np.uint32], *, at_once: bool = False) -> GpuTriangles:
        # The entry holds the array, so its id is not reused while the entry lives.
        uploaded = self._triangles.get(key := id(triangles))
        if uploaded is None:
            create = partial(GpuTriangles, self, triangles)
            large = len(triangles) > _SMALL_ROWS and not at_once
            steps = partial(_in_steps, create) if large else None
            uploaded = self._triangles[key] = self._streaming.upload(key, steps) or _at_once(create)
        return uploaded
