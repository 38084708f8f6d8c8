"""Where 2D bodies go within one substep, and when two of them first touch on the way."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.physics.broad_phase import Indices, overlapping
from footlight.physics.dim2.body import BodyStore, Fixture, Pose2D
from footlight.physics.dim2.geometry import Convex, dot, separation
from footlight.physics.dim2.tables import Vectors
from footlight.physics.space import STATIC

OVERSHOOT = 2e-5
"""A sweep ends this deep, so that pymunk finds the contact too."""
MAX_ADVANCES = 400


class Motion(NamedTuple):
    """Steady motion of a centre of mass, which would have been at `center` as the substep began."""

    center: complex
    angle: float
    velocity: complex
    spin: float

    def pose(self, time: float) -> Pose2D:
        return Pose2D(self.center + self.velocity * time, self.angle + self.spin * time)

    def shape(self, fixture: Fixture, time: float) -> Convex:
        return fixture.placed(self.center + self.velocity * time, self.angle + self.spin * time)

    def velocity_at(self, point: complex, time: float) -> complex:
        return self.velocity + 1j * self.spin * (point - self.center - self.velocity * time)

    def redirected(self, time: float, velocity: complex, spin: float) -> "Motion":
        """Return the motion that goes on from where this one is at that time."""
        center = self.center + (self.velocity - velocity) * time
        return Motion(center, self.angle + (self.spin - spin) * time, velocity, spin)


class Motions(NamedTuple):
    """A `Motion` for every slot of the table of bodies."""

    center: Vectors
    angle: Matrix
    velocity: Vectors
    spin: Matrix

    def of(self, slot: int) -> Motion:
        center, angle, velocity, spin = self
        return Motion(center.item(slot), angle.item(slot), velocity.item(slot), spin.item(slot))


class Touching(NamedTuple):
    time: float
    normal: complex
    gap: float


def touches(
    a: Fixture, of_a: Motion, b: Fixture, of_b: Motion, start: float, end: float, stride: float
) -> Iterator[Touching]:
    """Yield moments at which two fixtures overlap, in order (conservative advancement).

    Between one and the next, they sink no more than `stride` deeper. Time may run backwards.
    """
    sign, time = (1 if end >= start else -1), start
    swing = abs(of_a.spin) * a.reach + abs(of_b.spin) * b.reach
    approach = (of_a.velocity - of_b.velocity) * sign
    # Without a least advance, a body that spins close by another would take for ever.
    least = min(stride / 10, swing * abs(end - start) / 20)
    for _ in range(MAX_ADVANCES):
        gap, normal = separation(of_a.shape(a, time), of_b.shape(b, time))
        if gap <= 0:
            yield Touching(time, normal, gap)
        if (closing := dot(approach, normal)) + swing <= 0:
            return
        wait = (max(gap + OVERSHOOT, least) if gap > 0 else stride) / (closing + swing)
        if swing and gap > 0:
            # However fast they spin, they stay within their circles.
            clear = -_furthest(a, of_a, time, normal) - _furthest(b, of_b, time, -normal)
            if clear > 0:
                wait = max(wait, clear / closing if closing > 0 else math.inf)
        time += sign * wait
        if not (end - time) * sign >= 0:
            return


def _furthest(fixture: Fixture, motion: Motion, time: float, axis: complex) -> float:
    """Return how far along an axis turning could take any of a fixture."""
    if motion.spin:
        return dot(motion.pose(time).position, axis) + fixture.reach + fixture.convex.radius
    return motion.shape(fixture, time).extent(axis)[1]


class SweptBoxes:
    """The moving box around every fixture, by slot, to find the pairs that are worth a sweep."""

    def __init__(self, store: BodyStore) -> None:
        self._fixtures, self._dt = store.fixtures, 0.0
        self._resize(0)

    def _resize(self, count: int) -> None:
        self._middle, self._half, self._move = np.zeros((3, count), complex)
        self._swing = np.zeros(count)
        """How far turning takes a fixture's furthest point."""
        self.boxes: Matrix = np.zeros((4, count))
        self._fixtures["boxed"][:] = False

    def update(self, motions: Motions, dt: float) -> None:
        """Follow these motions for that long."""
        fixtures, self._dt = self._fixtures, dt
        if len(fixtures) != len(self._swing):
            self._resize(len(fixtures))
        slots = np.flatnonzero(~fixtures["boxed"])
        fixtures["boxed"][slots] = fixtures["kind"][slots] == STATIC
        owners, core, reach = (
            fixtures["body"][slots],
            fixtures["half"][slots],
            fixtures["reach"][slots],
        )
        turn, move = np.exp(1j * motions.angle[owners]), motions.velocity[owners] * dt
        swing = np.abs(motions.spin[owners]) * reach * dt
        middle = motions.center[owners] + fixtures["middle"][slots] * turn
        margin = (fixtures["radius"][slots] + np.minimum(swing, 2 * reach)) * (1 + 1j)
        half = np.abs(turn.real) * core + np.abs(turn.imag) * 1j * core.conj() + margin
        self._middle[slots], self._half[slots] = middle, half
        self._move[slots], self._swing[slots] = move, swing
        self.boxes[:, slots] = _swept(middle, half, move)

    def redirect(self, fixture: Fixture, motion: Motion, time: float) -> None:
        """Follow a new motion from that time on."""
        shape, slot, left = motion.shape(fixture, time), fixture.slot, self._dt - time
        (x, far_x), (y, far_y) = shape.extent(1), shape.extent(1j)
        margin = min(abs(motion.spin) * left, 2) * fixture.reach
        half = complex((far_x - x) / 2 + margin, (far_y - y) / 2 + margin)
        middle, move = complex(x + far_x, y + far_y) / 2, motion.velocity * left
        self._middle[slot], self._half[slot] = middle - motion.velocity * time, half
        self._move[slot] = motion.velocity * self._dt
        self._swing[slot] = abs(motion.spin) * fixture.reach * self._dt
        low, high = middle - half, middle + half
        self.boxes[:, slot] = (
            low.real + min(move.real, 0),
            low.imag + min(move.imag, 0),
            high.real + max(move.real, 0),
            high.imag + max(move.imag, 0),
        )

    def enclose(self, fixture: Fixture, centers: list[complex]) -> None:
        """Cover a whole path, given the corners that the centre of mass turned on it."""
        xs, ys = [point.real for point in centers], [point.imag for point in centers]
        low, high, slot = complex(min(xs), min(ys)), complex(max(xs), max(ys)), fixture.slot
        half = (high - low) / 2 + (fixture.reach + fixture.convex.radius) * (1 + 1j)
        self._middle[slot], self._half[slot] = (low + high) / 2, half
        self._move[slot], self._swing[slot] = 0, np.inf
        self.boxes[:, slot] = _boxes_around(self._middle[slot], self._half[slot])

    def pairs(self, firsts: Indices, seconds: Indices) -> tuple[Indices, Indices]:
        """Return the pairs of slots, one from each list, whose paths are near each other."""
        # Bodies that fly together are still, as seen from one of them.
        sample, boxes = self._move[:: len(self._move) // 16 + 1], self.boxes
        if usual := np.sort(sample)[len(sample) // 2]:
            boxes = _swept(self._middle, self._half, self._move - usual)
        i, j = overlapping_pairs(boxes.take(firsts, 1), boxes.take(seconds, 1))
        return firsts[i], seconds[j]

    def near(self, fixture: Fixture) -> Indices:
        a, b = self.boxes[:, fixture.slot].tolist(), self.boxes
        return np.flatnonzero((a[0] <= b[2]) & (b[0] <= a[2]) & (a[1] <= b[3]) & (b[1] <= a[3]))

    def may_meet(
        self, i: Indices, j: Indices, travel: Matrix | float, depth: float
    ) -> NDArray[np.bool_]:
        """Tell for each pair whether its layers collide, one moves further than `travel`
        as seen from the other, and their boxes come to overlap by more than `depth`."""
        layer, mask = self._fixtures["layer"], self._fixtures["mask"]
        move, apart = self._move[i] - self._move[j], self._middle[j] - self._middle[i]
        half = self._half[i] + self._half[j] - depth * (1 + 1j)
        # The separating axes of a segment and a box.
        off, slant = apart - move / 2, np.abs(move.real) + 1j * np.abs(move.imag)
        room = half + slant / 2
        return np.asarray(
            (np.abs(move) + self._swing[i] + self._swing[j] > travel)
            & (np.abs(off.real) <= room.real)
            & (np.abs(off.imag) <= room.imag)
            & (np.abs((apart * move.conj()).imag) <= (half * slant).imag)
            & (layer[i] & mask[j] > 0)
            & (layer[j] & mask[i] > 0)
        )


def overlapping_pairs(a: Matrix, b: Matrix) -> tuple[Indices, Indices]:
    """Return the columns that overlap, of two (4, n) arrays of boxes: left, bottom, right, top."""
    return overlapping(a.T.reshape(-1, 2, 2), b.T.reshape(-1, 2, 2))


def _boxes_around(middle: Vectors, half: Vectors) -> Matrix:
    low, high = middle - half, middle + half
    return np.array([low.real, low.imag, high.real, high.imag])


def _swept(middle: Vectors, half: Vectors, move: Vectors) -> Matrix:
    return _boxes_around(middle + move / 2, half + (np.abs(move.real) + 1j * np.abs(move.imag)) / 2)
