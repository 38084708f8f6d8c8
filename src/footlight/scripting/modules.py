"""A project's Python files, run afresh for each engine so that engines share no globals."""

import ast
import builtins
import os
import sys
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

from footlight.api.behaviour import Behaviour
from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.core.diagnostics import PACKAGE_FOLDER, ContentError, suggest
from footlight.scene.property import Property, property_types
from footlight.scene.scripts import ScriptEntry
from footlight.scripting.faults import installed
from footlight.scripting.variables import InitialValue, variables_of

T = TypeVar("T")
CodeByName = dict[str, list[CodeType]]


@dataclass(eq=False)
class ScriptModule:
    """A module, and the text that it last ran."""

    file: File
    module: ModuleType
    data: bytes
    foreign: bool = False
    """Whether Python itself ran it: the main program, or something that it imported."""
    initial: dict[str, InitialValue] = field(default_factory=dict)
    """Its variables when it had run or, if Python ran it, when the engine started."""

    @property
    def namespace(self) -> dict[str, Any]:
        return vars(self.module)

    @contextmanager
    def visible(self) -> Iterator[None]:
        """Dataclasses and the like look a class's module up by name while it is being defined."""
        name = self.module.__name__
        borrowed = name not in sys.modules
        sys.modules.setdefault(name, self.module)
        try:
            yield
        finally:
            if borrowed:
                del sys.modules[name]


class Modules:
    """Files import their neighbours, and the project's top-level files, as modules do."""

    def __init__(self, library: Library) -> None:
        self.version = 0
        """Grows whenever a file has run."""
        self._library = library
        self._loaded: dict[File, ScriptModule] = {}
        self._foreign = list(self._already_imported())
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._defining = False
        for source in self.game_sources():
            self.record(source, variables_of(source.namespace))

    def record(
        self, source: ScriptModule, variables: Mapping[str, object], played: Container[int] = ()
    ) -> None:
        """Take these as the initial values of some of a module's variables."""
        names = {each.module.__name__ for each in self.sources()}
        source.initial |= {k: InitialValue(v, names, played) for k, v in variables.items()}

    def played(self) -> dict[int, object]:
        """Return, by address, the objects within the variables that play has changed."""
        names = {each.module.__name__ for each in self.sources()}
        values = [value for source in self.game_sources() for value in _changed(source).values()]
        return {id(entry.value): entry.value for entry in InitialValue(values, names).reached}

    @contextmanager
    def defining(self) -> Iterator[None]:
        """Around code that runs once an engine. What it does to variables is no game's state."""
        if self._defining:
            yield
            return
        before = {source: _changed(source) for source in self.game_sources()}
        played = self.played()
        self._defining = True
        try:
            yield
        finally:
            self._defining = False
            for source in self.game_sources():
                old = before.get(source, ())
                defined = {k: v for k, v in _changed(source).items() if k not in old}
                self.record(source, defined, played)

    def sources(self) -> list[ScriptModule]:
        """Return the project's modules, each after those that it imports."""
        return [*self._foreign, *self._loaded.values()]

    def game_sources(self) -> list[ScriptModule]:
        """Return the `sources`, but for those that a test runner has imported."""
        program = any(source.module is sys.modules["__main__"] for source in self._foreign)
        return self.sources() if program else list(self._loaded.values())

    def property_types(self) -> list[type[Property]]:
        """Return the custom property classes of the game's files."""
        values = [value for source in self.game_sources() for value in source.namespace.values()]
        return list(dict.fromkeys(property_types(values)))

    def present(self, kind: type[T]) -> type[T]:
        """Return the class that stands in its module in place of this one, since any reload."""
        modules = (s.module for s in self.game_sources() if s.module.__name__ == kind.__module__)
        found = getattr(next(modules, None), kind.__qualname__, None)
        return found if isinstance(found, type) and found.__mro__[-2] is kind.__mro__[-2] else kind

    def load(self, file: File) -> ModuleType:
        """Return a file's module, running it first if need be. Its exceptions pass through."""
        if file in self._loaded:
            return self._loaded[file].module
        main = sys.modules["__main__"]
        if any(source.module is main and source.file == file for source in self._foreign):
            return main
        with self.defining():
            return self._run(file)

    def _run(self, file: File) -> ModuleType:
        name = file.name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        path = str(file.path / file.member)
        source = self._loaded[file] = ScriptModule(file, ModuleType(name), self._library.read(file))
        source.namespace.update(__file__=path, __builtins__=self._builtins, __footlight_file__=file)
        try:
            with source.visible():
                exec(compile(source.data, path, "exec", dont_inherit=True), source.namespace)
        finally:
            del self._loaded[file]
        self._loaded[file] = source
        self.version += 1
        return source.module

    def _already_imported(self) -> Iterator[ScriptModule]:
        roots = tuple(os.path.normcase(root.path) for root in self._library.files.roots)
        main = sys.modules["__main__"]
        for module in [*(m for m in list(sys.modules.values()) if m is not main), main]:
            path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
            path = str(Path(path).resolve()) if module is main and path else path
            own = (
                isinstance(path, str)
                and os.path.normcase(path).startswith(roots)
                and path.endswith(".py")
            )
            if not own or path is None or path.startswith(PACKAGE_FOLDER) or installed(path):
                continue
            if file := self._library.files.on_disk(Path(path)):
                yield ScriptModule(file, module, self._library.read(file), foreign=True)

    def _find(self, stem: str) -> ModuleType | None:
        for name in (f"{stem}.py", f"{stem}/__init__.py"):
            file = self._library.find(name, exact=True)
            if file is not None and file.name == name:
                return self.load(file)
        folder = any((root.path / stem).is_dir() for root in self._library.files.roots)
        inside = folder and any(f.name.startswith(f"{stem}/") for f in self._library.listing(".py"))
        return ModuleType(stem.replace("/", ".")) if inside else None

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        importer = (globals or {}).get("__footlight_file__")
        parts = name.split(".") if name else []
        foreign = not level and parts[0] in (*sys.stdlib_module_names, "footlight", "numpy")
        if importer is not None and not foreign:
            own = importer.name.split("/")[: -max(level, 1)]
            for base in [own] if level else [own, []]:
                chain = [self._find("/".join(base + parts[: n + 1])) for n in range(len(parts))]
                modules = [module for module in chain if module] if parts else [ModuleType("")]
                if all(chain):
                    for parent, part, child in zip(modules, parts[1:], modules[1:], strict=False):
                        setattr(parent, part, child)
                    for word in fromlist or ():
                        stem = "/".join([*base, *parts, word])
                        if not hasattr(modules[-1], word) and (inner := self._find(stem)):
                            setattr(modules[-1], word, inner)
                    return modules[-1 if fromlist else 0]
        return builtins.__import__(name, globals, None, fromlist or (), level)


