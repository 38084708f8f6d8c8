"""A clip's root motion: how its root node travels and turns on the level plane.

A level vector is the complex number z + ix, so that multiplying by exp(i yaw) turns it about Y.
"""

import math

import numpy as np
from numpy.typing import NDArray

from footlight.animation.sampling import ClipSampler
from footlight.assets.model import Clip, Skeleton, Track
from footlight.core.matrices import Floats, Matrix, affine_inverse, compose, decompose

Level = NDArray[np.complex128]
LEAST_TURN = math.radians(2)
"""A clip that ends turned by less only sways, and that stays in its pose."""


class RootTrack:
    """Motion is measured from the clip's first frame, in the model's space."""

    def __init__(self, skeleton: Skeleton, clip: Clip, node: int) -> None:
        self._parent = np.eye(4)
        above = node
        while (above := skeleton.joints[above].parent) >= 0:
            first = NodeSampler(skeleton, clip, above).sample(np.zeros(1))[0]
            self._parent = compose(first[4:7], first[:4], first[7:]) @ self._parent
        self._to_parent = affine_inverse(self._parent)
        self._up = compose(0, decompose(self._parent)[1], (1, 1, 1))[1, :3]
        self._up *= np.sign(np.linalg.det(self._parent))
        self._sampler = NodeSampler(skeleton, clip, node)
        self._first = self._sampler.sample(np.zeros(1))[0].astype(np.float64)
        self._origin = self._place(self._first[None, 4:7])[0]
        # Keys are under half a turn apart, so these tell which turn an angle is in.
        keys = (track.times for track in clip.tracks if track.node == node)
        self._times = np.unique(np.concatenate([np.linspace(0, clip.seconds, 65), *keys]))
        self._yaws = np.unwrap(self._twist(self._sampler.sample(self._times)[:, :4]))
        self._turns = abs(self._yaws[-1]) > LEAST_TURN
        (self._lap,), (self._lap_yaw,) = self._at(np.array([clip.seconds]))

    def between(self, start: Matrix, end: Matrix, laps: Matrix) -> tuple[Level, Matrix]:
        """Return the move and turn from one time to another so many loops on, as seen at first."""
        (here, yaw), (there, end_yaw) = self._at(start), self._at(end)
        turned = laps * self._lap_yaw
        looped = self._lap * laps
        if abs(lap_chord := chord(self._lap_yaw)) > 1e-6:  # Else each lap is whole turns.
            looped = looped * chord(turned) / lap_chord
        move = (looped + np.exp(1j * turned) * there - here) * np.exp(-1j * yaw)
        return move, turned + end_yaw - yaw

    def hold_position(self, positions: Floats) -> None:
        """Take the travel out of sampled positions, and leave their height."""
        placed = self._place(positions)
        placed[:, ::2] = self._origin[::2]
        positions[:] = placed @ self._to_parent[:3, :3].T + self._to_parent[:3, 3]

    def hold_rotation(self, rotations: Floats) -> None:
        """Take the turn out of sampled rotations."""
        if self._turns:
            half = -self._twist(rotations)[:, None] / 2
            rotations[:] = _product(np.hstack([np.sin(half) * self._up, np.cos(half)]), rotations)

    def _at(self, seconds: Matrix) -> tuple[Level, Matrix]:
        values, yaw = self._sampler.sample(seconds), np.zeros(len(seconds))
        if self._turns:
            rough = np.interp(seconds, self._times, self._yaws)
            yaw = rough + (self._twist(values[:, :4]) - rough + math.pi) % math.tau - math.pi
        x, _, z = self._place(values[:, 4:7]).T
        return z + 1j * x - np.exp(1j * yaw) * complex(*self._origin[::-2]), yaw

    def _place(self, positions: Floats | Matrix) -> Matrix:
        return np.asarray(positions @ self._parent[:3, :3].T + self._parent[:3, 3])

    def _twist(self, rotations: Floats) -> Matrix:
        """Return the angles about the model's Y axis since the first frame."""
        change = _product(rotations, self._first[None, :4] * (-1, -1, -1, 1))
        return np.asarray(2 * np.arctan2(change[:, :3] @ self._up, change[:, 3]))


def chord(turn: Matrix) -> Level:
    """Return where a unit of travel ends if it turns evenly by so many radians on the way."""
    return np.asarray(np.sinc(turn / math.tau) * np.exp(0.5j * turn))


def default_root(skeleton: Skeleton) -> int:
    """Return the node with the most descendants that any clip moves, or -1."""
    sizes = [1] * (len(skeleton.joints) + 1)
    for node, joint in reversed(list(enumerate(skeleton.joints))):
        sizes[joint.parent] += sizes[node]
    moving = [
        (sizes[track.node], track.target == "position", float(span), -track.node)
        for clip in skeleton.clips
        for track in clip.tracks
        if track.target in ("position", "rotation") and (span := _span(track)) > 1e-4
    ]
    return -max(moving)[3] if moving else -1


def _span(track: Track) -> float:
    keys = track.values[1::3] if track.interpolation == "cubic" else track.values
    return float(np.ptp(keys, axis=0).max())


class NodeSampler:
    """Samples one node's rotation, position and scale, which are at rest where it has no track."""

    def __init__(self, skeleton: Skeleton, clip: Clip, node: int) -> None:
        joint = skeleton.joints[node]
        self._rest = np.array([*joint.rotation, *joint.position, *joint.scale], np.float32)
        columns = {"rotation": range(4), "position": range(4, 7), "scale": range(7, 10)}
        own = (track for track in clip.tracks if track.node == node and track.target in columns)
        self._sampler = ClipSampler([(track, columns[track.target]) for track in own])

    def sample(self, seconds: Matrix) -> Floats:
        values = np.tile(self._rest, (len(seconds), 1))
        values[:, self._sampler.columns] = self._sampler.sample(seconds)
        return values


def _product(a: Floats | Matrix, b: Floats | Matrix) -> Matrix:
    """Return the products of rows of quaternions."""
    vector = a[:, 3:] * b[:, :3] + b[:, 3:] * a[:, :3] + np.cross(a[:, :3], b[:, :3])
    scalar = a[:, 3:] * b[:, 3:] - (a[:, :3] * b[:, :3]).sum(axis=1, keepdims=True)
    return np.hstack([vector, scalar]).astype(np.float64)
