"""Rays against what a world draws: its meshes' triangles at rest, and its terrains."""

from collections.abc import Collection, Iterable
from functools import cache

import numpy as np

from footlight.api.scene import Scene
from footlight.assets.model import Model
from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.pointer.triangles import cast
from footlight.scene.framing import drawn_boxes
from footlight.terrain.components import TerrainComponent
from footlight.terrain.system import TerrainSystem

UP = Vec3(0, 1, 0)
MARGIN = 1e-6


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
        self._vertices = cache(_vertices)

    def ignore(self, rows: Iterable[int]) -> None:
        self._solid[self._indices(rows)] = False

    def settle(self, rows: Iterable[int], lift: float) -> None:
        """Count ignored entities again, as if they had been raised by so much."""
        for index in self._indices(rows):
            self._solid[index] = True
            self._matrices[index, 1, 3] += lift
            self._low[1, index] += lift
            self._high[1, index] += lift

    def extent(self, rows: Collection[int]) -> tuple[Vec3, float] | None:
        """Return the middle of what entities draw, and the height of its lowest point."""
        if not (indices := self._indices(rows)):
            return None
        middle = (self._low[:, indices].min(axis=1) + self._high[:, indices].max(axis=1)) / 2
        return Vec3(*middle), min(map(self._lowest, indices))

    def floor(self, point: Numbers) -> float | None:
        """Return the height of the first surface below a point, or if none is, of the first above.

        Only those count that face up.
        """
        start = Vec3(*point) + UP * MARGIN
        hit = self.raycast(start, -UP)
        hit = self.raycast(start, UP, cull="front") if hit is None else hit
        return None if hit is None else hit.y

    def raycast(self, start: Vec3, direction: Vec3, cull: str = "back") -> Vec3 | None:
        """Return the point at which a ray first meets a surface. `direction` is a unit vector."""
        ray = np.array([start, direction])
        origin, way = ray[0, :, None], np.where(ray[1], ray[1], 1e-30)[:, None]
        one, other = (self._low - MARGIN - origin) / way, (self._high + MARGIN - origin) / way
        enters, leaves = np.minimum(one, other).max(axis=0), np.maximum(one, other).min(axis=0)
        crossed, nearest = np.flatnonzero(self._solid & (leaves >= np.maximum(enters, 0))), np.inf
        for index in crossed[enters[crossed].argsort()].tolist():
            if enters[index] >= nearest:
                break
            nearest = min([nearest, *self._distances(index, ray, cull)])
        return start + direction * nearest if np.isfinite(nearest) else None

    def _distances(self, index: int, ray: Matrix, cull: str) -> list[float]:
        world, row = self._world, self._rows[index]
        matrix = np.vstack([self._matrices[index], (0, 0, 0, 1)])
        if world.get(row, TerrainComponent) is not None:
            distance = world.system(TerrainSystem).ground(row).raycast(ray[0], ray[1], matrix)
            return [] if distance is None else [distance]
        if (renderable := world.renderable(row)) is None:
            return []
        parts = (part for part in renderable.model.parts if part.mesh.primitive == "triangles")
        hits = (cast(renderable.model, part, None, matrix, ray, cull) for part in parts)
        return [hit[0] for hit in hits if hit]

    def _indices(self, rows: Iterable[int]) -> list[int]:
        return [self._index[row] for row in rows if row in self._index]

    def _lowest(self, index: int) -> float:
        renderable, up = self._world.renderable(self._rows[index]), self._matrices[index, 1]
        if renderable is None:
            return float(self._low[1, index])
        return float((self._vertices(renderable.model) @ up[:3]).min(initial=np.inf) + up[3])


def _vertices(model: Model) -> Matrix:
    return np.concatenate([np.empty((0, 3)), *map(model.rest_positions, model.parts)])
