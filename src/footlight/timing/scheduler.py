"""The system that runs tweens and timers on game time, or on real time."""

import heapq
import math
from collections.abc import Callable, Generator, Mapping
from itertools import count
from typing import Any

from footlight.assets.library import Library
from footlight.scene.world import System, World

NEARLY = 1e-6
"""Sums of sixtieths fall short of whole seconds by less than this."""
MIN_PERIOD = 1e-3
MAX_OVERDUE_CALLS = 1000
"""Of a repeating timer in a saved game."""


class Job:
    """Something that waits for game time to pass. It ends with the entity that owns it."""

    def __init__(self, delay: float, unscaled: bool = False) -> None:
        self.active: bool = True
        """Whether it has neither ended nor been cancelled."""
        self.delay = delay
        self.seconds = 0.0
        """How long it lasts after its delay."""
        self.scripted = True
        """False for one that a system runs, and saves, for a component."""
        self.owner = 0
        """The row that it ends with; ROOT is the scene."""
        self.unscaled = unscaled
        self.due = 0.0
        self.ticket = -1
        """The number of its entry in its scheduler's queues. Any other entry is out of date."""
        self.held_since: float | None = None
        """When its owner was disabled, if it is waiting for that to be enabled."""
        self.scheduler: Scheduler | None = None

    def cancel(self) -> None:
        """Stop it where it is, and call nothing more."""
        self.active = False
        if self.scheduler is not None:
            self.scheduler.forget(self)

    def __await__(self) -> Generator[object, None, None]:
        """In an `async` handler, wait until it has ended."""
        yield self

    def definition(self) -> dict[str, Any]:
        """Return what it does, for a saved game."""
        raise NotImplementedError

    def define(self, definition: Mapping[str, Any]) -> None:
        """Become what `definition` gave, in place of `__init__`."""
        raise NotImplementedError

    def progress(self) -> dict[str, Any]:
        """Return how far an active job has got."""
        assert self.scheduler is not None
        if held := self.held_since is not None:
            self._catch_up()
        due = self.scheduler.seconds_to(max(self.due, self.scheduler.now))
        return {"due": due, "held": True} if held else {"due": due}

    def resume(self, scheduler: "Scheduler", owner: int, progress: Mapping[str, Any]) -> None:
        """Go on from that `progress`. It is newly defined, or has been suspended."""
        due = float(progress["due"])
        if math.isnan(due + self.delay + self.seconds):  # It would hold up the whole queue.
            raise ValueError("one of its times is not a number")
        scheduler, self.held_since = scheduler.own(self, owner), None
        scheduler.at(self, scheduler.now + due)
        if progress.get("held"):
            self.hold()
        scheduler.hold_if_idle(self)

    def hold(self) -> None:
        """Let no time pass for an active job until `release`."""
        assert self.scheduler is not None
        if self.held_since is None:
            self.held_since, self.ticket = self.scheduler.frame_end, -1

    def release(self) -> None:
        assert self.scheduler is not None
        if self.held_since is not None:
            self._catch_up()
            self.held_since = None
            self.scheduler.at(self, self.due)

    def postpone(self, seconds: float) -> None:
        """Move all of its moments so much later."""
        self.due += seconds

    def _catch_up(self) -> None:
        assert self.scheduler is not None and self.held_since is not None
        self.postpone(self.scheduler.frame_end - self.held_since)
        self.held_since = self.scheduler.frame_end

    def run(self, scheduler: "Scheduler", due: float) -> None:
        raise NotImplementedError


class Timer(Job):
    """Calls a function once, or again and again without drifting."""

    def __init__(
        self, seconds: float, callback: Callable[[], object], loop: bool, unscaled: bool = False
    ) -> None:
        super().__init__(seconds, unscaled)
        self._callback, self._loop = callback, loop

    def definition(self) -> dict[str, Any]:
        return {
            "call": self._callback,
            "seconds": self.delay,
            "loop": self._loop,
            "unscaled": self.unscaled,
        }

    def define(self, definition: Mapping[str, Any]) -> None:
        seconds, unscaled = float(definition["seconds"]), bool(definition.get("unscaled"))
        Timer.__init__(self, seconds, definition["call"], definition["loop"], unscaled)

    def resume(self, scheduler: "Scheduler", owner: int, progress: Mapping[str, Any]) -> None:
        earliest = -MAX_OVERDUE_CALLS * max(self.delay, MIN_PERIOD) if self._loop else -math.inf
        due = max(float(progress["due"]), earliest)
        super().resume(scheduler, owner, {**progress, "due": due})

    def run(self, scheduler: "Scheduler", due: float) -> None:
        if not self._loop:
            self.cancel()
        elif self.delay < MIN_PERIOD:
            scheduler.next_frame(self, due)
        else:
            scheduler.at(self, due + self.delay)
        scheduler.call(self._callback)


