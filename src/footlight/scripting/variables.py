"""The variables of a game's modules and classes, and what they held before the game ran."""

import sys
from collections import deque
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from operator import is_
from random import Random
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from footlight.api.behaviour import Script
from footlight.api.scene import Scene
from footlight.core.events import Event
from footlight.timing.scheduler import Job

ABSENT: Any = object()
"""Stands for the value of a variable, attribute or item that does not exist."""
SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_RESERVED = frozenset({"_abc_impl", "_is_protocol", "_schema"})


def variables_of(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return a module's variables, and as in `Enemy.count` those of the classes that it defines."""
    found: dict[str, Any] = {}

    def add(prefix: str, members: Mapping[str, Any]) -> None:
        for name, value in list(members.items()):
            imported = isinstance(value, ModuleType) or value is sys.modules
            if imported or name.startswith("__") or name in _RESERVED:
                continue
            found[prefix + name] = value
            home = isinstance(value, type) and (value.__module__, value.__qualname__)
            if home == (namespace.get("__name__"), prefix + name) and not issubclass(value, Enum):
                add(f"{prefix}{name}.", vars(value))

    add("", namespace)
    return found


def attributes_of(value: object) -> dict[str, Any]:
    """Return what an instance holds in its `__dict__` and its slots."""
    if not hasattr(value, "__slots__"):
        return dict(getattr(value, "__dict__", ()))
    state = object.__getstate__(value)
    parts: Any = state if isinstance(state, tuple) else (state,)
    return {name: item for part in parts for name, item in (part or {}).items()}


def cell_contents(cell: CellType) -> list[Any]:
    """Return a list of the cell's value, or an empty one."""
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def closure_of(function: FunctionType) -> dict[str, CellType]:
    """Return a function's cells, by the names of their variables."""
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


class Reached(NamedTuple):
    """An object within a variable, with shallow copies of what it held."""

    value: Any
    items: Any = None
    attributes: dict[str, Any] | None = None
    path: "tuple[Reached, str, object] | None" = None
    """What holds it, and how: as an `item` or an `attribute`, by that key. None at the top."""
    named: bool = True
    """Whether keys lead to it all the way, as they do not to a member of a set."""


class InitialValue:
    """A variable's value at one moment, at every depth. It costs a shallow copy of each object."""

    def __init__(self, value: object, modules: Container[str], played: Container[int] = ()) -> None:
        """Of instances and functions, only those of these `modules` are looked into.

        A value with a mutable part among the `played` addresses is state from the start.
        """
        self.value = value
        self.reached: list[Reached] = []
        seen, pending = set[int](), deque[tuple[Any, Any]]([(value, None)])
        while pending:
            value, path = pending.popleft()
            if type(value) in SCALARS or id(value) in seen:
                continue
            seen.add(id(value))
            plain = type(value).__module__ in modules or type(value) is SimpleNamespace
            plain = plain and not isinstance(value, type | Enum | Script | Scene)
            named = path is None or (bool(path[1]) and path[0].named)
            attributes = attributes_of(value) if plain else None
            entry = Reached(value, _items(value), attributes, path, named)
            self.reached.append(entry)
            pending += (
                (item, (entry, step, key))
                for step, key, item in _children(entry, modules)
                if type(item) not in SCALARS
            )
        mutable = (e for e in self.reached if e.items is not None or e.attributes is not None)
        self._played = any(id(entry.value) in played for entry in mutable)
        if self._played:
            self.reached = []

    def holds(self, value: object) -> bool:
        """Tell whether a variable with this value is as it was."""
        return not self._played and _same(value, self.value) and all(map(_unchanged, self.reached))

    def restore(self) -> None:
        """Put back, in place, what each object held."""
        for entry in self.reached:
            if not _unchanged(entry):
                _restore(entry)


def _items(value: Any) -> Any:
    match value:
        case dict():
            return [*dict.keys(value), *dict.values(value)]
        case list() | deque() | set():
            return list(value)
        case CellType():
            return cell_contents(value)
        case Event():
            return [part for item in value.items() if not isinstance(item[0], Job) for part in item]
        case bytearray() | np.ndarray():
            return value.copy()
        case Random():
            with suppress(NotImplementedError):  # The system's has no state.
                return value.getstate()
        case np.random.Generator():
            return value.bit_generator.state
    return None


def _children(entry: Reached, modules: Container[str]) -> Iterator[tuple[str, object, object]]:
    value = entry.value
    if isinstance(value, dict):
        yield from (("item", key, item) for key, item in value.items())
    elif isinstance(value, list | tuple | deque):
        yield from (("item", index, item) for index, item in enumerate(value))
    if isinstance(value, dict | set | frozenset):
        yield from (("", None, item) for item in value)
    elif isinstance(value, CellType):
        yield from (("", None, item) for item in entry.items)
    elif isinstance(value, FunctionType) and value.__globals__.get("__name__", "") in modules:
        held = (*(value.__closure__ or ()), *(value.__defaults__ or ()))
        yield from (("", None, item) for item in held)
    yield from (("attribute", name, item) for name, item in (entry.attributes or {}).items())


def _same(one: object, other: object) -> bool:
    return one is other or (type(one) is type(other) and type(one) in SCALARS and one == other)


def _all_same(one: list[Any], other: list[Any]) -> bool:
    return len(one) == len(other) and (all(map(is_, one, other)) or all(map(_same, one, other)))


def _unchanged(entry: Reached) -> bool:
    value, items = entry.value, entry.items
    if entry.attributes is not None and not _all_same(
        _items(entry.attributes), _items(attributes_of(value))
    ):
        return False
    if isinstance(value, np.ndarray):
        return bool(value.shape == items.shape and value.tobytes() == items.tobytes())
    if isinstance(items, list):
        return _all_same(items, _items(value))
    return items is None or repr(items) == repr(_items(value))


def _restore(entry: Reached) -> None:
    value, items = entry.value, entry.items
    if entry.attributes is not None:
        for name in attributes_of(value).keys() - entry.attributes.keys():
            object.__delattr__(value, name)
        for name, item in entry.attributes.items():
            object.__setattr__(value, name, item)
    match value:
        case dict():
            half = len(items) // 2
            refill(value, list(zip(items[:half], items[half:], strict=True)))
        case list() | deque() | set() | bytearray():
            refill(value, items)
        case Event():
            refill(value, list(zip(items[::2], items[1::2], strict=True)))
        case CellType() if items:
            [value.cell_contents] = items
        case np.ndarray() if value.shape == items.shape and value.flags.writeable:
            value[...] = items
        case Random() if items:
            value.setstate(items)
        case np.random.Generator():
            value.bit_generator.state = items


def refill(container: Any, items: Any) -> None:
    """Replace a container's items (pairs, for a mapping or an event), past any subclass's code."""
    if isinstance(container, Event):
        for tag, _ in container.items():
            if not isinstance(tag, Job):  # A job takes care of its own place.
                container.remove(tag)
        for tag, callback in items:
            container.add(callback, tag)
        return
    base: Any = next(k for k in type(container).__mro__ if k.__module__ in _STANDARD)
    base.clear(container)
    if isinstance(container, dict):
        for key, item in items:
            base.__setitem__(container, key, item)
    else:
        (base.update if isinstance(container, set) else base.extend)(container, items)


_STANDARD = ("builtins", "collections")
