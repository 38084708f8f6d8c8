"""A file with all that it includes, its names resolved and its objects joined to factories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.core.matrices import Matrix
from footlight.formats.crystal.animcontrol import check_groups
from footlight.formats.crystal.buffers import apply_buffers
from footlight.formats.crystal.catalog import FileCatalog
from footlight.formats.crystal.definitions import (
    DEFAULT_OPTIONS,
    Ambient,
    CameraStart,
    CrystalMaterial,
    CrystalTexture,
    DrawOptions,
    MeshWrapper,
    Name,
    ParsedFile,
    Sector,
    Triple,
)
from footlight.formats.crystal.params import check_coverage
from footlight.formats.crystal.source import fits_float32

Named = TypeVar("Named", MeshWrapper, CrystalMaterial, CrystalTexture)
TAGS = {MeshWrapper: "meshfact", CrystalMaterial: "material", CrystalTexture: "texture"}
MAX_OBJECTS = 1_000_000
NO_OPTIONS = DrawOptions()


@dataclass(frozen=True, slots=True)
class MaterialSpec:
    """What a material's name resolves to. With no texture, it is drawn as a checkerboard."""

    texture: CrystalTexture | None = None
    fullbright: bool = False
    name: str = ""


MISSING_MATERIAL = MaterialSpec()


@dataclass(eq=False)
class LinkedWorld:
    documents: list[ParsedFile] = field(default_factory=list)
    factories: dict[str, MeshWrapper] = field(default_factory=dict)
    sectors: dict[str | None, Sector] = field(default_factory=dict)
    starts: list[CameraStart] = field(default_factory=list)
    ambient: Triple = (10 / 255, 10 / 255, 10 / 255)
    materials: dict[str, MaterialSpec | MaterialAsset] = field(default_factory=dict)
    """Every material in use. A `MaterialAsset` comes from a file of another format."""
    lightmaps: dict[str, CrystalTexture | None] = field(default_factory=dict)


def walk_meshes(
    mesh: MeshWrapper, parent: Matrix | None = None
) -> Iterator[tuple[MeshWrapper, Matrix]]:
    """Yield a mesh and all below it, each with its transform to the world."""
    matrix = mesh.move if parent is None else parent @ mesh.move
    yield mesh, matrix
    for child in mesh.children:
        yield from walk_meshes(child, matrix)


def placed_meshes(sector: Sector) -> list[tuple[MeshWrapper, Matrix]]:
    """Return all that is drawn in a sector, each with its transform to the world."""
    return [pair for mesh in sector.meshes for pair in walk_meshes(mesh) if pair[0].geometry]


def with_factory(mesh: MeshWrapper, factory: MeshWrapper) -> MeshWrapper:
    """Return an object with all that it inherits from its factory, or raise `ContentError`."""
    own = [submesh for submesh in mesh.submeshes if submesh.triangles is not None]
    check_coverage(own, len(factory.data.triangles))
    check_groups(mesh.animation, len(factory.data.positions))
    submeshes = own or list(factory.submeshes)
    places = {submesh.name: place for place, submesh in reversed(list(enumerate(submeshes)))}
    for change in (submesh for submesh in mesh.submeshes if submesh.triangles is None):
        if (place := places.get(change.name)) is None:
            message = f"factory {factory.name!r} has no submesh named {change.name or ''!r}"
            fix = suggest(change.name or "", filter(None, places), "list its triangles with <t>")
            raise ContentError(change.where, "unknown-value", message, fix=fix)
        options = change.options.over(submeshes[place].options)
        submeshes[place] = replace(submeshes[place], options=options)
    return replace(
        mesh,
        geometry=apply_buffers(factory.data, mesh.buffers),
        options=mesh.options.over(factory.options).over(DEFAULT_OPTIONS),
        submeshes=tuple(submeshes),
        buffers={**factory.buffers, **mesh.buffers},
        animation=mesh.animation or factory.animation,
    )


def default_object(factory: MeshWrapper, options: DrawOptions = NO_OPTIONS) -> MeshWrapper:
    """Return an instance of a factory and its children, with no overrides but `options`."""
    children = tuple(default_object(c, options) for c in _finest(factory.children) if c.is_factory)
    options = options.over(factory.options).over(DEFAULT_OPTIONS)
    return replace(factory, options=options, children=children)


