"""Simple solids with coloured vertices, and a glTF writer for trees of them."""

import json
import struct
from dataclasses import dataclass, field, replace

import numpy as np

import footlight as fl


def rgb(color: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(color[1:]))) / 255


@dataclass(frozen=True)
class Solid:
    points: np.ndarray
    faces: np.ndarray
    colors: np.ndarray

    def __add__(self, other: "Solid") -> "Solid":
        return Solid(
            np.vstack([self.points, other.points]),
            np.vstack([self.faces, other.faces + len(self.points)]),
            np.vstack([self.colors, other.colors]),
        )

    def __radd__(self, zero: int) -> "Solid":
        return self

    def at(self, *place: float, scale=1.0, turn=(0, 0, 0)) -> "Solid":
        axes = np.array([fl.Quat.from_euler(*turn) * axis for axis in np.eye(3).tolist()])
        return replace(self, points=self.points * scale @ axes + (place or 0))

    def rough(self, amount, random: np.random.Generator) -> "Solid":
        """Shake the vertices; those in one place stay together."""
        _, group = np.unique(self.points.round(4) + 0.0, axis=0, return_inverse=True)
        shifts = random.uniform(-1, 1, self.points.shape)[group.ravel()]
        return replace(self, points=self.points + shifts * amount)


def lathe(rings: list[tuple[float, float, str]], sides: int = 8, twist: float = 0.0) -> Solid:
    """Turn rings of (radius, height, colour), lowest first, about Y."""
    radius, height = np.array([ring[:2] for ring in rings], float).T[:, :, None]
    angle = (np.arange(sides) + 0.5 + twist * np.arange(len(rings))[:, None]) * 2 * np.pi / sides
    points = np.stack([radius * np.sin(angle), height + 0 * angle, radius * np.cos(angle)], -1)
    a = np.arange((len(rings) - 1) * sides)
    b = a - a % sides + (a + 1) % sides
    faces = np.stack([a, b, a + sides, b, b + sides, a + sides], -1).reshape(-1, 3)
    colors = np.repeat([rgb(ring[2]) for ring in rings], sides, axis=0)
    p, q, r = points.reshape(-1, 3)[faces].transpose(1, 0, 2)
    return Solid(points.reshape(-1, 3), faces[np.cross(q - p, r - p).any(axis=1)], colors)


def ball(below: str, above: str | None = None, sides: int = 12, twist: float = 0.0) -> Solid:
    """Return a sphere of radius 1, shaded from one colour to another."""
    tilts = np.linspace(0, np.pi, sides // 2 + 2)
    solid = lathe([(round(np.sin(t), 9), -np.cos(t), below) for t in tilts], sides, twist)
    share = (solid.points[:, 1:2] + 1) / 2
    return replace(solid, colors=rgb(below) + (rgb(above or below) - rgb(below)) * share)


def post(radius: float, height: float, below: str, above: str | None = None, sides=4) -> Solid:
    top = above or below
    return lathe(
        [(0, 0, below), (radius, 0, below), (radius, height, top), (0, height, top)], sides
    )


def box(color: str) -> Solid:
    """Return a unit cube about the origin."""
    return post(0.5**0.5, 1, color).at(0, -0.5, 0)


@dataclass
class Node:
    """`glow` is lit from within by the colour `light`. `smooth` solids get normals.

    `alphas` is for meshes that OGRE and JSON materials draw, whose vertex colours are sRGB.
    """

    solid: Solid | None = None
    name: str = ""
    place: tuple[float, ...] = (0, 0, 0)
    children: list["Node"] = field(default_factory=list)
    smooth: bool = False
    light: str = ""
    glow: float = 0.0
    alphas: np.ndarray | None = None
    uvs: np.ndarray | None = None


def linear(color: np.ndarray) -> np.ndarray:
    return np.where(color > 0.04045, ((color + 0.055) / 1.055) ** 2.4, color / 12.92)


def glb(roots: list[Node], clips: dict | None = None) -> bytes:
    """`clips` maps a name to (seconds, {(node, path): evenly spaced keys}); turns are degrees."""
    blob = bytearray()
    file = {key: [] for key in ("nodes", "meshes", "materials", "accessors", "bufferViews")}

    def put(key: str, item: dict) -> int:
        file[key].append(item)
        return len(file[key]) - 1

    def array(values, dtype: str = "<f4", **more) -> int:
        values = np.asarray(values).astype(dtype)
        view = {"buffer": 0, "byteOffset": len(blob), "byteLength": values.nbytes}
        blob.extend(values.tobytes() + bytes(-values.nbytes % 4))
        more |= {"bufferView": put("bufferViews", view), "count": len(values)}
        more["componentType"] = {"<f4": 5126, "<u2": 5123}[dtype]
        more["type"] = f"VEC{values.shape[1]}" if values.ndim == 2 else "SCALAR"
        if dtype == "<f4":
            more |= {k: np.atleast_1d(getattr(values, k)(axis=0)).tolist() for k in ("min", "max")}
        return put("accessors", more)

    def mesh(node: Node) -> int:
        solid = node.solid
        colors = np.pad(linear(solid.colors.clip(0, 1)), ((0, 0), (0, 1)), constant_values=1)
        if node.alphas is not None:
            colors = np.column_stack([solid.colors, node.alphas])
        attributes = {
            "POSITION": array(solid.points),
            "COLOR_0": array(colors * 65535, "<u2", normalized=True),
        }
        if node.uvs is not None:
            attributes["TEXCOORD_0"] = array(node.uvs)
        if node.smooth:
            attributes["NORMAL"] = array(fl.MeshData(solid.points, solid.faces).normals)
        material = {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.9}}
        if node.glow:
            material["emissiveFactor"] = linear(rgb(node.light)).tolist()
            strength = {"emissiveStrength": node.glow}
            material["extensions"] = {"KHR_materials_emissive_strength": strength}
        part = {"attributes": attributes, "indices": array(solid.faces.ravel(), "<u2")}
        return put("meshes", {"primitives": [part | {"material": put("materials", material)}]})

    def add(node: Node) -> int:
        item = {"name": node.name, "translation": list(node.place)}
        item |= {"mesh": mesh(node)} if node.solid else {}
        item |= {"children": list(map(add, node.children))} if node.children else {}
        return put("nodes", item)

    file["scenes"] = [{"nodes": list(map(add, roots))}]
    numbers = {node["name"]: number for number, node in enumerate(file["nodes"])}
    for name, (seconds, tracks) in (clips or {}).items():
        clip = {"name": name, "samplers": [], "channels": []}
        for number, ((node, path), keys) in enumerate(tracks.items()):
            values = [fl.Quat.from_euler(*key) for key in keys] if path == "rotation" else keys
            times = array(np.linspace(0, seconds, len(keys)))
            clip["samplers"].append({"input": times, "output": array(values)})
            target = {"node": numbers[node], "path": path}
            clip["channels"].append({"sampler": number, "target": target})
        file.setdefault("animations", []).append(clip)
    file |= {"asset": {"version": "2.0"}, "scene": 0, "buffers": [{"byteLength": len(blob)}]}
    file["extensionsUsed"] = ["KHR_materials_emissive_strength"]
    text = json.dumps(file, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(blob), len(text), b"JSON")
    return head + text + struct.pack("<I4s", len(blob), b"BIN") + blob
