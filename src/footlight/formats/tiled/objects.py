"""The shapes of objects, in object layers and in tiles' collision editors."""

import math

import numpy as np

from footlight.assets.tilemap import LayerObject, Point
from footlight.formats.tiled.documents import Node
from footlight.formats.tiled.values import properties

_SHAPES = "polygon", "polyline", "ellipse", "capsule", "point", "text"
_QUARTER = np.linspace(0, math.pi / 2, 5)


def read_object(
    node: Node, cell: int = 0, alignment: Point = (0, 0), offset: Point = (0, 0)
) -> LayerObject:
    """For a tile, `alignment` is the share of it that lies left of and above its place."""
    shape = (
        "tile"
        if cell
        else next((s for s in _SHAPES if node.get(s, False) is not False), "rectangle")
    )
    size = np.array([node.number("width"), node.number("height")])
    if shape in ("polygon", "polyline"):
        points = np.array(
            [(p.number("x"), p.number("y")) for p in node.children(shape)] or [(0, 0)]
        )
        size = np.ptp(points, axis=0)
    elif shape == "point" or not size.any():
        points = np.zeros((1, 2))
    elif shape in ("ellipse", "capsule"):
        radii = size / 2 if shape == "ellipse" else np.full(2, size.min() / 2)
        arc = np.column_stack([np.cos(_QUARTER), np.sin(_QUARTER)]) * radii + size / 2 - radii
        quarters = arc, arc[::-1] * (-1, 1), -arc, arc[::-1] * (1, -1)
        points = (np.concatenate(quarters) + size / 2).round(9)
    else:
        points = (np.array([(0, 1), (1, 1), (1, 0), (0, 0)]) - alignment) * size + offset
    cos, sin = (f(math.radians(node.number("rotation"))) for f in (math.cos, math.sin))
    points = np.vstack([(points.min(axis=0) + points.max(axis=0)) / 2, points])
    placed = points @ ((cos, sin), (-sin, cos)) + (node.number("x"), node.number("y"))
    centre, *outline = ((x, y) for x, y in placed.round(9).tolist())
    words = {"text": node.child("text").text("text")} if shape == "text" else {}
    return LayerObject(
        node.text("name"),
        node.text("type") or node.text("class"),
        shape,
        tuple(outline),
        centre,
        (float(size[0]), float(size[1])),
        node.number("rotation"),
        cell,
        node.number("opacity", 1) * node.flag("visible", True),
        node.whole("id"),
        words | properties(node),
    )
