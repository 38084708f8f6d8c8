"""The assets in one glTF file."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar, cast

from footlight.assets import ktx2
from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.importing import checked_skeleton, describe_model
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.model import Clip, Model, Part, Skeleton, Skin
from footlight.assets.prefab import Prefab
from footlight.assets.raster import decode_raster
from footlight.assets.static_models import MAX_PARTS
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.formats.gltf import materials
from footlight.formats.gltf.document import EXTENSIONS, GltfDocument
from footlight.formats.gltf.items import JsonValue
from footlight.formats.gltf.nodes import NodeTree, shears
from footlight.formats.gltf.primitives import read_primitive

T = TypeVar("T")
VARIANTS = "KHR_materials_variants"
COLLECTIONS = {"image": "images", "material": "materials", "mesh": "meshes", "node": "nodes"}


class GltfAssets:
    """Builds each asset of a file once, when it is first needed."""

    def __init__(self, library: Library, file: File) -> None:
        self._report = library.report
        self._document = GltfDocument(library, file)
        self._root = self._document.root
        self._tree = NodeTree(self._document)
        self._made: dict[object, tuple[object, list[Diagnostic]]] = {}
        self._names: dict[str, dict[str, JsonValue]] = {}

    def read(self, kind: type, part: str) -> object | None:
        """Return the whole file, or a part such as `mesh2` or `Steel`, as that kind of asset."""
        if kind is Image:
            return self._image(item) if (item := self._named(part, "image")) else None
        if kind is MaterialAsset:
            return self._material(item) if (item := self._named(part, "material")) else None
        if kind is Model and part:
            if mesh := self._named(part, "mesh"):
                return Model(self._mesh(mesh), variants=self._variants)
            return self._node_model(node) if (node := self._named(part, "node")) else None
        if part or kind not in (Model, Prefab, Skeleton):
            return None
        self._report_ignored()
        if kind is not Skeleton:
            self._report_unplaced()
        if kind is Model:
            return self._model()
        return self._tree.prefab(self._model()) if kind is Prefab else self._skeleton()

    def contents(self) -> Iterator[tuple[type, str]]:
        name = self._document.file.name
        yield from ((Model, f"{name}#mesh{number}") for number in self._unplaced())
        for image in self._root["images"]:
            if (found := materials.image_name(self._document, image)).startswith(f"{name}#"):
                yield Image, found
        for number in range(len(self._root["materials"])):
            yield MaterialAsset, f"{name}#material{number}"

    def describe(self, model: Model) -> dict[str, Any]:
        root = self._root
        return {
            **describe_model(model),
            "images": [materials.image_name(self._document, image) for image in root["images"]],
            "cameras": len(root["cameras"]),
            "lights": len(root["extensions"]["KHR_lights_punctual"]["lights"]),
            "extensions": [item.text() for item in root["extensionsUsed"]],
            "generator": root["asset"]["generator"].text(""),
        }

    def _named(self, part: str, word: str) -> JsonValue | None:
        members = self._root[COLLECTIONS[word]]
        if (match := re.fullmatch(rf"{word}(\d{{1,9}})", part)) and int(match[1]) < len(members):
            return members.at(int(match[1]))
        if word not in self._names:
            named = ((item["name"].value, item) for item in reversed(list(members)))
            self._names[word] = {name: item for name, item in named if isinstance(name, str)}
        return self._names[word].get(part)

    def _once(self, key: object, make: Callable[[], T]) -> T:
        """Return the cached result of `make`, and report its diagnostics again for each caller."""
        first: list[Diagnostic] = []
        if key not in self._made:
            with self._report.capture() as first:
                try:
                    made: object = make()
                except ContentError as error:
                    made = error
            self._made[key] = made, list(dict.fromkeys(first))
        result, faults = self._made[key]
        for fault in faults:
            self._report.add(fault)
        self._report.retract(first)
        if isinstance(result, ContentError):
            raise result.with_traceback(None)
        return cast("T", result)

    def _report_ignored(self) -> None:
        for item in self._root["extensionsUsed"]:
            if (name := item.text()) not in EXTENSIONS:
                message = f"the extension {name} is ignored"
                fix = "export without it to see what Footlight draws"
                self._report.warning(item.where, "ignored", message, fix=fix)
        for matrix in (node["matrix"] for node in self._root["nodes"]):
            if matrix and shears(matrix):
                message, fix = f"the shear of {matrix} is ignored", "apply it to the mesh"
                self._report.warning(matrix.where, "ignored", message, fix=fix)

    def _unplaced(self) -> list[int]:
        """Return the numbers of the meshes that the default scene does not hold."""
        placed = (self._tree.items[index]["mesh"].value for index in self._tree.in_scene)
        numbers = {number for number in placed if isinstance(number, int | float)}
        return [number for number in range(len(self._root["meshes"])) if number not in numbers]

    def _report_unplaced(self) -> None:
        if unplaced := self._unplaced():
            meshes, name = self._root["meshes"], f"{self._document.file.name}#mesh{unplaced[0]}"
            message = f"the default scene lacks {len(unplaced)} of the file's {len(meshes)} meshes"
            fix = f"put them in that scene, or name one, as in {name}"
            self._report.warning(meshes.at(unplaced[0]).where, "ignored", message, fix=fix)

    def _image(self, item: JsonValue) -> Image | None:
        document = self._document
        data = document.resolve(item["uri"]) if item["uri"] else document.view(item["bufferView"])
        if isinstance(data, str):
            return None
        if (data := bytes(data)).startswith(ktx2.MAGIC):
            return ktx2.decode_ktx2(data, item.where, document.decoders, str(item))
        return decode_raster(data, item.where, str(item))

    @cached_property
    def _variants(self) -> tuple[str, ...]:
        items = enumerate(self._root["extensions"][VARIANTS]["variants"])
        return tuple(item["name"].text("") or f"variant{number}" for number, item in items)

    def _material(self, item: JsonValue) -> MaterialAsset:
        return self._once(
            item.path, lambda: materials.read_material(self._document, item, self._report)
        )

    def _mesh(self, mesh: JsonValue) -> tuple[Part, ...]:
        return self._once(mesh.path, lambda: tuple(self._primitives(mesh)))

    def _primitives(self, mesh: JsonValue) -> Iterator[Part]:
        name = mesh["name"].text("")
        for item in mesh["primitives"]:
            if not item["attributes"]["POSITION"]:
                message = f"{item} has no POSITION and is ignored"
                self._report.warning(item.where, "ignored", message, fix="remove it")
                continue
            try:
                data = read_primitive(self._document, item, mesh, self._report)
            except ContentError as error:
                self._report.add(error.diagnostic)
                continue
            material, variants = self._material_for(item, data, item["material"]), {}
            for mapping in item["extensions"][VARIANTS]["mappings"]:
                for variant in mapping["variants"]:
                    number = variant.index(self._root["extensions"][VARIANTS]["variants"])
                    chosen = self._material_for(item, data, mapping["material"])
                    variants[self._variants[number]] = chosen
            if len(data.triangles):
                weights = mesh["weights"].numbers(*[0.0] * len(data.morphs)) if data.morphs else ()
                yield Part(
                    data, material, weights=weights, name=name, where=item.where, variants=variants
                )

    def _material_for(self, item: JsonValue, data: MeshData, reference: JsonValue) -> MaterialAsset:
        """Return a material as a primitive draws it."""
        material = materials.DEFAULT
        try:
            if reference:
                material = self._material(self._document.follow(reference, "materials"))
        except ContentError as error:
            self._report.add(error.diagnostic)
        for number in sorted(materials.uv_sets(material)):
            if not (uvs := item["attributes"][f"TEXCOORD_{number}"]):
                message = f"{uvs} is missing, but the material's textures need it"
                fix = "export the mesh with that UV set"
                self._report.warning(uvs.where, "missing-key", message, fix=fix)
        lit = data.primitive == "triangles" or item["attributes"]["NORMAL"]
        return material if lit else materials.unlit(material)

    def _skeleton(self) -> Skeleton:
        def make() -> Skeleton:
            clips: dict[str, Clip] = {}
            for number, item in enumerate(self._root["animations"]):
                name = item["name"].text("") or f"clip{number}"
                name += f".{number}" if name in clips else ""
                try:
                    clips[name] = self._tree.clip(item, name)
                except ContentError as error:
                    self._report.add(error.diagnostic)
            skeleton = Skeleton(self._tree.joints, tuple(clips.values()))
            return checked_skeleton(skeleton, self._document.file.at())

        return self._once("skeleton", make)

    def _parts(self, node: JsonValue, index: int) -> Iterator[Part]:
        if not node["mesh"] or index in self._tree.instances:
            return
        for part in self._mesh(self._document.follow(node["mesh"], "meshes")):
            skin = self._skin(node, part) if node["skin"] else None
            weights = node["weights"].numbers(*part.weights) if part.weights else ()
            yield replace(part, node=index, skin=skin, weights=weights)

    def _skin(self, node: JsonValue, part: Part) -> Skin | None:
        if (joints := part.mesh.attributes.get("joints")) is None:
            return None
        item = self._document.follow(node["skin"], "skins")
        skin = self._once(item.path, lambda: self._tree.skin(item))
        if not 0 <= joints.min() <= joints.max() < len(skin.nodes):
            fact = f"has {len(skin.nodes)} joints, but the mesh of {node} names {joints.max():.0f}"
            raise item.fault(fact)
        return skin

    def _node_model(self, node: JsonValue) -> Model:
        """Return one node's mesh: in its own space or, if skinned, in the scene's."""
        if not node["skin"]:
            return Model(tuple(self._parts(node, -1)), variants=self._variants)
        index = [item.path for item in self._tree.items].index(node.path)
        return Model(tuple(self._parts(node, index)), self._skeleton(), variants=self._variants)

    def _model(self) -> Model:
        skeleton = self._skeleton()
        parts: list[Part] = []
        for index in self._tree.in_scene:
            node = self._tree.items[index]
            try:
                parts += self._parts(node, index)
            except ContentError as error:
                self._report.add(error.diagnostic)
            if len(parts) > MAX_PARTS:
                fix = "join meshes, or split the file"
                raise node.fault(f"takes the model past {MAX_PARTS:,} parts", "limit", fix)
        return Model(tuple(parts), skeleton, variants=self._variants)
