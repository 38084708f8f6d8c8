"""Limits on what Lua makes the engine hold or write, which Lua's own memory does not count."""

from collections.abc import Callable, Hashable
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

from footlight.api.entity import EntityHandle
from footlight.particles.component import ParticlesComponent
from footlight.physics.components import Body, Body2D
from footlight.scripting.doriax import bridge
from footlight.scripting.doriax.bridge import Flat
from footlight.scripting.doriax.effects import particle_count, point_count
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.table import FUNCTIONS
from footlight.scripting.faults import LimitError
from footlight.ui.components import ELEMENTS
from footlight.ui.typesetting import MAX_CHARACTERS

MAX_HELD_BYTES = 256 << 20
MAX_NAME_BYTES = 1000
MAX_TEXT_BYTES = 4 << 20
MAX_NAMES = 10_000
MAX_PRINTED_BYTES = 1 << 20
"""In one frame."""
MAX_SHAPES = 256
MAX_CELLS = 10_000

# Estimates, so that a script is refused at the same call on every machine.
ENTITY_BYTES = 2000
COMPONENT_BYTES = 4000
SHAPE_BYTES = 1000
POINT_BYTES = 400
PARTICLE_BYTES = 200
GLYPH_BYTES = 200
CELL_BYTES = 40
MORPH_BYTES = 200

_HEAVY = (Body, Body2D, ParticlesComponent, *ELEMENTS)
"""The components that take more than `ENTITY_BYTES` allows for."""
_TEXTS = ("text", "label", "value", "fallback")
"""The parameters that are prose. All others name something."""
_NOT_ASSETS = ("Scene", "EntityHandle", "UserSettings")
"""The classes whose names are forgotten with their entity. The library remembers any others."""

_Cost = Callable[[Session, Flat], tuple[Hashable, int]]
"""Given a call's arguments, names what its entity will hold afterwards, and gives the bytes."""


def _shapes(s: Session, flat: Flat) -> tuple[Hashable, int]:
    body = s.wrap(flat[0], EntityHandle).get(Body)
    if (count := 1 + (len(body.shapes) if body else 0)) > MAX_SHAPES:
        raise LimitError(f"a body would have more than {MAX_SHAPES} shapes", "use several bodies")
    return "shapes", count * SHAPE_BYTES


def _points(more: int) -> _Cost:
    return lambda s, flat: ("points", max(point_count(s, flat[0]) + more, 0) * POINT_BYTES)


def _particles(s: Session, flat: Flat) -> tuple[Hashable, int]:
    return "particles", particle_count(s, flat[0], flat[1]) * PARTICLE_BYTES


def _cells(s: Session, flat: Flat) -> tuple[Hashable, int]:
    if not (count := abs(flat[2] - flat[1]) + 1) <= MAX_CELLS:
        raise LimitError(f"an animation has more than {MAX_CELLS:,} cells", "name fewer")
    return "cells", int(count) * CELL_BYTES


def _glyphs(s: Session, flat: Flat) -> tuple[Hashable, int]:
    return "text", len(flat[1]) + min(len(flat[1]), MAX_CHARACTERS) * GLYPH_BYTES


def _name(s: Session, flat: Flat) -> tuple[Hashable, int]:
    return "name", len(flat[1])


_COSTS: dict[str, _Cost] = {
    "Scene.setEntityName": _name,
    "EntityHandle.setName": _name,
    "Text.setText": _glyphs,
    "Button.setLabel": _glyphs,
    "Sprite.startAnimation": _cells,
    "Points.addPoint": _points(1),
    "Points.removePoint": _points(-1),
    "Points.clearPoints": lambda s, flat: ("points", 0),
    "Particles.burst": _particles,
    "Particles.setRate": _particles,
    "Model.setMorphWeight": lambda s, flat: (("morph", flat[1]), MORPH_BYTES + len(flat[1])),
    **{f"Body3D.create{word}Shape": _shapes for word in ("Box", "Sphere", "Capsule", "Cylinder")},
}


