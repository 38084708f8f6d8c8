"""Synchronising bodies and transforms. A pose is a world position and a quaternion: 7 numbers."""

from collections.abc import Sequence

import numpy as np

from footlight.core._native import Store, TransformSync
from footlight.core.matrices import Matrix
from footlight.physics.columns import Columns

Pose = tuple[float, ...]
PASSIVE, POSITION_ONLY, FULL_POSE = range(3)
"""What a body writes to its transform: nothing, the position, or the rotation too."""


class Poses:
    """The last two poses of each body, by index.

    The store lists the bodies whose transforms change, so finding moves costs by their number.
    """

    def __init__(self, store: Store) -> None:
        self._sync = sync = TransformSync(store)
        self.any_moved, self.set_sync_mode, self.move = sync.any_moved, sync.set_mode, sync.move
        self._columns = Columns(previous=(float, 7), current=(float, 7))

    @property
    def current(self) -> Matrix:
        return self._columns["current"]

    def add(self, row: int) -> int:
        self._sync.add(row)
        return self._columns.append()

    def remove(self, index: int) -> None:
        """Drop one; the last takes its index."""
        self._sync.swap_remove(index)
        self._columns.swap_remove(index)

    def pose(self, index: int) -> Pose:
        return tuple(self.current[index].tolist())

    def stretch(self, index: int) -> Matrix:
        """Return the 3×3 scale and shear that a body had when it was last resized."""
        return np.ndarray((3, 3), float, self._sync.stretch(index))

    def begin_step(self) -> None:
        self._columns["previous"][:] = self.current

    def restore(self, index: int, pose: Sequence[float]) -> None:
        """Give a body a pose. The next `show` writes it, unless the body is passive."""
        self._columns.set(index, previous=pose, current=pose)

    def take_moves(self) -> list[tuple[int, Pose, Pose, bool]]:
        """Find the transforms that were changed from outside physics.

        Return each such body's index, its old and its new pose, and whether it was resized.
        """
        return self._sync.take_moves(*self._columns.storage.values())

    def show(self, alpha: float = 1.0) -> None:
        """Write the poses, that far from the previous to the current, into the transforms."""
        self._sync.show(self._columns.storage["previous"], self._columns.storage["current"], alpha)
