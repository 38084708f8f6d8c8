"""Reads a class's members, with their types and docstrings, from its source."""

import ast
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tools.apigen.names import Names, module_of, syntax

SHOWN_DUNDERS = {
    *("__init__", "__new__", "__init_subclass__", "__call__", "__enter__", "__exit__", "__await__"),
    *("__bool__", "__len__", "__iter__", "__getitem__", "__contains__"),
}


@dataclass
class Signature:
    parameters: list[str]
    """As they are written, with `self`, `/` and `*`."""
    returns: str
    decorators: list[str] = field(default_factory=list)


@dataclass
class Member:
    """A method if it has signatures, and else an attribute."""

    name: str
    doc: str = ""
    signatures: list[Signature] = field(default_factory=list)
    type: str = ""
    """Empty for an attribute that has no annotation."""
    accepts: str | None = None
    """The type that can be assigned; None if it is read-only."""
    default: str | None = None
    limits: str = ""


def class_syntax(kind: type) -> ast.ClassDef | None:
    module = module_of(kind)
    body = syntax(module).body if module.startswith("footlight") else []
    return next((n for n in body if isinstance(n, ast.ClassDef) and n.name == kind.__name__), None)


def class_doc(kind: type) -> str:
    node = class_syntax(kind)
    return (node and ast.get_docstring(node)) or ""


def read_function(function: Any, names: Names) -> Member:
    module, name = function.__module__, function.__name__
    [node] = (n for n in syntax(module).body if isinstance(n, ast.FunctionDef) and n.name == name)
    return Member(name, ast.get_docstring(node) or "", [_signature(node, module, names)])


def read_members(kind: type, hidden: set[str], names: Names) -> dict[str, Member]:
    """Return the public members that a class defines, and those that features have added to it."""
    if (node := class_syntax(kind)) is None:
        return {}
    members: dict[str, Member] = {}
    for name, statement, doc in _definitions(node):
        if name not in hidden and (not name.startswith("_") or name in SHOWN_DUNDERS):
            member = members.setdefault(name, Member(name))
            member.doc = member.doc or doc
            if isinstance(statement, ast.FunctionDef):
                _add_function(member, statement, module_of(kind), names)
            elif not (member.type or member.signatures):
                _add_variable(member, statement, kind, names)
                if issubclass(kind, tuple) or _is_frozen(kind):
                    member.accepts = member.accepts if "ClassVar" in member.type else None
    for source in dict.fromkeys(filter(None, map(_defining_class, vars(kind).values()))):
        if source not in kind.__mro__:
            members |= read_members(source, hidden, names)
    return members


def _is_frozen(kind: type) -> bool:
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False))


def _defining_class(member: object) -> type | None:
    function = getattr(member, "fget", member)
    if not (inspect.isfunction(function) and function.__module__.startswith("footlight.")):
        return None
    found = getattr(sys.modules[function.__module__], function.__qualname__.split(".")[0], None)
    return found if isinstance(found, type) else None


def _definitions(node: ast.ClassDef) -> Iterator[tuple[str, ast.stmt, str]]:
    """Yield what the class's body defines, and then what its methods assign to `self`."""
    blocks: list[ast.ClassDef | ast.FunctionDef] = [node]
    for block in blocks + [n for n in node.body if isinstance(n, ast.FunctionDef)]:
        for statement, following in zip(block.body, [*block.body[1:], None], strict=True):
            match following:
                case ast.Expr(ast.Constant(str(text))):
                    doc = inspect.cleandoc(text)
                case _:
                    doc = ""
            match statement:
                case ast.FunctionDef(name) if block is node:
                    yield name, statement, ast.get_docstring(statement) or ""
                case ast.AnnAssign(target) | ast.Assign([target]):
                    for part in target.elts if isinstance(target, ast.Tuple) else [target]:
                        match part:
                            case ast.Name(name) if block is node:
                                yield name, statement, doc
                            case ast.Attribute(ast.Name("self"), name):
                                yield name, statement, doc


def _add_function(member: Member, node: ast.FunctionDef, module: str, names: Names) -> None:
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    if {"property", "cached_property"} & {*decorators}:
        member.type = names.annotation(node.returns, module)
    elif f"{node.name}.setter" in decorators:
        member.accepts = names.annotation(node.args.args[1].annotation, module)
    elif "overload" in decorators or not member.signatures:
        member.signatures.append(_signature(node, module, names))


def _add_variable(member: Member, statement: ast.stmt, kind: type, names: Names) -> None:
    value = vars(kind).get(member.name)
    if isinstance(statement, ast.AnnAssign):
        member.type = member.accepts = names.annotation(statement.annotation, module_of(kind))
        if isinstance(statement.target, ast.Name) and statement.value is not None:
            member.default = _default(statement.value)
    elif isinstance(call := getattr(statement, "value", None), ast.Call) and isinstance(
        call.func, ast.Subscript
    ):  # A generic descriptor, as in `depth = Forwarded[str]()`.
        member.type = member.accepts = names.annotation(call.func.slice, module_of(kind))
    elif (descriptor := class_syntax(type(value))) and hasattr(value, "__set__"):
        methods = [n for n in descriptor.body if isinstance(n, ast.FunctionDef)]
        getters = [n for n in methods if n.name == "__get__"]
        [setter] = (n for n in methods if n.name == "__set__")
        module = module_of(type(value))
        member.type = names.annotation(getters[-2:][0].returns, module)  # Any last overload.
        member.accepts = names.annotation(setter.args.args[2].annotation, module)


def _default(node: ast.expr) -> str:
    """A default that names something would mean nothing outside its module."""
    plain = not any(isinstance(part, ast.Name) for part in ast.walk(node))
    return ast.unparse(node).replace("'", '"') if plain else "..."


def _signature(node: ast.FunctionDef, module: str, names: Names) -> Signature:
    def parameter(argument: ast.arg, default: ast.expr | None = None) -> str:
        text = argument.arg
        if argument.annotation is not None:
            text += f": {names.annotation(argument.annotation, module)}"
        return text if default is None else f"{text} = {_default(default)}"

    given = node.args
    positional = given.posonlyargs + given.args
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    parameters = list(map(parameter, positional, defaults))
    if given.posonlyargs:
        parameters.insert(len(given.posonlyargs), "/")
    if given.vararg or given.kwonlyargs:
        parameters.append(f"*{parameter(given.vararg) if given.vararg else ''}")
    parameters += map(parameter, given.kwonlyargs, given.kw_defaults)
    if given.kwarg:
        parameters.append(f"**{parameter(given.kwarg)}")
    kept = "overload", "classmethod", "staticmethod"
    decorators = [text for text in map(ast.unparse, node.decorator_list) if text in kept]
    return Signature(parameters, names.annotation(node.returns, module), decorators)
