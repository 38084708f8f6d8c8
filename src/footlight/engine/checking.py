"""Finding every fault in files without running them."""

import posixpath
import re
import traceback
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footlight.api.scene import Scene
from footlight.assets import inline
from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.library import Library, Reader
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.particles import ParticleEffect
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab, part_ids
from footlight.assets.program import Program, ShaderSource
from footlight.assets.project import PROJECT_FILE
from footlight.assets.unread_models import is_source_file, unread_model
from footlight.core import kinds
from footlight.core.data import referenced_id
from footlight.core.diagnostics import NOWHERE, ContentError, Diagnostics, Location
from footlight.core.fields import Record, schema_of
from footlight.engine.checking_scripts import ScriptChecker
from footlight.engine.engine import Engine
from footlight.gpu.errors import GraphicsError
from footlight.scene import prefabs
from footlight.scene.components import MeshComponent, PrefabComponent, Transform
from footlight.scene.prefab_system import MAX_NESTED_ENTITIES, overridden_parts
from footlight.scene.screens import Screens
from footlight.scene.scripts import ScriptEntry
from footlight.scene.world import System
from footlight.scripting.catalog import check_script

if TYPE_CHECKING:
    from footlight.render.renderer import Renderer

_LOOKALIKE = re.compile(r"[\xa0\u2000-\u2015\u2018-\u201f\u202f\u2060\u2212\u3000\ufeff]")
CONVERTED_SUFFIXES = (".glb", ".gltf", ".obj", ".fbx", ".dae", ".stl", ".ply")
Reference = tuple[object, Location]
"""An asset or a record, and the place that names it."""


def inspect(library: Library, files: Sequence[File]) -> dict[str, dict[str, Any]]:
    """Return what the files define, by section and name."""
    sections: dict[str, dict[str, Any]] = {}
    for reader, own in _by_reader(library, files).items():
        for section, items in _inspected(reader, own):
            sections.setdefault(section, {}).update(items)
    return sections


def check(
    engine: Engine,
    files: Sequence[File],
    progress: Callable[[File], object] = lambda file: None,
    run_scripts: bool = False,
) -> None:
    """Report the faults of files, and of all that they name, to `engine.report`."""
    checker = _Checker(engine, run_scripts)
    for file in files:
        progress(file)
        checker.check(file)
    checker.finish()
    inspect(engine.library, files)
    _point_out_lookalikes(engine.library)


def loader(engine: Engine) -> Callable[[File], None]:
    """Return a function that loads a file and all that it names, but compiles no shader."""
    return _Checker(engine, run_scripts=False, shaders=False).check


def _point_out_lookalikes(library: Library) -> None:
    """Warn of Unicode look-alikes of spaces, quotes and dashes near parse errors."""
    broken: dict[str, set[int]] = {}
    for fault in library.report:
        if fault.line and fault.code in ("syntax", "unknown-key", "unknown-value", "bad-value"):
            # A parser may fail only on the next line.
            broken.setdefault(fault.file, set()).update((fault.line - 1, fault.line))
    for name, numbers in broken.items():
        with suppress(ContentError):
            file = library.find(name, exact=True)
            for number, line in enumerate(library.text(file).split("\n") if file else (), 1):
                if number in numbers and (found := _LOOKALIKE.search(line)):
                    message = f"this is a {unicodedata.name(found[0]).lower()}"
                    where, fix = Location(name, number, found.end()), "type it again, or delete it"
                    library.report.warning(where, "lookalike", message, fix=fix)


@contextmanager
def reporting_errors(report: Diagnostics, where: Location) -> Iterator[None]:
    """Whatever goes wrong with one file, the others are still checked."""
    try:
        yield
    except ContentError as error:
        report.add(error.diagnostic)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"
        message = f"Footlight failed on this file: {type(error).__name__}: {error} (in {place})"
        report.error(where, "internal", message, fix="report this as a bug, with the file")


def _stem(file: File) -> str:
    return posixpath.splitext(posixpath.basename(file.name))[0].lower()


def _by_reader(library: Library, files: Sequence[File]) -> dict[Reader, list[File]]:
    groups: dict[Reader, list[File]] = {}
    for file in files:
        with reporting_errors(library.report, file.at()):
            if (reader := library.reader_of(file)) is not None:
                groups.setdefault(reader, []).append(file)
    return groups


def _inspected(reader: Reader, files: Sequence[File]) -> list[tuple[str, Mapping[str, Any]]]:
    """Read files together, or else one by one, so that a failure names the right file."""
    with reporting_errors(
        reader.library.report if len(files) == 1 else Diagnostics(), files[0].at()
    ):
        return list(reader.inspect(files).items())
    return [pair for file in files for pair in _inspected(reader, [file])] if files[1:] else []


