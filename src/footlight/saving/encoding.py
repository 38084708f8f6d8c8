"""Python values as plain data. `decoding` reads them back.

Numbers, text, booleans and None stand for themselves, and a list for a tuple. Any other value is a
mapping whose one key says what it is, as in `{vec3: [0, 1, 0]}`. A mutable one stands in a table,
and is `{object: N}` wherever it is used, so that what was shared, or circular, is so again.
"""

import base64
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cached_property, partial
from random import Random
from types import (
    BuiltinMethodType,
    CellType,
    CoroutineType,
    FunctionType,
    MethodType,
    SimpleNamespace,
)
from typing import Any, cast

import numpy as np

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase, is_wrapper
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
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4
from footlight.physics.api import Contact, Hit
from footlight.physics.components import Shape
from footlight.saving.coroutines import Unsavable, frames_of
from footlight.saving.program import GameCode
from footlight.scene.components import MeshComponent
from footlight.scene.property import Property
from footlight.timing.scheduler import Job, Timer
from footlight.timing.tasks import Subscription, Task, Wait
from footlight.timing.tween import Tween
from footlight.ui.api import ClickHandler
from footlight.ui.lengths import Rect

# The keys of these tables are part of the file format.
VECTORS = {"vec2": Vec2, "vec3": Vec3, "vec4": Vec4, "quat": Quat, "color": Color, "rect": Rect}
SEQUENCES = {"list": list, "set": set, "deque": deque}
MAPPINGS = {"dict": dict, "defaultdict": defaultdict, "counter": Counter, "ordered": OrderedDict}
JOBS = {"timer": Timer, "tween": Tween, "task": Task, "subscription": Subscription}
STRUCTURES = {"wait": Wait, "callback": Callback, "click": ClickHandler}
STRUCTURES |= {"hit": Hit, "contact": Contact}
RECORDS: dict[str, type[Record]] = {"material": Material, "shape": Shape, **DEFAULTS.components}
BUILT_IN: dict[str, Any] = {
    kind.__name__: kind for kind in (*DEFAULTS.wrappers, Object, EntityHandle)
}
BUILT_IN |= {f.__name__: f for f in (bool, dict, float, int, list, set, str, tuple, print)}
BUILT_IN |= {f.__name__: f for f in (enumerate, iter, reversed, zip, SimpleNamespace)}
MAX_DEPTH = 40
"""Instances within instances are written this deep at once, and the rest afterwards."""

_NAMES = {
    kind: name
    for table in (VECTORS, SEQUENCES, MAPPINGS, JOBS, STRUCTURES, RECORDS)
    for name, kind in table.items()
}
_BUILT_IN_NAMES = {id(value): name for name, value in BUILT_IN.items()}


def packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def encode_random(random: Random) -> list[object]:
    _, words, spare = random.getstate()
    return [base64.b64encode(np.array(words, "<u4").tobytes()).decode(), spare]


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
    def __init__(self, scene: Scene, program: GameCode, scripts: Iterable[object]) -> None:
        """`scripts` are those of the saved game, in its order."""
        self.objects: list[object] = []
        self._scene, self._world, self._program = scene, scene.world, program
        self._numbers: dict[int, int] = {}
        self._held: list[object] = []
        """Each of the table's values, so that no other gets its address."""
        self._unfilled: list[tuple[dict[str, object], object]] = []
        self._depth = 0
        self._known: dict[int, object] = {}
        """How the values that will be there on loading are named, by their addresses."""
        for file, name, cell in program.outer_cells():
            self._known[id(cell)] = {"global": [file, name]}
            for value in (item for item in _contents(cell) if not isinstance(item, type)):
                self._known[id(value)] = {"attribute": [self._known[id(cell)], "cell_contents"]}
        variables = list(program.variables())
        self.variables = [(file, name, value) for file, name, value, state in variables if state]
        changing = {id(value) for _, _, value in self.variables}
        for file, name, value, _ in variables:
            if id(value) not in changing and not isinstance(value, EntityHandle | tuple):
                self._known.setdefault(id(value), {"global": [file, name]})
        self._known |= {id(script): {"script": n} for n, script in enumerate(scripts)}
        self._known[id(scene)] = whole = {"scene": None}
        for name in ("input", "events", "random"):
            self._known[id(getattr(scene, name))] = {"attribute": [whole, name]}
        for row, name, event in scene.world.every_signal():
            self._known[id(event)] = {"signal": [scene.world.ids[row], name]}

    def encode(self, value: object) -> object:
        """Return a value as data, or raise `Unsavable`."""
        count, unfilled = len(self.objects), len(self._unfilled)
        try:
            data = self._encode(value)
        except (Unsavable, RecursionError):
            for dropped in self._held[count:]:
                del self._numbers[id(dropped)]
            del self.objects[count:], self._held[count:], self._unfilled[unfilled:]
            raise Unsavable from None
        return data

    def encode_each(self, values: Mapping[str, object]) -> tuple[dict[str, object], list[str]]:
        """Return the values that can be saved, as data, and the names of the others."""
        saved, unsaved = {}, []
        for name, value in values.items():
            try:
                saved[name] = self.encode(value)
            except Unsavable:
                unsaved.append(name)
        return saved, unsaved

    def finish(self) -> list[object]:
        """Return the table of mutable values."""
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        return self.objects

    def _encode(self, value: Any) -> object:
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
            value = value.item()
        kind = type(value)
        if value is None or kind in (bool, str) or (kind is int and abs(value) < 1e99):
            return value
        if kind is float:  # A scene file writes 1.0 as 1.
            return Scalar(value) if value.is_integer() and abs(value) < 1e16 else value
        if kind is tuple:
            return self._all(value)
        if kind in VECTORS.values():
            return {_NAMES[kind]: self._all(value)}
        if id(value) in self._numbers:
            return {"object": self._numbers[id(value)]}
        if id(value) in _BUILT_IN_NAMES:
            return {"builtin": _BUILT_IN_NAMES[id(value)]}
        return self._known.get(id(value)) or self._immutable(value) or self._mutable(value)

    def _all(self, values: Iterable[object]) -> list[object]:
        return [self._encode(value) for value in values]

    def _immutable(self, value: Any) -> dict[str, object] | None:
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
        if isinstance(value, Enum):
            return {"enum": [self._encode(kind), self._encode(value.value)]}
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return {"namedtuple": [self._encode(kind), self._all(value)]}
        if kind in STRUCTURES.values():
            fields = value.__dataclass_fields__
            return {_NAMES[kind]: {name: self._encode(getattr(value, name)) for name in fields}}
        if kind in RECORDS.values():
            return {"record": [_NAMES[kind], _checked(Nested(kind).encode(value))]}
        if isinstance(value, Property | MeshData):
            return self._held_by_entities.get(id(value))
        simple: dict[type, Callable[[], object]] = {
            bytes: lambda: packed(value),
            complex: lambda: self._all((value.real, value.imag)),
            frozenset: lambda: self._all(value),
            range: lambda: [value.start, value.stop, value.step],
        }
        return {kind.__name__: simple[kind]()} if kind in simple else None

    @cached_property
    def _held_by_entities(self) -> dict[int, dict[str, object]]:
        world, held = self._world, dict[int, dict[str, object]]()
        for row, slots in world.properties.slots.items():
            for key, slot in slots.items():
                if slot.live is not None and slot.live.options.saved:
                    held[id(slot.live)] = {"property": [{"entity": world.ids[row]}, key]}
        for row in world.rows.values():
            if (mesh := world.get(row, MeshComponent)) and isinstance(mesh.source, MeshData):
                held[id(mesh.source)] = {"source": {"entity": world.ids[row]}}
        return held

    def _class(self, kind: type) -> tuple[str, str]:
        if (name := self._program.class_name(kind)) is None:
            raise Unsavable
        return name

    def _mutable(self, value: object) -> object:
        self._numbers[id(value)] = number = len(self.objects)
        self._held.append(value)
        self.objects.append(entry := dict[str, object]())
        if (described := self._describe(value)) is not None:
            entry |= described
        elif self._depth < MAX_DEPTH:
            self._fill(entry, value)
        else:
            self._unfilled.append((entry, value))
        return {"object": number}

    def _describe(self, value: Any) -> Mapping[str, object] | None:
        """Return a value's entry in the table, or None for an instance, which has attributes."""
        kind = type(value)
        if kind in SEQUENCES.values():
            limit = {"limit": value.maxlen} if kind is deque else {}
            return {_NAMES[kind]: self._all(value), **limit}
        if kind in MAPPINGS.values():
            default = (
                {"default": self._encode(value.default_factory)} if kind is defaultdict else {}
            )
            return {_NAMES[kind]: [self._all(item) for item in value.items()], **default}
        if kind in JOBS.values():
            items = value.definition().items() if value.active else ()
            return {_NAMES[kind]: {key: self._encode(item) for key, item in items}}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufcU":
            return {"array": packed(value.tobytes()), "type": value.dtype.str, "shape": value.shape}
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
            return {"cell": self._all(_contents(value))}
        if kind is partial:
            return {"partial": self._all((value.func, value.args, tuple(value.keywords.items())))}
        if kind is CoroutineType:
            return {"coroutine": [self._all(frame) for frame in frames_of(value, self._program)]}
        if isinstance(value, Iterator) and kind.__module__ == "builtins":
            try:
                return {"iterator": self._all(value.__reduce__())}
            except TypeError:  # A generator.
                raise Unsavable from None
        constructor: object = kind.__new__
        plain = constructor is object.__new__ and not isinstance(value, Property | ScriptBase)
        if not (plain or kind is SimpleNamespace or _destroyed(value)):
            raise Unsavable
        if id(kind) not in _BUILT_IN_NAMES:
            self._class(kind)
        return None

    def _fill(self, entry: dict[str, object], value: Any) -> None:
        if getattr(value, "__behaviour__", None):
            attributes = value.__behaviour__.attributes(value)
            attributes |= {
                field.name: getattr(value, field.name) for field in value.__behaviour__.schema
            }
        else:
            state = None if _destroyed(value) else object.__getstate__(value)
            parts: Any = state if isinstance(state, tuple) else (state,)
            attributes = {name: item for part in parts for name, item in (part or {}).items()}
        self._depth += 1
        try:
            saved, unsaved = self.encode_each(attributes)
        finally:
            self._depth -= 1
        entry["destroyed" if _destroyed(value) else "instance"] = self._encode(type(value))
        entry |= {"attributes": saved} | ({"unsaved": unsaved} if unsaved else {})


def _destroyed(value: object) -> bool:
    """Tell whether it is an entity that has been destroyed, or such an entity's script."""
    try:
        entity = value.entity if isinstance(value, ScriptBase) else value
        return isinstance(entity, EntityHandle) and bool(entity.scene) and not entity.alive
    except RuntimeError:  # It was never added.
        return False


def _contents(cell: CellType) -> list[object]:
    try:
        return [cell.cell_contents]
    except ValueError:  # It is empty.
        return []


def _checked(data: object) -> object:
    try:
        inline_yaml(data)
    except TypeError:
        raise Unsavable from None
    return data
