"""Which 2D bodies began and ceased to touch, in the order in which they did."""

import math

from footlight.core.vectors import Vec3
from footlight.physics.dim2.body import Fixture, PymunkBody
from footlight.physics.space import DYNAMIC, TRIGGER, ContactEvent, ContactPoint

Pair = tuple[PymunkBody, PymunkBody]
LAST = math.inf
"""The time of what pymunk finds, which is at the end of a substep."""


def pair(a: PymunkBody, b: PymunkBody) -> Pair:
    return (a, b) if a.row < b.row else (b, a)


def _rows(both: Pair) -> list[int]:
    return sorted([both[0].row, both[1].row])


def to_vec3(vector: complex) -> Vec3:
    return Vec3(vector.real, vector.imag)


class ContactTracker:
    """Merges the contact events of pymunk and the sweeps. Duplicates do no harm."""

    def __init__(self) -> None:
        self.filter_results: dict[Pair, bool] = {}
        """The contact filter's results in this step."""
        self._earlier: dict[Pair, bool] = {}
        """Its results in the last step."""
        self._done: list[ContactEvent] = []
        self._timed: list[tuple[float, PymunkBody, PymunkBody, bool]] = []
        self._unsure: dict[Pair, None] = {}
        """Pairs that have parted, unless they touch at the end of the step."""
        self._impacts: dict[Pair, int] = {}
        """The substep of each pair's last impact in this step."""
        self._substep = 0

    def note(self, time: float, a: PymunkBody, b: PymunkBody, began: bool) -> None:
        self._timed.append((time, a, b, began))

    def begin(self, first: Fixture, second: Fixture, *, filtered: bool) -> None:
        first.begin_overlap(second)
        a, b = first.body, second.body
        undecided = filtered or first.one_way or second.one_way
        if TRIGGER in (kinds := (a.kind, b.kind)) or (DYNAMIC in kinds and not undecided):
            self.note(LAST, a, b, True)

    def separate(self, first: Fixture, second: Fixture) -> None:
        first.end_overlap(second)
        a, b = first.body, second.body
        if TRIGGER not in (a.kind, b.kind):
            self.recheck(a, b)
        elif b not in a.overlaps:
            self.note(LAST, a, b, False)

    def recheck(self, a: PymunkBody, b: PymunkBody) -> None:
        self._unsure[pair(a, b)] = None

    def add_impact(
        self,
        time: float,
        a: PymunkBody,
        b: PymunkBody,
        point: complex,
        normal: complex,
        impulse: float,
    ) -> None:
        """Record a sweep's impact. Each bounce is a contact of its own."""
        bounced = (a.component.bounce or b.component.bounce) and b not in a.overlaps
        if bounced and self._impacts.get(pair(a, b)) != self._substep:
            self.note(time, a, b, False)
        self.add_touch(time, a, b, point, normal, impulse)

    def add_touch(
        self,
        time: float,
        a: PymunkBody,
        b: PymunkBody,
        point: complex,
        normal: complex,
        impulse: float,
    ) -> None:
        """Record a contact for this step, which handlers can read."""
        self.note(time, a, b, True)
        self._impacts[pair(a, b)] = self._substep
        impulse += a.impacts[b].amount if b in a.impacts else 0
        a.impacts[b] = ContactPoint(b.row, to_vec3(point), to_vec3(-normal), impulse)
        b.impacts[a] = ContactPoint(a.row, to_vec3(point), to_vec3(normal), impulse)

    def allows(self, a: PymunkBody, b: PymunkBody) -> bool:
        """Tell whether the contact filter let them collide when it was last asked."""
        both = pair(a, b)
        return self.filter_results.get(both, self._earlier.get(both, True))

    def begin_step(self) -> None:
        for a, b in self._impacts:
            a.impacts.clear()
            b.impacts.clear()
        self._unsure |= dict.fromkeys(self._impacts)
        self._earlier, self.filter_results, self._impacts = self.filter_results, {}, {}

    def end_substep(self) -> None:
        # The order in which pymunk reports partings depends on memory addresses.
        self._timed.sort(key=lambda contact: (contact[0], _rows(contact[1:3])))
        self._done += [contact[1:] for contact in self._timed]
        self._timed, self._substep = [], self._substep + 1

    def take(self) -> list[ContactEvent]:
        """Return the step's contact events, and forget them."""
        done, unsure, self._done, self._unsure = self._done, self._unsure, [], {}
        gone = ((a, b) for a, b in unsure if b not in a.overlaps and (a, b) not in self._impacts)
        return done + [(a, b, False) for a, b in sorted(gone, key=_rows)]
