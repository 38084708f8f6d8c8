"""The figures of a frame, and their averages."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from footlight.scene.probe import Category

CATEGORIES: tuple[Category, ...] = get_args(Category)
TABLES = (*CATEGORIES, "spans", "gpu", "counts")


@dataclass
class FrameProfile:
    """Where a frame's time went, in seconds by name.

    A time leaves out what ran inside it, so the tables from `scripts` to `waiting` add up to
    `seconds`.
    """

    number: int = 0
    """How many frames the engine had run before it."""
    seconds: float = 0.0
    """Real time from its start to the next frame's."""
    scripts: dict[str, float] = field(default_factory=dict)
    """Event handlers, by script class, in any language. A lone function goes by its own name."""
    tasks: dict[str, float] = field(default_factory=dict)
    """Timers' functions and tasks, by name, and all tweens as `Tween`."""
    systems: dict[str, float] = field(default_factory=dict)
    """By system, fixed steps included."""
    passes: dict[str, float] = field(default_factory=dict)
    """Submitting each render pass of each view."""
    engine: dict[str, float] = field(default_factory=dict)
    """The rest of the engine's work, such as `update`, `draw`, `reload` and `load scene`."""
    gc: dict[str, float] = field(default_factory=dict)
    """Python's garbage collections, by generation."""
    tools: dict[str, float] = field(default_factory=dict)
    """The profiler's own work, and in Play the `editor`."""
    waiting: dict[str, float] = field(default_factory=dict)
    """For the `display`, and for the `frame limit`."""
    spans: dict[str, float] = field(default_factory=dict)
    """The game's own spans that ended in this frame, whole."""
    gpu: dict[str, float] = field(default_factory=dict)
    """The GPU's time, by pass. It is empty until the GPU has answered, a few frames later."""
    counts: dict[str, float] = field(default_factory=dict)
    """Such as `entities`, `fixed_steps` and `draw_calls`."""

    @property
    def cpu_seconds(self) -> float:
        """`seconds`, less `waiting` and `tools`."""
        return self.seconds - sum(self.waiting.values()) - sum(self.tools.values())

    @property
    def gpu_seconds(self) -> float:
        """The sum of `gpu`."""
        return sum(self.gpu.values())


def average(frames: Sequence[FrameProfile]) -> FrameProfile:
    """Return the mean of each figure; for the GPU's, among the frames that have them."""
    if not frames:
        return FrameProfile()
    tables = {name: _mean([getattr(frame, name) for frame in frames]) for name in TABLES}
    tables["gpu"] = _mean([frame.gpu for frame in frames if frame.gpu])
    seconds = sum(frame.seconds for frame in frames) / len(frames)
    return FrameProfile(frames[-1].number, seconds, **tables)


def peaks(tables: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Return the largest value of each name."""
    largest: dict[str, float] = {}
    for table in tables:
        for name, value in table.items():
            if value >= largest.get(name, 0.0):
                largest[name] = value
    return largest


def _mean(tables: Sequence[Mapping[str, float]]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for table in tables:
        for name, value in table.items():
            sums[name] += value
    return {name: total / len(tables) for name, total in sums.items()}
