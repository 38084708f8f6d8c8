"""All the uses of one effect, run together: NumPy's cost by the call is then paid only once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from footlight.assets.particles import Emitter, ParticleEffect
from footlight.core.matrices import Floats, Matrix
from footlight.particles.emission import Clock, initialise
from footlight.particles.geometry import mapped, unit
from footlight.particles.motion import move
from footlight.particles.pool import AGE, EMITTER, LAUNCH, OWNER, POSITION, VELOCITY, Pool
from footlight.particles.state import ClockState

WARM_STEP_SECONDS = 1 / 30
LONGEST_STEP_SECONDS = 1 / 20
"""A longer frame is split, so that particles are born, fly and die in it as in short ones."""
MAX_FIXED_STEPS = 16
"""Of an effect's own `step_seconds`, in one frame; any more are merged into longer ones."""
MAX_STEPS_A_FRAME = 1200

Affine = tuple[float, ...]
"""The top three rows of a matrix."""
Batch = tuple[float, ...]
"""Particles that are due: an `Affine`, the last origin, seconds, progress, slot and count."""
IDENTITY: Affine = 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0


@dataclass
class _Source:
    """An emitter's clocks: its own, or one for each of the particles that carry it."""

    clocks: list[Clock]
    carriers: Pool | None


class Use:
    """One entity's share of a simulation. Its particles lie in a space of their own.

    That is the entity's for a local effect. Otherwise it is the world's, scaled as the entity is,
    so that a smaller entity has a smaller effect in every way, its forces included.
    """

    def __init__(self, simulation: "Simulation", slot: int) -> None:
        self.simulation, self.slot = simulation, slot
        self.emitting = True
        self.count = 0
        self.space = IDENTITY
        """From its particles' space to the world."""
        self.placement = IDENTITY
        """From the entity's space to its particles'."""
        self.last_origin: Affine | None = None
        self.sources: list[_Source] = []
        self.restart()

    @property
    def finished(self) -> bool:
        """Whether there are no particles, and none will come."""
        return not self.count and (not self.emitting or self.spent)

    @property
    def spent(self) -> bool:
        """Whether every emitter has come to its end."""
        return all(clock.finished for source in self.sources for clock in source.clocks)

    def world_positions(self) -> Matrix:
        live, space = self.simulation.particles.live, np.reshape(self.space, (3, 4)).astype(float)
        return np.asarray(space[:, :3] @ live[POSITION, live[OWNER] == self.slot] + space[:, 3:])

    def restart(self) -> None:
        """Send the emitters back to their beginning; particles that are out live on."""
        self.sources = [
            _Source([Clock(emitter, self.simulation.random)], None)
            if emitter.carriers is None
            else _Source([], Pool())
            for emitter in self.simulation.effect.emitters
        ]

    def clock_states(self) -> tuple[ClockState, ...]:
        """Return the clocks of the emitters that no particle carries."""
        own = ((n, source) for n, source in enumerate(self.sources) if source.carriers is None)
        return tuple(source.clocks[0].state(number) for number, source in own)

    def restore_clocks(self, states: Sequence[ClockState]) -> None:
        for state in states:
            if state.emitter < len(self.sources):
                for clock in self.sources[state.emitter].clocks:
                    clock.restore(state)

    def place(self, matrix: Affine) -> None:
        """Take the entity's world matrix."""
        if self.simulation.effect.local:
            self.space, self.placement = matrix, IDENTITY
            return
        scale = max(min(math.hypot(*matrix[axis::4]) for axis in range(3)), 1e-6)
        if not math.isclose(scale, self.space[0], rel_tol=1e-5):
            live, growth = self.simulation.particles.live, self.space[0] / scale
            if self.count:
                live[POSITION, live[OWNER] == self.slot] *= growth
            for source in self.sources:
                if source.carriers is not None:
                    source.carriers.live[POSITION] *= growth
            self.space, self.last_origin = tuple(scale * part for part in IDENTITY), None
        self.placement = tuple([part / self.space[0] for part in matrix])

    def leave(self) -> Floats:
        """Leave the simulation, and return the particles that it takes along."""
        uses, pool = self.simulation.uses, self.simulation.particles
        own = pool.take(self.slot)
        if (last := uses.pop()) is not self:
            owners = pool.live[OWNER]
            owners[owners == last.slot] = self.slot
            uses[self.slot], last.slot = last, self.slot
        return own

    def move_to(self, simulation: "Simulation") -> None:
        """Go on there. The emitters start over only if their timing differs."""
        old, effect = self.simulation.effect, simulation.effect
        own = self.leave()[:, : effect.capacity if effect.local == old.local else 0]
        self.simulation, self.slot, self.count = simulation, len(simulation.uses), own.shape[1]
        simulation.uses.append(self)
        own[OWNER] = self.slot
        if effect.speed is None:
            own[VELOCITY] += own[LAUNCH]
            own[LAUNCH] = 0
        simulation.particles.append(self.count)[:] = own
        if effect.local != old.local:
            self.space, self.last_origin = IDENTITY, None
            self.restart()
        elif list(map(_timing, old.emitters)) != list(map(_timing, effect.emitters)):
            self.restart()


