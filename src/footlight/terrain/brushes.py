"""Round brushes, over a terrain's own axes. Each returns the terrain's patches with its edit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footlight.core.matrices import Matrix
from footlight.terrain.ground import Area, Ground
from footlight.terrain.maps import Patches


class Brush(NamedTuple):
    """A circle, drawn along the straight lines between its places."""

    x: Matrix
    z: Matrix
    radius_x: float
    radius_z: float
    hardness: float
    """The part of the radius that has the full effect."""


def sculpt(ground: Ground, brush: Brush, amount: float) -> Patches:
    area, effect, _ = footprint(ground, brush, (1, 1))
    return ground.with_heights(area, ground.heights[area] + effect * amount / (ground.size.y or 1))


def flatten(ground: Ground, brush: Brush, heights: Matrix, strength: float) -> Patches:
    """Level the ground across the stroke, given a height for each of its places."""
    area, effect, along = footprint(ground, brush, (1, 1))
    old, new = ground.heights[area], np.interp(along, np.arange(len(heights)), heights)
    return ground.with_heights(area, old + (new / (ground.size.y or 1) - old) * effect * strength)


def paint(ground: Ground, brush: Brush, layer: int | None, strength: float) -> Patches:
    area, effect, _ = footprint(ground, brush, ground.paint_scale)
    values = ground.paint_in(area) * (1 - effect * strength)[..., None]
    if layer is not None:
        values[..., layer] += 255 * effect * strength
    return ground.with_paint(area, np.rint(values))


def footprint(ground: Ground, brush: Brush, scale: Sequence[float]) -> tuple[Area, Matrix, Matrix]:
    """Return the samples under a stroke, on a grid this much finer, and two values for each.

    They are the brush's effect, and the fractional index of the nearest place along the stroke.
    """
    places = np.column_stack(ground.to_grid(brush.x, brush.z)) * scale
    radii = np.multiply((brush.radius_z / ground.dz, brush.radius_x / ground.dx), scale)
    last = np.rint(np.multiply(ground.cells, scale))
    top, left = (span.start for span in _around(places, radii, last))
    places, last = places - (top, left), last - (top, left)
    rows, columns = (span.stop for span in _around(places, radii, last))
    nearest, along = np.ones((rows, columns)), np.zeros((rows, columns))
    for number in range(max(len(places) - 1, 1)):
        ends = places[number : number + 2]
        area = _around(ends, radii, last)
        v, u = ((at - ends[0, n]) / radii[n] for n, at in enumerate(np.ogrid[area]))
        down, across = (ends[-1] - ends[0]) / radii
        share = np.clip((v * down + u * across) / (down**2 + across**2 or 1), 0, 1)
        distance = np.hypot(v - share * down, u - share * across)
        np.copyto(along[area], number + share, where=distance < nearest[area])
        np.minimum(nearest[area], distance, out=nearest[area])
    inside = np.clip((1 - nearest) / max(1 - brush.hardness, 1e-9), 0, 1)
    effect = inside * inside * (3 - 2 * inside)
    return np.s_[top : top + rows, left : left + columns], effect, along


def _around(places: Matrix, radii: Matrix, last: Matrix) -> Area:
    """Return the samples within the radii of these places, of a grid that ends at `last`."""
    low, high = np.clip([places.min(axis=0) - radii, places.max(axis=0) + radii], 0, last)
    rows, columns = (slice(math.floor(a), math.ceil(b) + 1) for a, b in zip(low, high, strict=True))
    return rows, columns
