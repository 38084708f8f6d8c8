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
        self.previous, self.current = self._columns.views()

    def add(self, row: int) -> int:
        self._sync.add(row)
        index = self._columns.append()
        self.previous, self.current = self._columns.views()
        return index

    def remove(self, index: int) -> None:
        """Drop one; the last takes its index."""
        self._sync.swap_remove(index)
        self._columns.swap_remove(index)
        self.previous, self.current = self._columns.views()

    def pose(self, index: int) -> Pose:
        return tuple(self.current[index].tolist())

    def stretch(self, index: int) -> Matrix:
        """Return the 3×3 scale and shear that a body had when it was last resized."""
        return np.ndarray((3, 3), float, self._sync.stretch(index))

    def begin_step(self) -> None:
        self.previous[:] = self.current

    def restore(self, index: int, pose: Sequence[float]) -> None:
        """Give a body a pose. The next `show` writes it, unless the body is passive."""
        self.previous[index] = self.current[index] = pose

    def take_moves(self) -> list[tuple[int, Pose, Pose, bool]]:
        """Find the transforms that were changed from outside physics.

        Return each such body's index, its old and its new pose, and whether it was resized.
        """
        return self._sync.take_moves(self.previous, self.current)

    def show(self, alpha: float = 1.0) -> None:
        """Write the poses, that far from the previous to the current, into the transforms."""
        self._sync.show(self.previous, self.current, alpha)
