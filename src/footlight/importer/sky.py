"""The sky, as a panorama."""

import math

import numpy as np
from PIL import Image

from footlight.importer.document import Fields, srgb
from footlight.importer.materials import texture
from footlight.importer.model import Document, Entity

_MAX_PANORAMA = 4096
_DAYLIGHT = {
    -90: (83, 94, 164),
    -10: (145, 177, 202),
    0: (209, 242, 254),
    20: (170, 205, 252),
    90: (88, 124, 239),
}
"""Colours near those of Doriax's default sky, by elevation in degrees."""


def _faces(document: Document, fields: Fields) -> list[Image.Image]:
    """Return a cube map's six faces in OpenGL's order, or none."""
    project, where = document.project, fields.where
    if "path" not in fields:
        paths = (str(path) for path in fields.items("paths"))
        names = [document.original.asset_at(path, where) for path in paths]
        faces = [face for name in names if (face := project.picture(name, where))]
        if len(faces) != 6:
            fields.refuse("paths", "six pictures")
        return faces if len(faces) == 6 else []
    if (cross := project.picture(texture(document, fields), where)) is None:
        return []
    wide, side = cross.width > cross.height, max(cross.size) // 4
    if not side or min(cross.size) // 3 != side:
        fields.refuse("path", "a cube map that is laid out as a cross, 4:3 or 3:4")
        return []
    cells = (2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (3, 1) if wide else (1, 3)
    return [cross.crop((x * side, y * side, (x + 1) * side, (y + 1) * side)) for x, y in cells]


def _panorama(faces: list[Image.Image], degrees: float) -> np.ndarray:
    """Resample a cube map, turned about Y, so that the picture's centre lies toward -Z."""
    width = min(4 * faces[0].width, _MAX_PANORAMA)
    side = width // 2
    cube = np.stack(
        [np.asarray(face.resize((side, side), Image.Resampling.BILINEAR)) for face in faces]
    )
    across = (np.arange(width, dtype=np.float32) + 0.5) / width
    yaw = (across - 0.5) * 2 * np.pi + math.radians(degrees)
    pitch = (0.5 - 2 * across[: width // 2, None]) * np.pi
    x, y, z = rays = np.stack(
        np.broadcast_arrays(
            np.sin(yaw) * np.cos(pitch), np.sin(pitch), -np.cos(yaw) * np.cos(pitch)
        )
    )
    axis = np.abs(rays).argmax(axis=0)
    major = np.choose(axis, rays)
    face = 2 * axis + (major < 0)
    column, row = (
        np.clip((np.choose(face, choices) / np.abs(major) + 1) * side / 2, 0, side - 1).astype(int)
        for choices in ((-z, z, x, x, x, -x), (-y, -y, z, -z, -y, -y))
    )
    return np.asarray(cube[face, row, column, :3])


def _daylight() -> np.ndarray:
    """Footlight's own sky would follow the sun, and redden or put out its light."""
    elevations = np.linspace(90, -90, 128)
    channels = zip(*_DAYLIGHT.values(), strict=True)
    column = np.column_stack([np.interp(elevations, list(_DAYLIGHT), each) for each in channels])
    return column[:, None].repeat(256, axis=1)


def sky(document: Document, entity: Entity, fields: Fields) -> None:
    if not fields.flag("visible", True):
        return
    faces = [] if fields.flag("useDefaultTexture") else _faces(document, fields["texture"])
    pixels = _panorama(faces, fields.number("rotation")) if faces else _daylight()
    color = np.clip(srgb(fields.vector("color", 1, 1, 1, 1))[:3], 0, 1).astype(np.float32)
    picture = Image.fromarray((pixels * color).round().astype(np.uint8))
    document.environment.pop("background", None)
    document.environment["sky"] = document.output.generate_picture("sky", picture)
