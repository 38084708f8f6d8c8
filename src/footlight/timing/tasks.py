"""`async` handlers, and what they can wait for."""

import math
from collections.abc import Callable, Coroutine, Generator, Mapping
from dataclasses import dataclass
from inspect import CORO_CREATED, getcoroutinestate
from typing import Any, Self

from footlight.core.events import Event
from footlight.scene.runtime import Runtime
from footlight.timing.scheduler import NEARLY, Job, Scheduler


@dataclass(frozen=True, slots=True)
class Wait:
    """Ends in the first later frame by which `seconds` have passed and `condition` holds."""

    seconds: float = 0.0
    condition: Callable[[], object] | None = None
    unscaled: bool = False
    result: Callable[[], object] | None = None
    """Gives the value of the `await`, also in a saved game that has been loaded."""

    def __await__(self) -> Generator["Wait", None, None]:
        if self.condition is None or not self.condition():
            yield self


_NEXT_FRAME = Wait()


def wait(seconds: float, *, unscaled: bool = False) -> Wait:
    """`await fl.wait(0.5)` goes on when so much game time has passed, or `unscaled` real time."""
    if not hasattr(seconds, "__float__") or not 0 <= seconds < math.inf:
        raise ValueError(f"wait needs seconds from 0 up, not {seconds!r}")
    return Wait(float(seconds), None, unscaled)


def next_frame() -> Wait:
    """`await fl.next_frame()` goes on one frame later."""
    return _NEXT_FRAME


def until(condition: Callable[[], object]) -> Wait:
    """`await fl.until(lambda: door.open)` goes on as soon as the function returns true."""
    if not callable(condition):
        raise TypeError(f"until needs a function, not {condition!r}: write `lambda:` before it")
    return Wait(condition=condition)


class Subscription(Job):
    """A callback's place in an event, until it is cancelled."""

    def __init__(self, event: Event[...], callback: Callable[..., object]) -> None:
        super().__init__(0.0)
        self._event, self._callback = event, callback

    def begin(self) -> Self:
        self._event.add(self._callback, self)
        return self

    def definition(self) -> dict[str, Any]:
        return {"call": self._callback, "event": self._event}

    def define(self, definition: Mapping[str, Any]) -> None:
        Subscription.__init__(self, definition["event"], definition["call"])

    def resume(self, scheduler: Scheduler, owner: int, progress: Mapping[str, Any]) -> None:
        self.begin()
        scheduler.own(self, owner)
        if progress.get("held"):
            self.hold()

    def hold(self) -> None:
        super().hold()
        self._event.suspend(self, True)

    def release(self) -> None:
        super().release()
        self._event.suspend(self, False)

    def cancel(self) -> None:
        if self.active:
            super().cancel()
            self._event.remove(self)

    def run(self, scheduler: Scheduler, due: float) -> None:
        """Only its event calls it."""


