"""Answers the library's questions about Crystal Space files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import NOWHERE
from footlight.formats.crystal.catalog import Catalog
from footlight.formats.crystal.definitions import Mesh, TextureDefinition
from footlight.formats.crystal.inspection import Inspection
from footlight.formats.crystal.materials import Style, coat, dressed
from footlight.formats.crystal.models import Modeller
from footlight.formats.crystal.prefabs import assembled, prefab
from footlight.formats.crystal.world import Linker, Paint, World, drawn, placed, specimen

KIND_TAGS = {Model: ("meshfact",), MaterialAsset: ("material",)}


class Loader:
    def __init__(self, library: Library, root_tag: Callable[[File], str | None]) -> None:
        self.library = library
        self.catalog = Catalog(library, root_tag)

    def world(self, file: File) -> World:
        world = self.library.derive(
            ("crystal world", file), lambda: Linker(self.catalog).load(file)
        )
        return world or World()

    def read(self, kind: type, file: File, part: str) -> object | None:
        world = self.world(file) if kind in (Prefab, Model) else World()
        asset: Prefab | Model
        if kind is Prefab and world.documents and not part:
            alone = self.catalog.root_tag(file) == "world" or any(world.sectors)
            asset = prefab(Modeller(self.library, world), alone=alone)
        elif kind is Model and (mesh := self.mesh(file, part)):
            asset = assembled(Modeller(self.library, world), mesh)
        else:
            return None
        self.library.derive(("crystal ignored", file), lambda: self._report_ignored(file))
        return asset

    def mesh(self, file: File, name: str) -> Mesh | None:
        """Return a file's factory or object by name; with no name, the one it is there for."""
        meshes = self.library.derive(("crystal meshes", file), lambda: self._meshes(file))
        return meshes.get(name) if meshes else None

    def _meshes(self, file: File) -> dict[str, Mesh | None]:
        world = self.world(file)
        objects = [mesh for sector in world.sectors.values() for mesh, _ in placed(sector)]
        factories = [specimen(mesh) for mesh in world.factories.values() if drawn(mesh)]
        named = {mesh.name: mesh for mesh in reversed([*factories, *objects])}
        if self.catalog.root_tag(file) == "meshobj":
            return {**named, "": next(iter(objects), None)}
        return {**named, "": None if objects else next(iter(factories), None)}

    def lookup(self, kind: type, name: str) -> object | None:
        if kind is Model:
            file = self.catalog.index().homes.get(("meshfact", name))
            return file and self.library.get(Model, f"{file.name}#{name}")
        paint = self._paint(name)
        return paint and dressed(coat(self.library, paint), Style())

    def styled_material(self, asset_name: str) -> MaterialAsset:
        name, style = Style.from_asset_name(asset_name)
        wear = (
            self._paint(name.text, textures=True)
            or self.library.require(MaterialAsset, name.text, name.where)
            or Paint(missing=True)
        )
        return dressed(coat(self.library, wear) if isinstance(wear, Paint) else wear, style)

    def names(self, kind: type) -> list[str]:
        return [name for tag, name in self.catalog.index().homes if tag in KIND_TAGS[kind]]

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        world = self.world(file)
        scene = any(placed(sector) for sector in world.sectors.values())
        if scene:
            yield Prefab, file.name
        for name, factory in world.factories.items():
            if drawn(factory) and (not scene or factory.where.file == file.name):
                yield Model, f"{file.name}#{name}"
        if world.documents and not scene:
            yield Prefab, file.name

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        inspection, covered = Inspection(), set[File]()
        for file in sorted(files, key=lambda file: self.catalog.root_tag(file) != "world"):
            if file not in covered:
                inspection.add(world := self.world(file))
                covered.update(document.file for document in world.documents)
        return inspection.sections

    def _paint(self, name: str, *, textures: bool = False) -> Paint | None:
        """Return what a name means; with `textures`, a texture or image file will do."""
        homes = self.catalog.index().homes
        tags = ("material", "texture") if textures else ("material",)
        file = next((homes[tag, name] for tag in tags if (tag, name) in homes), None)
        if file:
            return Linker(self.catalog).paint(name)
        if textures and (file := self.library.find(name)) and self.library.get(Image, name):
            return Paint(TextureDefinition(name, NOWHERE, file), name=name)
        return None

    def _report_ignored(self, file: File) -> None:
        documents = self.world(file).documents
        for what, places in (item for document in documents for item in document.ignored.items()):
            more = f" (and {len(places) - 1} more in this file)" if len(places) > 1 else ""
            fix = "remove it; the picture is the same without it"
            self.library.report.warning(places[0], "ignored", f"{what} is ignored{more}", fix=fix)
