"""A file with all that it includes, its names resolved and its objects joined to factories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from footlight.assets.files import File
from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.core.matrices import Matrix
from footlight.formats.crystal.animcontrol import check_groups
from footlight.formats.crystal.buffers import supplied
from footlight.formats.crystal.catalog import Catalog
from footlight.formats.crystal.definitions import (
    DEFAULT_LOOK,
    Ambient,
    Document,
    Look,
    MaterialDefinition,
    Mesh,
    Name,
    Sector,
    Start,
    TextureDefinition,
    Triple,
)
from footlight.formats.crystal.params import check_coverage
from footlight.formats.crystal.source import fits

Named = TypeVar("Named", Mesh, MaterialDefinition, TextureDefinition)
TAGS = {Mesh: "meshfact", MaterialDefinition: "material", TextureDefinition: "texture"}
MAX_OBJECTS = 1_000_000
NO_LOOK = Look()


@dataclass(frozen=True, slots=True)
class Paint:
    """What a material's name comes to. With `missing`, it is drawn as a checkerboard."""

    texture: TextureDefinition | None = None
    fullbright: bool = False
    missing: bool = False
    name: str = ""


@dataclass(eq=False)
class World:
    documents: list[Document] = field(default_factory=list)
    factories: dict[str, Mesh] = field(default_factory=dict)
    sectors: dict[str | None, Sector] = field(default_factory=dict)
    starts: list[Start] = field(default_factory=list)
    ambient: Triple = (10 / 255, 10 / 255, 10 / 255)
    paints: dict[str, Paint | MaterialAsset] = field(default_factory=dict)
    """Every material in use. A `MaterialAsset` comes from a file of another format."""
    lightmaps: dict[str, TextureDefinition | None] = field(default_factory=dict)


def descend(mesh: Mesh, parent: Matrix | None = None) -> Iterator[tuple[Mesh, Matrix]]:
    """Yield a mesh and all below it, each with its transform to the world."""
    matrix = mesh.move if parent is None else parent @ mesh.move
    yield mesh, matrix
    for child in mesh.children:
        yield from descend(child, matrix)


def placed(sector: Sector) -> list[tuple[Mesh, Matrix]]:
    """Return all that is drawn in a sector, each with its transform to the world."""
    return [pair for mesh in sector.meshes for pair in descend(mesh) if pair[0].geometry]


def joined(mesh: Mesh, factory: Mesh) -> Mesh:
    """Return an object with all that it takes from its factory, or raise `ContentError`."""
    assert factory.geometry is not None
    own = [submesh for submesh in mesh.submeshes if submesh.triangles is not None]
    check_coverage(own, len(factory.geometry.triangles))
    check_groups(mesh.animation, len(factory.geometry.positions))
    submeshes = own or list(factory.submeshes)
    places = {submesh.name: place for place, submesh in reversed(list(enumerate(submeshes)))}
    for change in (submesh for submesh in mesh.submeshes if submesh.triangles is None):
        if (place := places.get(change.name)) is None:
            message = f"factory {factory.name!r} has no submesh named {change.name or ''!r}"
            fix = suggest(change.name or "", filter(None, places), "list its triangles with <t>")
            raise ContentError(change.where, "unknown-value", message, fix=fix)
        submeshes[place] = replace(submeshes[place], look=change.look.over(submeshes[place].look))
    return replace(
        mesh,
        geometry=supplied(factory.geometry, mesh.buffers),
        look=mesh.look.over(factory.look).over(DEFAULT_LOOK),
        submeshes=tuple(submeshes),
        buffers={**factory.buffers, **mesh.buffers},
        animation=mesh.animation or factory.animation,
    )


def specimen(factory: Mesh, look: Look = NO_LOOK) -> Mesh:
    """Return the object that a factory and its children make, with no overrides but `look`."""
    children = tuple(specimen(c, look) for c in _finest(factory.children) if c.is_factory)
    return replace(factory, look=look.over(factory.look).over(DEFAULT_LOOK), children=children)


def drawn(mesh: Mesh) -> bool:
    """Return whether a mesh, or one below it, has geometry."""
    return mesh.geometry is not None or any(map(drawn, mesh.children))


def _finest(meshes: Sequence[Mesh]) -> list[Mesh]:
    highest = max((mesh.detail or 0 for mesh in meshes), default=0)
    return [mesh for mesh in meshes if mesh.detail in (None, highest)]


