"""A game's Python code, as a saved game refers to it: files, classes, functions and variables."""

import ast
import dis
import linecache
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any
from zlib import crc32

from footlight.assets.library import Library
from footlight.core.diagnostics import NOWHERE, ContentError
from footlight.saving.function_keys import FunctionKey, find_code, function_key, start_digest
from footlight.scripting.faults import script_file
from footlight.scripting.modules import CodeByName, Modules, ScriptModule, compile_functions
from footlight.scripting.variables import ABSENT, cell_contents, closure_of

Namespace = dict[str, Any]


class GameProgram:
    """It caches what it parses and compiles, so each save or load makes its own."""

    def __init__(
        self, library: Library, modules: Modules, classes: Mapping[tuple[str, str], Any]
    ) -> None:
        """`classes` are the script classes that Python has attached as objects."""
        self._library, self._modules = library, modules
        self.classes = {
            (self.file_name(path), name): kind for (path, name), kind in classes.items()
        }
        self._texts = {source.file.name: source.data for source in modules.sources()}
        self._own = own = {file: source.namespace for file, source in self.sources().items()}
        attached = {path: kind.__behaviour__.namespace for (path, _), kind in self.classes.items()}
        self._namespaces = own | {k: v for k, v in attached.items() if "__file__" in v}
        named = (*own.items(), *self._namespaces.items())
        self._files = {id(namespace): file for file, namespace in named}
        self.tree, self._codes = cache(self.parse), cache(self._compile)
        self.code, self._key = cache(self._find_code), cache(self._make_key)
        self.nonlocals, self._globals = cache(self._find_nonlocals), cache(self._find_globals)
        self.class_name: Callable[[type], tuple[str, str] | None] = cache(self._class_name)
        self.start_digest: Callable[[type | str], int] = cache(self._start_digest)

    def sources(self) -> dict[str, ScriptModule]:
        """Return the game's modules that have run, by file."""
        return {source.file.name: source for source in self._modules.game_sources()}

    def external_namespaces(self) -> dict[str, Namespace]:
        """Return the globals of the other files, such as a test's, that define attached scripts."""
        return {k: v for k, v in self._namespaces.items() if v is not self._own.get(k)}

    def module_names(self) -> set[str]:
        return {namespace["__name__"] for namespace in self._namespaces.values()}

    def digests(self) -> dict[str, int]:
        """Return a digest of each of the game's Python files that has run."""
        return {file: crc32(source.data) for file, source in self.sources().items()}

    def _start_digest(self, script: type | str) -> int:
        """Return a digest of a Python class's start, or of another language's whole file."""
        if not isinstance(script, str):
            return start_digest(script)
        try:
            return crc32(self._library.read(script_file(self._library, script, NOWHERE)))
        except ContentError:
            return 0

    def file_name(self, path: str) -> str:
        """Return a file's name within its location, or else its path."""
        file = self._library.files.on_disk(Path(path)) if Path(path).is_absolute() else None
        return file.name if file else path

    def file_of(self, namespace: Namespace) -> str | None:
        return self._files.get(id(namespace))

    def namespace(self, file: str) -> Namespace:
        """Return a file's globals, running it first if need be."""
        if file not in self._namespaces:
            found = script_file(self._library, file, NOWHERE)
            if not found.name.endswith(".py"):
                raise LookupError(f"{file} is no Python file")
            self._namespaces[file] = vars(self._modules.load(found))
            self._texts[file] = self._library.read(found)
        return self._namespaces[file]

    def parse(self, file: str) -> ast.Module:
        path = self.namespace(file)["__file__"]
        return ast.parse(self._texts.get(file) or "".join(linecache.getlines(path)), path)

    def _compile(self, file: str) -> CodeByName:
        return compile_functions(self.tree(file), self.namespace(file)["__file__"])

    def locate(self, code: CodeType, namespace: Namespace) -> FunctionKey | None:
        """Return the key of one of the game's functions, or None. `self.code` is the inverse."""
        return None if (file := self.file_of(namespace)) is None else self._key(file, code)

    def _make_key(self, file: str, code: CodeType) -> FunctionKey | None:
        try:
            return function_key(file, code, self._codes(file).get(code.co_qualname, []))
        except SyntaxError:
            return None

    def _find_code(self, key: FunctionKey) -> CodeType:
        return find_code(key, self._codes(key.file).get(key.name, []))

    def _class_name(self, kind: type) -> tuple[str, str] | None:
        """Return the file and name of one of the game's classes, or None. `find` is the inverse."""
        for key, known in self.classes.items():
            if known is kind:
                return key
        for file, namespace in self._namespaces.items():
            if namespace.get("__name__") == kind.__module__ and "<" not in kind.__qualname__:
                return file, kind.__qualname__
        return None

    def find(self, file: str, name: str) -> Any:
        """Return what a dotted name means in a file. `Class.method:name` is a closure's cell."""
        name, _, variable = name.partition(":")
        owner, _, last = name.rpartition(".")
        if (file, name) in self.classes:
            return self.classes[file, name]
        if last.startswith("__") and not variable:
            raise LookupError(f"{name} cannot be named")
        found = getattr(self.find(file, owner), last) if owner else self.namespace(file)[last]
        if isinstance(found, ModuleType):
            raise LookupError(f"{name} is a module")
        return found.__closure__[found.__code__.co_freevars.index(variable)] if variable else found

    def variable(self, file: str, name: str) -> object:
        """Return the value of a variable that `assign` can set, or ABSENT."""
        if ":" in name:
            return next(iter(cell_contents(self.find(file, name))), ABSENT)
        owner, _, last = name.rpartition(".")
        return (vars(self.find(file, owner)) if owner else self.namespace(file)).get(last, ABSENT)

    def assign(self, file: str, name: str, value: object) -> None:
        """Set a variable of a module, of a class or of `closure_cells`. ABSENT deletes it."""
        owner, _, last = name.rpartition(".")
        if ":" in name:
            self.find(file, name).cell_contents = value
        elif owner and value is ABSENT:
            delattr(self.find(file, owner), last)
        elif owner:
            setattr(self.find(file, owner), last, value)
        elif value is ABSENT:
            del self.namespace(file)[last]
        else:
            self.namespace(file)[last] = value

    def is_main_only(self, file: str, name: str) -> bool:
        """Tell whether only the main program's top level uses it, which loading does not rewind."""
        main = self.namespace(file) is vars(sys.modules["__main__"])
        return main and "." not in name and name not in self._globals(file)

    def _find_globals(self, file: str) -> set[str]:
        codes = (code for codes in self._codes(file).values() for code in codes)
        steps = (step for c in codes if c.co_name != "<module>" for step in dis.get_instructions(c))
        return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "STORE_GLOBAL")}

    def _find_nonlocals(self, file: str) -> set[str]:
        nodes = (node for node in ast.walk(self.tree(file)) if isinstance(node, ast.Nonlocal))
        return {name for node in nodes for name in node.names}

    def closure_cells(self) -> Iterator[tuple[str, str, CellType]]:
        """Yield the cells that script classes capture from the functions that define them."""
        for (file, name), kind in self.classes.items():
            for key, method in vars(kind).items():
                cells = closure_of(method) if isinstance(method, FunctionType) else {}
                yield from ((file, f"{name}.{key}:{var}", cell) for var, cell in cells.items())
