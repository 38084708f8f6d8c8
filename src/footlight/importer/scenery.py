"""Cameras, lights, sound, fog and terrain."""

import io
import math

import numpy as np

from footlight.core.vectors import Quat, Vec3
from footlight.importer.document import Fields, srgb
from footlight.importer.materials import submeshes, texture
from footlight.importer.model import Data, Document, Entity
from footlight.scripting.doriax.units import FALLOFF, IRRADIANCE, PIXELS_PER_METRE

_FOGS = {"linear": "linear", "exponential": "exp", "exponential_squared": "exp2"}
_DEPTH_2D = 1000
_MAX_LAYERS = 8


def camera2d(document: Document) -> Data:
    """Return the components of a camera whose position is the canvas's bottom left corner."""
    project = document.project
    if project.doriax.least_canvas is None:
        message = "a 2D view keeps the canvas's height in a window of another size"
        project.settings.lose("scalingMode", message, "set the `camera2d`'s height in a script")
    width, height = project.doriax.least_canvas or (1, project.doriax.canvas_height)
    view = {"width": width, "height": height, "pixels_per_unit": 1, "whole_scale": False}
    return {
        "camera": {"far": 2 * _DEPTH_2D},
        "camera2d": view | {"pivot": [0, 0], "behind": _DEPTH_2D},
    }


def _aim_within_parent(document: Document, entity: Entity, fields: Fields) -> None:
    """Doriax takes a child camera's target and up in its own space, so they turn with a rig."""
    placed = entity.part("transform")
    ahead = Vec3(*fields.vector("target", 0, 0, 0)) - placed.vector("position", 0, 0, 0)
    ahead *= Vec3(*placed.vector("scale", 1, 1, 1))
    turn = Quat.from_euler(*placed.angles("rotation"))
    if ahead.length():
        turn *= Quat.facing(ahead)
    entity.made.setdefault("transform", {})["rotation"] = [round(a, 4) for a in turn.euler()]
    entity.made["camera"]["target"] = None
    animated = any(
        document.entity(other.parts["action"], "target") is entity
        for other in document.root.walk()
        if "action" in other.parts
    )
    if animated or entity.children:
        message = "a child camera is turned to its target once, and its children turn with it"
        fields.lose("target", message, "move its parent, and put its children there")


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
        is_child = document.is_bundle or entity.parent is not document.root
        if is_child and fields.flag("useTarget", True):
            _aim_within_parent(document, entity, fields)
    entity.made["camera"]["active"] = entity is document.entity(document.fields, "mainCamera")


def light(document: Document, entity: Entity, fields: Fields) -> None:
    kind = fields.choice("type", ("directional", "point", "spot"))
    made: Data = {
        "type": kind,
        "color": srgb(fields.vector("color", 1, 1, 1)),
        "intensity": round(fields.number("intensity", 1) / IRRADIANCE, 4),
        "shadows": fields.flag("shadows"),
    }
    if kind != "point" and any(direction := fields.vector("direction", 0, 0, -1)):
        made["direction"] = direction
    if kind != "directional":
        made |= {"range": fields.number("range") or 1000, **FALLOFF}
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
    side, base = fields.number("terrainSize", 200), submeshes(entity)[0]["material"]
    layers: list[Data] = []

    def add_layer(surface: Fields, picture: str, color: str, repeats: float) -> None:
        made: Data = {"name": f"layer{len(layers)}", "texture": texture(document, surface[picture])}
        made |= {"color": srgb(surface.vector(color, 1, 1, 1, 1)), "variation": 0}
        made["tile"] = round(side / (repeats * surface.vector("uvScale", 1, 1)[0] or 1), 4)
        layers.append(made | {"roughness": surface.number("roughnessFactor", 1)})
        if "normalTexture" in surface:
            message = "a terrain layer has only its colour's texture, and no normal or other map"
            fields.lose("surfaceLayers", message, "raise its `variation` for a rough look")

    add_layer(base, "baseColorTexture", "baseColorFactor", fields.number("textureBaseTiles", 1))
    repeats = fields.number("textureDetailTiles", 20)
    for surface in fields.each("surfaceLayers"):
        add_layer(surface, "colorTexture", "colorFactor", repeats)
    maps = fields.each("blendMaps") or [fields["blendMap"]]
    for channel in ("Red", "Green", "Blue") if "blendMap" in fields else ():
        add_layer(fields, f"textureDetail{channel}", "colorFactor", repeats)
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
