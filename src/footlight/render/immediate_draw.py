"""Immediate-mode drawing of meshes that belong to no entity: quads, light volumes and overlays."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from footlight.assets.dynamic_mesh import LAYOUT, DynamicMesh
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.core._native import Store
from footlight.core.diagnostics import Location
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.render.draw_planner import DrawPlanner
from footlight.render.meshes import GpuMesh, MeshCache
from footlight.render.passes import PassCache
from footlight.render.selection import PassSelection
from footlight.scene.renderables import Renderable, RenderableCache

# A mesh stays cached for this many frames after its last use, in case it blinks or is toggled.
IDLE_FRAMES = 2
_IDENTITY_INSTANCE = np.array([*np.eye(4)[:3].ravel(), 1, 1, 1, 1, 0], np.float32).tobytes()


class ImmediateDraw:
    def __init__(self, library: Library, passes: PassCache, meshes: MeshCache) -> None:
        store = Store()
        self._row = store.create(0)
        self._renderables = RenderableCache(store, streams=False)
        self._renderables.attach(library)
        self.planner = DrawPlanner(store, self._renderables, passes, meshes)
        self._meshes, self._frame = meshes, 0
        self._revisions = WeakKeyDictionary[GpuMesh, int]()
        # By identity, since hashing a material by value every frame would cost more than drawing.
        self._cached: dict[tuple[int, object], tuple[Renderable, object]] = {}
        self._last_used: dict[tuple[int, object], int] = {}

    def renderable(
        self, mesh: MeshData, material: MaterialAsset | str, where: Location
    ) -> Renderable:
        key = id(mesh), material if isinstance(material, str) else id(material)
        if key not in self._cached:
            self._cached[key] = (
                self._renderables.acquire(mesh, material, where=where, batched=True),
                material,
            )
        self._last_used[key] = self._frame
        return self._cached[key][0]

    def instance_batches(
        self, renderables: Iterable[Renderable], matrix: Matrix | None
    ) -> tuple[tuple[int, int, Vec3, bytes], ...]:
        """Return a batch of one instance for each renderable, as `Queue.build` takes them."""
        self.planner.refresh()
        instance = (
            _IDENTITY_INSTANCE
            if matrix is None
            else matrix[:3].astype(np.float32).tobytes() + _IDENTITY_INSTANCE[48:]
        )
        return tuple((self._row, renderable.id, Vec3(), instance) for renderable in renderables)

    def upload_changes(self, renderables: Iterable[Renderable], selection: PassSelection) -> int:
        """Bring the dynamic meshes among these up to date, without planning their draws again.

        Return how many of the triangles in their draws are only padding.
        """
        self.planner.refresh()
        planned, padding = self.planner.cached_plan(selection).planned, 0
        for renderable in renderables:
            if isinstance(mesh := renderable.source, DynamicMesh):
                for _, draw in planned.get(renderable, ()):
                    padding += len(mesh.indices) // 3 - mesh.used_triangles
                    if self._revisions.get(draw.mesh) != mesh.revision:
                        self._upload(mesh, draw.mesh)
        return padding

    def _upload(self, mesh: DynamicMesh, copy: GpuMesh) -> None:
        if copy.vertices is not (heap := self._meshes.heap(LAYOUT)):
            # Its program reads attributes that are derived from the others, such as tangents.
            mesh.publish()
        else:
            vertices, indices = mesh.changes(self._revisions.get(copy))
            for first, end in vertices:
                heap.write(copy.base_vertex + first, mesh.vertices[first:end])
            for first, end in indices:
                self._meshes.indices.write(copy.first_index + first, mesh.indices[first:end])
        self._revisions[copy] = mesh.revision

    def end_frame(self) -> None:
        if self._cached:
            oldest = self._frame - IDLE_FRAMES
            for key in [key for key, used in self._last_used.items() if used < oldest]:
                del self._last_used[key]
                self._renderables.release(self._cached.pop(key)[0])
            self._renderables.drop_idle()
            self.planner.end_frame()
        self._frame += 1
