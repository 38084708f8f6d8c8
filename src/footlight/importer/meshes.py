"""Meshes that lie in a scene, models, and their instances."""

import math
import posixpath
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from footlight.core.data import resolved
from footlight.importer.document import Fields, srgb
from footlight.importer.glb import MODES, base_colors, glb
from footlight.importer.materials import decoded, is_lit, material, submeshes, texture, tint
from footlight.importer.model import Data, Document, Entity
from footlight.importer.model_edits import edited_copy

_TYPES = {
    "float": "<f4",
    "byte": "i1",
    "unsigned_byte": "u1",
    "short": "<i2",
    "unsigned_short": "<u2",
    "int": "<i4",
    "unsigned_int": "<u4",
}
_ATTRIBUTES = {
    "position": ("POSITION", (3,)),
    "normal": ("NORMAL", (3,)),
    "texcoord1": ("TEXCOORD_0", (2,)),
    "color": ("COLOR_0", (3, 4)),
}
_GLTF_MAPS = ("metallicRoughnessTexture", "occlusionTexture", "emissiveTexture")
"""Those that an inline material lacks."""
_COLOR_OVERRIDE = 1
_DRAWN_OTHERWISE = {"sprite", "tilemap", "terrain", "meshpolygon"}


def transform(fields: Fields) -> Data:
    scale = fields.vector("scale", 1, 1, 1)
    return {
        "position": fields.vector("position", 0, 0, 0),
        "rotation": fields.angles("rotation"),
        "scale": scale[0] if len(set(scale)) == 1 else scale,
        "visible": fields.flag("visible", True),
    }


def _arrays(buffer: Fields) -> dict[str, NDArray[Any]]:
    """Return a buffer's attributes by their type, each with a row for each vertex."""
    data, stride, arrays = decoded(buffer), buffer.whole("stride"), {}
    for attribute in buffer.each("attributes"):
        kind = np.dtype(_TYPES[attribute.choice("dataType", _TYPES)])
        count, size = attribute.whole("count", buffer.whole("count")), attribute.whole("elements")
        offset, step = attribute.whole("offset"), stride or size * kind.itemsize
        end = offset + (count - 1) * step + size * kind.itemsize
        if count > 0 and 0 < size <= 4 and offset >= 0 and step > 0 and end <= len(data):
            arrays[attribute.text("type")] = np.ndarray(
                (count, size), kind, data, offset, (step, kind.itemsize)
            )
        elif count:
            attribute.refuse("count", "a number of values that the buffer's data holds")
    return arrays


def _geometry(mesh: Fields) -> tuple[dict[str, NDArray[np.float32]], NDArray[Any]] | None:
    arrays, attributes = _arrays(mesh["buffer"]), {}
    count = len(arrays.get("position", ()))
    for kind, (name, sizes) in _ATTRIBUTES.items():
        if (array := arrays.get(kind)) is None or len(array) != count:
            continue
        if array.shape[1] in sizes and np.isfinite(array).all():
            whole = array.dtype.kind != "f" and kind != "position"
            attributes[name] = (array / (np.iinfo(array.dtype).max if whole else 1)).astype("<f4")
        else:
            mesh.refuse("buffer", f"{sizes[0]} finite numbers for each {kind}")
    if "COLOR_0" in attributes and (attributes["COLOR_0"] == 1).all():
        del attributes["COLOR_0"]
    indices = _arrays(mesh["indices"]).get("index", np.arange(count)).ravel()
    if "POSITION" not in attributes or not 0 <= indices.min() <= indices.max() < count:
        mesh.refuse("buffer", "positions, and indices that are among them")
        return None
    return attributes, indices


def _gltf_material(document: Document, fields: Fields, inline: Data) -> Data:
    files = {"baseColorTexture": inline["texture"], "normalTexture": inline["normal_map"]}
    files |= {key: texture(document, fields[key]) for key in _GLTF_MAPS}
    files = {key: file for key, file in files.items() if file}
    moved = {"KHR_texture_transform": {"scale": inline["tiling"], "offset": inline["offset"]}}
    maps: Data = {key: {"index": n, "extensions": moved} for n, key in enumerate(files)}
    surface = {"metallicFactor": inline["metallic"], "roughnessFactor": inline["roughness"]}
    for key in ("baseColorTexture", "metallicRoughnessTexture"):
        if key in maps:
            surface[key] = maps.pop(key)
    made = {
        "pbrMetallicRoughness": surface,
        "emissiveFactor": fields.vector("emissiveFactor", 0, 0, 0),
        "doubleSided": inline["two_sided"],
        "alphaMode": {"alpha": "BLEND", "opaque": "OPAQUE"}.get(inline["blend"], "MASK"),
    }
    return {
        "materials": [made | maps],
        "textures": [{"source": n} for n in range(len(files))],
        "images": [{"uri": quote(posixpath.join("..", file))} for file in files.values()],
        "extensionsUsed": list(moved),
    }


