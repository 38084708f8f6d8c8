"""One shadow map for each light, as users' programs expect: no cascades, and no cube."""

import math
from dataclasses import replace

import numpy as np

from footlight.assets.material import SHADOW
from footlight.assets.pipeline import Target
from footlight.core.matrices import box_corners, look_to, orthographic, transform_points
from footlight.core.vectors import Vec3
from footlight.render.draw_context import ShadowMap
from footlight.render.frame import Frame
from footlight.render.light_table import LightInstance, LightList
from footlight.render.selection import PassSelection
from footlight.render.shadow_views import UP, frustum_corners, lamp_map_count, lamp_views
from footlight.scene.view import View

MAX_MAPS = 4
SHADOW_DISTANCE = 120.0
"""Measured from the nearest visible object, and extended when that is itself far away."""
BIASED_CASTERS = PassSelection(SHADOW, state=(("depth_bias", (-2.0, -1.0)),), casters=True)
TO_MAP = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 1, 0], [0, 0, 0, 1]])
Box = tuple[Vec3, Vec3]


def draw_single_maps(frame: Frame, lights: LightList, side: int) -> dict[int, ShadowMap]:
    """Return the maps of the first few lights, by the light's row."""
    if (box := frame.extent()) is None:
        return {}
    return {
        light.row: _draw_map(frame, light, number, box, side)
        for number, light in enumerate(lights.part(0, MAX_MAPS))
    }


def _draw_map(frame: Frame, light: LightInstance, number: int, box: Box, side: int) -> ShadowMap:
    sun = not light.is_lamp
    view = (_sun_view if sun else _lamp_view)(light, frame.unjittered_camera, box, side)
    buffers = frame.pool.get("", f"shadow {number}", Target(()), (side, side))
    buffers.bind()
    buffers.clear((), (), 1.0, 0)
    frame.device.clamp_depth(sun)
    frame.draw(BIASED_CASTERS, view=view, skip_near_plane=sun)
    frame.device.clamp_depth(False)
    ends = np.linalg.solve(view.projection, np.array([[0.0, 0], [0, 0], [-1, 1], [1, 1]]))
    assert buffers.depth is not None
    return ShadowMap(buffers.depth, TO_MAP @ view.view_projection, *(-ends[2] / ends[3]))


def _lamp_view(light: LightInstance, camera: View, box: Box, side: int) -> View:
    if lamp_map_count(light) > 1:
        lamp, toward = light.component, ((box[0] + box[1]) / 2 - light.position).normalized()
        light = replace(
            light,
            direction=toward if lamp.type == "point" else light.direction,
            component=replace(lamp, type="spot", outer_angle=60.0),
        )
    return lamp_views(light, camera, side)[0]


def _sun_view(light: LightInstance, camera: View, box: Box, side: int) -> View:
    """Return a view that is fitted to the part of a box that the camera sees."""
    corners, matrix = box_corners(box), look_to((0, 0, 0), light.direction, UP)
    depths = -transform_points(camera.matrix, corners)[:, 2]
    near = max(depths.min(), camera.camera.near)
    far = min(depths.max(), camera.camera.far, near + max(SHADOW_DISTANCE, 4 * near))
    frustum = frustum_corners(camera, (near, max(far, near * 1.01)))
    hulls = np.array([transform_points(matrix, hull) for hull in (corners, frustum)])
    low, high = hulls.min(axis=1).max(axis=0), hulls.max(axis=1).min(axis=0)
    # Far out, a smaller size would be lost in rounding.
    least = max(near * 1e-4, far * 1e-4, math.hypot(*low, *high) * 1e-12)
    # Quantised sizes and texel snapping stop edges from shimmering as the camera moves.
    size = 1.25 ** math.ceil(math.log(max(*(high - low)[:2], least) * (1 + 16 / side), 1.25))
    x, y = (at - math.remainder(at, size / side) - size / 2 for at in (low + high)[:2] / 2)
    front, back = -high[2] - size / 16, max(-low[2], -high[2]) + size / 16
    projection = orthographic(x, x + size, y, y + size, front, back)
    return replace(camera, forward=light.direction, matrix=matrix, projection=projection)
