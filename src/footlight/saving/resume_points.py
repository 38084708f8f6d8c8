"""The points at which a coroutine can be saved, and compiling its function to resume at one.

The function is compiled with a guard on each statement before the point, so that none of them runs
a second time. A point from 0 up numbers an `await`; one below 0 numbers a simple statement.
"""

import ast
import copy
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from footlight.saving.state import UnsavableError
from footlight.scripting.modules import compile_functions

RESUME = "_footlight_resume"
_OUTER, _INNER = "_footlight_outer", "_footlight_inner"
_SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign)


@lru_cache(256)
def point_at(
    tree: ast.Module, written: CodeType, running: CodeType, offset: int
) -> tuple[int, int]:
    """Return the `point` at an instruction, and how many `for` loops are around it."""
    function = _function(tree, written)
    point = _point(function, running, offset)
    path = _path(function, point)
    return point, sum(isinstance(node, ast.For) and part == "body" for node, part in path)


def compile_resumable(
    tree: ast.Module, original: CodeType, point: int, given: Container[str]
) -> CodeType:
    """Return code that takes the `given` variables and `RESUME`, and goes straight to a point.

    Its cell variables become free ones, so that saved cells can be passed in. `tree` is changed.
    """
    shared = original.co_cellvars
    names = [name for name in original.co_varnames if name in given and name not in shared]
    function = copy.deepcopy(written := _function(tree, original))
    _guard(function, point, names)
    _insert_after(tree, written, _enclosed(function, shared))
    functions = compile_functions(ast.fix_missing_locations(tree), original.co_filename)
    [code] = next(codes for name, codes in functions.items() if name.endswith(_INNER))
    return _renamed(code, code.co_qualname, original.co_qualname).replace(co_name=original.co_name)


def _enclosed(function: ast.AsyncFunctionDef, shared: Sequence[str]) -> ast.stmt:
    """Return an enclosing function that owns this one's `shared` variables."""
    [outer] = ast.parse(f"def {_OUTER}({', '.join(shared)}): pass").body
    assert isinstance(outer, ast.FunctionDef)
    outer.body, function.name = [function], _INNER
    function.body[:0] = [ast.Nonlocal(list(shared))] if shared else []
    for node in _own_nodes(function):
        if isinstance(node, ast.AnnAssign):
            node.simple = 0  # Else its name cannot be nonlocal.
    return outer


def _insert_after(tree: ast.Module, statement: ast.stmt, new: ast.stmt) -> None:
    blocks = (part for node in ast.walk(tree) for _, part in ast.iter_fields(node))
    block = next(part for part in blocks if isinstance(part, list) and statement in part)
    block.insert(block.index(statement) + 1, new)


def _renamed(code: CodeType, old: str, new: str) -> CodeType:
    """Return code with another qualified name, changed in its nested functions too."""
    constants = (_renamed(c, old, new) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_qualname=code.co_qualname.replace(old, new), co_consts=tuple(constants))


def _function(tree: ast.Module, code: CodeType) -> ast.AsyncFunctionDef:
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.AsyncFunctionDef)):
        if (node.name, _first_line(node)) == (code.co_name, code.co_firstlineno):
            return node
    raise UnsavableError


def _first_line(function: ast.AsyncFunctionDef) -> int:
    return min([function.lineno, *(node.lineno for node in function.decorator_list)])


