"""Where a `Scatter`'s copies stand. Each square cell of them follows from its own seed."""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from footlight.core.matrices import Matrix
from footlight.terrain.components import Scatter
from footlight.terrain.ground import Ground, Region, slope_degrees
from footlight.terrain.noise import fractal_noise

SIDE = 16
"""A cell has a jittered grid of this many candidates a side."""
NATURAL_COVER = 0.12
"""Without a density: the copies to a square of the model's width. Small models get more."""
CLUMP_SIDE = 128
_GRID = np.indices((SIDE, SIDE)).reshape(2, -1)
Cell = tuple[int, int]


class Copies(NamedTuple):
    """The copies in a cell, in a random order, so that any first few are spread evenly."""

    positions: Matrix
    orientations: Matrix
    scales: Matrix
    shades: Matrix
    """From 0 to 1."""


class Placement:
    def __init__(self, ground: Ground, scatter: Scatter, number: int, box: Matrix | None) -> None:
        """`number` is the scatter's place in its terrain's list, and `box` is its model's."""
        self.ground, self.scatter, self._number = ground, scatter, number
        low, high = np.zeros((2, 3)) if box is None else box * max(scatter.scale[1], 0)
        self.tallest = float(high[1])
        width = max(high[0] - low[0], high[2] - low[2], 0.1)
        natural = min(NATURAL_COVER / width**2 * max(1, 16 / width**2), 4)
        self.density = natural if scatter.density is None else scatter.density
        names = [layer.name for layer in ground.layers]
        self._layer = names.index(scatter.layer) if scatter.layer in names else None
        if scatter.layer and self._layer is None:
            self.density = 0
        self.cell_size = SIDE / math.sqrt(max(self.density, 1e-12))

    def cells_in(self, left: float, right: float, near: float, far: float) -> list[Cell]:
        """Return the cells that reach into a rectangle of x and z."""
        return list(product(*self.spans(left, right, near, far)))

    def spans(self, left: float, right: float, near: float, far: float) -> tuple[range, range]:
        """Return the ranges, along x and z, of the terrain's cells that reach into a rectangle."""
        x, z, size = self.ground.size.x / 2, self.ground.size.z / 2, self.cell_size
        if not self.density or left > x or right < -x or near > z or far < -z:
            return range(0), range(0)
        return (
            range(int((max(left, -x) + x) // size), int((min(right, x) + x) // size) + 1),
            range(int((max(near, -z) + z) // size), int((min(far, z) + z) // size) + 1),
        )

    def region(self, cell: Cell) -> Region:
        across, down = self.cell_size / self.ground.dx, self.cell_size / self.ground.dz
        return Region(
            cell[1] * down, (cell[1] + 1) * down, cell[0] * across, (cell[0] + 1) * across
        )

    def copies(self, cell: Cell) -> Copies:
        ground, scatter = self.ground, self.scatter
        random = np.random.default_rng([scatter.seed, self._number, *cell]).random((7, SIDE * SIDE))
        spots = (_GRID + 0.1 + 0.8 * random[:2]) + np.array(cell)[:, None] * SIDE
        order = random[2].argsort()
        spots, (chance, turn, scale, shade) = spots[:, order], random[3:]
        u, v = spots * (self.cell_size / SIDE) / [[ground.dx], [ground.dz]]
        height, normals = ground.height(v, u), ground.normals(v, u)
        kept = (u <= ground.cells[1]) & (v <= ground.cells[0])
        if scatter.clumping:
            x, z = (
                spots.astype(int) + (scatter.seed + self._number) * 37 % CLUMP_SIDE
            ) % CLUMP_SIDE
            kept &= _clumps()[z, x] >= scatter.clumping
        for values, limits in (
            (height, scatter.height),
            (slope_degrees(normals[:, 1]), scatter.slope),
        ):
            if limits is not None:
                kept &= (limits[0] <= values) & (values <= limits[1])
        if self._layer is not None:
            # The faint fringe of a layer looks like its neighbour, so nothing grows there.
            kept &= 0.3 + 0.6 * chance < ground.weights(v, u, height, normals)[self._layer]
        x, z = ground.from_grid(v, u)
        low, high = scatter.scale
        return Copies(
            np.column_stack([x, height, z])[kept],
            _orientations(normals[kept], scatter.align, turn[kept] * 2 * np.pi),
            low + (high - low) * scale[kept],
            shade[kept],
        )


@cache
def _clumps() -> Matrix:
    """Return noise whose values are spread evenly from 0 to 1."""
    noise = fractal_noise(CLUMP_SIDE, 1.5, 5, seed=3)
    return np.asarray(noise.ravel().argsort().argsort().reshape(noise.shape) / noise.size)


def _orientations(normals: Matrix, align: float, angles: Matrix) -> Matrix:
    """Return quaternions that turn about Y, and then lean part of the way to the normals."""
    up = normals * align + (0, 1 - align, 0)
    x, y, z = (up / np.linalg.norm(up, axis=1, keepdims=True)).T
    w = np.sqrt((1 + y) / 2)
    lean_x, lean_z, sin, cos = z / (2 * w), -x / (2 * w), np.sin(angles / 2), np.cos(angles / 2)
    return np.column_stack(
        [lean_x * cos - lean_z * sin, w * sin, lean_x * sin + lean_z * cos, w * cos]
    )
