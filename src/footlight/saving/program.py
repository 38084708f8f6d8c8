"""A game's Python code, as a saved game names it: files, classes, functions and variables."""

import ast
import linecache
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from footlight.api.crowd import Crowd
from footlight.api.timing import Timed
from footlight.assets.library import Library
from footlight.core.diagnostics import NOWHERE
from footlight.scripting.faults import script_file
from footlight.scripting.modules import Modules

Namespace = dict[str, Any]
CONTAINERS = (list, dict, set, deque)


class GameCode:
    def __init__(
        self, library: Library, modules: Modules, classes: Mapping[tuple[str, str], Any]
    ) -> None:
        """`classes` are the script classes that Python has attached as objects."""
        self._library, self._modules = library, modules
        self.classes = {
            (self.file_name(path), name): kind for (path, name), kind in classes.items()
        }
        self._texts = {source.file.name: source.data for source in modules.sources()}
        self.own = {source.file.name: source.namespace for source in modules.game_sources()}
        """The namespaces of the game's files, by name."""
        attached = {path: kind.__behaviour__.namespace for (path, _), kind in self.classes.items()}
        self._namespaces = self.own | {k: v for k, v in attached.items() if "__file__" in v}
        named = (*self.own.items(), *self._namespaces.items())
        self._files = {id(namespace): file for file, namespace in named}
        self.tree, self._codes = cache(self.parse), cache(self._compile)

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

    def codes(self, file: str, name: str) -> list[CodeType]:
        """Return the code of each function in a file that has that qualified name."""
        return self._codes(file).get(name, [])

    def _compile(self, file: str) -> dict[str, list[CodeType]]:
        return compile_functions(self.tree(file), self.namespace(file)["__file__"])

    def locate(self, code: CodeType, namespace: Namespace) -> tuple[str, str, int] | None:
        """Return a function's file and name, and its place among those of that name."""
        if (file := self.file_of(namespace)) is None:
            return None
        try:
            codes = self.codes(file, code.co_qualname)
        except SyntaxError:
            return None
        # The file may have been edited since the function was made.
        distances = [(c != code, abs(c.co_firstlineno - code.co_firstlineno)) for c in codes]
        return (file, code.co_qualname, distances.index(min(distances))) if codes else None

    def class_name(self, kind: type) -> tuple[str, str] | None:
        """Return the file and name by which `find` gives one of the game's classes."""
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
        """Return the value of a variable that `assign` can set, or None if it has none yet."""
        owner, _, last = name.rpartition(".")
        return (vars(self.find(file, owner)) if owner else self.namespace(file)).get(last)

    def assign(self, file: str, name: str, value: object) -> None:
        """Set a variable of a module, or as in `Enemy.count` of a class."""
        owner, _, last = name.rpartition(".")
        if owner:
            setattr(self.find(file, owner), last, value)
        else:
            self.namespace(file)[last] = value

    def variables(self) -> Iterator[tuple[str, str, object, bool]]:
        """Yield each variable of the game's modules and classes: its file, name and value, and
        whether it is part of the game's state, as opposed to a constant."""
        assigned = {name for file in self.own for name in self._assigned(file)}
        for file, namespace in self._namespaces.items():
            for name, value in list(namespace.items()):
                members = {name: value}
                if isinstance(value, type) and self.class_name(value) == (file, name):
                    members = {f"{name}.{key}": item for key, item in vars(value).items()}
                for key, item in members.items():
                    last = key.rpartition(".")[2]
                    if not (last.startswith("__") or last in _RESERVED or _is_module(item)):
                        state = last in assigned or self._changeable(last, item)
                        yield file, key, item, state and file in self.own and not _is_code(item)

    def outer_cells(self) -> Iterator[tuple[str, str, Any]]:
        """Yield the variables that script classes use of the functions that define them."""
        for (file, name), kind in self.classes.items():
            for key, method in vars(kind).items():
                if isinstance(method, FunctionType) and method.__closure__:
                    cells = zip(method.__code__.co_freevars, method.__closure__, strict=True)
                    yield from ((file, f"{name}.{key}:{word}", cell) for word, cell in cells)

    def _assigned(self, file: str) -> Iterator[str]:
        """Yield the names that code assigns as globals, or as attributes of modules and classes."""
        try:
            nodes = ast.walk(self.tree(file))
        except SyntaxError:
            return
        for node in nodes:
            if isinstance(node, ast.Global):
                yield from node.names
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                owner = getattr(node.value, "id", "")
                if owner == "cls" or isinstance(self.own[file].get(owner), type | ModuleType):
                    yield node.attr

    def _changeable(self, name: str, value: object) -> bool:
        mutable = isinstance(value, CONTAINERS) or self.class_name(type(value)) is not None
        return _holds_entities(value, 2) or (mutable and not name.isupper())


_RESERVED = frozenset({"__behaviour__", "_abc_impl", "_is_protocol"})


def compile_functions(tree: ast.Module, path: str) -> dict[str, list[CodeType]]:
    """Return the code of a module's functions, in order, by qualified name."""
    found: dict[str, list[CodeType]] = {}
    pending = [compile(tree, path, "exec", dont_inherit=True)]
    while pending:
        found.setdefault((code := pending.pop()).co_qualname, []).append(code)
        pending += (item for item in reversed(code.co_consts) if isinstance(item, CodeType))
    return found


def _is_module(value: object) -> bool:
    return isinstance(value, ModuleType) or value is sys.modules


def _is_code(value: object) -> bool:
    return isinstance(value, type) or hasattr(type(value), "__get__")


def _holds_entities(value: object, levels: int) -> bool:
    if levels and isinstance(value, (*CONTAINERS, tuple)):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return any(_holds_entities(item, levels - 1) for item in items)
    return isinstance(value, Timed | Crowd)
