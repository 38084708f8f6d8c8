"""The editor's brushes, which add up many small dabs. Each returns the terrain's patches."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from footlight.core.matrices import Matrix
from footlight.terrain.brushes import Brush, footprint
from footlight.terrain.ground import Area, Ground
from footlight.terrain.maps import Patches

Sculpting = Literal["raise", "lower", "smooth", "flatten"]
STEPS_PER_CELL = 512
"""Heights are rounded to about this share of a cell's width, which makes them compress."""
RISE = 0.04
"""What a dab of full strength raises the ground by, in radii."""
FLOW = 0.5
"""The share of the way to its goal that a dab of full strength goes."""
BLUR = 1 / 6
"""How far smoothing looks, in radii."""


def sculpt(
    ground: Ground, dabs: Sequence[Brush], mode: Sculpting, strength: float, level: float
) -> Patches:
    """`level` is the height that `flatten` goes to."""
    unit, radius = ground.size.y or 1, dabs[0].radius_x
    reach = max(round(radius / ground.dx * BLUR), 1)
    prints = [footprint(ground, dab, (1, 1))[:2] for dab in dabs]
    whole = _union([area for area, _ in prints], reach * (mode == "smooth"), ground.heights.shape)
    heights = ground.heights[whole].astype(float)
    # No finer than the heights' floats, nor so coarse that gentle slopes get terraces.
    exponent = max(math.floor(math.log2(min(ground.dx, ground.dz) / STEPS_PER_CELL / unit)), -20)
    step = 2.0**exponent
    for area, effect in prints:
        own = _within(area, whole)
        if mode == "smooth":
            around = _within(_union([area], reach, ground.heights.shape), whole)
            change = (_blurred(heights[around], reach)[_within(own, around)] - heights[own]) * FLOW
        elif mode == "flatten":
            change = (level / unit - heights[own]) * FLOW
        else:
            change = np.array((RISE if mode == "raise" else -RISE) * radius / unit)
        heights[own] += np.rint(change * effect * (strength / step)) * step
    return ground.with_heights(whole, heights, exponent)


def paint(ground: Ground, dabs: Sequence[Brush], layer: int | None, strength: float) -> Patches:
    """With no layer it erases."""
    prints = [footprint(ground, dab, ground.paint_scale)[:2] for dab in dabs]
    whole = _union([area for area, _ in prints], 0, ground.paint_shape)
    weights = ground.paint_in(whole).astype(np.float32)
    goal = np.float32(255) * (np.arange(weights.shape[2]) == layer)
    for area, effect in prints:
        own = weights[_within(area, whole)]
        change = (goal - own) * (effect * strength * FLOW).astype(np.float32)[..., None]
        # Rounded away from zero, or a weak brush would stall short of its goal.
        own += np.copysign(np.ceil(np.abs(change) - np.float32(0.01)), change)
    return ground.with_paint(whole, weights)


def _union(areas: Sequence[Area], margin: int, shape: Sequence[int]) -> Area:
    rows, columns = (
        slice(
            max(min(s.start for s in spans) - margin, 0),
            min(max(s.stop for s in spans) + margin, n),
        )
        for spans, n in zip(zip(*areas, strict=True), shape, strict=True)
    )
    return rows, columns


def _within(area: Area, outer: Area) -> Area:
    rows, columns = (
        slice(a.start - o.start, a.stop - o.start) for a, o in zip(area, outer, strict=True)
    )
    return rows, columns


def _blurred(heights: Matrix, reach: int) -> Matrix:
    """Return the means over squares, which shrink at the edges so that slopes stay straight."""
    for _ in range(2):
        sums = np.vstack([np.zeros(heights.shape[1]), heights.cumsum(axis=0)])
        at = np.arange(len(heights))
        half = np.minimum(np.minimum(at, at[::-1]), reach)
        heights = ((sums[at + half + 1] - sums[at - half]) / (2 * half + 1)[:, None]).T
    return heights
