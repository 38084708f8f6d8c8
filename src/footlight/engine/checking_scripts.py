"""Checking that a scene's scripts exist, and have the classes and properties that it names."""

import ast
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.project import ProjectSettings
from footlight.core.diagnostics import ContentError, suggest
from footlight.core.fields import Schema
from footlight.core.kinds import ReadContext
from footlight.engine.mentions import parse_python
from footlight.scene.scripts import ScriptEntry
from footlight.scene.world import World
from footlight.scripting.catalog import Catalog, check_script
from footlight.scripting.cpp.project import Project
from footlight.scripting.faults import script_file
from footlight.scripting.language import language_of


class ScriptChecker:
    """Only by running a Python or Lua file can its properties be known, which `run` allows."""

    def __init__(self, library: Library, settings: ProjectSettings, run: bool) -> None:
        self._catalog = Catalog(library, settings) if run else None
        self._library, self._settings = library, settings
        self._parsed: set[File] = set()
        self._names: dict[File, dict[str, bool] | None] = {}

    def check(self, entry: ScriptEntry) -> None:
        """Report the faults of an entry's files; raise `ContentError` for one of its own."""
        if not (entry.path or entry.header):
            return
        language = language_of(entry)
        if language == "cpp":
            self._check_properties(entry, self._cpp.schema(self._cpp.find(entry)))
            return
        path = entry.path.removeprefix("lua://")
        rooted = language == "lua" and posixpath.join(self._settings.lua_root, path)
        found = self._library.find(rooted) if rooted else None
        file = found or script_file(self._library, path, entry.where)
        if file not in self._parsed:
            self._parsed.add(file)
            check_script(self._library, file)
        if language == "python" and entry.class_name:
            self._check_class(file, entry)
        if self._catalog is not None and not self._library.report.has_errors_in(file.name):
            self._check_properties(entry, self._catalog.schema(entry))

    def check_custom_properties(self, world: World) -> None:
        if self._catalog is not None:
            # A script may be what declares one.
            for attachments in world.scripts.attached.values():
                for attachment in attachments:
                    with suppress(ContentError):
                        self.check(attachment.entry)
            world.properties.register(self._catalog.property_types(), self._library.report)

    @cached_property
    def unloaded_components(self) -> set[str]:
        """The keys of the components that the project's `modules` may register, if not `run`."""
        keys: set[str] = set()
        if self._settings.modules and self._catalog is None:
            for file in self._library.listing(".py"):
                with suppress(ContentError):
                    keys.update(_class_keys(file.read_untracked()))
        return keys

    def _check_properties(self, entry: ScriptEntry, schema: Schema | None) -> None:
        if schema is not None:
            schema.decode(entry.properties, ReadContext(entry.where, self._library.report))

    @cached_property
    def _cpp(self) -> Project:
        return Project(self._library)

    def _check_class(self, file: File, entry: ScriptEntry) -> None:
        if file not in self._names:
            self._names[file] = _bound_names(self._library.read(file))
        names, wanted = self._names[file], entry.class_name.partition(".")[0]
        if names is not None and wanted not in names:
            classes = [name for name, is_class in names.items() if is_class]
            fix = suggest(wanted, classes) if classes else "define it there"
            message = f"{file.name} has no script class {wanted!r}"
            raise ContentError(entry.where, "script", message, fix=fix)


def _class_keys(source: bytes) -> Iterator[str]:
    """Yield the text of each `key = "..."` in a class's body."""
    nodes = ast.walk(tree) if (tree := parse_python(source)) else ()
    for line in (line for node in nodes if isinstance(node, ast.ClassDef) for line in node.body):
        match line:
            case ast.Assign([ast.Name("key")], ast.Constant(str(key))) | ast.AnnAssign(
                ast.Name("key"), _, ast.Constant(str(key))
            ):
                yield key


def _bound_names(source: bytes) -> dict[str, bool] | None:
    """Return the names that a file binds, and which are classes; None if only a run can tell."""
    if (tree := parse_python(source)) is None:
        return None
    names: dict[str, bool] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            names[node.name] = True
        elif isinstance(node, ast.alias):
            names.setdefault((node.asname or node.name).partition(".")[0], False)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.setdefault(node.id, False)
    return None if "*" in names else names
