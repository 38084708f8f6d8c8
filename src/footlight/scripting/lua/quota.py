"""Limits on what Lua makes the engine hold or write, which Lua's own memory does not count."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import takewhile

from footlight.scripting.doriax import bridge
from footlight.scripting.doriax.bridge import Flat, Stub
from footlight.scripting.doriax.costs import (
    COMPONENT_BYTES,
    ENTITY_BYTES,
    LIGHTWEIGHT,
    Estimator,
    estimator,
)
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.table import FUNCTIONS
from footlight.scripting.faults import LimitError

MAX_HELD_BYTES = 256 << 20
MAX_NAME_BYTES = 1000
MAX_TEXT_BYTES = 4 << 20
MAX_NAMES = 10_000
MAX_PRINTED_BYTES = 1 << 20
"""In one frame."""

_CREATING = ("createEntity", "createBundle", "addChildScene")
_TEXTS = ("text", "label", "value", "values", "fallback")
"""The parameters that hold free text. All other text is a name."""
_NOT_ASSETS = ("Scene", "EntityHandle", "Component", "UserSettings")
"""The classes whose names are freed with their entity. The library caches all other names."""


class Quota:
    """Each of its methods raises `LimitError` before anything has changed."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._held: dict[int, dict[Hashable, int]] = {}
        """Bytes, by entity id and by what takes them."""
        self._total = 0
        self._names: set[bytes] = set()
        self._frame = self._printed = 0

    def begin(self) -> None:
        self._held, self._total, self._printed = {}, 0, 0
        self._session.world.destroyed.add(self._release)

    def end(self) -> None:
        self._session.world.destroyed.remove(self._release)

    def stub(self, number: int) -> Stub:
        """Return what calls a function of the API, and counts what that makes the engine hold."""
        (kind, function), call = FUNCTIONS[number], bridge.stub(number)
        if function.name in _CREATING or (function.name, kind.kind) == ("new", "handle"):
            call = partial(self._create, call)
        elif estimate := estimator(kind, function):
            call = partial(self._change, call, estimate)
        checks = [(at, self._text_check(kind.name, name)) for at, name in _texts(number)]

        def checked(session: Session, flat: Flat) -> Flat:
            for at, check in checks:
                check(flat[at])
            return call(session, flat)

        return checked if checks else call

    def _text_check(self, class_name: str, parameter: str) -> Callable[[bytes], None]:
        if class_name == "Log":
            return self.count_output
        if parameter in _TEXTS:
            return partial(_check_length, MAX_TEXT_BYTES, "text")
        if class_name in _NOT_ASSETS:
            return partial(_check_length, MAX_NAME_BYTES, "name")
        return self.count_name

    def _change(self, call: Stub, estimate: Estimator, session: Session, flat: Flat) -> Flat:
        id, cost = flat[0], estimate(session, flat)
        if not cost.names and cost.held.items() <= self._held.get(id, {}).items():
            return call(session, flat)
        self._check_room(self._growth(id, cost.held))
        for name in cost.names:
            self.count_name(name.encode(errors="replace"))
        results = call(session, flat)
        self._charge(id, cost.held)
        return results

    def count_text(self, id: int, what: Hashable, text: bytes) -> None:
        """Count a text that the engine will keep a copy of for an entity."""
        _check_length(MAX_TEXT_BYTES, "text", text)
        self._check_room(self._growth(id, {what: len(text)}))
        self._charge(id, {what: len(text)})

    def count_name(self, name: bytes) -> None:
        """Count a name whose look-up the library will cache."""
        _check_length(MAX_NAME_BYTES, "name", name)
        if name not in self._names:
            if len(self._names) >= MAX_NAMES and not self._is_file(name):
                cause = f"Lua has asked for more than {MAX_NAMES:,} different assets or inputs"
                raise LimitError(cause, "ask only for those that exist, by their paths")
            self._names.add(name)

    def count_output(self, text: bytes) -> None:
        if self._frame != (frame := self._session.runtime.frame):
            self._frame, self._printed = frame, 0
        if self._printed + len(text) >= MAX_PRINTED_BYTES:
            cause = f"Lua would print more than {MAX_PRINTED_BYTES >> 20} MB in one frame"
            raise LimitError(cause, "print less")
        self._printed += len(text) + 1

    def _is_file(self, name: bytes) -> bool:
        text = name.decode(errors="replace")
        return any(text in root.files for root in self._session.library.files.roots)

    def _create(self, call: Stub, session: Session, flat: Flat) -> Flat:
        world = session.world
        self._check_room(ENTITY_BYTES)
        first = world.next_id
        try:
            return call(session, flat)
        finally:
            for id in takewhile(lambda id: id >= first, reversed(world.rows)):
                row, types = world.rows[id], world.component_types
                keys = (k for k in types if k not in LIGHTWEIGHT and world.get(row, types[k]))
                self._charge(id, {"Entity": ENTITY_BYTES, **dict.fromkeys(keys, COMPONENT_BYTES)})

    def _growth(self, id: int, sizes: Mapping[Hashable, int]) -> int:
        held = self._held.get(id, {})
        return sum(size - held.get(what, 0) for what, size in sizes.items())

    def _check_room(self, more: int) -> None:
        if more > 0 and self._total + more > MAX_HELD_BYTES:
            cause = f"what Lua has made the engine hold would pass {MAX_HELD_BYTES >> 20} MB"
            raise LimitError(cause, "destroy the entities that are no longer needed")

    def _charge(self, id: int, sizes: Mapping[Hashable, int]) -> None:
        if id in self._session.world.rows:
            self._total += self._growth(id, sizes)
            self._held.setdefault(id, {}).update(sizes)

    def _release(self, row: int) -> None:
        self._total -= sum(self._held.pop(self._session.world.ids[row], {}).values())


def _texts(number: int) -> list[tuple[int, str]]:
    """Return the index of each text among a function's flat arguments, and its parameter's name."""
    types, parameters = bridge.argument_types(number), FUNCTIONS[number][1].parameters
    names = ["self"] * (len(types) - len(parameters)) + [it.name for it in parameters]
    letters = [(s, name) for name, t in zip(names, types, strict=True) for s in bridge.layout(t)]
    return [(at, name) for at, (letter, name) in enumerate(letters) if letter == "s"]


def _check_length(most: int, what: str, text: bytes) -> None:
    if len(text) > most:
        raise LimitError(f"a {what} has {len(text):,} bytes; the limit is {most:,}", "shorten it")
