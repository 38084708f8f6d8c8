"""Python values as plain data. `decoding` reads them back.

Numbers, text, booleans and None stand for themselves, and a list for a tuple. Any other value is a
mapping whose one key says what it is, as in `{vec3: [0, 1, 0]}`. A mutable one stands in a table,
and is `{object: N}` wherever it is used, so that what was shared, or circular, is so again.
One that cannot be saved is `{unsaved: [TYPE, ORIGINAL]}`, within a container or instance too.
"""

import ast
import base64
import itertools
import warnings
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from random import Random
from types import (
    BuiltinMethodType,
    CellType,
    CoroutineType,
    FunctionType,
    GeneratorType,
    MethodType,
    SimpleNamespace,
)
from typing import Any, cast
from uuid import UUID

import numpy as np

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase, description, is_wrapper
from footlight.api.objects import Object
from footlight.api.registry import DEFAULTS
from footlight.api.scene import Scene
from footlight.api.timing import Callback
from footlight.api.views import ComponentView
from footlight.assets.inline import Material
from footlight.assets.mesh import MeshData
from footlight.assets.yaml_data import inline_yaml
from footlight.audio.api import OneShot, SceneSounds
from footlight.core.data import Scalar
from footlight.core.events import Event
from footlight.core.fields import Nested, Record
from footlight.core.kinds import Kind
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4
from footlight.saving.coroutines import SavedFrame, Unsavable, frames_of
from footlight.saving.module_state import ModuleState
from footlight.saving.program import GameCode
from footlight.scene.components import Component, MeshComponent
from footlight.scene.property import Property
from footlight.scripting.variables import Reached, attributes_of, cell_contents
from footlight.timing.scheduler import Job, Timer
from footlight.timing.tasks import Subscription, Task, Wait
from footlight.timing.tween import Tween
from footlight.ui.api import ClickHandler

# The keys of these tables are part of the file format.
VECTORS = {"vec2": Vec2, "vec3": Vec3, "vec4": Vec4, "quat": Quat, "color": Color}
SEQUENCES = {"list": list, "set": set, "deque": deque}
MAPPINGS = {"dict": dict, "defaultdict": defaultdict, "counter": Counter, "ordered": OrderedDict}
TEXTS: dict[str, tuple[type, Callable[[str], object]]] = {
    "path": (type(Path()), Path),
    "posix_path": (PurePosixPath, PurePosixPath),
    "windows_path": (PureWindowsPath, PureWindowsPath),
    "date": (date, date.fromisoformat),
    "time": (time, time.fromisoformat),
    "datetime": (datetime, datetime.fromisoformat),
    "fraction": (Fraction, Fraction),
    "decimal": (Decimal, Decimal),
    "uuid": (UUID, UUID),
}
"""The kinds that are written as text, each with what reads that."""
IMMUTABLE_BASES = (tuple, frozenset, str, bytes, int, float)
PLACEMENT = ("position", "rotation", "scale", "visible")
JOBS = {"timer": Timer, "tween": Tween, "task": Task, "subscription": Subscription}
VALUES: dict[str, type] = {"wait": Wait, "callback": Callback, "material": Material}
BUILT_IN: dict[str, Any] = {
    kind.__name__: kind for kind in (*DEFAULTS.wrappers, Object, EntityHandle)
}
BUILT_IN |= {f.__name__: f for f in (bool, dict, float, int, list, set, str, tuple, print)}
BUILT_IN |= {
    f.__name__: f
    for f in (enumerate, iter, reversed, zip, SimpleNamespace, itertools.count, itertools.cycle)
}
MAX_DEPTH = 40
"""Instances within instances are written this deep at once, and the rest afterwards."""

_NAMES = {
    kind: name for table in (VECTORS, SEQUENCES, MAPPINGS, JOBS) for name, kind in table.items()
}
_TEXT_NAMES = {kind: name for name, (kind, _) in TEXTS.items()}
_CONTAINERS = (*SEQUENCES.values(), *MAPPINGS.values())
_VECTORS = frozenset(VECTORS.values())
_BUILT_IN_NAMES = {id(value): name for name, value in BUILT_IN.items()}


def packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def encode_random(random: Random) -> list[object]:
    _, words, spare = random.getstate()
    return [base64.b64encode(np.array(words, "<u4").tobytes()).decode(), spare]


def value_types(scene: Scene) -> dict[str, Any]:
    """Return the records, dataclasses and named tuples that are saved under a name."""
    return {**VALUES, **scene.registry.values, **scene.world.component_types}


def record_kind(kind: type[Record]) -> Kind:
    return kind.kind() if issubclass(kind, Component) else Nested(kind)


def is_listener(tag: object, callback: object) -> bool:
    """Tell whether the game itself, and no job, script host or system, gave this to an event."""
    return (tag == callback or isinstance(tag, str)) and written_function(callback) is not None


def written_function(callback: Any) -> Any:
    """Return the function behind a callback or coroutine; None if it is the engine's own."""
    while isinstance(callback, partial | Callback | ClickHandler | MethodType):
        owner = getattr(callback, "__self__", None)
        if isinstance(owner, EntityHandle | ScriptBase | Scene | Job | ComponentView):
            return callback
        inner = (getattr(callback, name, None) for name in ("func", "call", "__func__"))
        callback = owner if isinstance(owner, ClickHandler) else next(filter(None, inner))
    return None if str(getattr(callback, "__module__", "")).startswith("footlight.") else callback


