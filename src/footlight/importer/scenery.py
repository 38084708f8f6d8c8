"""Cameras, lights, sound, the sky, fog and terrain."""

import io
import math

import numpy as np
from PIL import Image

from footlight.importer.bodies import PIXELS_PER_METRE
from footlight.importer.document import Fields, srgb
from footlight.importer.materials import submeshes, texture, tint
from footlight.importer.model import Data, Document, Entity

_FOGS = {"linear": "linear", "exponential": "exp", "exponential_squared": "exp2"}
_DEPTH_2D = 1000
_MAX_PANORAMA = 4096
_MAX_LAYERS = 8


def camera2d(document: Document) -> Data:
    """Return the components of a camera whose position is the canvas's bottom left corner."""
    view = {"height": document.project.canvas[1], "pixels_per_unit": 1, "whole_scale": False}
    return {
        "camera": {"far": 2 * _DEPTH_2D},
        "camera2d": view | {"pivot": [0, 0], "behind": _DEPTH_2D},
    }


def camera(document: Document, entity: Entity, fields: Fields) -> None:
    kind = fields.choice("type", ("camera_perspective", "camera_ortho", "camera_ui"))
    if kind == "camera_ui" or (kind == "camera_ortho" and fields.flag("autoResize", True)):
        entity.made |= camera2d(document)
    else:
        height = abs(fields.number("topClip", 10) - fields.number("bottomClip"))
        entity.made["camera"] = {
            "fov": round(math.degrees(fields.number("yfov", 0.75)), 3),
            "near": max(fields.number("nearClip", 0.1), 1e-3),
            "far": fields.number("farClip", 1000),
            "size": height if kind == "camera_ortho" else None,
            "target": fields.vector("target", 0, 0, 0) if fields.flag("useTarget", True) else None,
            "tone_map": "none",
        }
    entity.made["camera"]["active"] = entity is document.entity(document.fields, "mainCamera")


def light(document: Document, entity: Entity, fields: Fields) -> None:
    kind = fields.choice("type", ("directional", "point", "spot"))
    made: Data = {
        "type": kind,
        "color": srgb(fields.vector("color", 1, 1, 1)),
        # Doriax's is irradiance, of which a white surface shows 1/π.
        "intensity": round(fields.number("intensity", 1) / math.pi, 4),
        "shadows": fields.flag("shadows"),
    }
    if kind != "point" and any(direction := fields.vector("direction", 0, 0, -1)):
        made["direction"] = direction
    if kind != "directional":
        made |= {"range": fields.number("range") or 1000, "falloff": "polynomial"}
        made["falloff_terms"] = [0.01, 0, 1]
    for side in ("inner", "outer") if kind == "spot" else ():
        cosine = min(max(fields.number(f"{side}ConeCos", 0.7), -1), 1)
        made[f"{side}_angle"] = round(math.degrees(math.acos(cosine)), 2)
    entity.made["light"] = made


def sound(document: Document, entity: Entity, fields: Fields) -> None:
    attenuated = fields.text("attenuationModel", "no_attenuation") != "no_attenuation"
    entity.made["sound"] = made = {
        "source": document.original.asset(fields, "filename"),
        "autoplay": fields.text("state") == "playing",
        "loop": fields.flag("looping"),
        "volume": fields.number("volume", 1),
        "pitch": fields.number("speed", 1),
        "pan": fields.number("pan"),
        "spatial": attenuated and "transform" in entity.parts,
    }
    if made["spatial"]:
        made |= {"near": fields.number("minDistance", 1), "far": fields.number("maxDistance", 1000)}


def fog(document: Document, entity: Entity, fields: Fields) -> None:
    mode = _FOGS[fields.choice("type", _FOGS)]
    made: Data = {"mode": mode, "color": srgb(fields.vector("color", 0.8, 0.8, 0.8))}
    if mode == "linear":
        made |= {"start": fields.number("linearStart"), "end": fields.number("linearEnd", 100)}
    else:
        made["density"] = fields.number("density", 0.01)
    document.environment["fog"] = made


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


