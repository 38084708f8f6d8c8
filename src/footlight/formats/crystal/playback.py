"""Playing an `animcontrol`. The pose depends on the time alone, not on the frames before it."""

import heapq
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from footlight.core.matrices import Matrix, transform_points
from footlight.formats.crystal.definitions import AnimControl, AnimStep, mirrored
from footlight.formats.crystal.source import MAX_NUMBER
from footlight.formats.crystal.transforms import PLANES, rotation

Control = Callable[[float, Mapping[str, Matrix]], Mapping[str, ArrayLike]]
"""Given the time in seconds and a mesh's arrays at rest, returns those that it changes."""

# A script that repeats without a delay restarts once a frame.
FRAME_MILLISECONDS = 1000 / 60
# These bound the cost of one call, however long the game has run and however steps overlap.
MAX_STEPS_BEHIND = 20_000
MAX_OVERLAPPING_STEPS = 256

Started = tuple[float, AnimStep]


@dataclass(eq=False)
class _Track:
    """The state of one group."""

    settled: Matrix = field(default_factory=lambda: np.eye(4))
    running: deque[Started] = field(default_factory=deque)
    faded_from: Matrix = field(default_factory=lambda: np.ones(3))
    fade: Started | None = None

    def begin(self, start: float, step: AnimStep) -> None:
        if step.tag == "color":
            self.faded_from, self.fade = self.color(start), (start, step)
            return
        self.running.append((start, step))
        while self.running and (
            _progress(self.running[0], start) == 1 or len(self.running) > MAX_OVERLAPPING_STEPS
        ):
            self.settled = _product(self.settled, _transform(self.running.popleft()[1], 1))

    def matrix(self, now: float) -> Matrix:
        matrix = self.settled
        for started in self.running:
            matrix = _product(matrix, _transform(started[1], _progress(started, now)))
        return matrix

    def color(self, now: float) -> Matrix:
        if self.fade is None:
            return self.faded_from
        change = np.array(self.fade[1].values) - self.faded_from
        return np.asarray(self.faded_from + _progress(self.fade, now) * change)


class AnimControlPlayer:
    """The `Control` that runs an animation's scripts."""

    def __init__(self, animation: AnimControl) -> None:
        self._animation = animation
        self._timelines = [_timeline(animation.scripts[name]) for name in animation.run]
        tags = {step.tag for steps, _ in self._timelines for _, step in steps}
        self.moves, self.tints = bool(tags - {"color"}), "color" in tags
        self._rewind()

    def __call__(self, time: float, rest: Mapping[str, Matrix]) -> dict[str, Matrix]:
        now = 1000 * time
        self._advance(now)
        positions = rest["positions"]
        # Weighted sums, with the weights' own sum in the last column.
        moved, tinted = np.zeros((2, len(positions), 4))
        poses: dict[str | None, tuple[Matrix, Matrix]] = {None: (np.eye(4), np.ones(3))}
        for name, group in self._animation.groups.items():
            track, (outer, shade) = self._tracks[name], poses[group.parent]
            matrix, color = _product(outer, track.matrix(now)), _limited(shade * track.color(now))
            poses[name] = matrix, color
            for span in group.spans:
                rows = slice(span.first, span.last + 1)
                moved[rows, :3] += span.weight * transform_points(mirrored(matrix), positions[rows])
                moved[rows, 3] += span.weight
                tinted[rows] += span.color_weight * np.append(color, 1)
        arrays = {"positions": _mean(moved, positions)} if self.moves else {}
        return arrays | ({"tint": _mean(tinted, 1.0)} if self.tints else {})

    def _rewind(self) -> None:
        self._now = 0.0
        self._tracks = {name: _Track() for name in self._animation.groups}
        self._due = heapq.merge(*map(self._schedule, self._timelines), key=lambda due: due[0])
        self._next: Started | None = None

    def _schedule(self, timeline: tuple[list[Started], float | None]) -> Iterator[Started]:
        steps, period = timeline
        cycle = 0
        while steps and (period or not cycle):
            if period:
                cycle = max(cycle, int(self._now / period) - MAX_STEPS_BEHIND // len(steps) - 1)
            yield from ((cycle * (period or 0) + start, step) for start, step in steps)
            cycle += 1

    def _advance(self, now: float) -> None:
        if now < self._now:
            self._rewind()
        self._now = now
        self._next = self._next or next(self._due, None)
        while self._next and self._next[0] <= now:
            self._tracks[self._next[1].group].begin(*self._next)
            self._next = next(self._due, None)


def _timeline(script: tuple[AnimStep, ...]) -> tuple[list[Started], float | None]:
    """Return when each step starts, and after how long the script repeats."""
    steps: list[Started] = []
    clock = 0.0
    for step in script:
        if step.tag == "repeat":
            return steps, max(clock, FRAME_MILLISECONDS)
        if step.tag == "delay":
            clock += step.milliseconds
        else:
            steps.append((clock, step))
    return steps, None


def _progress(started: Started, now: float) -> float:
    start, step = started
    return 1.0 if now >= start + step.milliseconds else (now - start) / step.milliseconds


def _transform(step: AnimStep, progress: float) -> Matrix:
    if step.tag in PLANES:
        return rotation(step.tag, progress * step.values[0])
    matrix = np.eye(4)
    if step.tag == "move":
        matrix[:3, 3] = -progress * np.array(step.values)
    else:
        axis = "xyz".index(step.tag[-1])
        matrix[axis, axis] = progress * step.values[0]
    return matrix


def _limited(values: Matrix) -> Matrix:
    """Clamp to float32's range, since a repeated scale grows without bound."""
    return np.clip(values, -MAX_NUMBER, MAX_NUMBER)


def _product(first: Matrix, second: Matrix) -> Matrix:
    return _limited(first @ second)


def _mean(sums: Matrix, otherwise: Matrix | float) -> Matrix:
    weights = sums[:, 3:]
    return _limited(np.where(weights > 0, sums[:, :3] / np.maximum(weights, 1e-300), otherwise))
