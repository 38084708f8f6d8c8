"""Sprites and tile maps. A pixel of Doriax's is a unit."""

import string
from itertools import product

from footlight.importer.document import Fields
from footlight.importer.materials import filter_of, is_lit, submeshes, texture, tint
from footlight.importer.model import Data, Document, Entity

_PIVOTS = {
    "bottom_left": (0, 0),
    "bottom_center": (0.5, 0),
    "bottom_right": (1, 0),
    "left_center": (0, 0.5),
    "center": (0.5, 0.5),
    "right_center": (1, 0.5),
    "top_left": (0, 1),
    "top_center": (0.5, 1),
    "top_right": (1, 1),
}
_LEGEND = string.ascii_letters + string.digits + "".join(map(chr, range(0xC0, 0x250)))
_MAX_CELLS = 1_000_000
_GAPS = range(9)
Rect = tuple[int, ...]


def billboard(entity: Entity) -> str:
    fields = entity.parts.get("transform")
    if not (fields and (fields.flag("billboard") or fields.flag("fakeBillboard"))):
        return "none"
    return "upright" if fields.flag("cylindricalBillboard") else "camera"


def _sheet(document: Document, entity: Entity, submesh: Fields) -> tuple[Data, tuple[int, int]]:
    """Return the fields of a `sprite3d` that come from its material, and its image's size."""
    fields = submesh["material"]["baseColorTexture"]
    source = texture(document, fields)
    made = {"source": source, "color": tint(submesh), "filter": filter_of(fields)}
    return made | {"lit": is_lit(document, entity)}, document.project.image_size(
        source, fields.where
    )


def _pixels(fields: Fields, size: tuple[int, int]) -> Rect | None:
    """Return a `rect`, which is in pixels or in shares of the image."""
    rect = fields.vector("rect", 0, 0, 1, 1)
    if max(rect) <= 1:
        rect = [part * size[n % 2] for n, part in enumerate(rect)]
    left, top, width, height = map(round, rect)
    if min(left, top) >= 0 and 0 < width <= size[0] - left and 0 < height <= size[1] - top:
        return left, top, width, height
    if all(size):
        fields.refuse("rect", f"a rectangle within its image of {size[0]}×{size[1]}")
    return None


def sprite(document: Document, entity: Entity, fields: Fields) -> None:
    submesh = submeshes(entity)[0]
    made, size = _sheet(document, entity, submesh)
    cells: dict[str, Rect] = {}
    for number, frame in enumerate(fields.each("framesRect") if all(size) else ()):
        name = frame.text("name") or str(number)
        while name in cells:
            name += f" {number}"
        cells[name] = _pixels(frame, size) or (0, 0, *size)
    x, y, width, height = submesh.vector("textureRect", 0, 0, 1, 1)
    shown = Fields(
        {"rect": [min(x, x + width), min(y, y + height), abs(width), abs(height)]},
        submesh.at("textureRect"),
        fields.report,
    )
    rect = _pixels(shown, size) or (0, 0, *size)
    near = (
        max(abs(a - b) for a, b in zip(rect, cell, strict=True)) <= 1 for cell in cells.values()
    )
    frame_number = next((number for number, same in enumerate(near) if same), None)
    whole = not cells and rect == (0, 0, *size)
    pivot_x, pivot_y = _PIVOTS[fields.choice("pivotPreset", _PIVOTS)]
    extent = [fields.number("width"), fields.number("height")]
    entity.made["sprite3d"] = made | {
        "pixels_per_unit": 1,
        "size": extent if any(extent) else None,
        "pivot": [1 - pivot_x if width < 0 else pivot_x, 1 - pivot_y if height < 0 else pivot_y],
        "flip_x": width < 0,
        "flip_y": height < 0,
        "billboard": billboard(entity),
        "region": None if whole or frame_number is not None else list(rect),
        "cells": {name: list(cell) for name, cell in cells.items()},
        "frame": frame_number or 0,
    }


