"""An object that projects a decal."""

from typing import Any, Self

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import Gizmos
from footlight.api.objects import Object
from footlight.core.matrices import quaternions, transform_points
from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.decals.components import DecalComponent
from footlight.decals.projection import decal_box, orthogonal
from footlight.decals.system import DecalSystem


class Decal(Object, component=DecalComponent):
    """A picture that wraps over the surfaces around it, and sticks to them."""

    __slots__ = ()

    def place(
        self, point: Numbers, normal: Numbers, parent: EntityHandle | None = None, turn: float = 0
    ) -> Self:
        """Put it at a point of the world, on a surface with that normal, and return it.

        It is upright on a wall, then turned by `turn` degrees. It keeps its size under any parent.
        """
        up = Vec3(*normal).normalized()
        if not up:
            raise ValueError("normal needs a direction, not (0, 0, 0): give the hit's normal")
        if parent is not None:
            self.parent = parent
        right = Vec3(0, 1, 0).cross(up).normalized() if abs(up.y) < 0.999 else Vec3(1, 0, 0)
        right = Quat.about(up, turn) * right
        above = self._world.matrix(self._world.store.parent(self._row))[:3, :3]
        local = orthogonal(np.linalg.pinv(above) @ np.array([right, up, right.cross(up)]).T)
        local /= np.maximum(np.linalg.norm(local, axis=0), 1e-30)
        scale = 1 / np.maximum(np.linalg.norm(orthogonal(above @ local), axis=0), 1e-9)
        if np.linalg.det(local) < 0:
            local[:, 0], scale[0] = -local[:, 0], -scale[0]
        self.orientation, self.scale = Quat(*quaternions(local[None])[0]), scale
        self.world_position = point
        return self

    @property
    def receivers(self) -> list[Any]:
        """The entities that it lies on."""
        return [
            self.scene.wrap(row) for row in self._world.system(DecalSystem).receivers(self._row)
        ]


def draw_gizmo(entity: Object, decal: Any, gizmos: Gizmos) -> None:
    world = entity.scene.world
    box = decal_box(decal, world.store.matrix(world.rows[entity.id]))
    gizmos.box(box)
    arrow = (0, 0.5, 0), (0, 0, 0), (0.08, 0.15, 0), (-0.08, 0.15, 0), (0, 0, 0)
    gizmos.polyline(transform_points(box, arrow))
    center, axes = entity.world_position, entity.world_matrix[:3, :3].T / 2
    width, length = decal.size
    for x, y, z in axes.tolist(), (-axes).tolist():
        gizmos.length_handle("size", center, x, value=width, write=lambda n: _size(n, length))
        gizmos.length_handle("size", center, z, value=length, write=lambda n: _size(width, n))
        gizmos.length_handle("depth", center, y, value=decal.depth or min(width, length))


def _size(width: float, length: float) -> dict[str, object]:
    return {"size": (max(width, 0.01), max(length, 0.01))}
