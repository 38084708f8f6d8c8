"""Gizmos' lines in the scene's picture, where they are faint behind what hides them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from footlight.assets.material import MaterialAsset, Pass, PassFog, Surface
from footlight.assets.mesh import MeshData
from footlight.core.matrices import Floats
from footlight.core.render_state import ALPHA, RenderState
from footlight.core.vectors import Color, Vec3
from footlight.editor.shown_gizmos import Drawn
from footlight.scene.render_data import InstanceBatch
from footlight.scene.view import View
from footlight.scene.world import ROOT, World

MAX_SEGMENTS = 50_000
BIAS_PIXELS = 5.0
"""How far a line is moved toward the eye, so that the surface that it lies on does not hide it."""
DEFAULT_COLOR = Color(0.95, 0.66, 0.23)
_LAYER = "(gizmos)"
"""Their own, which keeps them out of the game's cameras."""


class GizmoLines:
    """One mesh of lines. `hidden` is their opacity behind things."""

    def __init__(self, width: float, hidden: float) -> None:
        surface = Surface("unlit", fog=PassFog(), line_width=width)
        behind = RenderState(ALPHA, depth_test="always", depth_write=False)
        states = (behind, hidden), (replace(behind, depth_test="less_equal"), 1.0)
        self._passes = [(MaterialAsset((Pass(surface, state),)), alpha) for state, alpha in states]
        self._world: World | None = None
        self._shown: Sequence[Drawn] = ()
        self._origin = self._centre = Vec3()

    def show(self, world: World, drawn: Sequence[Drawn]) -> bool:
        """Tell whether that changes the picture."""
        drawn = [each for each in drawn if each.gizmos.lines]
        if world is self._world and drawn == self._shown:
            return False
        if (old := self._world) is not None:
            for material, _ in self._passes:
                if batch := old.render.instance_batches.pop((self, id(material)), None):
                    old.renderables.release(batch.renderable)
        self._world, self._shown = world, drawn
        if (mesh := self._mesh()) is not None:
            for material, opacity in self._passes:
                renderable = world.renderables.acquire(
                    mesh, material, cast_shadows=False, layer=_LAYER, batched=True
                )
                world.render.instance_batches[self, id(material)] = InstanceBatch(
                    ROOT, renderable, partial(self._instance, opacity), lambda: self._centre
                )
        return True

    def _mesh(self) -> MeshData | None:
        ends, colors, room = [np.zeros((0, 2, 3))], [DEFAULT_COLOR], MAX_SEGMENTS
        for points, color in (line for each in self._shown for line in each.gizmos.lines):
            pairs = points if points.ndim == 3 else np.stack([points[:-1], points[1:]], axis=1)
            ends.append(pairs[:room])
            colors.append(color or DEFAULT_COLOR)
            room -= len(ends[-1])
        points = np.concatenate(ends)
        valid = (np.abs(points) < 1e18).all(axis=(1, 2))
        if not valid.any():
            return None
        tints = np.repeat(colors, list(map(len, ends)), axis=0)[valid].repeat(2, axis=0)
        self._origin = Vec3(*(points := points[valid])[0, 0])
        return MeshData((points - points[0, 0]).reshape(-1, 3), colors=tints, primitive="lines")

    def _instance(self, opacity: float, view: View) -> Floats:
        bias = BIAS_PIXELS * 2 / (abs(view.projection[1, 1]) * view.size[1])
        if view.camera.size is None:  # Scaling about the eye moves nothing on the screen.
            scale = 1 - min(bias, 0.05)
            self._centre = view.eye + (self._origin - view.eye) * scale
        else:
            scale, self._centre = 1.0, self._origin - view.forward * bias
        return np.array([(*(np.eye(3, 4) * scale).flat, 1, 1, 1, opacity, 0)], np.float32)