class Simulation:
    def __init__(self, effect: ParticleEffect, seed: int) -> None:
        self.effect = effect
        self.uses: list[Use] = []
        """By slot, which is their particles' `OWNER`."""
        self.particles = Pool()
        self.random = np.random.default_rng(seed)
        self._unstepped = 0.0
        self._carried = [n for n, e in enumerate(effect.emitters) if e.carriers is not None]
        self._due: defaultdict[int, list[Batch]] = defaultdict(list)

    def succeed(self, other: "Simulation") -> None:
        """Go on with another's chances and time, or one made anew in each frame would repeat."""
        self.random, self._unstepped = other.random, other._unstepped

    def start(self) -> Use:
        self.uses.append(Use(self, len(self.uses)))
        return self.uses[-1]

    def advance(self, seconds: float) -> None:
        count = math.ceil(seconds / LONGEST_STEP_SECONDS - 1e-6) or 1
        if (step := self.effect.step_seconds) > 0:
            due, self._unstepped = _whole_steps(self._unstepped + seconds, step)
            seconds, count = due * step, min(due, max(count, MAX_FIXED_STEPS))
        count = min(count, MAX_STEPS_A_FRAME) if seconds > 0 else 0
        ends = [(use, use.placement) for use in self.uses] if count > 1 else ()
        # Absurd speeds and sizes overflow; such particles are only not seen.
        with np.errstate(all="ignore"):
            for left in range(count, 0, -1):
                for use, end in ends:
                    use.placement = _on_the_way(use.last_origin, end, 1 / left)
                self._step(seconds / count)

    def warm_up(self, seconds: float) -> None:
        for _ in range(round(seconds / WARM_STEP_SECONDS)):
            self.advance(WARM_STEP_SECONDS)

    def run_apart(self, uses: Sequence[Use], seconds: float) -> None:
        """Warm these up, while the others stand still."""
        apart = Simulation(self.effect, 0)
        apart.succeed(self)
        for use in uses:
            use.move_to(apart)
        apart.warm_up(seconds)
        for use in uses:
            use.move_to(self)

    def burst(self, use: Use, count: int) -> None:
        """Emit so many at once, shared among the emitters."""
        own = [n for n, source in enumerate(use.sources) if source.carriers is None]
        with np.errstate(all="ignore"):
            for place, number in enumerate(own):
                self._order(use, number, 0, (count - place + len(own) - 1) // len(own), 0.0)
            self._deliver()

    def room(self, use: Use, number: int) -> int:
        """Return how many more particles the emitter of that number may have."""
        if (carries := self.effect.emitters[number].carries) is None:
            return self.effect.capacity - use.count
        return (self.effect.emitters[carries].carriers or 0) - len(use.sources[carries].clocks)

    def _step(self, dt: float) -> None:
        pool, uses = self.particles, self.uses
        if pool.count:
            pool.age(dt)
            for use, count in zip(uses, pool.counts(len(uses)), strict=True):
                use.count = count
            move(pool.live, self.effect, dt, self.random)
        for use in uses:
            for number in self._carried:
                self._move_carriers(use.sources[number], dt)
            if use.emitting:
                self._order_due(use, dt)
            use.last_origin = use.placement[3::4]
        self._deliver()

    def _move_carriers(self, source: _Source, dt: float) -> None:
        if (pool := source.carriers) is not None and pool.count:
            for hole, mover in zip(*pool.age(dt), strict=True):
                source.clocks[hole] = source.clocks[mover]
            del source.clocks[pool.count :]
            move(pool.live, self.effect, dt, self.random)

    def _order_due(self, use: Use, dt: float) -> None:
        emitters, due, seen = self.effect.emitters, [], 0
        for number, source in enumerate(use.sources):
            for index, clock in enumerate(source.clocks):
                steady, sudden = clock.advance(emitters[number], dt, self.random)
                if steady:
                    due.append((number, index, steady, dt))
                if sudden:
                    due.append((number, index, sudden, 0.0))
                if emitters[number].carries is None:
                    seen += steady + sudden
        room = self.effect.capacity - use.count
        for number, index, count, seconds in due:
            # Where there is not room for all, each emitter gets its share of it.
            if seen > room and emitters[number].carries is None:
                count = int(count * (room / seen) + self.random.random())
            self._order(use, number, index, count, seconds)

    def _order(self, use: Use, number: int, index: int, count: int, seconds: float) -> None:
        """Ask for particles from one of an emitter's clocks, as if through the last `seconds`."""
        emitters, source = self.effect.emitters, use.sources[number]
        carries, count = emitters[number].carries, min(count, self.room(use, number))
        if count <= 0:
            return
        placement: Sequence[float] = use.placement
        last: Sequence[float] = use.last_origin or placement[3::4]
        if source.carriers is not None:
            placement = list(placement)
            placement[3::4] = last = source.carriers.live[POSITION, index].tolist()
        batch = *placement, *last, seconds, source.clocks[index].progress, use.slot, count
        if carries is None:
            use.count += count
            self._due[number].append(batch)
        elif (target := use.sources[carries]).carriers is not None:
            self.emit(number, [batch], target.carriers)
            target.clocks += (Clock(emitters[carries], self.random) for _ in range(count))

    def _deliver(self) -> None:
        for number, batches in self._due.items():
            self.emit(number, batches, self.particles)
        self._due.clear()

    def emit(self, number: int, batches: Sequence[Batch], pool: Pool) -> None:
        """Append new particles of the emitter of that number to a pool."""
        counts = np.array([batch[-1] for batch in batches], np.intp)
        table, ends = np.array(batches, np.float32).T, counts.cumsum()
        new = pool.append(total := int(ends[-1]))
        if len(batches) > 1:
            table, ends = table.repeat(counts, axis=1), ends.repeat(counts)
        placement, last = table[:12].reshape(3, 4, -1), table[12:15]
        seconds, progress, new[OWNER], count = table[15:]
        new[EMITTER] = number
        initialise(new, self.effect.emitters[number], progress.astype(np.intp), self.random)
        basis, origin = placement[:, :3], placement[:, 3]
        past = (ends - np.arange(total)).astype(np.float32) / count * (seconds > 0)
        new[AGE] = past * seconds
        new[VELOCITY] = mapped(unit(basis), new[VELOCITY])
        start = mapped(basis, new[POSITION]) + origin + (last - origin) * past
        new[POSITION] = start + new[VELOCITY] * new[AGE]
        if self.effect.speed is not None:
            new[LAUNCH], new[VELOCITY] = new[VELOCITY], 0


def _on_the_way(origin: Affine | None, end: Affine, share: float) -> Affine:
    """Return a placement whose origin has gone only that share of the way to the one of `end`."""
    if origin is None or share == 1:
        return end
    placement = list(end)
    placement[3::4] = [a + (b - a) * share for a, b in zip(origin, end[3::4], strict=True)]
    return tuple(placement)


def _timing(emitter: Emitter) -> object:
    return emitter.duration, emitter.pause, emitter.bursts, emitter.carries, emitter.carriers


def _whole_steps(seconds: float, step: float) -> tuple[int, float]:
    count = int(seconds / step + 1e-6)
    return count, max(seconds - count * step, 0.0)
