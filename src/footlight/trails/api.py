"""An object that leaves a trail."""

from typing import Any

import numpy as np

from footlight.api.gizmos import Gizmos
from footlight.api.objects import Object
from footlight.core.matrices import Matrix
from footlight.trails.components import TrailComponent
from footlight.trails.system import TrailSystem


class Trail(Object, component=TrailComponent):
    """Leaves a ribbon wherever it goes. Give it a moving `parent`."""

    __slots__ = ()

    def clear(self) -> None:
        """Remove what it has left so far."""
        if self._row and self.scene.library:
            self._world.system(TrailSystem).clear(self._row)

    @property
    def strips(self) -> list[Matrix]:
        """The middle line of each unbroken piece, oldest first: points in the world, as (n, 3)."""
        return self._world.system(TrailSystem).strips(self._row)


def draw_gizmo(entity: Object, trail: Any, gizmos: Gizmos) -> None:
    """Show its width along its lifetime, as if the entity had come along its forward axis."""
    widths = np.resize(trail.width or (0.0,), max(len(trail.width), 2))[:, None]
    side = np.array(entity.up if trail.facing == "blade" else entity.right) * widths / 2
    middle = np.linspace(entity.world_position, entity.world_position - entity.forward, len(side))
    gizmos.polyline([*middle + side, *(middle - side)[::-1], middle[0] + side[0]])