def _inline(document: Document, entity: Entity, mesh: Fields) -> list[Data]:
    """Return a `mesh` for each submesh."""
    if (geometry := _geometry(mesh)) is None:
        return []
    (attributes, indices), meshes, parts = geometry, [], submeshes(entity)
    inverted = (mesh.text("cullingMode") == "front") != (mesh.text("windingOrder") == "cw")
    for submesh in parts:
        count = submesh.whole("vertexCount") if len(parts) > 1 else len(indices)
        own, indices = indices[: max(count, 0)], indices[max(count, 0) :]
        mode = MODES[submesh.choice("primitiveType", MODES)]
        own = own[: len(own) - len(own) % {4: 3, 1: 2}.get(mode, 1)]
        if not len(own):
            submesh.refuse("vertexCount", "a number of indices that the mesh has")
            continue
        inline, fields = material(document, entity, submesh), submesh["material"]
        mapped = "metallic" in inline and any(key in fields for key in _GLTF_MAPS)
        own_material = _gltf_material(document, fields, inline) if mapped else None
        content = glb(attributes, own[::-1] if inverted else own, mode, own_material)
        source = document.output.generate(entity.name, ".glb", content)
        meshes.append(
            {"source": source, "material": None if mapped else inline, "color": tint(submesh)}
        )
    return meshes


def _submeshes_of_nodes(entity: Entity) -> Iterator[Fields]:
    """A model's nodes are entities in Doriax, and the model draws them here."""
    for child in entity.children:
        if child.fields and not child.parts.keys() & {"model", *_DRAWN_OTHERWISE}:
            if "data" not in (mesh := child.part("mesh"))["buffer"]:
                yield from mesh.each("submeshes")
            yield from _submeshes_of_nodes(child)


def _model(document: Document, entity: Entity) -> list[Data]:
    """Doriax saves a copy of the model's materials, of which only the changes matter."""
    if not (source := document.original.asset(entity.parts["model"], "filename")):
        return []
    parts = entity.part("mesh").each("submeshes") + list(_submeshes_of_nodes(entity))
    first, *others = parts or submeshes(entity)
    made: Data = {"source": source, "material": None, "color": [1, 1, 1]}
    own = base_colors(document.original.files[source]) or []
    colors = [*own, [1.0] * 4]

    def changed(submesh: Fields) -> bool:
        fields = submesh["material"]
        color = fields.vector("baseColorFactor", 1, 1, 1, 1)
        known = any(
            all(math.isclose(a, b, abs_tol=1e-3) for a, b in zip(color, c, strict=False))
            for c in colors
        )
        marked = submesh.whole("overrideFields") or "path" in fields["baseColorTexture"]
        return bool(marked or (own and not known))

    retextured = "path" in first["material"]["baseColorTexture"]
    look = resolved(first["material"].data)
    if changed(first) and all(resolved(other["material"].data) == look for other in others):
        made["color"] = tint(first)
        plain = "overrideFields" not in first and "baseColorTexture" not in first["material"]
        if retextured or plain:
            made["material"] = material(document, entity, first)
        elif first.whole("overrideFields") & ~_COLOR_OVERRIDE:
            message = "of the edits of a model's material, only its colour is imported"
            first.lose("overrideFields", message, f"edit it in {source}")
    elif edited := next(filter(changed, [first, *others]), None):
        if copy := edited_copy(document, entity, source, changed):
            made["source"] = copy
        else:
            message = "an edited material is not imported, since the model has other parts"
            edited.lose("material", message, f"edit it in {source}")
    return [made]


def convert(document: Document, entity: Entity) -> None:
    mesh = entity.parts.get("mesh")
    if "model" in entity.parts:
        meshes = _model(document, entity)
    elif mesh is None or _DRAWN_OTHERWISE & entity.parts.keys():
        return
    elif "data" in mesh["buffer"]:
        meshes = _inline(document, entity, mesh)
    else:
        if mesh.each("submeshes") and not any("model" in up.parts for up in entity.ancestors()):
            mesh.lose("submeshes", "a mesh with no vertices is not imported", "give it a `mesh`")
        return
    if mesh and not mesh.flag("receiveShadows", True) and is_lit(document, entity):
        mesh.lose("receiveShadows", "every lit mesh receives shadows", "make its material `unlit`")
    for made in meshes:
        made["cast_shadows"] = not mesh or mesh.flag("castShadows", True)
    if (instanced := entity.parts.get("instancedmesh")) is not None:
        entity.particle_mesh = meshes[0] if meshes else {}
        for number, instance in enumerate(instanced.each("instances"), 1):
            color = instance.vector("color", 1, 1, 1, 1)
            for made in meshes:
                own = made if color == [1, 1, 1, 1] else made | {"color": srgb(color)}
                entity.add(f"{entity.name} {number}", transform=transform(instance), mesh=own)
    elif meshes:
        entity.made["mesh"] = meshes[0]
        for number, made in enumerate(meshes[1:], 2):
            entity.add(f"Submesh {number}", mesh=made)
