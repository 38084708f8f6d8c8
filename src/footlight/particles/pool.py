"""Living particles, as one array with a row for each quantity."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.particles import CURVE_STEPS, Curve
from footlight.core.matrices import Floats

POSITION, VELOCITY, LAUNCH, SIZE = (slice(start, start + 3) for start in range(0, 12, 3))
"""`LAUNCH` holds the first velocity where a curve scales it, apart from what forces add."""
COLOR = slice(12, 16)
ANGLE, SPIN, AGE, LIFETIME, OWNER, EMITTER, TAG = range(16, 23)
"""`OWNER` numbers the use of the effect that a particle belongs to, and `EMITTER` its emitter.
`TAG` is a whole number below `TAGS`, which settles its place between curves."""
ROWS = TAG + 1
TAGS = 1 << 14
MAX_CHANNELS = 32


class Pool:
    def __init__(self) -> None:
        self.count = 0
        self._data = np.empty((ROWS, 0), np.float32)

    @property
    def live(self) -> Floats:
        return self._data[:, : self.count]

    def append(self, count: int) -> Floats:
        """Return zeroed columns for new particles."""
        start, end = self.count, self.count + count
        if end > self._data.shape[1]:
            grown = np.empty((ROWS, end + end // 2), np.float32)
            grown[:, :start] = self.live
            self._data = grown
        self.count = end
        self._data[:, start:end] = 0
        return self._data[:, start:end]

    def counts(self, owners: int) -> list[int]:
        """Return how many particles each of that many owners has."""
        if owners == 1:
            return [self.count]
        counts: list[int] = np.bincount(self.live[OWNER].astype(np.intp), minlength=owners).tolist()
        return counts

    def take(self, owner: int) -> Floats:
        """Remove an owner's particles, and return them."""
        theirs = self.live[OWNER] == owner
        taken = self.live.compress(theirs, axis=1)
        self._drop(theirs)
        return taken

    def age(self, seconds: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Let time pass and drop the dead; return where survivors were moved to, and from."""
        live = self.live
        live[AGE] += seconds
        return self._drop(live[AGE] >= live[LIFETIME])

    def _drop(self, dead: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        live = self.live
        holes = dead.nonzero()[0]
        if not len(holes):
            return holes, holes
        self.count -= len(holes)
        movers = (~dead[self.count :]).nonzero()[0] + self.count
        holes = holes[: len(movers)]
        live[:, holes] = live[:, movers]
        return holes, movers


@cache
def _chances() -> Floats:
    return np.random.default_rng(0).random(TAGS + MAX_CHANNELS, np.float32)


class Lives:
    """Reads curves at the age of each particle. Each `channel` has chances of its own."""

    def __init__(self, live: Floats) -> None:
        self._live = live
        self._steps: NDArray[np.intp] | None = None
        self._tags: NDArray[np.intp] | None = None

    def chance(self, channel: int) -> Floats:
        if self._tags is None:
            self._tags = self._live[TAG].astype(np.intp)
        return _chances()[channel:].take(self._tags)

    def read(self, curve: Curve, channel: int) -> Any:
        """Return an array, or one number if it is the same for all."""
        if curve.constant is not None:
            return curve.constant
        if self._steps is None:
            share = self._live[AGE] / self._live[LIFETIME]
            self._steps = (share * CURVE_STEPS + 0.5).astype(np.intp)
        return look_up(curve, self._steps, lambda: self.chance(channel))


def look_up(curve: Curve, steps: Any, chance: Callable[[], Any]) -> Any:
    """Return a curve's values at times that are counted in `CURVE_STEPS`."""
    if curve.constant is not None:
        return curve.constant
    first, gap = curve.tables
    values = first.take(steps, mode="clip")
    return values if gap is None else values + gap.take(steps, mode="clip") * chance()
