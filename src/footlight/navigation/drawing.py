"""The mesh and the paths as debug lines."""

from collections.abc import Iterable

import numpy as np

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.debug.api import Debug
from footlight.debug.system import DebugSystem
from footlight.navigation.level import Level
from footlight.navigation.walker import Walker
from footlight.scene.cameras import main_camera

SHOWN_DISTANCE = 40.0
MESH_COLOR, PATH_COLOR = "deepskyblue", "yellow"
LIFT = 0.0, 0.05, 0.0
"""So that the ground does not hide the lines."""


def outlines(polygons: Matrix) -> Matrix:
    """Return each polygon as a closed line, in shape (n, 5, 3)."""
    return np.asarray(polygons[:, [0, 1, 2, 3, 0]] + LIFT)


def draw_debug(level: Level, walkers: Iterable[Walker]) -> None:
    world = level.world
    level.refresh()
    debug, camera = Debug(world.system(DebugSystem)), main_camera(world)
    centre = Vec3(*world.matrix(camera)[:3, 3])
    rings = outlines(level.default_mesh().polygons(centre, SHOWN_DISTANCE))
    debug.lines(np.stack([rings[:, :-1], rings[:, 1:]], axis=2).reshape(-1, 2, 3), MESH_COLOR)
    for walker in walkers:
        if walker.corners and walker.row not in world.disabled:
            path = np.array([level.footprint(walker.row).feet, *walker.corners])
            debug.lines(path + LIFT, PATH_COLOR, on_top=True)
