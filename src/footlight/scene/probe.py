"""What the frame loop, the scripts' hosts and the renderer tell a profiler."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Protocol

Category = Literal["scripts", "tasks", "systems", "passes", "engine", "gc", "tools", "waiting"]


class Probe(Protocol):
    """`runtime.probe` is one while the game is being profiled, and else None."""

    def begin_frame(self, scene: Any) -> None:
        """End the last frame and all its spans, and begin the next."""

    def timed(self, systems: Iterator[Any]) -> Iterator[Any]:
        """Return stand-ins for systems, which time each call."""

    def begin(self, category: Category, name: str) -> None:
        """Begin a span inside the one that is open."""

    def begin_task(self, code: object) -> None:
        """Begin a span that is named after a timer's function or a task's coroutine."""

    def end(self, shares: Mapping[str, float] | None = None) -> None:
        """End the innermost span. With `shares`, its time goes to those names in proportion."""

    def begin_drawing(self, renderer: Any) -> None: ...
    def end_drawing(self) -> None: ...

    def begin_pass(self, pipeline: str, name: str, view: int) -> None:
        """Begin a span that is timed on the GPU too. `view` is its view's place in the frame."""

    def end_pass(self) -> None: ...
    def close(self) -> None: ...
