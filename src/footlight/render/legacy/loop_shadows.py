"""The shadow map of a light in a light loop: one map, or an atlas of cascades or cube faces."""

import itertools
import math
from dataclasses import replace
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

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
SHADOW_SAMPLER = "shadowMap"
MAP_SIDE = 1024
FACE_SIDE = 512
BLANK_SIDE = 4
"""Horde3D's shaders know by this size that there is no map."""
COMPARISON_SAMPLER = Sampler(wrap=("clamp", "clamp", "clamp"), mipmap=None, compare="less_equal")
_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
_ATLAS_TILES = (0, 0), (1, 0), (1, 1), (0, 1)
_UNBOUNDED = 1e30
_DISTANCES: Any = ("R32F",)
_DISTANCE_SAMPLER = Sampler(("clamp", "clamp", "clamp"), "nearest", "nearest", None)
_FACE_MARGIN = 8
"""Texels around each face of a cube in the atlas, for shaders that filter their shadows."""
# Each face's direction and up. Stonehearth's shaders read a cube with x and y negated.
_FACES = (
    *((Vec3(-1, 0, 0), UP), (Vec3(1, 0, 0), UP)),
    *((Vec3(0, -1, 0), Vec3(0, 0, 1)), (Vec3(0, 1, 0), Vec3(0, 0, -1))),
    *((Vec3(0, 0, 1), UP), (Vec3(0, 0, -1), UP)),
)
_cubes = WeakKeyDictionary[Framebuffer, GpuTexture]()
# Maps every point to the middle of the map at depth 0, where nothing shadows it.
_UNSHADOWED = np.array([[0, 0, 0, 0.5], [0, 0, 0, 0.5], [0, 0, 0, 0], [0, 0, 0, 1]])
NO_SHADOW: dict[str, ArrayLike] = {
    "current_shadow_matrices": np.array([_UNSHADOWED] * 4),
    "current_shadow_splits": (_UNBOUNDED,) * 4,
    "current_shadow_size": BLANK_SIDE,
    "current_shadow_strength": 0.0,
    "current_shadow_faces": np.array([_UNSHADOWED] * 6),
    "current_shadow_centre": (0.0, 0.0, 0.0, 0.0),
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


class ShadowMap(NamedTuple):
    textures: dict[str, tuple[GpuTexture, Sampler]]
    values: dict[str, ArrayLike]


def is_cone(light: LightInstance) -> bool:
    return light.component.type == "spot" and light.component.outer_angle < 90


def draw_shadow_map(
    frame: Frame, light: LightInstance, extent: LightExtent, wanted: bool
) -> ShadowMap:
    """Return a light's maps and the values for reading them; blank ones if it casts no shadow."""
    lamp, ctx = light.component, frame.draw_context
    casters = PassSelection(lamp.shadow_context or SHADOW_CONTEXT, casters=True)
    casts = wanted and lamp.casts_shadows and lamp.shadow_maps
    bounds = frame.extent() if casts and frame.draws_any(casters) else None
    before = ctx.flipped, ctx.stencil
    ctx.flipped, ctx.stencil = False, None
    if bounds is None:
        drawn = ShadowMap(_blank_maps(frame), NO_SHADOW)
    elif lamp.type == "directional" or is_cone(light):
        drawn = _draw_cascades(frame, light, extent, casters, bounds)
    else:
        drawn = _draw_cube(frame, extent, casters)
    ctx.flipped, ctx.stencil = before
    frame.bind_target(frame.target)
    return drawn


def _draw_cascades(
    frame: Frame, light: LightInstance, extent: LightExtent, casters: PassSelection, bounds: Box
) -> ShadowMap:
    lamp, box, camera = light.component, box_corners(bounds), frame.unjittered_camera
    ends = _splits(camera, box, lamp.shadow_maps)
    side, sun = MAP_SIDE if lamp.shadow_maps == 1 else MAP_SIDE // 2, lamp.type == "directional"
    blank, buffers = _blank_maps(frame), _buffers(frame, MAP_SIDE, distances=False)
    _clear(buffers)
    frame.device.clamp_depth(sun)
    matrices = []
    for (x, y), depths in zip(_ATLAS_TILES, itertools.pairwise(ends), strict=False):
        view = _light_view(camera, light, extent, box, frustum_corners(camera, depths))
        matrices.append(_draw_tile(frame, buffers, (x * side, y * side, side), casters, view, sun))
    frame.device.clamp_depth(False)
    values: dict[str, ArrayLike] = {
        "current_shadow_matrices": np.array((matrices + matrices[-1:] * 3)[:4]),
        "current_shadow_splits": (*ends[1:-1], *[_UNBOUNDED] * 4)[:4],
        "current_shadow_size": MAP_SIDE,
        "current_shadow_strength": 1.0,
    }
    return ShadowMap(blank | _depth_map(buffers), NO_SHADOW | values)


def _draw_cube(frame: Frame, extent: LightExtent, casters: PassSelection) -> ShadowMap:
    """Horde3D's shaders compare with the faces' depths; Stonehearth's read their red as a cube."""
    camera, side = frame.unjittered_camera, FACE_SIDE + 2 * _FACE_MARGIN
    buffers = _buffers(frame, 3 * side, distances=True)
    _clear(buffers)
    angle = math.degrees(2 * math.atan(side / FACE_SIDE))
    projection = perspective(angle, 1, min(camera.camera.near, extent.radius / 2), extent.radius)
    corners = [(number % 3 * side, number // 3 * side) for number in range(6)]
    matrices = []
    for corner, (forward, up) in zip(corners, _FACES, strict=True):
        matrix = look_to(extent.position, forward, up)
        view = replace(
            camera, eye=extent.position, forward=forward, matrix=matrix, projection=projection
        )
        matrices.append(_draw_tile(frame, buffers, (*corner, side), casters, view, False))
    cube = _cube_of(frame, buffers, FACE_SIDE)
    cube.copy_faces([(x + _FACE_MARGIN, y + _FACE_MARGIN) for x, y in corners])
    values: dict[str, ArrayLike] = {
        "current_shadow_faces": np.array(matrices),
        "current_shadow_centre": (*extent.position, 1.0),
        "current_shadow_size": 3 * side,
        "current_shadow_strength": 1.0,
    }
    return ShadowMap(_depth_map(buffers) | _distance_map(cube), NO_SHADOW | values)


def _draw_tile(
    frame: Frame,
    buffers: Framebuffer,
    tile: tuple[int, int, int],
    casters: PassSelection,
    view: View,
    sun: bool,
) -> Matrix:
    """Draw into a square of an atlas, and return the matrix from the world to that square."""
    (x, y, side), whole = tile, buffers.size[0]
    frame.draw_context.size = side, side
    buffers.bind((x, y, side, side))
    frame.draw(casters, view=view, skip_near_plane=sun)
    to_tile = np.diag([side / whole, side / whole, 1.0, 1.0])
    to_tile[:2, 3] = x / whole, y / whole
    matrix: Matrix = to_tile @ _TO_TEXTURE @ view.view_projection
    return matrix


def _blank_maps(frame: Frame) -> dict[str, tuple[GpuTexture, Sampler]]:
    buffers = _buffers(frame, BLANK_SIDE, distances=True)
    if buffers not in _cubes:
        _clear(buffers)
        _cube_of(frame, buffers, BLANK_SIDE).copy_faces([(0, 0)] * 6)
    return _depth_map(buffers) | _distance_map(_cubes[buffers])


def _depth_map(buffers: Framebuffer) -> dict[str, tuple[GpuTexture, Sampler]]:
    assert buffers.depth is not None
    return {SHADOW_SAMPLER: (buffers.depth, COMPARISON_SAMPLER)}


def _distance_map(cube: GpuTexture) -> dict[str, tuple[GpuTexture, Sampler]]:
    return {f"{SHADOW_SAMPLER}:cube": (cube, _DISTANCE_SAMPLER)}


def _buffers(frame: Frame, side: int, *, distances: bool) -> Framebuffer:
    target = Target(colors=_DISTANCES if distances else (), size=(side, side))
    return frame.pool.get("", f"light {side}", target, (side, side))


def _cube_of(frame: Frame, buffers: Framebuffer, side: int) -> GpuTexture:
    """Return the cube that goes with a target, and lives as long."""
    if buffers not in _cubes:
        _cubes[buffers] = GpuTexture(frame.device, "cube", (side, side, 6), _DISTANCES[0])
    return _cubes[buffers]


def _clear(buffers: Framebuffer) -> None:
    buffers.bind()
    buffers.clear((0,), (_UNBOUNDED,) * 4, 1.0, 0)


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
