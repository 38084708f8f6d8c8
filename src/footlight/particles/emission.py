"""Emitter timing, and the initial values of new particles."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from footlight.assets.particles import CURVE_STEPS, ZEROS, Curve, Emitter, Region, Span
from footlight.core.matrices import Floats
from footlight.particles.geometry import column, cross, perpendicular, rotate, unit
from footlight.particles.pool import (
    ANGLE,
    COLOR,
    LIFETIME,
    POSITION,
    SEED,
    SEED_COUNT,
    SIZE,
    SPIN,
    VELOCITY,
    sample_curve,
)
from footlight.particles.state import ClockState

MAX_CYCLES_PER_STEP = 32
EPSILON_SECONDS = 1e-9


def _sample(span: Span, random: Generator, count: int | None = None) -> Any:
    low, high = span
    return low if low == high else low + (high - low) * random.random(count)


class EmitterClock:
    """Where one emitter is in its cycle of emitting and pausing."""

    def __init__(self, emitter: Emitter, random: Generator) -> None:
        self.progress = 0
        """Through the current duration, in `CURVE_STEPS`."""
        self._wait = (
            _sample(emitter.pause, random) if emitter.starts_paused and emitter.pause else 0
        )
        self._accumulator = 1.0
        self._start_cycle(emitter, random)

    @property
    def finished(self) -> bool:
        return bool(self._wait == math.inf)

    def state(self, emitter: int) -> ClockState:
        wait, duration = (None if t == math.inf else t for t in (self._wait, self._duration))
        return ClockState(emitter, wait, self._time, duration, self._accumulator, self._bursts_done)

    def restore(self, state: ClockState) -> None:
        self._wait = math.inf if state.wait is None else state.wait
        self._duration = math.inf if state.duration is None else state.duration
        self._time = min(state.time, self._duration)
        self._accumulator, self._bursts_done = state.accumulator, state.bursts_done
        self.progress = self.progress_before(0)

    def progress_before(self, seconds: float) -> int:
        """Return approximately what `progress` was that many seconds ago."""
        return int((self._time - seconds) / (self._duration or 1) % 1 * CURVE_STEPS)

    def _start_cycle(self, emitter: Emitter, random: Generator) -> None:
        self._time, self._bursts_done = 0.0, 0
        self._duration = math.inf if emitter.duration is None else _sample(emitter.duration, random)

    def advance(self, emitter: Emitter, seconds: float, random: Generator) -> tuple[int, int]:
        """Return how many particles to emit over this time: continuously, and in bursts."""
        continuous = burst = 0
        for _ in range(MAX_CYCLES_PER_STEP):
            if self._wait:
                waited = min(self._wait, seconds)
                self._wait, seconds, self._accumulator = self._wait - waited, seconds - waited, 1.0
            if seconds <= EPSILON_SECONDS:
                break
            elapsed = min(seconds, self._duration - self._time)
            self._time, seconds = self._time + elapsed, seconds - elapsed
            self.progress = int(self._time / (self._duration or 1) * CURVE_STEPS)
            if (rate := float(sample_curve(emitter.rate, self.progress, random.random))) > 0:
                self._accumulator += rate * elapsed
                due = math.ceil(self._accumulator - 1 - 1e-6)
                continuous, self._accumulator = continuous + due, self._accumulator - due
            for time, least, most in emitter.bursts[self._bursts_done :]:
                if time > self._time:
                    break
                self._bursts_done += 1
                burst += max(round(_sample((least, most), random)), 0)
            if self._time < self._duration - EPSILON_SECONDS:
                break
            self._wait = math.inf if emitter.pause is None else _sample(emitter.pause, random)
            self._start_cycle(emitter, random)
            if not (self._wait or elapsed):
                break
        return continuous, burst


def initialise(new: Floats, emitter: Emitter, progress: Any, random: Generator) -> None:
    """Fill in new particles, in the space of the emitter's entity."""
    count = new.shape[1]

    def random_values() -> Any:
        return random.random(count, np.float32)

    def read(curve: Curve) -> Any:
        return sample_curve(curve, progress, random_values)

    forward, up = column(emitter.direction), column(emitter.up)
    position, heading = new[POSITION], new[VELOCITY]
    if any(emitter.region.size):
        axes = np.hstack((cross(up, forward), up, forward))
        position[:] = axes @ _sample_region(emitter.region, count, random)
    heading[:] = forward
    if emitter.rotation != ZEROS:
        angles = [read(curve) for curve in emitter.rotation]
        rotate(position, angles)
        rotate(heading, angles)
    for axis in range(3):
        position[axis] += read(emitter.position[axis])
        new[SIZE][axis] = read(emitter.proportions[axis])
    if emitter.away_from is not None:
        heading[:] = unit(position - column(emitter.away_from))
    if emitter.spread.constant != 0:
        x, y, z = _directions((0, read(emitter.spread)), 360, count, random)
        side = perpendicular(heading)
        heading[:] = side * x + cross(heading, side) * y + heading * z
    heading *= read(emitter.speed)
    for axis, curve in enumerate(emitter.velocity):
        if curve.constant != 0:
            heading[axis] += read(curve)
    new[SIZE] *= read(emitter.size)
    new[LIFETIME] = np.maximum(read(emitter.lifetime), 1e-6)
    low, high = map(column, emitter.colors)
    mix = random.random((4 if emitter.mix_channels else 1, count), np.float32)
    new[COLOR] = low + (high - low) * mix
    new[ANGLE] = _sample(emitter.angle, random, count)
    new[SPIN] = _sample(emitter.spin, random, count)
    new[SEED] = np.floor(random_values() * SEED_COUNT)


