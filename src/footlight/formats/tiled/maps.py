"""Lowers a map, with its groups flattened, to a `TileMapAsset`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from footlight.assets.files import File
from footlight.assets.library import Library, derived
from footlight.assets.tilemap import (
    MAX_TILES,
    TILE_BITS,
    Cells,
    LayerObject,
    MapLayer,
    Rectangle,
    TileMapAsset,
    TileType,
    unknown_tile,
)
from footlight.core.diagnostics import ContentError, Location
from footlight.core.vectors import WHITE, Color
from footlight.formats.tiled import values
from footlight.formats.tiled.documents import Node, read_document
from footlight.formats.tiled.objects import read_object
from footlight.formats.tiled.tilesets import (
    Tileset,
    read_image,
    read_tileset,
    referred_file,
    tileset_in,
)

_cached_document = derived(read_document)


class MapLowering:
    def __init__(self, library: Library, root: Node) -> None:
        self._library, self._root = library, root
        if (orientation := root.text("orientation", "orthogonal")) != "orthogonal":
            message, fix = f"{orientation} maps are not supported", "make an orthogonal map"
            raise ContentError(root.at("orientation"), "unsupported", message, fix=fix)
        self._cell_size = root.number("tilewidth", None, 1), root.number("tileheight", None, 1)
        self._tiles: dict[int, TileType] = {}
        self._tilesets: dict[int, Tileset] = {}
        """By the number of each of their tiles."""
        self._firsts: dict[File, int] = {}
        self._complete = True
        """Whether all tilesets could be read. If not, unknown tiles are no fault of their own."""
        self._names: set[str] = set()
        for entry in root.children("tilesets"):
            self._add_tileset(entry, entry.whole("firstgid", 1, 1) - 1)
        self._area = self._find_area()

    def lower(self) -> TileMapAsset:
        root, order = self._root, self._root.text("renderorder")
        layers = [self._layer(node, layer) for node, layer in _flattened(root, MapLayer(""))]
        # Images get their numbers last, since a template may bring another tileset.
        for index, (node, _) in enumerate(_flattened(root, MapLayer(""))):
            if node.get("type") == "imagelayer" and (image := read_image(self._library, node)):
                number, size = self._next_number(), (image.width, image.height)
                self._tiles[number] = TileType(image, (0, 0, *size), size)
                cells, repeat = (
                    np.full((1, 1), number + 1, np.uint32),
                    (node.flag("repeatx"), node.flag("repeaty")),
                )
                layers[index] = replace(layers[index], cells=cells, image_size=size, repeat=repeat)
        return TileMapAsset(
            self._area,
            self._cell_size,
            self._tiles,
            tuple(layers),
            (-1 if "left" in order else 1, -1 if "up" in order else 1),
            (root.number("parallaxoriginx"), root.number("parallaxoriginy")),
            values.properties(root),
            root.at(),
        )

    def _next_number(self) -> int:
        return max(self._tiles, default=-1) + 1

    def _add_tileset(self, entry: Node, first: int) -> None:
        if first >= MAX_TILES:
            raise entry.bad("firstgid", f"a number up to {MAX_TILES}")
        tileset = None
        if "source" not in entry:
            tileset = read_tileset(self._library, entry)
        elif file := referred_file(self._library, entry, "source", "tileset"):
            tileset, self._firsts[file] = tileset_in(self._library, file), first
        self._complete &= tileset is not None and tileset.whole
        if tileset is None:
            return
        for id, tile in tileset.tiles.items():
            if tile.frames:
                tile = replace(tile, frames=tuple((first + n, time) for n, time in tile.frames))
            if tileset.fits_grid:
                scales = np.divide(self._cell_size, tile.size)
                size = tile.size * (scales.min(keepdims=True) if tileset.keeps_aspect else scales)
                x, y = (
                    tile.offset * scales + np.subtract(self._cell_size, size) / (2, -2)
                ).tolist()
                tile = replace(tile, size=(float(size[0]), float(size[1])), offset=(x, y))
            self._tiles[first + id], self._tilesets[first + id] = tile, tileset

    def _find_area(self) -> Rectangle:
        root = self._root
        grids = [
            node for node, _ in _flattened(root, MapLayer("")) if node.get("type") == "tilelayer"
        ]
        area = 0, 0, root.whole("width", 0, 0), root.whole("height", 0, 0)
        if chunks := [chunk for node in grids for chunk in node.children("chunks")]:
            left, top = (min(chunk.whole(key) for chunk in chunks) for key in "xy")
            right = max(chunk.whole("x") + chunk.whole("width", None, 0) for chunk in chunks)
            bottom = max(chunk.whole("y") + chunk.whole("height", None, 0) for chunk in chunks)
            area = left, top, right - left, bottom - top
        values.check_size(root, area[2], area[3] * len(grids))
        return area

    def _layer(self, node: Node, layer: MapLayer) -> MapLayer:
        name, count = layer.name, 1
        while name in self._names:
            name = f"{layer.name} {(count := count + 1)}"
        self._names.add(name)
        if (mode := node.text("mode", "normal")) != "normal":
            self._ignore(
                node.at("mode"), f"the blend mode {mode!r} is not supported; it is drawn as normal"
            )
        if node.get("type") == "tilelayer":
            return replace(layer, name=name, cells=self._cells(node))
        objects = [self._object(each) for each in node.children("objects")]
        if node.text("draworder", "topdown") == "topdown":
            tiles = iter(sorted((o for o in objects if o.cell), key=lambda o: o.points[0][1]))
            objects = [next(tiles) if each.cell else each for each in objects]
        return replace(layer, name=name, objects=tuple(objects))

    def _cells(self, layer: Node) -> Cells:
        left, top, width, height = self._area
        cells = np.zeros((height, width), np.uint32)
        for chunk in layer.children("chunks") if self._root.flag("infinite") else [layer]:
            x, y = (0, 0) if chunk is layer else (chunk.whole("x") - left, chunk.whole("y") - top)
            own = values.cells(layer, chunk)[:height, :width]
            cells[y : y + own.shape[0], x : x + own.shape[1]] = own
        if self._complete and (found := unknown_tile(cells, self._tiles)):
            number, x, y = found
            csv = isinstance(text := layer.get("data"), str) and text.count(",\n") == height - 1 > 0
            where = layer.at("data")
            self._past(
                where._replace(line=where.line + (y + 1) * csv),
                number,
                f"cell ({x + left}, {y + top})",
            )
        return cells

    def _object(self, node: Node) -> LayerObject:
        cell, inherited = node.whole("gid", 0, 0) & 0xEFFFFFFF, dict[str, Any]()
        file = (
            referred_file(self._library, node, "template", "template")
            if "template" in node
            else None
        )
        if template := file and _cached_document(self._library, file):
            base, merged = template.child("object"), Node(node.file, node.line)
            cell, inherited = cell or self._template_cell(template), values.properties(base)
            merged.update(base | node)
            node = merged
        if "text" in node:
            self._ignore(
                node.at(), "text objects are not drawn; scripts can read them and add fl.Text3D"
            )
        number = (cell & TILE_BITS) - 1
        if (tile := self._tiles.get(number)) is None:
            if cell and self._complete:
                self._past(node.at("gid"), number, "the object")
            read = read_object(node)
            return replace(read, properties={**inherited, **read.properties})
        width = node["width"] = node.number("width") or tile.region[2]
        height = node["height"] = node.number("height") or tile.region[3]
        offset = tile.offset[0] * width / tile.size[0], tile.offset[1] * height / tile.size[1]
        read = read_object(node, cell, self._tilesets[number].alignment, offset)
        own = {**tile.properties, **inherited, **read.properties}
        return replace(read, type=read.type or str(tile.properties.get("type", "")), properties=own)

    def _template_cell(self, template: Node) -> int:
        """Return a template's tile by the map's numbers, which differ from its own."""
        cell, entry = (
            template.child("object").whole("gid", 0, 0) & 0xEFFFFFFF,
            template.child("tileset"),
        )
        if not (cell and (file := referred_file(self._library, entry, "source", "tileset"))):
            return 0
        if file not in self._firsts:
            self._add_tileset(entry, self._next_number())
        return max(cell + self._firsts[file] + 1 - entry.whole("firstgid", 1, 1), 0) & 0xEFFFFFFF

    def _past(self, where: Location, number: int, subject: str) -> None:
        message = f"{subject} has the tile with gid {number + 1}, which is past its tileset"
        fix = "replace the tile, or restore the tileset's image if that has shrunk"
        self._library.report.error(where, "bad-value", message, fix=fix)

    def _ignore(self, where: Location, message: str) -> None:
        self._library.report.warning(where, "ignored", message, fix="remove it from the map")


def _flattened(group: Node, parent: MapLayer) -> Iterator[tuple[Node, MapLayer]]:
    """Yield the layers within a group, each with the settings that it has from those around it."""
    for node in group.children("layers"):
        own = {**parent.properties, **values.properties(node)}
        tint = np.multiply(parent.color, values.color(node, "tintcolor") or WHITE)
        one_way, order = own.get("one_way") is True, own.get("order")
        solid = own.get("solid", own.get("collides", one_way or None))
        layer = MapLayer(
            node.text("name"),
            offset=(
                parent.offset[0] + node.number("offsetx"),
                parent.offset[1] + node.number("offsety"),
            ),
            parallax=(
                parent.parallax[0] * node.number("parallaxx", 1),
                parent.parallax[1] * node.number("parallaxy", 1),
            ),
            color=Color(*(tint * (1, 1, 1, node.number("opacity", 1))).tolist()),
            visible=parent.visible and node.flag("visible", True),
            solid=solid if isinstance(solid, bool) else None,
            one_way=one_way,
            order=order if isinstance(order, int | float) else 0.0,
            properties=own,
        )
        yield from _flattened(node, layer) if node.get("type") == "group" else [(node, layer)]
