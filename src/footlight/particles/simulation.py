"""All instances of one effect, simulated together to pay NumPy's per-call overhead once."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from footlight.assets.particles import Emitter, ParticleEffect
from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import WHITE
from footlight.particles.emission import EmitterClock, initialise
from footlight.particles.geometry import transformed, unit
from footlight.particles.motion import move
from footlight.particles.pool import (
    AGE,
    EMITTER,
    LAUNCH,
    OWNER,
    POSITION,
    VELOCITY,
    Pool,
    positions,
    set_positions,
)
from footlight.particles.state import ClockState

WARM_UP_STEP_SECONDS = 1 / 30
MAX_STEP_SECONDS = 1 / 20
"""A longer frame is split, so that particles are born, move and die as they would in short ones."""
MAX_FIXED_STEPS = 16
"""Of an effect's own `step_seconds`, in one frame; any more are merged into longer ones."""
MAX_STEPS_PER_FRAME = 1200

Affine = tuple[float, ...]
"""The top three rows of a matrix."""
SpawnRequest = tuple[float, ...]
"""Particles to emit: an `Affine`, the last origin, seconds, progress, slot and count."""
IDENTITY: Affine = 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0


@dataclass
class _EmitterState:
    """An emitter's clock, or for a sub-emitter one clock for each particle that carries it."""

    clocks: list[EmitterClock]
    carriers: Pool | None


class EffectInstance:
    """One entity's part of a simulation. Its particles are in their own simulation space.

    That is the entity's for a local effect. Otherwise it is the world's, scaled as the entity is,
    so that a smaller entity has a smaller effect in every way, its forces included.
    """

    def __init__(
        self, simulation: "ParticleSimulation", slot: int, settings: Sequence[Emitter]
    ) -> None:
        self.simulation, self.slot = simulation, slot
        self.settings = settings
        """Its own variants of the effect's emitters."""
        self.launch: Hashable = None
        """Equal for instances whose `settings` differ only in timing, and so can emit together."""
        self.tint = WHITE
        """Multiplies its particles' colours."""
        self.emitting = True
        self.count = 0
        self.to_world = IDENTITY
        """From simulation space to world space."""
        self.transform = IDENTITY
        """From the entity's space to simulation space."""
        self.last_origin: Affine | None = None
        self.emitters: list[_EmitterState] = []
        self.restart()

    @property
    def finished(self) -> bool:
        """Whether there are no particles, and no more will be emitted."""
        return not self.count and (not self.emitting or self.exhausted)

    @property
    def exhausted(self) -> bool:
        """Whether every emitter has finished."""
        return all(clock.finished for state in self.emitters for clock in state.clocks)

    def world_positions(self) -> Matrix:
        live = self.simulation.particles.live
        space = np.reshape(self.to_world, (3, 4)).astype(float)
        own = positions(live.take(np.flatnonzero(live[OWNER] == self.slot), axis=1))
        return np.asarray(space[:, :3] @ own + space[:, 3:])

    def restart(self) -> None:
        """Restart the emitters. Existing particles are kept."""
        self.emitters = [
            _EmitterState([EmitterClock(emitter, self.simulation.random)], None)
            if emitter.carriers is None
            else _EmitterState([], Pool())
            for emitter in self.settings
        ]

    def configure(self, settings: Sequence[Emitter]) -> None:
        """Replace its `settings`. The emitters restart only if their timing differs."""
        old, self.settings = self.settings, settings
        if list(map(_timing, old)) != list(map(_timing, settings)):
            self.restart()

    def clock_states(self) -> tuple[ClockState, ...]:
        """Return the clocks of the emitters that no particle carries."""
        own = ((n, state) for n, state in enumerate(self.emitters) if state.carriers is None)
        return tuple(state.clocks[0].state(number) for number, state in own)

    def restore_clocks(self, states: Sequence[ClockState]) -> None:
        for state in states:
            if state.emitter < len(self.emitters):
                for clock in self.emitters[state.emitter].clocks:
                    clock.restore(state)

    def set_matrix(self, matrix: Affine) -> None:
        """Set the entity's world matrix."""
        if self.simulation.effect.local:
            self.to_world, self.transform = matrix, IDENTITY
            return
        scale = max(min(math.hypot(*matrix[axis::4]) for axis in range(3)), 1e-6)
        if not math.isclose(scale, self.to_world[0], rel_tol=1e-5):
            live, factor = self.simulation.particles.live, self.to_world[0] / scale
            if self.count:
                own = np.flatnonzero(live[OWNER] == self.slot)
                live[:, own] = _scale_positions(live.take(own, axis=1), factor)
            for state in self.emitters:
                if state.carriers is not None:
                    _scale_positions(state.carriers.live, factor)
            self.to_world, self.last_origin = tuple(scale * part for part in IDENTITY), None
        self.transform = tuple([part / self.to_world[0] for part in matrix])

    def detach(self) -> Floats:
        """Remove it from the simulation, and return its particles."""
        instances, pool = self.simulation.instances, self.simulation.particles
        own = pool.take(self.slot)
        if (last := instances.pop()) is not self:
            owners = pool.live[OWNER]
            owners[owners == last.slot] = self.slot
            instances[self.slot], last.slot = last, self.slot
        return own

    def move_to(self, simulation: "ParticleSimulation") -> None:
        """Move to another simulation, with its particles."""
        old, effect = self.simulation.effect, simulation.effect
        own = self.detach()[:, : effect.capacity if effect.local == old.local else 0]
        self.simulation, self.slot, self.count = simulation, len(simulation.instances), own.shape[1]
        simulation.instances.append(self)
        own[OWNER] = self.slot
        if effect.speed is None:
            own[VELOCITY] += own[LAUNCH]
            own[LAUNCH] = 0
        simulation.particles.append(self.count)[:] = own
        if effect.local != old.local:
            self.to_world, self.last_origin = IDENTITY, None
            self.restart()


