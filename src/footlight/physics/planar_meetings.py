"""Which 2D bodies began and ceased to touch, in the order in which they did."""

import math

from footlight.core.vectors import Vec3
from footlight.physics.planar_body import DYNAMIC, TRIGGER, Part, Planar
from footlight.physics.space import Actor, Touch

Pair = tuple[Planar, Planar]
LAST = math.inf
"""The time of what pymunk finds, which is at the end of a substep."""


def pair(a: Planar, b: Planar) -> Pair:
    return (a, b) if a.row < b.row else (b, a)


def _rows(both: Pair) -> list[int]:
    return sorted([both[0].row, both[1].row])


def spatial(vector: complex) -> Vec3:
    return Vec3(vector.real, vector.imag)


class Meetings:
    """Joins what pymunk and the sweeps find. Saying twice that a pair touches does no harm."""

    def __init__(self) -> None:
        self.verdicts: dict[Pair, bool] = {}
        """What the contact filter has said in this step."""
        self._earlier: dict[Pair, bool] = {}
        """What it said in the last."""
        self._done: list[tuple[Actor, Actor, bool]] = []
        self._timed: list[tuple[float, Planar, Planar, bool]] = []
        self._doubtful: dict[Pair, None] = {}
        """Pairs that have parted, unless they touch at the end of the step."""
        self._struck: dict[Pair, int] = {}
        """The substep of each pair's last impact in this step."""
        self._substep = 0

    def note(self, time: float, a: Planar, b: Planar, began: bool) -> None:
        self._timed.append((time, a, b, began))

    def begin(self, first: Part, second: Part, *, judged: bool) -> None:
        first.meet(second)
        a, b = first.actor, second.actor
        if TRIGGER in (kinds := (a.kind, b.kind)) or (DYNAMIC in kinds and not judged):
            self.note(LAST, a, b, True)

    def separate(self, first: Part, second: Part) -> None:
        first.leave(second)
        a, b = first.actor, second.actor
        if TRIGGER not in (a.kind, b.kind):
            self.doubt(a, b)
        elif b not in a.overlaps:
            self.note(LAST, a, b, False)

    def doubt(self, a: Planar, b: Planar) -> None:
        self._doubtful[pair(a, b)] = None

    def strike(
        self, time: float, a: Planar, b: Planar, point: complex, normal: complex, impulse: float
    ) -> None:
        """A sweep has run them together. They touch for this step, so that handlers can ask how."""
        both = pair(a, b)
        bounced = (a.body.bounce or b.body.bounce) and b not in a.overlaps
        if bounced and self._struck.get(both) != self._substep:
            self.note(time, a, b, False)
        self.note(time, a, b, True)
        self._struck[both] = self._substep
        impulse += a.impacts[b].amount if b in a.impacts else 0
        a.impacts[b] = Touch(b.row, spatial(point), spatial(-normal), impulse)
        b.impacts[a] = Touch(a.row, spatial(point), spatial(normal), impulse)

    def allows(self, a: Planar, b: Planar) -> bool:
        """Tell whether the contact filter let them collide when it was last asked."""
        both = pair(a, b)
        return self.verdicts.get(both, self._earlier.get(both, True))

    def begin_step(self) -> None:
        for a, b in self._struck:
            a.impacts.clear()
            b.impacts.clear()
        self._doubtful |= dict.fromkeys(self._struck)
        self._earlier, self.verdicts, self._struck = self.verdicts, {}, {}

    def end_substep(self) -> None:
        # The order in which pymunk reports partings depends on memory addresses.
        self._timed.sort(key=lambda met: (met[0], _rows(met[1:3])))
        self._done += [met[1:] for met in self._timed]
        self._timed, self._substep = [], self._substep + 1

    def take(self) -> list[tuple[Actor, Actor, bool]]:
        """Return the step's meetings."""
        done, doubtful, self._done, self._doubtful = self._done, self._doubtful, [], {}
        gone = ((a, b) for a, b in doubtful if b not in a.overlaps and (a, b) not in self._struck)
        return done + [(a, b, False) for a, b in sorted(gone, key=_rows)]
