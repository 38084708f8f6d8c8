"""Python values from the plain data that `encoding` has made of them."""

import base64
import dataclasses
import itertools
import warnings
import zlib
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from enum import Enum
from functools import cached_property, partial
from operator import is_
from random import Random
from types import CellType, FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any, cast

import numpy as np

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase, is_wrapper, join
from footlight.api.scene import Scene
from footlight.assets.files import MAX_FILE_BYTES
from footlight.audio.api import SceneSounds
from footlight.core.data import resolved
from footlight.core.events import Event
from footlight.core.kinds import ReadContext
from footlight.saving.coroutines import Resumer, SavedFrame
from footlight.saving.encoding import (
    BUILT_IN,
    IMMUTABLE_BASES,
    JOBS,
    MAPPINGS,
    MAX_DEPTH,
    PLACEMENT,
    SEQUENCES,
    TEXTS,
    VECTORS,
    record_kind,
    value_types,
)
from footlight.saving.program import FunctionKey, GameCode
from footlight.scene.components import MeshComponent
from footlight.scripting.variables import ABSENT, attributes_of, cell_contents, refill
from footlight.timing.scheduler import Job


def unpacked(text: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(text), MAX_FILE_BYTES)


def decode_random(random: Random, data: Any) -> Random:
    words, spare = map(resolved, data)
    random.setstate((3, tuple(np.frombuffer(base64.b64decode(str(words)), "<u4").tolist()), spare))
    return random


