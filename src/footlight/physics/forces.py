"""Forces that scripts apply frame by frame, delivered evenly over the fixed steps."""

from footlight.core.vectors import Vec3
from footlight.scene.runtime import STEP_SECONDS

NONE: tuple[Vec3, ...] = (Vec3(), Vec3(), Vec3())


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
        added = (force, Vec3(), torque) if central else (Vec3(), force, torque)
        self.applied = tuple(a + b for a, b in zip(self.applied, added, strict=True))

    def end_frame(self, seconds: float) -> None:
        applied, self.applied = self.applied, NONE
        if not seconds:
            return
        self._frames = self._frames + 1 if any(applied) else 0
        if self._frames:
            share = seconds / (self._seconds + seconds)
            pairs = zip(self._mean, applied, strict=True)
            self._mean = tuple(a + (b - a) * share for a, b in pairs)
            self._seconds += seconds

    def take(self) -> tuple[Vec3, ...]:
        """Return what acts in the coming step, in the form of `applied`."""
        if self._frames > 1:
            self._seconds = 0.0
            return self._mean
        seconds = min(self._seconds, STEP_SECONDS)
        self._seconds -= seconds
        return tuple(part * (seconds / STEP_SECONDS) for part in self._mean)
