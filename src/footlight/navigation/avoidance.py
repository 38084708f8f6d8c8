"""Reciprocal velocity obstacles (van den Berg, Lin and Manocha), by sampling velocities.

Points and velocities on the ground are complex numbers, x + z j.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import overlapping_boxes
from footlight.core.matrices import Matrix

Flat = NDArray[np.complex128]
Indices = NDArray[np.intp]
NEIGHBOURS = 6
HORIZON = 1.2
"""It ignores collisions that are more seconds away."""
WALL_HORIZON = 0.25
MARGIN = 1.1
"""It keeps this many times the sum of their radii from another."""
JAM_SECONDS = 0.6

_TURNS = np.radians([12, -12, 25, -25, 45, -45, 70, -70, 100, -100])
_SAMPLES = np.concatenate([[1, 0.6, 0.3, 0], np.exp(1j * _TURNS), 0.5 * np.exp(1j * _TURNS[2:])])
"""Multiples of the preferred velocity."""
_BIAS = abs(_SAMPLES - 1) + 0.15 * (_SAMPLES.imag < 0)
"""What each costs in itself. All would rather keep right, so two that meet choose opposite ways."""


@dataclass
class Crowd:
    """Every character."""

    feet: Matrix
    radius: Matrix
    height: Matrix
    velocity: Flat
    intent: Flat
    """The preferred velocity of one that is walking to something, or else 0."""
    stalled: Matrix
    rank: NDArray[np.int64]

    @property
    def position(self) -> Flat:
        return self.feet[:, 0] + 1j * self.feet[:, 2]

    def neighbours(
        self, agents: Indices, counts: Callable[[Indices, Indices], NDArray[np.bool_]]
    ) -> Indices:
        """Return for each agent the nearest others on its floor, padded with its own index."""
        reach = np.column_stack([self.radius, self.height / 2, self.radius])
        middle = self.feet + reach * (0, 1, 0)
        boxes = np.stack([middle - reach, middle + reach], axis=1)
        sight = self.radius[agents] + HORIZON * abs(self.intent[agents])
        views = boxes[agents] + sight[:, None, None] * np.array([(-1, 0, -1), (1, 0, 1)])
        pairs = np.frombuffer(overlapping_boxes(views, boxes, 3), np.int64).reshape(-1, 2)
        slot, other = pairs[(agents[pairs[:, 0]] != pairs[:, 1])].T
        slot, other = np.compress(counts(agents[slot], other), [slot, other], axis=1)
        position = self.position
        order = np.lexsort((abs(position[other] - position[agents[slot]]), slot))
        place = np.arange(len(slot)) - np.searchsorted(slot, slot)
        nearest, kept = np.repeat(agents[:, None], NEIGHBOURS, axis=1), place < NEIGHBOURS
        nearest[slot[kept], place[kept]] = other[order][kept]
        return nearest

    def gaps(self, agents: Indices, others: Indices) -> tuple[Flat, Matrix]:
        """Return the offsets to the others, and the space between, which for padding is endless."""
        position, own = self.position, agents[:, None]
        offsets = position[others] - position[own]
        gaps = abs(offsets) - self.radius[others] - self.radius[own]
        return offsets, np.where(others == own, np.inf, gaps)

    def give_way(self, agents: Indices, others: Indices) -> NDArray[np.bool_]:
        """In a jam, have agents back off from one of lower rank. Return which of them do."""
        offsets, gaps = self.gaps(agents, others)
        own, theirs = self.intent[agents, None], self.intent[others]
        in_its_way = _dot(theirs, -offsets) > 0.3 * abs(theirs * offsets)
        jammed = np.maximum(self.stalled[others], self.stalled[agents, None]) > JAM_SECONDS
        near = gaps < self.radius[agents, None]
        ranks = np.where(
            near & jammed & in_its_way & (_dot(own, theirs) < 0), self.rank[others], np.inf
        )
        rows, best = np.arange(len(agents)), ranks.argmin(axis=1)
        yields: NDArray[np.bool_] = ranks[rows, best] < self.rank[agents]
        movers, leaders = agents[yields], others[rows, best][yields]
        way = _unit(_unit(self.intent[leaders]) - 0.7 * _unit(offsets[rows, best][yields]))
        self.intent[movers], self.rank[movers] = way * abs(self.intent[movers]), self.rank[leaders]
        return yields

    def candidates(self, agents: Indices) -> Flat:
        return self.intent[agents, None] * _SAMPLES

    def choose(self, agents: Indices, others: Indices, clear: Matrix, seconds: Matrix) -> Flat:
        """Return the best of each agent's `candidates`.

        `clear` is the share of `WALL_HORIZON` for which each stays on the mesh, and `seconds` the
        time until the agent will have arrived.
        """
        candidates, current = self.candidates(agents), self.velocity[agents, None]
        offsets, gaps = self.gaps(agents, others)
        reach = MARGIN * (self.radius[others] + self.radius[agents, None])
        # Another that steers is trusted with its half of the change.
        steers = self.intent[others] != 0
        common = np.where(steers, self.velocity[others] + current, self.velocity[others])
        relative = candidates[:, None] * (1 + steers[..., None]) - common[..., None]
        closing = _dot(relative, offsets[..., None])
        outside = np.where(np.isfinite(gaps), np.maximum(abs(offsets) ** 2 - reach**2, 0), 1e9)
        squared = relative.real**2 + relative.imag**2
        discriminant = closing**2 - squared * outside[..., None]
        root = np.sqrt(np.maximum(discriminant, 0))
        impact = outside[..., None] / (abs(closing) + root + 1e-9)
        speed = abs(self.intent[agents, None]) + 1e-9
        horizon = np.minimum(seconds, HORIZON)[:, None, None]
        # A glancing blow matters less than one head on.
        force = np.minimum(root / (reach * speed)[..., None], 1)
        threat = np.where(
            (closing > 0) & (impact < horizon),
            np.sqrt(force) * (1 / (impact + 0.25) - 1 / (HORIZON + 0.25)),
            0,
        )
        patience = np.clip(1.5 - self.stalled[agents, None], 0.1, 1)
        cost = _BIAS + 0.25 * abs(candidates - current) / speed + patience * threat.max(axis=1)
        # The preferred velocity follows the path around corners, so no wall is in its way.
        usable = np.where(_SAMPLES.imag == 0, 1, clear)
        best = (cost + 1.5 * (1 - usable)).argmin(axis=1)
        rows = np.arange(len(agents))
        return candidates[rows, best] * np.minimum(3 * usable[rows, best], 1)


def _dot(one: Flat, other: Flat) -> Matrix:
    return one.real * other.real + one.imag * other.imag


def _unit(vectors: Flat) -> Flat:
    return vectors / (abs(vectors) + 1e-12)
