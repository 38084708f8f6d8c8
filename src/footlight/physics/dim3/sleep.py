"""Keeping awake the bodies that move slowly, which rapier would stop as if they were at rest."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.broad_phase import Indices
from footlight.physics.dim3.body import RapierBody

INTERVAL = 6
"""Steps between samples. Four fit in the half second after which rapier lets a body sleep."""
SLOW = 0.02
"""Rapier keeps a body awake by itself that moves so far between two samples."""
CREEP = 1e-4
"""The solver moves resting bodies by less."""
_NO_POSE = np.full((1, 7), np.nan)


class SleepGuard:
    """Tells slow motion from the swaying and settling of what rests.

    A body that touches nothing solid and has no joint always goes on. Any other does if its
    speed is steady, or grows evenly.
    """

    def __init__(self) -> None:
        self._steps, self._removed = 0, False
        self._samples: deque[Matrix] = deque(maxlen=4)
        self._origins: list[int] = []
        """Each body's index in the samples, or -1 if it is in none."""

    def remove(self, index: int, last: int) -> None:
        """Drop a body's samples; the last body takes its index."""
        origins, self._removed = self._origins, True
        moved = origins.pop() if last < len(origins) else -1
        if index < len(origins):
            origins[index] = moved

    def watch(self, bodies: Sequence[RapierBody], poses: Matrix, unfixed: Indices | slice) -> None:
        self._steps += 1
        if not self._steps % INTERVAL:
            self._sample(bodies, poses, unfixed)

    @np.errstate(all="ignore")
    def _sample(
        self, bodies: Sequence[RapierBody], poses: Matrix, unfixed: Indices | slice
    ) -> None:
        if self._removed:
            origins = np.array(self._origins, np.intp)
            for _ in range(len(self._samples)):
                sample = self._samples.popleft()
                padded = np.concatenate([sample, _NO_POSE])
                self._samples.append(padded.take(np.minimum(origins, len(sample)), 0))
        self._origins, self._removed = list(range(len(poses))), False
        self._samples.append(poses.copy())
        if len(self._samples) < 4:
            return
        indices = np.arange(len(poses))[unfixed]
        indices = indices[indices < min(map(len, self._samples))]
        last = np.square(poses.take(indices, 0) - self._samples[-2].take(indices, 0))
        # A quaternion says nothing of how far the surface moves, so any turn counts as slow.
        indices = indices[(last @ np.ones(7) > 0) & (last[:, :3] @ np.ones(3) < SLOW**2)]
        if not len(indices):
            return
        moves = np.diff([sample.take(indices, 0) for sample in self._samples], axis=0)
        _, before, now = np.einsum("lij,lij->li", moves, moves)
        jerk = moves[2] - 2 * moves[1] + moves[0]
        even = np.einsum("ij,ij->i", jerk, jerk) < 0.04**2 * now
        steady = even & (now > 0.8 * before) & (now > CREEP**2)
        for index, goes_on in zip(indices.tolist(), steady.tolist(), strict=True):
            body = bodies[index]
            free = not body.joints and all(body.touching.values())
            if (goes_on or free) and body.component.type == "dynamic":
                body.rigid.wake_up()
