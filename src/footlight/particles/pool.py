"""Live particles, as one array with a row for each quantity."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.particles import CURVE_STEPS, Curve
from footlight.core.matrices import Floats, Matrix

POSITION, VELOCITY, LAUNCH, SIZE = (slice(start, start + 3) for start in range(0, 12, 3))
"""`LAUNCH` is the start velocity, kept apart from `VELOCITY` if a speed curve scales it."""
COLOR = slice(12, 16)
ANGLE, SPIN, AGE, LIFETIME, OWNER, EMITTER, SEED = range(16, 23)
"""`OWNER` numbers the effect instance that a particle belongs to, and `EMITTER` its emitter.
`SEED` is an integer below `SEED_COUNT`, which selects its random values between two curves."""
ANCHOR = slice(SEED + 1, SEED + 4)
"""What `POSITION` is relative to: about where the particle was born. Small steps are thus added to
a small number, which keeps them however far the particle is from the origin or from its emitter."""
ROWS = ANCHOR.stop
SEED_COUNT = 1 << 14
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
        owned = self.live[OWNER] == owner
        taken = self.live.compress(owned, axis=1)
        self._drop(owned)
        return taken

    def age(self, seconds: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Age particles and remove dead ones; return the indices that others moved to, and from."""
        live = self.live
        live[AGE] += seconds
        return self._drop(live[AGE] >= live[LIFETIME])

    def _drop(self, dead: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        live = self.live
        holes = dead.nonzero()[0]
        if not len(holes):
            return holes, holes
        self.count -= len(holes)
        moved = (~dead[self.count :]).nonzero()[0] + self.count
        holes = holes[: len(moved)]
        live[:, holes] = live[:, moved]
        return holes, moved


def positions(live: Floats) -> Matrix:
    """Return where particles are in their simulation space, in double precision."""
    return np.asarray(live[ANCHOR].astype(float) + live[POSITION])


def set_positions(live: Floats, points: Matrix) -> None:
    """Put particles at points of their simulation space, and anchor them there."""
    live[ANCHOR] = points
    live[POSITION] = points - live[ANCHOR]


@cache
def _random_table() -> Floats:
    return np.random.default_rng(0).random(SEED_COUNT + MAX_CHANNELS, np.float32)


class CurveSampler:
    """Samples curves at each particle's age. Each `channel` has its own random values."""

    def __init__(self, live: Floats) -> None:
        self._live = live
        self._steps: dict[float | None, NDArray[np.intp]] = {}
        self._tags: NDArray[np.intp] | None = None

    def random_values(self, channel: int) -> Floats:
        if self._tags is None:
            self._tags = self._live[SEED].astype(np.intp)
        return _random_table()[channel:].take(self._tags)

    def sample(self, curve: Curve, channel: int) -> Any:
        """Return an array, or one number if it is the same for all."""
        if curve.constant is not None:
            return curve.constant
        if (steps := self._steps.get(curve.seconds)) is None:
            normalised_age = self._live[AGE] / (curve.seconds or self._live[LIFETIME])
            steps = (normalised_age * CURVE_STEPS + 0.5).astype(np.intp)
            self._steps[curve.seconds] = steps
        return sample_curve(curve, steps, lambda: self.random_values(channel))


def sample_curve(curve: Curve, steps: Any, random_values: Callable[[], Any]) -> Any:
    """Return a curve's values at times that are counted in `CURVE_STEPS`."""
    if curve.constant is not None:
        return curve.constant
    first, gap = curve.tables
    values = first.take(steps, mode="clip")
    return values if gap is None else values + gap.take(steps, mode="clip") * random_values()