def _panorama(faces: list[Image.Image], degrees: float, color: list[float]) -> Image.Image:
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
    tinted = cube[face, row, column, :3] * np.clip(color[:3], 0, 1).astype(np.float32)
    return Image.fromarray(tinted.round().astype(np.uint8))


def sky(document: Document, entity: Entity, fields: Fields) -> None:
    if not fields.flag("visible", True):
        return
    document.environment.pop("background", None)
    if not fields.flag("useDefaultTexture") and (faces := _faces(document, fields["texture"])):
        color = srgb(fields.vector("color", 1, 1, 1, 1))
        panorama = _panorama(faces, fields.number("rotation"), color)
        document.environment["sky"] = document.output.generate_picture("sky", panorama)


def environment(document: Document) -> Data:
    scene = document.fields["scene"]
    made: Data = {"background": scene.vector("backgroundColor", 0, 0, 0, 1)[:3]}
    if document.kind == "scene_2d":
        made["gravity"] = [PIXELS_PER_METRE * g for g in (*scene.vector("gravity2D", 0, -9.81), 0)]
    elif document.kind == "scene_3d":
        strength = scene.number("globalIlluminationIntensity", 0.1)
        made["ambient"] = srgb(
            strength * c for c in scene.vector("globalIlluminationColor", 1, 1, 1)
        )
        made["gravity"] = scene.vector("gravity3D", 0, -9.81, 0)
    return made


def terrain(document: Document, entity: Entity, fields: Fields) -> None:
    side, base = fields.number("terrainSize", 200), submeshes(entity)[0]

    def layer(picture: Fields, color: list[float], repeats: float) -> Data:
        made = {
            "name": f"layer{len(layers)}",
            "texture": texture(document, picture),
            "color": color,
        }
        return made | {"tile": round(side / (repeats or 1), 4), "variation": 0}

    layers: list[Data] = []
    layers.append(
        layer(
            base["material"]["baseColorTexture"], tint(base), fields.number("textureBaseTiles", 1)
        )
    )
    repeats = fields.number("textureDetailTiles", 20)
    for surface in fields.each("surfaceLayers"):
        color, scale = (
            srgb(surface.vector("colorFactor", 1, 1, 1, 1)),
            surface.vector("uvScale", 1, 1),
        )
        layers.append(layer(surface["colorTexture"], color, repeats * scale[0]))
        if "normalTexture" in surface:
            message = "a terrain layer has only its colour's texture, and no normal or other map"
            fields.lose("surfaceLayers", message, "raise its `variation` for a rough look")
    maps = fields.each("blendMaps") or [fields["blendMap"]]
    for channel in ("Red", "Green", "Blue") if "blendMap" in fields else ():
        layers.append(layer(fields[f"textureDetail{channel}"], [1, 1, 1], repeats))
    if len(layers) > _MAX_LAYERS:
        fields.lose("surfaceLayers", f"a terrain keeps {_MAX_LAYERS} layers", "merge some")
        del layers[_MAX_LAYERS:]
    made: Data = {"heights": texture(document, fields["heightMap"]) or "builtin:flat"}
    made |= {"size": [side, fields.number("maxHeight", 5), side], "layers": layers}
    made["collider"] = "body3d" in entity.parts
    found = (document.project.picture(texture(document, map), map.where) for map in maps)
    if pictures := [picture for picture in found if picture]:
        channels = [np.asarray(p.resize(pictures[0].size))[..., :3] for p in pictures]
        weights = np.dstack([np.zeros_like(channels[0][..., 0]), *channels])[..., : len(layers)]
        np.save(encoded := io.BytesIO(), weights)
        made["weights"] = document.output.generate(
            f"{entity.name} weights", ".npy", encoded.getvalue()
        )
    entity.made["terrain"] = made