def _tileset(rects: set[Rect], size: tuple[int, int]) -> tuple[Data, dict[Rect, int]] | None:
    """Return the regular sheet that has these rectangles, and their numbers in it."""
    if len({rect[2:] for rect in rects}) != 1 or len(rects) > len(_LEGEND):
        return None
    width, height = min(rects)[2:]
    for margin, spacing in product(_GAPS, _GAPS):
        step_x, step_y = width + spacing, height + spacing
        columns, rows = (
            (side - 2 * margin + spacing) // step
            for side, step in zip(size, (step_x, step_y), strict=True)
        )
        places = {r: ((r[0] - margin) / step_x, (r[1] - margin) / step_y) for r in sorted(rects)}
        if all(x in range(columns) and y in range(rows) for x, y in places.values()):
            numbers = {rect: int(y * columns + x) for rect, (x, y) in places.items()}
            return {"tile_size": [width, height], "margin": margin, "spacing": spacing}, numbers
    return None


def _grid(
    entity: Entity, sheet: Data, size: tuple[int, int], tiles: list[tuple[Rect, Fields]]
) -> bool:
    """Add the tiles as a `tilemap`, if they lie on a grid, one to a cell."""
    sizes = {(tile.number("width"), tile.number("height")) for _, tile in tiles}
    tileset, (width, height) = _tileset({rect for rect, _ in tiles}, size), min(sizes)
    if tileset is None or len(sizes) > 1 or min(width, height) <= 0:
        return False
    (layout, numbers), corners = tileset, [tile.vector("position", 0, 0) for _, tile in tiles]
    left, top = min(x for x, _ in corners), max(y for _, y in corners)
    letters = dict(zip(numbers, _LEGEND, strict=False))
    cells = {
        ((x - left) / width, (top - y) / height): letters[rect]
        for (x, y), (rect, _) in zip(corners, tiles, strict=True)
    }
    columns, rows = (max(cell[axis] for cell in cells) + 1 for axis in (0, 1))
    scale = layout["tile_size"][0] / width
    if (
        len(cells) < len(tiles)
        or columns * rows > _MAX_CELLS
        or any(x % 1 or y % 1 for x, y in cells)
        or scale != layout["tile_size"][1] / height
    ):
        return False
    made = {key: sheet[key] for key in ("color", "filter", "lit")}
    made |= {"tileset": sheet["source"], **layout, "pixels_per_unit": scale}
    made["legend"] = {letters[rect]: number for rect, number in numbers.items()}
    made["rows"] = [
        "".join(cells.get((x, y), ".") for x in range(int(columns))) for y in range(int(rows))
    ]
    entity.add("Tiles", transform={"position": [left, top + height, 0]}, tilemap=made)
    return True


def tilemap(document: Document, entity: Entity, fields: Fields) -> None:
    """Each image's tiles become a child with a `tilemap`, or else a sprite each."""
    sheets = [_sheet(document, entity, submesh) for submesh in submeshes(entity)]
    rects, groups = fields.each("tilesRect"), [list[tuple[Rect, Fields]]() for _ in sheets]
    for tile in fields.each("tiles"):
        if (number := tile.whole("rectId")) not in range(len(rects)):
            tile.refuse("rectId", "the number of one of tilesRect")
        elif (sheet := rects[number].whole("submeshId")) not in range(len(sheets)):
            rects[number].refuse("submeshId", "the number of one of the mesh's submeshes")
        elif rect := _pixels(rects[number], sheets[sheet][1]):
            groups[sheet].append((rect, tile))
    for (made, size), tiles in zip(sheets, groups, strict=True):
        if not tiles or _grid(entity, made, size, tiles):
            continue
        for rect, tile in tiles:
            extent = [tile.number("width"), tile.number("height")]
            entity.add(
                tile.text("name") or "Tile",
                transform={"position": [*tile.vector("position", 0, 0), 0]},
                sprite3d=made | {"size": extent, "pivot": [0, 0], "region": list(rect)},
            )
