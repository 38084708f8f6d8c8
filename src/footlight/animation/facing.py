"""The `face_camera` component, which makes any entity a billboard."""

from typing import ClassVar

from footlight.core._native import Placed
from footlight.core.vectors import Quat, Vec3
from footlight.scene.cameras import main_camera
from footlight.scene.components import Component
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
        store, eye = world.store, Vec3(*world.store.matrix(camera)[3::4])
        for row, facing in world.enabled_rows(FaceCamera).items():
            if store.placed(row):
                store.bind(cursor, row)
                away = cursor.world_position - eye
                if away := away.replace(y=0) if facing.upright else away:
                    to_parent = cursor.orientation * cursor.world_orientation.inverse()
                    cursor.orientation = to_parent * Quat.facing(away)