class Linker:
    """Looks a name up in the file and its includes first, then in every location."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.library, self.report = catalog, catalog.library, catalog.library.report
        self.world = World()
        self._own: dict[tuple[type, str], Any] = {}
        self._fixes: dict[tuple[type, str], str] = {}
        self._objects = 0

    def load(self, file: File) -> World:
        world = self.world
        for item in self.catalog.walk(file):
            if isinstance(item, Document):
                world.documents.append(item)
            elif isinstance(item, Ambient):
                world.ambient = item.color
            elif isinstance(item, Start):
                world.starts.append(item)
            elif isinstance(item, Sector):
                sector = world.sectors.setdefault(item.name, Sector(item.name))
                sector.ambient = item.ambient or sector.ambient
                sector.lights += item.lights
                sector.meshes += item.meshes
            for definition in _definitions(item):
                self._define(definition)
        for factory in world.factories.values():
            self._resolve_looks(factory)
        for sector in world.sectors.values():
            sector.meshes = [self._link(mesh, np.eye(4)) for mesh in sector.meshes]
        return world

    def paint(self, name: str) -> Paint | None:
        """Return the material of that name, or one made of the texture of that name."""
        material = self._find(MaterialDefinition, name, far=False)
        if material is None and (texture := self._find(TextureDefinition, name, far=False)):
            return _textured(texture, name)
        material = material or self._find(MaterialDefinition, name)
        if material is None:
            texture = self._find(TextureDefinition, name)
            return _textured(texture, name) if texture else None
        if material.texture is not None:
            paint = _textured(self._texture(material.texture), name)
        else:
            color = (*(material.color or (1.0, 1.0, 1.0)), 1.0)
            paint = Paint(TextureDefinition(name, material.where, color=color), name=name)
        return replace(paint, fullbright=material.fullbright)

    def _define(self, definition: Mesh | MaterialDefinition | TextureDefinition) -> None:
        first = self._own.setdefault((type(definition), definition.name), definition)
        if isinstance(first, Mesh):
            self.world.factories[first.name] = first
        # Exporters repeat the materials and textures in each library that uses them.
        if first is not definition and (
            isinstance(first, Mesh) or replace(first, where=definition.where) != definition
        ):
            message = f"{TAGS[type(first)]} {first.name!r} is already defined at {first.where}"
            fix = "rename one; the first is used"
            self.report.warning(definition.where, "duplicate-name", message, fix=fix)

    def _find(self, kind: type[Named], name: str, *, far: bool = True) -> Named | None:
        if far and (kind, name) not in self._own:
            home = self.catalog.index().homes.get((TAGS[kind], name))
            document = home and self.catalog.document(home)
            for item in document.items if document else ():
                for definition in _definitions(item):
                    self._own.setdefault((type(definition), definition.name), definition)
        return self._own.get((kind, name))

    def _suggest(self, kind: type, name: str, otherwise: str) -> str:
        if (kind, name) not in self._fixes:
            near = [known for found, known in self._own if found is kind]
            far = [known for tag, known in self.catalog.index().homes if tag == TAGS[kind]]
            foreign = self.library.names(MaterialAsset) if kind is MaterialDefinition else ()
            self._fixes[kind, name] = suggest(name, {*near, *far, *foreign}, otherwise)
        return self._fixes[kind, name]

    def _texture(self, name: Name) -> TextureDefinition | None:
        if texture := self._find(TextureDefinition, name.text):
            return texture
        if file := self.library.find(name.text):
            return TextureDefinition(name.text, name.where, file)
        fix = self._suggest(TextureDefinition, name.text, "add it to <textures>")
        self.report.warning(
            name.where, "missing-asset", f"no texture is named {name.text!r}", fix=fix
        )
        return None

    def _resolve_looks(self, mesh: Mesh) -> None:
        for look in (mesh.look, *(submesh.look for submesh in mesh.submeshes)):
            if look.lightmap:
                self.world.lightmaps[look.lightmap.text] = self._texture(look.lightmap)
            if look.material:
                self._resolve_material(look.material.text, look.material.where)

    def _resolve_material(self, name: str, where: Location) -> None:
        paints = self.world.paints
        if name not in paints:
            found = self.paint(name) or self.library.get(MaterialAsset, name)
            paints[name] = found or Paint(missing=True)
        if paints[name] == Paint(missing=True):
            fix = self._suggest(MaterialDefinition, name, "add it to <materials>")
            message = f"no material is named {name!r}; it is drawn as a checkerboard"
            self.report.warning(where, "missing-asset", message, fix=fix)

    def _link(self, mesh: Mesh, parent: Matrix) -> Mesh:
        """Return an object that is ready to draw, or has no geometry if it cannot be."""
        matrix = parent @ mesh.move
        if not fits(matrix):
            message = f"{mesh.name!r} is scaled or moved past 3e38"
            self.report.error(mesh.where, "limit", message, fix="use smaller numbers")
            return Mesh(mesh.name, mesh.where)
        inherited: tuple[Mesh, ...] = ()
        try:
            if mesh.factory and (factory := self._factory(mesh.factory)):
                inherited = specimen(factory, mesh.look if mesh.is_reference else NO_LOOK).children
                self._count(mesh.where, sum(1 for _ in descend(factory)))
                mesh = joined(mesh, factory) if factory.geometry else mesh
        except ContentError as error:
            self.report.add(error.diagnostic)
            inherited = ()
        if mesh.geometry:
            mesh = replace(mesh, look=mesh.look.over(DEFAULT_LOOK)) if mesh.is_factory else mesh
            self._resolve_looks(mesh)
        children = tuple(
            self._link(child, matrix) for child in (*inherited, *_finest(mesh.children))
        )
        return replace(mesh, children=children)

    def _count(self, where: Location, objects: int) -> None:
        self._objects += objects
        if self._objects > MAX_OBJECTS:
            message = f"the world has more than {MAX_OBJECTS:,} objects"
            raise ContentError(where, "limit", message, fix="split it into several")

    def _factory(self, name: Name) -> Mesh:
        factory = self._find(Mesh, name.text)
        if factory is None:
            fix = self._suggest(Mesh, name.text, "define it, or include its <library>")
            message = f"no factory is named {name.text!r}"
            raise ContentError(name.where, "missing-asset", message, fix=fix)
        if factory.foreign_plugin and not drawn(factory):
            message = f"factory {name.text!r} is not a genmesh, so this object is skipped"
            self.report.warning(name.where, "unsupported", message, fix="name a genmesh factory")
        return factory


def _textured(texture: TextureDefinition | None, name: str) -> Paint:
    found = texture is not None and (texture.file or texture.color) is not None
    return Paint(texture if found else None, missing=not found, name=name)


def _definitions(item: object) -> Iterator[Mesh | MaterialDefinition | TextureDefinition]:
    if isinstance(item, MaterialDefinition | TextureDefinition):
        yield item
    elif isinstance(item, Mesh | Sector):
        pending = [item] if isinstance(item, Mesh) else item.meshes[::-1]
        while pending:
            mesh = pending.pop()
            pending += reversed(mesh.children)
            if mesh.is_factory:
                yield mesh
