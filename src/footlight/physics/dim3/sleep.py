"""Keeping awake the bodies that move slowly, which rapier would stop as if they were at rest."""

from collections.abc import Sequence

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.broad_phase import Indices
from footlight.physics.columns import Columns
from footlight.physics.dim3.body import RapierBody

SAMPLES = 4
INTERVAL = 6
"""Steps between samples. Four fit in the half second after which rapier lets a body sleep."""
SLOW = 0.02
"""Rapier keeps a body awake by itself that moves so far between two samples."""
CREEP = 1e-4
"""The solver moves resting bodies by less."""
_ONES = np.ones(7)


class SleepGuard:
    """Tells slow motion from the swaying and settling of what rests.

    A body that touches nothing solid and has no joint always goes on. Any other does if its
    speed is steady, or grows evenly.
    """

    def __init__(self, columns: Columns) -> None:
        self._steps, self._columns = 0, columns
        # A ring of each body's poses. Zeros are no pose, since a quaternion has a length.
        columns.declare(samples=(float, (SAMPLES, 7)))

    def watch(self, bodies: Sequence[RapierBody], poses: Matrix, unfixed: Indices | slice) -> None:
        self._steps += 1
        if not self._steps % INTERVAL:
            self._sample(bodies, poses, unfixed)

    @np.errstate(all="ignore")
    def _sample(
        self, bodies: Sequence[RapierBody], poses: Matrix, unfixed: Indices | slice
    ) -> None:
        samples, newest = self._columns["samples"], self._steps // INTERVAL
        order = [(newest + 1 + age) % SAMPLES for age in range(SAMPLES)]
        samples[unfixed, order[-1]] = latest = poses[unfixed]
        last = np.square(latest - samples[unfixed, order[-2]])
        # A quaternion says nothing of how far the surface moves, so any turn counts as slow.
        if not (slow := last[:, :3].dot(_ONES[:3]) < SLOW**2).any():
            return
        indices = np.arange(len(poses))[unfixed][slow & (last.dot(_ONES) > 0)]
        if not len(indices := indices[samples[indices, order[0]].any(axis=1)]):
            return
        moves = np.diff([samples[indices, place] for place in order], axis=0)
        _, before, now = np.einsum("lij,lij->li", moves, moves)
        jerk = moves[2] - 2 * moves[1] + moves[0]
        even = np.einsum("ij,ij->i", jerk, jerk) < 0.04**2 * now
        steady = even & (now > 0.8 * before) & (now > CREEP**2)
        for index, goes_on in zip(indices.tolist(), steady.tolist(), strict=True):
            body = bodies[index]
            free = not body.joints and all(body.touching.values())
            if (goes_on or free) and body.component.type == "dynamic":
                body.rigid.wake_up()
