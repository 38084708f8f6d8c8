"""The views that shadow maps are drawn from: cascades for a sun, and one or six for a lamp.

Cascades are not fitted to objects. A lens divides distance into fixed slices, each with a fixed
texel size and a grid that is fixed in the world, and objects decide only which slices are drawn.
So a still shadow does not change when the camera turns or something else moves.

All of it is in the world, in doubles.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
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

MAX_SPOT_ANGLE = 75.0
MAX_LAMP_NEAR = 0.02
"""A lamp's near plane. What is nearer, such as its own bulb, casts no shadow."""
MAX_SLICES = 512
BLEND = 0.15
"""The share of a slice over which it fades into the next."""
STEPS = 16
"""A cascade moves by this fraction of its width at a time, so that it can be kept in between."""
CUBE_FACES = [Vec3(*axis * sign) for axis in np.eye(3) for sign in (1, -1)]
UP = (0.0, 1.0, 0.0)


class Slice(NamedTuple):
    """A range of distances from a camera; for a parallel projection, of depths."""

    blend_start: float
    end: float
    centre: Vec3
    """Of a sphere around it, in view space."""
    radius: float


@dataclass(frozen=True, slots=True)
class Slices:
    each: list[Slice]
    ranges: bytes
    """The distances at which each is read, as `Queue.occupied` takes them."""


class Cascade(NamedTuple):
    """A cube in a sun's axes. Equal ones give equal views."""

    direction: Vec3
    step: float
    x: int
    y: int
    z: int
    """Its centre, in steps."""

    def view(self, camera: View) -> View:
        scale, (x, y, z) = 2 / (STEPS * self.step), (2 * n / STEPS for n in self[2:])
        rows = (scale, 0, 0, -x), (0, scale, 0, -y), (0, 0, -scale, z), (0, 0, 0, 1)
        matrix = _sun_axes(self.direction)[0]
        return replace(camera, forward=self.direction, matrix=matrix, projection=np.array(rows))


def slices(camera: View, coarseness: int) -> Slices:
    """Return a camera's slices, nearest first. Each step of `coarseness` makes them longer."""
    (across, _, shear_x, shift_x), (_, up, shear_y, shift_y), *_ = camera.projection.tolist()
    lens, stretch = camera.camera, 1.5**coarseness
    if lens.size is None:
        slope = math.hypot((1 + abs(shear_x)) / across, (1 + abs(shear_y)) / up)
        return _cone_slices(_round_up(slope), lens.near, lens.far, stretch)
    radius = _round_up(math.hypot((1 + abs(shift_x)) / across, (1 + abs(shift_y)) / up))
    axis = Vec3(shear_x / across, shear_y / up, -1)
    return _cylinder_slices(radius, axis, lens.far, stretch)


def cascade(direction: Vec3, centre: Vec3, radius: float) -> Cascade:
    """Return the cascade that holds a sphere of the world, wherever in a step that lies."""
    step = 2.02 * radius / (STEPS - 1)
    _, x, y, z = _sun_axes(direction)
    return Cascade(
        direction,
        step,
        round(x.dot(centre) / step),
        round(y.dot(centre) / step),
        round(z.dot(centre) / step),
    )


def lamp_map_count(light: LightInstance) -> int:
    lamp = light.component
    return 1 if lamp.type == "spot" and lamp.outer_angle < MAX_SPOT_ANGLE else 6


def lamp_views(light: LightInstance, camera: View, side: int) -> list[View]:
    lamp, cone = light.component, lamp_map_count(light) == 1
    slope = max(math.tan(math.radians(lamp.outer_angle if cone else 45)), 1e-3) * (1 + 16 / side)
    far = max(lamp.range, 1e-3)
    near = min(far / 200, MAX_LAMP_NEAR)
    projection = perspective(2 * math.degrees(math.atan(slope)), 1, near, far)
    return [
        replace(
            camera,
            eye=light.position,
            forward=forward,
            matrix=look_to(light.position, forward, UP),
            projection=projection,
        )
        for forward in ([light.direction] if cone else CUBE_FACES)
    ]


def lamp_bounds(light: LightInstance, camera: View) -> View:
    """Return a view whose volume is the cube around a lamp's range."""
    reach = max(light.component.range, 1e-3)
    matrix = look_to(light.position, (0, 0, -1), UP)
    return replace(camera, matrix=matrix, projection=orthographic(*(-reach, reach) * 3))


def frustum_corners(camera: View, depths: tuple[float, float]) -> Matrix:
    """Return the world-space corners of the view frustum between two distances."""
    across, up, _, divisor = camera.projection
    depth, (x, y) = np.array(depths)[CORNERS[:, 2]], (CORNERS[:, :2] * 2 - 1).T
    w = divisor[3] - divisor[2] * depth
    x = (x * w + across[2] * depth - across[3]) / across[0]
    y = (y * w + up[2] * depth - up[3]) / up[1]
    return transform_points(np.linalg.inv(camera.matrix), np.c_[x, y, -depth])


def _round_up(size: float) -> float:
    """Quantise a lens's size, so that zooming changes the texels in a few steps."""
    return 1.25 ** math.ceil(math.log(min(max(size, 1e-9), 1e30), 1.25) - 1e-6)


@lru_cache(maxsize=16)
def _sun_axes(direction: Vec3) -> tuple[Matrix, Vec3, Vec3, Vec3]:
    matrix = look_to((0, 0, 0), direction, UP)
    x, y, z = (Vec3(*row[:3]) for row in matrix.tolist()[:3])
    return matrix, x, y, z


@lru_cache(maxsize=32)
def _cone_slices(slope: float, near: float, far: float, stretch: float) -> Slices:
    """Slice a cone, whose side has this slope, into parts that are about as long as wide."""
    secant = math.hypot(1, slope)
    near, far = 4 * near, max(far * secant, 5 * near)
    growth = max(math.log(1 + 3 * min(slope, 1)), math.log(far / near) / MAX_SLICES) * stretch
    first, last = (math.ceil(math.log(distance) / growth) for distance in (near, far))
    each, start = [], 0.0
    for power in range(first, last + 1):
        end = math.exp(power * growth)
        # The sphere through both rims of the slice, unless the far rim alone needs a larger one.
        depth = min((start + end) * secant / 2, end / secant)
        radius = math.hypot(end / secant - depth, end * slope / secant)
        blend_start = end * (1 + BLEND * math.expm1(-growth))
        each.append(Slice(blend_start, end, Vec3(0, 0, -depth), radius))
        start = blend_start
    return _with_ranges(each)


@lru_cache(maxsize=32)
def _cylinder_slices(radius: float, axis: Vec3, far: float, stretch: float) -> Slices:
    length = max(2 * radius, far / MAX_SLICES) * stretch
    reach = radius + math.hypot(axis.x, axis.y) * length / 2
    sphere = math.hypot(reach, length / 2)
    # All have one grid, so there is no seam, and they need overlap only for rounding.
    return _with_ranges(
        [
            Slice((n + 0.999) * length, (n + 1) * length, axis * ((n + 0.5) * length), sphere)
            for n in range(math.ceil(far / length * 1.001))
        ]
    )


def _with_ranges(each: list[Slice]) -> Slices:
    starts = [0.0, *(one.blend_start for one in each[:-1])]
    ranges = np.column_stack([starts, [one.end for one in each]])
    return Slices(each, ranges.clip(max=1e30).astype(np.float32).tobytes())
