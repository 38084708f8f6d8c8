"""The shadow map of one light of a loop: one map, or up to four in a 2×2 atlas."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.pipeline import Target
from footlight.core.matrices import Matrix, looking, orthographic, perspective, transform_points
from footlight.core.vectors import Vec3
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.frame import Frame
from footlight.render.lights import PlacedLight
from footlight.render.selection import Selection
from footlight.render.shadows import CORNERS, TO_TEXTURE, UP
from footlight.scene.view import View

SHADOW_CONTEXT = "SHADOWMAP"
"""For a light that names none."""
MAP_SIDE = 1024
BLANK_SIDE = 4
"""Horde3D's shaders know by this size that there is no map."""
_QUARTERS = (0, 0), (1, 0), (1, 1), (0, 1)
_ENDLESS = 1e30
# Every point lands on the middle of the map, in front of all that it holds.
_NOWHERE = np.array([[0, 0, 0, 0.5], [0, 0, 0, 0.5], [0, 0, 0, 0], [0, 0, 0, 1]])
NO_SHADOW: dict[str, ArrayLike] = {
    "current_shadow_matrices": np.array([_NOWHERE] * 4),
    "current_shadow_splits": (_ENDLESS,) * 4,
    "current_shadow_size": BLANK_SIDE,
    "current_shadow_strength": 0.0,
}
Box = tuple[Vec3, Vec3]


class Reach(NamedTuple):
    """A light as programs see it. The sun is a lamp so far off that it hardly fades or fans."""

    position: Vec3
    radius: float
    bias: float
    """As a share of the radius."""

    @classmethod
    def of(cls, light: PlacedLight, seen: Box) -> Self:
        lamp = light.component
        if lamp.type != "directional":
            return cls(light.position, max(lamp.range, 1e-6), lamp.shadow_bias)
        across = max(seen[0].distance(seen[1]), 1.0)
        position = (seen[0] + seen[1]) * 0.5 - light.direction * (20 * across)
        return cls(position, 400 * across, lamp.shadow_bias / 400)


def draw_shadow_map(
    frame: Frame, light: PlacedLight, reach: Reach, wanted: bool
) -> tuple[GpuTexture, dict[str, ArrayLike]]:
    """Return a light's depth map and the values for reading it; a blank one if it casts none."""
    lamp, scope = light.component, frame.scope
    casters = Selection(lamp.shadow_context or SHADOW_CONTEXT, casters=True)
    one_way = lamp.type == "directional" or (lamp.type == "spot" and lamp.outer_angle < 90)
    casts = wanted and one_way and lamp.casts_shadows and lamp.shadow_maps
    seen = frame.extent() if casts and frame.draws_any(casters) else None
    buffers = _buffers(frame, MAP_SIDE if seen else BLANK_SIDE)
    assert buffers.depth is not None
    if seen is None:
        frame.switch(frame.target)
        return buffers.depth, NO_SHADOW
    box = np.where(CORNERS, np.array(seen[1]), np.array(seen[0]))
    ends = _splits(frame.camera, box, lamp.shadow_maps)
    share = 1.0 if lamp.shadow_maps == 1 else 0.5
    side, sun = int(MAP_SIDE * share), lamp.type == "directional"
    before = scope.flipped, scope.stencil
    scope.flipped, scope.stencil, scope.size = False, None, (side, side)
    buffers.bind()
    buffers.clear((), (0, 0, 0, 0), 1.0, 0)
    frame.renderer.device.clamp_depth(sun)
    matrices = []
    for (x, y), depths in zip(_QUARTERS, itertools.pairwise(ends), strict=False):
        view = _light_view(frame.camera, light, reach, box, _slice(frame.camera, depths))
        buffers.bind((x * side, y * side, side, side))
        frame.draw(casters, view=view, open_near=sun)
        to_quarter = np.diag([share, share, 1.0, 1.0])
        to_quarter[:2, 3] = x * share, y * share
        matrices.append(to_quarter @ TO_TEXTURE @ view.view_projection)
    frame.renderer.device.clamp_depth(False)
    scope.flipped, scope.stencil = before
    frame.switch(frame.target)
    return buffers.depth, {
        "current_shadow_matrices": np.array((matrices + matrices[-1:] * 3)[:4]),
        "current_shadow_splits": (*ends[1:-1], *[_ENDLESS] * 4)[:4],
        "current_shadow_size": MAP_SIDE,
        "current_shadow_strength": 1.0,
    }


def _buffers(frame: Frame, side: int) -> Framebuffer:
    target = Target(colors=(), size=(side, side))
    return frame.renderer.targets.get("", f"light {side}", target, (side, side))


def _splits(camera: View, box: Matrix, count: int) -> list[float]:
    """Return the distances that cut the view into slices, halfway between even and geometric."""
    near, depths = camera.camera.near, -transform_points(camera.matrix, box)[:, 2]
    far = max(min(float(depths.max()), camera.camera.far), near * 1.01)
    shares = (index / count for index in range(count + 1))
    return [(near * (far / near) ** share + near + (far - near) * share) / 2 for share in shares]


def _slice(camera: View, depths: tuple[float, float]) -> Matrix:
    """Return the corners, in the world, of the camera's view between two distances."""
    clipped = camera.projection @ [[0, 0], [0, 0], np.negative(depths), [1, 1]]
    corners = np.c_[CORNERS[:, :2] * 2 - 1, (clipped[2] / clipped[3])[CORNERS[:, 2]], np.ones(8)]
    points = corners @ np.linalg.inv(camera.view_projection).T
    return np.asarray(points[:, :3] / points[:, 3:])


def _light_view(camera: View, light: PlacedLight, reach: Reach, *hulls: Matrix) -> View:
    """Return the light's view, cropped to what lies in all the hulls of points."""
    matrix = looking(reach.position, light.direction, UP)
    if light.component.type == "directional":
        points = transform_points(matrix, hulls[0])
        margin = reach.radius * 1e-5
        (left, bottom, far), (right, top, near) = points.min(0) - margin, points.max(0) + margin
        projection = orthographic(left, right, bottom, top, -near, -far)
    else:
        near = min(camera.camera.near, reach.radius / 2)
        projection = perspective(max(2 * light.component.outer_angle, 0.1), 1, near, reach.radius)
    low, high = np.full(2, -1.0), np.full(2, 1.0)
    for hull in hulls:
        clipped = np.c_[hull, np.ones(len(hull))] @ (projection @ matrix).T
        if (clipped[:, 3] > 0).all():  # One that reaches behind the light bounds nothing.
            flat = clipped[:, :2] / clipped[:, 3:]
            low, high = np.maximum(low, flat.min(axis=0)), np.minimum(high, flat.max(axis=0))
    if (high > low).all():
        # Filtering at the edge must not reach into the neighbouring map.
        margin = (high - low) * (4 / MAP_SIDE) * (math.prod(high - low) < 4)
        (left, bottom), (right, top) = low - margin, high + margin
        projection = orthographic(left, right, bottom, top, 1, -1) @ projection
    return replace(
        camera, eye=reach.position, forward=light.direction, matrix=matrix, projection=projection
    )
