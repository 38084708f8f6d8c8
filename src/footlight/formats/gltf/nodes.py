"""A glTF file's tree of nodes: as a skeleton with clips, and as entities."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from footlight.assets.importing import in_range, parents_first, unit
from footlight.assets.model import Clip, Joint, Model, ModelPrefab, Skeleton, Skin, Track
from footlight.assets.prefab import MAX_DEPTH, Node
from footlight.assets.repairs import BAD_NUMBER, FIX, bad_numbers
from footlight.assets.static_models import MAX_PARTS
from footlight.core.matrices import Matrix, decompose
from footlight.core.vectors import Color
from footlight.formats.gltf.document import GltfDocument
from footlight.formats.gltf.items import JsonValue

TARGETS: dict[str, tuple[Literal["position", "rotation", "scale", "weights"], int]] = {
    "translation": ("position", 3),
    "rotation": ("rotation", 4),
    "scale": ("scale", 3),
    "weights": ("weights", 1),
}
INTERPOLATIONS: dict[str, Literal["step", "linear", "cubic"]] = {
    "STEP": "step",
    "LINEAR": "linear",
    "CUBICSPLINE": "cubic",
}
INSTANCING = "EXT_mesh_gpu_instancing"
AT_REST = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}
LIGHT_TYPES = {name: name for name in ("directional", "point", "spot")}
CUTOFF_INTENSITY = 1 / 512
"""A light without a range is cut off where it has fallen to this."""
BLENDER_LUMENS_PER_WATT = 683
MAX_SKEW = 0.01
"""The cosine between a matrix's axes that rounding can explain."""


