"""Hot reloading of Python: running changed files again, and migrating live objects."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from types import CodeType, FunctionType
from typing import Any

from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostics
from footlight.core.garbage import referrers
from footlight.scene.components import Component
from footlight.scene.property import Property
from footlight.scripting.faults import ScriptErrors
from footlight.scripting.modules import CodeByName, Modules, ScriptModule, compile_functions
from footlight.scripting.variables import ABSENT, variables_of

_DEFINITIONS = ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_VALUE_MAKERS = frozenset({"Vec2", "Vec3", "Vec4", "Quat", "Color", "radians", "sqrt", "range"})


class Reloader:
    """A file runs again in its own namespace, which is restored if that fails."""

    def __init__(self, modules: Modules, library: Library, faults: ScriptErrors) -> None:
        self._modules, self._library, self._faults = modules, library, faults
        self._stale: set[ScriptModule] = set()
        """Modules that failed to reload after one of their imports changed."""

    def reload(self) -> dict[type, type]:
        """Run the changed files and their importers; return each replaced class's successor."""
        successors: dict[type, type] = {}
        reloaded: set[tuple[str, bool]] = set()
        for source in self._modules.sources():
            with self._faults.of(source, source.file.at()):
                if self._library.find(source.file.name, exact=True) is None:
                    continue  # Running code stays; an entry that names the file reports it.
                data = self._library.read(source.file)
                if data == source.data and source not in self._stale:
                    imported = _imported(ast.parse(data)) if reloaded else ()
                    if not any((name, source.foreign) in reloaded for name in imported):
                        continue
                    self._stale.add(source)
                successors |= _run_again(source, data, self._library.report, self._modules)
                self._stale.discard(source)
                self._modules.version += 1
                reloaded.add((source.module.__name__.rpartition(".")[2], source.foreign))
        return successors

    def migrate(self, successors: Mapping[type, type]) -> None:
        """Move instances of replaced classes, and references to those classes, to the new ones."""
        values = Enum, Property, Component  # These are converted by their fields.
        moving = {old: new for old, new in successors.items() if not issubclass(old, values)}
        for holder in referrers(*moving) if moving else ():
            if type(holder) in moving:
                with suppress(TypeError):  # Its layout has changed; it stays as it is.
                    object.__setattr__(holder, "__class__", moving[type(holder)])
        sources = self._modules.sources()
        for source in sources:
            for name, value in list(source.namespace.items()):
                if isinstance(value, type) and value in successors:
                    source.namespace[name] = successors[value]
        # A timer may hold an old method, whose `super()` must know the instance's new class.
        for old, new in moving.items():
            for method in vars(old).values():
                for cell in method.__closure__ or () if isinstance(method, FunctionType) else ():
                    with suppress(ValueError):
                        if cell.cell_contents is old:
                            cell.cell_contents = new


def _run_again(
    source: ScriptModule, data: bytes, report: Diagnostics, modules: Modules
) -> dict[type, type]:
    namespace, path = source.namespace, source.namespace["__file__"]
    tree, old_tree = ast.parse(data, path), ast.parse(source.data)
    new_code = compile_functions(tree, path)
    before, former = dict(namespace), variables_of(namespace)
    played = modules.played()
    functions = [
        holder
        for holder in referrers(namespace)
        if isinstance(holder, FunctionType) and holder.__globals__ is namespace
    ]
    unchanged = {ast.dump(statement) for statement in _top_level(old_tree.body)}
    statements = _definitions(tree, unchanged) if source.foreign else tree.body
    variables = {
        name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names
    }
    chosen = [s for s in statements if not _same_enum(s, unchanged, before)]
    # What functions assign is the game's state, unless the edit has changed its initial value.
    edited = (s for s in chosen if ast.dump(s) not in unchanged)
    variables -= {name for statement in edited for name in _assigned(statement)}
    try:
        for name in _class_names(old_tree) - _class_names(tree):
            namespace.pop(name, None)
        with source.visible():
            exec(compile(ast.Module(chosen, []), path, "exec", dont_inherit=True), namespace)
    except BaseException:
        namespace.clear()
        namespace.update(before)
        raise
    defined = variables_of(namespace).items()
    modules.record(source, {k: v for k, v in defined if v is not former.get(k, ABSENT)}, played)
    namespace.update({name: before[name] for name in variables & before.keys()})
    _patch(functions, compile_functions(old_tree, path), new_code)
    source.data = data
    for statement in _top_level(tree.body) if source.foreign else ():
        text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not (text or statement in chosen or ast.dump(statement) in unchanged):
            where, fix = source.file.at(statement.lineno), "restart to see this edit"
            report.warning(where, "ignored", "this ran once, when the program started", fix=fix)
    return dict(_replaced(before, namespace, source.module.__name__))


def _top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if (
            isinstance(statement, ast.If)
            and ast.unparse(statement.test) == "__name__ == '__main__'"
        ):
            yield from (s for s in statement.body if not isinstance(s, ast.Import | ast.ImportFrom))
        else:
            yield statement


def _class_names(tree: ast.Module) -> set[str]:
    return {node.name for node in _top_level(tree.body) if isinstance(node, ast.ClassDef)}


def _definitions(tree: ast.Module, unchanged: set[str]) -> Iterator[ast.stmt]:
    """Yield definitions and changed constants, but not the code that builds a scene."""
    changed: set[str] = set()
    for statement in _top_level(tree.body):
        if isinstance(statement, _DEFINITIONS):
            yield statement
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            nodes = list(ast.walk(statement))
            names = {node.id for node in nodes if isinstance(node, ast.Name)}
            if all(map(_side_effect_free, nodes)) and (
                ast.dump(statement) not in unchanged or names & changed
            ):
                changed |= _assigned(statement)
                yield statement


def _assigned(statement: ast.stmt) -> set[str]:
    nodes = () if isinstance(statement, _DEFINITIONS) else ast.walk(statement)
    return {node.id for node in nodes if isinstance(node, ast.Name) and _stores(node)}


def _stores(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _side_effect_free(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2] in _VALUE_MAKERS
    return not (isinstance(node, ast.Attribute | ast.Subscript) and _stores(node))


def _same_enum(statement: ast.stmt, unchanged: set[str], namespace: Mapping[str, Any]) -> bool:
    """A new class's members would not equal those that scripts hold."""
    old = namespace.get(statement.name) if isinstance(statement, ast.ClassDef) else None
    return isinstance(old, type) and issubclass(old, Enum) and ast.dump(statement) in unchanged


def _imported(tree: ast.Module) -> set[str]:
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    return {part for name in names for part in name.split(".")}


def _replaced(
    old: Mapping[str, Any], new: Mapping[str, Any], module: str
) -> Iterator[tuple[type, type]]:
    for name, was in old.items():
        now = new.get(name)
        own = isinstance(was, type) and was.__module__ == module and was.__name__ == name
        if own and isinstance(now, type) and now is not was:
            yield was, now
            yield from _replaced(vars(was), vars(now), module)


def _patch(functions: list[FunctionType], old: CodeByName, new: CodeByName) -> None:
    """Give live functions their new code, so that timers and subscriptions run it too."""
    for function in functions:
        name = function.__code__.co_qualname
        unambiguous = len(old.get(name, ())) == len(new.get(name, ())) == 1
        if unambiguous and _shape(new[name][0]) == _shape(function.__code__):
            function.__code__ = new[name][0]


def _shape(code: CodeType) -> object:
    return code.co_freevars, code.co_argcount, code.co_kwonlyargcount, code.co_flags
