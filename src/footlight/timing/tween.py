"""Tweens: attributes that move to new values over time."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, Self

from footlight.core._native import Handle
from footlight.core.handles import key_of
from footlight.core.vectors import Color, Quat, Vec3
from footlight.timing.easing import EASINGS, Easing
from footlight.timing.scheduler import NEARLY, Job, Scheduler

_TWEENABLE = float, Vec3, tuple, Real
"""Real is slow to test for, and so comes last."""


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
        unscaled: bool = False,
    ) -> None:
        ends = {name: _as_stored(target, name, value) for name, value in values.items()}
        timing = {"seconds": seconds, "easing": easing, "delay": delay, "loop": loop, "yoyo": yoyo}
        self.define({"target": target, "to": ends, "then": (), "unscaled": unscaled, **timing})

    def definition(self) -> dict[str, Any]:
        easing = next((name for name, it in EASINGS.items() if it is self._easing), self._easing)
        timing = {"seconds": self.seconds, "delay": self.delay, "easing": easing}
        course = {"to": self._ends, "loop": self._loop, "yoyo": self._yoyo, "then": self._callbacks}
        return {"target": self._target, "unscaled": self.unscaled} | timing | course

    def define(self, definition: Mapping[str, Any]) -> None:
        super().__init__(float(definition["delay"]), bool(definition.get("unscaled")))
        self._target = target = definition["target"]
        # An entity may have several wrappers.
        self._identity = ("entity", key_of(target)) if isinstance(target, Handle) else id(target)
        self._ends: dict[str, Any] = dict(definition["to"])
        self._starts: dict[str, Any] | None = None
        easing = definition["easing"]
        self._easing: Easing = easing if callable(easing) else EASINGS[easing]
        self.seconds = float(definition["seconds"])
        self._loop, self._yoyo = bool(definition["loop"]), bool(definition["yoyo"])
        self._began: float | None = None
        self._arriving = False
        self._callbacks: list[Callable[[], object]] = list(definition["then"])

    def progress(self) -> dict[str, Any]:
        if self.scheduler is None or self._began is None or self._starts is None:
            return super().progress()
        return super().progress() | {
            "due": self.scheduler.seconds_to(self._began),
            "from": self._starts,
        }

    def postpone(self, seconds: float) -> None:
        super().postpone(seconds)
        if self._began is not None:
            self._began += seconds

    def resume(self, scheduler: Scheduler, owner: int, progress: Mapping[str, Any]) -> None:
        starts = {name: progress["from"][name] for name in progress.get("from", ())}
        super().resume(scheduler, owner, progress)
        if starts := {name: start for name, start in starts.items() if name in self._ends}:
            self._began, self._starts = self.due, starts
            self._claim(scheduler)

    def then(self, callback: Callable[[], object]) -> Self:
        """Have a function called when it arrives, unless it is cancelled first."""
        if self.active:
            self._callbacks.append(callback)
        return self

    def cancel(self) -> None:
        if self.scheduler is not None:
            for name in self._starts or ():
                del self.scheduler.claims[self._identity, name]
        super().cancel()

    def run(self, scheduler: Scheduler, due: float) -> None:
        if isinstance(self._target, Handle) and not self._target.alive:
            self.cancel()
            return
        if self._began is None:
            self._began = due
        end = self._began + self.seconds * (2 if self._yoyo else 1)
        goes_on = scheduler.now + NEARLY < end or bool(self._loop and self.seconds)
        if not scheduler.call(self._move):
            self.cancel()
        elif goes_on or self.held_since is not None:
            scheduler.next_frame(self, due)
        elif not self._arriving:
            # It arrives at its own moment, in order with the frame's other jobs.
            self._arriving = True
            scheduler.at(self, end)
        elif self.active:
            self.cancel()
            for callback in self._callbacks:
                scheduler.call(callback)

    def _move(self) -> None:
        assert self.scheduler is not None
        self.apply(self.scheduler, self.progress_at(self.scheduler.now))

    def progress_at(self, time: float) -> float:
        if not self.seconds:
            return 0.0 if self._yoyo else 1.0
        laps, legs = (time - (self._began or 0) + NEARLY) / self.seconds, 2 if self._yoyo else 1
        arrived = laps >= legs and not self._loop
        phase = legs if arrived else laps % legs - NEARLY / self.seconds
        return 0.0 if phase < 0 else phase if phase <= 1 else 2 - phase

    def apply(self, scheduler: Scheduler, progress: float, only: str = "") -> None:
        if self._starts is None:
            for name in self._ends:  # Start from where a rival was when this one began.
                rival = scheduler.claims.get((self._identity, name))
                if (
                    isinstance(rival, Tween)
                    and rival.scheduler is scheduler
                    and rival.held_since is None
                ):
                    rival.apply(scheduler, rival.progress_at(self._began or 0), name)
            self._starts = {name: getattr(self._target, name) for name in self._ends}
            self._claim(scheduler)
        share = progress if progress in (0, 1) else self._easing(progress)
        for name, start in self._starts.items():
            if only and name != only:
                continue
            try:
                setattr(self._target, name, _between(start, self._ends[name], share))
            except ValueError:
                if 0 <= share <= 1:
                    raise
                # The easing overshoots the field's range.
                setattr(self._target, name, start if share < 0 else self._ends[name])

    def _claim(self, scheduler: Scheduler) -> None:
        for name in self._starts or ():
            if isinstance(rival := scheduler.claims.get((self._identity, name)), Tween):
                rival.give_up(name)
            scheduler.claims[self._identity, name] = self

    def give_up(self, name: str) -> None:
        self._starts = {key: start for key, start in (self._starts or {}).items() if key != name}
        if not self._starts:
            self.cancel()


def _as_stored(target: object, name: str, value: object) -> Any:
    """Return the value as the attribute would hold it, which checks it and reads `"#f80"`."""
    before = getattr(target, name)
    if isinstance(before, bool) or not isinstance(before, _TWEENABLE):
        raise TypeError(f"{name} is {before!r}; only numbers, vectors and colours can be tweened")
    setattr(target, name, float(value) if isinstance(value, (int, float, Real)) else value)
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
    if type(start) is float and type(end) is float:
        return start + (end - start) * share
    if type(start) is Vec3 or (type(start) is Color and type(end) is Color):
        return start.lerp(end, share)
    if isinstance(start, Quat):
        return start.slerp(Quat(*end), share)
    if isinstance(start, tuple):
        parts = (a + (b - a) * share for a, b in zip(start, end, strict=True))
        return getattr(start, "_make", tuple)(parts)
    value = start + (end - start) * share
    return round(value) if isinstance(end, int) else value