class NodeTree:
    """The nodes, parents first. A node's joint index is its position in this order.

    Each GPU instance of a node is a further joint, right after it and with the same item.
    """

    def __init__(self, document: GltfDocument) -> None:
        self.document = document
        nodes = document.root["nodes"]
        parents = [-1] * len(nodes)
        for number, node in enumerate(nodes):
            for child in node["children"]:
                if parents[index := child.index(nodes)] >= 0:
                    raise child.fault(f"is already a child of nodes[{parents[index]}]")
                parents[index] = number
        order = parents_first(parents)
        for number in sorted({*range(len(nodes))} - {*order}):
            raise nodes.at(number).fault("has no root: its parents form a loop", "cycle")
        self.items: list[JsonValue] = []
        self.instances: dict[int, range] = {}
        """By a node that has GPU instances: the joints that draw its mesh in its place."""
        self._index_of: dict[int, int] = {}
        joints: list[Joint] = []
        for number in order:
            item, index = nodes.at(number), self._index_of.setdefault(number, len(joints))
            joints.append(_joint(item, self._index_of.get(parents[number], -1)))
            if item["mesh"] and item["extensions"][INSTANCING]:
                joints += self._instances(item, joints[index].name, index)
                self.instances[index] = range(index + 1, len(joints))
            self.items += [item] * (len(joints) - index)
        self.joints = tuple(joints)

    def joint_index(self, reference: JsonValue) -> int:
        return self._index_of[reference.index(self.document.root["nodes"])]

    @cached_property
    def in_scene(self) -> list[int]:
        """The joint indices in the default scene; in a file without scenes, all."""
        root = self.document.root
        if not len(root["scenes"]):
            return list(range(len(self.joints)))
        scene = self.document.follow(root["scene"], "scenes") if root["scene"] else None
        in_scene = {self.joint_index(node) for node in (scene or root["scenes"].at(0))["nodes"]}
        for index, joint in enumerate(self.joints):
            if joint.parent in in_scene:
                in_scene.add(index)
        return sorted(in_scene)

    def skin(self, item: JsonValue) -> Skin:
        indices = tuple(self.joint_index(joint) for joint in item["joints"])
        if not (given := item["inverseBindMatrices"]):
            return Skin(indices, np.tile(np.identity(4), (len(indices), 1, 1)))
        matrices = self.document.floats(given, 16).reshape(-1, 4, 4).transpose(0, 2, 1)
        if len(matrices) < len(indices):
            raise given.fault(f"has {len(matrices)} matrices for {len(indices)} joints")
        matrices = matrices[: len(indices)]
        if not in_range(matrices):  # Most models are bound in their rest pose.
            at_rest = np.linalg.pinv(Skeleton(self.joints).rest[list(indices)])
            matrices = self.document.finite(matrices, at_rest, given)
        return Skin(indices, matrices.astype(np.float64))

    def clip(self, item: JsonValue, name: str) -> Clip:
        tracks = tuple(self._tracks(item))
        return Clip(name, max((float(track.times[-1]) for track in tracks), default=0.0), tracks)

    def prefab(self, model: Model) -> ModelPrefab:
        """Return an entity for each node. Skinned meshes come last, at the top level."""
        depths = {-1: 0}
        for index in self.in_scene:
            depths[index] = depths.get(self.joints[index].parent, 0) + 1
            if depths[index] > MAX_DEPTH:
                raise self.items[index].fault(f"lies over {MAX_DEPTH} nodes deep", "limit")
        children: dict[int, list[Node]] = {index: [] for index in depths}
        placed, skinned = [], {}
        for index in reversed(self.in_scene):
            item, joint = self.items[index], self.joints[index]
            components = self._components(index)
            if item["skin"] and "mesh" in components:  # Its joints alone place it.
                alone = {"transform": {}, "mesh": components.pop("mesh")}
                skinned[index] = Node(joint.name, alone, where=item.where)
                if len(components) == 1 and not children[index]:
                    continue
            node = Node(joint.name, components, tuple(children[index][::-1]), where=item.where)
            children.get(joint.parent, children[-1]).append(node)
            placed.append(index)
        return ModelPrefab(
            (*children[-1][::-1], *reversed(skinned.values())),
            where=self.document.file.at(),
            model=model,
            nodes=tuple(reversed(placed)),
            skinned=tuple(reversed(skinned)),
        )

    def _instances(self, item: JsonValue, name: str, index: int) -> Iterator[Joint]:
        document, given = self.document, item["extensions"][INSTANCING]["attributes"]
        counts = {document.count(given[key]) for key in given.keys()}  # noqa: SIM118
        if len(counts) != 1:
            raise given.fault("needs one or more accessors, all of one length")
        if len(self.items) + (count := counts.pop()) > MAX_PARTS:
            fix = "draw so many as a crowd, or split the file"
            raise given.fault(f"takes the model past {MAX_PARTS:,} nodes", "limit", fix)
        positions, rotations, scales = (
            document.finite(document.floats(given[key], len(rest)), rest, given[key])
            if given[key]
            else np.tile(rest, (count, 1))
            for key, rest in AT_REST.items()
        )
        columns = positions.tolist(), unit(rotations, (0, 0, 0, 1)).tolist(), scales.tolist()
        for number, pose in enumerate(zip(*columns, strict=True)):
            yield Joint(f"{name}.{number}", index, *map(tuple, pose))

    def _components(self, index: int) -> dict[str, object]:
        document, item, joint = self.document, self.items[index], self.joints[index]
        placed = {"position": joint.position, "rotation": joint.rotation, "scale": joint.scale}
        components: dict[str, object] = {"transform": placed}
        if item["mesh"] and index not in self.instances:
            mesh = f"mesh{item['mesh'].index(document.root['meshes'])}"
            part = f"node{item.path[-1]}" if item["skin"] or item["weights"] else mesh
            components["mesh"] = {"source": f"{document.file.name}#{part}"}
        if index in self.instances.get(joint.parent, ()):
            return components
        if item["camera"]:
            components["camera"] = _camera(document.follow(item["camera"], "cameras"))
        if light := item["extensions"]["KHR_lights_punctual"]["light"]:
            lights = document.root["extensions"]["KHR_lights_punctual"]["lights"]
            components["light"] = _light(lights.at(light.index(lights)), self._light_unit)
        return components

    @cached_property
    def _light_unit(self) -> float:
        """The lux or candela that make `intensity` 1."""
        root = self.document.root
        lights = root["extensions"]["KHR_lights_punctual"]["lights"]
        scaled = "Blender" in root["asset"]["generator"].text("") and any(map(_from_watts, lights))
        # A white surface under π lux shows as white, as it does under π W/m² in Blender.
        return math.pi * (BLENDER_LUMENS_PER_WATT if scaled else 1)

    def _tracks(self, item: JsonValue) -> Iterator[Track]:
        document, samplers = self.document, item["samplers"]
        for channel in item["channels"]:
            if not (node := channel["target"]["node"]):  # An extension's, reported as ignored.
                continue
            target, width = channel["target"]["path"].choice(TARGETS)
            sampler = samplers.at(channel["sampler"].index(samplers))
            interpolation = sampler["interpolation"].choice(INTERPOLATIONS, "LINEAR")
            document.charge(channel, width * document.count(sampler["output"]))
            times = document.floats(sampler["input"], 1)[:, 0]
            if not len(times):
                raise sampler["input"].fault("needs one or more times")
            values = document.floats(sampler["output"], width)
            rows = len(times) * (3 if interpolation == "cubic" else 1)
            if len(values) < rows or (len(values) % rows if width == 1 else len(values) > rows):
                raise sampler["output"].fault(f"has {len(values)} values for {len(times)} times")
            keys = values.reshape(len(times), -1)
            if not (in_range(times) and in_range(keys)):
                sound = ~bad_numbers(np.column_stack([times, keys])).any(axis=1)
                message = f"{sampler} has keys that are {BAD_NUMBER}; they are left out"
                document.report.warning(sampler.where, "bad-value", message, fix=FIX)
                if not sound.any():
                    continue
                rows, times, keys = rows // len(times) * sound.sum(), times[sound], keys[sound]
            if (np.diff(times) < 0).any():
                raise sampler["input"].fault("needs its times in rising order")
            values, index = keys.reshape(rows, -1), self.joint_index(node)
            if target == "rotation" and interpolation != "cubic":
                values = unit(values, (0, 0, 0, 1))
            for moved in self.instances.get(index, [index]) if target == "weights" else [index]:
                yield Track(moved, target, times, values, interpolation)


