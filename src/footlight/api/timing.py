"""Tweens and timers, for entities, scripts and scenes."""

from collections.abc import Callable
from typing import TypeVar

from footlight.animation.components import TweenComponent
from footlight.animation.easing import EASINGS, Easing
from footlight.animation.schedule import Job, Schedule, Timer
from footlight.animation.tween import Tween
from footlight.core.diagnostics import suggest
from footlight.core.fields import schema_of
from footlight.scene.world import World

J = TypeVar("J", bound=Job)


class Timed:
    """What it starts runs on game time, and ends when its entity is destroyed."""

    __slots__ = ()

    def _home(self) -> tuple[World, int]:
        """Return the world, and the row that owns its tweens and timers."""
        raise NotImplementedError

    def after(self, seconds: float, callback: Callable[[], object]) -> Timer:
        """Call a function once, when so much time has passed."""
        return self._start(Timer(_seconds(seconds), _callable(callback), loop=False))

    def every(self, seconds: float, callback: Callable[[], object]) -> Timer:
        """Call a function each time that so much time has passed."""
        return self._start(Timer(_seconds(seconds), _callable(callback), loop=True))

    def tween(
        self,
        subject: object = None,
        /,
        *,
        seconds: float = 1.0,
        easing: str | Easing = "linear",
        delay: float = 0.0,
        loop: bool = False,
        yoyo: bool = False,
        **values: object,
    ) -> Tween:
        """Move its own attributes, or those of `subject`, to these values.

        With `yoyo` they come back again, which takes as long.
        """
        subject = self if subject is None else subject
        if not values:
            raise TypeError("tween needs something to move, as in tween(y=2, seconds=0.5)")
        for name in values:
            if not hasattr(subject, name):
                known = [*filter(str.islower, dir(subject)), "seconds", "easing", "delay", "loop"]
                fix = suggest(name, known, "name a number, vector or colour that it has")
                raise TypeError(f"{type(subject).__name__} has no {name!r} to tween: {fix}")
        if not callable(easing):
            easing = EASINGS[schema_of(TweenComponent).convert("easing", easing)]
        timing = _seconds(seconds), easing, _seconds(delay), loop, yoyo
        return self._start(Tween(subject, values, *timing))

    def _start(self, job: J) -> J:
        world, row = self._home()
        id = world.ids[row]

        def add() -> None:
            world.events.scene_loaded.remove(job)
            if job.active and (not row or id in world.rows):
                world.system(Schedule).add(job, row)

        if Schedule in world.systems:
            add()
        else:
            world.events.scene_loaded.add(add, job)
        return job


def _seconds(value: float) -> float:
    if isinstance(value, bool) or not hasattr(value, "__float__") or not 0 <= value < float("inf"):
        raise ValueError(f"a time needs seconds from 0 up, not {value!r}")
    return float(value)


def _callable(callback: Callable[[], object]) -> Callable[[], object]:
    if not callable(callback):
        raise TypeError(f"a timer needs a function, not {callback!r}: leave out the () after it")
    return callback
