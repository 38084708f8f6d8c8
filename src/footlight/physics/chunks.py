"""Loading the chunks of supplied colliders as bodies and queries come near them."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.physics.broad_phase import Indices, overlapping
from footlight.scene.colliders import Chunk, ChunkedCollider

EAGER = 16
"""A collider of so few chunks is loaded whole, and then costs nothing in a step or a query."""
KEPT = 256
"""Beyond so many, the chunks that no body is near are unloaded."""
GROUP = 64
"""So many chunks share a box, which a ray is tested against first."""
MARGIN, LOOKAHEAD = 1.0, 4.0
"""Chunks within the first distance of a body must be loaded; those within the second then are."""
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


@np.errstate(all="ignore")
def entry_distances(rays: Matrix, boxes: Matrix, radius: float) -> Matrix:
    """Return where rays come within a radius of boxes, or infinity (the slab test)."""
    axes = boxes.shape[-1]
    start, way = rays[..., None, :axes], rays[..., None, 3 : 3 + axes]
    times = (boxes + OUTWARD * (radius + 1e-3) - start) / np.where(way == 0, 1e-30, way)
    near = np.maximum(times.min(axis=-2).max(axis=-1), 0)
    far = np.minimum(times.max(axis=-2).min(axis=-1), rays[..., 6])
    return np.where(near <= far, near, np.inf)


class BodyChunks:
    """Which chunks one body has, and where they all are in the world."""

    def __init__(self, body: ChunkHolder, collider: ChunkedCollider) -> None:
        self.body, self.collider = body, collider
        self.loaded: NDArray[np.bool_] = np.zeros(len(collider.bounds), bool)

    def place(self, matrix: Matrix) -> None:
        self.matrix, self.boxes = matrix, transform_boxes(matrix, self.collider.bounds)
        self._group()

    def _group(self) -> None:
        starts = np.arange(0, len(self.boxes), GROUP)
        low, high = self.boxes.transpose(1, 0, 2)
        self._groups = np.stack(
            [np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)], axis=1
        )

    def rebuild(self, indices: list[int]) -> None:
        self.boxes[indices] = transform_boxes(self.matrix, self.collider.bounds[indices])
        self._group()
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

    def crossed(self, rays: Matrix, radius: float) -> list[tuple[float, int, int]]:
        """Return the distance, the ray and the chunk wherever a ray enters an unloaded one."""
        ray, group = np.nonzero(entry_distances(rays[:, None], self._groups, radius) < np.inf)
        chunk = (group[:, None] * GROUP + np.arange(GROUP)).ravel().clip(0, len(self.boxes) - 1)
        wanted = ~self.loaded[chunk]
        ray, chunk = ray.repeat(GROUP)[wanted], chunk[wanted]
        entry = entry_distances(rays[ray], self.boxes[chunk], radius)
        met = entry < np.inf
        return list(zip(entry[met].tolist(), ray[met].tolist(), chunk[met].tolist(), strict=True))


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

    def load_around(self, center: Any, radius: float) -> None:
        for chunks in self.lazy.values():
            chunks.load_near((OUTWARD * radius + tuple(center))[None, :, : chunks.collider.axes])

    def load_along(self, rays: Matrix, cast: Callable[[], Matrix], radius: float = 0.0) -> None:
        """Load chunks, nearest first, until none that is missing could stop a ray sooner.

        A ray is a start, a unit direction and a reach. `cast` returns how far each gets now.
        """
        for chunks in self.lazy.values():
            crossed = sorted(chunks.crossed(rays, radius), reverse=True)
            while crossed:
                reached = cast().tolist()
                crossed = [
                    (entry, ray, chunk)
                    for entry, ray, chunk in crossed
                    if entry <= reached[ray] and not chunks.loaded[chunk]
                ]
                chunks.load(sorted({*{ray: chunk for _, ray, chunk in crossed}.values()}))
