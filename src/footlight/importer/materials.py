"""Textures and materials."""

import base64

from PIL import Image

from footlight.importer.document import Fields, srgb
from footlight.importer.model import Data, Document, Entity

_WRAPS = {
    "repeat": "repeat",
    "mirrored_repeat": "mirror",
    "clamp_to_edge": "clamp",
    "clamp_to_border": "clamp",
}
_BLENDS = {"opaque": "opaque", "mask": "cutout", "blend": "alpha"}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def decoded(fields: Fields) -> bytes:
    try:
        return base64.b64decode(fields.text("data"))
    except ValueError:
        fields.refuse("data", "Base64")
        return b""


def texture(document: Document, fields: Fields) -> str | None:
    """Return a texture's file. One that lies in the scene is written out."""
    if "path" in fields:
        return document.original.asset(fields, "path")
    if "data" in fields:
        size, channels = (fields.whole("width"), fields.whole("height")), fields.whole("channels")
        pixels = decoded(fields)
        if min(size) > 0 and channels in _MODES and len(pixels) == size[0] * size[1] * channels:
            picture = Image.frombytes(_MODES[channels], size, pixels)
            return document.output.generate_picture("texture", picture)
        fields.refuse("data", "8 bits for each channel of its width and height")
    elif fields:
        message = "a texture that is no file, such as a camera's picture, is not imported"
        fields.lose("source", message, "name a file, or give the camera an `output`")
    return None


def filter_of(fields: Fields) -> str:
    return "pixels" if fields.text("magFilter") == "nearest" else "smooth"


def submeshes(entity: Entity) -> list[Fields]:
    """Return at least one."""
    mesh = entity.part("mesh")
    return mesh.each("submeshes") or [mesh["submesh"]]


def tint(submesh: Fields) -> list[float]:
    return srgb(submesh["material"].vector("baseColorFactor", 1, 1, 1, 1))


def is_lit(document: Document, entity: Entity) -> bool:
    mesh, state = entity.parts.get("mesh"), document.fields["scene"].text("lightState", "auto")
    if not (mesh and mesh.flag("receiveLights", True)) or state == "off":
        return False
    return state != "auto" or document.is_bundle or document.has_lights


def material(document: Document, entity: Entity, submesh: Fields) -> Data:
    """Return an inline material. Its colour is left to the mesh, where scripts replace it."""
    fields = submesh["material"]
    base = fields["baseColorTexture"]
    left, top, width, height = submesh.vector("textureRect", 0, 0, 1, 1)
    mode = fields.text("alphaMode").lower().removeprefix("alpha_")
    made: Data = {
        "texture": texture(document, base),
        "tiling": [width, height],
        "offset": [left, top],
        "wrap": _WRAPS[base.choice("wrapU", _WRAPS)],
        "filter": filter_of(base),
        "blend": _BLENDS.get(mode, "auto"),
        "two_sided": not submesh.flag("faceCulling", True),
    }
    if not is_lit(document, entity):
        return {**made, "shading": "unlit"}
    return {
        **made,
        "metallic": fields.number("metallicFactor", 1),
        "roughness": fields.number("roughnessFactor", 1),
        "emissive": srgb(fields.vector("emissiveFactor", 0, 0, 0)),
        "normal_map": texture(document, fields["normalTexture"]),
    }
