"""The ground grid. It is drawn among the entities, so they hide it, but it is not one of them."""

import math

import numpy as np

from footlight.assets.inline import Material
from footlight.assets.mesh import MeshData
from footlight.core.matrices import Floats
from footlight.core.vectors import Vec3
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
        target = view.camera.target or view.eye
        distance = max(view.camera.size or view.eye.distance(target), 0.1)
        cell = 10.0 ** math.floor(math.log10(distance / 4))
        x, y, z = (round(along / cell / 10) * cell * 10 for along in target)
        if view.flat:
            self._centre, axes = Vec3(x, y, 0), (1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0)
        else:
            # A little above the ground, to avoid z-fighting with a floor.
            self._centre = Vec3(x, distance / 2000, z)
            axes = 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0
        return np.array([(*np.multiply(axes, cell), 1, 1, 1, 1, 0)], np.float32)
