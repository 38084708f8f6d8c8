"""The grid. It is drawn among the entities, so they hide it, but it is not one of them."""

import math

import numpy as np

from footlight.assets.inline import Material
from footlight.assets.mesh import MeshData
from footlight.core.matrices import Floats
from footlight.core.vectors import Vec3
from footlight.editor.camera import facing_axis
from footlight.scene.render_data import InstanceBatch
from footlight.scene.view import View
from footlight.scene.world import ROOT, World

RADIUS = 40
"""In cells, from the centre to where it has faded out."""
_LAYER = "(grid)"
"""Its own, which keeps it out of the game's mirrors and render textures."""
_MATERIAL = Material(shading="unlit", blend="alpha")


class Grid:
    """The cell size is a power of ten, chosen by the camera's distance from its target."""

    def __init__(self) -> None:
        marks = np.arange(-RADIUS, RADIUS + 1)
        across, along = np.meshgrid(marks, marks[::2], indexing="ij")
        points = np.stack([across, 0 * across, along], axis=-1)
        ends = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 3)
        strength = np.tile(np.where(ends[:, 0] % 10, 0.28, 0.6), 2)
        ends = np.concatenate([ends, ends[:, ::-1]])
        fade = np.clip(1 - np.linalg.norm(ends, axis=1) / RADIUS, 0, 1)
        colors = np.column_stack([np.full((len(ends), 3), 0.16), strength * fade])
        self._mesh = MeshData(ends, colors=colors, primitive="lines")
        self._centre = Vec3()

    def show(self, world: World, shown: bool) -> None:
        if shown and self not in world.render.instance_batches:
            renderable = world.renderables.acquire(
                self._mesh, _MATERIAL, cast_shadows=False, layer=_LAYER, batched=True
            )
            world.render.instance_batches[self] = InstanceBatch(
                ROOT, renderable, self._instance, lambda: self._centre
            )
        elif not shown and self in world.render.instance_batches:
            world.renderables.release(world.render.instance_batches.pop(self).renderable)

    def _instance(self, view: View) -> Floats:
        target = view.eye if view.camera.target is None else view.camera.target
        distance = max(view.camera.size or view.eye.distance(target), 0.1)
        cell = 10.0 ** math.floor(math.log10(distance / 4))
        normal = grid_normal(view)
        centre = np.round(np.array(target) / cell / 10) * cell * 10
        # A little towards the eye, to avoid z-fighting with a floor. In 2D it is among the sprites.
        side = 1 if view.camera.size is None else -np.sign(view.forward[normal])
        centre[normal] = 0 if view.flat else side * distance / 2000
        self._centre, axes = Vec3(*centre), np.roll(np.eye(3), normal - 1, axis=0) * cell
        return np.array([(*np.column_stack([axes, np.zeros(3)]).flat, 1, 1, 1, 1, 0)], np.float32)


def grid_normal(view: View) -> int:
    """Return the axis that the grid faces: that of a view along one, or else Y."""
    return 1 if (axis := facing_axis(view)) is None else axis
