"""Writes profiles as a trace in Chrome's trace-event format, which Perfetto opens."""

import errno
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from time import perf_counter

from footlight.core.atomic_files import case_variants, check_writable, folded_name
from footlight.profiling.frames import FrameProfile
from footlight.profiling.timeline import MIN_SPAN_SECONDS, Span

MAIN_THREAD, GPU_THREAD = 1, 2
HEADER = b'[{"ph":"M","pid":1,"name":"process_name","args":{"name":"Footlight"}}'
FOOTER = b"\n]\n"
_quoted = lru_cache(4096)(json.dumps)


def check_destination(path: Path, recording: Path | None = None) -> None:
    """Raise `OSError` if a trace there would replace anything but a trace or an empty `.json`."""
    if recording and folded_name(str(recording.resolve())) == folded_name(str(path.resolve())):
        raise FileExistsError(errno.EEXIST, "That file is for the recording", os.fspath(path))
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "There is no such folder", os.fspath(path.parent))
    for file in case_variants(path):
        check_writable(file)
        if file.exists():
            with file.open("rb") as opened:
                start = opened.read(len(HEADER))
            if start != HEADER and (start or file.resolve().suffix.lower() != ".json"):
                raise FileExistsError(errno.EEXIST, "That file is not a trace", os.fspath(file))


class TraceWriter:
    """Appends each frame as it ends, so memory stays bounded and a crash loses only that frame.

    Each write replaces the closing bracket and ends with a new one, so the file is whole JSON
    between any two. If the disk fills up the game goes on, and `close` raises the error.
    """

    def __init__(self, path: Path) -> None:
        check_destination(path)
        self._path, self._origin = path, perf_counter()
        self._file, self._length = path.open("wb", buffering=0), 0
        self._error: OSError | None = None
        self._gpu_free = 0
        """When the last pass on the GPU's track ends."""
        self._ids = count(1)
        self._counts: dict[str, float] = {}
        self._events = [
            f'{{"ph":"M","pid":1,"tid":{id},"name":"thread_name","args":{{"name":"{name}"}}}}'
            for id, name in ((MAIN_THREAD, "Main thread"), (GPU_THREAD, "GPU"))
        ]
        self._flush(HEADER)

    def add_frame(
        self, frame: FrameProfile, start: float, spans: list[Span], own_spans: Iterable[Span]
    ) -> None:
        """Write a frame with its nested spans, in the order of their ends, and the game's own."""
        details: dict[str, object] = {"number": frame.number}
        for table in "scripts", "tasks", "systems", "spans":
            if times := getattr(frame, table):
                details[f"{table}_ms"] = {name: round(s * 1e3, 4) for name, s in times.items()}
        events, whole = self._events, Span("frame", "frame", start, start + frame.seconds)
        events.append(self._complete(whole, f',"args":{json.dumps(details)}'))
        # Of spans that begin together, a reader takes the first for the outer one.
        outer_first = spans[::-1]
        events += map(self._complete, sorted(outer_first, key=lambda span: span.start))
        for span in own_spans:  # They may overlap, as only asynchronous events can.
            shared = f'"pid":1,"cat":"spans","name":{_quoted(span.name)},"id":{next(self._ids)}'
            for phase, time in ("b", span.start), ("e", span.end):
                events.append(f'{{"ph":"{phase}","ts":{self._microseconds(time)},{shared}}}')
        shared = f'"ph":"C","pid":1,"ts":{self._microseconds(start)}'
        for name in self._counts | frame.counts:
            if (value := frame.counts.get(name, 0)) != self._counts.get(name):
                self._counts[name] = value
                events.append(f'{{{shared},"name":"{name}","args":{{"count":{value}}}}}')
        self._flush()

    def add_gpu(self, name: str, submitted: float, seconds: float) -> None:
        """Add a pass to the GPU's track, as early as it can have run: only its length is known."""
        start, length = max(self._microseconds(submitted), self._gpu_free), round(seconds * 1e6)
        self._gpu_free = start + length
        if seconds >= MIN_SPAN_SECONDS:
            self._events.append(_complete_event(GPU_THREAD, "gpu", name, start, length))

    def close(self) -> None:
        self._flush()
        self._file.close()
        if (error := self._error) is not None:
            message = f"The trace was cut short: {error.strerror}"
            raise OSError(error.errno, message, os.fspath(self._path))

    def _microseconds(self, time: float) -> int:
        # Whole numbers, since rounding a start and a length apart could break the nesting.
        return max(round((time - self._origin) * 1e6), 0)

    def _complete(self, span: Span, more: str = "") -> str:
        start, end = self._microseconds(span.start), self._microseconds(span.end)
        return _complete_event(MAIN_THREAD, span.category, span.name, start, end - start, more)

    def _flush(self, first: bytes = b"") -> None:
        data = first + "".join(f",\n{event}" for event in self._events).encode()
        self._events.clear()
        if self._error is not None:
            return
        try:
            self._write(data + FOOTER)
            self._length += len(data)
        except OSError as error:
            self._error = error
            with suppress(OSError):
                self._file.truncate(self._length)
                self._write(FOOTER if self._length else b"")

    def _write(self, data: bytes) -> None:
        self._file.seek(self._length)
        while data:
            data = data[self._file.write(data) :]


def _complete_event(
    thread: int, category: str, name: str, start: int, length: int, more: str = ""
) -> str:
    where = f'"ph":"X","pid":1,"tid":{thread},"ts":{start},"dur":{length}'
    return f'{{{where},"cat":"{category}","name":{_quoted(name)}{more}}}'
