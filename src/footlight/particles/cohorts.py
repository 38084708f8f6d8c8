"""Summing particles up for a saved game, and making others like them when it is loaded."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import Vec2
from footlight.particles.emission import Clock
from footlight.particles.motion import move, stay_in_front
from footlight.particles.pool import AGE, EMITTER, LAUNCH, LIFETIME, OWNER, POSITION, Pool
from footlight.particles.simulation import WARM_STEP_SECONDS, Simulation, Use
from footlight.particles.state import Cohort

STEADY_COHORTS, BURST_COHORTS = 8, 32
"""The most that an emitter has of each."""
MAX_STEPS = 120
MOTION = slice(POSITION.start, LAUNCH.stop)
"""The rows of a pool whose mean and slope a cohort keeps."""


def summarise(use: Use) -> tuple[Cohort, ...]:
    """Return cohorts for all of a use's particles, those that carry emitters included."""
    live = use.simulation.particles.live
    carriers = (source.carriers.live for source in use.sources if source.carriers is not None)
    own = np.hstack([live[:, live[OWNER] == use.slot], *carriers])
    # Those that have overflowed are not seen, and no file could hold their numbers.
    own = own[:, (np.abs(own) < 1e20).all(axis=0) & (own[AGE] < own[LIFETIME])]
    return tuple(
        _cohort(alike)
        for emitter in np.unique(own[EMITTER])
        for alike in _by_age(own[:, own[EMITTER] == emitter])
    )


def _by_age(particles: Floats) -> Iterator[Floats]:
    """Split particles into cohorts: one for each of the largest bursts, and the rest evenly."""
    _, ranks, counts = np.unique(particles[AGE], return_inverse=True, return_counts=True)
    largest = np.argsort(-counts, kind="stable")[:BURST_COHORTS]
    bursts = largest[counts[largest] > 1]
    by_rank = np.arange(len(counts)) * STEADY_COHORTS // len(counts)
    by_rank[bursts] = STEADY_COHORTS + np.arange(len(bursts))
    groups = by_rank[ranks]
    return (particles[:, groups == group] for group in np.unique(groups))


def _cohort(particles: Floats) -> Cohort:
    ages, lifetimes = particles[AGE], particles[LIFETIME]
    mean, slope = _trend(particles)
    return Cohort(
        int(particles[EMITTER, 0]),
        len(ages),
        Vec2(*_short([ages.min(), ages.max()])),
        Vec2(*_short([lifetimes.min(), lifetimes.max()])),
        _short([(lifetimes - ages).max()])[0],
        mean=_short(np.trim_zeros(mean.round(3), "b")),
        slope=_short(np.trim_zeros(slope.round(2), "b")),
    )


def _short(numbers: Sequence[float] | Matrix) -> tuple[float, ...]:
    """Return numbers with only the digits that single precision has."""
    return tuple(float(str(np.float32(number))) for number in numbers)


def _trend(particles: Floats) -> tuple[Matrix, Matrix]:
    """Return the least-squares line through particles' `MOTION` by age: its mean and slope."""
    values, older = particles[MOTION].astype(float), _older(particles)
    mean = values.mean(axis=1)
    return mean, (values - mean[:, None]) @ older / max(older @ older, 1e-9)


def _older(particles: Floats) -> Matrix:
    ages = particles[AGE].astype(float)
    return np.asarray(ages - ages.mean())


def recreate(simulation: Simulation, cohorts: Mapping[Use, Sequence[Cohort]]) -> None:
    """Give uses that have no particles the number, ages and general course of the saved ones."""
    made, parts = Pool(), []
    with np.errstate(all="ignore"):
        for use, own in cohorts.items():
            room = [simulation.room(use, number) for number in range(len(use.sources))]
            for cohort in own:
                if cohort.emitter < len(room) and room[cohort.emitter] > 0:
                    count, start = min(cohort.count, room[cohort.emitter]), made.count
                    room[cohort.emitter] -= count
                    _emit(use, cohort, count, made)
                    parts.append((use, cohort, slice(start, made.count)))
        if parts:
            _run_to_age(simulation, made.live)
        for use, cohort, columns in parts:
            _align(use, cohort, made.live[:, columns])
            _hand_over(use, cohort.emitter, made.live[:, columns])


def _emit(use: Use, cohort: Cohort, count: int, pool: Pool) -> None:
    """Append new particles that have the ages and lifetimes of a cohort."""
    simulation, clocks = use.simulation, use.sources[cohort.emitter].clocks
    progress = clocks[0].progress_before(sum(cohort.ages) / 2) if clocks else 0
    batch = *use.placement, *use.placement[3::4], 0.0, progress, use.slot, count
    simulation.emit(cohort.emitter, [batch], pool)
    new, ages = pool.live[:, -count:], np.linspace(*cohort.ages, count).clip(0)
    longest = np.minimum(cohort.lifetimes.y, ages + cohort.remaining)
    shortest = np.clip(cohort.lifetimes.x, ages, longest)
    shares = simulation.random.random(count)
    shares[0] = 1  # The effect must end when it would have.
    new[AGE], new[LIFETIME] = ages, np.maximum(shortest + (longest - shortest) * shares, 1e-6)


def _run_to_age(simulation: Simulation, particles: Floats) -> None:
    """Move new particles as they would have moved in the time that their ages say."""
    order = np.argsort(-particles[AGE], kind="stable")
    ordered = particles[:, order]
    ages = ordered[AGE].copy()
    steps = min(math.ceil(ages[0] / WARM_STEP_SECONDS), MAX_STEPS)
    dt, ordered[AGE] = float(ages[0]) / max(steps, 1), 0
    for left in range(steps, 0, -1):
        born = ordered[:, : np.count_nonzero(ages > (left - 0.5) * dt)]
        born[AGE] += dt
        move(born, simulation.effect, dt, simulation.random)
    ordered[AGE] = ages
    particles[:, order] = ordered


def _align(use: Use, cohort: Cohort, particles: Floats) -> None:
    """Shift particles onto the cohort's line: the emitter may have moved and turned since."""
    wanted = np.zeros((2, MOTION.stop))
    for row, saved in zip(wanted, (cohort.mean, cohort.slope), strict=True):
        row[: len(saved)] = saved[: len(row)]
    mean, slope = (wanted - _trend(particles))[..., None]
    before = particles[POSITION].copy()
    particles[MOTION] += mean + slope * _older(particles)
    stay_in_front(before, particles[POSITION], use.simulation.effect)


def _hand_over(use: Use, emitter: int, particles: Floats) -> None:
    simulation, emitters = use.simulation, use.simulation.effect.emitters
    particles = particles[:, : simulation.room(use, emitter)]
    if (carried := emitters[emitter].carries) is None:
        use.count += particles.shape[1]
        simulation.particles.append(particles.shape[1])[:] = particles
    elif (source := use.sources[carried]).carriers is not None:
        source.carriers.append(particles.shape[1])[:] = particles
        for age in particles[AGE].tolist():
            source.clocks.append(clock := Clock(emitters[carried], simulation.random))
            clock.advance(emitters[carried], age, simulation.random)