class Task(Job):
    """A running coroutine. `cancel` ends it where it waits, and its `finally` blocks run."""

    def __init__(self, coroutine: Coroutine[Any, Any, object]) -> None:
        super().__init__(0.0)
        self._coroutine = coroutine
        self._awaited: Wait | Job | Event[...] | None = None
        self._since = 0.0
        """The time that its wait counts from."""
        self._began_in = (-1, 0.0)
        """The frame in which it began to wait, and the real time."""
        self._late = 0.0
        """How long ago the wait that it is going on from fell due."""
        self._queued = True
        self._stepping = False

    def definition(self) -> dict[str, Any]:
        """One that is running, and so is saving the game itself, goes on in the next frame."""
        awaited = Wait() if self._awaited is None else self._awaited
        return {"call": self._coroutine, "awaits": awaited, "since": self._since}

    def define(self, definition: Mapping[str, Any]) -> None:
        """Its coroutine has yet to be run up to the `await` at which it was saved."""
        Task.__init__(self, definition["call"])
        self._awaited, self._since = definition["awaits"], float(definition["since"])

    def resume(self, scheduler: Scheduler, owner: int, progress: Mapping[str, Any]) -> None:
        if getcoroutinestate(self._coroutine) == CORO_CREATED:
            self._coroutine.send(None)
        if not _is_awaitable(self._awaited):
            raise ValueError("what it waits for is damaged")
        if isinstance(self._awaited, Event):
            self._awaited.add(self._heard, self)
        self._queued = True
        super().resume(scheduler, owner, {**progress, "due": 0.0})

    def hold(self) -> None:
        """One that disables its own entity goes on, since it may mean to enable it again."""
        if not self._stepping:
            super().hold()

    def postpone(self, seconds: float) -> None:
        super().postpone(seconds)
        self._since, self._queued = self._since + seconds, True

    def begin(self) -> None:
        """Run up to the first `await`, if the scene is running."""
        if self.scheduler is not None:
            self._step(self.scheduler, self._coroutine.send, None)

    def cancel(self) -> None:
        if self.active:
            self._end()

    def _end(self) -> None:
        scheduler = self.scheduler
        super().cancel()
        if isinstance(self._awaited, Event):
            self._awaited.remove(self)
        if scheduler is None and not self._stepping:
            self._coroutine.close()
        elif scheduler is not None and not self._stepping:
            scheduler.call(self._coroutine.close)

    def run(self, scheduler: Scheduler, due: float) -> None:
        self._queued = False
        awaited, runtime = self._awaited, scheduler.world.runtime
        if awaited is None:
            self.begin()
        elif isinstance(awaited, Job) and awaited.active:
            self._queue(scheduler, 0.0)
        elif not isinstance(awaited, Event):
            awaited = _NEXT_FRAME if isinstance(awaited, Job) else awaited
            left = self._since + awaited.seconds - _time(runtime, awaited)
            ready = left <= NEARLY and self._began_in != (runtime.frame, runtime.unscaled_time)
            try:
                ready = ready and (awaited.condition is None or bool(awaited.condition()))
            except Exception as error:
                self._step(scheduler, self._coroutine.throw, error)
                return
            if not ready:
                self._queue(scheduler, 0.0 if awaited.unscaled else left)
                return
            if awaited.seconds and awaited.condition is None:
                frame = runtime.unscaled_dt if awaited.unscaled else runtime.dt
                self._late = min(max(-left, 0.0), frame)
            self._step(scheduler, self._coroutine.send, awaited.result and awaited.result())

    def _queue(self, scheduler: Scheduler, seconds: float) -> None:
        if self._queued:
            return
        self._queued = True
        if seconds > 2 * NEARLY:
            scheduler.at(self, scheduler.now + seconds)
        else:
            scheduler.next_frame(self, scheduler.now)

    def _heard(self, *arguments: object) -> None:
        assert isinstance(self._awaited, Event) and self.scheduler is not None
        if self.held_since is not None:
            return
        self._awaited.remove(self)
        value = arguments[0] if len(arguments) == 1 else arguments or None
        self._step(self.scheduler, self._coroutine.send, value)

    def _step(self, scheduler: Scheduler, resume: Callable[[Any], object], value: object) -> None:
        def advance() -> None:
            self._awaited, self._stepping = None, True
            try:
                self._await(scheduler, resume(value))
            except StopIteration:
                pass
            finally:
                self._stepping, self._late = False, 0.0
                if self._awaited is None or not self.active:
                    self._end()

        scheduler.call(advance, self._coroutine)

    def _await(self, scheduler: Scheduler, awaited: object) -> None:
        while not isinstance(awaited, Wait | Event | Job):
            advice = "await fl.wait(seconds), fl.next_frame(), fl.until(f), a tween or an event"
            awaited = self._coroutine.throw(TypeError(f"a handler cannot await this: {advice}"))
        runtime = scheduler.world.runtime
        # Counting from when the last wait fell due keeps a series of them from drifting.
        late = self._late if isinstance(awaited, Wait) and awaited.seconds else 0.0
        self._awaited, self._since = awaited, _time(runtime, awaited) - late
        self._began_in = runtime.frame, runtime.unscaled_time
        if isinstance(awaited, Event):
            awaited.add(self._heard, self)
        elif isinstance(awaited, Wait) and not awaited.unscaled:
            self._queue(scheduler, awaited.seconds - late)
        else:
            self._queue(scheduler, 0.0)


def _is_awaitable(saved: object) -> bool:
    if not isinstance(saved, Wait):
        return isinstance(saved, Job | Event | None)
    timed = isinstance(saved.seconds, int | float) and 0 <= saved.seconds < math.inf
    return timed and all(f is None or callable(f) for f in (saved.condition, saved.result))


def _time(runtime: Runtime, awaited: object) -> float:
    return runtime.unscaled_time if isinstance(awaited, Wait) and awaited.unscaled else runtime.time