def _changed(source: ScriptModule) -> dict[str, object]:
    initial, variables = source.initial, variables_of(source.namespace)
    return {k: v for k, v in variables.items() if not (k in initial and initial[k].holds(v))}


def compile_functions(tree: ast.Module, path: str) -> CodeByName:
    """Return the code of a module's functions, in order, by qualified name."""
    found: CodeByName = {}
    pending = [compile(tree, path, "exec", dont_inherit=True)]
    while pending:
        found.setdefault((code := pending.pop()).co_qualname, []).append(code)
        pending += (item for item in reversed(code.co_consts) if isinstance(item, CodeType))
    return found


def script_classes(module: ModuleType) -> list[str]:
    """Return the names of the script classes that a module defines."""
    return [
        name
        for name, value in vars(module).items()
        if isinstance(value, type)
        and isinstance(vars(value).get("__behaviour__"), Behaviour)
        and value.__module__ == module.__name__
    ]


def script_class(module: ModuleType, file: File, entry: ScriptEntry) -> Any:
    """Return the class that an entry means, or raise `ContentError`."""
    defined = script_classes(module)
    name = entry.class_name or (defined[0] if len(defined) == 1 else "")
    found: object = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if not (isinstance(found, type) and getattr(found, "__behaviour__", None)):
        advice = "derive a class from fl.Object or fl.ScriptBase"
        message = f"{file.name} has no script class {name!r}" if name else "`class` is missing"
        fix = suggest(name, defined) if defined else advice
        raise ContentError(entry.where, "script", message, fix=fix)
    return found
