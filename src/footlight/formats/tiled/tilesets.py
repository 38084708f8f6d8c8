"""Tilesets: one image cut into tiles, or a collection of images."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.library import Library, derived
from footlight.assets.tilemap import MAX_TILES, Point, TileShape, TileType, atlas_regions
from footlight.core.diagnostics import ContentError
from footlight.core.vectors import Color
from footlight.formats.tiled.documents import Node, read_document
from footlight.formats.tiled.objects import read_object
from footlight.formats.tiled.values import color, properties

_ALIGNMENTS = {
    f"{vertical}{horizontal}" or "center": (x, y)
    for vertical, y in (("top", 0.0), ("", 0.5), ("bottom", 1.0))
    for horizontal, x in (("left", 0.0), ("", 0.5), ("right", 1.0))
}


@dataclass(frozen=True, eq=False)
class Tileset:
    tiles: dict[int, TileType]
    """By their ids within it."""
    alignment: Point
    """Of tile objects."""
    fits_grid: bool
    """Whether its tiles are drawn at the size of the map's cells."""
    keeps_aspect: bool
    whole: bool
    """Whether its image could be read, so that it has all its tiles."""


def referred_file(library: Library, node: Node, key: str, what: str) -> File | None:
    """Return the file that a path means, from the folder of the file that has it; or report it."""
    name = node.file.sibling(node.text(key))
    if (file := library.find(name, exact=True)) is None:
        library.report.add(library.missing_file(name, node.at(key), what=what))
    return file


@derived
def tileset_in(library: Library, file: File) -> Tileset:
    return read_tileset(library, read_document(library, file))


def read_image(library: Library, node: Node) -> Image | None:
    """Return a node's image, with its transparent colour made clear."""
    if node.get("embedded"):
        message, fix = "embedded images are not supported", "save the image as a file of its own"
        library.report.error(node.at("image"), "unsupported", message, fix=fix)
    if not node.text("image") or (file := referred_file(library, node, "image", "image")) is None:
        return None
    image, key = (
        library.require(Image, file.name, node.at("image")),
        color(node, "transparentcolor"),
    )
    return image and (image if key is None else _keyed(library, file.name, key))


@derived
def _keyed(library: Library, name: str, key: Color) -> Image | None:
    if (image := library.get(Image, name)) is None:
        return None
    pixels = image.as_stored.pixels.copy()
    pixels[(pixels[..., :3] == np.round(np.multiply(key[:3], 255))).all(axis=-1), 3] = 0
    return Image(pixels)


def read_tileset(library: Library, node: Node) -> Tileset:
    shift = node.child("tileoffset")
    offset, tiles, whole = (shift.number("x"), shift.number("y")), {}, True
    if "image" in node:
        size = node.whole("tilewidth", None, 1), node.whole("tileheight", None, 1)
        image = read_image(library, node)
        cut = *size, node.whole("margin", 0, 0), node.whole("spacing", 0, 0)
        regions = atlas_regions(image, *cut) if image else ()
        tiles, whole = (
            {id: TileType(image, r, size, offset) for id, r in enumerate(regions)},
            bool(image),
        )
    if not isinstance(node.get("tiles", []), list):
        message = "tilesets in the JSON of Tiled before 1.2 are not supported"
        raise ContentError(
            node.at("tiles"), "unsupported", message, fix="save it with a newer Tiled"
        )
    for tile in node.children("tiles"):
        if (id := tile.whole("id", None, 0)) >= MAX_TILES:
            raise tile.bad("id", f"a number below {MAX_TILES}")
        if "image" in tile:
            own = read_image(library, tile)
            sides = (own.width, own.height) if own else (1, 1)
            width, height = tile.whole("width", sides[0], 1), tile.whole("height", sides[1], 1)
            region = tile.whole("x", 0, 0), tile.whole("y", 0, 0), width, height
            tiles[id] = TileType(own, region, (width, height), offset)
        if id in tiles:
            tiles[id] = _described(tiles[id], tile)
    for tile in node.children("tiles") if whole else ():
        for frame in tile.children("animation"):
            if frame.whole("tileid") not in tiles:
                message = f"tile {frame.whole('tileid')} is past its tileset of {len(tiles)} tiles"
                library.report.error(
                    frame.at("tileid"), "bad-value", message, fix="correct the animation"
                )
    return Tileset(
        tiles,
        _ALIGNMENTS.get(node.text("objectalignment"), (0.0, 1.0)),
        node.get("tilerendersize") == "grid",
        node.get("fillmode") == "preserve-aspect-fit",
        whole,
    )


def _described(base: TileType, node: Node) -> TileType:
    own, kind = properties(node), node.text("type") or node.text("class")
    frames = node.children("animation")
    one_way, solid = own.get("one_way") is True, own.get("solid", own.get("collides"))
    return replace(
        base,
        shapes=() if solid is False else tuple(_shapes(node.child("objectgroup"))),
        solid=one_way or solid is True,
        one_way=one_way,
        frames=tuple((f.whole("tileid", 0, 0), f.number("duration", 0, 0) / 1000) for f in frames),
        properties=({"type": kind} if kind else {}) | own,
    )


def _shapes(group: Node) -> Iterator[TileShape]:
    for each in map(read_object, group.children("objects")):
        if len(each.points) > 1:
            yield TileShape(
                each.points, each.shape != "polyline", each.properties.get("one_way") is True
            )
