"""Choosing the time and the bounds at which to preview an effect."""

from dataclasses import dataclass, replace

import numpy as np

from footlight.assets.particles import ParticleEffect
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.particles.drawing import colors, sizes
from footlight.particles.pool import CurveSampler
from footlight.particles.simulation import WARM_UP_STEP_SECONDS, EffectInstance, ParticleSimulation

MAX_SECONDS = 12.0
STEPS_PER_SAMPLE = 2
MAX_SAMPLES = 500
MAX_PARTICLES_ACROSS = 45
"""Of a wide and thin effect, such as rain, only a part this many particles across is shown."""
FEW_PARTICLES = 8


@dataclass(frozen=True, slots=True)
class Preview:
    """An effect after `seconds`, and a box around nearly all of its visible particles."""

    seconds: float = 0.0
    low: Vec3 = Vec3(-1, -1, -1)
    high: Vec3 = Vec3(1, 1, 1)
    count: int = 0
    brightness: float = 1.0
    score: float = 0.0


def preview(effect: ParticleEffect, matrix: Matrix, seed: int, radius: float = 0.5) -> Preview:
    """Return an effect's best moment. `radius` is the radius of a particle of size 1."""
    simulation = ParticleSimulation(effect, seed)
    instance = simulation.add_instance(effect.emitters)
    instance.set_matrix(tuple(matrix[:3].ravel().tolist()))
    lifetime = max((emitter.lifetime.highest for emitter in effect.emitters), default=0.0)
    moments, interval = [], STEPS_PER_SAMPLE * WARM_UP_STEP_SECONDS
    for number in range(1, round(MAX_SECONDS / interval) + 1):
        simulation.warm_up(interval)
        with np.errstate(all="ignore"):
            if instance.count and (moment := _measure(instance, number * interval, radius)):
                moments.append(moment)
        if instance.finished or (moments and number * interval > 1.5 * lifetime + 3):
            break
    enough = 0.97 * max((moment.score for moment in moments), default=0)
    best = next((moment for moment in moments if moment.score >= enough), Preview())
    if not 0 < best.count < FEW_PARTICLES:
        return best
    # A few particles do not show where the effect goes; their paths do.
    corners = np.array([corner for moment in moments for corner in (moment.low, moment.high)])
    return replace(best, low=Vec3(*corners.min(axis=0)), high=Vec3(*corners.max(axis=0)))


def _measure(instance: EffectInstance, seconds: float, radius: float) -> Preview | None:
    effect, count = instance.simulation.effect, instance.count
    stride = count // MAX_SAMPLES + 1
    live = instance.simulation.particles.live[:, ::stride]
    centres = instance.world_positions()[:, ::stride]
    curves = CurveSampler(live)
    sides = np.abs(sizes(live, effect, curves)[: 3 if effect.model else 2])
    size, color = sides.max(axis=0), colors(live, effect, curves)
    brightness = color[:3].max(axis=0).clip(0, 1)
    weight = color[3] * (brightness + 0.1)
    visible = (weight >= 0.1 * weight.max()) & (np.abs(centres) + size < 1e15).all(axis=0)
    if not visible.any():
        return None
    low = np.quantile((centres - size * radius)[:, visible], 0.02, axis=1)
    high = np.quantile((centres + size * radius)[:, visible], 0.98, axis=1)
    # A burst is brightest while it is still one dot, so its extent counts too.
    score = (weight * size)[visible].mean() * count * np.linalg.norm(high - low) ** 0.5
    points = centres[:, visible].T
    middle = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
    max_extent = np.sqrt(size * sides.min(axis=0))[visible].max() * radius * MAX_PARTICLES_ACROSS
    low, high = np.maximum(low, middle - max_extent), np.minimum(high, middle + max_extent)
    shade = float(np.median(brightness[visible]))
    return Preview(seconds, Vec3(*low), Vec3(*high), count, shade, float(score))