def shears(matrix: JsonValue) -> bool:
    """Tell whether a node's matrix has axes that are not at right angles."""
    axes = unit(_matrix(matrix)[:3, :3].T, (0, 0, 0))
    return bool(np.abs(np.triu(axes @ axes.T, 1)).max() > MAX_SKEW)


def _matrix(item: JsonValue) -> Matrix:
    return np.reshape(item.numbers(*np.identity(4).ravel().tolist()), (4, 4)).T


def _joint(item: JsonValue, parent: int) -> Joint:
    name = item["name"].text("") or f"node{item.path[-1]}"
    if item["matrix"]:
        parts = decompose(_matrix(item["matrix"]))
        return Joint(name, parent, *(tuple(part.tolist()) for part in parts))
    quaternion = item["rotation"].numbers(0, 0, 0, 1)
    length = math.hypot(*quaternion)
    rotation = tuple(part / length for part in quaternion) if length else (0, 0, 0, 1)
    position, scale = item["translation"].numbers(0, 0, 0), item["scale"].numbers(1, 1, 1)
    return Joint(name, parent, position, rotation, scale)


def _camera(item: JsonValue) -> dict[str, object]:
    lens = item["type"].choice({kind: item[kind] for kind in ("perspective", "orthographic")})
    near = max(lens["znear"].number(low=0), 1e-6)  # An orthographic camera may say 0.
    planes = {"near": near, "far": lens["zfar"].number(max(near * 1e5, 1000), low=near)}
    if item["type"].text() == "orthographic":
        return {**planes, "size": 2 * abs(lens["ymag"].number())}
    return {**planes, "fov": math.degrees(lens["yfov"].number(low=0))}


def _from_watts(light: JsonValue) -> bool:
    """Tell whether Blender multiplied a light's watts by 683, as its default lighting mode does.

    The file does not name the mode. But Blender keeps watts in 32 bits and converts them in 64,
    so undoing the right conversion, and only that, gives a 32-bit number back.
    """
    steradians = 1 if light["type"].value == "directional" else 4 * math.pi
    watts = light["intensity"].number(0, low=0) * steradians / BLENDER_LUMENS_PER_WATT
    return watts > 0 and math.isclose(watts, float(np.float32(watts)), rel_tol=1e-13)


def _light(item: JsonValue, unit_intensity: float) -> dict[str, object]:
    kind = item["type"].choice(LIGHT_TYPES)
    intensity = item["intensity"].number(1, low=0) / unit_intensity
    color = Color.from_linear(*item["color"].numbers(1, 1, 1, low=0))
    light: dict[str, object] = {"type": kind, "color": tuple(color)[:3], "intensity": intensity}
    if kind != "directional":
        reach = item["range"].number(max(math.sqrt(intensity / CUTOFF_INTENSITY), 1), low=0)
        light |= {"range": reach, "falloff": "polynomial", "falloff_terms": (0, 0, 1)}
    if kind == "spot":
        light["inner_angle"] = math.degrees(item["spot"]["innerConeAngle"].number(0, low=0))
        outer = item["spot"]["outerConeAngle"].number(math.pi / 4, low=0)
        light["outer_angle"] = math.degrees(outer)
    return light
