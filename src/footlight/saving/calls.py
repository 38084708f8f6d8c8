"""Saving and restoring pending calls: a game's jobs, and its event listeners."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from footlight.api.behaviour import Script, jobs_of
from footlight.core.events import Event
from footlight.saving.callbacks import is_listener, user_function
from footlight.saving.decoding import Decoder
from footlight.saving.encoding import Encoder
from footlight.saving.program import GameProgram
from footlight.saving.state import SavedCall, UnsavableError
from footlight.scene.world import ROOT, World
from footlight.timing.scheduler import Job, Scheduler
from footlight.timing.tasks import Task

OnError = Callable[[SavedCall, Exception | None], None]
"""Called for each lost call, with an exception, or with None if no start has recreated it."""


def save_jobs(
    world: World, encoder: Encoder, program: GameProgram, scripts: Sequence[object]
) -> Iterator[SavedCall]:
    """Yield the timers, tweens, tasks and subscriptions, with their progress."""
    starters: dict[Job, dict[str, Any]] = {
        job: {"script": number, "event": event or ""}
        for number, script in enumerate(scripts)
        if isinstance(script, Script)
        for job, event in jobs_of(script).items()
    }
    for job in _scripted_jobs(world):
        progress = {}
        for key, value in job.progress().items():
            with suppress(UnsavableError):
                progress[key] = encoder.encode(value)
        call = _saved(world.ids[job.owner], job, encoder, program)
        yield replace(call, progress=progress, **starters.get(job, {}))


def save_listeners(world: World, encoder: Encoder, program: GameProgram) -> Iterator[SavedCall]:
    for id, name, _, tag, callback in _listeners(world):
        call = _saved(id, callback, encoder, program)
        namespace = getattr(user_function(callback), "__globals__", {})
        # One that is not the game's, such as a test's, gets no warning if it is lost.
        place = call.place if program.file_of(namespace) else ""
        yield call.changed(event=name, tag=tag if isinstance(tag, str) else None, place=place)


class CallRestorer:
    """Replaces the calls that the restarted scripts have made with the saved ones."""

    def __init__(
        self,
        world: World,
        jobs: Sequence[SavedCall],
        on_error: OnError,
        on_restart: Callable[[SavedCall], None],
    ) -> None:
        """`on_restart` is called for each task that could not be saved, and has restarted."""
        self._on_restart = on_restart
        self._world, self._jobs, self._on_error = world, jobs, on_error
        self._substitutes: dict[Job, int] = {}
        """New jobs that replace jobs which could not be saved, with those jobs' indices."""
        self.new_entities: Container[int] = ()
        """The ids of the entities that the saved game lacks. Their calls are left running."""
        self._new_jobs: dict[Job, dict[str, Any]] = {}
        self._unsaved_jobs: dict[tuple[int, str], list[int]] = {}
        for number, job in reversed(list(enumerate(jobs))):
            if job.value is None:
                self._unsaved_jobs.setdefault((job.entity, job.name), []).append(number)

    def cancel_started(self) -> None:
        """Cancel the jobs that the starts have made, except substitutes and new entities'."""
        for job in _scripted_jobs(self._world):
            if job.active and job not in self._substitutes:
                if self._world.ids[job.owner] in self.new_entities:
                    self._new_jobs.setdefault(job, job.progress())
                elif numbers := self._unsaved_jobs.get((self._world.ids[job.owner], _name(job))):
                    self._substitutes[job] = numbers.pop()
                else:
                    job.cancel()
        self._world.system(Scheduler).suspend()

    def resume_jobs(self, decoder: Decoder) -> None:
        world, schedule = self._world, self._world.system(Scheduler)
        kept = {number: job for job, number in self._substitutes.items() if job.active}
        for number, saved in enumerate(self._jobs):
            if (row := _row(world, saved.entity)) is None:
                continue
            try:
                job = kept.get(number) if saved.value is None else decoder.decode(saved.value)
                if job is None:
                    self._on_error(saved, None)
                    continue
                progress = {key: decoder.decode(item) for key, item in saved.progress.items()}
                decoder.finish()
                job.resume(schedule, row, progress)
                if saved.value is None and isinstance(job, Task):
                    self._on_restart(saved)
                if saved.script is not None and (script := decoder.scripts[saved.script]):
                    jobs_of(script)[job] = saved.event or None  # type: ignore[arg-type]
            except Exception as error:
                self._on_error(saved, error)
        for job, progress in self._new_jobs.items():
            if job.active:
                job.resume(schedule, job.owner, progress)

    def replace_listeners(self, listeners: Sequence[SavedCall], decoder: Decoder) -> None:
        world, started = self._world, dict[tuple[int, str, str], list[Any]]()
        for id, name, event, tag, callback in list(_listeners(world)):
            if id not in self.new_entities:
                started.setdefault((id, name, _name(callback)), []).append(callback)
                event.remove(tag)
        for saved in listeners:
            if (row := _row(world, saved.entity)) is None:
                continue
            try:
                event = world.signal(row, saved.event) if row else vars(world.events)[saved.event]
                if saved.value is not None:
                    event.add(decoder.decode(saved.value), decoder.decode(saved.tag))
                elif again := started.get((saved.entity, saved.event, saved.name)):
                    event.add(again.pop(0), decoder.decode(saved.tag))
                elif saved.place:
                    self._on_error(saved, None)
            except Exception as error:
                self._on_error(saved, error)


def _row(world: World, id: int) -> int | None:
    return world.rows.get(id) if id else ROOT


def _scripted_jobs(world: World) -> list[Job]:
    return [job for job in world.system(Scheduler).jobs if job.scripted]


def _listeners(world: World) -> Iterator[tuple[int, str, Event[...], Any, Any]]:
    for row, name, event in world.every_signal():
        for tag, callback in event.items():
            if is_listener(tag, callback):
                yield world.ids[row], name, event, tag, callback


def _saved(entity: int, call: object, encoder: Encoder, program: GameProgram) -> SavedCall:
    with suppress(UnsavableError):
        return SavedCall(entity, encoder.encode(call))
    function = _function(call)
    code = getattr(function, "__code__", None) or getattr(function, "cr_code", None)
    place = f"{program.file_name(code.co_filename)}:{code.co_firstlineno}" if code else ""
    return SavedCall(entity, None, _name(call), place)


def _function(call: object) -> object:
    return user_function(call.definition().get("call") if isinstance(call, Job) else call)


def _name(call: object) -> str:
    """Return a name that identifies a call across runs, such as `timer Fox.blink`."""
    words = [type(call).__name__.lower()] if isinstance(call, Job) else ["callback"]
    words += call.definition().get("to", ()) if isinstance(call, Job) else ()
    return " ".join([*words, getattr(_function(call), "__qualname__", "")]).strip()
