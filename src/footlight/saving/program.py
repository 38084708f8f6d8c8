"""A game's Python code, as a saved game names it: files, classes, functions and variables."""

import ast
import dis
import linecache
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from zlib import crc32

from footlight.assets.library import Library
from footlight.core.diagnostics import NOWHERE, ContentError
from footlight.scripting.faults import script_file
from footlight.scripting.modules import CodeByName, Modules, ScriptModule, compile_functions
from footlight.scripting.variables import ABSENT, cell_contents

Namespace = dict[str, Any]


class FunctionKey(NamedTuple):
    """What a saved game knows a function by. A file may have many of one name, such as lambdas."""

    file: str
    name: str
    nth: int
    digest: int
    """Of all that it does."""
    outline: int | None
    """A digest of the names that it uses, if no other of its name uses the same."""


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
        self._own = own = {file: source.namespace for file, source in self.sources().items()}
        attached = {path: kind.__behaviour__.namespace for (path, _), kind in self.classes.items()}
        self._namespaces = own | {k: v for k, v in attached.items() if "__file__" in v}
        named = (*own.items(), *self._namespaces.items())
        self._files = {id(namespace): file for file, namespace in named}
        self.tree, self._codes = cache(self.parse), cache(self._compile)
        self.code, self._key = cache(self._find_code), cache(self._make_key)
        self.nonlocals, self._globals = cache(self._find_nonlocals), cache(self._find_globals)
        self.class_name: Callable[[type], tuple[str, str] | None] = cache(self._name_class)
        self.start_digest: Callable[[type | str], int] = cache(self._digest_start)

    def sources(self) -> dict[str, ScriptModule]:
        """Return the game's modules that have run, by file."""
        return {source.file.name: source for source in self._modules.game_sources()}

    def borrowed(self) -> dict[str, Namespace]:
        """Return the globals of the other files, such as a test's, that define attached scripts."""
        return {k: v for k, v in self._namespaces.items() if v is not self._own.get(k)}

    def module_names(self) -> set[str]:
        return {namespace["__name__"] for namespace in self._namespaces.values()}

    def digests(self) -> dict[str, int]:
        """Return a digest of each of the game's Python files that has run."""
        return {file: crc32(source.data) for file, source in self.sources().items()}

    def _digest_start(self, script: type | str) -> int:
        """Return a digest of a class's `on_start` and the functions that it names, or of a file."""
        if isinstance(script, str):
            try:
                return crc32(self._library.read(script_file(self._library, script, NOWHERE)))
            except ContentError:
                return 0
        codes, names, namespace = [], ["on_start"], dict[str, Any]()
        for name in names:
            function = getattr(script, name, None) or namespace.get(name)
            if (
                isinstance(function, FunctionType)
                and function.__module__.split(".")[0] != "footlight"
            ):
                codes.append(function.__code__)
                namespace = namespace or function.__globals__
                names += [used for used in function.__code__.co_names if used not in names]
        return _digest(tuple(codes))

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

    def _compile(self, file: str) -> CodeByName:
        return compile_functions(self.tree(file), self.namespace(file)["__file__"])

    def locate(self, code: CodeType, namespace: Namespace) -> FunctionKey | None:
        """Return the key by which `code` gives one of the game's functions."""
        return None if (file := self.file_of(namespace)) is None else self._key(file, code)

    def _make_key(self, file: str, code: CodeType) -> FunctionKey | None:
        try:
            codes = self.codes(file, code.co_qualname)
        except SyntaxError:
            return None
        if not codes:
            return None
        # The file may have been edited since the function was made.
        digest, outline, line = _digest(code), _outline(code), code.co_firstlineno
        distances = [(c != code, _digest(c) != digest, abs(c.co_firstlineno - line)) for c in codes]
        nth = distances.index(min(distances))
        if code.co_name == "<lambda>" and _outline(codes[nth]) != outline:
            return None
        digest, outline = _digest(codes[nth]), _outline(codes[nth])
        unique = sum(_outline(other) == outline for other in codes) == 1
        return FunctionKey(file, code.co_qualname, nth, digest, outline if unique else None)

    def _find_code(self, key: FunctionKey) -> CodeType:
        """Return today's code of a saved function, or raise LookupError if that is not certain."""
        codes = self.codes(key.file, key.name)
        for code in *codes[key.nth : key.nth + 1], *codes:
            if _digest(code) == key.digest:
                return code
        if len(codes) > 1 or key.name.endswith("<lambda>"):
            codes = [code for code in codes if _outline(code) == key.outline]
        if len(codes) != 1:
            raise LookupError(f"{key.file} no longer has this {key.name}")
        return codes[0]

    def _name_class(self, kind: type) -> tuple[str, str] | None:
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
        """Return the value of a variable that `assign` can set, or ABSENT."""
        if ":" in name:
            return next(iter(cell_contents(self.find(file, name))), ABSENT)
        owner, _, last = name.rpartition(".")
        return (vars(self.find(file, owner)) if owner else self.namespace(file)).get(last, ABSENT)

    def assign(self, file: str, name: str, value: object) -> None:
        """Set a variable of a module, of a class or of `outer_cells`. ABSENT deletes it."""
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

    def is_driver_variable(self, file: str, name: str) -> bool:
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

    def outer_cells(self) -> Iterator[tuple[str, str, CellType]]:
        """Yield the variables that script classes use of the functions that define them."""
        for (file, name), kind in self.classes.items():
            for key, method in vars(kind).items():
                if isinstance(method, FunctionType) and method.__closure__:
                    cells = zip(method.__code__.co_freevars, method.__closure__, strict=True)
                    yield from ((file, f"{name}.{key}:{word}", cell) for word, cell in cells)


def _digest(code: object) -> int:
    """Return a digest of what code does, whichever lines it stands on."""

    def text(item: object) -> str:
        if isinstance(item, CodeType):
            return text((item.co_code, item.co_names, item.co_freevars, item.co_consts))
        if isinstance(item, tuple | frozenset):
            parts = map(text, item)
            return f"({','.join(sorted(parts) if isinstance(item, frozenset) else parts)})"
        return ascii(item)

    return crc32(text(code).encode())


def _outline(code: CodeType) -> int:
    """Like `_digest`, but it outlasts a change of numbers, and of Python's version."""
    words = tuple(item for item in code.co_consts if isinstance(item, str))
    return _digest((frozenset(code.co_names), code.co_freevars, words))
