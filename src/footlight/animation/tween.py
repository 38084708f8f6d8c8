"""Tweens: attributes that move to new values over time."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, Self

from footlight.animation.easing import Easing
from footlight.animation.schedule import NEARLY, Job, Schedule
from footlight.core._native import Handle
from footlight.core.vectors import Quat, Vec3


class Tween(Job):
    """Starts from the values that it finds when its delay is over.

    It takes each attribute from any tween that is moving it; one left with none is cancelled.
    """

    def __init__(
        self,
        target: object,
        values: Mapping[str, object],
        seconds: float,
        easing: Easing,
        delay: float = 0.0,
        loop: bool = False,
        yoyo: bool = False,
    ) -> None:
        super().__init__(delay)
        self._target = target
        # An entity may have several wrappers.
        self._identity = ("entity", target._key) if isinstance(target, Handle) else id(target)
        self._ends = {name: _as_stored(target, name, value) for name, value in values.items()}
        self._starts: dict[str, Any] | None = None
        self._seconds, self._easing, self._loop, self._yoyo = seconds, easing, loop, yoyo
        self._callbacks: list[Callable[[], object]] = []

    def then(self, callback: Callable[[], object]) -> Self:
        """Have a function called when it arrives, unless it is cancelled first."""
        self._callbacks.append(callback)
        return self

    def cancel(self) -> None:
        if self._schedule is not None:
            for name in self._starts or ():
                del self._schedule.claims[self._identity, name]
        super().cancel()

    def _run(self, schedule: Schedule, due: float) -> None:
        if isinstance(self._target, Handle) and not self._target.alive:
            self.cancel()
            return
        laps = (schedule.now - due + NEARLY) / self._seconds if self._seconds else 2.0
        legs = 2 if self._yoyo else 1
        arrived = laps >= legs and not (self._loop and self._seconds)
        phase = legs if arrived else max(laps % legs - NEARLY / self._seconds, 0.0)
        if not schedule.call(lambda: self._show(schedule, min(phase, 2 - phase))):
            self.cancel()
        elif not arrived:
            schedule.next_frame(self, due)
        elif self.active:
            self.cancel()
            for callback in self._callbacks:
                schedule.call(callback)

    def _show(self, schedule: Schedule, progress: float) -> None:
        if self._starts is None:
            self._starts = {name: getattr(self._target, name) for name in self._ends}
            for name in self._starts:
                if isinstance(rival := schedule.claims.get((self._identity, name)), Tween):
                    rival._give_up(name)
                schedule.claims[self._identity, name] = self
        share = progress if progress in (0, 1) else self._easing(progress)
        for name, start in self._starts.items():
            try:
                setattr(self._target, name, _between(start, self._ends[name], share))
            except ValueError:
                if 0 <= share <= 1:
                    raise
                # The easing overshoots the field's range.
                setattr(self._target, name, start if share < 0 else self._ends[name])

    def _give_up(self, name: str) -> None:
        self._starts = {key: start for key, start in (self._starts or {}).items() if key != name}
        if not self._starts:
            self.cancel()


def _as_stored(target: object, name: str, value: object) -> Any:
    """Return the value as the attribute would hold it, which checks it and reads `"#f80"`."""
    before = getattr(target, name)
    if isinstance(before, bool) or not isinstance(before, Real | tuple | Vec3):
        raise TypeError(f"{name} is {before!r}; only numbers, vectors and colours can be tweened")
    setattr(target, name, float(value) if isinstance(value, Real) else value)
    stored = getattr(target, name)
    setattr(target, name, before)
    try:
        _between(before, stored, 0.5)
    except (TypeError, ValueError):
        raise TypeError(f"{name} is {before!r}, and cannot be tweened to {value!r}") from None
    return stored


def _between(start: Any, end: Any, share: float) -> Any:
    if share in (0, 1):
        return end if share else start
    if isinstance(start, Vec3):
        return start.lerp(end, share)
    if isinstance(start, Quat):
        return start.slerp(Quat(*end), share)
    if isinstance(start, tuple):
        parts = (a + (b - a) * share for a, b in zip(start, end, strict=True))
        return getattr(start, "_make", tuple)(parts)
    value = start + (end - start) * share
    return round(value) if isinstance(end, int) else value
