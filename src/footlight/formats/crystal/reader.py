"""The reader of Crystal Space worlds, libraries, factories and objects."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.library import Library, Reader, derived
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import NOWHERE, ContentError
from footlight.formats.crystal.catalog import FileCatalog
from footlight.formats.crystal.definitions import CrystalTexture, MeshWrapper
from footlight.formats.crystal.inspection import Inspection
from footlight.formats.crystal.materials import VARIANT_PREFIX, MaterialVariant, lower_material
from footlight.formats.crystal.models import ModelBuilder
from footlight.formats.crystal.prefabs import hierarchy_model, prefab
from footlight.formats.crystal.source import HEAD_BYTES
from footlight.formats.crystal.world import (
    MISSING_MATERIAL,
    LinkedWorld,
    Linker,
    MaterialSpec,
    default_object,
    has_geometry,
    placed_meshes,
)

KIND_TAGS = {Model: "meshfact", MaterialAsset: "material"}
NEVER_XML = (".json", ".lua", ".py", ".js", ".yaml", ".toml", ".glsl")
"""Files that are not opened to look for a root element. A large mod has thousands."""
ROOT_ELEMENT = re.compile(
    rb"(?>(?:\xef\xbb\xbf|\s|<!--.*?-->|<\?.*?\?>|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*)"
    rb"<(world|library|meshfact|meshobj)[\s/>]",
    re.DOTALL,
)


class CrystalReader(Reader):
    """Worlds are prefabs; factories and objects are models, named `FILE#NAME` or just `NAME`."""

    suffixes = (".cslib", ".meshfact", ".meshobj")

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self.catalog = FileCatalog(library, self.root_tag)

    def claims(self, file: File) -> bool:
        return not file.name.lower().endswith(NEVER_XML) and self._root_element(file) is not None

    def root_tag(self, file: File) -> str | None:
        """Return the root element of a file that is this reader's."""
        return self._root_element(file) if self.library.reader_of(file) is self else None

    def world(self, file: File) -> LinkedWorld:
        world = self.library.derive(
            ("crystal world", file), lambda: Linker(self.catalog).load(file)
        )
        return world or LinkedWorld()

    def read(self, kind: type, file: File, part: str) -> object | None:
        world = self.world(file) if kind in (Prefab, Model) else LinkedWorld()
        asset: Prefab | Model
        if kind is Prefab and world.documents and not part:
            alone = self.root_tag(file) == "world" or any(world.sectors)
            asset = prefab(ModelBuilder(self.library, world), alone=alone)
        elif kind is Model and (mesh := self.mesh(file, part)):
            asset = hierarchy_model(ModelBuilder(self.library, world), mesh)
        else:
            return None
        self._report_ignored(file)
        return asset

    def mesh(self, file: File, name: str) -> MeshWrapper | None:
        """Return a file's factory or object by name; with no name, its main one."""
        return (self._meshes(file) or {}).get(name)

    @derived
    def _meshes(self, file: File) -> dict[str, MeshWrapper | None]:
        world = self.world(file)
        objects = [mesh for sector in world.sectors.values() for mesh, _ in placed_meshes(sector)]
        factories = [
            default_object(mesh) for mesh in world.factories.values() if has_geometry(mesh)
        ]
        named = {mesh.name: mesh for mesh in reversed([*factories, *objects])}
        if self.root_tag(file) == "meshobj":
            return {**named, "": next(iter(objects), None)}
        return {**named, "": None if objects else next(iter(factories), None)}

    def lookup(self, kind: type, name: str) -> object | None:
        if kind is MaterialAsset and name.startswith(VARIANT_PREFIX):
            return self._material_variant(name)
        if name.startswith("builtin:") or not self._may_name(kind):
            return None
        if kind is Model:
            file = self.catalog.index().definers.get(("meshfact", name))
            return file and self.library.get(Model, f"{file.name}#{name}")
        spec = self._material_spec(name)
        return spec and lower_material(self.library, spec, MaterialVariant())

    def _material_variant(self, asset_name: str) -> MaterialAsset:
        name, variant = MaterialVariant.from_asset_name(asset_name)
        base = (
            self._material_spec(name.text, textures=True)
            or self.library.require(MaterialAsset, name.text, name.where)
            or MISSING_MATERIAL
        )
        return lower_material(self.library, base, variant)

    def names(self, kind: type) -> list[str]:
        defined = self.catalog.index().definers if self._may_name(kind) else ()
        return [name for tag, name in defined if tag == KIND_TAGS[kind]]

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        world = self.world(file)
        scene = any(placed_meshes(sector) for sector in world.sectors.values())
        if scene:
            yield Prefab, file.name
        for name, factory in world.factories.items():
            if has_geometry(factory) and (not scene or factory.where.file == file.name):
                yield Model, f"{file.name}#{name}"
        if world.documents and not scene:
            yield Prefab, file.name

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        inspection, covered = Inspection(), set[File]()
        for file in sorted(files, key=lambda file: self.root_tag(file) != "world"):
            if file not in covered:
                inspection.add(world := self.world(file))
                covered.update(document.file for document in world.documents)
        return inspection.sections

    def _material_spec(self, name: str, *, textures: bool = False) -> MaterialSpec | None:
        """Return the material of that name; with `textures`, also a texture or image file."""
        definers = self.catalog.index().definers
        tags = ("material", "texture") if textures else ("material",)
        file = next((definers[tag, name] for tag in tags if (tag, name) in definers), None)
        if file:
            return Linker(self.catalog).spec(name)
        if textures and (file := self.library.find(name)) and self.library.get(Image, name):
            return MaterialSpec(CrystalTexture(name, NOWHERE, file), name=name)
        return None

    @derived
    def _report_ignored(self, file: File) -> None:
        documents = self.world(file).documents
        for what, places in (item for document in documents for item in document.ignored.items()):
            more = f" (and {len(places) - 1} more in this file)" if len(places) > 1 else ""
            fix = "remove it; the picture is the same without it"
            self.library.report.warning(places[0], "ignored", f"{what} is ignored{more}", fix=fix)

    def _may_name(self, kind: type) -> bool:
        def has_files() -> bool:
            return any(self.root_tag(file) for file in self.library.listing())

        return kind in KIND_TAGS and bool(self.library.derive("crystal files", has_files))

    def _root_element(self, file: File) -> str | None:
        def sniff() -> str | None:
            try:
                head = self.library.read(file) if file.member else _head(file)
            except (ContentError, OSError):
                return None
            found = ROOT_ELEMENT.match(head, 0, HEAD_BYTES)
            return found[1].decode() if found else None

        return self.library.derive(("crystal root", file), sniff, probe=not file.member)


def _head(file: File) -> bytes:
    """Read only the start: every unclaimed file is sniffed, and one may be a large video."""
    if (unsaved := file.overlay) is not None:
        return unsaved
    if not file.path.is_file():
        return b""
    with file.path.open("rb") as stream:
        return stream.read(HEAD_BYTES)
