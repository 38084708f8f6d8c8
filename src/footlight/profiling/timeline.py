"""Turns the marks that a frame has logged into times by name, and into spans for a trace."""

from bisect import bisect
from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from typing import Any, NamedTuple

from footlight.profiling.frames import FrameProfile
from footlight.scene.probe import Category

Label = tuple[Category, str]
Log = list[Any]
"""Times, each followed by its mark: a label begins a span, and None or a mapping of shares ends
one. It is flat so that logging makes no objects for the garbage collector to count."""

OTHER: Label = "engine", "other"
MIN_SPAN_SECONDS = 20e-6
"""Shorter spans are summed but not traced, or thousands of scripts would fill the disk."""


class Span(NamedTuple):
    category: str
    name: str
    start: float
    end: float


def insert_pauses(log: Log, pauses: Iterable[tuple[float, float, Label]]) -> None:
    """Put spans that interrupted the frame, each a start, an end and a label, into its log."""
    times = log[::2]
    for start, end, label in sorted(pauses, reverse=True):
        place = bisect(times, start)
        # A finalizer may have logged marks during the pause, or let this thread run.
        end = min(end, times[place]) if place < len(times) else end
        log[2 * place : 2 * place] = start, label, end, None


def add_up(log: Log, start: float, end: float, frame: FrameProfile) -> list[Span]:
    """Fill a frame's tables with each span's own time; return the spans that are worth tracing.

    Spans that an exception has left open end with the frame.
    """
    tables, marks, spans = vars(frame), iter(log), list[Span]()
    enclosing: list[tuple[Label, float, float]] = []
    label, inside = OTHER, 0.0
    for time, mark in chain(zip(marks, marks, strict=True), repeat((end, None))):
        if type(mark) is tuple:
            enclosing.append((label, start, inside))
            label, start, inside = mark, time, 0.0
        elif enclosing or time >= end:
            (category, name), seconds = label, time - start
            table = tables[category]
            if mark:
                name = _divide(seconds - inside, mark, table)
            else:
                table[name] = table.get(name, 0.0) + seconds - inside
            if not enclosing:
                break
            if seconds >= MIN_SPAN_SECONDS:
                spans.append(Span(category, name, start, time))
            label, start, inside = enclosing.pop()
            inside += seconds
    return spans


def _divide(seconds: float, shares: Mapping[str, float], table: dict[str, float]) -> str:
    """Add time to several names in proportion; return one name for them all."""
    total = sum(shares.values())
    for name, share in shares.items():
        table[name] = table.get(name, 0.0) + seconds * (share / total if total else 1 / len(shares))
    return ", ".join(sorted(shares))
