"""Keeps the chunks that the cameras need in the scene, as internal rows of the terrain's entity."""

from collections.abc import Sequence

import numpy as np

from footlight.assets.library import Library
from footlight.core.matrices import Matrix
from footlight.scene.renderables import Renderable, Source
from footlight.scene.view import View
from footlight.scene.world import World
from footlight.terrain.chunks import chunk_model, texel_size
from footlight.terrain.components import TerrainComponent
from footlight.terrain.ground import Ground, Region
from footlight.terrain.material import LayerMaterial
from footlight.terrain.quadtree import Quadtree

SPARE_CHUNKS = 128
"""So many that are no longer shown are kept, for a camera that turns back."""
CATCH_UP_FRAMES = 16
"""In real time, the chunks that a new cut lacks are built over at most so many frames."""


class ChunkedSurface:
    def __init__(
        self,
        world: World,
        library: Library,
        row: int,
        terrain: TerrainComponent,
        ground: Ground,
        tree: Quadtree,
    ) -> None:
        self._world, self._library, self._row = world, library, row
        self._ground, self._tree = ground, tree
        self._options = terrain.cast_shadows, terrain.layer, terrain.where
        self._material = LayerMaterial(ground.layers, library, terrain.where)
        self._built: dict[int, Renderable] = {}
        """By node, with those that were hidden longest ago first."""
        self._shown: dict[int, list[int]] = {}
        self._stale: set[int] = set()
        self._cut = np.zeros(0, np.intp)
        self._missing: list[int] = []
        self._pace = 1

    def show(self, views: Sequence[View], matrix: Matrix, inverse: Matrix, may_wait: bool) -> bool:
        """Draw the terrain finely enough for these views, and tell whether it shows.

        Unless it `may_wait`, the first cut is built at once.
        """
        for index in self._stale:
            self._hide(index)
            self._drop(index)
            self._reveal(index)
        self._stale.clear()
        # A cut is completed before the next is chosen, or a quick camera would outrun them all.
        gradual = (may_wait or bool(self._shown)) and self._library.workers.real_time
        if not (gradual and self._missing):
            if (cut := self._tree.cut(views, matrix, inverse)) is self._cut and not self._missing:
                return True
            self._cut, self._missing = cut, sorted(set(cut.tolist()) - self._built.keys())
            self._pace = len(self._missing) // CATCH_UP_FRAMES + 1
        for _ in range(min(self._pace, len(self._missing)) if gradual else len(self._missing)):
            self._build(self._missing.pop())
        if not self._missing:
            self._switch(set(self._cut.tolist()))
        return bool(self._shown)

    def invalidate(self, regions: Sequence[Region]) -> None:
        for index in list(self._built):
            node = self._tree.node(index)
            own = node.region(texel_size(self._ground, node.level))
            if any(map(own.touches, regions)):
                (self._stale.add if index in self._shown else self._drop)(index)

    def configure(self, terrain: TerrainComponent) -> None:
        """Take on a terrain's `cast_shadows` and `layer`, and keep the chunks' meshes."""
        self._options = terrain.cast_shadows, terrain.layer, terrain.where
        for index, old in list(self._built.items()):
            self._built[index] = self._acquire(old.source)
            if index in self._shown:
                self._world.internal_rows.remove(self._shown[index])
                self._reveal(index)
            self._world.renderables.release(old, reusable=False)

    def close(self) -> None:
        for index in list(self._shown):
            self._hide(index)
        for index in list(self._built):
            self._drop(index)

    def _build(self, index: int) -> Renderable:
        if index not in self._built:
            model = chunk_model(self._ground, self._tree.node(index), self._material)
            self._built[index] = self._acquire(model)
        return self._built[index]

    def _acquire(self, model: Source | None) -> Renderable:
        cast_shadows, layer, where = self._options
        return self._world.renderables.acquire(model, None, cast_shadows, where=where, layer=layer)

    def _reveal(self, index: int) -> None:
        self._shown[index] = self._world.internal_rows.add(self._row, self._build(index))

    def _hide(self, index: int) -> None:
        self._world.internal_rows.remove(self._shown.pop(index))
        self._built[index] = self._built.pop(index)

    def _drop(self, index: int) -> None:
        self._world.renderables.release(self._built.pop(index))

    def _switch(self, wanted: set[int]) -> None:
        for index in sorted(self._shown.keys() - wanted):
            self._hide(index)
        for index in sorted(wanted - self._shown.keys()):
            self._reveal(index)
        if (excess := len(self._built) - len(wanted) - SPARE_CHUNKS) > 0:
            for index in [index for index in self._built if index not in wanted][:excess]:
                self._drop(index)