def has_geometry(mesh: MeshWrapper) -> bool:
    """Return whether a mesh, or one below it, has geometry."""
    return mesh.geometry is not None or any(map(has_geometry, mesh.children))


def _finest(meshes: Sequence[MeshWrapper]) -> list[MeshWrapper]:
    highest = max((mesh.detail or 0 for mesh in meshes), default=0)
    return [mesh for mesh in meshes if mesh.detail in (None, highest)]


class Linker:
    """Looks a name up in the file and its includes first, then in every location."""

    def __init__(self, catalog: FileCatalog) -> None:
        self.catalog, self.library, self.report = catalog, catalog.library, catalog.library.report
        self.world = LinkedWorld()
        self._own: dict[tuple[type, str], Any] = {}
        self._fixes: dict[tuple[type, str], str] = {}
        self._objects = 0

    def load(self, file: File) -> LinkedWorld:
        world = self.world
        for item in self.catalog.walk(file):
            if isinstance(item, ParsedFile):
                world.documents.append(item)
            elif isinstance(item, Ambient):
                world.ambient = item.color
            elif isinstance(item, CameraStart):
                world.starts.append(item)
            elif isinstance(item, Sector):
                sector = world.sectors.setdefault(item.name, Sector(item.name))
                sector.ambient = item.ambient or sector.ambient
                sector.lights += item.lights
                sector.meshes += item.meshes
            for definition in _definitions(item):
                self._define(definition)
        for factory in world.factories.values():
            self._resolve_materials(factory)
        for sector in world.sectors.values():
            sector.meshes = [self._link(mesh, np.eye(4)) for mesh in sector.meshes]
        return world

    def spec(self, name: str) -> MaterialSpec | None:
        """Return the material of that name, or one made of the texture of that name."""
        material = self._find(CrystalMaterial, name, far=False)
        if material is None and (texture := self._find(CrystalTexture, name, far=False)):
            return _textured(texture, name)
        material = material or self._find(CrystalMaterial, name)
        if material is None:
            texture = self._find(CrystalTexture, name)
            return _textured(texture, name) if texture else None
        if material.texture is not None:
            spec = _textured(self._texture(material.texture), name)
        else:
            color = (*(material.color or (1.0, 1.0, 1.0)), 1.0)
            spec = MaterialSpec(CrystalTexture(name, material.where, color=color), name=name)
        return replace(spec, fullbright=material.fullbright)

    def _define(self, definition: MeshWrapper | CrystalMaterial | CrystalTexture) -> None:
        first = self._own.setdefault((type(definition), definition.name), definition)
        if isinstance(first, MeshWrapper):
            self.world.factories[first.name] = first
        # Exporters repeat the materials and textures in each library that uses them.
        if first is not definition and (
            isinstance(first, MeshWrapper) or replace(first, where=definition.where) != definition
        ):
            message = f"{TAGS[type(first)]} {first.name!r} is already defined at {first.where}"
            fix = "rename one; the first is used"
            self.report.warning(definition.where, "duplicate-name", message, fix=fix)

    def _find(self, kind: type[Named], name: str, *, far: bool = True) -> Named | None:
        if far and (kind, name) not in self._own:
            home = self.catalog.index().definers.get((TAGS[kind], name))
            if home and (defined := _defined_in(self.catalog, home)):
                self._own = defined | self._own
        return self._own.get((kind, name))

    def _suggest(self, kind: type, name: str, otherwise: str) -> str:
        if (kind, name) not in self._fixes:
            near = [known for found, known in self._own if found is kind]
            far = [known for tag, known in self.catalog.index().definers if tag == TAGS[kind]]
            foreign = self.library.names(MaterialAsset) if kind is CrystalMaterial else ()
            self._fixes[kind, name] = suggest(name, {*near, *far, *foreign}, otherwise)
        return self._fixes[kind, name]

    def _texture(self, name: Name) -> CrystalTexture | None:
        if texture := self._find(CrystalTexture, name.text):
            return texture
        if file := self.library.find(name.text):
            return CrystalTexture(name.text, name.where, file)
        fix = self._suggest(CrystalTexture, name.text, "add it to <textures>")
        self.report.warning(
            name.where, "missing-asset", f"no texture is named {name.text!r}", fix=fix
        )
        return None

    def _resolve_materials(self, mesh: MeshWrapper) -> None:
        for options in (mesh.options, *(submesh.options for submesh in mesh.submeshes)):
            if options.lightmap:
                self.world.lightmaps[options.lightmap.text] = self._texture(options.lightmap)
            if options.material:
                self._resolve_material(options.material.text, options.material.where)

    def _resolve_material(self, name: str, where: Location) -> None:
        materials = self.world.materials
        if name not in materials:
            found = self.spec(name) or self.library.get(MaterialAsset, name)
            materials[name] = found or MISSING_MATERIAL
        if materials[name] == MISSING_MATERIAL:
            fix = self._suggest(CrystalMaterial, name, "add it to <materials>")
            message = f"no material is named {name!r}; it is drawn as a checkerboard"
            self.report.warning(where, "missing-asset", message, fix=fix)

    def _link(self, mesh: MeshWrapper, parent: Matrix) -> MeshWrapper:
        """Return an object that is ready to draw, or has no geometry if it cannot be."""
        matrix = parent @ mesh.move
        if not fits_float32(matrix):
            message = f"{mesh.name!r} is scaled or moved past 3e38"
            self.report.error(mesh.where, "limit", message, fix="use smaller numbers")
            return MeshWrapper(mesh.name, mesh.where)
        inherited: tuple[MeshWrapper, ...] = ()
        try:
            if mesh.factory and (factory := self._factory(mesh.factory)):
                overrides = mesh.options if mesh.is_reference else NO_OPTIONS
                inherited = default_object(factory, overrides).children
                self._count(mesh.where, sum(1 for _ in walk_meshes(factory)))
                mesh = with_factory(mesh, factory) if factory.geometry else mesh
        except ContentError as error:
            self.report.add(error.diagnostic)
            inherited = ()
        if mesh.geometry:
            if mesh.is_factory:
                mesh = replace(mesh, options=mesh.options.over(DEFAULT_OPTIONS))
            self._resolve_materials(mesh)
        children = tuple(
            self._link(child, matrix) for child in (*inherited, *_finest(mesh.children))
        )
        return replace(mesh, children=children)

    def _count(self, where: Location, objects: int) -> None:
        self._objects += objects
        if self._objects > MAX_OBJECTS:
            message = f"the world has more than {MAX_OBJECTS:,} objects"
            raise ContentError(where, "limit", message, fix="split it into several")

    def _factory(self, name: Name) -> MeshWrapper:
        factory = self._find(MeshWrapper, name.text)
        if factory is None:
            fix = self._suggest(MeshWrapper, name.text, "define it, or include its <library>")
            message = f"no factory is named {name.text!r}"
            raise ContentError(name.where, "missing-asset", message, fix=fix)
        if factory.foreign_plugin and not has_geometry(factory):
            message = f"factory {name.text!r} is not a genmesh, so this object is skipped"
            self.report.warning(name.where, "unsupported", message, fix="name a genmesh factory")
        return factory


def _textured(texture: CrystalTexture | None, name: str) -> MaterialSpec:
    found = texture is not None and (texture.file or texture.color) is not None
    return MaterialSpec(texture if found else None, name=name)


@derived
def _defined_in(catalog: FileCatalog, file: File) -> dict[tuple[type, str], Any]:
    """Return the first definition of each kind and name in a file."""
    items = document.items if (document := catalog.document(file)) else ()
    found = [definition for item in items for definition in _definitions(item)]
    return {(type(definition), definition.name): definition for definition in reversed(found)}


def _definitions(item: object) -> Iterator[MeshWrapper | CrystalMaterial | CrystalTexture]:
    if isinstance(item, CrystalMaterial | CrystalTexture):
        yield item
    elif isinstance(item, MeshWrapper | Sector):
        pending = [item] if isinstance(item, MeshWrapper) else item.meshes[::-1]
        while pending:
            mesh = pending.pop()
            pending += reversed(mesh.children)
            if mesh.is_factory:
                yield mesh
