"""Keeps the scattered copies that are near cameras in the scene, as internal rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from footlight.core.matrices import Matrix
from footlight.scene.renderables import Renderable
from footlight.scene.view import View
from footlight.scene.world import World
from footlight.terrain.ground import Region
from footlight.terrain.placement import Cell, Copies, Placement

NATURAL_COUNT = 12_000
"""Without a `distance`, it reaches as far as holds this many."""
MAX_REACH_CELLS = 24
THINNING = 0.45
"""Over this last part of its distance the copies grow fewer, so that no edge shows."""
STEPS = 8
SHADING = 0.15
"""How much darker than its colour a copy may be."""


@dataclass(slots=True)
class _ShownCell:
    copies: Copies
    rows: list[int] = field(default_factory=list)


class ScatteredRows:
    def __init__(
        self, world: World, row: int, placement: Placement, renderable: Renderable
    ) -> None:
        self._world, self._row, self.placement, self.renderable = world, row, placement, renderable
        distance = placement.scatter.distance
        if distance is None:
            distance = math.sqrt(NATURAL_COUNT / math.pi / max(placement.density, 1e-12))
        self._distance = min(distance, MAX_REACH_CELLS * placement.cell_size)
        self._cells: dict[Cell, _ShownCell] = {}
        self._steps: dict[Cell, int] = {}
        self._eyes: list[tuple[int, ...]] | None = None

    def show(self, views: Sequence[View], inverse: Matrix) -> None:
        """`inverse` takes the world to the terrain's axes."""
        if not self._distance:
            return
        grain = self._distance * THINNING / STEPS
        eyes = [tuple(round(n / grain) for n in self._eye(view, inverse)) for view in views]
        if eyes == self._eyes:
            return
        self._eyes, steps = eyes, dict[Cell, int]()
        for x, altitude, z in eyes:
            for cell, step in self._near(x * grain, altitude * grain, z * grain):
                steps[cell] = max(step, steps.get(cell, 0))
        for cell in [cell for cell in self._cells if cell not in steps]:
            self._remove(cell)
        for cell, step in steps.items():
            if self._steps.get(cell) != step:
                self._fill(cell, step)

    def invalidate(self, regions: Sequence[Region]) -> None:
        for cell in list(self._cells):
            if any(map(self.placement.region(cell).touches, regions)):
                self._remove(cell)
        self._eyes = None

    def close(self) -> None:
        for cell in list(self._cells):
            self._remove(cell)
        self._world.renderables.release(self.renderable)

    def _eye(self, view: View, inverse: Matrix) -> tuple[float, float, float]:
        """Return a camera's x, its height above the ground, and its z."""
        ground, (x, y, z, _) = self.placement.ground, (inverse @ (*view.eye, 1.0)).tolist()
        if view.camera.size is None:
            return x, abs(y - ground.height_of_one(*ground.to_grid(x, z))), z
        # An orthographic camera may be at any distance: it counts as over what it looks at.
        dx, dy, dz, _ = (inverse @ (*view.forward, 0.0)).tolist()
        for _ in range(3 if dy < -0.1 else 0):
            way = (ground.height_of_one(*ground.to_grid(x, z)) - y) / dy
            x, y, z = x + dx * way, y + dy * way, z + dz * way
        return x, view.camera.size / 2 * math.hypot(dx, dy, dz), z

    def _near(self, x: float, altitude: float, z: float) -> list[tuple[Cell, int]]:
        """Return the cells within reach, each with how many steps of its copies to show."""
        reach, placement = self._distance, self.placement
        spans, size = (
            placement.spans(x - reach, x + reach, z - reach, z + reach),
            placement.ground.size,
        )
        across, down = (
            np.maximum(
                abs((np.array(span) + 0.5) * placement.cell_size - at) - placement.cell_size / 2, 0
            )
            for span, at in zip(spans, (x + size.x / 2, z + size.z / 2), strict=True)
        )
        distances = np.sqrt(across[:, None] ** 2 + down**2 + altitude**2).ravel()
        steps = np.minimum(np.ceil((1 - distances / reach) / THINNING * STEPS), STEPS).astype(int)
        return [pair for pair in zip(product(*spans), steps.tolist(), strict=True) if pair[1] > 0]

    def _fill(self, cell: Cell, step: int) -> None:
        if (shown := self._cells.get(cell)) is None:
            shown = self._cells[cell] = _ShownCell(self.placement.copies(cell))
        self._steps[cell], copies, store = step, shown.copies, self._world.store
        count, start = math.ceil(len(copies.scales) * step / STEPS), len(shown.rows)
        if count <= start:
            self._world.internal_rows.remove(shown.rows[count:])
            del shown.rows[count:]
            return
        rows = self._world.internal_rows.add(self._row, self.renderable, count - start)
        shown.rows += rows
        keys, new = np.fromiter(map(store.key, rows), np.uint64), slice(start, count)
        store.write("position", keys, copies.positions[new])
        store.write("orientation", keys, copies.orientations[new])
        store.write("scale", keys, copies.scales[new, None].repeat(3, axis=1))
        shades = 1 - copies.shades[new, None] * (SHADING, SHADING, SHADING, 0)
        store.write("color", keys, shades * np.array(self.placement.scatter.color))

    def _remove(self, cell: Cell) -> None:
        self._world.internal_rows.remove(self._cells.pop(cell).rows)
        del self._steps[cell]
