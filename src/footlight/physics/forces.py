"""Forces that scripts apply frame by frame, delivered evenly over the fixed steps."""

from footlight.core.vectors import Vec3
from footlight.scene.runtime import STEP_SECONDS

ZERO = Vec3()
NONE: tuple[Vec3, ...] = (ZERO, ZERO, ZERO)


class ForceAccumulator:
    """The forces on one body.

    A push that lasts one frame gives exactly its impulse. One that goes on is held through every
    step until the next frame, since steps that alternate between too much and none would make a
    hovering body sink, and break a friction that should hold.
    """

    def __init__(self, applied: tuple[Vec3, ...] = NONE) -> None:
        self.applied = applied
        """By the present frame: a force at the centre of mass, one at the origin, and a torque."""
        self._mean = NONE
        self._seconds = 0.0
        """For how long `_mean` is yet to act."""
        self._frames = 0
        """How many frames in a row have applied anything."""

    @property
    def over(self) -> bool:
        return not (self._frames or self._seconds or any(self.applied))

    def apply(self, force: Vec3, torque: Vec3, *, central: bool) -> None:
        at_center, at_origin, twist = self.applied
        if central:
            self.applied = at_center + force, at_origin, twist + torque
        else:
            self.applied = at_center, at_origin + force, twist + torque

    def end_frame(self, seconds: float) -> None:
        applied, self.applied = self.applied, NONE
        if not seconds:
            return
        self._frames = self._frames + 1 if any(applied) else 0
        if self._frames:
            share = seconds / (self._seconds + seconds)
            (a, b, c), (new_a, new_b, new_c) = self._mean, applied
            self._mean = a + (new_a - a) * share, b + (new_b - b) * share, c + (new_c - c) * share
            self._seconds += seconds

    def take(self) -> tuple[Vec3, ...]:
        """Return what acts in the coming step, in the form of `applied`."""
        if self._frames > 1:
            self._seconds = 0.0
            return self._mean
        seconds = min(self._seconds, STEP_SECONDS)
        self._seconds -= seconds
        return tuple(part * (seconds / STEP_SECONDS) for part in self._mean)
