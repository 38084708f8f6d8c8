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
from footlight.core.matrices import Floats
from footlight.gpu.buffers import Buffer, Heap, Layout, Ranges, VertexHeap
from footlight.gpu.device import Device
from footlight.render.sources import UNITS

STAND_INS = {"color": (1, 1, 1, 1), "weights": (1, 0, 0, 0), "tangent": (1, 0, 0, 1)}
"""For a program that reads what a mesh lacks. All else reads as (0, 0, 0, 1)."""


def _stand_in(mesh: MeshData, name: str) -> Floats:
    if name == "tangent" and mesh.uvs is not None and mesh.primitive == "triangles":
        return tangents(mesh)
    return np.tile(np.array(STAND_INS[name], np.float32), (len(mesh.positions), 1))


class GpuMesh:
    """One version of a mesh's arrays, in the shared heaps until it is dropped."""

    def __init__(self, meshes: "Meshes", mesh: MeshData, stand_ins: frozenset[str]) -> None:
        count = len(mesh.positions)
        arrays = dict(mesh.attributes) | {name: _stand_in(mesh, name) for name in stand_ins}
        layout = tuple(sorted((name, array.shape[1]) for name, array in arrays.items()))
        self.number = next(meshes.numbers)
        self.vertices = meshes.heap(layout)
        interleaved = np.concatenate([arrays[name] for name, _ in layout], axis=1, dtype=np.float32)
        self.base_vertex = self._store(self.vertices, interleaved)
        self.first_index = self._store(meshes.indices, mesh.triangles)
        self.morphs = 0
        """Where the offsets of vertex 0 of the heap would be."""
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
        weakref.finalize(self, heap.ranges.give, first, count)
        return first


class RestPose:
    """A model's palette at rest, from `row` on until it is dropped."""

    def __init__(self, row: int) -> None:
        self.row = row


class Meshes:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.numbers = itertools.count()
        self.indices = Heap(device, 4)
        self.morphs = Heap(device, 16)
        self.morphs.serve_texels(UNITS["fl_morphs"])
        self.palette: Floats = np.zeros((0, 12), np.float32)
        """The rest poses of all models in use, and then this frame's poses."""
        self._heaps: dict[Layout, VertexHeap] = {}
        self._meshes: weakref.WeakValueDictionary[object, GpuMesh] = weakref.WeakValueDictionary()
        self._rests: weakref.WeakValueDictionary[Model, RestPose] = weakref.WeakValueDictionary()
        self._rest_rows = Ranges()
        self._palette_buffer = Buffer(device)
        self._palette_buffer.serve_texels(UNITS["fl_palette"])
        self._unsent = False

    def heap(self, layout: Layout) -> VertexHeap:
        if layout not in self._heaps:
            self._heaps[layout] = VertexHeap(self._device, layout, self.indices)
        return self._heaps[layout]

    def mesh(self, mesh: MeshData, stand_ins: frozenset[str]) -> GpuMesh:
        key = mesh, mesh.version, stand_ins
        uploaded = self._meshes.get(key)
        if uploaded is None:
            uploaded = self._meshes[key] = GpuMesh(self, mesh, stand_ins)
        return uploaded

    def rest(self, model: Model) -> RestPose | None:
        rest = self._rests.get(model)
        if rest is None and (count := model.slots[None]):
            rest = self._rests[model] = RestPose(self._rest_rows.take(count))
            weakref.finalize(rest, self._rest_rows.give, rest.row, count)
            self._put(rest.row, model.rest_palette)
        return rest

    def pose(self, store: Store, poses: Mapping[int, Floats]) -> None:
        """Place this frame's poses after the rest poses, which must all be in place."""
        if poses:
            start = self._rest_rows.end
            self._put(start, np.concatenate(list(poses.values())))
            for row, palette in poses.items():
                store.set_pose(row, start)
                start += len(palette)

    def send_palette(self) -> None:
        if self._unsent:
            self._palette_buffer.replace(self.palette.tobytes())
            self._unsent = False

    def _put(self, row: int, rows: Floats) -> None:
        if (lacking := row + len(rows) - len(self.palette)) > 0:
            self.palette = np.concatenate(
                [self.palette, np.zeros((lacking + row // 2, 12), np.float32)]
            )
        self.palette[row : row + len(rows)] = rows
        self._unsent = True
