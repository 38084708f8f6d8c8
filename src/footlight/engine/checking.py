"""Finding every fault in files without running them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from footlight.api.scene import Scene
from footlight.assets import inline
from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.material import Material
from footlight.assets.model import Model
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.assets.program import Program
from footlight.core import kinds
from footlight.core.diagnostics import ContentError, Location
from footlight.core.fields import Record, schema_of
from footlight.engine.engine import Engine
from footlight.scene import prefabs
from footlight.scene.scripts import ScriptEntry


def inspect(library: Library, files: Sequence[File]) -> dict[str, dict[str, Any]]:
    """Return what the files define, by section and name."""
    by_reader: dict[Any, list[File]] = {}
    for file in files:
        by_reader.setdefault(library.reader_of(file), []).append(file)
    by_reader.pop(None, None)
    sections: dict[str, dict[str, Any]] = {}
    for reader, own in by_reader.items():
        for section, items in reader.inspect(own).items():
            sections.setdefault(section, {}).update(items)
    return sections


class Checker:
    """Loads files' assets and all that they name, and compiles their shaders."""

    def __init__(self, engine: Engine, *, shaders: bool = True) -> None:
        self._engine, self._library, self._shaders = engine, engine.library, shaders
        self._seen: dict[int, object] = {}

    def check(self, file: File) -> None:
        reader = self._library.reader_of(file)
        try:
            for kind, name in reader.contents(file) if reader else ():
                self._visit(self._library.get(kind, name), file.at())
        except ContentError as error:
            self._library.report.add(error.diagnostic)

    def _visit(self, first: object, where: Location) -> None:
        pending = [(first, where)]
        while pending:
            asset, where = pending.pop()
            if asset is not None and id(asset) not in self._seen:
                self._seen[id(asset)] = asset
                pending += self._references(asset, where)

    def _named(self, kind: type, value: object, where: Location) -> tuple[object, Location]:
        return self._library.require(kind, value, where) if isinstance(value, str) else value, where

    def _references(self, asset: object, where: Location) -> Iterator[tuple[object, Location]]:
        own = getattr(asset, "where", where)
        where = own if own.file else where
        if isinstance(asset, Prefab):
            yield from ((record, where) for record in self._records(asset))
        elif isinstance(asset, Model):
            for part in asset.parts:
                yield self._named(Material, part.material, part.where if part.where.file else where)
        elif isinstance(asset, inline.Material):
            yield asset.lower(where), where
        elif isinstance(asset, Material):
            self._check_material(asset)
        elif isinstance(asset, Program) and self._shaders:
            self._engine.renderer.check_program(asset)
        elif isinstance(asset, Pipeline):
            yield from (self._named(Pipeline, effect, where) for effect in asset.effects)
            for stage in asset.stages:
                yield self._named(Material, stage.link, where)
                for step in stage.steps:
                    yield self._named(Material, getattr(step, "material", None), step.where)
        elif isinstance(asset, ScriptEntry):
            self._check_script(asset)
        elif isinstance(asset, Record):
            for field in schema_of(type(asset)):
                yield from self._values(field.kind, getattr(asset, field.name), where)

    def _values(
        self, kind: kinds.Kind, value: Any, where: Location
    ) -> Iterable[tuple[object, Location]]:
        if isinstance(kind, kinds.Many):
            return [pair for item in value for pair in self._values(kind.item, item, where)]
        if isinstance(kind, kinds.Asset):
            return [self._named(kind.type, value, where)]
        return [(value, where)] if isinstance(value, Record) else []

    def _records(self, prefab: Prefab) -> Iterator[Record]:
        world = Scene().world
        prefabs.load(world, prefab, self._library.report)
        yield world.environment
        for row in world.rows.values():
            yield from (c for table in world.tables.values() if (c := table.get(row)) is not None)

    def _check_material(self, material: Material) -> None:
        from footlight.render.textures import check_textures

        for drawing in material.every_pass():
            check_textures(drawing, material, self._library)
            if self._shaders and (drawing.program or drawing.surface.hook):
                self._engine.renderer.check_pass(drawing, material)

    def _check_script(self, entry: ScriptEntry) -> None:
        for path in filter(None, (entry.path, entry.header)):
            if self._library.find(path) is None:
                self._library.report.add(
                    self._library.missing_file(path, entry.where, what="script")
                )
