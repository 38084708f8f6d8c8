"""The views that shadow maps are drawn from: cascades for a sun, and one or six for a lamp.

All of it is in the world, in doubles. It runs every frame, and on so few numbers plain arithmetic
is several times as quick as NumPy.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footlight.core.matrices import (
    CORNERS,
    Matrix,
    look_to,
    orthographic,
    perspective,
    transform_points,
)
from footlight.core.vectors import Vec3
from footlight.render.light_table import LightInstance
from footlight.scene.view import View

SHADOW_DISTANCE = 120.0
"""Measured from the nearest visible object, and extended when that is itself far away."""
MAX_SPOT_ANGLE = 75.0
CUBE_FACES = [Vec3(*axis * sign) for axis in np.eye(3) for sign in (1, -1)]
UP = (0.0, 1.0, 0.0)
Box = tuple[Vec3, Vec3]


class ShadowView(NamedTuple):
    view: View
    texel: float
    """A texel's size in the world; for a lamp, per unit of distance."""


class Receivers(NamedTuple):
    """The box around what a camera sees, and the depths between which it gets a sun's shadows."""

    box: Box
    near: float
    far: float
    cut_short: bool
    """Whether something in view lies beyond `far`."""


def find_receivers(camera: View, box: Box) -> Receivers:
    *back, shift = camera.matrix[2].tolist()
    low, high = _span(box, Vec3(*back))
    nearest, farthest = -high - shift, min(-low - shift, camera.camera.far)
    near = max(nearest, camera.camera.near)
    far = max(min(farthest, near + max(SHADOW_DISTANCE, 4 * near)), near * 1.01)
    return Receivers(box, near, far, far < farthest)


def cascades(
    light: LightInstance, camera: View, receivers: Receivers, side: int, most: int
) -> Iterator[ShadowView]:
    """Yield a directional light's cascades, nearest first."""
    box, near, far, _ = receivers
    start = max(near, far / 40)
    count = min(max(math.ceil(math.log(far / start, 3)), 1), most)
    count = count if camera.camera.size is None else 1
    ends = [near, *(start * (far / start) ** (n / count) for n in range(1, count + 1))]
    to_light = look_to((0, 0, 0), light.direction, UP)
    axes = [Vec3(x, y, z) for x, y, z, _ in to_light.tolist()[:3]]
    bounds = [_span(box, axis) for axis in axes]
    for nearer, farther in itertools.pairwise(_section_spans(camera, ends, axes)):
        (left, right), (bottom, top), (low, high) = [
            (max(min(a[0], b[0]), bound[0]), min(max(a[1], b[1]), bound[1]))
            for a, b, bound in zip(nearer, farther, bounds, strict=True)
        ]
        # Far out, a smaller size would be lost in rounding.
        least = max(far * 1e-4, math.hypot(left, right, bottom, top, low, high) * 1e-12)
        # Quantised sizes and texel snapping stop edges from shimmering as the camera moves.
        needed = max(right - left, top - bottom, least) * (1 + 16 / side)
        size = 1.25 ** math.ceil(math.log(needed, 1.25))
        texel = size / side
        x, y = (left + right) / 2, (bottom + top) / 2
        x, y = x - math.remainder(x, texel) - size / 2, y - math.remainder(y, texel) - size / 2
        front, back = -high - size / 16, max(-low, -high) + size / 16
        projection = orthographic(x, x + size, y, y + size, front, back)
        view = replace(camera, forward=light.direction, matrix=to_light, projection=projection)
        yield ShadowView(view, texel)


def lamp_map_count(light: LightInstance) -> int:
    lamp = light.component
    return 1 if lamp.type == "spot" and lamp.outer_angle < MAX_SPOT_ANGLE else 6


def lamp_views(light: LightInstance, camera: View, side: int) -> Iterator[ShadowView]:
    lamp, cone = light.component, lamp_map_count(light) == 1
    slope = max(math.tan(math.radians(lamp.outer_angle if cone else 45)), 1e-3) * (1 + 16 / side)
    far = max(lamp.range, 1e-3)
    projection = perspective(2 * math.degrees(math.atan(slope)), 1, far / 200, far)
    for forward in [light.direction] if cone else CUBE_FACES:
        matrix = look_to(light.position, forward, UP)
        view = replace(
            camera, eye=light.position, forward=forward, matrix=matrix, projection=projection
        )
        yield ShadowView(view, 2 * slope / side)


def frustum_corners(camera: View, depths: tuple[float, float]) -> Matrix:
    """Return the world-space corners of the view frustum between two distances."""
    sections = np.array(list(_sections(camera, list(depths))))[CORNERS[:, 2]]
    across = sections[:, :2] + sections[:, 3:] * (CORNERS[:, :2] * 2 - 1)
    return transform_points(np.linalg.inv(camera.matrix), np.c_[across, sections[:, 2]])


def _span(box: Box, axis: Vec3) -> tuple[float, float]:
    """Return the least and the greatest dot product of a box's points with an axis."""
    (low, high), (x, y, z) = box, axis
    middle, half = axis.dot(low + high) / 2, (high - low).dot((abs(x), abs(y), abs(z))) / 2
    return middle - half, middle + half


def _sections(camera: View, depths: list[float]) -> Iterator[tuple[float, ...]]:
    """Yield the frustum's rectangle at each depth, in view space: centre, half width and height."""
    across, up, _, divisor = camera.projection.tolist()
    for depth in depths:
        w = divisor[3] - divisor[2] * depth
        x, y = (across[2] * depth - across[3]) / across[0], (up[2] * depth - up[3]) / up[1]
        yield x, y, -depth, abs(w / across[0]), abs(w / up[1])


def _section_spans(
    camera: View, depths: list[float], axes: list[Vec3]
) -> Iterator[list[tuple[float, float]]]:
    """Yield, for each depth, the span of the frustum's rectangle along each of these axes."""
    right, up, back = [Vec3(x, y, z) for x, y, z, _ in camera.matrix.tolist()[:3]]
    turned = [
        (axis.dot(right), axis.dot(up), axis.dot(back), axis.dot(camera.eye)) for axis in axes
    ]
    for x, y, z, half_width, half_height in _sections(camera, depths):
        spans = []
        for a, b, c, eye in turned:
            middle, half = a * x + b * y + c * z + eye, abs(a) * half_width + abs(b) * half_height
            spans.append((middle - half, middle + half))
        yield spans
