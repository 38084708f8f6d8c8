"""The system that keeps each terrain's surface, collider and plants as its component says."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.vectors import Color
from footlight.scene.framing import coming_views
from footlight.scene.view import View
from footlight.scene.world import System, World
from footlight.terrain.collider import TerrainCollider
from footlight.terrain.components import Scatter, TerrainComponent, faults
from footlight.terrain.ground import Ground, Region
from footlight.terrain.maps import Heightmap, WeightMap
from footlight.terrain.placement import Placement
from footlight.terrain.quadtree import Quadtree
from footlight.terrain.scattering import ScatteredRows
from footlight.terrain.surface import ChunkedSurface

FLAT = Heightmap(np.zeros((2, 2)))
"""Stands in for heights that cannot be read."""


class _RunningTerrain:
    """Each of its parts is made again only when a field that it depends on has changed."""

    def __init__(self, world: World, library: Library, row: int) -> None:
        self._world, self._library, self._row = world, library, row
        self._terrain: TerrainComponent | None = None
        self._handles: list[CacheHandle[Any]] = []
        self._faults: list[Diagnostic] = []
        self._surface: ChunkedSurface | None = None
        self._seen = False
        """Once it has shown, a change must not take it away for some frames."""
        self._collider: TerrainCollider | None = None
        self.scattered: list[ScatteredRows] = []
        self._models: list[object] = []
        self.ground: Ground
        self._tree: Quadtree

    def follow(self, terrain: TerrainComponent) -> None:
        old, self._terrain = self._terrain, terrain
        heightmap, weights = self._maps(terrain)
        if old is None or not self.ground.fits(terrain, heightmap, weights):
            self.ground, old = Ground(terrain, heightmap, weights), None
            self._tree = Quadtree(self.ground)
        elif regions := self.ground.follow(terrain):
            self._edited(regions)
        self._world.render.extents[self._row] = self._tree.boxes[..., -1]
        if old is None:
            self._close_surface()
        elif self._surface and (old.layer, old.cast_shadows) != (
            terrain.layer,
            terrain.cast_shadows,
        ):
            self._surface.configure(terrain)
        if (
            old is None
            or old.scatter != terrain.scatter
            or (terrain.scatter and old.layer != terrain.layer)
            or self._models != self._present_models()
        ):
            self._scatter(terrain)
            old = None
        if old is None or old.collider != terrain.collider:
            self._supply_collider(terrain)

    def show(self, views: list[View]) -> None:
        terrain, matrix = self._terrain, self._world.matrix(self._row)
        assert terrain is not None
        if not np.linalg.det(matrix):
            return
        views = [view for view in views if terrain.layer in view.camera.layers]
        self._surface = self._surface or ChunkedSurface(
            self._world, self._library, self._row, terrain, self.ground, self._tree
        )
        inverse = np.asarray(np.linalg.inv(matrix), float)
        if self._surface.show(views, matrix, inverse, not (self._seen or self._world.render.whole)):
            self._seen = True
            for each in self.scattered:
                each.show(views, inverse)

    def close(self) -> None:
        self._close_surface()
        for each in self.scattered:
            each.close()
        self._library.report.retract(self._faults)
        if self._collider is not None:
            self._world.colliders.remove(self._row)
        del self._world.render.extents[self._row]

    def _maps(self, terrain: TerrainComponent) -> tuple[Heightmap, WeightMap | None]:
        handles = []

        def read(kind: type, given: object) -> Any:
            if not isinstance(given, str):
                return given
            handles.append(self._library.handle(kind, given, terrain.where))
            return handles[-1].value

        maps = read(Heightmap, terrain.heights) or FLAT, read(WeightMap, terrain.weights)
        self._handles = handles
        return maps

    def _edited(self, regions: list[Region]) -> None:
        leaves = self._tree.update(regions)
        for each in filter(None, (self._surface, *self.scattered)):
            each.invalidate(regions)
        if self._collider is not None:
            self._collider.measure(leaves)
            self._world.colliders.update(self._row, leaves)

    def _present_models(self) -> list[object]:
        self._world.renderables.resolve()
        return [each.renderable.model for each in self.scattered]

    def _scatter(self, terrain: TerrainComponent) -> None:
        old = self.scattered
        self.scattered = [self._rows(terrain, *pair) for pair in enumerate(terrain.scatter)]
        self._models = self._present_models()
        for each in old:
            each.close()
        self._library.report.retract(self._faults)
        self._faults = list(faults(terrain))
        for fault in self._faults:
            self._library.report.add_uncaptured(fault)

    def _rows(self, terrain: TerrainComponent, number: int, scatter: Scatter) -> ScatteredRows:
        renderables = self._world.renderables
        renderable = renderables.acquire(
            scatter.source,
            scatter.material,
            scatter.cast_shadows,
            tinted=Color(*scatter.color).a < 1,
            where=scatter.where,
            layer=terrain.layer,
        )
        renderables.resolve()
        placement = Placement(self.ground, scatter, number, renderable.model.bounds())
        return ScatteredRows(self._world, self._row, placement, renderable)

    def _supply_collider(self, terrain: TerrainComponent) -> None:
        if terrain.collider:
            placements = [each.placement for each in self.scattered]
            self._collider = TerrainCollider(self.ground, self._tree, placements)
            self._world.colliders.set(self._row, self._collider.chunked)
        elif self._collider is not None:
            self._collider = None
            self._world.colliders.remove(self._row)

    def _close_surface(self) -> None:
        if self._surface is not None:
            self._surface.close()
            self._surface = None


class TerrainSystem(System):
    components = (TerrainComponent,)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._running: dict[int, _RunningTerrain] = {}
        self._table = world.table(TerrainComponent)
        self._table.changed.add(self._changed)
        self.reloaded()

    @staticmethod
    def faults_in(world: World) -> Iterator[Diagnostic]:
        for terrain in world.table(TerrainComponent).rows.values():
            yield from faults(terrain)

    def ground(self, row: int) -> Ground:
        return self._running[row].ground

    def placements(self, row: int) -> list[Placement]:
        return [each.placement for each in self._running[row].scattered]

    def prepare(self) -> None:
        if shown := [each for row, each in self._running.items() if self.world.store.shown(row)]:
            views = coming_views(self.world)
            for each in shown:
                each.show(views)

    def reloaded(self) -> None:
        for row in self._table.rows:
            self._changed(row)

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        while self._running:
            self._running.popitem()[1].close()

    def _changed(self, row: int) -> None:
        if (terrain := self._table.get(row)) is None:
            self._running.pop(row).close()
            return
        if row not in self._running:
            self._running[row] = _RunningTerrain(self.world, self.library, row)
        self._running[row].follow(terrain)
