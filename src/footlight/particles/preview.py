"""Finding when and from where an effect is best seen."""

from dataclasses import dataclass, replace

import numpy as np

from footlight.assets.particles import ParticleEffect
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.particles.drawing import colors, sizes
from footlight.particles.pool import Lives
from footlight.particles.simulation import WARM_STEP_SECONDS, Simulation, Use

MAX_SECONDS = 12.0
STEPS_A_LOOK = 2
MAX_SAMPLES = 500
MAX_SIZES = 45
"""Of a wide and thin effect, such as rain, only a part this many particles across is shown."""
FEW = 8


@dataclass(frozen=True, slots=True)
class Preview:
    """An effect after so many seconds, and the box that holds nearly all that is to be seen."""

    seconds: float = 0.0
    low: Vec3 = Vec3(-1, -1, -1)
    high: Vec3 = Vec3(1, 1, 1)
    count: int = 0
    brightness: float = 1.0
    fullness: float = 0.0


def preview(effect: ParticleEffect, matrix: Matrix, seed: int, reach: float = 0.5) -> Preview:
    """Return an effect's best moment. `reach` is the radius of a particle of size 1."""
    simulation = Simulation(effect, seed)
    use = simulation.start()
    use.place(tuple(matrix[:3].ravel().tolist()))
    lifetime = max((emitter.lifetime.highest for emitter in effect.emitters), default=0.0)
    moments, interval = [], STEPS_A_LOOK * WARM_STEP_SECONDS
    for renderable in range(1, round(MAX_SECONDS / interval) + 1):
        simulation.warm_up(interval)
        with np.errstate(all="ignore"):
            if use.count and (moment := _renderable(use, renderable * interval, reach)):
                moments.append(moment)
        if use.finished or (moments and renderable * interval > 1.5 * lifetime + 3):
            break
    enough = 0.97 * max((moment.fullness for moment in moments), default=0)
    best = next((moment for moment in moments if moment.fullness >= enough), Preview())
    if not 0 < best.count < FEW:
        return best
    # A few particles do not show where the effect goes; their paths do.
    corners = np.array([corner for moment in moments for corner in (moment.low, moment.high)])
    return replace(best, low=Vec3(*corners.min(axis=0)), high=Vec3(*corners.max(axis=0)))


def _renderable(use: Use, seconds: float, reach: float) -> Preview | None:
    effect, count = use.simulation.effect, use.count
    stride = count // MAX_SAMPLES + 1
    live, centres = use.simulation.particles.live[:, ::stride], use.world_positions()[:, ::stride]
    lives = Lives(live)
    sides = np.abs(sizes(live, effect, lives)[: 3 if effect.model else 2])
    size, color = sides.max(axis=0), colors(live, effect, lives)
    brightness = color[:3].max(axis=0).clip(0, 1)
    weight = color[3] * (brightness + 0.1)
    seen = (weight >= 0.1 * weight.max()) & (np.abs(centres) + size < 1e15).all(axis=0)
    if not seen.any():
        return None
    low = np.quantile((centres - size * reach)[:, seen], 0.02, axis=1)
    high = np.quantile((centres + size * reach)[:, seen], 0.98, axis=1)
    # A burst is brightest while it is still one dot, so its extent counts too.
    fullness = (weight * size)[seen].mean() * count * np.linalg.norm(high - low) ** 0.5
    points = centres[:, seen].T
    middle = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
    most = np.sqrt(size * sides.min(axis=0))[seen].max() * reach * MAX_SIZES
    low, high = np.maximum(low, middle - most), np.minimum(high, middle + most)
    shade = float(np.median(brightness[seen]))
    return Preview(seconds, Vec3(*low), Vec3(*high), count, shade, float(fullness))