class Decoder:
    """Data that does not fit, since it or the game's code was changed, may raise any exception."""

    def __init__(
        self,
        scene: Scene,
        program: GameCode,
        objects: Sequence[Any],
        reading: ReadContext,
        on_error: Callable[[str, Exception | None], None],
    ) -> None:
        """`on_error` hears of each attribute that is not as it was saved, by its key: with an
        exception, or with None if all or part of it could not be saved."""
        self.reusable: dict[int, object] = {}
        """By address, the objects that may be refilled, each once, in place of new ones."""
        self.edited = False
        """Whether the game's code has changed, so that an instance may have new attributes."""
        self._name = ""
        self.scripts: list[object] = []
        """Those of the saved game, in its order; None for one that is not running."""
        self._scene, self._program, self._objects = scene, program, objects
        self._reading, self._on_error = reading, on_error
        self._resumer = Resumer(program)
        self._made: dict[int, Any] = {}
        self._unfilled: list[tuple[Any, Any, Any]] = []
        self._depth = 0

    def decode(self, data: Any, former: Any = ABSENT) -> Any:
        """Return a value. `former` is what is in its place now, and has the unsaved parts.

        One that was not saved, and that nothing stands in for, is None.
        """
        if isinstance(data, list):
            if not isinstance(former, list | tuple | deque):
                return tuple(map(self.decode, data))
            return tuple(map(self.decode, data, itertools.chain(former, itertools.repeat(ABSENT))))
        if not isinstance(data, dict):
            return resolved(data)
        [(word, content)] = data.items()
        if word == "unsaved":
            kind, original = self.decode(content)
            fits = type(former).__name__ == kind and former is not ABSENT
            if not (fits and original):
                self._on_error(self._name, None)
            return former if fits else None
        if word != "object":
            return self._immutable(word, content, former)
        if (number := self.decode(content)) not in self._made:
            try:
                self._make(number, self._objects[number], former)
            except BaseException:
                self._made.pop(number, None)
                raise
        return self._made[number]

    def decode_named(self, name: str, data: Any, former: object) -> Any:
        """Return an attribute's or variable's value; `former` if none of it could be saved."""
        outer, self._name = self._name, name
        try:
            value = self.decode(data, former)
        finally:
            self._name = outer
        return former if isinstance(data, dict) and "unsaved" in data else value

    def set_attributes(self, owner: object, attributes: Mapping[str, Any], former: object) -> None:
        """Set an object's attributes. Those of `former` have the unsaved parts."""
        present = attributes_of(former) if attributes else {}
        for name, data in attributes.items():
            try:
                if name.startswith("__"):
                    raise ValueError("that is no attribute of the game's")
                if (
                    value := self.decode_named(name, data, present.get(name, ABSENT))
                ) is not ABSENT:
                    _set_attribute(owner, str(name), value)
            except Exception as error:
                self._on_error(name, error)

    def finish(self) -> None:
        """Fill the instances that lay too deep to fill at once."""
        while self._unfilled:
            self.set_attributes(*self._unfilled.pop())

    def _immutable(self, word: str, content: Any, former: object) -> Any:
        scene, world = self._scene, self._scene.world
        if word == "value":
            return value_types(scene)[content[0]](**self._by_name(content[1]))
        if word == "record":
            return record_kind(value_types(scene)[content[0]]).convert(content[1], self._reading)
        value = self.decode(
            content, (ABSENT, former) if word in ("namedtuple", "derived") else ABSENT
        )
        if word in TEXTS:
            return TEXTS[word][1](str(value))
        if word in VECTORS:
            return VECTORS[word](*value)
        match word, value:
            case "scene", _:
                return scene
            case "entity", int(id):
                return scene.wrap(world.rows[id]) if id in world.rows else self._stale(EntityHandle)
            case "wrapper", (name, entity) if is_wrapper(BUILT_IN[name]):
                return scene.wrap(scene.row_of(entity), BUILT_IN[name])
            case "script", int(number) if self.scripts[number] is not None:
                return self.scripts[number]
            case "signal", (id, name):
                return world.signal(world.rows[id], name) if id else world.events.by_name()[name]
            case "property", (entity, key):
                return next(item for item in entity.properties if item.options.id == key)
            case "source", entity:
                return entity.get(MeshComponent).source
            case "attribute", (owner, name) if not name.startswith("__"):
                return getattr(owner, name)
            case "item", (owner, key):
                return owner[key]
            case "derived", (kind, plain) if issubclass(kind, IMMUTABLE_BASES):
                return type(plain).__new__(kind, plain)
            case "timedelta", parts:
                return timedelta(*parts)
            case "global", (file, name):
                return self._program.find(file, name)
            case "builtin", name:
                return BUILT_IN[name]
            case "enum", (kind, member) if issubclass(kind, Enum):
                return kind(member)
            case "namedtuple", (kind, items):
                return kind._make(items)
            case "bytes", text:
                return unpacked(text)
            case "complex", parts:
                return complex(*parts)
            case "frozenset", items:
                return frozenset(items)
            case "range", ends:
                return range(*ends)
        raise ValueError(f"{word} {resolved(content)} is not in this game")

    def _by_name(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return {str(name): self.decode(item) for name, item in data.items()}

    def _reuses(self, former: object, kind: type) -> bool:
        return type(former) is kind and self.reusable.pop(id(former), None) is not None

    def _make(self, number: int, entry: Mapping[str, Any], former: Any) -> None:
        """Put an object in `_made` before its contents, if those can lead back to it."""
        word, content = next(iter(entry.items()))
        value: Any
        if word in SEQUENCES or word in MAPPINGS:
            self._make_container(number, entry, former)
        elif word in JOBS:
            self._made[number] = value = object.__new__(JOBS[word])
            Job.__init__(value, 0.0)
            if content:
                value.define(self._by_name(content))
            else:
                value.active = False
        elif word in ("instance", "destroyed"):
            self._make_instance(number, entry, word == "destroyed", former)
        elif word == "cell":
            self._made[number] = cell = former if self._reuses(former, CellType) else CellType()
            if contents := self.decode(content, cell_contents(cell)):
                [cell.cell_contents] = contents
        elif word == "event":
            self._made[number] = event = former if self._reuses(former, Event) else Event[...]()
            refill(event, self.decode(content))
        elif word == "function":
            self._make_function(number, entry, former)
        else:
            value = self._whole(word, content, entry)
            if word in ("array", "bytearray", "random", "generator") and self._reuses(
                former, type(value)
            ):
                value = _copied_into(former, value)
            self._made.setdefault(number, value)

    def _make_container(self, number: int, entry: Mapping[str, Any], former: Any) -> None:
        word, content = next(iter(entry.items()))
        base: Any = SEQUENCES.get(word) or MAPPINGS[word]
        kind = self.decode(entry["class"]) if "class" in entry else base
        self._made[number] = value = former if self._reuses(former, kind) else base.__new__(kind)
        if "default" in entry:
            value.default_factory = self.decode(entry["default"])
        items: Any = []
        if word in MAPPINGS:
            present = former if isinstance(former, dict) else {}
            for key, item in content:
                key = self.decode(key)
                items.append((key, self.decode(item, dict.get(present, key, ABSENT))))
        else:
            items = self.decode(content, former)
        if base is deque:
            deque.__init__(value, (), self.decode(entry["limit"]))
        refill(value, items)
        self.set_attributes(value, entry.get("attributes", {}), former)

    def _make_instance(self, number: int, entry: Any, destroyed: bool, former: Any) -> None:
        kind, attributes = self.decode(next(iter(entry.values()))), entry["attributes"]
        if destroyed:
            value = self._stale(kind)
        elif issubclass(kind, EntityHandle | ScriptBase):
            base: Any = ScriptBase if issubclass(kind, ScriptBase) else EntityHandle
            base.__init__(value := kind.__new__(kind))
        elif kind is SimpleNamespace or self._program.class_name(kind):
            if self._reuses(value := former, kind):
                for name in () if self.edited else attributes_of(value).keys() - attributes.keys():
                    object.__delattr__(value, name)
            else:
                value = SimpleNamespace() if kind is SimpleNamespace else object.__new__(kind)
            if self.edited:
                _add_new_attributes(value, attributes, former)
        else:
            raise TypeError(f"{kind} is no class of the game's")
        self._made[number] = value
        if "given" in entry:
            self._describe_entity(value, entry)
        if self._depth == MAX_DEPTH:
            self._unfilled.append((value, attributes, former))
            return
        self._depth += 1
        try:
            self.set_attributes(value, attributes, former)
        finally:
            self._depth -= 1

    def _describe_entity(self, entity: EntityHandle, entry: Mapping[str, Any]) -> None:
        for component in self.decode(entry["components"]):
            entity.set(component)
        for name, value in self._by_name(entry["given"]).items():
            for script in value if name == "attached" else ():
                entity.attach(script)
            if name in ("name", "parent", *PLACEMENT):
                setattr(entity, name, value)

    def _make_function(self, number: int, entry: Mapping[str, Any], former: Any) -> None:
        key = FunctionKey(*self.decode(entry["function"]))
        code = self._program.code(key)
        same = isinstance(former, FunctionType) and former.__code__ == code
        data = [entry["cells"][variable] for variable in code.co_freevars]
        cells = self.decode(data, former.__closure__ if same else ABSENT)
        if number not in self._made:  # Else one of its cells holds it, and has made it.
            if (
                same
                and all(map(is_, cells, former.__closure__ or ()))
                and self._reuses(former, FunctionType)
            ):
                function = former
            else:
                function = FunctionType(code, self._program.namespace(key.file), closure=cells)
            self._made[number] = function
            function.__defaults__, keywords = self.decode(
                entry["defaults"], [function.__defaults__]
            )
            function.__kwdefaults__ = dict(keywords) or None

    def _whole(self, word: str, content: Any, entry: Mapping[str, Any]) -> Any:
        scene, world, value = (
            cast("SceneSounds", self._scene),
            self._scene.world,
            self.decode(content),
        )
        match word:
            case "bytearray":
                return bytearray(unpacked(value))
            case "array":
                items = np.frombuffer(unpacked(value), self.decode(entry["type"]))
                return items.reshape(self.decode(entry["shape"])).copy()
            case "random":
                return decode_random(Random(), value)
            case "generator":
                (generator := np.random.default_rng(0)).bit_generator.state = value
                return generator
            case "crowd":
                rows, gone = [world.rows.get(id) for id in value], self._stale_key
                return Crowd(scene, [world.store.key(row) if row else gone for row in rows])
            case "sound":
                alike, nth = [s for s in scene.sounds if s.source == value], resolved(entry["nth"])
                if isinstance(nth, int) and nth < len(alike):
                    return alike[nth]
                (ended := scene.play_sound(value)).stop()
                return ended
            case "partial":
                return partial(value[0], *value[1], **dict(value[2]))
            case "coroutine":
                return self._resumer.coroutine(
                    [
                        SavedFrame(FunctionKey(*key), point, dict(variables), dict(cells), loops)
                        for key, point, variables, cells, loops in value
                    ]
                )
            case "iterator" if value[0] in (
                iter,
                enumerate,
                reversed,
                zip,
                itertools.count,
                itertools.cycle,
            ):
                iterator = value[0](*value[1])
                for state in value[2:]:
                    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                        iterator.__setstate__(state)
                return iterator
        raise ValueError(f"no kind of object is called {word!r}")

    def _stale(self, kind: Any) -> Any:
        """Return a wrapper or script of an entity that has been destroyed."""
        if issubclass(kind, ScriptBase):
            ScriptBase.__init__(script := kind.__new__(kind))
            join(script, self._stale(EntityHandle))
            return script
        world = self._scene.world
        self._scene.bind(wrapper := kind.__new__(kind), row := world.create())
        world.destroy(row)
        return wrapper

    @cached_property
    def _stale_key(self) -> int:
        world = self._scene.world
        key = world.store.key(row := world.create())
        world.destroy(row)
        return key


def _set_attribute(owner: object, name: str, value: object) -> None:
    if isinstance(getattr(type(owner), name, None), MemberDescriptorType):
        object.__setattr__(owner, name, value)
    else:
        vars(owner)[name] = value


def _add_new_attributes(value: object, saved: Mapping[str, object], former: object) -> None:
    """Give an instance today's values of the attributes that its class did not have before."""
    today = attributes_of(former) if type(former) is type(value) else {}
    for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
        if field.name not in today and field.name not in saved:
            if field.default_factory is not dataclasses.MISSING:
                today[field.name] = field.default_factory()
            elif field.default is not dataclasses.MISSING:
                today[field.name] = field.default
    for name, item in today.items():
        if name not in saved:
            _set_attribute(value, name, item)


def _copied_into(former: Any, value: Any) -> Any:
    """Return `former` with the contents of an array or generator, or else that itself."""
    if isinstance(value, Random):
        former.setstate(value.getstate())
    elif isinstance(value, np.random.Generator):
        former.bit_generator.state = value.bit_generator.state
    elif isinstance(value, bytearray):
        former[:] = value
    elif (former.shape, former.dtype, former.flags.writeable) == (value.shape, value.dtype, True):
        former[...] = value
    else:
        return value
    return former
