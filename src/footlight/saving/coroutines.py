"""Saving a coroutine, and going on with it.

Python cannot copy a coroutine. A saved one is its function, its variables, the iterators of its
`for` loops and its place. To go on, the function is compiled anew with a guard on each statement
before that place, so that none of them runs a second time.
"""

import ast
import copy
import gc
from collections.abc import Coroutine, Generator, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from types import CellType, CodeType, CoroutineType, FrameType, FunctionType
from typing import Any, NamedTuple

from footlight.core.diagnostics import stack
from footlight.saving.program import FunctionKey, GameCode
from footlight.scripting.modules import compile_functions
from footlight.scripting.variables import cell_contents

RESUME = "_footlight_resume"
_OUTER, _INNER = "_footlight_outer", "_footlight_inner"
_SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign)


class Unsavable(Exception):
    """A value is of a kind that a saved game cannot hold."""


class SavedFrame(NamedTuple):
    """One call of a coroutine that waits. It awaits the next frame, if there is one."""

    function: FunctionKey
    point: int
    """Among the function's `await`s; below 0, among its statements, after which it goes on."""
    variables: dict[str, Any]
    cells: dict[str, CellType]
    """The variables that it shares with closures."""
    loops: list[Any]


def frames_of(coroutine: "CoroutineType[Any, Any, Any]", program: GameCode) -> list[SavedFrame]:
    """Return the calls that a coroutine waits in, outermost first, or raise `Unsavable`."""
    frames = []
    for frame, iterators, cells in _calls(coroutine):
        if (key := program.locate(frame.f_code, frame.f_globals)) is None:
            raise Unsavable
        point, loops = _place(
            program.tree(key.file), program.code(key), frame.f_code, frame.f_lasti
        )
        iterators = [item.rest if isinstance(item, _Rejoined) else item for item in iterators]
        if len(iterators) < loops:
            raise Unsavable
        shared = _cells(frame, cells)
        variables = {k: v for k, v in frame.f_locals.items() if k != RESUME and k not in shared}
        frames.append(
            SavedFrame(key, point, variables, shared, iterators[len(iterators) - loops :])
        )
        if point < 0:
            break
    if not frames or (coroutine.cr_running and frames[-1].point >= 0):
        raise Unsavable
    return frames


class Resumer:
    """Makes coroutines from frames. The first `send(None)` takes one to where it was saved."""

    def __init__(self, program: GameCode) -> None:
        self._program = program
        self._compiled: dict[object, CodeType] = {}

    def coroutine(self, frames: Sequence[SavedFrame]) -> Coroutine[Any, Any, Any]:
        awaited: Any = _Pause()
        for frame in reversed(frames):
            code = self._code(frame)
            # An edit may have made a shared variable a plain one, or the reverse.
            values = {k: v for k, cell in frame.cells.items() for v in cell_contents(cell)}
            values |= frame.variables
            cells = tuple(
                frame.cells[n]
                if n in frame.cells
                else CellType(*[values[n]] if n in values else [])
                for n in code.co_freevars
            )
            function = FunctionType(
                code, self._program.namespace(frame.function.file), closure=cells
            )
            arguments = (values[name] for name in code.co_varnames[: code.co_argcount - 1])
            awaited = function(*arguments, _Resumption(frame.loops, awaited))
        assert isinstance(awaited, Coroutine)
        return awaited

    def _code(self, frame: SavedFrame) -> CodeType:
        """Its cell variables become free ones, so that the cells can be given to it."""
        key = frame.function, frame.point, *frame.variables, *frame.cells
        if key not in self._compiled:
            tree, original = (
                self._program.parse(frame.function.file),
                self._program.code(frame.function),
            )
            given = frame.variables.keys() | frame.cells.keys()
            shared = original.co_cellvars
            names = [name for name in original.co_varnames if name in given and name not in shared]
            function = copy.deepcopy(written := _function(tree, original))
            _guard(function, frame.point, names)
            _insert_after(tree, written, _enclosed(function, shared))
            functions = compile_functions(ast.fix_missing_locations(tree), original.co_filename)
            [code] = next(codes for name, codes in functions.items() if name.endswith(_INNER))
            code = _renamed(code, code.co_qualname, original.co_qualname)
            self._compiled[key] = code.replace(co_name=original.co_name)
        return self._compiled[key]


