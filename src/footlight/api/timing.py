"""Tweens, timers, tasks and subscriptions, for entities, scripts and scenes."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from inspect import CO_VARARGS, iscoroutine, iscoroutinefunction, ismethod
from typing import Any, TypeVar

from footlight.core.diagnostics import suggest
from footlight.core.events import Event
from footlight.core.kinds import Choice, ValidationError
from footlight.scene.world import World
from footlight.timing.easing import EASINGS, Easing
from footlight.timing.scheduler import Job, Scheduler, Timer
from footlight.timing.tasks import Subscription, Task
from footlight.timing.tween import Tween

J = TypeVar("J", bound=Job)


@dataclass(frozen=True, eq=False)
class Callback:
    """Gives a function no more arguments than it takes, and runs an `async` one as a task."""

    call: Callable[..., Any]
    takes: int | None
    owner: "JobOwner"

    def __call__(self, *arguments: object) -> None:
        callback = self.call
        if iscoroutine(begun := callback(*arguments[: self.takes])):
            self.owner.start_task(begun)


class JobOwner:
    """What it starts waits while its entity is disabled, and ends when that is destroyed."""

    __slots__ = ()

    def __entity_row__(self) -> tuple[World, int]:
        """Return the world, and the row that owns its tweens and timers."""
        raise NotImplementedError

    def after(
        self, seconds: float, callback: Callable[[], object], *, unscaled: bool = False
    ) -> Timer:
        """Call a function once, when so much time has passed: with `unscaled`, real time."""
        return self._start(Timer(_seconds(seconds), self._runnable(callback), False, unscaled))

    def every(
        self, seconds: float, callback: Callable[[], object], *, unscaled: bool = False
    ) -> Timer:
        """Call a function each time that so much time has passed: with `unscaled`, real time."""
        return self._start(Timer(_seconds(seconds), self._runnable(callback), True, unscaled))

    def listen(self, event: Event[...], callback: Callable[..., object]) -> Job:
        """Call a function at each call of an event, such as `button.event("click")`."""
        if not isinstance(event, Event):
            raise TypeError(f'listen needs an event, such as entity.event("click"), not {event!r}')
        return self._start(Subscription(event, self._runnable(callback, bare=False))).begin()

    def start_task(self, coroutine: Coroutine[Any, Any, object]) -> Task:
        """Run `self.some_async_method()` beside the handlers, until it or its owner ends."""
        if not iscoroutine(coroutine):
            raise TypeError(f"start_task needs a call of an async function, not {coroutine!r}")
        task = self._start(Task(coroutine))
        task.begin()
        return task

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
        unscaled: bool = False,
        **values: object,
    ) -> Tween:
        """Move its own attributes, or those of `subject`, to these values.

        With `yoyo` they come back again, which takes as long. With `unscaled` it ignores the
        scene's `time_scale` and `paused`.
        """
        subject = self if subject is None else subject
        if not values:
            raise TypeError("tween needs something to move, as in tween(y=2, seconds=0.5)")
        for name in values:
            if not hasattr(subject, name):
                known = [*filter(str.islower, dir(subject)), "seconds", "easing", "delay", "loop"]
                meant = {"duration": "seconds", "time": "seconds", "ease": "easing"}.get(name, name)
                fix = suggest(meant, known, "name a number, vector or colour that it has")
                raise TypeError(f"{type(subject).__name__} has no {name!r} to tween: {fix}")
        if not callable(easing):
            easing = _easing(easing)
        timing = _seconds(seconds), easing, _seconds(delay), loop, yoyo, unscaled
        return self._start(Tween(subject, values, *timing))

    def _runnable(self, callback: Callable[..., Any], bare: bool = True) -> Callable[..., object]:
        """Check a callback, and have an `async` one run as a task."""
        if not callable(callback):
            raise TypeError(f"this needs a function, not {callback!r}: leave out the () after it")
        optional = getattr(getattr(callback, "func", callback), "__defaults__", None) or ()
        if bare and (arity(callback) or 0) > len(optional):
            raise TypeError("a timer gives its function no arguments: write `lambda: f(...)`")
        adapted = iscoroutinefunction(callback) or not bare
        return Callback(callback, arity(callback), self) if adapted else callback

    def _start(self, job: J) -> J:
        world, row = self.__entity_row__()
        if Scheduler in world.systems:
            if job.active:
                world.system(Scheduler).add(job, row)
            return job
        id = world.ids[row]

        def add() -> None:
            world.events.scene_loaded.remove(job)
            if job.active and (not row or id in world.rows):
                world.system(Scheduler).add(job, row)

        world.events.scene_loaded.add(add, job)
        return job


def _easing(name: str) -> Easing:
    if isinstance(name, str) and name in EASINGS:
        return EASINGS[name]
    try:
        easing: Easing = Choice(EASINGS).convert(name)
    except ValidationError as invalid:
        raise invalid.in_python("easing") from None
    return easing


def _seconds(value: float) -> float:
    if isinstance(value, bool) or not hasattr(value, "__float__") or not 0 <= value < float("inf"):
        raise ValueError(f"a time needs seconds from 0 up, not {value!r}")
    return float(value)


def arity(function: object) -> int | None:
    """Return how many arguments a function takes, where that is plain to see and limited."""
    if isinstance(function, partial):
        if not hasattr(function.func, "__code__") or (count := arity(function.func)) is None:
            return None
        left = function.func.__code__.co_varnames[ismethod(function.func) :][
            len(function.args) : count
        ]
        return next((at for at, name in enumerate(left) if name in function.keywords), len(left))
    code = getattr(function, "__code__", None)
    if code is None or code.co_flags & CO_VARARGS:
        return None
    return int(code.co_argcount) - ismethod(function)
