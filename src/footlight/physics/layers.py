"""The names of collision layers, and their bits."""

import re
from collections.abc import Iterable

from footlight.core.diagnostics import (
    Diagnostic,
    Diagnostics,
    Location,
    caller,
    closest,
    suggest,
)
from footlight.physics.components import BodyComponent

MAX_LAYERS = 32
EVERY_LAYER = (1 << MAX_LAYERS) - 1
CACHE_SIZE = 256


class Layers:
    """Gives layers their bits, and reports a name that misspells one.

    Layers are not declared, and one whose bodies are yet to come is ordinary. So a name is
    reported only while no body has had it and some body has had one that is nearly the same.
    """

    def __init__(self, report: Diagnostics) -> None:
        self._report = report
        self._bits = {"default": 1}
        self._used = {"default": None}
        self._unknown: dict[str, Location] = {}
        """Where each was first named."""
        self._warnings: dict[str, Diagnostic] = {}
        self._changed = False

    def of_body(self, component: BodyComponent) -> tuple[int, int]:
        """Return the bit of a body's layer, and its collision mask."""
        if component.layer not in self._used:
            self._used[component.layer], self._changed = None, True
            self._unknown.pop(component.layer, None)
            if warning := self._warnings.pop(component.layer, None):
                self._report.retract([warning])
        if not (component.collides_with or component.ignores):
            return self._bit(component.layer, component), EVERY_LAYER
        for name in (*component.collides_with, *component.ignores):
            self._mention(name, component.where)
        only = sum({self._bit(name, component) for name in component.collides_with}) or EVERY_LAYER
        mask = only & ~sum({self._bit(name, component) for name in component.ignores})
        return self._bit(component.layer, component), mask

    def of_query(self, names: Iterable[str]) -> int:
        """Return the bits of these layers; one that no body has had has none."""
        bits = 0
        for name in names:
            if not isinstance(name, str):
                raise ValueError(f"layers needs names, such as 'default', not {name!r}")
            if name not in self._used and name not in self._unknown:
                self._mention(name, caller())
            bits |= self._bits.get(name, 0)
        self.check()
        return bits

    def check(self) -> None:
        """Report misspellings. Call it after a whole batch of bodies has been given its bits."""
        if not self._changed:
            return
        self._changed = False
        for name, where in self._unknown.items():
            if name not in self._warnings and (meant := _misspelt(name, self._used)):
                message, fix = f"no body has the layer {name!r}", f"did you mean {meant!r}?"
                self._warnings[name] = Diagnostic("warning", where, "unknown-layer", message, fix)
                self._report.add(self._warnings[name])

    def _mention(self, name: str, where: Location) -> None:
        new = name not in self._used and name not in self._unknown
        if new and len(self._unknown) < CACHE_SIZE:
            self._unknown[name], self._changed = where, True

    def _bit(self, name: str, component: BodyComponent) -> int:
        if name not in self._bits and len(self._bits) < MAX_LAYERS:
            self._bits[name] = 1 << len(self._bits)
        if name not in self._bits:
            message = f"layer {name!r} is one more than the {MAX_LAYERS} that a scene can have"
            fix = suggest(name, self._bits, "use fewer layers")
            self._report.error(component.where, "limit", message, fix=fix)
        return self._bits.get(name, 1)


def layers_collide(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Tell whether two bodies collide, given each one's layer bit and mask."""
    return bool(one[0] & other[1] and other[0] & one[1])


def _misspelt(name: str, known: Iterable[str]) -> str | None:
    """Return the layer that was probably meant. `team_a` and `team_b` are a series, not typos."""
    singulars = {_singular(other): other for other in known if not _in_series(name, other)}
    match = closest(_singular(name), singulars, cutoff=0.79)
    return None if match is None else singulars[match]


def _singular(name: str) -> str:
    return re.sub("ies$", "y", name)


def _in_series(one: str, other: str) -> bool:
    stems = [re.subn(r"(\d+|[_ -][A-Za-z]|(?<=[a-z])[A-Z])$", "", name) for name in (one, other)]
    return stems[0][0] == stems[1][0]
