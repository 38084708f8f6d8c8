"""The heights of what a world draws: its meshes' triangles at rest, and its terrains."""

from collections.abc import Collection, Iterable
from functools import cache

import numpy as np

from footlight.api.scene import Scene
from footlight.assets.model import Model
from footlight.core.matrices import Matrix, affine_inverse, transform_points
from footlight.core.vectors import Numbers, Vec3
from footlight.pointer.triangles import cast
from footlight.scene.framing import drawn_boxes
from footlight.terrain.api import Terrain
from footlight.terrain.components import TerrainComponent
from footlight.terrain.system import TerrainSystem

EDGE_TOLERANCE = 1e-9


class Surfaces:
    """A snapshot of the entities that are shown. Sprites, text and particles are no surface."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._world = scene, scene.world
        boxes = drawn_boxes(scene.world, scene.world.rows.values())
        self._rows, self._matrices = boxes.rows, boxes.matrices
        self._index = {row: index for index, row in enumerate(boxes.rows)}
        # By axis, since a search compares one coordinate of all.
        self._low, self._high = (corner.T.copy() for corner in boxes.in_world())
        self._solid = np.ones(len(self._rows), bool)
        self._triangles = cache(_triangles)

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
        (x, y, z), low, high = point, self._low, self._high
        over = self._solid & (low[0] <= x) & (x <= high[0]) & (low[2] <= z) & (z <= high[2])
        indices, below, above = np.flatnonzero(over), -np.inf, np.inf
        for index in indices[np.argsort(-high[1, indices])].tolist():
            if high[1, index] <= below:
                break
            for height in self._heights(index, x, z):
                below = max(below, height) if height <= y else below
                above = min(above, height)
        return next((height for height in (below, above) if np.isfinite(height)), None)

    def raycast(self, start: Vec3, direction: Vec3) -> Vec3 | None:
        """Return the point at which a ray first meets a surface. `direction` is a unit vector."""
        ray = np.array([start, direction])
        origin, way = ray[0, :, None], np.where(ray[1], ray[1], 1e-30)[:, None]
        one, other = (self._low - 1e-6 - origin) / way, (self._high + 1e-6 - origin) / way
        enters, leaves = np.minimum(one, other).max(axis=0), np.maximum(one, other).min(axis=0)
        crossed, nearest = np.flatnonzero(self._solid & (leaves >= np.maximum(enters, 0))), np.inf
        for index in crossed[enters[crossed].argsort()].tolist():
            if enters[index] >= nearest:
                break
            nearest = min([nearest, *self._distances(self._rows[index], ray)])
        return start + direction * nearest if np.isfinite(nearest) else None

    def _distances(self, row: int, ray: Matrix) -> list[float]:
        world, matrix = self._world, self._world.matrix(row)
        if world.get(row, TerrainComponent) is not None:
            distance = world.system(TerrainSystem).ground(row).raycast(*ray, matrix)
            return [] if distance is None else [distance]
        if (renderable := world.renderable(row)) is None:
            return []
        parts = (part for part in renderable.model.parts if part.mesh.primitive == "triangles")
        hits = (cast(renderable.model, part, None, matrix, ray, "back") for part in parts)
        return [hit[0] for hit in hits if hit]

    def _indices(self, rows: Iterable[int]) -> list[int]:
        return [self._index[row] for row in rows if row in self._index]

    def _mesh(self, index: int) -> Matrix:
        renderable = self._world.renderable(self._rows[index])
        return np.empty((0, 3, 3)) if renderable is None else self._triangles(renderable.model)

    def _lowest(self, index: int) -> float:
        up, mesh = self._matrices[index, 1], self._mesh(index).reshape(-1, 3)
        return float((mesh @ up[:3]).min() + up[3] if len(mesh) else self._low[1, index])

    def _heights(self, index: int, x: float, z: float) -> list[float]:
        row, matrix = self._rows[index], self._matrices[index]
        if self._world.get(row, TerrainComponent) is not None:
            terrain = self._scene.wrap(row)
            assert isinstance(terrain, Terrain)
            height, placed = terrain.height_at(x, z), self._world.matrix(row)
            own = transform_points(affine_inverse(placed), (x, height, z))
            low, high = self._world.render.extents[row]
            within = ((low <= own) & (own <= high))[::2].all()
            return [height + matrix[1, 3] - placed[1, 3]] if within else []
        corners = self._mesh(index).reshape(-1, 3) @ matrix[:, :3].T + (matrix[:, 3] - (x, 0, z))
        xs, ys, zs = corners.reshape(-1, 3, 3).T
        # Barycentric weights as seen from above. All are positive in a triangle that faces up.
        after, before = [1, 2, 0], [2, 0, 1]
        weights = zs[after] * xs[before] - xs[after] * zs[before]
        weights *= np.sign(np.linalg.det(matrix[:, :3])) or 1
        areas = weights.sum(axis=0)
        hit = (areas > 0) & (weights >= -EDGE_TOLERANCE * areas).all(axis=0)
        return list(((weights * ys).sum(axis=0)[hit] / areas[hit]).tolist())


def _triangles(model: Model) -> Matrix:
    """Return the (n, 3, 3) corners of a model's triangles."""
    parts = (part for part in model.parts if part.mesh.primitive == "triangles")
    corners = (
        model.rest_positions(part)[part.mesh.triangles[part.run.start : part.run.stop]]
        for part in parts
    )
    return np.concatenate([np.empty((0, 3, 3)), *corners])
