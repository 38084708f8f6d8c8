"""Horde3D's `.scene.xml`: a prefab, whose <Model> elements are the assets `FILE#0`, `FILE#1`..."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.model import Joint, Level, Model, Part, Skeleton, Skin
from footlight.assets.prefab import MAX_DEPTH, Node, Prefab
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.formats.horde.elements import (
    OPTIONAL,
    REQUIRED,
    AttributeTable,
    Tag,
    between,
    boolean,
    integer,
    load_tag,
    number,
    read_attributes,
)
from footlight.formats.horde.geometry import GeoFile, load_geometry
from footlight.formats.horde.paths import Paths, closes_cycle, material_name

MAX_NODES = 1_000_000
_NAME, _INDEX = (str, REQUIRED), integer(0, 1 << 31)
PLACEMENT: AttributeTable = {
    "name": (str, ""),
    **{f"{kind}{axis}": (number, float(kind == "s")) for kind in "trs" for axis in "xyz"},
}
_LOD_DISTANCES = ("lodDist1", "lodDist2", "lodDist3", "lodDist4")
_IGNORED = {
    "Mesh": ("primType", "tessellatable"),
    "Light": ("shadowSplitLambda",),
    "Camera": ("outputTex", "outputBufferIndex"),
}
NODES: dict[str, AttributeTable] = {
    "Group": {},
    "Reference": {"sceneGraph": _NAME},
    "Model": {
        "geometry": _NAME,
        "softwareSkinning": (boolean, OPTIONAL),
        **dict.fromkeys(_LOD_DISTANCES, (number, OPTIONAL)),
    },
    "Joint": {"jointIndex": (_INDEX, REQUIRED)},
    "Mesh": {
        "material": _NAME,
        "batchStart": (_INDEX, REQUIRED),
        "batchCount": (_INDEX, REQUIRED),
        "vertRStart": (_INDEX, OPTIONAL),
        "vertREnd": (_INDEX, OPTIONAL),
        "lodLevel": (_INDEX, 0),
    },
    "Light": {
        "material": (str, ""),
        "lightingContext": (str, ""),
        "shadowContext": (str, ""),
        "radius": (between(1e-6), 100.0),
        "fov": (between(0, 360), 90.0),
        **{f"col_{channel}": (number, 1.0) for channel in "RGB"},
        "colMult": (between(0), 1.0),
        "shadowMapCount": (integer(0, 4), 0),
        "shadowMapBias": (number, 0.005),
    },
    "Camera": {
        "pipeline": (str, ""),
        "leftPlane": (number, -0.055228457),
        "rightPlane": (number, 0.055228457),
        "bottomPlane": (number, -0.041421354),
        "topPlane": (number, 0.041421354),
        "nearPlane": (between(1e-6), 0.1),
        "farPlane": (between(1e-6), 1000.0),
        "orthographic": (boolean, False),
        "occlusionCulling": (boolean, OPTIONAL),
    },
}
_UNDRAWN_NODES = ("Emitter", "Terrain", "Compute", "Attachment")
_MODEL_PARTS = ("Mesh", "Joint", "Group")
_FILES = {"sceneGraph": "scene", "geometry": "geometry", "pipeline": "pipeline"}


@dataclass(frozen=True, slots=True)
class SceneNode:
    """An element. In `values`, a material is its name and another reference its file, or None."""

    kind: str
    values: dict[str, Any]
    children: "tuple[SceneNode, ...]"
    where: Location

    def walk(self) -> "Iterator[SceneNode]":
        yield self
        for child in self.children:
            yield from child.walk()

    def placement(self) -> dict[str, tuple[float, ...]]:
        """Return the position, the scale, and Ry·Rx·Rz as a quaternion."""
        halves = [math.radians(self.values[f"r{axis}"]) / 2 for axis in "xyz"]
        (sx, sy, sz), (cx, cy, cz) = map(math.sin, halves), map(math.cos, halves)
        return {
            "position": tuple(self.values[f"t{axis}"] for axis in "xyz"),
            "rotation": (
                sx * cy * cz + cx * sy * sz,
                cx * sy * cz - sx * cy * sz,
                cx * cy * sz - sx * sy * cz,
                cx * cy * cz + sx * sy * sz,
            ),
            "scale": tuple(self.values[f"s{axis}"] for axis in "xyz"),
        }

    def to_json(self) -> dict[str, Any]:
        values = {key: v.name if isinstance(v, File) else v for key, v in self.values.items()}
        return {"type": self.kind, **values, "children": [c.to_json() for c in self.children]}


@derived
def load_scene(paths: Paths, file: File) -> SceneNode | None:
    return _read_node(paths, load_tag(paths.library, file), False)


def _read_node(paths: Paths, tag: Tag, in_model: bool) -> SceneNode | None:
    report, kind = paths.report, tag.name
    if kind in NODES:
        ignored: AttributeTable = dict.fromkeys(_IGNORED.get(kind, ()), (str, OPTIONAL))
        values = read_attributes(tag, {**PLACEMENT, **NODES[kind], **ignored}, report)
    elif kind in _UNDRAWN_NODES:
        return SceneNode(kind, {}, (), tag.where)
    else:
        report.warning(tag.where, "unknown-key", f"<{kind}> is no node", fix=suggest(kind, NODES))
        return None
    if kind in ("Mesh", "Joint") and not in_model:
        fix = "put it in a <Model>, with only meshes, joints and groups between them"
        report.error(tag.where, "syntax", f"<{kind}> is not part of a model", fix=fix)
        return None
    if None in values.values():
        return None
    for key in values.keys() & {*_FILES, "material"}:
        if not values[key] and NODES[kind][key][1] is not REQUIRED:
            values[key] = None
        elif key == "material":
            values[key] = material_name(paths, values[key], tag.where)
        else:
            reference = values[key]
            named = f"pipelines/{reference}.pipeline.xml"
            if key == "pipeline" and paths.resolve(named):
                reference = named
            values[key] = paths.require(reference, tag.where, _FILES[key])
    in_model = kind == "Model" or (in_model and kind in _MODEL_PARTS)
    children = (_read_node(paths, child, in_model) for child in tag.children)
    return SceneNode(kind, values, tuple(filter(None, children)), tag.where)


@derived
def model_nodes(paths: Paths, file: File) -> list[SceneNode]:
    root = load_scene(paths, file)
    return [node for node in root.walk() if node.kind == "Model"] if root else []


@dataclass(frozen=True, slots=True)
class _Tree:
    """A lowered node with its size, which references can multiply."""

    node: Node
    count: int
    depth: int


def lower_scene(paths: Paths, file: File) -> Prefab | None:
    tree = _lower_file(paths, file)
    return Prefab((tree.node,), where=file.at(1)) if tree else None


@derived
def _referenced(paths: Paths, file: File) -> list[File]:
    root = load_scene(paths, file)
    named = (node.values.get("sceneGraph") for node in root.walk()) if root else ()
    return list(dict.fromkeys(filter(None, named)))


def referenced_file(paths: Paths, file: File, node: SceneNode) -> File | None:
    """Return the scene that a <Reference> names, unless it is missing or closes a cycle."""
    target: File | None = node.values.get("sceneGraph")
    if target and closes_cycle(
        paths, file, target, node.where, lambda f: _referenced(paths, f) or ()
    ):
        return None
    return target


@derived
def _lower_file(paths: Paths, file: File) -> _Tree | None:
    model_numbers = iter(range(MAX_NODES))
    owner = paths.asset_name(file)

    def lower(node: SceneNode) -> _Tree | None:
        _report_ignored(paths, node)
        if node.kind in _UNDRAWN_NODES:
            return None
        components: dict[str, object] = {"transform": node.placement()}
        if node.kind == "Model":
            source = f"{owner}#{next(model_numbers)}"
            if node.values["geometry"]:
                components["mesh"] = {"source": source}
        elif node.kind == "Light":
            components["light"] = _light(node.values)
        elif node.kind == "Camera":
            components["camera"] = _camera(paths, node)
        inner = [lower(child) for child in node.children]
        if target := referenced_file(paths, file, node):
            inner.insert(0, _lower_file(paths, target))
        trees = list(filter(None, inner))
        if node.kind in ("Mesh", "Joint") and not trees:
            return None  # It lives in the model; an entity is made only to carry others.
        count = 1 + sum(tree.count for tree in trees)
        depth = 1 + max((tree.depth for tree in trees), default=0)
        if count > MAX_NODES or depth > MAX_DEPTH:
            message = f"the scene passes {MAX_NODES:,} nodes or a depth of {MAX_DEPTH}"
            raise ContentError(node.where, "limit", message, fix="use fewer nested references")
        children = tuple(tree.node for tree in trees)
        return _Tree(
            Node(node.values["name"], components, children, where=node.where), count, depth
        )

    root = load_scene(paths, file)
    return lower(root) if root else None


def _report_ignored(paths: Paths, node: SceneNode) -> None:
    ignored = [
        f"{key} of <{node.kind}>" for key in _IGNORED.get(node.kind, ()) if key in node.values
    ]
    if node.kind in _UNDRAWN_NODES:
        ignored.append(f"<{node.kind}>")
    for what in ignored:
        paths.report.warning(node.where, "ignored", f"{what} is not drawn", fix="remove it")


def _light(values: dict[str, Any]) -> dict[str, object]:
    # Horde3D's own shaders fade in over 0.2 of the angle's cosine.
    inner = math.acos(min(math.cos(math.radians(values["fov"] / 2)) + 0.2, 1))
    light = {
        "type": "spot",
        "outer_angle": values["fov"] / 2,
        "inner_angle": math.degrees(inner),
        "color": tuple(values[f"col_{channel}"] for channel in "RGB"),
        "intensity": values["colMult"],
        "range": values["radius"],
        "shadows": values["shadowMapCount"] > 0,
        "shadow_maps": max(values["shadowMapCount"], 1),
        "shadow_bias": values["shadowMapBias"],
        "lighting_context": values["lightingContext"],
        "shadow_context": values["shadowContext"],
    }
    return light | ({"material": values["material"]} if values["material"] else {})


def _camera(paths: Paths, node: SceneNode) -> dict[str, object]:
    values = node.values
    height = values["topPlane"] - values["bottomPlane"]
    camera = {"near": values["nearPlane"], "far": values["farPlane"]}
    if values["orthographic"]:
        camera["size"] = height
    else:
        camera["fov"] = math.degrees(2 * math.atan(height / 2 / values["nearPlane"]))
    if values["pipeline"]:
        camera["pipeline"] = paths.asset_name(values["pipeline"])
        if values["pipeline"].root is not paths.library.files.builtin:
            # In Horde3D, a target's maxSamples only caps an engine option that starts at 0.
            camera["max_samples"] = 0
    offsets = values["topPlane"] + values["bottomPlane"], values["leftPlane"] + values["rightPlane"]
    if max(map(abs, offsets)) > abs(height) * 1e-3:
        message, fix = "an off-centre view is drawn centred", "make opposite planes equal in size"
        paths.report.warning(node.where, "ignored", message, fix=fix)
    return camera


def lower_model(paths: Paths, file: File, part: str) -> Model | None:
    """Return the <Model> of that number or name."""
    models = model_nodes(paths, file) or []
    if part.isdecimal():
        node = models[int(part)] if len(part) < 9 and int(part) < len(models) else None
    else:
        node = next((model for model in models if part == model.values["name"]), None)
    geometry = node and node.values["geometry"] and load_geometry(paths, node.values["geometry"])
    return _assemble(paths, node, geometry) if node and geometry else None


def _assemble(paths: Paths, model: SceneNode, geometry: GeoFile) -> Model:
    joints = [Joint(model.values["name"])]
    meshes: list[tuple[int, SceneNode]] = []
    # A joint that the scene leaves out keeps its bind pose, as joint 0 always does.
    skin_nodes = [0] * max(len(geometry.inverse_binds), 1)
    binds = np.tile(np.eye(4), (len(skin_nodes), 1, 1))

    def gather(node: SceneNode, parent: int) -> None:
        if node.kind not in _MODEL_PARTS:
            return
        index = len(joints)
        joints.append(Joint(node.values["name"], parent, **node.placement()))
        if node.kind == "Mesh":
            meshes.append((index, node))
        elif (number := node.values.get("jointIndex", math.inf)) < len(geometry.inverse_binds):
            skin_nodes[number], binds[number] = index, geometry.inverse_binds[number]
        elif node.kind == "Joint":
            message = f"the geometry has no joint {number}, so this one bends no vertices"
            fix = f"use a jointIndex below {len(geometry.inverse_binds)}, or a <Group>"
            paths.report.warning(node.where, "ignored", message, fix=fix)
        for child in node.children:
            gather(child, index)

    for child in model.children:
        gather(child, 0)
    skeleton, skin = Skeleton(tuple(joints)), Skin(tuple(skin_nodes), binds)
    parts: dict[int, list[Part]] = defaultdict(list)
    for index, node in meshes:
        start, count = node.values["batchStart"], node.values["batchCount"]
        if count % 3 or start + count > len(geometry.indices):
            message = f"{count} indices from {start} on are not whole triangles of the geometry"
            fix = f"keep within its {len(geometry.indices)} indices, three to a triangle"
            paths.report.error(node.where, "bad-value", message, fix=fix)
            continue
        mesh = geometry.mesh(start, count)
        skinned = bool((mesh.attributes["joints"] * mesh.attributes["weights"]).any())
        if skinned and not np.allclose(skeleton.rest[index], np.eye(4), atol=1e-4):
            message = "a skinned mesh is placed by its joints; its own placement is not drawn"
            paths.report.warning(node.where, "ignored", message, fix="move the <Model> instead")
        parts[node.values["lodLevel"]].append(
            Part(
                mesh,
                node.values["material"],
                node=index,
                skin=skin if skinned else None,
                name=node.values["name"],
                where=node.where,
            )
        )
    return Model(tuple(parts[0]), skeleton, levels=tuple(_levels(model, parts)))


def _levels(model: SceneNode, parts: dict[int, list[Part]]) -> Iterator[Level]:
    """As in Horde3D, a level that has a distance and no meshes draws nothing."""
    distance = 0.0
    for level, key in enumerate(_LOD_DISTANCES, 1):
        if key not in model.values:
            return
        distance = max(distance, model.values[key])
        yield Level(parts=tuple(parts[level]), distance=distance)
