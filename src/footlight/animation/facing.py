"""The `face_camera` component, which makes any entity a billboard."""

from typing import ClassVar

from footlight.core._native import Placed
from footlight.core.vectors import Quat, Vec3
from footlight.scene.cameras import main_camera
from footlight.scene.components import Component, Transform
from footlight.scene.world import System


class FaceCamera(Component):
    """Turns the entity's +Z, with its descendants, toward the main camera in every frame."""

    key = "face_camera"
    icon = "eye"
    presets: ClassVar = {}
    shared_name = True
    upright: bool = False
    """Whether it turns only about Y."""


class Facing(System):
    components = (FaceCamera,)

    def update(self, dt: float) -> None:
        world, cursor = self.world, Placed()
        if not (camera := main_camera(world)):
            return
        eye = Vec3(*world.store.matrix(camera)[3::4])
        for row, facing in world.enabled_rows(FaceCamera).items():
            x, y, z = Vec3(*world.store.matrix(row)[3::4]) - eye
            away = Vec3(x, 0 if facing.upright else y, z)
            if away and world.get(row, Transform) is not None:
                world.store.bind(cursor, row)
                parent_turn = cursor.world_orientation * cursor.orientation.inverse()
                cursor.orientation = parent_turn.inverse() * Quat.facing(away)
