"""Particles as the instances of a swarm: a matrix, a colour and a frame each."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.particles import ONES, Billboard, Frames, ParticleEffect
from footlight.core.matrices import Floats
from footlight.particles.geometry import column, cross, length, mapped, turn, unit
from footlight.particles.motion import whole_velocity
from footlight.particles.pool import AGE, ANGLE, COLOR, LIFETIME, OWNER, POSITION, SIZE, SPIN, Lives
from footlight.particles.simulation import Simulation
from footlight.scene.view import View

WIDTH = 17
# The first of each quantity's channels of chance. Red, green and blue share one.
_SCALE, _PROPORTIONS, _ROTATION, _COLOR, _ALPHA, _OPACITY, _FRAME = 8, 9, 12, 15, 16, 17, 18
# So many particles' working arrays fit in the processor's cache. A power of two would make
# their rows compete for the same lines of it.
BLOCK = 12_500


def instances(simulation: Simulation, view: View) -> list[Floats]:
    """Return the rows that a `Swarm` gives, for each use of the effect."""
    live, effect, uses = simulation.particles.live, simulation.effect, simulation.uses
    rows = np.empty((live.shape[1], WIDTH), np.float32)
    if not len(rows):
        return [rows] * len(uses)
    alike = all(use.space == uses[0].space for use in uses)
    owners = live[OWNER].astype(np.min_scalar_type(len(uses))) if uses[1:] else np.zeros(1, np.intp)
    depths, forward = np.empty(len(rows), np.float32), np.array(view.forward, np.float32)
    with np.errstate(all="ignore"):
        spaces = _affines([use.space for use in (uses[:1] if alike else uses)])
        for start in range(0, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            space = spaces if alike else spaces.take(owners[block], axis=2)
            rows[block] = (columns := _columns(live[:, block], effect, space, view)).T
            if effect.sorted:
                depths[block] = forward @ columns[3:12:4]
        order = None
        if effect.sorted:
            # Counted from each one's entity, depths lose no precision to the distances among those.
            origins = _affines([use.placement for use in uses])[:, 3]
            centres = forward @ (mapped(spaces[:, :3], origins) + spaces[:, 3])
            order = _far_first(depths - centres.take(owners))
    if uses[1:]:
        by_owner = np.argsort(owners if order is None else owners.take(order), kind="stable")
        order = by_owner if order is None else order.take(by_owner)
    rows = rows if order is None else rows.take(order, axis=0)
    return [rows[a:b] for a, b in pairwise(accumulate((use.count for use in uses), initial=0))]


def _affines(matrices: list[tuple[float, ...]]) -> Floats:
    return np.array(matrices, np.float32).T.reshape(3, 4, -1)


def _far_first(depths: Floats) -> NDArray[np.intp]:
    # Sixteen bits are fine enough, and NumPy sorts them by radix, ten times as fast as floats.
    far = depths.max()
    return np.argsort(
        ((far - depths) * (65535 / (far - depths.min()))).astype(np.uint16), kind="stable"
    )


def sizes(live: Floats, effect: ParticleEffect, lives: Lives) -> Floats:
    """Return the particles' present width, height and depth."""
    size: Floats = live[SIZE] * lives.read(effect.scale, _SCALE)
    for axis, curve in enumerate(effect.proportions if effect.proportions != ONES else ()):
        size[axis] *= lives.read(curve, _PROPORTIONS + axis)
    return size


def colors(live: Floats, effect: ParticleEffect, lives: Lives) -> Floats:
    color = live[COLOR].copy()
    for channel, curve in enumerate(effect.color):
        if curve is not None:
            color[channel] = lives.read(curve, _ALPHA if channel == 3 else _COLOR)
    color[3] = np.clip(color[3] * lives.read(effect.opacity, _OPACITY), 0, 1)
    return color


def _columns(live: Floats, effect: ParticleEffect, space: Floats, view: View) -> Floats:
    lives, basis = Lives(live), space[:, :3]
    out = np.empty((WIDTH, live.shape[1]), np.float32)
    matrix = out[:12].reshape(3, 4, -1)
    matrix[:, 3] = mapped(basis, live[POSITION]) + space[:, 3]
    size, angle = sizes(live, effect, lives), live[ANGLE] + live[SPIN] * live[AGE]
    if effect.model is None:
        size *= length(basis).min(axis=0)
        axis = None
        if (board := effect.billboard).facing != "camera":
            own = whole_velocity(live, effect, lives) if board.axis is None else column(board.axis)
            axis = unit(mapped(basis, own))
        _flat(matrix, board, _facing(board, axis, basis, matrix[:, 3], view), size, angle)
    else:
        axes = matrix[:, :3]
        axes[:] = np.eye(3, dtype=np.float32)[..., None] * size
        x, y, z = (lives.read(curve, _ROTATION + n) for n, curve in enumerate(effect.rotation))
        turn(axes, (x + angle, y, z + angle))
        for axis_number in range(3):
            axes[:, axis_number] = mapped(basis, axes[:, axis_number])
    out[12:16] = colors(live, effect, lives)
    out[16] = 0 if effect.frames is None else _frames(live, effect.frames, lives)
    return out


def _facing(
    board: Billboard, axis: Floats | None, basis: Floats, position: Floats, view: View
) -> tuple[Floats, Floats]:
    """Return the unit vectors of a billboard's width and height."""
    if axis is None and not board.toward_eye:
        return column(view.matrix[0, :3]), column(view.matrix[1, :3])
    sight = unit(position - column(view.eye)) if board.toward_eye else column(view.forward)
    if axis is None:
        right = unit(cross(sight, column(view.matrix[1, :3])))
        return right, cross(right, sight)
    if board.facing == "along":
        return unit(cross(sight, axis)), axis
    right = unit(cross(mapped(basis, column(board.up)), axis))
    return right, cross(axis, right)


def _flat(
    matrix: Floats, board: Billboard, axes: tuple[Floats, Floats], size: Floats, angle: Floats
) -> None:
    (right, up), (width, height, _) = axes, size
    matrix[:, 2] = cross(right, up) * width
    if not board.rigid:
        right, up, width, height = right * width, up * height, 1, 1
    upright = right, up
    if angle.any():
        cos, sin = np.cos(radians := np.radians(angle)), np.sin(radians)
        right, up = right * cos + up * sin, up * cos - right * sin
    np.multiply(right, width, out=matrix[:, 0])
    np.multiply(up, height, out=matrix[:, 1])
    if any(board.centre):
        across, along = (matrix[:, 0], matrix[:, 1]) if board.rigid else upright
        matrix[:, 3] += across * board.centre[0] + along * board.centre[1]


def _frames(live: Floats, frames: Frames, lives: Lives) -> Any:
    start = np.floor(lives.chance(_FRAME) * frames.count) if frames.random_start else 0
    if frames.seconds == 0:
        return start + frames.first
    rounds = live[AGE] / (frames.seconds or live[LIFETIME])
    return (np.floor(rounds * frames.count) + start) % frames.count + frames.first
