"""One running effect."""

import math
from dataclasses import dataclass

import numpy as np

from footlight.assets.particles import Emitter, ParticleEffect
from footlight.core.matrices import Floats, Matrix
from footlight.particles.emission import Clock, initialise
from footlight.particles.geometry import unit
from footlight.particles.motion import move
from footlight.particles.pool import AGE, LAUNCH, POSITION, VELOCITY, Pool

WARM_STEP_SECONDS = 1 / 30
MAX_STEPS_A_FRAME = 16


@dataclass
class _Source:
    """An emitter's clocks: its own, or one for each of the particles that carry it."""

    clocks: list[Clock]
    carriers: Pool | None


class Simulation:
    """Particles in their own space, which `space` takes to the world.

    That is the entity's for a local effect. Otherwise it is the world's, scaled as the entity is,
    so that a smaller entity has a smaller effect in every way, its forces included.
    """

    def __init__(self, effect: ParticleEffect, seed: int) -> None:
        self.effect = effect
        self.emitting = True
        self.particles = Pool()
        self.space: Matrix = np.eye(4)[:3]
        self._random = np.random.default_rng(seed)
        self._placement = self.space.astype(np.float32)
        """From the entity's space to the particles'."""
        self._last_origin: Floats | None = None
        self._unstepped = 0.0
        self._sources: list[_Source] = []
        self.restart()

    @property
    def finished(self) -> bool:
        """Whether there are no particles, and none will come."""
        return not self.particles.count and (not self.emitting or self.spent)

    @property
    def spent(self) -> bool:
        """Whether every emitter has come to its end."""
        return all(clock.finished for source in self._sources for clock in source.clocks)

    def world_positions(self) -> Matrix:
        return self.space[:, :3] @ self.particles.live[POSITION] + self.space[:, 3:]

    def restart(self) -> None:
        """Send the emitters back to their beginning; particles that are out live on."""
        self._sources = [
            _Source([Clock(emitter, self._random)], None)
            if emitter.carriers is None
            else _Source([], Pool())
            for emitter in self.effect.emitters
        ]

    def change(self, effect: ParticleEffect) -> None:
        """Go on with another effect. The emitters start over only if their timing differs."""
        old, self.effect, live = self.effect, effect, self.particles.live
        if effect.speed is None:
            live[VELOCITY] += live[LAUNCH]
            live[LAUNCH] = 0
        self.particles.count = min(self.particles.count, effect.capacity)
        if effect.local != old.local:
            self.particles.count, self._last_origin = 0, None
        if list(map(_timing, old.emitters)) != list(map(_timing, effect.emitters)):
            self.restart()

    def place(self, matrix: Matrix) -> None:
        """Take the top three rows of the entity's world matrix."""
        if self.effect.local:
            self.space, self._placement = matrix, np.eye(4, dtype=np.float32)[:3]
            return
        scale = max(float(np.linalg.norm(matrix[:, :3], axis=0).min()), 1e-6)
        if not math.isclose(scale, before := float(self.space[0, 0]), rel_tol=1e-5):
            for pool in self._pools():
                pool.live[POSITION] *= before / scale
            self._last_origin, before = None, scale
        self.space, self._placement = np.eye(4)[:3] * before, (matrix / before).astype(np.float32)

    def advance(self, seconds: float) -> None:
        step, count = self.effect.step_seconds, 1
        if step > 0:
            count, self._unstepped = _whole_steps(self._unstepped + seconds, step)
            seconds = step * max(count / MAX_STEPS_A_FRAME, 1)
        # Absurd speeds and sizes overflow; such particles are only not seen.
        with np.errstate(all="ignore"):
            for _ in range(min(count, MAX_STEPS_A_FRAME) if seconds > 0 else 0):
                self._step(seconds)

    def warm_up(self, seconds: float) -> None:
        for _ in range(round(seconds / WARM_STEP_SECONDS)):
            self.advance(WARM_STEP_SECONDS)

    def burst(self, count: int) -> None:
        """Emit so many at once, shared among the emitters."""
        own = [n for n, source in enumerate(self._sources) if source.carriers is None]
        with np.errstate(all="ignore"):
            for place, number in enumerate(own):
                share = len(range(place, count, len(own)))
                self._emit(number, [min(share, self._room(self.effect.emitters[number]))], 0.0)

    def _pools(self) -> list[Pool]:
        return [self.particles, *(s.carriers for s in self._sources if s.carriers is not None)]

    def _step(self, dt: float) -> None:
        if self.particles.count:
            self.particles.age(dt)
        for source in self._sources:
            if source.carriers is not None:
                for hole, mover in zip(*source.carriers.age(dt), strict=True):
                    source.clocks[hole] = source.clocks[mover]
                del source.clocks[source.carriers.count :]
        for pool in self._pools():
            if pool.count:
                move(pool.live, self.effect, dt, self._random)
        if self.emitting:
            self._emit_due(dt)
        self._last_origin = self._placement[:, 3:]

    def _emit_due(self, dt: float) -> None:
        emitters, random = self.effect.emitters, self._random
        due = [
            [clock.advance(emitter, dt, random) for clock in source.clocks]
            for emitter, source in zip(emitters, self._sources, strict=True)
        ]
        wanted = [sum(map(sum, counts)) for counts in due]
        seen = sum(n for n, e in zip(wanted, emitters, strict=True) if e.carries is None)
        # Where there is not room for all, each emitter gets its share of it.
        share = min((self.effect.capacity - self.particles.count) / max(seen, 1), 1)
        for number, emitter in enumerate(emitters):
            if not wanted[number]:
                continue
            for counts, spread in zip(zip(*due[number], strict=True), (dt, 0.0), strict=True):
                room, allowed = self._room(emitter), []
                for count in counts:
                    if share < 1 and emitter.carries is None:
                        count = int(count * share + random.random())
                    allowed.append(min(count, room))
                    room -= allowed[-1]
                self._emit(number, allowed, spread)

    def _room(self, emitter: Emitter) -> int:
        if emitter.carries is None:
            return self.effect.capacity - self.particles.count
        quota = self.effect.emitters[emitter.carries].carriers or 0
        return quota - len(self._sources[emitter.carries].clocks)

    def _emit(self, number: int, counts: list[int], seconds: float) -> None:
        """Add particles for each of an emitter's clocks, as if through the last `seconds`."""
        if not (total := sum(counts)):
            return
        emitter, source = self.effect.emitters[number], self._sources[number]
        target = None if emitter.carries is None else self._sources[emitter.carries]
        new = (target.carriers if target and target.carriers else self.particles).append(total)
        progress = np.repeat([clock.progress for clock in source.clocks[: len(counts)]], counts)
        initialise(new, emitter, progress, self._random)
        basis, origin = self._placement[:, :3], self._placement[:, 3:]
        past = np.arange(total, 0, -1, dtype=np.float32) / total * (seconds > 0)
        if source.carriers is not None:
            origin = np.repeat(source.carriers.live[POSITION, : len(counts)], counts, axis=1)
            past = self._random.permutation(past)
        elif self._last_origin is not None:
            origin = origin + (self._last_origin - origin) * past
        new[AGE] = past * seconds
        new[VELOCITY] = unit(basis) @ new[VELOCITY]
        new[POSITION] = basis @ new[POSITION] + origin + new[VELOCITY] * new[AGE]
        if self.effect.speed is not None:
            new[LAUNCH], new[VELOCITY] = new[VELOCITY], 0
        if target is not None and emitter.carries is not None:
            carried = self.effect.emitters[emitter.carries]
            target.clocks += (Clock(carried, self._random) for _ in range(total))


def _timing(emitter: Emitter) -> object:
    return emitter.duration, emitter.pause, emitter.bursts, emitter.carries, emitter.carriers


def _whole_steps(seconds: float, step: float) -> tuple[int, float]:
    count = int(seconds / step + 1e-6)
    return count, max(seconds - count * step, 0.0)
