"""The navigation mesh for one size of agent. `navtile.c` builds it, and `navmesh.c` searches it."""

import math
import sys
from collections.abc import Iterable
from itertools import chain, pairwise, product
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import TiledMesh, overlapping_boxes
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.navigation.geometry import Filter, StaticGeometry

TILE_CELLS = 96
"""As in navigation.h."""
CELL = 0.07
"""For agents of about human size. It finds a doorway that is 0.2 wider than they, at any angle."""
DROP_WEIGHT = 0.3
"""Points are mostly the centres of things, so a floor below one is nearer than it measures."""
UP = Vec3(0, 1, 0)


class AgentSize(NamedTuple):
    radius: float
    height: float
    step_height: float
    max_slope: float


class Mesh:
    """Its tiles are built when a query first comes to them."""

    def __init__(self, geometry: StaticGeometry, size: AgentSize, solid: Filter) -> None:
        self.size, self._geometry, self._solid = size, geometry, solid
        self.cell = min(max(CELL, size.radius / 6), size.radius / 2)
        self.built: set[tuple[int, int]] = set()
        self.expanded = 0
        """How many nodes all its searches have expanded."""
        self._side, self._border = TILE_CELLS * self.cell, size.radius + 6 * self.cell
        self._tiles = TiledMesh(self._triangles_of, self.cell, *size)
        self.sees, self.steer = self._tiles.sees, self._tiles.steer
        self.is_level = self._tiles.is_level
        self._reach = 1.5 * size.radius + 2 * self.cell
        """How far from the mesh the corner of a room is."""

    def invalidate(self, boxes: Matrix) -> None:
        """Drop the tiles that changes within these boxes affect."""
        tiles = list(self.built)
        low = np.array(tiles, float).reshape(-1, 1, 2) * self._side - self._border
        squares = np.concatenate([low, low + self._side + 2 * self._border], axis=1)
        pairs = overlapping_boxes(squares, np.ascontiguousarray(boxes[..., ::2]), 2)
        for index in set(np.frombuffer(pairs, np.int64)[::2].tolist()):
            self.built.remove(tiles[index])
            self._tiles.forget(*tiles[index])

    def under(self, feet: Vec3, reach: float = 0.0) -> Vec3 | None:
        """Return the point of the mesh under or beside something that stands or hovers there."""
        radius, height, step, _ = self.size
        # The middle of a wide body is tried first, lest all of the tiles under it be built.
        if reach > self._side and (found := self.under(feet, reach / 2)) is not None:
            return found
        across, drop = self._reach + reach, max(2 * height, 10 * radius)
        # The ground beside a thing comes before its top, but the thing may be sunk in that ground.
        for rise in step + radius, height + reach:
            if (found := self._tiles.locate(feet, across, rise, drop, DROP_WEIGHT)) is not None:
                return found
        return None

    def snap(self, point: Vec3) -> Vec3 | None:
        """Like `under`, for a point that may be in a wall or behind one."""
        found = self.under(point)
        if found is None or flat_distance(point, found) < self.cell:
            return found
        end = found + UP * min(self.size.step_height + 2 * self.cell, self.size.height / 2)
        # A point that was picked on a surface is not behind it.
        start = point.replace(y=max(point.y, end.y)).lerp(end, 0.02) + UP * 0.01
        return None if self._geometry.blocks(start, end, self._solid) else found

    def corners(self, start: Vec3, goal: Vec3, search_range: float) -> list[Vec3] | None:
        """Return where the shortest walk between two points of the mesh starts, turns and ends."""
        if self.sees(start, goal):
            return [start, goal]
        # Ends take turns, so that a sealed room at either is found out before the world is built.
        for budget, step in (256, -1), (4096, 1), (16384, -1), (sys.maxsize, 1):
            first, last = (start, goal)[::step]
            corners, spent = self._search(first, last, budget, search_range)
            if corners is not None or spent < budget:
                break
        return corners and self._straightened(corners[::step])

    def local_path(self, start: Vec3, goal: Vec3) -> list[Vec3] | None:
        """Like `corners`, but give up unless the way is found almost at once."""
        return self._search(start, goal, 48, math.inf)[0]

    def draped(self, corners: list[Vec3]) -> list[Vec3]:
        """Return a path with more points where the ground's slope changes."""
        path = corners[:1]
        for start, end in pairwise(corners):
            crossings: list[Vec3] = []
            self.sees(start, end, crossings)
            path += _simplified([start, *crossings, end], max(self.size.step_height / 2, self.cell))
        return [Vec3(*(round(part, 5) + 0.0 for part in point)) for point in path]

    def nearest(self, point: Vec3, distance: float) -> Vec3 | None:
        """Return the nearest point of the mesh, if one is within that distance."""
        if (bounds := self._geometry.bounds()) is None:
            return None
        # From far outside the level, the search starts at its edge.
        inside = Vec3(*np.clip(np.array(point), *bounds))
        reach, longest = self._reach, min(distance, math.dist(*bounds) + self._reach)
        while True:
            reach = min(2 * reach, longest)
            found = self._tiles.locate(inside, reach, math.inf, math.inf, 1)
            if reach == longest or (found is not None and found.distance(inside) <= reach):
                return found if found is not None and found.distance(point) <= distance else None

    def nearest_from(self, start: Vec3, point: Vec3, radius: float) -> Vec3 | None:
        """Return the point nearest to another that can be reached within a circle about `start`."""
        polygons = _polygons(self._tiles.flood(start, radius))
        low, high = polygons[:, 0], polygons[:, 2]
        points = _points_on(
            polygons, np.clip((np.array(point) - low)[:, ::2] / (high - low)[:, ::2], 0, 1)
        )
        return self._settled(points[np.linalg.norm(points - np.array(point), axis=1).argmin()])

    def random_point(self, start: Vec3, radius: float, random: Random) -> Vec3 | None:
        """Return a point that can be reached within a circle about `start`, evenly by area."""
        polygons = _polygons(self._tiles.flood(start, radius))
        centre, (low, high) = np.array(start)[::2], polygons[:, ::2, ::2].transpose(1, 0, 2)
        first, last = np.clip(centre - radius, low, high), np.clip(centre + radius, low, high)
        weights = np.cumsum((last - first).prod(axis=1) + 1e-12).tolist()
        for index in random.choices(range(len(polygons)), cum_weights=weights, k=32):
            at = first[index] + (last - first)[index] * (random.random(), random.random())
            if math.dist(at, centre) <= radius:
                shares = (at - low[index]) / (high - low)[index]
                return self._settled(_points_on(polygons[index, None], shares[None])[0])
        return start

    def polygons(self, centre: Vec3, distance: float) -> Matrix:
        """Return the (n, 4, 3) corners of the polygons in the tiles that are near a point."""
        tiles = self._tiles_near(centre, distance)
        return _polygons(b"".join(self._tiles.polygons(x, z) for x, z in tiles))

    def outline(self, centre: Vec3, distance: float) -> Matrix:
        """Return the (n, 2, 3) ends of the lines around the walkable areas of those tiles."""
        ends = (
            end for x, z in self._tiles_near(centre, distance) for end in self._tiles.outline(x, z)
        )
        return np.fromiter(chain.from_iterable(ends), float).reshape(-1, 2, 3)

    def _tiles_near(self, centre: Vec3, distance: float) -> Iterable[tuple[int, ...]]:
        if (bounds := self._geometry.bounds()) is None:
            return ()
        low = np.maximum(np.array(centre) - distance, bounds[0])[::2] // self._side
        high = np.minimum(np.array(centre) + distance, bounds[1])[::2] // self._side
        return product(*map(range, low.astype(int), high.astype(int) + 1))

    def _search(
        self, start: Vec3, goal: Vec3, budget: int, search_range: float
    ) -> tuple[list[Vec3] | None, int]:
        # An inflated heuristic keeps a long search narrow, and so builds few tiles.
        greed = 1.001 + min(start.distance(goal) / self._side / 300, 0.25)
        corners, spent = self._tiles.search(start, goal, budget, search_range, greed)
        self.expanded += spent
        return corners, spent

    def _straightened(self, corners: list[Vec3]) -> list[Vec3]:
        """Drop the corners that are only a corridor's, with open floor on their inner side."""
        kept = corners[:1]
        for corner in corners[1:]:
            while len(kept) > 1 and self.sees(kept[-2], corner):
                kept.pop()
            kept.append(corner)
        return kept

    def _settled(self, point: Matrix) -> Vec3 | None:
        return self._tiles.locate(point.tolist(), self.cell, self.cell, self.cell, 1)

    def _triangles_of(self, x: int, z: int) -> tuple[Matrix, NDArray[np.int32]]:
        self.built.add((x, z))
        low = Vec3(x * self._side - self._border, -math.inf, z * self._side - self._border)
        across = self._side + 2 * self._border
        high = Vec3(low.x + across, math.inf, low.z + across)
        return self._geometry.triangles(low, high, self._solid)


