"""One integration step of live particles, with the effect's affectors."""

import math

import numpy as np
from numpy.random import Generator

from footlight.assets.particles import (
    ZERO,
    Accelerate,
    Bounce,
    Drag,
    Fade,
    Grow,
    Jitter,
    ParticleEffect,
)
from footlight.core.matrices import Floats, Matrix
from footlight.particles.geometry import column, length, unit
from footlight.particles.pool import (
    AGE,
    COLOR,
    LAUNCH,
    LIFETIME,
    POSITION,
    SIZE,
    VELOCITY,
    CurveSampler,
    positions,
)

# Each quantity's first random channel; those of drawing start at 8.
_SPEED, _DRIFT, _ACCELERATION = 0, 1, 4


def move(live: Floats, effect: ParticleEffect, dt: float, random: Generator) -> None:
    curves, velocity = CurveSampler(live), live[VELOCITY]
    for affector in effect.affectors:
        match affector:
            case Accelerate(by):
                for axis, curve in enumerate(by):
                    if curve.constant != 0:
                        velocity[axis] += curves.sample(curve, _ACCELERATION + axis) * dt
            case Drag(rate, wind):
                velocity += (column(wind) - velocity) * (1 - math.exp(-rate * dt))
            case Jitter():
                _jitter(velocity, affector, dt, random)
            case Fade(rates, late, late_seconds):
                change = column(rates) * dt
                if late_seconds > 0:
                    early = live[LIFETIME] - live[AGE] > late_seconds
                    change = np.where(early, change, column(late) * dt)
                live[COLOR] += change
                live[COLOR].clip(0, 1, out=live[COLOR])
            case Grow(rate):
                np.maximum(live[SIZE] + rate * dt, 0, out=live[SIZE])
    # Planes act last, or a later force could still push a particle through.
    for affector in effect.affectors:
        if isinstance(affector, Bounce):
            _bounce(live, affector, dt)
    live[POSITION] += total_velocity(live, effect, curves) * dt


def total_velocity(live: Floats, effect: ParticleEffect, curves: CurveSampler) -> Floats:
    """Return the particles' velocities, including the effect's speed and drift curves."""
    velocity = live[VELOCITY]
    if effect.speed is not None:
        velocity = velocity + live[LAUNCH] * curves.sample(effect.speed, _SPEED)
    drifting = [axis for axis in range(3) if effect.drift[axis] != ZERO]
    if drifting and effect.speed is None:
        velocity = velocity.copy()
    for axis in drifting:
        velocity[axis] += curves.sample(effect.drift[axis], _DRIFT + axis)
    return velocity


def undo_plane_crossings(before: Matrix, after: Matrix, effect: ParticleEffect) -> None:
    """Restore the positions that a shift has moved through a deflector plane."""
    for plane in effect.affectors:
        if isinstance(plane, Bounce):
            was, now = _heights(before, plane), _heights(after, plane)
            np.copyto(after, before, where=(was > 0) & (now <= 0))


def _jitter(velocity: Floats, jitter: Jitter, dt: float, random: Generator) -> None:
    speed = length(velocity)
    chosen = speed > 0
    if jitter.share < 1:
        chosen &= random.random(len(speed), np.float32) < jitter.share
    # A random walk grows with the square root of time, so this is frame rate independent.
    amplitude = jitter.strength * math.sqrt(dt / 60)
    velocity += (random.random(velocity.shape, np.float32) - 0.5) * (2 * amplitude) * chosen
    if jitter.keep_speed:
        velocity[:] = unit(velocity) * speed


def _heights(points: Matrix, plane: Bounce) -> Matrix:
    normal = np.divide(plane.normal, math.hypot(*plane.normal) or 1)
    return np.asarray(normal @ (points - np.reshape(plane.point, (3, 1))))


def _bounce(live: Floats, plane: Bounce, dt: float) -> None:
    position, velocity, normal = live[POSITION], live[VELOCITY], unit(column(plane.normal))
    height = _heights(positions(live), plane)
    normal_speed = (velocity * normal).sum(axis=0)
    # A margin keeps rounding from carrying a particle through.
    margin = 1e-6 * (1 + np.abs(position).max(axis=0))
    hit = ((height > 0) & (normal_speed < 0) & (height + normal_speed * dt <= margin)).nonzero()[0]
    if len(hit):
        before, hit_time = velocity[:, hit], np.minimum(-height[hit] / normal_speed[hit], dt)
        after = (before - 2 * normal_speed[hit] * normal) * plane.keep
        # The step that follows moves it by `after` for all of dt, so undo that until the hit.
        position[:, hit] += (before - after) * hit_time + normal * margin[hit]
        velocity[:, hit] = after