def _directions(opening: tuple[Any, Any], arc: float, count: int, random: Generator) -> Floats:
    """Return unit vectors distributed uniformly between two angles from Z."""
    near, far = (np.cos(np.radians(np.minimum(np.abs(angle), 180))) for angle in opening)
    height, around = random.random((2, count), np.float32)
    z = (near + (far - near) * height).astype(np.float32)
    radius, around = np.sqrt(np.maximum(1 - z * z, 0)), around * math.radians(arc)
    return np.array((radius * np.cos(around), radius * np.sin(around), z))


def _sample_region(region: Region, count: int, random: Generator) -> Floats:
    """Return points distributed uniformly through a region."""
    hollow = np.clip(column(region.hollow), 0, 1)
    if region.shape == "box":
        points = _sample_box(hollow[:, 0], np.flatnonzero(region.size), count, random)
    elif region.shape == "cylinder":
        inner = hollow**2
        points = _directions((90, 90), region.arc, count, random)
        points *= np.sqrt(inner + (1 - inner) * random.random(count, np.float32))
        points[2] = random.uniform(-1, 1, count)
    else:
        inner = hollow**3
        points = _directions(region.opening, region.arc, count, random)
        points *= np.cbrt(inner + (1 - inner) * random.random(count, np.float32))
    return points * column(region.size) / 2


def _sample_box(hollow: Floats, axes: Any, count: int, random: Generator) -> Floats:
    points = random.random((3, count), np.float32) * 2 - 1
    # An axis that has no inner size is open: the hole goes right through, as in a tube.
    walled = [axis for axis in axes if hollow[axis]]
    if not walled:
        return points
    # The walls split into a pair of slabs for each axis, within the hole on the axes before it.
    inner = np.minimum(hollow[walled].astype(np.float64), 1 - 1e-6)
    volumes = (1 - inner) * np.cumprod((1, *inner[:-1]))
    slab = random.choice(len(walled), count, p=volumes / volumes.sum())
    for number, (axis, hole) in enumerate(zip(walled, inner, strict=True)):
        value = points[axis]
        in_wall = np.copysign(hole, value) + value * (1 - hole)
        points[axis] = np.select((slab == number, slab > number), (in_wall, value * hole), value)
    return points