def _own_nodes(node: ast.AST) -> Iterator[Any]:
    """Yield a function's nodes in order, but not those of its nested functions."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield from _own_nodes(child)


def _points(function: ast.AST) -> dict[int, Any]:
    nodes = list(_own_nodes(function))
    awaits = dict(enumerate(node for node in nodes if isinstance(node, ast.Await)))
    return awaits | {~n: s for n, s in enumerate(s for s in nodes if isinstance(s, _SIMPLE))}


def _point(function: ast.AsyncFunctionDef, code: CodeType, offset: int) -> int:
    """Return the `await` that a frame is at or else, since it is running, the statement."""
    line, _, column, end = list(code.co_positions())[offset // 2]
    line = (line or 0) + _first_line(function) - code.co_firstlineno
    for point, node in _points(function).items():
        start, stop = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        if point >= 0 and (*start, stop[1]) == (line, column, end):
            return point
        within = point < 0 and start <= (line, column or 0) < stop
        if within and not any(isinstance(inner, ast.Await) for inner in _own_nodes(node)):
            return point
    raise UnsavableError


def _path(function: ast.AST, point: int) -> list[tuple[Any, str]]:
    """Return the nodes around a point, outermost first, each with the field that holds it."""
    target, path, node = _points(function)[point], [], function
    while node is not target:
        for name, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            parts = [child for child in children if _holds(child, target)]
            if parts:
                path.append((node, name))
                node = parts[0]
                break
        if isinstance(path[-1][0], ast.With) and name == "body":  # It would be entered twice.
            raise UnsavableError
        if isinstance(node, ast.ExceptHandler | ast.comprehension | ast.AsyncFor | ast.AsyncWith):
            raise UnsavableError
        if name == "finalbody" or isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
            raise UnsavableError
    return path


def _holds(node: object, target: ast.AST) -> bool:
    return isinstance(node, ast.AST) and any(inner is target for inner in ast.walk(node))


def _guard(function: ast.AsyncFunctionDef, point: int, variables: Sequence[str]) -> None:
    """Make a function take its variables as parameters, and skip to a point."""
    target, path = _points(function)[point], _path(function, point)
    inner = [node for node, _ in path[1:]] + [target]
    for (node, part), child in zip(path, inner, strict=True):
        _enter(node, part, child)
        if isinstance(child, ast.stmt):
            block = getattr(node, part)
            at = block.index(child)
            if child is target:
                pause = ast.Expr(ast.Await(_resume("arrive()")))
                block[at] = ast.copy_location(ast.If(_resume("pending"), [pause], [child]), child)
            block[:at] = _skipped(block[:at])
    if point >= 0:
        target.value = _if_pending(_resume("arrive()"), target.value)
    parameters = [ast.arg(name) for name in (*variables, RESUME)]
    function.args = ast.arguments([], parameters, None, [], [], None, [])


def _enter(node: Any, part: str, child: Any) -> None:
    """Make a statement or expression take the branch `part` while the resumption is pending."""
    if isinstance(node, ast.If | ast.While | ast.IfExp) and part != "test":
        node.test = _if_pending(ast.Constant(part == "body"), node.test)
    elif isinstance(node, ast.BoolOp):
        goes_on = ast.Constant(isinstance(node.op, ast.And))
        at = node.values.index(child)
        node.values[:at] = [_if_pending(goes_on, value) for value in node.values[:at]]
    elif isinstance(node, ast.For) and part != "iter":
        present = ast.parse(ast.unparse(node.target), mode="eval").body
        rest = ast.Call(_resume("loop"), [present], [])
        node.iter = _if_pending(rest if part == "body" else ast.List([], ast.Load()), node.iter)
    elif isinstance(node, ast.Try) and part == "orelse":
        node.body = _skipped(node.body)
    elif isinstance(node, ast.Match) and part == "cases":
        # The case is entered by a wildcard in front, which shares its statements.
        node.subject = _if_pending(ast.Constant(None), node.subject)
        node.cases.insert(0, wildcard := copy.copy(child))
        wildcard.pattern, wildcard.guard = ast.MatchAs(), _resume("pending")


def _skipped(statements: list[ast.stmt]) -> list[ast.stmt]:
    test = ast.UnaryOp(ast.Not(), _resume("pending"))
    return [ast.copy_location(ast.If(test, statements, []), statements[0])] if statements else []


def _if_pending(then: ast.expr, otherwise: ast.expr) -> ast.expr:
    return ast.copy_location(ast.IfExp(_resume("pending"), then, otherwise), otherwise)


def _resume(member: str) -> ast.expr:
    attribute = ast.Attribute(ast.Name(RESUME, ast.Load()), member.rstrip("()"), ast.Load())
    return ast.Call(attribute, [], []) if member.endswith("()") else attribute
