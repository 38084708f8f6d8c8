"""`scene.profile`."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path
from time import perf_counter

from footlight.api.scene import Scene
from footlight.profiling.frames import FrameProfile, average
from footlight.profiling.recorder import MAX_SPAN_NAMES, Recorder
from footlight.profiling.trace import TraceWriter
from footlight.scene.controls import KEYS, suggest_control
from footlight.scene.runtime import Runtime

KEPT_FRAMES = 240
MAX_NAME_LENGTH = 100


class Profile:
    """A game's profiler. It measures while it is `enabled`, `visible` or writing a trace."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._frames: deque[FrameProfile] = deque(maxlen=KEPT_FRAMES)
        self._recorder: Recorder | None = None
        self._trace: TraceWriter | None = None
        self._enabled = self._visible = False
        self._key: str | None = "f3"
        self._begun: dict[str, float] = {}

    @property
    def enabled(self) -> bool:
        """Whether it measures for scripts, from the next frame. Reading any figure sets it."""
        return self._enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        self._enabled = bool(enabled)
        self._start_or_stop()

    @property
    def visible(self) -> bool:
        """Whether the window shows the profiler's panel."""
        return self._visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        if visible and self._recorder is None:
            self._frames.clear()
        self._visible = bool(visible)
        self._start_or_stop()

    @property
    def key(self) -> str | None:
        """The key that shows and hides the panel: `f3`, another, or None."""
        return self._key

    @key.setter
    def key(self, key: str | None) -> None:
        if key is not None and key not in KEYS:
            fix = suggest_control(str(key), KEYS, "use one such as 'f4', or None")
            raise ValueError(f"no key is named {key!r}: {fix}")
        self._key = key

    @property
    def frames(self) -> list[FrameProfile]:
        """The last 240 frames that have ended, oldest first. A frame ends when the next begins."""
        self.enabled = True
        return self.recent(KEPT_FRAMES)

    @property
    def last(self) -> FrameProfile:
        """The last frame that has ended. Until one has, its figures are zero."""
        self.enabled = True
        return self._frames[-1] if self._frames else FrameProfile()

    def average(self, frames: int = 60) -> FrameProfile:
        """Return the means over so many of the last `frames`."""
        if frames < 1:
            raise ValueError(f"an average needs 1 frame or more, not {frames!r}")
        self.enabled = True
        return average(self.recent(frames))

    def recent(self, count: int) -> list[FrameProfile]:
        """Return the last frames, oldest first, without enabling it."""
        return [*islice(reversed(self._frames), count)][::-1]

    def span(self, name: str) -> AbstractContextManager[None]:
        """Time a block under a name, as in `with scene.profile.span("pathfinding"):`."""
        return TimedBlock(self._recorder, _checked(name))

    def begin(self, name: str) -> None:
        """Begin a span that `end` ends, perhaps in another handler or frame."""
        name = _checked(name)
        if self._recorder is not None and len(self._begun) < MAX_SPAN_NAMES:
            self._begun[name] = perf_counter()

    def end(self, name: str) -> None:
        """End the span of that name, if one has begun."""
        start = self._begun.pop(name := _checked(name), None)
        if start is not None and self._recorder is not None:
            self._recorder.add_span(name, start, perf_counter())

    def trace(self, path: str | os.PathLike[str]) -> AbstractContextManager[None]:
        """Write the frames that run in a `with` block to a file that Perfetto opens."""
        return self._tracing(Path(path))

    @contextmanager
    def _tracing(self, path: Path) -> Iterator[None]:
        if self._trace is not None:
            raise RuntimeError("a trace is being written already: end that one first")
        writer = self._trace = TraceWriter(path)
        try:
            self._restart()
            yield
        finally:
            self._trace = None
            self._restart()
            writer.close()

    def _restart(self) -> None:
        """End the open frame now, so that it lies wholly inside a trace or outside it."""
        self._stop()
        self._start_or_stop()

    def _start_or_stop(self) -> None:
        if not (self._enabled or self._visible or self._trace):
            self._stop()
        elif self._recorder is None:
            self._runtime.probe = self._recorder = Recorder(self._frames, self._trace)

    def _stop(self) -> None:
        if self._recorder is not None:
            self._recorder.close()
        self._runtime.probe = self._recorder = None
        self._begun.clear()


class TimedBlock:
    """A span of the game's own, for a `with` statement. The block may `await`."""

    __slots__ = "_name", "_recorder", "_start"

    def __init__(self, recorder: Recorder | None, name: str) -> None:
        self._recorder, self._name = recorder, name

    def __enter__(self) -> None:
        self._start = perf_counter()

    def __exit__(self, *exception: object) -> None:
        if self._recorder is not None:
            self._recorder.add_span(self._name, self._start, perf_counter())


def _checked(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a span is named by text, such as 'pathfinding', not {name!r}")
    return name[:MAX_NAME_LENGTH]


def profile_of(runtime: Runtime) -> Profile:
    if not isinstance(runtime.profile, Profile):
        runtime.profile = Profile(runtime)
    return runtime.profile


class SceneProfile(Scene):
    """Members of `Scene`: its profiler."""

    @property
    def profile(self) -> Profile:
        """Where the frames' time goes. It belongs to the engine, and so outlasts the scene."""
        return profile_of(self.world.runtime)