class ParticleSimulation:
    def __init__(self, effect: ParticleEffect, seed: "int | np.random.Generator") -> None:
        self.effect = effect
        self.instances: list[EffectInstance] = []
        """By slot, which is their particles' `OWNER`."""
        self.particles = Pool()
        self.random = np.random.default_rng(seed)
        self.accumulator = 0.0
        """Time left over from the last whole `step_seconds`."""
        self._carried = [n for n, e in enumerate(effect.emitters) if e.carriers is not None]
        self._spawn_queue: dict[tuple[int, Hashable], tuple[Emitter, list[SpawnRequest]]] = {}
        """By the emitter's number and the instances' `launch`."""

    def continue_from(self, other: "ParticleSimulation") -> None:
        """Keep another's generator and leftover time, or one rebuilt every frame would repeat."""
        self.random, self.accumulator = other.random, other.accumulator

    def add_instance(self, settings: Sequence[Emitter]) -> EffectInstance:
        self.instances.append(EffectInstance(self, len(self.instances), settings))
        return self.instances[-1]

    def advance(self, seconds: float) -> None:
        count = math.ceil(seconds / MAX_STEP_SECONDS - 1e-6) or 1
        if (step := self.effect.step_seconds) > 0:
            due, self.accumulator = _whole_steps(self.accumulator + seconds, step)
            seconds, count = due * step, min(due, max(count, MAX_FIXED_STEPS))
        count = min(count, MAX_STEPS_PER_FRAME) if seconds > 0 else 0
        ends = [(instance, instance.transform) for instance in self.instances] if count > 1 else ()
        # Extreme speeds and sizes overflow, which only makes those particles invisible.
        with np.errstate(all="ignore"):
            for left in range(count, 0, -1):
                for instance, end in ends:
                    instance.transform = _lerp_origin(instance.last_origin, end, 1 / left)
                self._step(seconds / count)

    def warm_up(self, seconds: float) -> None:
        for _ in range(round(seconds / WARM_UP_STEP_SECONDS)):
            self.advance(WARM_UP_STEP_SECONDS)

    def warm_up_only(self, instances: Sequence[EffectInstance], seconds: float) -> None:
        """Warm these instances up without advancing the others."""
        isolated = ParticleSimulation(self.effect, 0)
        isolated.continue_from(self)
        for instance in instances:
            instance.move_to(isolated)
        isolated.warm_up(seconds)
        for instance in instances:
            instance.move_to(self)

    def burst(self, instance: EffectInstance, count: int) -> None:
        """Emit `count` particles at once, divided among the emitters."""
        own = [n for n, state in enumerate(instance.emitters) if state.carriers is None]
        with np.errstate(all="ignore"):
            for place, number in enumerate(own):
                part = (count - place + len(own) - 1) // len(own)
                self._queue_spawn(instance, number, 0, part, 0.0)
            self._spawn_queued()

    def free_capacity(self, instance: EffectInstance, number: int) -> int:
        """Return how many more particles the emitter of that number may have."""
        if (carries := self.effect.emitters[number].carries) is None:
            return self.effect.capacity - instance.count
        quota = self.effect.emitters[carries].carriers or 0
        return quota - len(instance.emitters[carries].clocks)

    def _step(self, dt: float) -> None:
        pool, instances = self.particles, self.instances
        if pool.count:
            pool.age(dt)
            for instance, count in zip(instances, pool.counts(len(instances)), strict=True):
                instance.count = count
            move(pool.live, self.effect, dt, self.random)
        for instance in instances:
            for number in self._carried:
                self._move_carriers(instance.emitters[number], dt)
            if instance.emitting:
                self._queue_emission(instance, dt)
            instance.last_origin = instance.transform[3::4]
        self._spawn_queued()

    def _move_carriers(self, state: _EmitterState, dt: float) -> None:
        if (pool := state.carriers) is not None and pool.count:
            for hole, moved in zip(*pool.age(dt), strict=True):
                state.clocks[hole] = state.clocks[moved]
            del state.clocks[pool.count :]
            move(pool.live, self.effect, dt, self.random)

    def _queue_emission(self, instance: EffectInstance, dt: float) -> None:
        emitters, due, total = instance.settings, [], 0
        for number, state in enumerate(instance.emitters):
            for index, clock in enumerate(state.clocks):
                continuous, burst = clock.advance(emitters[number], dt, self.random)
                if continuous:
                    due.append((number, index, continuous, dt))
                if burst:
                    due.append((number, index, burst, 0.0))
                if emitters[number].carries is None:
                    total += continuous + burst
        room = self.effect.capacity - instance.count
        for number, index, count, seconds in due:
            # Near capacity, the emitters share what is left in proportion.
            if total > room and emitters[number].carries is None:
                count = int(count * (room / total) + self.random.random())
            self._queue_spawn(instance, number, index, count, seconds)

    def _queue_spawn(
        self, instance: EffectInstance, number: int, index: int, count: int, seconds: float
    ) -> None:
        """Queue particles from one of an emitter's clocks, spread over the last `seconds`."""
        emitters, state = instance.settings, instance.emitters[number]
        carries, count = emitters[number].carries, min(count, self.free_capacity(instance, number))
        if count <= 0:
            return
        transform: Sequence[float] = instance.transform
        last: Sequence[float] = instance.last_origin or transform[3::4]
        if state.carriers is not None:
            transform = list(transform)
            transform[3::4] = last = positions(state.carriers.live[:, index]).tolist()
        request = *transform, *last, seconds, state.clocks[index].progress, instance.slot, count
        if carries is None:
            instance.count += count
            queued = self._spawn_queue.setdefault((number, instance.launch), (emitters[number], []))
            queued[1].append(request)
        elif (target := instance.emitters[carries]).carriers is not None:
            self.emit(number, emitters[number], [request], target.carriers)
            target.clocks += (EmitterClock(emitters[carries], self.random) for _ in range(count))

    def _spawn_queued(self) -> None:
        for (number, _), (emitter, requests) in self._spawn_queue.items():
            self.emit(number, emitter, requests, self.particles)
        self._spawn_queue.clear()

    def emit(
        self, number: int, emitter: Emitter, requests: Sequence[SpawnRequest], pool: Pool
    ) -> None:
        """Append new particles of the emitter of that number to a pool."""
        counts = np.array([request[-1] for request in requests], np.intp)
        table, ends = np.array(requests, float).T, counts.cumsum()
        new = pool.append(total := int(ends[-1]))
        if len(requests) > 1:
            table, ends = table.repeat(counts, axis=1), ends.repeat(counts)
        transform, last = table[:12].reshape(3, 4, -1), table[12:15]
        seconds, progress, new[OWNER], count = table[15:]
        new[EMITTER] = number
        initialise(new, emitter, progress.astype(np.intp), self.random)
        basis, origin = transform[:, :3].astype(np.float32), transform[:, 3]
        past = (ends - np.arange(total)) / count * (seconds > 0)
        new[AGE] = past * seconds
        new[VELOCITY] = transformed(unit(basis), new[VELOCITY])
        start = transformed(basis, new[POSITION]) + origin + (last - origin) * past
        set_positions(new, start + new[VELOCITY] * new[AGE])
        if self.effect.speed is not None:
            new[LAUNCH], new[VELOCITY] = new[VELOCITY], 0


def _scale_positions(particles: Floats, factor: float) -> Floats:
    with np.errstate(all="ignore"):
        set_positions(particles, positions(particles) * factor)
    return particles


def _lerp_origin(origin: Affine | None, end: Affine, fraction: float) -> Affine:
    """Return `end` with its origin interpolated from `origin` by `fraction`."""
    if origin is None or fraction == 1:
        return end
    transform = list(end)
    transform[3::4] = [a + (b - a) * fraction for a, b in zip(origin, end[3::4], strict=True)]
    return tuple(transform)


def _timing(emitter: Emitter) -> object:
    return emitter.duration, emitter.pause, emitter.bursts, emitter.carries, emitter.carriers


def _whole_steps(seconds: float, step: float) -> tuple[int, float]:
    count = int(seconds / step + 1e-6)
    return count, max(seconds - count * step, 0.0)
