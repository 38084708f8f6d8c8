"""Lines, each drawn as an instance of one unit line."""

from functools import cache
from typing import NamedTuple

import numpy as np

from footlight.assets.material import MaterialAsset, Pass, PassFog, Surface
from footlight.assets.mesh import MeshData
from footlight.core.matrices import Floats, Matrix
from footlight.core.render_state import ALPHA, RenderState
from footlight.core.vectors import Color
from footlight.scene.view import View

BIAS_PIXELS = 4.0
"""How far a line is moved toward the eye, so that the surface that it lies on does not hide it."""
UNIT_LINE = MeshData([(0, 0, 0), (1, 0, 0)], [0, 1], primitive="lines")


class Lines(NamedTuple):
    ends: Matrix
    """Shape (n, 2, 3)."""
    colors: Matrix
    """Shape (n, 4)."""
    on_top: bool = False

    @classmethod
    def of(cls, ends: Matrix, color: Color, on_top: bool) -> "Lines":
        return cls(ends, np.array([color]).repeat(len(ends), axis=0), on_top)


@cache
def line_material(on_top: bool) -> MaterialAsset:
    state = RenderState(ALPHA, depth_test="always" if on_top else "less_equal", depth_write=False)
    return MaterialAsset((Pass(Surface("unlit", fog=PassFog()), state),))


def line_instances(lines: list[Lines], view: View) -> Floats:
    """Return the rows of an `InstanceBatch` of `UNIT_LINE`, relative to the eye."""
    ends = np.concatenate([each.ends for each in lines]) - view.eye
    colors = np.concatenate([each.colors for each in lines])
    pixel, forward = 2 / (abs(view.projection[1, 1]) * view.size[1]), np.array(view.forward)
    if view.camera.size is None:
        ends *= 1 - min(BIAS_PIXELS * pixel, 0.05)
        normal, pixel = np.cross(ends[:, 0], ends[:, 1]), pixel * (ends @ forward)[..., None]
    else:
        ends -= BIAS_PIXELS * pixel * forward
        normal = np.cross(ends[:, 1] - ends[:, 0], forward)
    # Core OpenGL has no wide lines, so each is drawn twice, a pixel apart.
    side = normal - np.outer(normal @ forward, forward)
    side = (
        side[:, None] / np.maximum(np.linalg.norm(side, axis=1), 1e-30)[:, None, None] * pixel / 2
    )
    ends = np.concatenate([ends - side, ends + side])
    rows = np.zeros((len(ends), 17), np.float32)
    rows[:, 0:12:4], rows[:, 3:12:4] = ends[:, 1] - ends[:, 0], ends[:, 0]
    rows[:, 12:16] = np.tile(colors, (2, 1))
    return rows
