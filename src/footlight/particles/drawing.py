"""Particles as the instances of a swarm: a matrix, a colour and a frame each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.particles import ONES, Billboard, Frames, ParticleEffect
from footlight.core.matrices import Floats, Matrix
from footlight.particles.geometry import column, cross, turn, unit
from footlight.particles.motion import whole_velocity
from footlight.particles.pool import AGE, ANGLE, COLOR, LIFETIME, POSITION, SIZE, SPIN, Lives
from footlight.scene.view import View

WIDTH = 17
# The first of each quantity's channels of chance. Red, green and blue share one.
_SCALE, _PROPORTIONS, _ROTATION, _COLOR, _ALPHA, _OPACITY, _FRAME = 8, 9, 12, 15, 16, 17, 18
# So many particles' working arrays fit in the processor's cache. A power of two would make
# their rows compete for the same lines of it.
BLOCK = 12_500


def instances(live: Floats, effect: ParticleEffect, space: Matrix, view: View) -> Floats:
    """Return the rows that a `Swarm` gives for these particles."""
    rows = np.empty((live.shape[1], WIDTH), np.float32)
    placement, scale = space.astype(np.float32), float(np.linalg.norm(space[:, :3], axis=0).min())
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), BLOCK):
            block = live[:, start : start + BLOCK]
            rows[start : start + BLOCK] = _columns(block, effect, placement, scale, view).T
        if effect.sorted and len(rows):
            forward = placement[:, :3].T @ column(view.forward)
            return rows.take(_far_first((live[POSITION] * forward).sum(axis=0)), axis=0)
    return rows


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


def _columns(
    live: Floats, effect: ParticleEffect, space: Floats, scale: float, view: View
) -> Floats:
    lives, basis = Lives(live), space[:, :3]
    out = np.empty((WIDTH, live.shape[1]), np.float32)
    matrix = out[:12].reshape(3, 4, -1)
    matrix[:, 3] = basis @ live[POSITION] + space[:, 3:]
    size, angle = sizes(live, effect, lives), live[ANGLE] + live[SPIN] * live[AGE]
    if effect.model is None:
        size *= scale
        axis = None
        if (board := effect.billboard).facing != "camera":
            own = whole_velocity(live, effect, lives) if board.axis is None else column(board.axis)
            axis = unit(basis @ own)
        _flat(matrix, board, _facing(board, axis, basis, matrix[:, 3], view), size, angle)
    else:
        axes = matrix[:, :3]
        axes[:] = np.eye(3, dtype=np.float32)[..., None] * size
        x, y, z = (lives.read(curve, _ROTATION + n) for n, curve in enumerate(effect.rotation))
        turn(axes, (x + angle, y, z + angle))
        axes[:] = np.tensordot(basis, axes, 1)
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
    right = unit(cross(basis @ column(board.up), axis))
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
