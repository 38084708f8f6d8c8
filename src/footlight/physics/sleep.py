"""Keeping awake the bodies that move slowly, which rapier would stop as if they were at rest."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.broad_phase import Indices
from footlight.physics.rigid import Rigid

INTERVAL = 6
"""Steps between looks. Four looks fit in the half second after which rapier lets a body sleep."""
SLOW = 0.02
"""Rapier keeps a body awake by itself that moves so far between two looks."""
CREEP = 1e-4
"""The solver moves resting bodies by less."""


class DriftWatch:
    """Tells slow motion from the swaying and settling of what rests.

    A body that touches nothing solid always goes on. One that does goes on if its speed is
    steady, or grows evenly.
    """

    def __init__(self) -> None:
        self._steps = 0
        self._looks: deque[Matrix] = deque(maxlen=4)

    def remove(self, index: int, last: int) -> None:
        """Hear that a body has gone, and that the last has taken its index."""
        for look in self._looks:
            if index < len(look):
                look[index] = look[last] if last < len(look) else np.nan
                look[last:] = np.nan

    @np.errstate(all="ignore")
    def watch(self, actors: Sequence[Rigid], poses: Matrix, unfixed: Indices | slice) -> None:
        self._steps += 1
        if self._steps % INTERVAL:
            return
        self._looks.append(poses.copy())
        if len(self._looks) < 4:
            return
        indices = np.arange(len(poses))[unfixed]
        indices = indices[indices < min(map(len, self._looks))]
        last = np.square(poses.take(indices, 0) - self._looks[-2].take(indices, 0))
        # A quaternion says nothing of how far the surface moves, so any turn counts as slow.
        indices = indices[(last @ np.ones(7) > 0) & (last[:, :3] @ np.ones(3) < SLOW**2)]
        if not len(indices):
            return
        moves = np.diff([look.take(indices, 0) for look in self._looks], axis=0)
        _, before, now = np.einsum("lij,lij->li", moves, moves)
        jerk = moves[2] - 2 * moves[1] + moves[0]
        even = np.einsum("ij,ij->i", jerk, jerk) < 0.04**2 * now
        steady = even & (now > 0.8 * before) & (now > CREEP**2)
        for index, goes_on in zip(indices.tolist(), steady.tolist(), strict=True):
            actor = actors[index]
            if (goes_on or all(actor.touching.values())) and actor.body.type == "dynamic":
                actor.rigid.wake_up()
