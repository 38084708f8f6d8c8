"""The probe that logs a running game's spans, and sums them up once a frame."""

import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from time import perf_counter
from typing import TYPE_CHECKING, Any

from footlight.api.scene import Scene
from footlight.core.events import Event
from footlight.profiling.frames import FrameProfile
from footlight.profiling.garbage import CollectionTimer
from footlight.profiling.handlers import HandlerTimer
from footlight.profiling.names import pass_label, task_label
from footlight.profiling.systems import stand_ins
from footlight.profiling.timeline import MIN_SPAN_SECONDS, Label, Log, Span, add_up, insert_pauses
from footlight.profiling.trace import TraceWriter
from footlight.scene.probe import Category
from footlight.scene.world import System
from footlight.timing.scheduler import Scheduler

if TYPE_CHECKING:
    from footlight.gpu.queries import GpuTimer
    from footlight.render.renderer import Renderer

MAX_LOG = 1_000_000
"""A program that draws and never steps ends no frame, so one is ended for it at this length."""
MAX_SPAN_NAMES = 1000
DRAW_COUNTS = "draw_calls", "instances", "triangles", "visible", "lights", "views"
FIXED_STEP: Label = "engine", "fixed step"
BETWEEN_PASSES = "other"


class Recorder:
    """Spans are only logged while a frame runs, which distorts it least."""

    def __init__(self, frames: deque[FrameProfile], trace: TraceWriter | None) -> None:
        """Each frame that ends is appended to `frames`."""
        self._frames, self.trace = frames, trace
        self._frame, self._start = FrameProfile(), perf_counter()
        self._log: Log = []
        self._own_spans: list[Span] = []
        self._scene: Scene | None = None
        """None until the first frame begins. What is logged before then is dropped."""
        self._handlers = HandlerTimer()
        self._systems: dict[object, System] = {}
        self._stand_ins: dict[System, Any] = {}
        self._renderer: Renderer | None = None
        self._gpu: GpuTimer[tuple[FrameProfile, str, float]] | None = None
        self._drawings = 0
        """How many are open: a pass may draw a picture of its own."""
        self._timing_gpu = False
        self._collections = CollectionTimer()
        self._stop_collections = weakref.finalize(self, self._collections.close)

    def begin_frame(self, scene: Scene) -> None:
        self._next_frame(scene.world.runtime.frame)
        if scene is not self._scene:
            self._watch(scene)
        self.end()

    def timed(self, systems: Iterator[System]) -> Iterator[Any]:
        if self._scene is None or self._scene.library is None:  # Its scene has yet to run a frame.
            return systems
        if (running := self._scene.world.systems) is not self._systems:
            self._systems, self._stand_ins = running, stand_ins(self._scene, self)
        return (self._stand_ins.get(system, system) for system in systems)

    def begin(self, category: Category, name: str) -> None:
        self._log += perf_counter(), (category, name)

    def begin_task(self, code: object) -> None:
        self._log += perf_counter(), task_label(code)

    def end(self, shares: Mapping[str, float] | None = None) -> None:
        self._log += perf_counter(), shares

    def add_span(self, name: str, start: float, end: float) -> None:
        """Add one of the game's own spans, which need not nest."""
        spans = self._frame.spans
        if name in spans or len(spans) < MAX_SPAN_NAMES:
            spans[name] = spans.get(name, 0.0) + end - start
        if self.trace is not None and end - start >= MIN_SPAN_SECONDS:
            self._own_spans.append(Span("spans", name, start, end))

    def begin_drawing(self, renderer: "Renderer") -> None:
        self._drawings += 1
        if self._drawings == 1:
            if len(self._log) > MAX_LOG:
                self._next_frame(self._frame.number)
                self.end()
            self.begin("tools", "profiler")
            self._timing_gpu = not self._read_gpu(renderer).full
            self._time_on_gpu(BETWEEN_PASSES)
            self.end()
        self.begin("engine", "draw")

    def end_drawing(self) -> None:
        assert self._renderer is not None and self._gpu is not None
        self.end()
        self._drawings -= 1
        if not self._drawings:
            self._gpu.end_batch()
            self._timing_gpu = False
        counts, statistics = self._frame.counts, self._renderer.statistics
        for name in DRAW_COUNTS:
            counts[name] = counts.get(name, 0) + getattr(statistics, name)

    def begin_pass(self, pipeline: str, name: str, view: int) -> None:
        label = pass_label(pipeline, name, view)
        self._time_on_gpu(label[1])
        self._log += perf_counter(), label

    def end_pass(self) -> None:
        self.end()
        self._time_on_gpu(BETWEEN_PASSES)

    def close(self) -> None:
        """End the frame that is open, and stop."""
        self._next_frame(0)
        self._watch(None)
        self._systems, self._stand_ins = {}, {}
        self._stop_collections()

    def _watch(self, scene: Scene | None) -> None:
        if self._scene is not None:
            self._scene.world.watch_events(None)
        self._scene, self._handlers = scene, HandlerTimer()
        if scene is not None:
            scene.world.watch_events(self._timed_handlers)

    def _timed_handlers(self, event: Event[...], callbacks: Iterator[Any]) -> Iterator[Any]:
        return self._handlers.timed(event, callbacks, self._log)

    def _next_frame(self, number: int) -> None:
        """Sum up the open frame and begin another, whose first span is left open."""
        now, frame, start, log = perf_counter(), self._frame, self._start, self._log
        self._frame, self._start = FrameProfile(number), now
        self._log = [now, ("tools", "profiler")]
        own_spans, self._own_spans = self._own_spans, []
        pauses = self._collections.take(start, now)
        if self._scene is None:
            return
        world = self._scene.world
        insert_pauses(log, pauses)
        frame.seconds, spans = now - start, add_up(log, start, now, frame)
        scheduler = world.systems.get(Scheduler)
        frame.counts |= {
            "entities": len(world.rows),
            "scripts": sum(map(len, world.scripts.attached.values())),
            "jobs": len(scheduler.jobs) if isinstance(scheduler, Scheduler) else 0,
            "fixed_steps": log[1::2].count(FIXED_STEP),
            "collections": len(pauses),
        }
        self._frames.append(frame)
        if self.trace is not None:
            self.trace.add_frame(frame, start, spans, own_spans)

    def _time_on_gpu(self, name: str) -> None:
        if self._timing_gpu and self._gpu is not None:
            self._gpu.begin((self._frame, name, perf_counter()))

    def _read_gpu(self, renderer: "Renderer") -> "GpuTimer[Any]":
        """Give earlier frames the times that the GPU has answered since; return its timer."""
        if self._gpu is None:
            from footlight.gpu.queries import GpuTimer

            self._renderer, self._gpu = renderer, GpuTimer(renderer.device)
        renderer.device.begin()
        for batch in self._gpu.answered():
            for (frame, name, submitted), seconds in batch:
                frame.gpu[name] = frame.gpu.get(name, 0.0) + seconds
                if self.trace is not None:
                    self.trace.add_gpu(name, submitted, seconds)
        return self._gpu
