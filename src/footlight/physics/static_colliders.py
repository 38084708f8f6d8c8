"""The static 3D bodies as triangles in the world, for features such as navigation."""

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from footlight.core.matrices import Matrix, transform_points
from footlight.physics.chunks import BodyChunks
from footlight.physics.space import STATIC
from footlight.scene.colliders import StaticChanges, StaticCollider, Triangles

if TYPE_CHECKING:
    from footlight.physics.system import PhysicsSystem


class StaticWatcher:
    """Calling it returns the static colliders that have changed since the last call."""

    def __init__(self, system: "PhysicsSystem") -> None:
        self._system = system
        self._rows = dict.fromkeys(body.row for body in system.bodies)
        self._chunks: dict[tuple[int, int], None] = {}
        self._known: dict[int, tuple[object, int]] = {}
        """By row: what its colliders were made from, and how many there are."""
        system.body_changed.add(self._rows.setdefault)
        system.world.colliders.chunks_changed.add(self._note_chunks)

    def _note_chunks(self, row: int, indices: list[int]) -> None:
        self._chunks |= dict.fromkeys((row, index) for index in indices)

    def __call__(self) -> StaticChanges:
        self._system.sync()
        changes: StaticChanges = {}
        for row in self._rows:
            body: Any = self._system.find(row)
            state, count = self._state(body) if body and body.kind == STATIC else (None, 0)
            old_state, old_count = self._known.pop(row, (None, 0))
            if count:
                self._known[row] = state, count
            if state != old_state:
                changes |= {(row, index): None for index in range(count, old_count)}
                changes |= {(row, index): self._collider(body, index) for index in range(count)}
        for row, index in self._chunks:
            if index < self._known.get(row, (None, 0))[1]:
                changes[row, index] = self._collider(self._system.body(row), index)
        self._rows.clear()
        self._chunks.clear()
        return changes

    def _state(self, body: Any) -> tuple[Hashable, int]:
        chunks = self._system.chunks.by_row.get(body.row)
        shape = chunks.collider if chunks else body.fitted
        place = self._system.world.store.matrix(body.row)
        return (body, shape, place, body.component.layer), len(chunks.loaded) if chunks else 1

    def _collider(self, body: Any, index: int) -> StaticCollider:
        if chunks := self._system.chunks.by_row.get(body.row):
            box, triangles = chunks.boxes[index].copy(), partial(_of_chunk, chunks, index)
        else:
            box, triangles = np.reshape(body.box(), (2, 3)), body.triangles_now()
        return StaticCollider(body.row, body.component.layer, box, triangles)


def _of_chunk(chunks: BodyChunks, index: int) -> Matrix:
    if not isinstance(chunk := chunks.collider.build(index), Triangles):
        return np.empty((0, 3, 3))
    points = transform_points(chunks.matrix, np.asarray(chunk.points, float).reshape(-1, 3))
    corners = np.asarray(chunk.indices, np.intp).reshape(-1, 3)
    return points[corners[:, ::-1] if np.linalg.det(chunks.matrix) < 0 else corners]
