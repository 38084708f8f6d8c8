"""Saving and resuming a coroutine.

Python cannot copy a coroutine. A saved one is its function, its variables, the iterators of its
`for` loops and the point that it has reached. `resume_points` compiles code that resumes there.
"""

import gc
from collections.abc import Coroutine, Generator, Iterator, Sequence
from itertools import takewhile
from types import CellType, CodeType, CoroutineType, FrameType, FunctionType
from typing import Any, NamedTuple

from footlight.core.diagnostics import stack
from footlight.core.garbage import referrers
from footlight.saving.function_keys import FunctionKey
from footlight.saving.program import GameProgram
from footlight.saving.resume_points import RESUME, compile_resumable, point_at
from footlight.saving.state import UnsavableError
from footlight.scripting.variables import cell_contents, closure_of


class SavedFrame(NamedTuple):
    """One frame of a suspended coroutine. It awaits the next frame, if there is one."""

    function: FunctionKey
    point: int
    """The number of the `await` that it is at; below 0, of the statement after which it resumes."""
    variables: dict[str, Any]
    cells: dict[str, CellType]
    """The variables that it shares with closures."""
    loops: list[Any]


def frames_of(coroutine: "CoroutineType[Any, Any, Any]", program: GameProgram) -> list[SavedFrame]:
    """Return a coroutine's stack of frames, outermost first, or raise `UnsavableError`."""
    frames = []
    for frame, iterators, cells in _calls(coroutine):
        if (key := program.locate(frame.f_code, frame.f_globals)) is None:
            raise UnsavableError
        tree, code = program.tree(key.file), program.code(key)
        point, loops = point_at(tree, code, frame.f_code, frame.f_lasti)
        iterators = [
            item.rest if isinstance(item, _ResumedIterator) else item for item in iterators
        ]
        if len(iterators) < loops:
            raise UnsavableError
        shared = _cells(frame, cells)
        variables = {k: v for k, v in frame.f_locals.items() if k != RESUME and k not in shared}
        innermost = iterators[len(iterators) - loops :]
        frames.append(SavedFrame(key, point, variables, shared, innermost))
        if point < 0:
            break
    if not frames or (coroutine.cr_running and frames[-1].point >= 0):
        raise UnsavableError
    return frames


class Resumer:
    """Makes coroutines from frames. The first `send(None)` takes one to where it was saved."""

    def __init__(self, program: GameProgram) -> None:
        self._program = program
        self._compiled: dict[object, CodeType] = {}

    def coroutine(self, frames: Sequence[SavedFrame]) -> Coroutine[Any, Any, Any]:
        awaited: Any = _Suspend()
        for frame in reversed(frames):
            code = self._code(frame)
            # An edit may have made a shared variable a plain one, or the reverse.
            values = {k: v for k, cell in frame.cells.items() for v in cell_contents(cell)}
            values |= frame.variables
            cells = {name: CellType(value) for name, value in values.items()} | frame.cells
            closure = tuple(cells.get(name, CellType()) for name in code.co_freevars)
            namespace = self._program.namespace(frame.function.file)
            function = FunctionType(code, namespace, closure=closure)
            arguments = (values[name] for name in code.co_varnames[: code.co_argcount - 1])
            awaited = function(*arguments, _ResumeState(frame.loops, awaited))
        assert isinstance(awaited, Coroutine)
        return awaited

    def _code(self, frame: SavedFrame) -> CodeType:
        key = frame.function, frame.point, *frame.variables, *frame.cells
        if key not in self._compiled:
            tree = self._program.parse(frame.function.file)
            original = self._program.code(frame.function)
            given = frame.variables.keys() | frame.cells.keys()
            self._compiled[key] = compile_resumable(tree, original, frame.point, given)
        return self._compiled[key]


class _Suspend:
    def __await__(self) -> Generator[None, Any, Any]:
        return (yield)


class _ResumedIterator:
    """A loop's iterator, with the item that the loop was at put back in front."""

    def __init__(self, present: object, rest: Iterator[object]) -> None:
        self._present, self.rest = [present], rest

    def __iter__(self) -> "_ResumedIterator":
        return self

    def __next__(self) -> object:
        return self._present.pop() if self._present else next(self.rest)


class _ResumeState:
    """The value of `RESUME`. It is `pending` until the coroutine has reached its saved point."""

    def __init__(self, loops: Sequence[Iterator[object]], awaited: object) -> None:
        self.pending, self._loops, self._awaited = True, list(loops), awaited

    def loop(self, present: object) -> _ResumedIterator:
        return _ResumedIterator(present, self._loops.pop(0))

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
    # A running coroutine has no `cr_await`, so its inner frames come from the call stack.
    yield from ((frame, [], []) for frame in reversed(running))


def _cells(frame: FrameType, held: list[CellType]) -> dict[str, CellType]:
    """Return a frame's cells by name. `held` are those that the collector sees, in their order."""
    code, values = frame.f_code, frame.f_locals
    parameters = (name for name in code.co_varnames if name in code.co_cellvars)
    names = dict.fromkeys((*parameters, *code.co_cellvars, *code.co_freevars))
    if len(names) == len(held):
        return dict(zip(names, held, strict=True))
    # The collector sees no cells of a running frame, so look in the closures.
    cells = {}
    for holder in referrers(code, *(c for c in code.co_consts if isinstance(c, CodeType))):
        if isinstance(holder, FunctionType):
            for name, cell in closure_of(holder).items():
                if name in values and any(item is values[name] for item in cell_contents(cell)):
                    cells[name] = cell
    return cells
