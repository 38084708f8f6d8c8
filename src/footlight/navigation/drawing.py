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

SHOWN_DISTANCE = 30.0
MESH_COLOR, PATH_COLOR = "deepskyblue", "yellow"
LIFT = 0.0, 0.05, 0.0
"""So that the ground does not hide the lines."""


def mesh_lines(level: Level, centre: Vec3) -> Matrix:
    """Return the (n, 2, 3) outline of the mesh near a point."""
    level.refresh()
    return np.asarray(level.default_mesh().outline(centre, SHOWN_DISTANCE) + LIFT)


def draw_debug(level: Level, walkers: Iterable[Walker]) -> None:
    world = level.world
    debug = Debug(world.system(DebugSystem))
    debug.lines(mesh_lines(level, Vec3(*world.matrix(main_camera(world))[:3, 3])), MESH_COLOR)
    for walker in walkers:
        if walker.corners and walker.row not in world.disabled:
            path = np.array([level.footprint(walker.row).feet, *walker.corners])
            debug.lines(path + LIFT, PATH_COLOR, on_top=True)
