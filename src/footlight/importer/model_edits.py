"""A copy of a glTF model with the materials that were edited in only some of its parts."""

import posixpath
from collections.abc import Callable
from copy import deepcopy
from urllib.parse import quote

from footlight.importer.document import Fields
from footlight.importer.glb import MALFORMED, pack, unpack
from footlight.importer.materials import filter_of, texture
from footlight.importer.model import Data, Document, Entity

_SURFACE_MAPS = ("baseColorTexture", "metallicRoughnessTexture")
_MAPS = (*_SURFACE_MAPS, "normalTexture", "occlusionTexture", "emissiveTexture")
_FILTERS = {"pixels": 9728, "smooth": 9729}
_WRAPS = {
    "repeat": 10497,
    "mirrored_repeat": 33648,
    "clamp_to_edge": 33071,
    "clamp_to_border": 33071,
}


def _append(gltf: Data, collection: str, item: Data) -> int:
    gltf.setdefault(collection, []).append(item)
    return len(gltf[collection]) - 1


def _edit(document: Document, gltf: Data, material: Data, submesh: Fields) -> None:
    fields, surface = submesh["material"], material.setdefault("pbrMetallicRoughness", {})
    surface["baseColorFactor"] = fields.vector("baseColorFactor", 1, 1, 1, 1)
    surface |= {key: fields.number(key, 1) for key in ("metallicFactor", "roughnessFactor")}
    material["emissiveFactor"] = fields.vector("emissiveFactor", 0, 0, 0)
    material["doubleSided"] = not submesh.flag("faceCulling", True)
    if (mode := fields.text("alphaMode").removeprefix("ALPHA_")) in ("OPAQUE", "MASK", "BLEND"):
        material["alphaMode"] = mode
    for key in _MAPS:
        if "path" in (picture := fields[key]) and (file := texture(document, picture)):
            sampler = {"magFilter": _FILTERS[filter_of(picture)]}
            for ours, theirs in ("wrapS", "wrapU"), ("wrapT", "wrapV"):
                sampler[ours] = _WRAPS[picture.choice(theirs, _WRAPS)]
            made = {
                "source": _append(gltf, "images", {"uri": quote(f"../{file}")}),
                "sampler": _append(gltf, "samplers", sampler),
            }
            owner = surface if key in _SURFACE_MAPS else material
            owner.setdefault(key, {})["index"] = _append(gltf, "textures", made)


def _submeshes_by_node(document: Document, entity: Entity, gltf: Data) -> dict[int, list[Fields]]:
    """Each node of a model is an entity in Doriax, unless it has only one with a mesh."""
    if mapping := entity.parts["model"].each("meshNodesMapping"):
        owners = {entry.whole("node"): document.entity(entry, "entity") for entry in mapping}
    else:
        [only] = (number for number, node in enumerate(gltf["nodes"]) if "mesh" in node)
        owners = {only: entity}
    return {n: owner.part("mesh").each("submeshes") for n, owner in owners.items() if owner}


def edited_copy(
    document: Document, entity: Entity, source: str, changed: Callable[[Fields], bool]
) -> str | None:
    """Return the copy's name, or None if the saved submeshes do not match the file's."""
    try:
        gltf, further_chunks = unpack(document.original.files[source])
        folder, edited = quote(posixpath.join("..", posixpath.dirname(source))), False
        for item in (*gltf.get("buffers", ()), *gltf.get("images", ())):
            if not item.get("uri", "data:").startswith("data:"):
                item["uri"] = posixpath.join(folder, item["uri"])
        for number, submeshes in _submeshes_by_node(document, entity, gltf).items():
            if not any(map(changed, submeshes)):
                continue
            node, edited = gltf["nodes"][number], True
            mesh = gltf["meshes"][node["mesh"]]
            if sum(other.get("mesh") == node["mesh"] for other in gltf["nodes"]) > 1:
                node["mesh"] = _append(gltf, "meshes", mesh := deepcopy(mesh))
            for primitive, submesh in zip(mesh["primitives"], submeshes, strict=True):
                if changed(submesh):
                    own = (
                        gltf["materials"][primitive["material"]] if "material" in primitive else {}
                    )
                    _edit(document, gltf, own := deepcopy(own), submesh)
                    primitive["material"] = _append(gltf, "materials", own)
    except MALFORMED:
        return None
    stem = posixpath.splitext(posixpath.basename(source))[0]
    return document.output.generate(stem, ".glb", pack(gltf, further_chunks)) if edited else None
