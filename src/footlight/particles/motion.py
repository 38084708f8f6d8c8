"""What happens to living particles in one step."""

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
from footlight.core.matrices import Floats
from footlight.particles.geometry import column, length, unit
from footlight.particles.pool import AGE, COLOR, LAUNCH, LIFETIME, POSITION, SIZE, VELOCITY, Lives

# The first of each quantity's channels of chance; those of drawing start at 8.
_SPEED, _DRIFT, _ACCELERATION = 0, 1, 4


def move(live: Floats, effect: ParticleEffect, dt: float, random: Generator) -> None:
    lives, velocity = Lives(live), live[VELOCITY]
    for affector in effect.affectors:
        match affector:
            case Accelerate(by):
                for axis, curve in enumerate(by):
                    if curve.constant != 0:
                        velocity[axis] += lives.read(curve, _ACCELERATION + axis) * dt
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
            _bounce(live[POSITION], velocity, affector, dt)
    live[POSITION] += whole_velocity(live, effect, lives) * dt


def whole_velocity(live: Floats, effect: ParticleEffect, lives: Lives) -> Floats:
    """Return how the particles move now, with the effect's curves."""
    velocity = live[VELOCITY]
    if effect.speed is not None:
        velocity = velocity + live[LAUNCH] * lives.read(effect.speed, _SPEED)
    drifting = [axis for axis in range(3) if effect.drift[axis] != ZERO]
    if drifting and effect.speed is None:
        velocity = velocity.copy()
    for axis in drifting:
        velocity[axis] += lives.read(effect.drift[axis], _DRIFT + axis)
    return velocity


def stay_in_front(before: Floats, after: Floats, effect: ParticleEffect) -> None:
    """Put back the positions that a shift has taken through a plane that deflects."""
    for plane in effect.affectors:
        if isinstance(plane, Bounce):
            was, now = (plane.normal @ (ends - column(plane.point)) for ends in (before, after))
            np.copyto(after, before, where=(was > 0) & (now <= 0))


def _jitter(velocity: Floats, jitter: Jitter, dt: float, random: Generator) -> None:
    speed = length(velocity)
    chosen = speed > 0
    if jitter.share < 1:
        chosen &= random.random(len(speed), np.float32) < jitter.share
    # Random pushes add up by the root of their number, so this spreads alike at any frame rate.
    reach = jitter.strength * math.sqrt(dt / 60)
    velocity += (random.random(velocity.shape, np.float32) - 0.5) * (2 * reach) * chosen
    if jitter.keep_speed:
        velocity[:] = unit(velocity) * speed


def _bounce(position: Floats, velocity: Floats, plane: Bounce, dt: float) -> None:
    normal = unit(column(plane.normal))
    height = ((position - column(plane.point)) * normal).sum(axis=0)
    rise = (velocity * normal).sum(axis=0)
    hit = ((height > 0) & (height + rise * dt <= 0)).nonzero()[0]
    if len(hit):
        before, until = velocity[:, hit], -height[hit] / rise[hit]
        after = (before - 2 * rise[hit] * normal) * plane.keep
        # The step that follows moves it by `after` for all of dt, so take back the time until
        # the hit. A hair of height keeps one that has stopped from slipping through.
        hair = 1e-6 * (1 + np.abs(position[:, hit]).max(axis=0))
        position[:, hit] += (before - after) * until + normal * hair
        velocity[:, hit] = after