class _Rule(NamedTuple):
    texts: tuple[tuple[int, str], ...]
    """The index of each text among the flat arguments, and its parameter's name."""
    cost: _Cost | None
    creates: bool


@cache
def _rule(number: int) -> _Rule | None:
    kind, function = FUNCTIONS[number]
    types = bridge.argument_types(number)
    names = ["self"] * (len(types) - len(function.parameters))
    names += [parameter.name for parameter in function.parameters]
    letters = [(s, name) for name, t in zip(names, types, strict=True) for s in bridge.layout(t)]
    texts = tuple((at, name) for at, (letter, name) in enumerate(letters) if letter == "s")
    cost = _COSTS.get(f"{kind.name}.{function.name}")
    changes = not (function.static or function.name.startswith(("get", "is")))
    if cost is None and changes and kind.name in ("Body3D", "Body2D"):
        cost = lambda s, flat: (kind.needs[0], COMPONENT_BYTES)  # noqa: E731
    creates = function.name in ("createEntity", "createBundle", "addChildScene") or (
        function.name == "new" and kind.kind == "handle"
    )
    return _Rule(texts, cost, creates) if texts or cost or creates else None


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

    def call(self, number: int, flat: Flat) -> Flat:
        """Call a function of the API, and count what that makes the engine hold."""
        session = self._session
        if (rule := _rule(number)) is None:
            return bridge.call(session, number, flat)
        kind = FUNCTIONS[number][0].name
        for at, parameter in rule.texts:
            if kind == "Log":
                self.count_output(flat[at])
            elif parameter in _TEXTS:
                _check_length(flat[at], MAX_TEXT_BYTES, "text")
            elif kind in _NOT_ASSETS:
                _check_length(flat[at], MAX_NAME_BYTES, "name")
            else:
                self.count_name(flat[at])
        if rule.creates:
            return self._create(number, flat)
        if rule.cost is None:
            return bridge.call(session, number, flat)
        id, (what, size) = flat[0], rule.cost(session, flat)
        self._check_room(size - self._size(id, what))
        results = bridge.call(session, number, flat)
        self._charge(id, what, size)
        return results

    def count_text(self, id: int, what: Hashable, text: bytes) -> None:
        """Count a text that the engine will keep a copy of for an entity."""
        _check_length(text, MAX_TEXT_BYTES, "text")
        self._check_room(len(text) - self._size(id, what))
        self._charge(id, what, len(text))

    def count_name(self, name: bytes) -> None:
        """Count a name that the library will remember having looked for."""
        _check_length(name, MAX_NAME_BYTES, "name")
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

    def _create(self, number: int, flat: Flat) -> Flat:
        world = self._session.world
        self._check_room(ENTITY_BYTES)
        first = world.next_id
        try:
            return bridge.call(self._session, number, flat)
        finally:
            for id in takewhile(lambda id: id >= first, reversed(world.rows)):
                self._charge(id, "entity", ENTITY_BYTES)
                for component in _HEAVY:
                    if world.get(world.rows[id], component) is not None:
                        self._charge(id, component, COMPONENT_BYTES)

    def _size(self, id: int, what: Hashable) -> int:
        return self._held.get(id, {}).get(what, 0)

    def _check_room(self, more: int) -> None:
        if more > 0 and self._total + more > MAX_HELD_BYTES:
            cause = f"what Lua has made the engine hold would pass {MAX_HELD_BYTES >> 20} MB"
            raise LimitError(cause, "destroy the entities that are no longer needed")

    def _charge(self, id: int, what: Hashable, size: int) -> None:
        if id in self._session.world.rows:
            self._total += size - self._size(id, what)
            self._held.setdefault(id, {})[what] = size

    def _release(self, row: int) -> None:
        self._total -= sum(self._held.pop(self._session.world.ids[row], {}).values())


def _check_length(text: Any, most: int, what: str) -> None:
    if len(text) > most:
        raise LimitError(f"a {what} has {len(text):,} bytes; the limit is {most:,}", "shorten it")
