"""glTF mesh primitives as mesh data."""

import re
from collections.abc import Callable

import numpy as np

from footlight.assets.importing import TOPOLOGIES, assemble, face_normals, limit_influences, unit
from footlight.assets.mesh import CORNERS, MeshData, Morph
from footlight.assets.repairs import MeshRepair, known_corners
from footlight.core.diagnostics import Diagnostics, Location
from footlight.core.matrices import Floats
from footlight.formats.gltf.document import GltfDocument
from footlight.formats.gltf.items import JsonValue

MODES = dict(enumerate(TOPOLOGIES))
ATTRIBUTES = {
    "POSITION": ("position", (3,)),
    "NORMAL": ("normal", (3,)),
    "TANGENT": ("tangent", (4,)),
    "COLOR_0": ("color", (3, 4)),
    **{f"TEXCOORD_{number}": (f"uv{number or ''}", (2,)) for number in range(8)},
}
KEYS = {name: key for key, (name, _) in ATTRIBUTES.items()}


def read_primitive(
    document: GltfDocument, item: JsonValue, mesh: JsonValue, report: Diagnostics
) -> MeshData:
    """Return the vertices that a primitive uses, with flat normals if it gives none."""
    attributes = item["attributes"]
    indices = document.unpack(item)
    count = document.count(attributes["POSITION"])
    topology = item["mode"].choice(MODES, 4)
    if indices is not None:
        topology = "triangle_list"
    elif item["indices"]:
        indices = document.indices(item["indices"])
    else:
        document.charge(item, 3 * count)
        indices = np.arange(count)
    (primitive, corners), rows = assemble(topology, indices), None
    corners = known_corners(corners, count, report, lambda *_: item["indices"].where)
    flat = primitive == "triangles" and not attributes["NORMAL"]
    if flat:
        rows, corners = corners.ravel(), np.arange(corners.size)
    elif corners.size < count:  # Primitives may share one long list of vertices.
        rows, corners = np.unique(corners.ravel(), return_inverse=True)

    def read(reference: JsonValue, *widths: int) -> Floats:
        if (length := document.count(reference)) != count:
            raise reference.fault(f"has {length} rows for {count} positions")
        return document.floats(reference, *widths, rows=rows)

    def offsets(reference: JsonValue) -> Floats:
        return document.finite(read(reference, 3), 0, reference)

    def locate(name: str, row: int) -> Location:
        key = KEYS.get(name, name.upper())
        return (document.follow(attributes[key], "accessors") if attributes[key] else item).where

    repair = MeshRepair(_arrays(document, attributes, read), report, locate, f"{item}: ")
    corners, arrays = repair.primitives(corners.reshape(-1, CORNERS[primitive])), repair.arrays
    positions = arrays.pop("position")
    if flat:
        arrays["normal"] = face_normals(positions)
        arrays.pop("tangent", None)
    elif "normal" in arrays:
        arrays["normal"] = unit(arrays["normal"], (0, 1, 0))

    morphs, names = [], _target_names(mesh)
    for number, target in enumerate(item["targets"]):
        document.charge(target, positions.size)
        deltas = offsets(target["POSITION"]) if target["POSITION"] else np.zeros_like(positions)
        normal_deltas = offsets(target["NORMAL"]) if target["NORMAL"] else None
        if flat:
            normal_deltas = face_normals(positions + deltas) - arrays["normal"]
        tangents = offsets(target["TANGENT"]) if target["TANGENT"] and "tangent" in arrays else None
        morphs.append(Morph(deltas, normal_deltas, names.get(number) or f"morph{number}", tangents))
        for key in sorted(set(target.keys()) - {"POSITION", "NORMAL", "TANGENT"}):
            _ignore(target[key], report)
    normals = arrays.pop("normal", None)
    return MeshData(
        positions,
        corners,
        normals=normals,
        attributes=arrays,
        morphs=tuple(morphs),
        primitive=primitive,
    )


def _arrays(
    document: GltfDocument, attributes: JsonValue, read: Callable[..., Floats]
) -> dict[str, Floats]:
    arrays, joints, weights, report = {}, [], [], document.report
    for key in sorted(attributes.keys()):
        if key in ATTRIBUTES:
            name, widths = ATTRIBUTES[key]
            arrays[name] = read(attributes[key], *widths)
        elif re.fullmatch(r"_\w+", key, re.ASCII):
            arrays[key.lower()] = read(attributes[key], 1, 2, 3, 4)
        elif key.startswith("JOINTS_"):
            bones, shares = attributes[key], attributes[key.replace("JOINTS", "WEIGHTS")]
            joints.append(document.finite(read(bones, 4), 0, bones))
            weights.append(document.finite(read(shares, 4), 0, shares))
        elif not key.startswith("WEIGHTS_"):
            _ignore(attributes[key], report)
    if joints:
        influences = np.hstack(weights)
        arrays |= limit_influences(np.hstack(joints), influences)
        if ((influences > 0).sum(axis=1) > 4).any():
            message = f"{attributes}: all but the four strongest joints of a vertex are ignored"
            report.warning(attributes.where, "ignored", message, fix="export four a vertex")
    return arrays


def _target_names(mesh: JsonValue) -> dict[int, str]:
    """Return the names that exporters by custom put in `extras`, which may hold anything."""
    extras = mesh["extras"]
    names = extras["targetNames"].value if isinstance(extras.value, dict) else None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return {}
    return {number: name.text() for number, name in enumerate(extras["targetNames"])}


def _ignore(item: JsonValue, report: Diagnostics) -> None:
    report.warning(item.where, "ignored", f"{item} is ignored", fix="leave it out of the export")