class Encoder:
    def __init__(
        self, scene: Scene, program: GameCode, variables: ModuleState, scripts: Iterable[Any]
    ) -> None:
        """`scripts` are those of the saved game, in its order."""
        self.losses = 0
        """How many values have been written as `unsaved`."""
        self.objects: list[object] = []
        self._scene, self._world, self._program = scene, scene.world, program
        self._numbers: dict[int, int] = {}
        self._held: list[object] = []
        """Each of the table's values, so that no other gets its address."""
        self._unfilled: list[tuple[dict[str, object], object]] = []
        self._value_names = {kind: name for name, kind in value_types(scene).items()}
        self._depth = 0
        self._original = False
        self._constants = variables.constants
        self._known: dict[int, object] = {id(s): {"script": n} for n, s in enumerate(scripts)}
        """How the values that will be there on loading are named, by their addresses."""
        self._known[id(scene)] = whole = {"scene": None}
        for name in ("input", "events", "random"):
            self._known[id(getattr(scene, name))] = {"attribute": [whole, name]}
        for row, name, event in scene.world.every_signal():
            self._known[id(event)] = {"signal": [scene.world.ids[row], name]}

    def share_field(self, script: object, name: str) -> bool:
        """Have other holders of a declared list or mapping name that field, which the entity saves.

        Return False if the value has another home, and so must be saved as an attribute.
        """
        address = id(getattr(script, name))
        if address in self._known or address in self._constants:
            return False
        self._known[address] = {"attribute": [self._known[id(script)], name]}
        return True

    def encode(self, value: object) -> object:
        """Return a value as data, or raise `Unsavable`."""
        self._original = False
        return self._attempt(value, lenient=False)

    def encode_partly(self, value: object, original: bool) -> object:
        """Return a value as data, with `unsaved` for each part that cannot be saved.

        `original` tells that a start makes this same value, and so that nothing is lost if the
        start's parts stand in for those.
        """
        self._original = original
        return self._item(value, lenient=True)

    def _attempt(self, value: object, lenient: bool) -> object:
        count, unfilled = len(self.objects), len(self._unfilled)
        try:
            return self._encode(value, lenient)
        except (Unsavable, RecursionError) as error:
            for dropped in self._held[count:]:
                del self._numbers[id(dropped)]
            del self.objects[count:], self._held[count:], self._unfilled[unfilled:]
            self._original &= isinstance(error, Unsavable)
            raise Unsavable from None

    def _item(self, value: object, lenient: bool) -> object:
        if not lenient:
            return self._encode(value)
        try:
            return self._attempt(value, lenient)
        except Unsavable:
            self.losses += 1
            return {"unsaved": [type(value).__name__, self._original]}

    def finish(self) -> list[object]:
        """Return the table of mutable values."""
        self._original = False
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        return self.objects

    def _encode(self, value: Any, lenient: bool = False) -> object:
        """A call is not `lenient`: with a part missing, it is better made again by a start."""
        kind = type(value)
        if value is None or kind in (bool, str) or (kind is int and abs(value) < 1e99):
            return value
        if kind is float:  # A scene file writes 1.0 as 1.
            return Scalar(value) if value.is_integer() and abs(value) < 1e16 else value
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
            return self._encode(value.item())
        if kind is tuple:
            return [self._item(item, lenient) for item in value]
        if kind in _VECTORS:
            return {_NAMES[kind]: self._all(value)}
        if id(value) in self._numbers:
            return {"object": self._numbers[id(value)]}
        if id(value) in _BUILT_IN_NAMES:
            return {"builtin": _BUILT_IN_NAMES[id(value)]}
        if id(value) in self._known:
            return self._known[id(value)]
        if id(value) in self._constants:
            with suppress(Unsavable):  # A key on the way to it may be.
                return self._constant(*self._constants[id(value)])
        if kind in _CONTAINERS:
            return self._mutable(value, lenient)
        return self._immutable(value, lenient) or self._mutable(value, lenient)

    def _constant(self, file: str, name: str, reached: Reached) -> object:
        if reached.path is None:
            return {"global": [file, name]}
        holder, step, key = reached.path
        if key is reached.value:
            raise Unsavable
        return {step: [self._constant(file, name, holder), self._encode(key)]}

    def _all(self, values: Iterable[object]) -> list[object]:
        return [self._encode(value) for value in values]

    def _immutable(self, value: Any, lenient: bool) -> dict[str, object] | None:
        kind, scene = type(value), self._scene
        if isinstance(value, EntityHandle) and value.alive and value.scene is scene:
            entity = {"entity": value.id}
            usual = not is_wrapper(kind) or kind is type(scene.wrap(row := scene.row_of(value)))
            usual = usual and (not is_wrapper(kind) or kind is scene.wrapper_class(row))
            return {**entity} if usual else {"wrapper": [kind.__name__, entity]}
        if isinstance(value, ComponentView):
            return {"attribute": [self._encode(value.entity), value.component_type.key]}
        if isinstance(value, MethodType | BuiltinMethodType):
            if value.__name__.startswith("__") or not hasattr(value.__self__, value.__name__):
                raise Unsavable
            return {"attribute": [self._encode(value.__self__), value.__name__]}
        if isinstance(value, type):
            return {"global": list(self._class(value))}
        if name := self._value_names.get(kind):
            if isinstance(value, Record):
                return {"record": [name, _checked(record_kind(kind).encode(value))]}
            fields = getattr(kind, "_fields", None) or kind.__dataclass_fields__
            return {"value": [name, {key: self._encode(getattr(value, key)) for key in fields}]}
        if isinstance(value, Enum):
            return {"enum": [self._encode(kind), self._encode(value.value)]}
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return {"namedtuple": [self._encode(kind), self._encode(tuple(value), lenient)]}
        if isinstance(value, IMMUTABLE_BASES) and kind not in IMMUTABLE_BASES:
            base: Any = next(base for base in IMMUTABLE_BASES if isinstance(value, base))
            if attributes_of(value):
                raise Unsavable
            plain = str.__str__(value) if isinstance(value, str) else base(value)
            return {"derived": [self._encode(kind), self._encode(plain, lenient)]}
        if kind in _TEXT_NAMES:
            if not isinstance(getattr(value, "tzinfo", None), timezone | None):
                raise Unsavable  # Its text has only the offset, and not the zone's rules.
            return {
                _TEXT_NAMES[kind]: value.as_posix() if isinstance(value, PurePath) else str(value)
            }
        if isinstance(value, Property | MeshData):
            unsaved = isinstance(value, Property) and not value.options.saved
            if unsaved and id(value) in self._held_by_entities:
                raise Unsavable
            return self._held_by_entities.get(id(value))
        simple: dict[type, Callable[[], object]] = {
            bytes: lambda: packed(value),
            complex: lambda: self._all((value.real, value.imag)),
            frozenset: lambda: self._all(value),
            range: lambda: [value.start, value.stop, value.step],
            timedelta: lambda: [value.days, value.seconds, value.microseconds],
        }
        return {kind.__name__: simple[kind]()} if kind in simple else None

    @cached_property
    def _held_by_entities(self) -> dict[int, dict[str, object]]:
        world, held = self._world, dict[int, dict[str, object]]()
        for row, slots in world.properties.slots.items():
            for key, slot in slots.items():
                if slot.live is not None:
                    held[id(slot.live)] = {"property": [{"entity": world.ids[row]}, key]}
        for row in world.rows.values():
            if (mesh := world.get(row, MeshComponent)) and isinstance(mesh.source, MeshData):
                held[id(mesh.source)] = {"source": {"entity": world.ids[row]}}
        return held

    def _class(self, kind: type) -> tuple[str, str]:
        if (name := self._program.class_name(kind)) is None:
            raise Unsavable
        return name

    def _mutable(self, value: object, lenient: bool) -> object:
        self._numbers[id(value)] = number = len(self.objects)
        self._held.append(value)
        self.objects.append(entry := dict[str, object]())
        if isinstance(value, _CONTAINERS):
            entry |= self._container(value, lenient)
        elif (described := self._describe(value)) is not None:
            entry |= described
        elif self._depth < MAX_DEPTH:
            self._fill(entry, value)
        else:
            self._unfilled.append((entry, value))
        return {"object": number}

    def _container(self, value: Any, lenient: bool) -> dict[str, object]:
        kind = type(value)
        base: Any = next(base for base in kind.__mro__ if base in _CONTAINERS)
        items: list[object]
        if isinstance(value, dict):
            items = [[self._encode(k), self._item(v, lenient)] for k, v in base.items(value)]
        else:  # A member of a set has no place at which to find a stand-in.
            items = [self._item(item, lenient and base is not set) for item in base.__iter__(value)]
        entry: dict[str, object] = {_NAMES[base]: items}
        if base is deque:
            entry["limit"] = value.maxlen
        if base is defaultdict:
            entry["default"] = self._encode(value.default_factory)
        if kind is not base:
            entry["class"] = self._encode(kind)
            entry["attributes"] = {k: self._item(v, True) for k, v in attributes_of(value).items()}
        return entry

    def _describe(self, value: Any) -> Mapping[str, object] | None:
        """Return a value's entry in the table, or None for an instance, which has attributes."""
        kind = type(value)
        if kind in JOBS.values():
            items = value.definition().items() if value.active else ()
            return {_NAMES[kind]: {key: self._encode(item) for key, item in items}}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufcU":
            return {"array": packed(value.tobytes()), "type": value.dtype.str, "shape": value.shape}
        if kind is bytearray:
            return {"bytearray": packed(value)}
        if kind is Random:
            return {"random": encode_random(value)}
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return {"generator": self._encode(dict(value.bit_generator.state))}
        if kind is Crowd and value.scene is self._scene:
            members = iter(value)
            return {"crowd": [next(members).id if alive else 0 for alive in value.alive]}
        if kind is OneShot and isinstance(value.source, str) and not value.paused:
            alike = [
                sound
                for sound in cast("SceneSounds", self._scene).sounds
                if sound.source == value.source
            ]
            return {"sound": value.source, "nth": alike.index(value) if value in alike else None}
        if isinstance(value, EntityHandle) and _not_added(value):
            return self._description(value)
        if kind is Event:
            return {"event": [self._all(item) for item in value.items() if is_listener(*item)]}
        return self._describe_code(value)

    def _describe_code(self, value: Any) -> Mapping[str, object] | None:
        kind = type(value)
        if kind is FunctionType:
            if (place := self._program.locate(value.__code__, value.__globals__)) is None:
                raise Unsavable
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            cells = dict(zip(value.__code__.co_freevars, value.__closure__ or (), strict=True))
            cells = {name: self._encode(cell) for name, cell in cells.items()}
            return {"function": list(place), "defaults": self._all(defaults), "cells": cells}
        if kind is CellType:
            return {"cell": self._all(cell_contents(value))}
        if kind is partial:
            return {"partial": self._all((value.func, value.args, tuple(value.keywords.items())))}
        if kind is CoroutineType:
            return {"coroutine": [self._frame(frame) for frame in frames_of(value, self._program)]}
        if isinstance(value, Iterator) and kind.__module__ in ("builtins", "itertools"):
            return {"iterator": self._all(_reduced(value))}
        # The game's own `__new__`, such as a singleton's, hides no state.
        others: list[Any] = [base for base in kind.__mro__ if not self._program.class_name(base)]
        plain = all(base.__new__ is object.__new__ for base in others)
        if isinstance(value, EntityHandle | ScriptBase):
            plain = _destroyed(value) or _not_added(value)
        if not (plain or kind is SimpleNamespace):
            raise Unsavable
        if id(kind) not in _BUILT_IN_NAMES:
            self._class(kind)
        return None

    def _frame(self, frame: SavedFrame) -> list[object]:
        variables, cells = (tuple(each.items()) for each in (frame.variables, frame.cells))
        return self._all((tuple(frame.function), frame.point, variables, cells, tuple(frame.loops)))

    def _fill(self, entry: dict[str, object], value: Any) -> None:
        if isinstance(value, EntityHandle | ScriptBase):
            behaviour = value.__behaviour__
            attributes = behaviour.attributes(value) if behaviour else {}
            attributes |= (
                {f.name: getattr(value, f.name) for f in behaviour.schema} if behaviour else {}
            )
        else:
            attributes = attributes_of(value)
            if isinstance(value, Property):
                attributes.pop("_slot", None)
        entry["destroyed" if _destroyed(value) else "instance"] = self._encode(type(value))
        self._depth += 1
        try:
            entry["attributes"] = {k: self._item(item, True) for k, item in attributes.items()}
        finally:
            self._depth -= 1

    def _description(self, value: EntityHandle) -> dict[str, object]:
        """Return the entry of an entity that has yet to be added."""
        parts = description(value)
        given = {key: part for key, part in parts.items() if not isinstance(part, Component)}
        given |= {name: getattr(value, name) for name in PLACEMENT if isinstance(value, Object)}
        entry: dict[str, object] = {}
        self._fill(entry, value)
        entry["components"] = self._all(
            part for part in parts.values() if isinstance(part, Component)
        )
        entry["given"] = {name: self._encode(item) for name, item in given.items()}
        return entry


