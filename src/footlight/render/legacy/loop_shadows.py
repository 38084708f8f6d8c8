"""The shadow map of a light in a light loop: one map, or up to four cascades in a 2×2 atlas."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.pipeline import Target
from footlight.core.matrices import (
    Matrix,
    box_corners,
    look_to,
    orthographic,
    perspective,
    transform_points,
)
from footlight.core.render_state import Sampler
from footlight.core.vectors import Vec3
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.frame import Frame
from footlight.render.light_table import LightInstance
from footlight.render.selection import PassSelection
from footlight.render.shadow_views import UP, frustum_corners
from footlight.scene.view import View

SHADOW_CONTEXT = "SHADOWMAP"
"""The default for a light without `shadow_context`."""
MAP_SIDE = 1024
BLANK_SIDE = 4
"""Horde3D's shaders know by this size that there is no map."""
COMPARISON_SAMPLER = Sampler(wrap=("clamp", "clamp", "clamp"), mipmap=None, compare="less_equal")
_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
_ATLAS_TILES = (0, 0), (1, 0), (1, 1), (0, 1)
_UNBOUNDED = 1e30
# Maps every point to the middle of the map at depth 0, where nothing shadows it.
_UNSHADOWED = np.array([[0, 0, 0, 0.5], [0, 0, 0, 0.5], [0, 0, 0, 0], [0, 0, 0, 1]])
NO_SHADOW: dict[str, ArrayLike] = {
    "current_shadow_matrices": np.array([_UNSHADOWED] * 4),
    "current_shadow_splits": (_UNBOUNDED,) * 4,
    "current_shadow_size": BLANK_SIDE,
    "current_shadow_strength": 0.0,
}
Box = tuple[Vec3, Vec3]


class LightExtent(NamedTuple):
    """A light's position and range. A directional light becomes a very distant point light."""

    position: Vec3
    radius: float
    bias: float
    """The shadow bias, as a fraction of the radius."""

    @classmethod
    def of(cls, light: LightInstance, bounds: Box) -> Self:
        lamp = light.component
        if lamp.type != "directional":
            return cls(light.position, max(lamp.range, 1e-6), lamp.shadow_bias)
        diameter = max(bounds[0].distance(bounds[1]), 1.0)
        position = (bounds[0] + bounds[1]) * 0.5 - light.direction * (20 * diameter)
        return cls(position, 400 * diameter, lamp.shadow_bias / 400)


def draw_shadow_map(
    frame: Frame, light: LightInstance, extent: LightExtent, wanted: bool
) -> tuple[GpuTexture, dict[str, ArrayLike]]:
    """Return a light's depth map and the values for reading it; a blank one if it casts none."""
    lamp, ctx = light.component, frame.draw_context
    casters = PassSelection(lamp.shadow_context or SHADOW_CONTEXT, casters=True)
    single_frustum = lamp.type == "directional" or (lamp.type == "spot" and lamp.outer_angle < 90)
    casts = wanted and single_frustum and lamp.casts_shadows and lamp.shadow_maps
    bounds = frame.extent() if casts and frame.draws_any(casters) else None
    buffers = _buffers(frame, MAP_SIDE if bounds else BLANK_SIDE)
    assert buffers.depth is not None
    if bounds is None:
        frame.bind_target(frame.target)
        return buffers.depth, NO_SHADOW
    box, camera = box_corners(bounds), frame.unjittered_camera
    ends = _splits(camera, box, lamp.shadow_maps)
    fraction = 1.0 if lamp.shadow_maps == 1 else 0.5
    side, sun = int(MAP_SIDE * fraction), lamp.type == "directional"
    before = ctx.flipped, ctx.stencil
    ctx.flipped, ctx.stencil, ctx.size = False, None, (side, side)
    buffers.bind()
    buffers.clear((), (0, 0, 0, 0), 1.0, 0)
    frame.device.clamp_depth(sun)
    matrices = []
    for (x, y), depths in zip(_ATLAS_TILES, itertools.pairwise(ends), strict=False):
        view = _light_view(camera, light, extent, box, frustum_corners(camera, depths))
        buffers.bind((x * side, y * side, side, side))
        frame.draw(casters, view=view, skip_near_plane=sun)
        to_tile = np.diag([fraction, fraction, 1.0, 1.0])
        to_tile[:2, 3] = x * fraction, y * fraction
        matrices.append(to_tile @ _TO_TEXTURE @ view.view_projection)
    frame.device.clamp_depth(False)
    ctx.flipped, ctx.stencil = before
    frame.bind_target(frame.target)
    return buffers.depth, {
        "current_shadow_matrices": np.array((matrices + matrices[-1:] * 3)[:4]),
        "current_shadow_splits": (*ends[1:-1], *[_UNBOUNDED] * 4)[:4],
        "current_shadow_size": MAP_SIDE,
        "current_shadow_strength": 1.0,
    }


def _buffers(frame: Frame, side: int) -> Framebuffer:
    target = Target(colors=(), size=(side, side))
    return frame.pool.get("", f"light {side}", target, (side, side))


def _splits(camera: View, box: Matrix, count: int) -> list[float]:
    """Return the cascade split distances: the mean of uniform and logarithmic splits."""
    near, depths = camera.camera.near, -transform_points(camera.matrix, box)[:, 2]
    far = max(min(float(depths.max()), camera.camera.far), near * 1.01)
    fractions = (index / count for index in range(count + 1))
    return [
        (near * (far / near) ** fraction + near + (far - near) * fraction) / 2
        for fraction in fractions
    ]


def _light_view(camera: View, light: LightInstance, extent: LightExtent, *hulls: Matrix) -> View:
    """Return the light's view, cropped to what lies in all the hulls of points."""
    matrix = look_to(extent.position, light.direction, UP)
    if light.component.type == "directional":
        points = transform_points(matrix, hulls[0])
        margin = extent.radius * 1e-5
        (left, bottom, far), (right, top, near) = points.min(0) - margin, points.max(0) + margin
        projection = orthographic(left, right, bottom, top, -near, -far)
    else:
        near = min(camera.camera.near, extent.radius / 2)
        projection = perspective(max(2 * light.component.outer_angle, 0.1), 1, near, extent.radius)
    low, high = np.full(2, -1.0), np.full(2, 1.0)
    for hull in hulls:
        clipped = np.c_[hull, np.ones(len(hull))] @ (projection @ matrix).T
        if (clipped[:, 3] > 0).all():  # A hull that extends behind the light cannot crop.
            flat = clipped[:, :2] / clipped[:, 3:]
            low, high = np.maximum(low, flat.min(axis=0)), np.minimum(high, flat.max(axis=0))
    if (high > low).all():
        # Filtering at the edge must not reach into the neighbouring map.
        margin = (high - low) * (4 / MAP_SIDE) * (math.prod(high - low) < 4)
        (left, bottom), (right, top) = low - margin, high + margin
        projection = orthographic(left, right, bottom, top, 1, -1) @ projection
    return replace(
        camera, eye=extent.position, forward=light.direction, matrix=matrix, projection=projection
    )
