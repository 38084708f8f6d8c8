"""Drawing kinematic bodies between the places that fixed steps have given their transforms."""

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import split_matrix
from footlight.core.matrices import Matrix, compose
from footlight.core.vectors import Quat
from footlight.physics.columns import Columns
from footlight.physics.poses import Pose
from footlight.scene.world import World

Keys = NDArray[np.uint64]


class KinematicInterpolation:
    """Keeps the last two local poses of each kinematic body that follows its transform."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._columns = Columns(key=np.uint64, track=(float, (2, 7)))
        self._slots: dict[int, int] = {}
        """By row."""
        self._interpolated: tuple[Keys, Matrix, Matrix] | None = None
        """The interpolated entities, with their true and their drawn positions and angles."""

    def add(self, row: int) -> None:
        if row not in self._slots:
            slot = self._slots[row] = self._columns.append()
            keys, track = self._columns.views()
            keys[slot] = self._world.store.key(row)
            track[slot] = self._local(keys[slot:], "orientation")

    def discard(self, row: int) -> None:
        if (slot := self._slots.pop(row, None)) is not None:
            self._columns.swap_remove(slot)
            if slot < len(self._slots):
                self._slots[int(self._columns["key"][slot]) & 0xFFFFFFFF] = slot

    def begin_frame(self) -> None:
        """Exempt from interpolation what was moved outside the steps: it is smooth already."""
        if self._slots:
            keys, track = self._columns.views()
            now = self._local(keys, "orientation")
            moved = ~(np.abs(now - track[:, 1]) < 1e-9)
            moved[:, 3:] = moved[:, 3:].any(axis=1, keepdims=True)
            np.copyto(track, now[:, None], where=moved[:, None])

    def begin_step(self) -> None:
        if self._slots:
            keys, track = self._columns.views()
            track[:, 0] = track[:, 1]
            track[:, 1] = self._local(keys, "orientation")

    def skip(self, row: int) -> None:
        """Draw a body that was teleported in its new place, and not on the way there."""
        if row in self._slots:
            track = self._columns["track"][self._slots[row]]
            track[0] = track[1]

    def show(self, alpha: float) -> None:
        """Draw the bodies that far along their last step, until `end`."""
        if not self._slots:
            return
        self.begin_frame()
        (keys, track), store = self._columns.views(), self._world.store
        start, end = track.transpose(1, 0, 2)
        if (moving := (start != end).any(axis=1)).any():
            keys, poses = keys[moving], _blend(start[moving], end[moving], alpha)
            true = self._local(keys, "rotation")
            store.write("position", keys, poses[:, :3].copy())
            store.write("orientation", keys, poses[:, 3:].copy())
            self._interpolated = keys, true, self._local(keys, "rotation")

    def end(self) -> None:
        """Restore the interpolated transforms, except for values that were set meanwhile."""
        if self._interpolated is not None:
            (keys, true, drawn), self._interpolated = self._interpolated, None
            now = self._local(keys, "rotation")
            untouched = now == drawn
            untouched[:, 3:] = untouched[:, 3:].all(axis=1, keepdims=True)
            true = np.where(untouched, true, now)
            self._world.store.write("position", keys, true[:, :3].copy())
            self._world.store.write("rotation", keys, true[:, 3:].copy())

    def true_pose(self, row: int) -> Pose | None:
        """Return a body's own world pose, if it is now drawn elsewhere."""
        key = self._world.store.key(row)
        if self._interpolated is None or key not in self._interpolated[0]:
            return None
        keys, true, drawn = (part[self._interpolated[0] == key] for part in self._interpolated)
        if (self._local(keys, "rotation") != drawn).any():
            return None
        parent = self._world.matrix(self._world.store.parent(row))
        matrix = parent @ compose(true[0, :3], Quat.from_euler(*true[0, 3:]), (1, 1, 1))
        return split_matrix(matrix[:3].ravel())[0]

    def _local(self, keys: Keys, turn: str) -> Matrix:
        """Return positions within the parents, followed by the `rotation` or `orientation`."""
        parts = np.empty((len(keys), 3)), np.empty((len(keys), 3 if turn == "rotation" else 4))
        for column, part in zip(("position", turn), parts, strict=True):
            self._world.store.read(column, keys, part)
        return np.concatenate(parts, axis=1)


def _blend(start: Matrix, end: Matrix, share: float) -> Matrix:
    """Return poses between two others, turning the short way. They are not normalised."""
    start = start.copy()
    start[np.einsum("ij,ij->i", start[:, 3:], end[:, 3:]) < 0, 3:] *= -1
    return start + (end - start) * share
