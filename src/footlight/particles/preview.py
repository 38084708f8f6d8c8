"""Finding when and from where an effect is best seen."""

from dataclasses import dataclass

import numpy as np

from footlight.assets.particles import ParticleEffect
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.particles.drawing import colors, sizes
from footlight.particles.pool import Lives
from footlight.particles.simulation import WARM_STEP_SECONDS, Simulation

MAX_SECONDS = 12.0
STEPS_A_LOOK = 2
MAX_SAMPLES = 500


@dataclass(frozen=True, slots=True)
class Preview:
    """A good `warm_up` for the effect with `seed`, and the box that holds nearly all of it."""

    seconds: float
    low: Vec3
    high: Vec3


def preview(effect: ParticleEffect, matrix: Matrix, seed: int, reach: float = 0.5) -> Preview:
    """Run an effect for a while. `reach` is the radius of a particle of size 1."""
    simulation = Simulation(effect, seed)
    simulation.place(matrix[:3])
    lifetime = max((emitter.lifetime.highest for emitter in effect.emitters), default=0.0)
    best, boxes, scores = 0.0, [], []
    for look in range(1, round(MAX_SECONDS / WARM_STEP_SECONDS / STEPS_A_LOOK) + 1):
        simulation.warm_up(STEPS_A_LOOK * WARM_STEP_SECONDS)
        seconds, count = look * STEPS_A_LOOK * WARM_STEP_SECONDS, simulation.particles.count
        if simulation.finished or (best and seconds > 1.5 * lifetime + 3):
            break
        if not count:
            continue
        stride = count // MAX_SAMPLES + 1
        live = simulation.particles.live[:, ::stride]
        lives = Lives(live)
        with np.errstate(all="ignore"):
            size = np.abs(sizes(live, effect, lives)[: 3 if effect.model else 2]).max(axis=0)
            color = colors(live, effect, lives)
            weight = color[3] * (color[:3].max(axis=0) + 0.1)
            centres = simulation.world_positions()[:, ::stride]
            seen = (weight >= 0.1 * weight.max()) & np.isfinite(centres + size).all(axis=0)
        if seen.any():
            low = np.quantile((centres - size * reach)[:, seen], 0.02, axis=1)
            high = np.quantile((centres + size * reach)[:, seen], 0.98, axis=1)
            # A burst is brightest while it is still one dot, so its extent counts too.
            score = float((weight * size)[seen].mean()) * count * np.linalg.norm(high - low) ** 0.5
            best = max(best, score)
            scores.append((score, seconds))
            boxes.append((low, high))
    if not boxes:
        return Preview(0.0, Vec3(-1, -1, -1), Vec3(1, 1, 1))
    chosen = next(n for n, (score, _) in enumerate(scores) if score >= 0.97 * best)
    low, high = boxes[chosen]
    return Preview(scores[chosen][1], Vec3(*low), Vec3(*high))