def _enclosed(function: ast.AsyncFunctionDef, shared: Sequence[str]) -> ast.stmt:
    """Return a function that holds this one, and owns its `shared` variables."""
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
    """Return code with another qualified name, which the functions within it follow."""
    constants = (_renamed(c, old, new) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_qualname=code.co_qualname.replace(old, new), co_consts=tuple(constants))


class _Pause:
    def __await__(self) -> Generator[None, Any, Any]:
        return (yield)


class _Rejoined:
    """A loop's iterator, with the item that the loop was at put back in front."""

    def __init__(self, present: object, rest: Iterator[object]) -> None:
        self._present, self.rest = [present], rest

    def __iter__(self) -> "_Rejoined":
        return self

    def __next__(self) -> object:
        return self._present.pop() if self._present else next(self.rest)


class _Resumption:
    """What the guards ask. It is `pending` until the coroutine is back at its place."""

    def __init__(self, loops: Sequence[Iterator[object]], awaited: object) -> None:
        self.pending, self._loops, self._awaited = True, list(loops), awaited

    def loop(self, present: object) -> _Rejoined:
        return _Rejoined(present, self._loops.pop(0))

    def arrive(self) -> object:
        self.pending = False
        return self._awaited


def _calls(coroutine: Any) -> Iterator[tuple[FrameType, list[Any], list[CellType]]]:
    """Yield each frame with its iterators, of which its loops' are the last, and its cells."""
    inner = takewhile(lambda frame: frame is not coroutine.cr_frame, stack())
    running = list(inner) if coroutine.cr_running else []
    while isinstance(coroutine, CoroutineType) and coroutine.cr_frame is not None:
        variables = coroutine.cr_frame.f_locals.values()
        held = [item for item in gc.get_referents(coroutine) if item is not coroutine.cr_await]
        iterators = [item for item in held if isinstance(item, Iterator)]
        hidden = len(iterators) - sum(isinstance(item, Iterator) for item in variables)
        cells = [item for item in held if isinstance(item, CellType)]
        yield coroutine.cr_frame, iterators[len(iterators) - max(hidden, 0) :], cells
        coroutine = coroutine.cr_await
    # One that is running does not tell what it awaits.
    yield from ((frame, [], []) for frame in reversed(running))


def _cells(frame: FrameType, held: list[CellType]) -> dict[str, CellType]:
    """Return a frame's cells by name. `held` are those that the collector sees, in their order."""
    code, values = frame.f_code, frame.f_locals
    parameters = (name for name in code.co_varnames if name in code.co_cellvars)
    names = dict.fromkeys((*parameters, *code.co_cellvars, *code.co_freevars))
    if len(names) == len(held):
        return dict(zip(names, held, strict=True))
    # It sees none of a frame that is running, so look in the closures.
    cells = {}
    for holder in gc.get_referrers(code, *(c for c in code.co_consts if isinstance(c, CodeType))):
        if isinstance(holder, FunctionType):
            for name, cell in zip(
                holder.__code__.co_freevars, holder.__closure__ or (), strict=True
            ):
                if name in values and any(item is values[name] for item in cell_contents(cell)):
                    cells[name] = cell
    return cells


@lru_cache(256)
def _place(tree: ast.Module, written: CodeType, running: CodeType, offset: int) -> tuple[int, int]:
    """Return the `point` at an instruction, and how many `for` loops are around it."""
    function = _function(tree, written)
    point = _point(function, running, offset)
    path = _path(function, point)
    return point, sum(isinstance(node, ast.For) and part == "body" for node, part in path)


def _function(tree: ast.Module, code: CodeType) -> ast.AsyncFunctionDef:
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.AsyncFunctionDef)):
        if (node.name, _first_line(node)) == (code.co_name, code.co_firstlineno):
            return node
    raise Unsavable


def _first_line(function: ast.AsyncFunctionDef) -> int:
    return min([function.lineno, *(node.lineno for node in function.decorator_list)])


