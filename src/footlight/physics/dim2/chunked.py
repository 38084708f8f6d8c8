"""A 2D body whose polygons another feature supplies, a chunk at a time."""

from collections.abc import Hashable
from itertools import filterfalse

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.dim2.body import BodyStore, Fixture, PymunkBody
from footlight.physics.dim2.shapes import polygon
from footlight.scene.colliders import Chunk, Triangles


class ChunkedBody2D(PymunkBody):
    def __init__(self, row: int, store: BodyStore, kind: str) -> None:
        super().__init__(row, store, kind)
        self._chunks: dict[int, dict[Hashable, Fixture]] = {}
        """Each chunk's fixtures, by their polygons."""

    def fit(self, stretch: Matrix) -> None:
        self._stretch = stretch[:2, :2].copy()

    def set_chunk(self, index: int, chunk: Chunk) -> None:
        assert not isinstance(chunk, Triangles)
        old = self._chunks.pop(index, {})
        polygons = dict.fromkeys((tuple(map(tuple, points)), way) for points, way in chunk or ())
        # An edit leaves most of a chunk's polygons as they were.
        if gone := [fixture for key, fixture in old.items() if key not in polygons]:
            self._drop_fixtures(gone)
            self.fixtures = list(filterfalse(set(gone).__contains__, self.fixtures))
        new = {
            key: Fixture(self, polygon(np.array(key[0], float), self._stretch), one_way=key[1])
            for key in polygons
            if key not in old
        }
        self._chunks[index] = {key: old.get(key) or new[key] for key in polygons}
        self.fixtures += new.values()
        self._enter(list(new.values()))
