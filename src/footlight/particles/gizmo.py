"""A particle effect's gizmo."""

from functools import partial
from typing import Any

import numpy as np

from footlight.api.gizmos import Gizmos, Values, direction_handle
from footlight.api.objects import Object
from footlight.core.vectors import Vec3


def draw_region(entity: Object, particles: Any, gizmos: Gizmos) -> None:
    """Draw the direction and the box around the shape that the entity gives its effect, if any."""
    matrix, center = entity.world_matrix, entity.world_position
    forward = Vec3(*(particles.direction or (0, 1, 0))).normalized()
    if particles.direction:
        gizmos.line(center, center + Vec3(*(matrix[:3, :3] @ forward)).normalized() * 1.5)
        direction_handle(gizmos, "direction", center, matrix[:3, :3], 1.5)
    if particles.shape is None and particles.extent is None:
        return
    extent = Vec3(1, 1, 1) if particles.extent is None else particles.extent
    up = Vec3(1, 0, 0).cross(forward).normalized() or Vec3(0, 0, 1)
    placed = np.eye(4)
    placed[:3, :3] = np.array([forward.cross(up), forward, up]).T
    gizmos.box(placed := matrix @ placed, extent)

    def write(axis: int, length: float) -> Values:
        return {"extent": [max(length, 0) if n == axis else extent[n] for n in range(3)]}

    for axis in range(3):
        for along in (placed[:3, axis] * side for side in (0.5, -0.5)):
            gizmos.length_handle(
                "extent", center, along.tolist(), value=extent[axis], write=partial(write, axis)
            )