def _own_nodes(node: ast.AST) -> Iterator[Any]:
    """Yield what is in a function, in order, but not what is in the functions within it."""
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
    raise Unsavable


def _path(function: ast.AST, point: int) -> list[tuple[Any, str]]:
    """Return the statements around a place, outermost first, each with its part that holds it."""
    target, path, node = _points(function)[point], [], function
    while node is not target:
        for name, value in ast.iter_fields(node):
            parts = [
                n for n in (value if isinstance(value, list) else [value]) if _holds(n, target)
            ]
            if parts:
                path.append((node, name))
                node = parts[0]
                break
        if isinstance(path[-1][0], ast.With) and name == "body":  # It would be entered twice.
            raise Unsavable
        if isinstance(node, ast.ExceptHandler | ast.comprehension | ast.AsyncFor | ast.AsyncWith):
            raise Unsavable
        if name == "finalbody" or isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
            raise Unsavable
    return path


def _holds(node: object, target: ast.AST) -> bool:
    return isinstance(node, ast.AST) and any(inner is target for inner in ast.walk(node))


def _guard(function: ast.AsyncFunctionDef, point: int, variables: Sequence[str]) -> None:
    """Make a function take its variables, and go straight to a place in it."""
    target, path = _points(function)[point], _path(function, point)
    inner = [node for node, _ in path[1:]] + [target]
    for (node, part), child in zip(path, inner, strict=True):
        _enter(node, part, child)
        if isinstance(child, ast.stmt):
            block = getattr(node, part)
            at = block.index(child)
            if child is target:
                pause = ast.Expr(ast.Await(_resume("arrive()")))
                block[at : at + 1] = [_located(ast.If(_resume("pending"), [pause], [child]), child)]
            block[:at] = _skipped(block[:at])
    if point >= 0:
        target.value = _if_pending(_resume("arrive()"), target.value)
    parameters = [ast.arg(name) for name in (*variables, RESUME)]
    function.args = ast.arguments([], parameters, None, [], [], None, [])


def _enter(node: Any, part: str, child: Any) -> None:
    """Have a statement go into that part of itself while the resumption is pending."""
    if isinstance(node, ast.If | ast.While | ast.IfExp) and part != "test":
        node.test = _if_pending(ast.Constant(part == "body"), node.test)
    elif isinstance(node, ast.BoolOp):
        goes_on = ast.Constant(isinstance(node.op, ast.And))
        at = node.values.index(child)
        node.values[:at] = [_if_pending(goes_on, value) for value in node.values[:at]]
    elif isinstance(node, ast.For) and part != "iter":
        present = ast.parse(ast.unparse(node.target), mode="eval").body
        rest = (
            ast.Call(_resume("loop"), [present], []) if part == "body" else ast.List([], ast.Load())
        )
        node.iter = _if_pending(rest, node.iter)
    elif isinstance(node, ast.Try) and part == "orelse":
        node.body = _skipped(node.body)
    elif isinstance(node, ast.Match) and part == "cases":
        # The case is entered by a wildcard in front, which shares its statements.
        node.subject = _if_pending(ast.Constant(None), node.subject)
        node.cases.insert(0, wildcard := copy.copy(child))
        wildcard.pattern, wildcard.guard = ast.MatchAs(), _resume("pending")


def _skipped(statements: list[ast.stmt]) -> list[ast.stmt]:
    test = ast.UnaryOp(ast.Not(), _resume("pending"))
    return [_located(ast.If(test, statements, []), statements[0])] if statements else []


def _if_pending(then: ast.expr, otherwise: ast.expr) -> ast.expr:
    choice: ast.expr = _located(ast.IfExp(_resume("pending"), then, otherwise), otherwise)
    return choice


def _resume(member: str) -> ast.expr:
    attribute = ast.Attribute(ast.Name(RESUME, ast.Load()), member.rstrip("()"), ast.Load())
    return ast.Call(attribute, [], []) if member.endswith("()") else attribute


def _located(new: Any, old: ast.AST) -> Any:
    return ast.copy_location(new, old)
