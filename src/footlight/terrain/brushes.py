"""Round brushes, over a terrain's own axes. Each returns the terrain's patches with its edit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footlight.core.matrices import Matrix
from footlight.terrain.ground import Area, Ground
from footlight.terrain.maps import Patches


class Brush(NamedTuple):
    x: float
    z: float
    radius_x: float
    radius_z: float
    hardness: float
    """The part of the radius that has the full effect."""


def sculpt(ground: Ground, brush: Brush, amount: float) -> Patches:
    area, effect = _footprint(ground, brush, (1, 1))
    return ground.with_heights(area, ground.heights[area] + effect * amount / (ground.size.y or 1))


def flatten(ground: Ground, brush: Brush, height: float, strength: float) -> Patches:
    area, effect = _footprint(ground, brush, (1, 1))
    old = ground.heights[area]
    return ground.with_heights(
        area, old + (height / (ground.size.y or 1) - old) * effect * strength
    )


def paint(ground: Ground, brush: Brush, layer: int | None, strength: float) -> Patches:
    area, effect = _footprint(ground, brush, ground.paint_scale)
    values = ground.paint_in(area) * (1 - effect * strength)[..., None]
    if layer is not None:
        values[..., layer] += 255 * effect * strength
    return ground.with_paint(area, np.rint(values))


def _footprint(ground: Ground, brush: Brush, scale: Sequence[float]) -> tuple[Area, Matrix]:
    """Return the samples under a brush, and its effect on each, on a grid this much finer."""
    spans, offsets = [], []
    radii = brush.radius_z / ground.dz, brush.radius_x / ground.dx
    for centre, radius, cells, finer in zip(
        ground.to_grid(brush.x, brush.z), radii, ground.cells, scale, strict=True
    ):
        last = round(cells * finer)
        low, high = (min(max((centre + way * radius) * finer, 0), last) for way in (-1, 1))
        spans.append(slice(math.floor(low), math.ceil(high) + 1))
        offsets.append((np.arange(spans[-1].start, spans[-1].stop) / finer - centre) / radius)
    inside = (1 - np.hypot(offsets[0][:, None], offsets[1])) / max(1 - brush.hardness, 1e-9)
    inside = np.clip(inside, 0, 1)
    return (spans[0], spans[1]), inside * inside * (3 - 2 * inside)
