"""Summarising particles by age group for a saved game, and recreating them on loading."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import Vec2
from footlight.particles.emission import EmitterClock
from footlight.particles.motion import move, undo_plane_crossings
from footlight.particles.pool import (
    AGE,
    EMITTER,
    LAUNCH,
    LIFETIME,
    OWNER,
    POSITION,
    VELOCITY,
    Pool,
    positions,
    set_positions,
)
from footlight.particles.simulation import WARM_UP_STEP_SECONDS, EffectInstance, ParticleSimulation
from footlight.particles.state import AgeGroup

MAX_CONTINUOUS_GROUPS, MAX_BURST_GROUPS = 8, 32
"""The most age groups of each kind for one emitter."""
MAX_STEPS = 120
MOTION = slice(POSITION.start, LAUNCH.stop)
"""The rows of a pool whose mean and slope an age group stores."""


def summarise(instance: EffectInstance) -> tuple[AgeGroup, ...]:
    """Return age groups for an instance's particles, including those that carry emitters."""
    live = instance.simulation.particles.live
    carriers = (state.carriers.live for state in instance.emitters if state.carriers is not None)
    own = np.hstack([live[:, live[OWNER] == instance.slot], *carriers])
    # Particles whose values have overflowed are invisible, and cannot be written to a file.
    own = own[:, (np.abs(own) < 1e20).all(axis=0) & (own[AGE] < own[LIFETIME])]
    return tuple(
        _summarise_group(members)
        for emitter in np.unique(own[EMITTER])
        for members in _split_by_age(own[:, own[EMITTER] == emitter])
    )


def _split_by_age(particles: Floats) -> Iterator[Floats]:
    """Split particles into groups: one for each of the largest bursts, and the rest evenly."""
    _, ranks, counts = np.unique(particles[AGE], return_inverse=True, return_counts=True)
    largest = np.argsort(-counts, kind="stable")[:MAX_BURST_GROUPS]
    bursts = largest[counts[largest] > 1]
    by_rank = np.arange(len(counts)) * MAX_CONTINUOUS_GROUPS // len(counts)
    by_rank[bursts] = MAX_CONTINUOUS_GROUPS + np.arange(len(bursts))
    groups = by_rank[ranks]
    return (particles[:, groups == group] for group in np.unique(groups))


def _summarise_group(particles: Floats) -> AgeGroup:
    ages, lifetimes = particles[AGE], particles[LIFETIME]
    mean, slope = _linear_fit(particles)
    return AgeGroup(
        int(particles[EMITTER, 0]),
        len(ages),
        Vec2(*_rounded([ages.min(), ages.max()])),
        Vec2(*_rounded([lifetimes.min(), lifetimes.max()])),
        _rounded([(lifetimes - ages).max()])[0],
        mean=tuple(np.trim_zeros(mean.round(3), "b").tolist()),
        slope=tuple(np.trim_zeros(slope.round(2), "b").tolist()),
    )


def _rounded(numbers: Sequence[float]) -> tuple[float, ...]:
    """Return numbers with only the digits that single precision has."""
    return tuple(float(str(np.float32(number))) for number in numbers)


def _linear_fit(particles: Floats) -> tuple[Matrix, Matrix]:
    """Return the least-squares line through particles' `MOTION` by age: its mean and slope."""
    values, ages = particles[MOTION].astype(float), _centred_ages(particles)
    values[POSITION] = positions(particles)
    mean = values.mean(axis=1)
    return mean, (values - mean[:, None]) @ ages / max(ages @ ages, 1e-9)


def _centred_ages(particles: Floats) -> Matrix:
    ages = particles[AGE].astype(float)
    return np.asarray(ages - ages.mean())