class Scheduler(System):
    """Runs jobs in the order in which they fall due. Those that wait cost nothing.

    The `main` one runs on game time. It shares its jobs with a second one, on real time.
    """

    while_paused = True

    def __init__(self, world: World, library: Library, main: "Scheduler | None" = None) -> None:
        super().__init__(world, library)
        self.now = 0.0
        self.claims: dict[tuple[object, str], Job] = main.claims if main else {}
        """The tween that moves each attribute now, by its object's identity and its name."""
        self._waiting: list[tuple[float, int, Job]] = []
        self._each_frame: list[tuple[float, int, Job]] = []
        self._owned: dict[int, dict[Job, None]] = main._owned if main else {}  # noqa: SLF001
        self._order = count()
        self.jobs: dict[Job, None] = main.jobs if main else {}
        """The active ones, oldest first."""
        self._running: float | None = None
        self._behind = 0.0
        """The part of this frame that `now` has yet to follow."""
        self.unscaled: Scheduler = self if main else Scheduler(world, library, self)
        if main is None:
            world.destroying.add(self._cancel_all)

    @property
    def frame_end(self) -> float:
        """What `now` will be when this frame has ended."""
        return self.now + self._behind

    def own(self, job: Job, owner: int) -> "Scheduler":
        """Take a job without queueing it, and return the scheduler whose time it runs on."""
        job.scheduler, job.owner = self.unscaled if job.unscaled else self, owner
        self.jobs[job] = self._owned.setdefault(owner, {})[job] = None
        return job.scheduler

    def add(self, job: Job, owner: int) -> None:
        """Start a job's delay now. The owner is a row, or ROOT for the scene."""
        if job.unscaled and self.unscaled is not self:
            self.unscaled.add(job, owner)
            return
        self.own(job, owner)
        if self._running is not None and job.delay + job.seconds < MIN_PERIOD:
            # Or a callback that renews itself at once would never let the frame end.
            self.next_frame(job, self._running + job.delay)
        else:
            self.at(job, (self.now if self._running is None else self._running) + job.delay)
        self.hold_if_idle(job)

    def hold_if_idle(self, job: Job) -> None:
        """Hold a component's job if its entity is disabled. A script's is meant to run."""
        if not job.scripted and job.owner in self.world.disabled:
            job.hold()

    def toggled(self, row: int) -> None:
        for job in self._owned.get(row, ()):
            job.hold() if row in self.world.disabled else job.release()

    def at(self, job: Job, due: float) -> None:
        job.due = due
        if job.active and job.held_since is None:
            job.ticket = next(self._order)
            heapq.heappush(self._waiting, (due, job.ticket, job))

    def next_frame(self, job: Job, due: float) -> None:
        job.due = due
        if job.active and job.held_since is None:
            job.ticket = next(self._order)
            self._each_frame.append((due, job.ticket, job))

    def seconds_to(self, moment: float) -> float:
        """Return how long after the end of this frame a moment is."""
        return moment - self.frame_end

    def suspend(self) -> None:
        """Run no job any more until it is resumed."""
        for job in self.jobs:
            job.ticket = -1

    def forget(self, job: Job) -> None:
        job.scheduler, job.ticket = None, -1
        del self._owned[job.owner][job]
        if not self._owned[job.owner]:
            del self._owned[job.owner]
        del self.jobs[job]
        if len(self._waiting) > 2 * len(self.jobs) + 64:
            self._waiting = sorted(entry for entry in self._waiting if entry[1] == entry[2].ticket)

    def call(self, callback: Callable[[], object], code: object = None) -> bool:
        """Run users' code, with an exception going where a handler's would; tell if all is well.

        A profile names the call after `code`, by default the callback.
        """
        if (probe := self.world.runtime.probe) is not None:
            probe.begin_task(code or callback)
        try:
            callback()
        except Exception as error:
            if (on_error := self.world.events.update.on_error) is None:
                raise
            on_error(error)
            return False
        finally:
            if probe is not None:
                probe.end()
        return True

    def before_steps(self) -> None:
        self._behind = 0.0 if self.paused else self.world.runtime.dt
        self.unscaled._behind = 0.0 if self.paused else self.world.runtime.unscaled_dt  # noqa: SLF001

    def update(self, dt: float) -> None:
        self.advance(dt)
        self.unscaled.advance(self.world.runtime.unscaled_dt)

    def advance(self, dt: float) -> None:
        self.now, self._behind = self.now + dt, 0.0
        if not (self._each_frame or self._waiting):
            return
        continuing, self._each_frame = self._each_frame, []
        try:
            self._running = self.now
            for due, ticket, job in continuing:
                if job.ticket == ticket:
                    job.run(self, due)
            while self._waiting and self._waiting[0][0] <= self.now + NEARLY:
                self._running, ticket, job = heapq.heappop(self._waiting)
                if job.ticket == ticket:
                    job.run(self, self._running)
        finally:
            self._running = None

    def close(self) -> None:
        for owner in list(self._owned):
            self._cancel_all(owner)
        self.world.destroying.remove(self._cancel_all)

    def _cancel_all(self, row: int) -> None:
        if row in self._owned:
            for job in list(self._owned[row]):
                job.cancel()
