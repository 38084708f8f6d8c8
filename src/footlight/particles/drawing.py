"""Instance data for drawing particles: a matrix, a colour and a sprite frame for each."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.particles import ONES, Billboard, Frames, ParticleEffect
from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import WHITE, Vec3
from footlight.particles.geometry import column, cross, length, rotate, transformed, unit
from footlight.particles.motion import total_velocity
from footlight.particles.pool import (
    AGE,
    ANCHOR,
    ANGLE,
    COLOR,
    LIFETIME,
    OWNER,
    POSITION,
    SIZE,
    SPIN,
    CurveSampler,
)
from footlight.particles.simulation import ParticleSimulation
from footlight.scene.view import View

WIDTH = 17
# Each quantity's first random channel. Red, green and blue share one.
_SCALE, _PROPORTIONS, _ROTATION, _COLOR, _ALPHA, _OPACITY, _FRAME = 8, 9, 12, 15, 16, 17, 18
# The working arrays for this many particles fit in the CPU cache. A power of two would make
# their rows compete for the same cache lines.
BLOCK = 12_500
MAX_COARSE_DEPTH = 500.0
"""Particles within this range of depth are sorted by keys of 16 bits."""


def instance_data(simulation: ParticleSimulation, view: View) -> list[Floats]:
    """Return the rows for an `InstanceBatch`, relative to the eye, for each effect instance."""
    live, effect, instances = simulation.particles.live, simulation.effect, simulation.instances
    rows = np.empty((live.shape[1], WIDTH), np.float32)
    if not len(rows):
        return [rows] * len(instances)
    same_space = all(instance.to_world == instances[0].to_world for instance in instances)
    owner_type = np.min_scalar_type(len(instances))
    owners = live[OWNER].astype(owner_type) if instances[1:] else np.zeros(1, np.intp)
    depths, forward = np.empty(len(rows), np.float32), np.array(view.forward, np.float32)
    with np.errstate(all="ignore"):
        to_world = _affines(
            [each.to_world for each in (instances[:1] if same_space else instances)]
        )
        spaces = _relative_to(view.eye, to_world, effect.local)
        for start in range(0, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            space = spaces if same_space else spaces.take(owners[block], axis=2)
            rows[block] = (columns := _instance_columns(live[:, block], effect, space, view)).T
            if effect.sorted:
                depths[block] = forward @ columns[3:12:4]
        if any(instance.tint != WHITE for instance in instances):
            rows[:, 12:16] *= np.array([each.tint for each in instances], np.float32)[owners]
        order = None
        if effect.sorted or view.flat:
            origins = _affines([instance.transform for instance in instances])[:, 3]
            places = (to_world[:, :3] * origins).sum(axis=1) + to_world[:, 3]
            centres = (forward @ (places.T - view.eye).T).astype(np.float32).take(owners)
            order = _back_to_front(depths, centres) if effect.sorted else None
        if view.flat:  # Those that fly away from the eye would go behind the backdrop.
            rows[:, 3:12:4] += np.outer(centres - rows[:, 3:12:4] @ forward, forward)
    if instances[1:]:
        by_owner = np.argsort(owners if order is None else owners.take(order), kind="stable")
        order = by_owner if order is None else order.take(by_owner)
    rows = rows if order is None else rows.take(order, axis=0)
    starts = accumulate((instance.count for instance in instances), initial=0)
    return [rows[a:b] for a, b in pairwise(starts)]


def _affines(matrices: list[tuple[float, ...]]) -> Matrix:
    return np.array(matrices, float).T.reshape(3, 4, -1)


def _relative_to(eye: Vec3, to_world: Matrix, local: bool) -> Floats:
    """Return, for each simulation space, five columns: its basis, an offset and a pivot.

    A point of that space is at `basis @ (point - pivot) + offset` from the eye. The pivot is near
    the eye, so that for the particles near it no large number is rounded.
    """
    spaces, eye_column = np.zeros((3, 5, to_world.shape[2]), np.float32), np.array(eye)[:, None]
    spaces[:, :3] = to_world[:, :3]
    if local:
        spaces[:, 3] = to_world[:, 3] - eye_column
    else:
        scale = to_world[0, 0]
        spaces[:, 4] = eye_column / scale
        spaces[:, 3] = spaces[:, 4] * scale - eye_column
    return spaces


def _back_to_front(depths: Floats, entity_depths: Floats) -> NDArray[np.intp]:
    # NumPy sorts keys of 16 bits by radix, ten times as fast as floats. These are relative to each
    # entity, so that distant entities cost no precision.
    relative = depths - entity_depths
    far = relative.max()
    if (extent := far - relative.min()) <= MAX_COARSE_DEPTH:
        return np.argsort(((far - relative) * (65535 / extent)).astype(np.uint16), kind="stable")
    # A long trail needs all 32 bits of each depth, as integers that run from far to near.
    bits = depths.view(np.uint32)
    keys = np.where(bits >> 31, bits, bits ^ 0x7FFFFFFF)
    return np.lexsort((keys.astype(np.uint16), (keys >> 16).astype(np.uint16)))


def sizes(live: Floats, effect: ParticleEffect, curves: CurveSampler) -> Floats:
    """Return the particles' current width, height and depth."""
    size: Floats = live[SIZE] * curves.sample(effect.scale, _SCALE)
    for axis, curve in enumerate(effect.proportions if effect.proportions != ONES else ()):
        size[axis] *= curves.sample(curve, _PROPORTIONS + axis)
    return size


