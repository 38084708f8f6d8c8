"""Python values from plain data in the format of `codec`."""

import dataclasses
import itertools
import warnings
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
from footlight.audio.api import SceneSounds
from footlight.core.data import resolved
from footlight.core.events import Event
from footlight.core.kinds import ReadContext
from footlight.saving import codec
from footlight.saving.coroutines import Resumer, SavedFrame
from footlight.saving.function_keys import FunctionKey
from footlight.saving.program import GameProgram
from footlight.scene.components import MeshComponent
from footlight.scripting.variables import ABSENT, attributes_of, cell_contents, refill
from footlight.timing.scheduler import Job
from footlight.user_data.slots import SavedGame

_COPIED_IN_PLACE = ("array", "bytearray", "random", "generator")


class Decoder:
    """Decodes one saved game's values. If the data or code was edited, it may raise anything."""

    def __init__(
        self,
        scene: Scene,
        program: GameProgram,
        objects: Sequence[Any],
        reading: ReadContext,
        on_error: Callable[[str, Exception | None], None],
    ) -> None:
        """`on_error` gets the name of each attribute that is not restored as it was.

        It also gets an exception, or None if all or part of the value could not be saved.
        """
        self.reusable: dict[int, object] = {}
        """By address, the objects that may be refilled, each once, in place of new ones."""
        self.edited = False
        """Whether the game's code has changed, so that an instance may have new attributes."""
        self._name = ""
        self.scripts: list[object] = []
        """The saved game's scripts, in its order; None for one that is not running."""
        self._scene, self._program, self._objects = scene, program, objects
        self._reading, self._on_error = reading, on_error
        self._resumer = Resumer(program)
        self._decoded: dict[int, Any] = {}
        self._deferred: list[tuple[Any, Any, Any]] = []
        self._depth = 0

    def decode(self, data: Any, existing: Any = ABSENT) -> Any:
        """Return a value. `existing` is the value that it replaces, and supplies unsaved parts.

        An unsaved value with no substitute is None.
        """
        if isinstance(data, list):
            if not isinstance(existing, list | tuple | deque):
                return tuple(map(self.decode, data))
            padded = itertools.chain(existing, itertools.repeat(ABSENT))
            return tuple(map(self.decode, data, padded))
        if not isinstance(data, dict):
            return resolved(data)
        [(tag, content)] = data.items()
        if tag == "unsaved":
            kind, reproducible = self.decode(content)
            fits = type(existing).__name__ == kind and existing is not ABSENT
            if not (fits and reproducible):
                self._on_error(self._name, None)
            return existing if fits else None
        if tag != "object":
            return self._immutable(tag, content, existing)
        if (number := self.decode(content)) not in self._decoded:
            try:
                self._make(number, self._objects[number], existing)
            except BaseException:
                self._decoded.pop(number, None)
                raise
        return self._decoded[number]

    def decode_named(self, name: str, data: Any, existing: object) -> Any:
        """Return an attribute's or variable's value; `existing` if none of it could be saved."""
        outer, self._name = self._name, name
        try:
            value = self.decode(data, existing)
        finally:
            self._name = outer
        return existing if isinstance(data, dict) and "unsaved" in data else value

    def set_attributes(
        self, owner: object, attributes: Mapping[str, Any], existing: object
    ) -> None:
        """Set an object's attributes. Those of `existing` supply the unsaved parts."""
        present = attributes_of(existing) if attributes else {}
        for name, data in attributes.items():
            try:
                if name.startswith("__"):
                    raise ValueError("that is no attribute of the game's")
                value = self.decode_named(name, data, present.get(name, ABSENT))
                if value is not ABSENT:
                    _set_attribute(owner, str(name), value)
            except Exception as error:
                self._on_error(name, error)

    def finish(self) -> None:
        """Set the attributes of the instances that were deferred for their depth."""
        while self._deferred:
            self.set_attributes(*self._deferred.pop())

    def _immutable(self, tag: str, content: Any, existing: object) -> Any:
        scene, world = self._scene, self._scene.world
        if tag == "value":
            return codec.value_types(scene)[content[0]](**self._by_name(content[1]))
        if tag == "record":
            record = codec.value_types(scene)[content[0]]
            return codec.record_kind(record).convert(content[1], self._reading)
        if tag == "slot":
            vars(slot := SavedGame(content[0])).update(self._by_name(content[1]))
            return slot
        is_subclass = tag in ("namedtuple", "derived")  # Its content is [class, value].
        value = self.decode(content, (ABSENT, existing) if is_subclass else ABSENT)
        if tag in codec.TEXTS:
            return codec.TEXTS[tag][1](str(value))
        if tag in codec.VECTORS:
            return codec.VECTORS[tag](*value)
        match tag, value:
            case "scene", _:
                return scene
            case "entity", int(id):
                row = world.rows.get(id)
                return self._destroyed(EntityHandle) if row is None else scene.wrap(row)
            case "wrapper", (name, entity) if is_wrapper(codec.BUILT_IN[name]):
                return scene.wrap(scene.row_of(entity), codec.BUILT_IN[name])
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
            case "derived", (kind, plain) if issubclass(kind, codec.IMMUTABLE_BASES):
                return type(plain).__new__(kind, plain)
            case "bus", name:
                return cast("SceneSounds", scene).bus(name)
            case "timedelta", parts:
                return timedelta(*parts)
            case "global", (file, name):
                return self._program.find(file, name)
            case "builtin", name:
                return codec.BUILT_IN[name]
            case "enum", (kind, member) if issubclass(kind, Enum):
                return kind(member)
            case "namedtuple", (kind, items):
                return kind._make(items)
            case "bytes", text:
                return codec.decompress(text)
            case "complex", parts:
                return complex(*parts)
            case "frozenset", items:
                return frozenset(items)
            case "range", ends:
                return range(*ends)
        raise ValueError(f"{tag} {resolved(content)} is not in this game")

    def _by_name(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return {str(name): self.decode(item) for name, item in data.items()}

    def _reuses(self, existing: object, kind: type) -> bool:
        return type(existing) is kind and self.reusable.pop(id(existing), None) is not None

    def _make(self, number: int, entry: Mapping[str, Any], existing: Any) -> None:
        """Put an object in `_decoded` before decoding its contents, which may refer to it."""
        tag, content = next(iter(entry.items()))
        value: Any
        if tag in codec.SEQUENCES or tag in codec.MAPPINGS:
            self._make_container(number, entry, existing)
        elif tag in codec.JOBS:
            self._decoded[number] = value = object.__new__(codec.JOBS[tag])
            Job.__init__(value, 0.0)
            if content:
                value.define(self._by_name(content))
            else:
                value.active = False
        elif tag in ("instance", "destroyed"):
            self._make_instance(number, entry, tag == "destroyed", existing)
        elif tag == "cell":
            cell = existing if self._reuses(existing, CellType) else CellType()
            self._decoded[number] = cell
            if contents := self.decode(content, cell_contents(cell)):
                [cell.cell_contents] = contents
        elif tag == "event":
            event = existing if self._reuses(existing, Event) else Event[...]()
            self._decoded[number] = event
            refill(event, self.decode(content))
        elif tag == "function":
            self._make_function(number, entry, existing)
        else:
            value = self._construct(tag, content, entry)
            if tag in _COPIED_IN_PLACE and self._reuses(existing, type(value)):
                value = _copied_into(existing, value)
            self._decoded.setdefault(number, value)

    def _make_container(self, number: int, entry: Mapping[str, Any], existing: Any) -> None:
        tag, content = next(iter(entry.items()))
        base: Any = codec.SEQUENCES.get(tag) or codec.MAPPINGS[tag]
        kind = self.decode(entry["class"]) if "class" in entry else base
        value = existing if self._reuses(existing, kind) else base.__new__(kind)
        self._decoded[number] = value
        if "default" in entry:
            value.default_factory = self.decode(entry["default"])
        items: Any = []
        if tag in codec.MAPPINGS:
            present = existing if isinstance(existing, dict) else {}
            for key, item in content:
                key = self.decode(key)
                items.append((key, self.decode(item, dict.get(present, key, ABSENT))))
        else:
            items = self.decode(content, existing)
        if base is deque:
            deque.__init__(value, (), self.decode(entry["limit"]))
        refill(value, items)
        self.set_attributes(value, entry.get("attributes", {}), existing)

    def _make_instance(self, number: int, entry: Any, destroyed: bool, existing: Any) -> None:
        kind, attributes = self.decode(next(iter(entry.values()))), entry["attributes"]
        if destroyed:
            value = self._destroyed(kind)
        elif issubclass(kind, EntityHandle | ScriptBase):
            base: Any = ScriptBase if issubclass(kind, ScriptBase) else EntityHandle
            base.__init__(value := kind.__new__(kind))
        elif kind is SimpleNamespace or self._program.class_name(kind):
            if self._reuses(value := existing, kind):
                for name in () if self.edited else attributes_of(value).keys() - attributes.keys():
                    object.__delattr__(value, name)
            else:
                value = SimpleNamespace() if kind is SimpleNamespace else object.__new__(kind)
            if self.edited:
                _add_new_attributes(value, attributes, existing)
        else:
            raise TypeError(f"{kind} is no class of the game's")
        self._decoded[number] = value
        if "given" in entry:
            self._restore_description(value, entry)
        if self._depth == codec.MAX_DEPTH:
            self._deferred.append((value, attributes, existing))
            return
        self._depth += 1
        try:
            self.set_attributes(value, attributes, existing)
        finally:
            self._depth -= 1

    def _restore_description(self, entity: EntityHandle, entry: Mapping[str, Any]) -> None:
        for component in self.decode(entry["components"]):
            entity.set(component)
        for name, value in self._by_name(entry["given"]).items():
            for script in value if name == "attached" else ():
                entity.attach(script)
            if name in ("name", "parent", *codec.OBJECT_FIELDS):
                setattr(entity, name, value)

    def _make_function(self, number: int, entry: Mapping[str, Any], existing: Any) -> None:
        key = FunctionKey(*self.decode(entry["function"]))
        code = self._program.code(key)
        same = isinstance(existing, FunctionType) and existing.__code__ == code
        data = [entry["cells"][variable] for variable in code.co_freevars]
        cells = self.decode(data, existing.__closure__ if same else ABSENT)
        if number in self._decoded:  # One of its cells holds it, and so has decoded it.
            return
        same = same and all(map(is_, cells, existing.__closure__ or ()))
        if same and self._reuses(existing, FunctionType):
            function = existing
        else:
            function = FunctionType(code, self._program.namespace(key.file), closure=cells)
        self._decoded[number] = function
        function.__defaults__, keywords = self.decode(entry["defaults"], [function.__defaults__])
        function.__kwdefaults__ = dict(keywords) or None

    def _construct(self, tag: str, content: Any, entry: Mapping[str, Any]) -> Any:
        scene, world = cast("SceneSounds", self._scene), self._scene.world
        value = self.decode(content)
        match tag:
            case "bytearray":
                return bytearray(codec.decompress(value))
            case "array":
                items = np.frombuffer(codec.decompress(value), self.decode(entry["type"]))
                return items.reshape(self.decode(entry["shape"])).copy()
            case "random":
                return codec.decode_random(Random(), value)
            case "generator":
                (generator := np.random.default_rng(0)).bit_generator.state = value
                return generator
            case "crowd":
                rows, dead_key = [world.rows.get(id) for id in value], self._destroyed_key
                return Crowd(scene, [world.store.key(row) if row else dead_key for row in rows])
            case "sound":
                alike, nth = [s for s in scene.sounds if s.source == value], resolved(entry["nth"])
                if isinstance(nth, int) and nth < len(alike):
                    return alike[nth]
                (ended := scene.play_sound(value)).stop()
                return ended
            case "partial":
                return partial(value[0], *value[1], **dict(value[2]))
            case "coroutine":
                frames = [
                    SavedFrame(FunctionKey(*key), point, dict(variables), dict(cells), loops)
                    for key, point, variables, cells, loops in value
                ]
                return self._resumer.coroutine(frames)
            case "iterator" if value[0] in codec.ITERATORS:
                iterator = value[0](*value[1])
                for state in (state for state in value[2:] if state is not None):
                    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                        iterator.__setstate__(state)
                return iterator
        raise ValueError(f"no kind of object is called {tag!r}")

    def _destroyed(self, kind: Any) -> Any:
        """Return a wrapper or script of an entity that has been destroyed."""
        if issubclass(kind, ScriptBase):
            ScriptBase.__init__(script := kind.__new__(kind))
            join(script, self._destroyed(EntityHandle))
            return script
        world = self._scene.world
        self._scene.bind(wrapper := kind.__new__(kind), row := world.create())
        world.destroy(row)
        return wrapper

    @cached_property
    def _destroyed_key(self) -> int:
        world = self._scene.world
        key = world.store.key(row := world.create())
        world.destroy(row)
        return key


def _set_attribute(owner: object, name: str, value: object) -> None:
    if isinstance(getattr(type(owner), name, None), MemberDescriptorType):
        object.__setattr__(owner, name, value)
    else:
        vars(owner)[name] = value


def _add_new_attributes(value: object, saved: Mapping[str, object], existing: object) -> None:
    """Give an instance the current values of the attributes that its class has gained."""
    current = attributes_of(existing) if type(existing) is type(value) else {}
    for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
        if field.name not in current and field.name not in saved:
            if field.default_factory is not dataclasses.MISSING:
                current[field.name] = field.default_factory()
            elif field.default is not dataclasses.MISSING:
                current[field.name] = field.default
    for name, item in current.items():
        if name not in saved:
            _set_attribute(value, name, item)


def _copied_into(target: Any, value: Any) -> Any:
    """Return `target` with the contents of `value`, or `value` if those do not fit."""
    if isinstance(value, Random):
        target.setstate(value.getstate())
    elif isinstance(value, np.random.Generator):
        target.bit_generator.state = value.bit_generator.state
    elif isinstance(value, bytearray):
        target[:] = value
    elif target.flags.writeable and (target.shape, target.dtype) == (value.shape, value.dtype):
        target[...] = value
    else:
        return value
    return target
