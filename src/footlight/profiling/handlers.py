"""Times an event's handlers, with one span around each run of handlers of one class."""

from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import is_
from time import perf_counter
from typing import Any

from footlight.core.events import Event
from footlight.profiling.names import handler_label
from footlight.profiling.timeline import Label, Log

Runs = list[tuple[Label | None, int]]
"""Each with its length. None is for the engine's own callbacks."""
MIN_CACHED, MAX_EVENTS = 2, 256
NAMING: Label = "tools", "profiler"


class HandlerTimer:
    """Within a run no Python of its own comes between handlers, so cheap ones are timed truly."""

    def __init__(self) -> None:
        self._known: dict[Event[...], tuple[list[object], Runs]] = {}

    def timed(self, event: Event[...], callbacks: Iterator[Any], log: Log) -> Iterator[Any]:
        """Yield the callbacks of an event that is being called, and log their spans."""
        log += perf_counter(), NAMING
        runs = self._runs(event)
        log += perf_counter(), None
        return chain.from_iterable(_each_run(runs, callbacks, log))

    def _runs(self, event: Event[...]) -> Runs:
        now = event.callbacks
        before, runs = self._known.get(event, ((), []))
        if len(before) == len(now) and all(map(is_, before, now)):
            return runs
        tags = {id(callback): tag for tag, callback in event.items()}
        labels = (None if each is None else handler_label(each, tags[id(each)]) for each in now)
        runs = [(label, len(list(run))) for label, run in groupby(labels)]
        if len(self._known) >= MAX_EVENTS:
            self._known.clear()
        if len(now) >= MIN_CACHED:
            self._known[event] = list(now), runs
        return runs


def _each_run(runs: Runs, callbacks: Iterator[Any], log: Log) -> Iterator[Iterator[Any]]:
    for label, length in runs:
        run = islice(callbacks, length)
        if label is None:
            yield run
        else:
            log += perf_counter(), label
            yield run
            log += perf_counter(), None
