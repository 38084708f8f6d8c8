"""Lines, points and polygons, whose vertices are listed in the scene."""

import numpy as np
from PIL import Image, ImageDraw

from footlight.importer.document import Fields, srgb
from footlight.importer.glb import MODES, glb
from footlight.importer.materials import material, submeshes, texture, tint
from footlight.importer.model import Data, Document, Entity

_MAX_PICTURE = 2048


def _vertices(listed: list[Fields], *keys: tuple[str, str]) -> np.ndarray:
    """Return rows of a position and a linear colour, from the pairs of keys of each item."""
    rows = [
        [*item.vector(position, 0, 0, 0), *item.vector(color, 1, 1, 1, 1)]
        for item in listed
        for position, color in keys
    ]
    return np.array(rows, "<f4").reshape(-1, 7)


def _mesh(
    document: Document, entity: Entity, vertices: np.ndarray, mode: str, **made: object
) -> None:
    attributes = {"POSITION": vertices[:, :3], "COLOR_0": vertices[:, 3:]}
    if mode == "triangle_strip":
        shares = (flat := vertices[:, :2] - vertices[:, :2].min(axis=0)) / flat.max(axis=0).clip(
            1e-9
        )
        attributes["TEXCOORD_0"] = (shares * (1, -1) + (0, 1)).astype("<f4")
    content = glb(attributes, np.arange(len(vertices)), MODES[mode])
    source = document.output.generate(entity.name, ".glb", content)
    entity.made["mesh"] = {"source": source, "cast_shadows": False, **made}


def lines(document: Document, entity: Entity, fields: Fields) -> None:
    ends = _vertices(fields.each("lines"), ("pointA", "colorA"), ("pointB", "colorB"))
    if len(ends):
        _mesh(document, entity, ends, "lines", material={"shading": "unlit"})


def points(document: Document, entity: Entity, fields: Fields) -> None:
    if not (shown := [point for point in fields.each("points") if point.flag("visible", True)]):
        return
    sizes = {point.number("size", 1) for point in shown}
    if len(sizes) > 1:
        fields.lose(
            "points", "saved points all get one size", "add them from a script, with Points"
        )
    look = {"shading": "unlit", "point_size": max(sizes)}
    _mesh(document, entity, _vertices(shown, ("position", "color")), "points", material=look)


def polygon_mesh(document: Document, entity: Entity, fields: Fields) -> None:
    """A polygon is a strip of triangles. It is a mesh's, or an element's in the world."""
    if len(corners := _vertices(fields.each("points"), ("position", "color"))) < 3:
        return
    if "mesh" in entity.parts:
        [submesh, *_] = submeshes(entity)
        look, color = material(document, entity, submesh), tint(submesh)
    else:
        ui = entity.part("ui")
        look = {"shading": "unlit", "texture": texture(document, ui["texture"])}
        color = srgb(ui.vector("color", 1, 1, 1, 1))
    _mesh(
        document,
        entity,
        corners,
        "triangle_strip",
        material=look | {"two_sided": True},
        color=color,
    )


def polygon_picture(document: Document, entity: Entity, fields: Fields) -> Data:
    """Return the fields of a `picture` that shows a polygon, from the element's top left."""
    corners = _vertices(fields.each("points"), ("position", "color"))
    size = np.ceil(corners[:, :2].max(axis=0, initial=1))
    zoom = min(2, _MAX_PICTURE / size.max())
    width, height = np.ceil(size * zoom).astype(int).tolist()
    pen = ImageDraw.Draw(picture := Image.new("RGBA", (width, height), (255, 255, 255, 0)))
    for triangle in (corners[at : at + 3] for at in range(len(corners) - 2)):
        color = [*srgb(triangle[:, 3:].mean(axis=0).clip(0, 1).tolist()), 1][:4]
        places = (triangle[:, :2].clip(0) * zoom).ravel().tolist()
        pen.polygon(places, tuple(round(255 * channel) for channel in color))
    if (
        "texture" in entity.part("ui")
        or np.any(corners[:, 3:] != corners[:1, 3:])
        or np.any(corners[:, :2] < 0)
    ):
        message = "a polygon of the interface has flat colours, no texture, and no negative corner"
        fields.lose("points", message, "give the `picture` an image of it")
    source = document.output.generate_picture(entity.name, picture)
    return {"source": source, "width": float(size[0]), "height": float(size[1])}
