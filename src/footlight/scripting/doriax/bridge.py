"""Calls and events between Python and another language.

Values are marshalled as flat lists of numbers, booleans and UTF-8 bytes: a vector as its parts, a
handle as its entity's id, a struct as its fields, and a service as nothing. An argument of type
`any` is JSON; only Lua can take a result of that type.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, islice
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

from footlight.api.scene import Scene
from footlight.core.diagnostics import Location
from footlight.core.events import Event
from footlight.core.vectors import Quat, Vec2, Vec3, Vec4
from footlight.scripting.doriax.model import Parameter, Run, Signal
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.table import CLASSES, FUNCTIONS, SIGNALS

Flat = Sequence[Any]
Stub = Callable[[Session, Flat], Flat]
_SCALARS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "double": float,
    "int": int,
    "bool": bool,
    "Entity": int,
}
_VECTORS: dict[str, Run] = {
    "Vector2": Vec2,
    "Vector3": Vec3,
    "Vector4": Vec4,
    "Quaternion": lambda w, x, y, z: Quat(x, y, z, w),
}


@cache
def layout(*types: str) -> str:
    """Return a letter for each flat value of these types: `s` for text, `n` for the others."""
    letters = ""
    for name in filter(None, types):
        kind = CLASSES.get(name)
        if kind is not None and kind.kind in ("struct", "math", "service"):
            letters += layout(*(field.type for field in kind.fields))
        else:
            letters += "s" if name in ("string", "any") else "n"
    return letters


def _argument_source(name: str, flat: Iterator[str]) -> str:
    """Return the source of a value of the named type, given those of the flat values."""
    if scalar := _SCALARS.get(name):
        return f"{scalar.__name__}({next(flat)})"
    if name in ("string", "any"):
        return f"{next(flat)}.decode('utf-8', 'replace')"
    kind = CLASSES[name]
    if kind.kind == "math":
        return f"{name}({', '.join(islice(flat, len(kind.fields)))})"
    if kind.kind == "struct":
        fields = (f"{it.name!r}: {_argument_source(it.type, flat)}" for it in kind.fields)
        return f"Struct(**{{{', '.join(fields)}}})"
    if kind.kind == "service":
        return "None"
    if kind.kind == "enum":
        return f"constant({name!r}, int({next(flat)}))"
    return f"classes[{name!r}].resolve(session, int({next(flat)}))"


def _constant(name: str, number: int) -> int:
    if number not in (constants := CLASSES[name].constants).values():
        raise ValueError(f"{number} is no {name}: use one of {', '.join(constants)}")
    return number


@cache
def _writer(name: str) -> Callable[[Any], Flat]:
    """Return a function that makes a value of the named type flat. A struct is a tuple."""
    kind = CLASSES.get(name)
    if name == "Entity" or (kind and kind.kind in ("handle", "component")):
        return lambda value: (getattr(value, "id", value) or 0,)
    if scalar := _SCALARS.get(name):
        return lambda value: (scalar(value),)
    if name == "string":
        return lambda value: (str(value).encode(errors="replace"),)
    if kind is None or kind.kind == "enum":
        return lambda value: (value,) if name else ()
    if kind.kind == "math":
        parts = (
            itemgetter(3, 0, 1, 2) if name == "Quaternion" else itemgetter(slice(len(kind.fields)))
        )
        return lambda value: parts(tuple(map(float, value)))
    return lambda value: marshal_all(kind.fields, value or ())


def marshal_all(parameters: Iterable[Parameter], values: Iterable[Any]) -> Flat:
    return [
        part for p, value in zip(parameters, values, strict=True) for part in _writer(p.type)(value)
    ]


@cache
def argument_types(number: int) -> tuple[str, ...]:
    """Return what a function takes, beginning with its receiver."""
    kind, function = FUNCTIONS[number]
    receiver = () if function.static or kind.kind == "service" else (kind.name,)
    return (*receiver, *(parameter.type for parameter in function.parameters))


@cache
def stub(number: int) -> Stub:
    """Return what calls a function of the API with flat values. Its exceptions pass through.

    It is compiled, since walking a signature costs more than most of the functions.
    """
    function, flat = FUNCTIONS[number][1], map("flat[{}]".format, count())
    arguments = ", ".join(_argument_source(name, flat) for name in argument_types(number))
    scope = {"run": function.run, "write": _writer(function.result), "classes": CLASSES}
    scope |= {"constant": _constant, "Struct": SimpleNamespace, **_VECTORS}
    source = f"lambda session, flat: write(run(session, {arguments}))"
    compiled: Stub = eval(compile(source, __file__, "eval"), scope)
    return compiled


@dataclass
class _Run:
    key: tuple[int, int]
    events: list[Event[...]]


class Runs:
    """A language's subscriptions. Consecutive handlers of one event form a run,
    which costs one call into the language however many handlers it holds."""

    def __init__(
        self, session: Session, dispatch: Callable[[int, Flat], bool], drop: Callable[[int], object]
    ) -> None:
        """`drop` is called with each run whose entity has been destroyed."""
        self._session, self._dispatch, self._drop = session, dispatch, drop
        self._runs: dict[int, _Run] = {}
        self._by_row: dict[int, set[int]] = {}
        self._numbers = count(1)

    def begin(self, scene: Scene) -> None:
        scene.world.destroyed.add(self._forget_row, self)

    def join(self, number: int, entity: int) -> int:
        """Return the run for a new handler of an event, which is the scene's if `entity` is 0."""
        session, (kind, signal) = self._session, SIGNALS[number]
        row = session.row(entity) if kind.kind in ("handle", "component") else 0
        events = [self._event(source, row) for source in signal.sources]
        if not events:
            message = "scripts listen for touches, but there is no touch input"
            fix = "handle the mouse's events too"
            session.library.report.warning(Location(), "ignored", message, fix=fix)
        last = events[0].last_tag if events else None
        if isinstance(last, tuple) and last[0] is self and self._runs[last[1]].key == (number, row):
            return int(last[1])
        self._runs[run := next(self._numbers)] = _Run((number, row), events)
        self._by_row.setdefault(row, set()).add(run)
        for event, convert in zip(events, signal.sources.values(), strict=True):
            event.add(partial(self._fire, run, signal, convert), (self, run))
        return run

    def leave(self, run: int) -> None:
        """End a run that has no handlers left."""
        if (ended := self._runs.pop(run, None)) is not None:
            self._by_row[ended.key[1]].discard(run)
            for event in ended.events:
                event.remove((self, run))

    def end(self) -> None:
        for row in [*self._by_row, *self._session.notes]:
            self._forget_row(row)
        self._session.world.destroyed.remove(self)

    def _event(self, source: str | Run, row: int) -> Event[...]:
        world = self._session.world
        if not isinstance(source, str):
            return source(self._session)  # type: ignore[no-any-return]
        return world.signal(row, source) if row else world.events.by_name()[source]

    def _fire(self, run: int, signal: Signal, convert: Run, *given: Any) -> None:
        if (values := convert(self._session, *given)) is not None:
            allowed = self._dispatch(run, marshal_all(signal.parameters, values))
            if signal.result and not allowed:
                given[0].allowed = False

    def _forget_row(self, row: int) -> None:
        self._session.forget(row)
        for run in list(self._by_row.get(row, ())):
            self._drop(run)
            self.leave(run)
        self._by_row.pop(row, None)