class _Checker:
    """Loads files' assets and all that they name, and compiles their shaders."""

    def __init__(self, engine: Engine, run_scripts: bool, shaders: bool = True) -> None:
        self._engine, self._library, self._report = engine, engine.library, engine.report
        self._scripts = ScriptChecker(engine.library, engine.settings, run_scripts)
        self._shaders = shaders
        self._seen: dict[int, object] = {}
        self._nested: dict[Prefab, list[Prefab]] = {}
        """The prefabs that each prefab names, except those that would form a cycle."""

    def check(self, file: File) -> None:
        contents: list[tuple[type, str]] = []
        with reporting_errors(self._report, file.at()):
            check_script(self._library, file)
            if file.name == PROJECT_FILE and file.root.path == self._engine.root:
                self._check_settings(file)
            reader = self._library.reader_of(file)
            contents += reader.contents(file) if reader else ()
            if reader is None:
                self._check_unread(file)
        for kind, name in contents:
            with reporting_errors(self._report, file.at()):
                self._visit(self._library.get(kind, name), file.at())

    def finish(self) -> None:
        """Run the checks that need all the files."""
        sizes: dict[Prefab, int] = {}
        for prefab in TopologicalSorter(self._nested).static_order():
            inner = [sizes[nested] for nested in self._nested.get(prefab, ())]
            sizes[prefab] = sum(inner) + sum(1 for _ in prefab.walk())
            if sum(inner) > MAX_NESTED_ENTITIES >= max(inner, default=0):
                message = f"prefabs expand to more than {MAX_NESTED_ENTITIES:,} entities"
                self._report.error(prefab.where, "limit", message, fix="nest fewer of them")

    @cached_property
    def _renderer(self) -> "Renderer | None":
        try:
            return self._engine.renderer if self._shaders else None
        except GraphicsError as error:
            cause, _, fix = str(error).partition("; ")
            message = f"shaders were not compiled: {cause}"
            self._report.warning(NOWHERE, "no-driver", message, fix=fix)
            return None

    def _check_unread(self, file: File) -> None:
        """Report a model that nothing reads, unless it is only the source of another."""
        settings = self._engine.settings
        # One of the project's modules, which may not have run, could add a reader for it.
        unsure = bool(settings.modules or settings.plugins)
        fault = unread_model(file.name, "warning" if unsure else "error")
        if fault and not is_source_file(file.name) and _stem(file) not in self._model_stems:
            self._report.add(fault)

    @cached_property
    def _model_stems(self) -> set[str]:
        return {_stem(file) for file in self._library.listing(*CONVERTED_SUFFIXES)}

    def _check_settings(self, file: File) -> None:
        settings = self._engine.settings
        if not settings.where.file:
            return  # The file is broken, which has been reported.
        lines = [line.strip("\"' \t") for line in self._library.text(file).split("\n")]

        def place(key: str) -> Location:
            return file.at(next((n for n, line in enumerate(lines, 1) if line.startswith(key)), 1))

        self._visit(*self._named(Prefab, settings.scene, place("scene")))
        self._named(Image, settings.icon or None, place("icon"))
        for name in settings.modules:
            if self._library.find(name) is None:
                self._report.add(self._library.missing_file(name, place("modules"), what="script"))

    def _visit(self, first: object, where: Location) -> None:
        pending = [(first, where)]
        while pending:
            asset, where = pending.pop()
            if asset is not None and id(asset) not in self._seen:
                self._seen[id(asset)] = asset
                own = getattr(asset, "where", where)
                where = own if own.file else where
                with reporting_errors(self._report, where):
                    pending += self._references(asset, where)

    def _named(self, kind: type, value: object, where: Location) -> Reference:
        return self._library.require(kind, value, where) if isinstance(value, str) else value, where

    def _references(self, asset: object, where: Location) -> Iterator[Reference]:
        if isinstance(asset, Prefab):
            yield from ((record, where) for record in self._records(asset))
        elif isinstance(asset, Model):
            for part in asset.all_parts:
                yield self._named(
                    MaterialAsset, part.material, part.where if part.where.file else where
                )
        elif isinstance(asset, ParticleEffect):
            yield self._named(MaterialAsset, asset.material, where)
            yield self._named(Model, asset.model, where)
        elif isinstance(asset, inline.Material):
            yield asset.lower(), where
        elif isinstance(asset, MaterialAsset):
            self._check_material(asset, where)
            yield from ((drawing.program, where) for drawing in asset.every_pass())
        elif isinstance(asset, Program):
            self._check_program(asset)
        elif isinstance(asset, Pipeline):
            yield from (self._named(Pipeline, effect, where) for effect in asset.effects)
            for stage in asset.stages:
                yield self._named(MaterialAsset, stage.link, where)
                for step in stage.steps:
                    yield self._named(MaterialAsset, getattr(step, "material", None), step.where)
        elif isinstance(asset, ScriptEntry):
            self._scripts.check(asset)
        elif isinstance(asset, Record):
            if isinstance(asset, MeshComponent) and asset.material_variant:
                model, _ = self._named(Model, asset.source, where)
                if isinstance(model, Model) and asset.material_variant not in model.variants:
                    self._report.add(model.missing_variant(asset.material_variant, where))
            for field in schema_of(type(asset)):
                yield from self._values(field.kind, getattr(asset, field.name), where)

    def _values(self, kind: kinds.Kind, value: Any, where: Location) -> Iterable[Reference]:
        if isinstance(kind, kinds.Nullable):
            return [] if value is None else self._values(kind.item, value, where)
        if isinstance(kind, kinds.ListOf | kinds.DictOf):
            items = value.values() if isinstance(value, Mapping) else value
            return [pair for item in items for pair in self._values(kind.item, item, where)]
        if isinstance(kind, kinds.Asset):
            return [self._named(kind.type, value, where)]
        return [(value, where)] if isinstance(value, Record) else []

    def _records(self, prefab: Prefab) -> Iterator[Record]:
        world, report = Scene.with_registry(self._engine).world, Diagnostics()
        prefabs.load(world, prefab, report)
        for entry in self._engine.systems.values():
            if isinstance(entry.system, type) and issubclass(entry.system, System):
                in_assets = entry.system.faults_in_assets(world, self._library)
                for fault in (*entry.system.faults_in(world), *in_assets):
                    report.add(fault)
        for use in list(world.table(PrefabComponent).rows.values()):
            parts = overridden_parts(use, self._library, world.component_types, report)
            prefabs.create_nodes(world, Prefab(tuple(parts)), report)
        unloaded = tuple(f"no component is named {k!r}" for k in self._scripts.unloaded_components)
        for fault in report:
            if fault.code == "missing-module":
                self._report.add_once(fault)
            elif not fault.message.startswith(unloaded):
                self._report.add(fault)
        for fault in Screens(world).faults():
            self._report.add(fault)
        self._scripts.check_custom_properties(world)
        self._check_entity_references(prefab)
        for component in world.table(PrefabComponent).rows.values():
            self._check_nesting(prefab, component)
        yield world.environment
        for kind, table in world.tables.items():
            if kind is not Transform:  # It names nothing, and every entity has one.
                yield from filter(None, map(table.get, world.rows.values()))

    def _check_entity_references(self, prefab: Prefab) -> None:
        ids = {id for node in prefab.walk() for id in (node.id, *part_ids(node.components))}
        for node in prefab.walk():
            pending: list[Any] = list(node.components.values())
            while pending:
                data = pending.pop()
                if not isinstance(data, dict):
                    pending += data if isinstance(data, list) else ()
                elif (target := referenced_id(data)) is None:
                    pending += data.values()
                elif target and target not in ids:
                    where = kinds.ReadContext(node.where, self._report).at(next(iter(data))).where
                    message = f"no entity of this scene has the id {target}"
                    fix = "give the `id` of another entity, or remove the reference"
                    self._report.warning(where, "missing-entity", message, fix=fix)

    def _check_nesting(self, outer: Prefab, component: PrefabComponent) -> None:
        inner, _ = self._named(Prefab, component.source, component.where)
        if not isinstance(inner, Prefab):
            return
        reached, pending = {inner}, [inner]
        while pending:
            fresh = {*self._nested.get(pending.pop(), ())} - reached
            reached |= fresh
            pending += fresh
        if outer in reached:
            message = f"prefab {component.source!r} contains itself"
            self._report.error(component.where, "cycle", message, fix="remove this reference")
        else:
            self._nested.setdefault(outer, []).append(inner)

    def _check_material(self, material: MaterialAsset, where: Location) -> None:
        from footlight.render.legacy import portability
        from footlight.render.textures import check_textures

        for drawing in material.every_pass():
            check_textures(drawing, material, self._library)
            hook, _ = self._named(ShaderSource, drawing.surface.hook, where)
            if isinstance(hook, ShaderSource):
                portability.check_hook(hook, self._report)
            if (drawing.program or hook) and self._renderer is not None:
                self._keep(self._renderer.check_pass(drawing, material))

    def _check_program(self, program: Program) -> None:
        from footlight.render.legacy import portability

        if self._renderer is not None:
            self._keep(self._renderer.check_program(program))
            portability.check_program(program, self._renderer.device, self._report)

    def _keep(self, compiled: object) -> None:
        """Hold a program, and so its faults, for as long as the library holds this check's."""
        self._library.derive(("compiled", id(compiled)), lambda: compiled)