def recreate(
    simulation: ParticleSimulation, age_groups: Mapping[EffectInstance, Sequence[AgeGroup]]
) -> None:
    """Fill empty instances with particles that match the saved counts, ages and mean motion."""
    pool, parts = Pool(), []
    with np.errstate(all="ignore"):
        for instance, own in age_groups.items():
            room = [simulation.free_capacity(instance, n) for n in range(len(instance.emitters))]
            for age_group in own:
                if age_group.emitter < len(room) and room[age_group.emitter] > 0:
                    count, start = min(age_group.count, room[age_group.emitter]), pool.count
                    room[age_group.emitter] -= count
                    _emit(instance, age_group, count, pool)
                    parts.append((instance, age_group, slice(start, pool.count)))
        if parts:
            _fast_forward(simulation, pool.live)
        for instance, age_group, columns in parts:
            _align(instance, age_group, pool.live[:, columns])
            _add_to_instance(instance, age_group.emitter, pool.live[:, columns])


def _emit(instance: EffectInstance, age_group: AgeGroup, count: int, pool: Pool) -> None:
    """Append new particles that have the ages and lifetimes of an age group."""
    simulation, clocks = instance.simulation, instance.emitters[age_group.emitter].clocks
    progress = clocks[0].progress_before(sum(age_group.ages) / 2) if clocks else 0
    request = *instance.transform, *instance.transform[3::4], 0.0, progress, instance.slot, count
    simulation.emit(age_group.emitter, instance.settings[age_group.emitter], [request], pool)
    new, ages = pool.live[:, -count:], np.linspace(*age_group.ages, count).clip(0)
    longest = np.minimum(age_group.lifetimes.y, ages + age_group.remaining)
    shortest = np.clip(age_group.lifetimes.x, ages, longest)
    fractions = simulation.random.random(count)
    fractions[0] = 1  # The effect must end when it would have.
    new[AGE], new[LIFETIME] = ages, np.maximum(shortest + (longest - shortest) * fractions, 1e-6)


def _fast_forward(simulation: ParticleSimulation, particles: Floats) -> None:
    """Simulate each new particle for as long as its age."""
    order = np.argsort(-particles[AGE], kind="stable")
    ordered = particles[:, order]
    ages = ordered[AGE].copy()
    steps = min(math.ceil(ages[0] / WARM_UP_STEP_SECONDS), MAX_STEPS)
    dt, ordered[AGE] = float(ages[0]) / max(steps, 1), 0
    for left in range(steps, 0, -1):
        born = ordered[:, : np.count_nonzero(ages > (left - 0.5) * dt)]
        born[AGE] += dt
        move(born, simulation.effect, dt, simulation.random)
    ordered[AGE] = ages
    particles[:, order] = ordered


def _align(instance: EffectInstance, age_group: AgeGroup, particles: Floats) -> None:
    """Shift particles onto the group's fitted line: the emitter may have moved and turned since."""
    wanted = np.zeros((2, MOTION.stop))
    for row, saved in zip(wanted, (age_group.mean, age_group.slope), strict=True):
        row[: len(saved)] = saved[: len(row)]
    mean, slope = (wanted - _linear_fit(particles))[..., None]
    shift, before = mean + slope * _centred_ages(particles), positions(particles)
    after = before + shift[POSITION]
    undo_plane_crossings(before, after, instance.simulation.effect)
    set_positions(particles, after)
    particles[VELOCITY] += shift[VELOCITY]
    particles[LAUNCH] += shift[LAUNCH]


def _add_to_instance(instance: EffectInstance, emitter: int, particles: Floats) -> None:
    simulation, emitters = instance.simulation, instance.settings
    particles = particles[:, : simulation.free_capacity(instance, emitter)]
    if (carried := emitters[emitter].carries) is None:
        instance.count += particles.shape[1]
        simulation.particles.append(particles.shape[1])[:] = particles
    elif (state := instance.emitters[carried]).carriers is not None:
        state.carriers.append(particles.shape[1])[:] = particles
        for age in particles[AGE].tolist():
            state.clocks.append(clock := EmitterClock(emitters[carried], simulation.random))
            clock.advance(emitters[carried], age, simulation.random)
