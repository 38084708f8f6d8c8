"""Makes a `TileMapAsset` of what a component describes, and finds its faults."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

import numpy as np

from footlight.assets.image import Image
from footlight.assets.tilemap import (
    Cells,
    LayerObject,
    MapLayer,
    TileMapAsset,
    TileShape,
    TileType,
    atlas_regions,
)
from footlight.core.diagnostics import Diagnostic, Diagnostics, suggest
from footlight.core.kinds import ReadContext
from footlight.graphics2d.tilemaps.components import Tile, TileMapComponent
from footlight.graphics2d.tilemaps.grids import window
from footlight.scene.renderables import CHECKERS

PLAIN_TILES = 1024
"""How many tiles a map has while it has no tileset."""
_WHITE = Image.from_array([[255]])
_EMPTY = " ."

inputs = attrgetter(
    *("source", "tileset", "tile_size", "margin", "spacing", "tiles", "rows", "legend", "solid"),
    *("pixels_per_unit", "extent", "extra_layers"),
)
"""The fields that a map's cells and collider are made from."""


def lower(c: TileMapComponent, loaded: TileMapAsset | Image | None) -> TileMapAsset:
    """`loaded` is its source or else its tileset, or None if that cannot be read."""
    if c.source is None:
        asset = _from_fields(c, loaded if isinstance(loaded, Image) else None)
    else:
        asset = loaded if isinstance(loaded, TileMapAsset) else TileMapAsset()
    tiles = dict(asset.tiles)
    for tile in c.legend.values():
        if tile is not None and tile.number in tiles and _describes(tile):
            tiles[tile.number] = _described(tiles[tile.number], tile)
    names = () if isinstance(c.solid, bool) else c.solid
    for name in names:
        number = (c.legend.get(name) or Tile(-1)).number if isinstance(name, str) else name
        if number in tiles:
            tiles[number] = replace(tiles[number], solid=True)
    layers = []
    for layer in asset.layers:
        named = layer.name in names or (
            c.solid is True and layer.cells is not None and layer.solid is None
        )
        layers.append(
            replace(layer, solid=c.solid is not False) if named or c.solid is False else layer
        )
    return replace(asset, tiles=tiles, layers=tuple(layers))


def _from_fields(c: TileMapComponent, image: Image | None) -> TileMapAsset:
    width, height = size = c.tile_size.x, c.tile_size.y
    if image is None:
        stand_in = _WHITE if c.tileset is None else CHECKERS
        plain = TileType(stand_in, (0, 0, stand_in.width, stand_in.height), size)
        tiles = dict.fromkeys(range(PLAIN_TILES), plain)
    else:
        regions = atlas_regions(image, int(width), int(height), c.margin, c.spacing)
        tiles = {number: TileType(image, region, size) for number, region in enumerate(regions)}
    cells = _from_rows(c) if c.tiles is None else (np.asarray(c.tiles) + 1).astype(np.uint32)
    marks = {key for key, tile in c.legend.items() if tile is None}
    objects = tuple(
        LayerObject(key, "", "point", (point := ((x + 0.5) * width, (y + 0.5) * height),), point)
        for y, row in enumerate(c.rows)
        if not marks.isdisjoint(row)
        for x, key in enumerate(row)
        if key in marks
    )
    left, top, columns, rows = map(int, c.extent or (0, 0, *cells.shape[::-1]))
    cells = window(cells, left, top, columns, rows)
    names = dict.fromkeys(name for name in c.extra_layers if name not in ("tiles", "objects"))
    extra = (MapLayer(name, np.zeros_like(cells)) for name in names)
    layers = MapLayer("tiles", cells), *extra, MapLayer("objects", objects=objects)
    return TileMapAsset((left, top, columns, rows), size, tiles, layers)


def _from_rows(c: TileMapComponent) -> Cells:
    numbers = {key: tile.number + 1 for key, tile in c.legend.items() if tile}
    cells = np.zeros((len(c.rows), max(map(len, c.rows), default=0)), np.uint32)
    for y, row in enumerate(c.rows):
        cells[y, : len(row)] = [numbers.get(key, 0) for key in row]
    return cells


def _describes(tile: Tile) -> bool:
    return tile != Tile(tile.number, fps=tile.fps, kept=tile.kept)


def _described(base: TileType, tile: Tile) -> TileType:
    shapes = base.shapes
    if tile.slope is not None:
        width, height = base.region[2:]
        left, right = (height * (1 - min(max(side, 0), 1)) for side in tile.slope)
        shapes = (TileShape(((0, height), (width, height), (width, right), (0, left))),)
    return replace(
        base,
        shapes=shapes,
        solid=base.solid or tile.solid or tile.one_way,
        one_way=base.one_way or tile.one_way,
        frames=tuple((frame, 1 / tile.fps) for frame in tile.frames) or base.frames,
        properties={**base.properties, **tile.properties},
    )


def faults(c: TileMapComponent, asset: TileMapAsset, loaded: bool) -> Iterator[Diagnostic]:
    """Yield what is wrong with the fields. The cells' own numbers are checked with their edits."""

    def error(message: str, fix: str, at: object = None) -> Diagnostic:
        where = ReadContext(c.where, Diagnostics()).at(at).where
        return Diagnostic("error", where, "bad-value", f"tilemap {message}", fix)

    if len(given := [name for name in ("source", "tiles", "rows") if getattr(c, name)]) > 1:
        yield error(f"has both {given[0]} and {given[1]}", f"remove {given[1]}, which is not used")
    seen = {*_EMPTY, *c.legend}
    for y, row in enumerate(c.rows):
        for key in sorted(set(row) - seen):
            seen.add(key)
            message = f"has {key!r} at cell ({row.index(key)}, {y}), which its legend lacks"
            yield error(message, "add it to `legend`; a space or a dot is empty")
    if not loaded:
        return
    firsts: dict[int, tuple[str, Tile]] = {}
    for key, tile in c.legend.items():
        if tile is not None and tile.number >= 0:
            for number in {tile.number, *tile.frames} - asset.tiles.keys():
                yield error(f"has tile {number} for {key!r}, {past(asset)}", PAST_FIX, key)
            other, first = firsts.setdefault(tile.number, (key, tile))
            if first != tile:
                message = f"describes tile {tile.number} in two ways, as {other!r} and as {key!r}"
                yield error(message, "give each a tile of its own in the tileset", key)
    layers = [layer.name for layer in asset.layers]
    for name in () if isinstance(c.solid, bool) else c.solid:
        if isinstance(name, int) and name not in asset.tiles:
            yield error(f"has tile {name} in `solid`, {past(asset)}", PAST_FIX)
        elif isinstance(name, str) and name not in (*layers, *c.legend):
            yield error(f"has no layer or legend key {name!r}", suggest(name, [*layers, *c.legend]))
    for name in c.hidden_layers:
        if name not in layers:
            yield error(f"has no layer {name!r}", suggest(name, layers))


PAST_FIX = "correct the number, which counts from 0, or the tileset and its tile_size"


def past(asset: TileMapAsset) -> str:
    return f"past its tileset of {len(asset.tiles)} tiles"
