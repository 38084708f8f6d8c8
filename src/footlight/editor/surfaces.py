"""Rays against what a world draws: its meshes' triangles at rest, and its terrains."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from footlight.api.scene import Scene
from footlight.assets.model import Model
from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.pointer.triangles import cast
from footlight.scene.framing import drawn_boxes
from footlight.terrain.components import TerrainComponent
from footlight.terrain.system import TerrainSystem

MARGIN = 1e-6
BOXES_PER_CELL, MIN_CELL = 64, 0.01


class Surfaces:
    """A snapshot of the entities that are shown. Sprites, text and particles are no surface."""

    def __init__(self, scene: Scene) -> None:
        self._world = scene.world
        boxes = drawn_boxes(scene.world, scene.world.rows.values())
        self._rows, self._matrices = boxes.rows, boxes.matrices
        self._index = {row: index for index, row in enumerate(boxes.rows)}
        # By axis, since a search compares one coordinate of all.
        self._low, self._high = (corner.T.copy() for corner in boxes.in_world())
        self._solid = np.ones(len(self._rows), bool)
        self._cells: dict[tuple[float, float], tuple[NDArray[np.intp], Matrix]] = {}
        # From the quartiles, so that a few far entities do not make the cells large.
        ranked, count = np.sort(self._low[::2]), len(self._rows)
        width = 2 * np.ptp(ranked[:, count // 4 : count - count // 4], 1).max() if count else 0
        self._cell_size = max(MIN_CELL, float(width) * math.sqrt(BOXES_PER_CELL / (count + 1)))

    def ignore(self, rows: Iterable[int]) -> None:
        self._solid[self._indices(rows)] = False

    def settle(self, rows: Iterable[int], lift: float) -> None:
        """Count ignored entities again, as if they had been raised by so much."""
        for index in self._indices(rows):
            self._solid[index] = True
            self._matrices[index, 1, 3] += lift
            self._low[1, index] += lift
            self._high[1, index] += lift

    def extents(self, groups: Sequence[Iterable[int]], origins: Matrix) -> tuple[Matrix, Matrix]:
        """Return the middle of what each group of entities draws, and its lowest point's height.

        One that draws nothing is a point at its origin.
        """
        members = list(map(self._indices, groups))
        sizes, indices = np.array(list(map(len, members))), [i for each in members for i in each]
        middles, bottoms, drawn = origins.copy(), origins[:, 1].copy(), sizes > 0
        if indices:
            starts = (np.cumsum(sizes) - sizes)[drawn]
            low = np.minimum.reduceat(self._low[:, indices], starts, axis=1)
            high = np.maximum.reduceat(self._high[:, indices], starts, axis=1)
            middles[drawn] = (low + high).T / 2
            bottoms[drawn] = np.minimum.reduceat(self._lowest(indices), starts)
        return middles, bottoms

    def floor(self, point: Numbers) -> float | None:
        """Return the height of the first surface below a point, or if none is, of the first above.

        Only those count that face up.
        """
        x, y, z = point
        near, footprints = self._cell(x // self._cell_size, z // self._cell_size)
        crossed = near[np.logical_and.reduce(footprints <= [[x], [z], [-x], [-z]])]
        crossed = crossed[self._solid[crossed]]
        lows, highs, y = self._low[1], self._high[1], y + MARGIN
        for way, cull, fronts, backs in (-1, "back", highs, lows), (1, "front", lows, highs):
            ray, nearest = np.array((x, y, z, 0, way, 0), float), math.inf
            for index in crossed[fronts[crossed].argsort()[::way]].tolist():
                if (fronts[index] - y) * way - MARGIN >= nearest:
                    break
                if (backs[index] - y) * way >= -MARGIN:
                    nearest = min([nearest, *self._distances(index, ray, cull)])
            if nearest < math.inf:
                return float(y + way * nearest)
        return None

    def raycast(self, start: Vec3, direction: Vec3) -> Vec3 | None:
        """Return the point at which a ray first meets a surface. `direction` is a unit vector."""
        ray = np.array([start, direction])
        origin, way = ray[0, :, None], np.where(ray[1], ray[1], 1e-30)[:, None]
        one, other = (self._low - MARGIN - origin) / way, (self._high + MARGIN - origin) / way
        enters, leaves = np.minimum(one, other).max(axis=0), np.maximum(one, other).min(axis=0)
        crossed, nearest = np.flatnonzero(self._solid & (leaves >= np.maximum(enters, 0))), np.inf
        for index in crossed[enters[crossed].argsort()].tolist():
            if enters[index] >= nearest:
                break
            nearest = min([nearest, *self._distances(index, ray.ravel(), "back")])
        return start + direction * nearest if np.isfinite(nearest) else None

    def _cell(self, column: float, row: float) -> tuple[NDArray[np.intp], Matrix]:
        """Return the boxes over a cell of a grid, with their low and negated high x and z."""
        if (found := self._cells.get((column, row))) is None:
            corner, low, high = np.array([[column], [row]]), self._low[::2], self._high[::2]
            start, end = corner * self._cell_size, (corner + 1) * self._cell_size
            near = np.flatnonzero(((low <= end + MARGIN) & (high >= start - MARGIN)).all(axis=0))
            footprints = np.vstack([low[:, near], -high[:, near]]) - MARGIN
            found = self._cells[column, row] = near, footprints
        return found

    def _distances(self, index: int, ray: Matrix, cull: str) -> list[float]:
        world, row = self._world, self._rows[index]
        if world.get(row, TerrainComponent) is not None:
            return self._terrain_distances(index, ray)
        if (renderable := world.renderable(row)) is None:
            return []
        model, matrix = renderable.model, self._matrices[index]
        parts = [part for part in model.parts if part.mesh.primitive == "triangles"]
        return [hit[0] for part in parts if (hit := cast(model, part, None, matrix, ray, cull))]

    def _terrain_distances(self, index: int, ray: Matrix) -> list[float]:
        ground = self._world.system(TerrainSystem).ground(self._rows[index])
        matrix, (x, y, z, across, way, along) = self._matrices[index], ray.tolist()
        rows = matrix.ravel().tolist()
        if across or along or not (place := ground.under_one(rows, x, z)):
            distance = ground.raycast(ray[:3], ray[3:], np.vstack([matrix, (0, 0, 0, 1)]))
            return [] if distance is None else [distance]
        (v, u), up, lift = place, rows[5], rows[7]
        distance = (ground.height_of_one(v, u) * up + lift - y) * way
        inside = 0 <= v <= ground.cells[0] and 0 <= u <= ground.cells[1]
        return [distance] if inside and distance >= 0 else []

    def _indices(self, rows: Iterable[int]) -> list[int]:
        return [self._index[row] for row in rows if row in self._index]

    def _lowest(self, indices: list[int]) -> Matrix:
        """Return the heights of the lowest points. Most entities are upright, and so alike."""

        @cache
        def depth(model: Model, *up: float) -> float:
            return float((vertices(model) @ up).min(initial=np.inf))

        lowest, vertices = self._low[1, indices], cache(_vertices)
        for number, (*up, height) in enumerate(self._matrices[indices, 1].tolist()):
            if (renderable := self._world.renderable(self._rows[indices[number]])) is not None:
                lowest[number] = depth(renderable.model, *up) + height
        return lowest


def _vertices(model: Model) -> Matrix:
    return np.concatenate([np.empty((0, 3)), *map(model.rest_positions, model.parts)])
