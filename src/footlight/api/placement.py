"""An entity that has a place in the world."""

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.core._native import Placed
from footlight.core.matrices import Matrix, transform_rotation
from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.scene.components import CameraComponent
from footlight.scene.framing import bounds


class Spatial(EntityHandle, Placed):
    """Adds what depends on the hierarchy to `position`, `rotation`, `scale` and `visible`."""

    __slots__ = ()

    @property
    def orientation(self) -> Quat:
        """`rotation` as a quaternion."""
        return Quat(*self._orientation)

    @orientation.setter
    def orientation(self, value: Quat) -> None:
        self._orientation = value

    @property
    def world_matrix(self) -> Matrix:
        return self._world.matrix(self._row)

    @property
    def world_position(self) -> Vec3:
        if not self._row or not self._world.store.parent(self._row):
            return self.position
        return Vec3(*self._world.store.matrix(self._row)[3::4])

    @world_position.setter
    def world_position(self, point: Numbers) -> None:
        self.position = self._within_parent(point)

    @property
    def world_orientation(self) -> Quat:
        """The rotation that takes -Z to `forward` and Y to `up`."""
        if (camera := self.get(CameraComponent)) is not None and camera.target is not None:
            return Quat.facing(camera.target - self.world_position)
        if (above := self._parent_matrix()) is None:
            return self.orientation
        return Quat(*transform_rotation(above, self.orientation).tolist())

    @property
    def forward(self) -> Vec3:
        """The way its own -Z points in the world."""
        return self.world_orientation * Vec3(0, 0, -1)

    @property
    def right(self) -> Vec3:
        """Square to `forward` and `up`, on the side of its own X; a camera's is its picture's."""
        right, above = self.world_orientation * Vec3(1, 0, 0), self._parent_matrix()
        mirrored = above is not None and np.linalg.det(above) < 0
        return -right if mirrored and self.get(CameraComponent) is None else right

    @property
    def up(self) -> Vec3:
        """Square to `forward`, on the side of its own Y."""
        return self.world_orientation * Vec3(0, 1, 0)

    @property
    def bounds(self) -> tuple[Vec3, Vec3] | None:
        """The lowest and highest corner of all that it and its descendants draw, at rest."""
        self.scene.require_running()
        return bounds(self._world, [self._row, *self._world.store.descendants(self._row)])

    def look_at(self, target: "Spatial | Numbers") -> None:
        """Turn, upright, so that `forward` points at an object or a point of the world."""
        point = target.world_position if isinstance(target, Spatial) else target
        if direction := self._within_parent(point) - self.position:
            self.orientation = Quat.facing(direction)

    def distance(self, target: "Spatial | Numbers") -> float:
        point = target.world_position if isinstance(target, Spatial) else target
        return self.world_position.distance(point)

    def _within_parent(self, point: Numbers) -> Vec3:
        if (above := self._parent_matrix()) is None:
            return Vec3(*point)
        return Vec3(*np.linalg.pinv(above[:3, :3]) @ (np.asarray(point) - above[:3, 3]))

    def _parent_matrix(self) -> Matrix | None:
        parent = self._row and self._world.store.parent(self._row)
        return self._world.matrix(parent) if parent else None
