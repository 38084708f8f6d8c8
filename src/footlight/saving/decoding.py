"""Python values from the plain data that `encoding` has made of them."""

import base64
import zlib
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cached_property, partial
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
from footlight.core.fields import Nested
from footlight.core.kinds import ReadContext
from footlight.saving.coroutines import Resumer, SavedFrame
from footlight.saving.encoding import (
    BUILT_IN,
    JOBS,
    MAPPINGS,
    MAX_DEPTH,
    RECORDS,
    SEQUENCES,
    STRUCTURES,
    VECTORS,
)
from footlight.saving.program import GameCode
from footlight.scene.components import MeshComponent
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
        """`on_error` hears of each attribute that is left out, by its key: with an exception,
        or with None if it could not be saved."""
        self.scripts: list[object] = []
        """Those of the saved game, in its order; None for one that is not running."""
        self._scene, self._program, self._objects = scene, program, objects
        self._reading, self._on_error = reading, on_error
        self._resumer = Resumer(program)
        self._made: dict[int, Any] = {}
        self._unfilled: list[tuple[Any, Any]] = []
        self._depth = 0

    def decode(self, data: Any, former: object = None, *, in_place: bool = False) -> Any:
        """Return a value. An instance takes from `former` the attributes that were not saved.

        With `in_place`, a container is `former` itself with new contents, where that can be.
        """
        if isinstance(data, list):
            return tuple(map(self.decode, data))
        if not isinstance(data, Mapping):
            return resolved(data)
        [(word, content)] = data.items()
        if word != "object":
            return self._immutable(word, content)
        if (number := self.decode(content)) not in self._made:
            try:
                self._make(number, self._objects[number], former, in_place)
            except BaseException:
                self._made.pop(number, None)
                raise
        return self._made[number]

    def set_attributes(self, owner: object, attributes: Mapping[str, Any]) -> None:
        for name, data in attributes.items():
            try:
                value = self.decode(data, getattr(owner, "__dict__", {}).get(name))
                if name.startswith("__"):
                    raise ValueError("that is no attribute of the game's")
                if isinstance(getattr(type(owner), name, None), MemberDescriptorType):
                    object.__setattr__(owner, str(name), value)
                else:
                    vars(owner)[str(name)] = value
            except Exception as error:
                self._on_error(name, error)

    def finish(self) -> None:
        """Fill the instances that lay too deep to fill at once."""
        while self._unfilled:
            self.set_attributes(*self._unfilled.pop())

    def _immutable(self, word: str, content: Any) -> Any:
        scene, world = self._scene, self._scene.world
        if word in STRUCTURES:
            return STRUCTURES[word](**self._by_name(content))
        if word == "record":
            return Nested(RECORDS[content[0]]).convert(content[1], self._reading)
        value = self.decode(content)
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

    def _make(self, number: int, entry: Mapping[str, Any], former: Any, in_place: bool) -> None:
        """Put an object in `_made` before its contents, if those can lead back to it."""
        word, content = next(iter(entry.items()))
        value: Any
        if word in SEQUENCES or word in MAPPINGS:
            kind: Any = (SEQUENCES | MAPPINGS)[word]
            reused = in_place and type(former) is kind
            extra = [(), self.decode(entry["limit"])] if kind is deque else []
            self._made[number] = value = former if reused else kind(*extra)
            if "default" in entry:
                value.default_factory = self.decode(entry["default"])
            items = self.decode(content)
            value.clear()
            if kind in (list, deque):
                value.extend(items)
            else:
                value.update(dict(items) if word in MAPPINGS else items)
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
            self._made[number] = cell = CellType()
            if contents := self.decode(content):
                [cell.cell_contents] = contents
        elif word == "event":
            self._made[number] = event = Event[...]()
            for tag, callback in self.decode(content):
                event.add(callback, tag)
        elif word == "function":
            self._make_function(number, entry)
        else:
            value = self._whole(word, self.decode(content), entry)
            self._made.setdefault(number, value)

    def _make_instance(self, number: int, entry: Any, destroyed: bool, former: object) -> None:
        kind = self.decode(next(iter(entry.values())))
        if destroyed:
            value = self._stale(kind)
        elif kind is SimpleNamespace or self._program.class_name(kind):
            value = SimpleNamespace() if kind is SimpleNamespace else object.__new__(kind)
        else:
            raise TypeError(f"{kind} is no class of the game's")
        self._made[number] = value
        for name in entry.get("unsaved", ()):
            if hasattr(former, name):
                object.__setattr__(value, str(name), getattr(former, name))
            else:
                self._on_error(name, None)
        if self._depth == MAX_DEPTH:
            self._unfilled.append((value, entry["attributes"]))
            return
        self._depth += 1
        try:
            self.set_attributes(value, entry["attributes"])
        finally:
            self._depth -= 1

    def _make_function(self, number: int, entry: Mapping[str, Any]) -> None:
        file, name, nth = self.decode(entry["function"])
        code = self._program.codes(file, name)[nth]
        cells = tuple(self.decode(entry["cells"][variable]) for variable in code.co_freevars)
        if number not in self._made:  # Else one of its cells holds it, and has made it.
            function = FunctionType(code, self._program.namespace(file), closure=cells)
            self._made[number] = function
            function.__defaults__, keywords = self.decode(entry["defaults"])
            function.__kwdefaults__ = dict(keywords) or None

    def _whole(self, word: str, value: Any, entry: Mapping[str, Any]) -> Any:
        scene, world = cast("SceneSounds", self._scene), self._scene.world
        match word:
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
                return self._resumer.coroutine([SavedFrame(*frame) for frame in value])
            case "iterator" if value[0] in (iter, enumerate, reversed, zip):
                iterator = value[0](*value[1])
                for state in value[2:]:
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
