"""The system that keeps each tile map's cells, quads and collider up to date."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.tilemap import TileMapAsset
from footlight.core.diagnostics import Diagnostic
from footlight.graphics2d.materials import Style
from footlight.graphics2d.placement import Group
from footlight.graphics2d.quads import COLOR, EVERYTHING, SHAPE, FlatSystem, QuadSystem, ViewedQuads
from footlight.graphics2d.tilemaps import lowering
from footlight.graphics2d.tilemaps.colliders import MapCollider
from footlight.graphics2d.tilemaps.components import TileMapComponent
from footlight.graphics2d.tilemaps.drawing import MapPainter
from footlight.graphics2d.tilemaps.level import Level
from footlight.graphics2d.tilemaps.overview import MIN_PIXELS
from footlight.scene.framing import coming_views
from footlight.scene.view import View
from footlight.scene.world import World


@dataclass(eq=False)
class RunningMap:
    made_from: object
    level: Level
    collider: MapCollider
    handle: CacheHandle[Any] | None

    @cached_property
    def painter(self) -> MapPainter:
        return MapPainter(self.level)


class TileMapSystem(FlatSystem):
    components = (TileMapComponent,)
    effects: ClassVar = {
        "edits": SHAPE,
        **dict.fromkeys(("color", "order", "parallax", "filter", "lit", "layer"), COLOR),
    }
    modules = ("footlight.physics.dim2.space",)

    def __init__(self, world: World, library: Library) -> None:
        self.maps: dict[int, RunningMap] = {}
        super().__init__(world, library)

    def refresh(self, row: int, component: TileMapComponent, effects: int) -> None:
        c, world, running = component, self.world, self.maps.get(row)
        handle = running.handle if running else None
        if running is None or running.made_from != (lowering.inputs(c), _loaded(c, handle)):
            handle = _handle(c, self.library)
            loaded = _loaded(c, handle)
            level = Level(lowering.lower(c, loaded))
            level.apply(c.edits)
            collider = MapCollider(level, c.pixels_per_unit)
            running = self.maps[row] = RunningMap(
                (lowering.inputs(c), loaded), level, collider, handle
            )
            (x, y, columns, rows), size = level.asset.area, np.array((*level.asset.cell_size, 0))
            box = np.array([(x, -y - rows, 0), (x + columns, -y, 0)])
            world.render.extents[row] = box * size / c.pixels_per_unit
            if (shape := collider.collider()) is not None:
                world.colliders.set(row, shape)
            else:
                world.colliders.remove(row)
        elif chunks := running.level.apply(c.edits):
            running.painter.overview.invalidate(chunks)
            if indices := running.collider.indices(chunks):
                world.colliders.update(row, sorted(indices))
        # Looking for faults takes a pass over all cells.
        if running.level.suspect or effects == EVERYTHING:
            self.report(row, faults := list(_faults(c, running.level, handle)))
            running.level.suspect = bool(faults)

    def forget(self, row: int) -> None:
        self.maps.pop(row, None)
        self.world.colliders.remove(row)

    def prepare(self) -> None:
        stale = {
            row: each.painter for row, each in self.maps.items() if each.painter.overview.stale
        }
        views = coming_views(self.world) if stale else ()
        for row, painter in stale.items():
            matrix = self.world.matrix(row) / self.table.rows[row].pixels_per_unit
            if any(
                v.camera.size is None or painter.cell_pixels(matrix, v) < MIN_PIXELS for v in views
            ):
                painter.overview.refresh()
                self.dirty[row] = None
        super().prepare()

    def redraw(self, row: int, quads: QuadSystem) -> None:
        world, painter, c = self.world, self.maps[row].painter, self.table.rows[row]
        painter.invalidate()
        styles = [
            Style(image, c.filter, c.lit, c.layer)
            for image in (*painter.images, *painter.overview.pages.values())
        ]
        renderables = quads.use_styles((self, row), styles)
        entity = Group(world.store.key(row), world.ids[row], row, 0, 0)

        def seen_by(view: View) -> ViewedQuads:
            if not (world.store.shown(row) and c.layer in view.camera.layers):
                return ()
            return painter.quads(
                c, entity, renderables, world.matrix(row), view, world.runtime.time
            )

        quads.by_view[self, row] = seen_by

    @staticmethod
    def faults_in_assets(world: World, library: Library) -> Iterator[Diagnostic]:
        for c in world.table(TileMapComponent).rows.values():
            level = Level(lowering.lower(c, _loaded(c, handle := _handle(c, library))))
            level.apply(c.edits)
            yield from _faults(c, level, handle)


def _handle(c: TileMapComponent, library: Library) -> CacheHandle[Any] | None:
    if c.source is not None:
        return library.handle(TileMapAsset, c.source, c.where)
    return library.handle(Image, c.tileset, c.where) if isinstance(c.tileset, str) else None


def _loaded(c: TileMapComponent, handle: CacheHandle[Any] | None) -> Any:
    return c.tileset if handle is None else handle.value


def _faults(
    c: TileMapComponent, level: Level, handle: CacheHandle[Any] | None
) -> Iterator[Diagnostic]:
    loaded = handle is None or handle.value is not None
    yield from lowering.faults(c, level.asset, loaded)
    if not loaded:
        return
    # The reader and the legend's check have reported their own tiles.
    reported = {tile.number for tile in c.legend.values() if tile}
    reported |= {found[0] for found in Level(level.asset).unknown_tiles()} if c.source else set()
    for number, x, y in level.unknown_tiles():
        if number not in reported:
            message = f"tilemap has tile {number} at cell ({x}, {y}), {lowering.past(level.asset)}"
            yield Diagnostic("error", c.where, "bad-value", message, lowering.PAST_FIX)
    for name in sorted({key[0] for key in c.edits.chunks} - level.cells.keys()):
        message = f"tilemap has edits of the layer {name!r}, which it lacks; they are kept"
        yield Diagnostic("warning", c.where, "unknown-key", message, "restore the layer's name")
