"""Turns annotations into text in which every name is a public one, and notes the imports."""

import ast
import builtins
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from footlight.api.entity import Owner
from footlight.core._native import Placed


@cache
def syntax(module: str) -> ast.Module:
    """Return a module's source, or for the C extension its stub."""
    path = Path(str(import_module(module).__file__))
    if path.suffix != ".py":
        path = path.with_name(f"{module.rpartition('.')[2]}.pyi")
    return ast.parse(path.read_text(encoding="utf-8"))


@cache
def origin(module: str, name: str) -> tuple[str, str]:
    """Return the module that defines a name, and its name there; that is empty for a module."""
    for node in ast.walk(syntax(module)) if module.startswith("footlight") else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in (a for a in node.names if (a.asname or a.name) == name):
                if isinstance(node, ast.Import):
                    return alias.name, ""
                return origin(str(node.module), alias.name)
    return module, name


def definition(module: str, name: str) -> ast.expr | None:
    """Return the value that one of Footlight's modules assigns to a name."""
    for node in syntax(module).body if module.startswith("footlight") else ():
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            return node.value
    return None


class Names:
    """The names that a generated file uses."""

    def __init__(self) -> None:
        self.origins: dict[str, set[tuple[str, str]]] = {}
        self.variables: dict[str, str] = {}
        """The declarations of type variables."""
        self.aliases: dict[str, str] = {}
        """What each type alias stands for."""

    def use(self, module: str, name: str) -> str:
        """Return what to write for a name that is used in a module."""
        home, original = origin(module, name)
        if original == Owner.__name__:
            return "Scene"
        if original == Placed.__name__:
            return "Object"
        if (value := definition(home, original)) is not None:
            if ast.unparse(value).startswith("TypeVar("):
                return self._variable(home, original)
            if ast.unparse(value).startswith("ParamSpec("):
                return name
            if original.startswith("_"):
                return self.annotation(value, home)
            self.aliases[name] = self.annotation(value, home)
        elif home == module and hasattr(builtins, name) and name not in vars(sys.modules[module]):
            return name
        self.origins.setdefault(name, set()).add((home, original))
        return name

    def annotation(self, node: ast.expr | None, module: str) -> str:
        """Return an annotation in a module's source as text."""
        match node:
            case None:
                return "Any"
            case ast.Constant(str(quoted)):
                return self.annotation(ast.parse(quoted, mode="eval").body, module)
            case ast.Name(name):
                return self.use(module, name)
            case ast.Attribute(ast.Name(base), name):
                home, original = origin(module, base)
                if original and home.startswith("footlight") and not definition(home, original):
                    return self.use(f"{home}.{original}", name)
                return f"{self.use(module, base)}.{name}"
            case ast.BinOp(left, _, right):
                return union(self.annotation(side, module) for side in (left, right))
            case ast.Subscript(ast.Name("Literal")):
                self.use("typing", "Literal")
                return ast.unparse(node).replace("'", '"')
            case ast.Subscript(ast.Name("Annotated"), ast.Tuple([first, *_])):
                return self.annotation(first, module)
            case ast.Subscript(generic, arguments):
                return f"{self.annotation(generic, module)}[{self.annotation(arguments, module)}]"
            case ast.Tuple(items) | ast.List(items):
                text = ", ".join(self.annotation(item, module) for item in items)
                return f"[{text}]" if isinstance(node, ast.List) else text
        return ast.unparse(node)

    def hint(self, hint: Any) -> str:
        """Return an evaluated annotation as text."""
        generic, arguments = get_origin(hint), get_args(hint)
        if hint is NoneType or hint is ...:
            return "..." if hint is ... else "None"
        if generic is Annotated:
            return self.hint(arguments[0])
        if generic in (Union, UnionType):
            return union(map(self.hint, arguments))
        if generic is Literal:
            return self.literal(arguments)
        if generic is not None:
            return f"{self.hint(generic)}[{', '.join(map(self.hint, arguments))}]"
        return (
            self.use(module_of(hint), hint.__name__)
            if hint.__module__ != "builtins"
            else str(hint.__name__)
        )

    def literal(self, words: Iterable[str]) -> str:
        quoted = ", ".join(f'"{word}"' for word in words)
        return f"{self.use('typing', 'Literal')}[{quoted}]"

    def _variable(self, module: str, name: str) -> str:
        variable: TypeVar = getattr(sys.modules[module], name)
        bound = variable.__bound__
        forward = getattr(bound, "__forward_arg__", None)
        text = forward or (bound and self.hint(bound))
        declared = f'TypeVar("{name}", bound={text})' if text else f'TypeVar("{name}")'
        self.variables[name] = declared
        return name


def module_of(kind: Any) -> str:
    """The C extension's classes claim to be in `footlight` itself."""
    return "footlight.core._native" if kind.__module__ == "footlight" else str(kind.__module__)


def union(types: Iterable[str]) -> str:
    """Join types with `|`, each once, and None last."""
    parts = dict.fromkeys(
        p for text in types for p in _alternatives(ast.parse(text, mode="eval").body)
    )
    return " | ".join(sorted(parts, key=lambda part: part == "None"))


def _alternatives(node: ast.expr) -> list[str]:
    if isinstance(node, ast.BinOp):
        return _alternatives(node.left) + _alternatives(node.right)
    return [ast.unparse(node).replace("'", '"')]