def colors(live: Floats, effect: ParticleEffect, curves: CurveSampler) -> Floats:
    color = live[COLOR].copy()
    for channel, curve in enumerate(effect.color):
        if curve is not None:
            color[channel] = curves.sample(curve, _ALPHA if channel == 3 else _COLOR)
    color[3] = np.clip(color[3] * curves.sample(effect.opacity, _OPACITY), 0, 1)
    return color


def _instance_columns(live: Floats, effect: ParticleEffect, space: Floats, view: View) -> Floats:
    curves, basis = CurveSampler(live), space[:, :3]
    out = np.empty((WIDTH, live.shape[1]), np.float32)
    matrix = out[:12].reshape(3, 4, -1)
    from_pivot = live[ANCHOR] - space[:, 4]
    from_pivot += live[POSITION]
    np.add(transformed(basis, from_pivot), space[:, 3], out=matrix[:, 3])
    size, angle = sizes(live, effect, curves), live[ANGLE] + live[SPIN] * live[AGE]
    if effect.model is None:
        size *= length(basis).min(axis=0)
        axis = None
        if (billboard := effect.billboard).facing != "camera":
            fixed = billboard.axis
            direction = total_velocity(live, effect, curves) if fixed is None else column(fixed)
            axis = unit(transformed(basis, direction))
        right_and_up = _billboard_axes(billboard, axis, basis, matrix[:, 3], view)
        _write_billboard(matrix, billboard, right_and_up, size, angle)
    else:
        axes = matrix[:, :3]
        axes[:] = np.eye(3, dtype=np.float32)[..., None] * size
        x, y, z = (curves.sample(curve, _ROTATION + n) for n, curve in enumerate(effect.rotation))
        rotate(axes, (x + angle, y, z + angle))
        for axis_number in range(3):
            axes[:, axis_number] = transformed(basis, axes[:, axis_number])
    out[12:16] = colors(live, effect, curves)
    out[16] = 0 if effect.frames is None else _frames(live, effect.frames, curves)
    return out


def _billboard_axes(
    billboard: Billboard, axis: Floats | None, basis: Floats, position: Floats, view: View
) -> tuple[Floats, Floats]:
    """Return the unit vectors of a billboard's width and height. `position` is from the eye."""
    if axis is None and not billboard.toward_eye:
        return column(view.matrix[0, :3]), column(view.matrix[1, :3])
    forward = unit(position) if billboard.toward_eye else column(view.forward)
    if axis is None:
        right = unit(cross(forward, column(view.matrix[1, :3])))
        return right, cross(right, forward)
    if billboard.facing == "along":
        return unit(cross(forward, axis)), axis
    right = unit(cross(transformed(basis, column(billboard.up)), axis))
    return right, cross(axis, right)


def _write_billboard(
    matrix: Floats, billboard: Billboard, axes: tuple[Floats, Floats], size: Floats, angle: Floats
) -> None:
    (right, up), (width, height, _) = axes, size
    matrix[:, 2] = cross(right, up) * width
    if not billboard.rigid:
        right, up, width, height = right * width, up * height, 1, 1
    unrotated = right, up
    if angle.any():
        cos, sin = np.cos(radians := np.radians(angle)), np.sin(radians)
        right, up = right * cos + up * sin, up * cos - right * sin
    np.multiply(right, width, out=matrix[:, 0])
    np.multiply(up, height, out=matrix[:, 1])
    if any(billboard.centre):
        across, along = (matrix[:, 0], matrix[:, 1]) if billboard.rigid else unrotated
        matrix[:, 3] += across * billboard.centre[0] + along * billboard.centre[1]


def _frames(live: Floats, frames: Frames, curves: CurveSampler) -> Any:
    start = np.floor(curves.random_values(_FRAME) * frames.count) if frames.random_start else 0
    if frames.seconds == 0:
        return start + frames.first
    cycles = live[AGE] / (frames.seconds or live[LIFETIME])
    return (np.floor(cycles * frames.count) + start) % frames.count + frames.first
