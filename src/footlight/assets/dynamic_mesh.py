"""A mesh that is rewritten in place, a range at a time."""

import numpy as np

from footlight.assets.mesh import MeshData

LAYOUT = (("color", 4), ("normal", 3), ("position", 3), ("uv", 3), ("uv_bounds", 4))
"""The floats of each row of `DynamicMesh.vertices`."""
Ranges = list[tuple[int, int]]


class DynamicMesh(MeshData):
    """Triangles for an overlay, with a fixed capacity. Those that are unused have no area.

    Write into `vertices` and `indices`, and call `written`. Only those ranges are uploaded.
    """

    def __init__(self, vertices: int, triangles: int) -> None:
        super().__init__(np.zeros((0, 3)), normals=np.zeros((0, 3)))
        self.vertices = np.zeros((vertices, sum(width for _, width in LAYOUT)), np.float32)
        self.indices = np.zeros(3 * triangles, np.uint32)
        self.used_triangles = triangles
        """How many to count in statistics."""
        self.revision = self._published = 0
        self._written: tuple[Ranges, Ranges] = [], []
        self._indices = self._triangles = self.indices.reshape(-1, 3)
        start = 0
        for name, width in LAYOUT:
            self._attributes[name] = self.vertices[:, start : (start := start + width)]

    def written(self, vertices: Ranges, indices: Ranges) -> None:
        self.revision += 1
        self._written = vertices, indices

    def changes(self, since: int | None) -> tuple[Ranges, Ranges]:
        """Return the ranges of vertices and of indices that differ from an earlier revision's."""
        if since == self.revision - 1:
            return self._written
        return [(0, len(self.vertices))], [(0, len(self.indices))]

    def publish(self) -> None:
        """Have whatever was derived from an earlier revision made again, as `update` would."""
        if self._published != self.revision:
            self._published, self.version = self.revision, self.version + 1
            self.changed(self)
