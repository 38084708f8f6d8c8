"""Synchronising bodies and transforms. A pose is a world position and a quaternion: 7 numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from footlight.core.kinds import MAX_MAGNITUDE
from footlight.core.matrices import Matrix, compose, quaternions
from footlight.core.vectors import Quat
from footlight.physics.broad_phase import Indices
from footlight.physics.columns import Columns
from footlight.scene.world import ROOT, World

Keys = NDArray[np.uint64]
INTERPOLATED, PASSIVE, POSITION_ONLY, FULL_POSE = range(-1, 3)
"""What a body writes to its transform: nothing, the position, or the rotation too. An INTERPOLATED
one is passive, but is drawn between the places that fixed steps have given it."""


def split(matrices: Matrix) -> tuple[Matrix, Matrix]:
    """Return the poses of (n, 3, 4) matrices, and the 3×3 scale and shear that is left of each."""
    basis = matrices[:, :, :3]
    axes = basis / np.maximum(np.linalg.norm(basis, axis=1, keepdims=True), 1e-30)
    axes[np.linalg.det(axes) < 0, :, 0] *= -1
    turns = quaternions(axes)
    stretch = compose(0, turns, (1, 1, 1))[:, :3, :3].transpose(0, 2, 1) @ basis
    return np.concatenate([matrices[:, :, 3], turns], axis=1), stretch


def blend(start: Matrix, end: Matrix, share: float) -> Matrix:
    """Return poses between two others, turning the short way. They are not normalised."""
    start = start.copy()
    start[np.einsum("ij,ij->i", start[:, 3:], end[:, 3:]) < 0, 3:] *= -1
    return start + (end - start) * share


class Poses:
    """The last two poses of each body, by index, and the world matrix last seen or written.

    A matrix that differs from the one seen was changed by someone else, whose move then wins.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self.rows: list[int] = []
        self._columns = Columns(
            key=np.uint64,
            sync_mode=np.int64,
            seen=(float, (3, 4)),
            stretch=(float, (3, 3)),
            previous=(float, 7),
            current=(float, 7),
            track=(float, (2, 7)),
        )
        self._by_parent: list[tuple[int, Indices, Indices]] = []
        self._sorted_at = -1
        self._kinematic: Indices | None = None
        self._interpolated: tuple[Keys, Matrix, Matrix] | None = None
        """The interpolated entities, with their true and their drawn positions and angles."""
        self._slice()

    def add(self, row: int) -> int:
        index = self._columns.append()
        self.rows.append(row)
        self._slice()
        self._keys[index], self._sync_mode[index] = self._world.store.key(row), PASSIVE
        self._seen[index] = self.current[index] = self.stretch[index] = np.nan
        return index

    def remove(self, index: int) -> None:
        """Drop one; the last takes its index."""
        self.rows[index] = self.rows[-1]
        self.rows.pop()
        self._columns.swap_remove(index)
        self._slice()

    def set_sync_mode(self, index: int, sync_mode: int) -> None:
        if self._sync_mode[index] != sync_mode:
            if self._sync_mode[index] > PASSIVE >= sync_mode:
                self._seen[index] = np.nan  # It stops where it is drawn, between two steps.
            self._sync_mode[index], self._sorted_at = sync_mode, -1
            self._track[index] = self._local(self._keys[index : index + 1], "orientation")
            self._kinematic = None

    def begin_frame(self) -> None:
        """Exempt from interpolation what was moved outside the steps: it is smooth already."""
        if len(kinematic := self._kinematic_indices()):
            now, track = self._local(self._keys[kinematic], "orientation"), self._track[kinematic]
            moved = ~(np.abs(now - track[:, 1]) < 1e-9)
            moved[:, 3:] = moved[:, 3:].any(axis=1, keepdims=True)
            self._track[kinematic] = np.where(moved[:, None], now[:, None], track)

    def begin_step(self) -> None:
        self.previous[:] = self.current
        if len(kinematic := self._kinematic_indices()):
            self._track[kinematic, 0] = self._track[kinematic, 1]
            self._track[kinematic, 1] = self._local(self._keys[kinematic], "orientation")

    def skip_interpolation(self, index: int) -> None:
        """Draw a kinematic body that was teleported in its new place, and not on the way there."""
        self._track[index, 0] = self._track[index, 1]

    def interpolate_kinematic(self, alpha: float) -> None:
        """Draw kinematic bodies that far along their last step, until `end_interpolation`."""
        self.begin_frame()
        kinematic, store = self._kinematic_indices(), self._world.store
        start, end = self._track[kinematic].transpose(1, 0, 2)
        if (moving := (start != end).any(axis=1)).any():
            keys, poses = self._keys[kinematic[moving]], blend(start[moving], end[moving], alpha)
            true = self._local(keys, "rotation")
            store.write("position", keys, poses[:, :3].copy())
            store.write("orientation", keys, poses[:, 3:].copy())
            self._interpolated = keys, true, self._local(keys, "rotation")

    def end_interpolation(self) -> None:
        """Restore the interpolated transforms, except for values that were set meanwhile."""
        if self._interpolated is not None:
            (keys, true, drawn), self._interpolated = self._interpolated, None
            now = self._local(keys, "rotation")
            untouched = now == drawn
            untouched[:, 3:] = untouched[:, 3:].all(axis=1, keepdims=True)
            true = np.where(untouched, true, now)
            self._world.store.write("position", keys, true[:, :3].copy())
            self._world.store.write("rotation", keys, true[:, 3:].copy())

    def true_pose(self, index: int) -> list[float] | None:
        """Return a kinematic body's own world pose, if it is now drawn elsewhere."""
        if self._interpolated is None or self._keys[index] not in self._interpolated[0]:
            return None
        keys, true, drawn = (
            part[self._interpolated[0] == self._keys[index]] for part in self._interpolated
        )
        if (self._local(keys, "rotation") != drawn).any():
            return None
        parent = self._world.matrix(self._world.store.parent(self.rows[index]))
        matrix = parent @ compose(true[0, :3], Quat.from_euler(*true[0, 3:]), (1, 1, 1))
        return list(split(matrix[None, :3])[0][0].tolist())

    def restore(self, index: int, pose: Sequence[float]) -> None:
        """Give a body a pose. The next `show` writes it, unless the body is passive."""
        self.previous[index] = self.current[index] = pose

    def move(self, index: int, pose: Sequence[float]) -> None:
        """Set an entity's transform to a world pose."""
        members, poses = np.array([index]), np.tile(pose, (index + 1, 1))
        self._show_children(self._world.store.parent(self.rows[index]), members, members, poses)

    def _kinematic_indices(self) -> Indices:
        if self._kinematic is None:
            self._kinematic = np.flatnonzero(self._sync_mode == INTERPOLATED)
        return self._kinematic

    def _local(self, keys: Keys, turn: str) -> Matrix:
        """Return positions within the parents, followed by the `rotation` or `orientation`."""
        parts = np.empty((len(keys), 3)), np.empty((len(keys), 3 if turn == "rotation" else 4))
        for column, part in zip(("position", turn), parts, strict=True):
            self._world.store.read(column, keys, part)
        return np.concatenate(parts, axis=1)

    def take_moves(self) -> tuple[dict[int, tuple[list[float], list[float]]], list[int]]:
        """Find the transforms that were changed from outside physics.

        Return the old and the new pose of each moved body by index, and the indices of the resized.
        """
        now = self._matrices()
        differs = now != self._seen
        if not differs.any():
            return {}, []
        moved = np.flatnonzero(differs.any(axis=(1, 2)))
        differs = differs[moved]
        poses, stretch = split(now[moved])
        # Setting x must not put back a y that was only drawn, from between two steps.
        taken = np.empty(poses.shape, bool)
        taken[:, :3], taken[:, 3:] = differs[:, :, 3], differs[:, :, :3].any(axis=(1, 2))[:, None]
        taken[self._sync_mode[moved] <= PASSIVE] = True
        old = self.current[moved].tolist()
        for column in (self.previous, self.current):
            column[moved] = np.where(taken, poses, column[moved])
        error = np.abs(stretch - self.stretch[moved]).max(axis=(1, 2))
        resized = ~(error <= 1e-4 * np.abs(stretch).max(axis=(1, 2)))
        self.stretch[moved[resized]] = stretch[resized]
        self._seen[:] = now
        moves = zip(old, self.current[moved].tolist(), strict=True)
        return dict(zip(moved.tolist(), moves, strict=True)), moved[resized].tolist()

    def _write(self, column: str, keys: Keys, values: Matrix) -> None:
        """A body whose pose has overflowed stays where it was last shown."""
        try:
            self._world.store.write(column, keys, values)
        except ValueError:
            finite = (np.abs(values) <= MAX_MAGNITUDE).all(axis=1)
            finite &= column == "position" or values.any(axis=1)
            self._world.store.write(column, keys[finite], values[finite])

    def show(self, alpha: float = 1.0) -> None:
        """Write the poses, that far from the previous to the current, into the transforms."""
        poses = self.current
        if alpha != 1:
            poses = blend(self.previous, poses, alpha)
        if self._sorted_at != self._world.structure:
            self._sort()
        for parent, moving, turning in self._by_parent:
            self._show_children(parent, moving, turning, poses)
        if self._by_parent:
            # The others stay as they were seen, so that a body's children count as moved.
            np.copyto(self._seen, self._matrices(), where=self._sync_mode[:, None, None] > PASSIVE)

    def _show_children(self, parent: int, moving: Indices, turning: Indices, poses: Matrix) -> None:
        positions, turns = poses[:, :3].take(moving, 0), poses[:, 3:].take(turning, 0)
        if parent != ROOT:
            above = self._world.matrix(parent)
            positions = (positions - above[:3, 3]) @ np.linalg.pinv(above[:3, :3]).T
            x, y, z, w = split(above[None, :3])[0][0, 3:]
            turns = turns @ [[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]]
        self._write("position", self._keys[moving], positions)
        self._write("orientation", self._keys[turning], turns)

    def _matrices(self) -> Matrix:
        self._world.store.read("matrix", self._keys, matrices := np.empty(self._seen.shape))
        return matrices

    def _slice(self) -> None:
        self._sorted_at, self._kinematic = -1, None
        *columns, self._track = self._columns.views()
        self._keys, self._sync_mode, self._seen, self.stretch, self.previous, self.current = columns

    def _sort(self) -> None:
        """Group the moving bodies by parent, ancestors first."""
        parent_of = self._world.store.parent
        children: dict[int, list[int]] = {}
        for index in np.flatnonzero(self._sync_mode > PASSIVE).tolist():
            children.setdefault(parent_of(self.rows[index]), []).append(index)

        def depth(row: int) -> int:
            count = 0
            while row != ROOT:
                row, count = parent_of(row), count + 1
            return count

        self._by_parent, self._sorted_at = [], self._world.structure
        for parent in sorted(children, key=depth):
            members = np.array(children[parent])
            self._by_parent.append(
                (parent, members, members[self._sync_mode[members] == FULL_POSE])
            )
