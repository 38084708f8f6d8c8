"""Scripts' classes and declared properties, for tools that do not start them."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TypeVar

from footlight.api.scene import Scene
from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.project import ProjectSettings
from footlight.core.diagnostics import NOWHERE, ContentError, Diagnostic, as_error
from footlight.core.fields import Schema
from footlight.scene.property import Property
from footlight.scene.scripts import ScriptEntry
from footlight.scripting.cpp.parsing import parse
from footlight.scripting.cpp.project import Project
from footlight.scripting.doriax.session import Session
from footlight.scripting.faults import ScriptErrors, explain, script_file
from footlight.scripting.language import LANGUAGES, language_of
from footlight.scripting.modules import Modules, script_class, script_classes
from footlight.scripting.reloading import Reloader

T = TypeVar("T")


class Catalog:
    """Python files are imported and Lua files run, but no script is started and nothing compiled.

    Results are cached until `library.reload()` finds a change. A fault stays in
    `library.report` until it is fixed, and meanwhile the last good result is returned.
    """

    def __init__(self, library: Library, settings: ProjectSettings | None = None) -> None:
        self._library, self._settings = library, settings or ProjectSettings()
        self._faults, self._modules = ScriptErrors(library), Modules(library)
        self._reloader = Reloader(self._modules, library, self._faults)
        self._version = library.version
        self._results: dict[object, object] = {}
        self._fresh: set[object] = set()
        self._lua_limits: dict[str, tuple[list[bytes], Diagnostic]] = {}
        """By path: all Lua's texts when that file passed a limit, which takes seconds to reach."""

    def schema(self, entry: ScriptEntry) -> Schema | None:
        """Return an entry's declared properties, or None if its script is missing or broken."""
        key = entry.path, entry.header, entry.class_name
        return self._cached(key, lambda: self._schema(entry)) if any(key[:2]) else None

    def classes(self, path: str) -> list[str]:
        """Return the names of the script classes in a file."""
        return self._cached(("classes", path), lambda: self._classes(path)) or []

    def property_types(self) -> list[type[Property]]:
        """Return the custom property classes of the project's `modules` and of imported scripts."""
        for name in self._settings.modules:
            self.classes(name)
        return self._modules.property_types()

    def forget(self) -> None:
        """Withdraw the faults of all queries; each is found again when its query is repeated."""
        for key in self._fresh:
            self._faults.disown(key)
        self._faults.withdraw_running()
        self._fresh.clear()

    def _cached(self, key: object, query: Callable[[], T]) -> T | None:
        if self._version != self._library.version:
            self._version = self._library.version
            self._reloader.migrate(self._reloader.reload())
            self.forget()
        if key not in self._fresh:
            self._fresh.add(key)
            with self._faults.of(key):
                self._results[key] = query()
        return self._results.get(key)  # type: ignore[return-value]

    def _schema(self, entry: ScriptEntry) -> Schema:
        language = language_of(entry)
        if language == "python":
            file = script_file(self._library, entry.path, entry.where)
            schema: Schema = script_class(
                self._modules.load(file), file, entry
            ).__behaviour__.schema
            return schema
        if language == "cpp":
            project = Project(self._library)
            return project.schema(project.find(entry))
        return self._lua_schema(entry)

    def _lua_schema(self, entry: ScriptEntry) -> Schema:
        from footlight.scripting.lua.language import Lua

        if (known := self._lua_limits.get(entry.path)) and known[0] == self._lua_texts():
            raise as_error(known[1])
        session, scene = Session(self._library, self._settings), Scene()
        session.silent = True
        session.begin(scene)
        lua = Lua(self._library, self._faults, session)
        lua.begin(scene)
        try:
            return lua.declared(entry)
        except ContentError as error:
            if error.diagnostic.code == "limit":
                self._lua_limits[entry.path] = self._lua_texts(), error.diagnostic
            raise
        finally:
            lua.close()

    def _lua_texts(self) -> list[bytes]:
        return [self._library.read(file) for file in self._library.listing(".lua")]

    def _classes(self, path: str) -> list[str]:
        language = language_of(ScriptEntry(path=path))
        if language == "lua":
            return [PurePosixPath(path).stem]
        file = script_file(self._library, path, NOWHERE)
        if language == "python":
            return script_classes(self._modules.load(file))
        return [script.name for script in Project(self._library).classes_of(file)]


def check_script(library: Library, file: File) -> None:
    """Report a script file's faults of syntax, running nothing of it. C++ is not compiled."""
    language = LANGUAGES.get(PurePosixPath(file.name).suffix.lower())
    faults: list[Diagnostic] = []
    try:
        if language == "python":
            compile(library.read(file), file.name, "exec", dont_inherit=True)
        elif language == "lua":
            from footlight.scripting.lua.state import check_syntax

            check_syntax(file, library.text(file))
        elif language == "cpp":
            faults += (f for script in parse(file, library.text(file)) for f in script.faults)
    except SyntaxError as error:
        where = file.at(error.lineno or 1, error.offset or 0)
        faults.append(Diagnostic("error", where, "syntax", error.msg, "mend the line"))
    except (ContentError, ValueError, RecursionError, MemoryError) as error:
        faults.append(explain(error, library, file.at(1)))
    for fault in faults:
        library.report.add(fault)
