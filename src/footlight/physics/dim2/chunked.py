"""A 2D body whose polygons another feature supplies, a chunk at a time."""

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.dim2.body import BodyStore, Fixture, PymunkBody
from footlight.physics.dim2.shapes import polygon
from footlight.scene.colliders import Chunk, Triangles


class ChunkedBody2D(PymunkBody):
    def __init__(self, row: int, store: BodyStore, kind: str) -> None:
        super().__init__(row, store, kind)
        self._chunks: dict[int, list[Fixture]] = {}

    def fit(self, stretch: Matrix) -> None:
        self._stretch = stretch[:2, :2].copy()

    def set_chunk(self, index: int, chunk: Chunk) -> None:
        assert not isinstance(chunk, Triangles)
        if old := self._chunks.pop(index, None):
            self._drop_fixtures(old)
            gone = set(old)
            self.fixtures = [fixture for fixture in self.fixtures if fixture not in gone]
        new = self._chunks[index] = [
            Fixture(self, polygon(np.asarray(points, float), self._stretch), one_way=one_way)
            for points, one_way in chunk or ()
        ]
        self.fixtures += new
        self._enter(new)