def flat_distance(one: Vec3, other: Vec3) -> float:
    return math.hypot(one.x - other.x, one.z - other.z)


def _polygons(data: bytes | bytearray) -> Matrix:
    return np.frombuffer(data, float).reshape(-1, 4, 3)


def _points_on(polygons: Matrix, shares: Matrix) -> Matrix:
    """Return a point of each polygon, given how far along X and Z it is."""
    origin = polygons[:, 0]
    along_x, along_z = polygons[:, 3] - origin, polygons[:, 1] - origin
    return np.asarray(origin + along_x * shares[:, :1] + along_z * shares[:, 1:])


def _simplified(points: list[Vec3], tolerance: float) -> list[Vec3]:
    """Simplify a line that is straight from above (Douglas and Peucker). Leave out its start."""
    array = np.array([tuple(point) for point in points])
    along, heights = np.linalg.norm((array - array[0])[:, ::2], axis=1), array[:, 1]
    kept, waiting = [], [(0, len(points) - 1)]
    while waiting:
        first, last = waiting.pop()
        ends, between = [first, last], slice(first + 1, last)
        errors = abs(np.interp(along[between], along[ends], heights[ends]) - heights[between])
        if len(errors) and errors.max() > tolerance:
            worst = first + 1 + int(errors.argmax())
            waiting += (worst, last), (first, worst)
        else:
            kept.append(points[last])
    return kept
