"""Which chunks to draw: a quadtree of bounds and errors, cut by what the cameras can resolve."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.scene.view import View
from footlight.terrain.ground import Ground, Region
from footlight.terrain.maps import CHUNK

ERROR_PIXELS = 2.0
"""What a camera's `lod_error` of 1 allows. Errors are upper bounds, and seldom reached."""
MIN_LOD_ERROR = 0.25
MAX_CELL_PIXELS = 16
"""Even flat ground is split beyond this, since a chunk's paint and shading have its resolution."""
NARROW_LENS = 2.5
"""A camera that magnifies more than this gets its extra detail only where it is looking."""


class Node(NamedTuple):
    """A square of `CHUNK` cells a side, which at level 0 are the finest and double with each."""

    level: int
    row: int
    column: int

    def region(self, margin: float = 0) -> Region:
        side = CHUNK << self.level
        top, left = self.row * side, self.column * side
        return Region(top - margin, top + side + margin, left - margin, left + side + margin)


class Quadtree:
    """Its arrays have an entry for each node, level by level from the finest."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        levels = ((max(ground.cells) - 1) // CHUNK).bit_length() + 1
        self._shapes = [
            [-(-n // (CHUNK << level)) for n in ground.cells] for level in range(levels)
        ]
        counts = [rows * columns for rows, columns in self._shapes]
        self._starts = np.cumsum([0, *counts])
        self.leaves = counts[0]
        self._nodes = np.concatenate(
            [
                np.indices((1, *shape)).reshape(3, -1).T + (n, 0, 0)
                for n, shape in enumerate(self._shapes)
            ]
        )
        level, row, column = self._nodes.T
        above, widths = np.minimum(level + 1, levels - 1), np.array(self._shapes)[:, 1]
        self._parents = self._starts[above] + row // 2 * widths[above] + column // 2
        self.boxes: Matrix = np.zeros((2, 3, len(level)))
        """The least and the greatest x, y and z."""
        for end, box in enumerate(self.boxes):
            v, u = ((n + end) * (CHUNK << level) for n in (row, column))
            box[::2] = ground.from_grid(v.clip(0, ground.cells[0]), u.clip(0, ground.cells[1]))
        self._cell_sizes = max(ground.dx, ground.dz) * 2.0**level
        self._errors = np.zeros(len(level))
        self.update([Region(0, ground.cells[0], 0, ground.cells[1])])

    def node(self, index: int) -> Node:
        return Node(*self._nodes[index].tolist())

    def update(self, regions: Iterable[Region]) -> list[int]:
        """Measure these regions again, and return the leaves that they touch."""
        leaves = set[int]()
        for region in regions:
            rows, columns = self._span(region, 0)
            leaves.update(r * self._shapes[0][1] + c for r, c in product(rows, columns))
            self._bound(rows, columns)
        changed = set(leaves)
        for _ in self._shapes[1:]:
            changed = set(self._parents[list(changed)].tolist())
            for index in changed:
                self._measure(index)
        return sorted(leaves)

    def cut(self, views: Sequence[View], matrix: Matrix) -> NDArray[np.intp]:
        """Return the nodes that cover the terrain once, each fine enough for all of the views."""
        scales = np.linalg.norm(matrix[:3, :3], axis=0)
        inverse, inner = np.linalg.inv(matrix), slice(self.leaves, None)
        low, high = self.boxes[:, :, inner]
        cells = self._cell_sizes[inner] * max(scales[0], scales[2])
        # No cell is split to less than a pixel or two, however rough the ground.
        errors = np.clip(
            self._errors[inner] * scales[1], cells * ERROR_PIXELS / MAX_CELL_PIXELS, cells
        )
        split = np.zeros(len(self._nodes), bool)
        for view in views:
            zoom, allowed = abs(view.projection[1, 1]), max(view.camera.lod_error, MIN_LOD_ERROR)
            pixels = errors * (zoom * view.size[1] / 2 / (ERROR_PIXELS * allowed))
            if view.camera.size is not None:
                split[inner] |= (pixels > 1) & _in_frustum(view, matrix, low, high)
                continue
            eye = (inverse @ (*view.eye, 1.0))[:3, None]
            gaps = np.maximum(np.maximum(low - eye, eye - high), 0) * scales[:, None]
            distance = np.sqrt((gaps * gaps).sum(axis=0))
            if zoom > NARROW_LENS:
                pixels *= np.where(_in_frustum(view, matrix, low, high), 1, NARROW_LENS / zoom)
            # What stands near a camera must stand on the true surface, in any size of picture.
            split[inner] |= (distance < np.maximum(pixels, cells * CHUNK)) & (
                distance < view.camera.far
            )
        # A node's box and error take in its children's, so whatever is split has a split parent.
        drawn = split[self._parents]
        drawn[-1] = True
        return np.flatnonzero(drawn & ~split)

    def _span(self, region: Region, level: int) -> tuple[range, range]:
        side, (rows, columns) = CHUNK << level, self._shapes[level]
        top, bottom, left, right = (int(edge // side) for edge in region)
        return range(max(top, 0), min(bottom + 1, rows)), range(
            max(left, 0), min(right + 1, columns)
        )

    def _bound(self, rows: range, columns: range) -> None:
        """Find the least and the greatest height of each of these leaves."""
        if not columns:
            return
        ground, across = self._ground, slice(columns.start * CHUNK, columns.stop * CHUNK + 1)
        starts = np.arange(len(columns)) * CHUNK
        for row in rows:
            strip = ground.heights[row * CHUNK : (row + 1) * CHUNK + 1, across]
            first = row * self._shapes[0][1] + columns.start
            for box, extreme in zip(self.boxes, (np.minimum, np.maximum), strict=True):
                line = extreme.reduce(strip)
                edges = line.take(starts + CHUNK, mode="clip")
                found = extreme(extreme.reduceat(line, starts), edges)
                box[1, first : first + len(columns)] = found * ground.size.y

    def _measure(self, index: int) -> None:
        """Find a node's bounds, and how far its triangles can be from the finest ones."""
        ground, (level, row, column) = self._ground, self.node(index)
        (rows, columns), first = self._shapes[level - 1], int(self._starts[level - 1])
        children = [
            first + r * columns + c
            for r in range(2 * row, min(2 * row + 2, rows))
            for c in range(2 * column, min(2 * column + 2, columns))
        ]
        lows, highs = self.boxes[:, 1, children].tolist()
        self.boxes[:, 1, index] = min(lows), max(highs)
        steps = np.arange(2 * CHUNK + 1) << level - 1
        v = np.minimum(steps + (row * CHUNK << level), ground.cells[0])
        u = np.minimum(steps + (column * CHUNK << level), ground.cells[1])
        fine = ground.heights.take(v[:, None] * ground.heights.shape[1] + u)
        own = fine[::2, ::2] / 2
        error = max(
            np.abs(fine[::2, 1::2] - own[:, :-1] - own[:, 1:]).max(),
            np.abs(fine[1::2, ::2] - own[:-1] - own[1:]).max(),
            np.abs(fine[1::2, 1::2] - own[:-1, :-1] - own[1:, 1:]).max(),
        )
        self._errors[index] = error * ground.size.y + max(self._errors[children].tolist())


def _in_frustum(view: View, matrix: Matrix, low: Matrix, high: Matrix) -> NDArray[np.bool_]:
    """Tell which boxes reach within a view's four sides."""
    x, y, _, w = view.view_projection @ matrix
    planes = np.array([w + x, w - x, w + y, w - y])
    normals = planes[:, :3]
    farthest = np.maximum(normals, 0) @ high + np.minimum(normals, 0) @ low + planes[:, 3:]
    return np.asarray((farthest >= 0).all(axis=0))
