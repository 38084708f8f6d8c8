"""Python values as plain data, in the format of `codec`."""

import ast
import itertools
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import timedelta, timezone
from enum import Enum
from functools import cached_property, partial
from pathlib import PurePath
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

import numpy as np

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase, description, is_wrapper
from footlight.api.objects import Object
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.assets.mesh import MeshData
from footlight.audio.api import OneShot, SceneSounds
from footlight.audio.output import Bus
from footlight.core.data import Scalar
from footlight.core.events import Event
from footlight.core.fields import Record
from footlight.saving import codec
from footlight.saving.callbacks import is_listener
from footlight.saving.coroutines import SavedFrame, frames_of
from footlight.saving.module_state import ModuleState, scene_of
from footlight.saving.program import GameProgram
from footlight.saving.state import UnsavableError
from footlight.scene.components import Component, MeshComponent
from footlight.scene.property import Property
from footlight.scripting.variables import Reached, attributes_of, cell_contents, closure_of
from footlight.user_data.slots import SavedGame

_CONTAINERS = (*codec.SEQUENCES.values(), *codec.MAPPINGS.values())
_VECTORS = frozenset(codec.VECTORS.values())
_BUILT_IN_NAMES = {id(value): name for name, value in codec.BUILT_IN.items()}


class Encoder:
    """Encodes the values of one saved game, which share one object table."""

    def __init__(
        self, scene: Scene, program: GameProgram, variables: ModuleState, scripts: Iterable[Any]
    ) -> None:
        """`scripts` are those of the saved game, in its order."""
        self.losses = 0
        """How many values have been written as `unsaved`."""
        self.objects: list[object] = []
        self._scene, self._world, self._program = scene, scene.world, program
        self._indices: dict[int, int] = {}
        self._keep_alive: list[object] = []
        """The object table's values, so that their addresses are not reused."""
        self._deferred: list[tuple[dict[str, object], object]] = []
        self._value_names = {kind: name for name, kind in codec.value_types(scene).items()}
        self._depth = 0
        self._reproducible = False
        self._constants = variables.constants
        self._references: dict[int, object] = {id(s): {"script": n} for n, s in enumerate(scripts)}
        """By address, references to the values that will already exist on loading."""
        self._references[id(scene)] = whole = {"scene": None}
        for name in ("input", "events", "random", "preloads", "window"):
            self._references[id(getattr(scene, name))] = {"attribute": [whole, name]}
        for row, name, event in scene.world.every_signal():
            self._references[id(event)] = {"signal": [scene.world.ids[row], name]}

    def share_field(self, script: object, name: str) -> bool:
        """Encode other uses of a declared list or mapping as references to its field.

        Return False if it already has a reference, and so must be saved as an attribute.
        """
        address = id(getattr(script, name))
        if address in self._references or address in self._constants:
            return False
        self._references[address] = {"attribute": [self._references[id(script)], name]}
        return True

    def encode(self, value: object) -> object:
        """Return a value as data, or raise `UnsavableError`."""
        self._reproducible = False
        return self._attempt(value, lenient=False)

    def encode_partly(self, value: object, reproducible: bool) -> object:
        """Return a value as data, with `unsaved` for each part that cannot be saved.

        `reproducible` means that a start makes this same value, so nothing is lost if loading
        takes the unsaved parts from that.
        """
        self._reproducible = reproducible
        return self._item(value, lenient=True)

    def _attempt(self, value: object, lenient: bool) -> object:
        count, deferred = len(self.objects), len(self._deferred)
        try:
            return self._encode(value, lenient)
        except (UnsavableError, RecursionError) as error:
            for dropped in self._keep_alive[count:]:
                del self._indices[id(dropped)]
            del self.objects[count:], self._keep_alive[count:], self._deferred[deferred:]
            self._reproducible &= isinstance(error, UnsavableError)
            raise UnsavableError from None

    def _item(self, value: object, lenient: bool) -> object:
        if not lenient:
            return self._encode(value)
        try:
            return self._attempt(value, lenient)
        except UnsavableError:
            self.losses += 1
            return {"unsaved": [type(value).__name__, self._reproducible]}

    def finish(self) -> list[object]:
        """Encode the deferred instances, and return the object table."""
        self._reproducible = False
        while self._deferred:
            self._fill(*self._deferred.pop())
        return self.objects

    def _encode(self, value: Any, lenient: bool = False) -> object:
        """If `lenient`, parts may be `unsaved`. A call never is: a start recreates it better."""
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
            return {codec.TAGS[kind]: self._all(value)}
        if id(value) in self._indices:
            return {"object": self._indices[id(value)]}
        if id(value) in _BUILT_IN_NAMES:
            return {"builtin": _BUILT_IN_NAMES[id(value)]}
        if id(value) in self._references:
            return self._references[id(value)]
        if id(value) in self._constants:
            with suppress(UnsavableError):  # A key on the path to it may be unsavable.
                return self._constant(*self._constants[id(value)])
        if kind in _CONTAINERS:
            return self._mutable(value, lenient)
        return self._immutable(value, lenient) or self._mutable(value, lenient)

    def _constant(self, file: str, name: str, reached: Reached) -> object:
        if reached.path is None:
            return {"global": [file, name]}
        holder, step, key = reached.path
        if key is reached.value:
            raise UnsavableError
        return {step: [self._constant(file, name, holder), self._encode(key)]}

    def _all(self, values: Iterable[object]) -> list[object]:
        return [self._encode(value) for value in values]

    def _by_name(self, values: Iterable[tuple[str, object]]) -> dict[str, object]:
        return {name: self._encode(value) for name, value in values}

    def _attributes(self, values: Mapping[str, object]) -> dict[str, object]:
        return {name: self._item(value, lenient=True) for name, value in values.items()}

    def _immutable(self, value: Any, lenient: bool) -> dict[str, object] | None:
        kind, scene = type(value), self._scene
        if isinstance(value, EntityHandle) and value.alive and value.scene is scene:
            entity: dict[str, object] = {"entity": value.id}
            row = scene.row_of(value)
            usual = not is_wrapper(kind) or kind is type(scene.wrap(row)) is scene.wrapper_class(
                row
            )
            return entity if usual else {"wrapper": [kind.__name__, entity]}
        if kind in codec.SCENE_MEMBERS:
            return {"attribute": [{"scene": None}, codec.SCENE_MEMBERS[kind]]}
        if kind is Bus:
            return {"bus": value.name}
        if kind is SavedGame:
            return {"slot": [value.name, self._by_name(vars(value).items())]}
        if isinstance(value, ComponentView):
            # The scene's theme is on an entity that has no such attribute.
            key = value.component_type.key
            owner = (
                scene if hasattr(Scene, key) and not hasattr(value.entity, key) else value.entity
            )
            return {"attribute": [self._encode(owner), key]}
        if isinstance(value, MethodType | BuiltinMethodType):
            if value.__name__.startswith("__") or not hasattr(value.__self__, value.__name__):
                raise UnsavableError
            return {"attribute": [self._encode(value.__self__), value.__name__]}
        if isinstance(value, type):
            return {"global": list(self._class(value))}
        if name := self._value_names.get(kind):
            return self._registered(name, value)
        if isinstance(value, Enum):
            return {"enum": [self._encode(kind), self._encode(value.value)]}
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return {"namedtuple": [self._encode(kind), self._encode(tuple(value), lenient)]}
        if isinstance(value, codec.IMMUTABLE_BASES) and kind not in codec.IMMUTABLE_BASES:
            base: Any = next(base for base in codec.IMMUTABLE_BASES if isinstance(value, base))
            if attributes_of(value):
                raise UnsavableError
            plain = str.__str__(value) if isinstance(value, str) else base(value)
            return {"derived": [self._encode(kind), self._encode(plain, lenient)]}
        if kind in codec.TEXT_TAGS:
            if not isinstance(getattr(value, "tzinfo", None), timezone | None):
                raise UnsavableError  # Its text has only the offset, and not the zone's rules.
            text = value.as_posix() if isinstance(value, PurePath) else str(value)
            return {codec.TEXT_TAGS[kind]: text}
        if isinstance(value, Property | MeshData):
            unsaved = isinstance(value, Property) and not value.options.saved
            if unsaved and id(value) in self._held_by_entities:
                raise UnsavableError
            return self._held_by_entities.get(id(value))
        simple: dict[type, Callable[[], object]] = {
            bytes: lambda: codec.compress(value),
            complex: lambda: self._all((value.real, value.imag)),
            frozenset: lambda: self._all(value),
            range: lambda: [value.start, value.stop, value.step],
            timedelta: lambda: [value.days, value.seconds, value.microseconds],
        }
        return {kind.__name__: simple[kind]()} if kind in simple else None

    def _registered(self, name: str, value: Any) -> dict[str, object]:
        """Encode a value of one of `codec.value_types`."""
        if not isinstance(value, Record):
            fields = getattr(type(value), "_fields", None) or type(value).__dataclass_fields__
            return {"value": [name, self._by_name((key, getattr(value, key)) for key in fields)]}
        if not codec.is_plain_data(data := codec.record_kind(type(value)).encode(value)):
            raise UnsavableError
        return {"record": [name, data]}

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
            raise UnsavableError
        return name

    def _mutable(self, value: object, lenient: bool) -> object:
        self._indices[id(value)] = number = len(self.objects)
        self._keep_alive.append(value)
        self.objects.append(entry := dict[str, object]())
        if isinstance(value, _CONTAINERS):
            entry |= self._container(value, lenient)
        elif (described := self._describe(value)) is not None:
            entry |= described
        elif self._depth < codec.MAX_DEPTH:
            self._fill(entry, value)
        else:
            self._deferred.append((entry, value))
        return {"object": number}

    def _container(self, value: Any, lenient: bool) -> dict[str, object]:
        kind = type(value)
        base: Any = next(base for base in kind.__mro__ if base in _CONTAINERS)
        items: list[object]
        if isinstance(value, dict):
            items = [[self._encode(k), self._item(v, lenient)] for k, v in base.items(value)]
        else:  # A set's member has no index or key by which to find a substitute.
            items = [self._item(item, lenient and base is not set) for item in base.__iter__(value)]
        entry: dict[str, object] = {codec.TAGS[base]: items}
        if base is deque:
            entry["limit"] = value.maxlen
        if base is defaultdict:
            entry["default"] = self._encode(value.default_factory)
        if kind is not base:
            entry["class"] = self._encode(kind)
            entry["attributes"] = self._attributes(attributes_of(value))
        return entry

    def _describe(self, value: Any) -> Mapping[str, object] | None:
        """Return a value's entry in the table, or None for an instance, which has attributes."""
        kind = type(value)
        if kind in codec.JOBS.values():
            items = value.definition().items() if value.active else ()
            return {codec.TAGS[kind]: self._by_name(items)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufcU":
            return {
                "array": codec.compress(value.tobytes()),
                "type": value.dtype.str,
                "shape": value.shape,
            }
        if kind is bytearray:
            return {"bytearray": codec.compress(value)}
        if kind is Random:
            return {"random": codec.encode_random(value)}
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return {"generator": self._encode(dict(value.bit_generator.state))}
        if kind is Crowd and value.scene is self._scene:
            members = iter(value)
            return {"crowd": [next(members).id if alive else 0 for alive in value.alive]}
        if kind is OneShot and isinstance(value.source, str):
            sounds = cast("SceneSounds", self._scene).sounds
            if value.paused and value not in sounds:
                raise UnsavableError
            alike = [sound for sound in sounds if sound.source == value.source]
            return {"sound": value.source, "nth": alike.index(value) if value in alike else None}
        if isinstance(value, EntityHandle) and scene_of(value) is None:
            return self._description(value)
        if kind is Event:
            return {"event": [self._all(item) for item in value.items() if is_listener(*item)]}
        return self._describe_code(value)

    def _describe_code(self, value: Any) -> Mapping[str, object] | None:
        kind = type(value)
        if kind is FunctionType:
            if (place := self._program.locate(value.__code__, value.__globals__)) is None:
                raise UnsavableError
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            cells = self._by_name(closure_of(value).items())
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
            plain = _destroyed(value) or scene_of(value) is None
        if not (plain or kind is SimpleNamespace):
            raise UnsavableError
        if id(kind) not in _BUILT_IN_NAMES:
            self._class(kind)
        return None

    def _frame(self, frame: SavedFrame) -> list[object]:
        variables, cells = (tuple(each.items()) for each in (frame.variables, frame.cells))
        return self._all((tuple(frame.function), frame.point, variables, cells, tuple(frame.loops)))

    def _fill(self, entry: dict[str, object], value: Any) -> None:
        if not isinstance(value, EntityHandle | ScriptBase):
            attributes = attributes_of(value)
            if isinstance(value, Property):
                attributes.pop("_slot", None)
        elif behaviour := value.__behaviour__:
            attributes = behaviour.attributes(value)
            attributes |= {field.name: getattr(value, field.name) for field in behaviour.schema}
        else:
            attributes = {}
        entry["destroyed" if _destroyed(value) else "instance"] = self._encode(type(value))
        self._depth += 1
        try:
            entry["attributes"] = self._attributes(attributes)
        finally:
            self._depth -= 1

    def _description(self, value: EntityHandle) -> dict[str, object]:
        """Return the entry of an entity that has yet to be added."""
        parts = description(value)
        given = {key: part for key, part in parts.items() if not isinstance(part, Component)}
        given |= {
            name: getattr(value, name) for name in codec.OBJECT_FIELDS if isinstance(value, Object)
        }
        entry: dict[str, object] = {}
        self._fill(entry, value)
        entry["components"] = self._all(p for p in parts.values() if isinstance(p, Component))
        entry["given"] = self._by_name(given.items())
        return entry


def _reduced(iterator: Any) -> tuple[object, ...]:
    """Return what rebuilds an iterator: a function, its arguments, and perhaps a state."""
    if isinstance(iterator, GeneratorType) and iterator.gi_code is Crowd.__iter__.__code__:
        held: Any = iterator.gi_frame.f_locals if iterator.gi_frame else {"self": ()}
        return iter, (held["self"][held.get("index", -1) + 1 :],)
    try:
        if isinstance(iterator, itertools.count):
            return itertools.count, ast.literal_eval(repr(iterator)[len("count(") : -1] + ",")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return tuple(iterator.__reduce__())
    except (TypeError, ValueError):  # A generator, or from Python 3.14 a cycle.
        raise UnsavableError from None


def _destroyed(value: object) -> bool:
    """Tell whether it is an entity that has been destroyed, or such an entity's script."""
    if not isinstance(value, EntityHandle | ScriptBase) or scene_of(value) is None:
        return False
    return not (value.entity if isinstance(value, ScriptBase) else value).alive