def _reduced(iterator: Any) -> tuple[object, ...]:
    """Return what makes an iterator again: a function, its arguments, and perhaps a state."""
    if isinstance(iterator, GeneratorType) and iterator.gi_code is Crowd.__iter__.__code__:
        held: Any = iterator.gi_frame.f_locals if iterator.gi_frame else {"self": ()}
        return iter, (held["self"][held.get("index", -1) + 1 :],)
    try:
        if isinstance(iterator, itertools.count):
            return itertools.count, ast.literal_eval(repr(iterator)[len("count(") : -1] + ",")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return tuple(iterator.__reduce__())
    except (TypeError, ValueError):  # A generator, or from Python 3.14 a cycle.
        raise Unsavable from None


def _not_added(value: EntityHandle | ScriptBase) -> bool:
    try:
        return value.scene is None
    except RuntimeError:
        return True


def _destroyed(value: object) -> bool:
    """Tell whether it is an entity that has been destroyed, or such an entity's script."""
    try:
        entity = value.entity if isinstance(value, ScriptBase) else value
        return isinstance(entity, EntityHandle) and bool(entity.scene) and not entity.alive
    except RuntimeError:  # It was never added.
        return False


def _checked(data: object) -> object:
    try:
        inline_yaml(data)
    except TypeError:
        raise Unsavable from None
    return data
