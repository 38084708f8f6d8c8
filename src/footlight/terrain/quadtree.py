"""Which chunks to draw: a quadtree of bounds and errors, cut by what the cameras can resolve."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.scene.view import View
from footlight.terrain.ground import Ground, Region
from footlight.terrain.maps import CHUNK

ERROR_PIXELS = 3.0
"""What a camera's `lod_error` of 1 allows at a chunk's worst vertex. Most are far better."""
MIN_LOD_ERROR = 0.25
MAX_PICTURE_HEIGHT = 1080
"""A taller picture gets no more detail, since the count of chunks grows with its square."""
MIN_CELL_PIXELS, MAX_CELL_PIXELS = 4, 16
"""Even flat ground is split beyond the second, since it limits a chunk's paint and shading."""
NARROW_LENS = 2.5
"""A camera that magnifies more than this gets its extra detail only where it is looking."""
EYE_CELLS = 4
"""A camera's place is rounded to so many cells, so that most frames can keep the last cut."""


class _Lens(NamedTuple):
    """All that a cut depends on in a view, in the terrain's axes."""

    eye: list[float] | None
    """None if it is orthographic."""
    pixels: float
    """How many one unit covers, at a distance of 1."""
    zoom: float
    far: float
    planes: list[list[float]]
    """The sides of its frustum, if they matter."""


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
        self._key: object = None
        self._cut = np.zeros(0, np.intp)
        self.update([Region(0, ground.cells[0], 0, ground.cells[1])])

    def node(self, index: int) -> Node:
        return Node(*self._nodes[index].tolist())

    def update(self, regions: Iterable[Region]) -> list[int]:
        """Measure these regions again, and return the leaves that they touch."""
        leaves, self._key = set[int](), None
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

    def cut(self, views: Sequence[View], matrix: Matrix, inverse: Matrix) -> NDArray[np.intp]:
        """Return the nodes that cover the terrain once, each fine enough for all of the views."""
        grain = EYE_CELLS * self._cell_sizes[0]
        lenses = [_lens(view, matrix, inverse, grain) for view in views]
        scales = tuple(math.hypot(*axis) for axis in matrix[:3, :3].T.tolist())
        if (key := (lenses, scales)) != self._key:
            split = np.zeros(len(self._nodes), bool)
            for lens in lenses:
                split[self.leaves :] |= self._too_coarse(lens, scales)
            # A node's box and error take in its children's, so a split one has a split parent.
            drawn = split[self._parents]
            drawn[-1] = True
            self._key, self._cut = key, np.flatnonzero(drawn & ~split)
        return self._cut

    def _too_coarse(self, lens: _Lens, scales: Sequence[float]) -> NDArray[np.bool_]:
        """Tell which of the nodes above the leaves a camera needs split."""
        low, high = self.boxes[:, :, self.leaves :]
        cells = self._cell_sizes[self.leaves :] * max(scales[0], scales[2])
        errors = self._errors[self.leaves :] * (scales[1] / ERROR_PIXELS)
        reach = np.clip(errors, cells / MAX_CELL_PIXELS, cells / MIN_CELL_PIXELS) * lens.pixels
        if lens.eye is None:
            return (reach > 1) & _within(lens.planes, low, high)
        if lens.planes:
            reach *= np.where(_within(lens.planes, low, high), 1, NARROW_LENS / lens.zoom)
        eye = np.array(lens.eye)[:, None]
        gaps = np.maximum(np.maximum(low - eye, eye - high), 0)
        # What stands near a camera must stand on the true surface, in any size of picture.
        reach = np.minimum(np.maximum(reach, cells * CHUNK), lens.far)
        return np.asarray(np.square(scales) @ (gaps * gaps) < reach * reach)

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
        """Find a node's bounds, and how far its triangles are from the finest ones."""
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
        # The errors of two levels seldom peak at one place, so they add as independent ones do.
        self._errors[index] = math.hypot(error * ground.size.y, max(self._errors[children]))


def _lens(view: View, matrix: Matrix, inverse: Matrix, grain: float) -> _Lens:
    camera, zoom, eye, planes = view.camera, abs(view.projection.item(1, 1)), None, []
    if camera.size is None:
        eye = [round(n / grain) * grain for n in inverse.dot((*view.eye, 1.0)).tolist()[:3]]
    if eye is None or zoom > NARROW_LENS:
        x, y, _, w = view.view_projection @ matrix
        planes = np.array([w + x, w - x, w + y, w - y]).tolist()
    pixels = zoom * min(view.size[1], MAX_PICTURE_HEIGHT) / 2 / max(camera.lod_error, MIN_LOD_ERROR)
    return _Lens(eye, pixels, zoom, camera.far + 2 * grain, planes)


def _within(planes: list[list[float]], low: Matrix, high: Matrix) -> NDArray[np.bool_]:
    """Tell which boxes reach to the inner side of every plane."""
    normals, offsets = np.split(np.array(planes), [3], axis=1)
    farthest = np.maximum(normals, 0) @ high + np.minimum(normals, 0) @ low + offsets
    return np.asarray((farthest >= 0).all(axis=0))
