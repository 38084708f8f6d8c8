"""Meshes that belong to no entity: quads, light volumes and overlays. They take the usual path."""

from collections.abc import Iterable

import numpy as np

from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.core._native import Store
from footlight.core.diagnostics import Location
from footlight.core.matrices import Matrix
from footlight.render.drawables import Drawables
from footlight.render.meshes import Meshes
from footlight.render.passes import Passes
from footlight.scene.renderables import Renderable, RenderableCache

# A shape is kept for this many frames after its last use, for what blinks or is toggled.
IDLE_FRAMES = 2
_UNMOVED = np.array([*np.eye(4)[:3].ravel(), 1, 1, 1, 1, 0], np.float32).tobytes()


class Sketch:
    def __init__(self, library: Library, passes: Passes, meshes: Meshes) -> None:
        store = Store()
        self._row = store.create(0)
        self._renderables = RenderableCache(store)
        self._renderables.attach(library)
        self.drawables = Drawables(store, self._renderables, passes, meshes)
        self._frame = 0
        # By identity, since hashing a material by value every frame would cost more than drawing.
        self._known: dict[tuple[int, object], tuple[Renderable, object]] = {}
        self._last_used: dict[tuple[int, object], int] = {}

    def renderable(
        self, mesh: MeshData, material: MaterialAsset | str, where: Location
    ) -> Renderable:
        key = id(mesh), material if isinstance(material, str) else id(material)
        if key not in self._known:
            self._known[key] = self._renderables.acquire(mesh, material, where=where), material
        self._last_used[key] = self._frame
        return self._known[key][0]

    def instance_batches(
        self, renderables: Iterable[Renderable], matrix: Matrix | None
    ) -> tuple[tuple[int, int, bytes], ...]:
        """Return one instance of each look, as the queue takes them."""
        self.drawables.refresh()
        placed = (
            _UNMOVED if matrix is None else matrix[:3].astype(np.float32).tobytes() + _UNMOVED[48:]
        )
        return tuple((self._row, renderable.id, placed) for renderable in renderables)

    def end_frame(self) -> None:
        if self._known:
            for key in [
                k for k, used in self._last_used.items() if used < self._frame - IDLE_FRAMES
            ]:
                del self._last_used[key]
                self._renderables.release(self._known.pop(key)[0])
            self._renderables.drop_idle()
            self.drawables.end_frame()
        self._frame += 1
