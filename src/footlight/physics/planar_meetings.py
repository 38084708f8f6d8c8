"""Which 2D bodies began and ceased to touch, in the order in which they did."""

import math
from operator import itemgetter

from footlight.core.vectors import Vec3
from footlight.physics.planar_body import DYNAMIC, TRIGGER, Planar
from footlight.physics.space import Actor, Touch

Pair = tuple[Planar, Planar]
LAST = math.inf
"""The time of what pymunk finds, which is at the end of a substep."""


def pair(a: Planar, b: Planar) -> Pair:
    return (a, b) if a.row < b.row else (b, a)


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

    def begin(self, a: Planar, b: Planar, *, judged: bool) -> None:
        """Two of their parts have come to overlap."""
        a.overlaps[b] = b.overlaps[a] = a.overlaps.get(b, 0) + 1
        if TRIGGER in (kinds := (a.kind, b.kind)) or (DYNAMIC in kinds and not judged):
            self._timed.append((LAST, a, b, True))

    def separate(self, a: Planar, b: Planar) -> None:
        if (count := a.overlaps.pop(b, 0)) > 1:
            a.overlaps[b] = b.overlaps[a] = count - 1
            return
        b.overlaps.pop(a, None)
        if TRIGGER in (a.kind, b.kind):
            self._timed.append((LAST, a, b, False))
        else:
            self._doubtful[pair(a, b)] = None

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
        self._done += [met[1:] for met in sorted(self._timed, key=itemgetter(0))]
        self._timed, self._substep = [], self._substep + 1

    def take(self) -> list[tuple[Actor, Actor, bool]]:
        """Return the step's meetings."""
        done, doubtful, self._done, self._doubtful = self._done, self._doubtful, [], {}
        gone = ((a, b) for a, b in doubtful if b not in a.overlaps and (a, b) not in self._struck)
        return done + [(a, b, False) for a, b in gone]
