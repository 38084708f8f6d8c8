"""Loading the chunks of supplied colliders as bodies and queries come near them."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import ChunkTree
from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.physics.broad_phase import Indices, overlapping
from footlight.scene.colliders import Chunk, ChunkedCollider

EAGER = 16
"""A collider of so few chunks is loaded whole, and then costs nothing in a step or a query."""
KEPT = 256
"""Beyond so many, the chunks that no body is near are unloaded."""
MARGIN, LOOKAHEAD = 1.0, 4.0
"""Chunks within the first distance of a body must be loaded; those within the second then are."""
SLACK = 1e-3
"""A ray that passes so near a chunk's box needs it, whatever the rounding."""
OUTWARD = np.array([[-1.0], [1.0]])


class ChunkHolder(Protocol):
    def set_chunk(self, index: int, chunk: Chunk) -> None:
        """Replace or remove one chunk of a body."""


def transform_boxes(matrix: Matrix, boxes: Matrix) -> Matrix:
    """Return the boxes around (n, 2, axes) boxes that a 4×4 matrix has moved."""
    axes = boxes.shape[2]
    linear = matrix[:axes, :axes]
    middles = boxes.mean(axis=1) @ linear.T + matrix[:axes, 3]
    halves = (boxes[:, 1] - boxes[:, 0]) / 2 @ np.abs(linear).T
    return np.stack([middles - halves, middles + halves], axis=1)


class BodyChunks:
    """Which chunks one body has, and where they all are in the world."""

    def __init__(self, body: ChunkHolder, collider: ChunkedCollider) -> None:
        self.body, self.collider = body, collider
        self.loaded: NDArray[np.bool_] = np.zeros(len(collider.bounds), bool)

    def place(self, matrix: Matrix) -> None:
        self.matrix, self.boxes = matrix, transform_boxes(matrix, self.collider.bounds)
        self._tree: ChunkTree | None = None

    def rebuild(self, indices: list[int]) -> None:
        self.boxes[indices] = transform_boxes(self.matrix, self.collider.bounds[indices])
        self._tree = None
        self.load(index for index in indices if self.loaded[index])

    def load(self, indices: Iterable[int]) -> None:
        for index in indices:
            self.loaded[index] = True
            self.body.set_chunk(index, self.collider.build(index))

    def load_near(self, boxes: Matrix) -> Indices:
        """Load the chunks that reach into these boxes, and return them all."""
        near = np.unique(overlapping(boxes, self.boxes)[1])
        self.load(near[~self.loaded[near]].tolist())
        return near

    def unload(self, *, keep: Any = ()) -> None:
        for index in np.setdiff1d(np.flatnonzero(self.loaded), keep).tolist():
            self.loaded[index] = False
            self.body.set_chunk(index, None)

    def load_first(self, start: Numbers, direction: Numbers, reach: float, radius: float) -> bool:
        """Load the first missing chunk within a radius of a ray. Tell whether there was one."""
        if self._tree is None:
            self._tree = ChunkTree(np.ascontiguousarray(self.boxes, float), self.collider.axes)
        index = self._tree.first_missing(self.loaded, start, direction, reach, radius)
        if index is not None:
            self.load([index])
        return index is not None


class ChunkLoader:
    """The chunks of all the bodies of one space."""

    def __init__(self) -> None:
        self.by_row: dict[int, BodyChunks] = {}
        self.lazy: dict[int, BodyChunks] = {}
        """Those that are not loaded whole."""
        self._explored: Matrix = np.empty(0)
        """Every chunk that reaches into one of these boxes is loaded."""

    def place(self, row: int, matrix: Matrix, *, refitted: bool, static: bool) -> None:
        """Follow a body that has been moved, or whose chunks must all be made anew."""
        chunks, self._explored = self.by_row[row], np.empty(0)
        chunks.place(matrix)
        if refitted:
            chunks.unload()
            if static and len(chunks.loaded) > EAGER:
                self.lazy[row] = chunks
            else:
                self.lazy.pop(row, None)
                chunks.load(range(len(chunks.loaded)))

    def rebuild(self, row: int, indices: list[int]) -> None:
        self.by_row[row].rebuild(indices)
        self._explored = np.empty(0)

    def remove(self, row: int) -> None:
        self.by_row.pop(row, None)
        self.lazy.pop(row, None)

    def explore(self, boxes: Matrix, moves: Matrix) -> None:
        """Load what the bodies in these boxes could touch as they make these moves."""
        ahead = np.stack([np.minimum(moves, 0), np.maximum(moves, 0)], axis=1)
        boxes = np.nan_to_num(boxes + ahead) + OUTWARD * MARGIN
        known = self._explored
        if known.shape == boxes.shape and ((known - boxes) * OUTWARD >= 0).all():
            return
        self._explored = boxes + OUTWARD * LOOKAHEAD
        for chunks in self.lazy.values():
            near = chunks.load_near(self._explored)
            if chunks.loaded.sum() > len(near) + KEPT:
                chunks.unload(keep=near)

    def load_around(self, center: Vec3, radius: float) -> None:
        while self.load_along(center, Vec3(1, 0, 0), 0.0, radius):
            pass

    def load_along(self, start: Numbers, way: Numbers, reach: float, radius: float = 0.0) -> bool:
        """Load the first missing chunk that could stop a ray. If there was one, cast it again."""
        for chunks in self.lazy.values():
            if chunks.load_first(start, way, reach, radius + SLACK):
                return True
        return False
