"""A coarser shape for a detailed kinematic mesh, while only models of its own size are near it.

Each triangle inside another body's bounding box is tested against that body's hull in every step,
so two overlapping models would cost hundreds of times as much as two boxes.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from footlight.physics.broad_phase import overlapping
from footlight.physics.dim3.body import RapierBody
from footlight.physics.dim3.shapes import DETAILED
from footlight.physics.dim3.sweeps import Sweeper

SIMILAR_SIZE = 0.7


class CollisionLod:
    def __init__(self, sweeper: Sweeper) -> None:
        self._sweeper = sweeper
        self._meshes: dict[RapierBody, None] = {}
        self._hulls: set[RapierBody] = set()

    def remove(self, body: RapierBody) -> None:
        self._meshes.pop(body, None)
        self._hulls.discard(body)

    def update(self, changed: Iterable[RapierBody], bodies: Sequence[RapierBody]) -> None:
        """Choose each detailed mesh's shape for the coming step."""
        for body in changed:
            if self._meshes or self._hulls:
                self.remove(body)
            if len(body.geometry.triangles) >= DETAILED:
                if body.component.type == "dynamic" and body.fitted.is_hull:
                    self._hulls.add(body)
                elif body.component.type == "kinematic" and body.component.shape == "auto":
                    self._meshes |= {body: None} if body.fitted.is_mesh else {}
        meshes = [mesh for mesh in self._meshes if self._hulls or mesh.coarse]
        if not meshes:
            return
        dynamic, coarse = self._sweeper.dynamic, dict[int, bool]()
        own = self._sweeper.bounds(np.array([mesh.index for mesh in meshes]))
        first, second = overlapping(own, self._sweeper.bounds(dynamic))
        for i, j in zip(first.tolist(), dynamic[second].tolist(), strict=True):
            other = bodies[j]
            alike = other in self._hulls and other.reach >= SIMILAR_SIZE * meshes[i].reach
            coarse[i] = alike and coarse.get(i, True)
        for i, mesh in enumerate(meshes):
            mesh.set_coarse(coarse.get(i, False))
