"""The matrix palette: the nodes, joints and morph weights of every model in use."""

import weakref
from collections.abc import Mapping

import numpy as np

from footlight.assets.model import Model
from footlight.core._native import Store
from footlight.core.matrices import Floats
from footlight.core.ranges import RangeAllocator
from footlight.render.tables import GpuTables

ROW_TEXELS = 3


class RestPose:
    """A model's rest pose in the matrix palette, from `row` on. Freed when collected."""

    def __init__(self, row: int) -> None:
        self.row = row


class MatrixPalette:
    def __init__(self, tables: GpuTables) -> None:
        self._tables = tables
        self.rows: Floats = np.zeros((0, 12), np.float32)
        """The rest poses of all models in use, and then this frame's poses."""
        self._rest_poses: weakref.WeakValueDictionary[Model, RestPose] = (
            weakref.WeakValueDictionary()
        )
        self._rest_rows = RangeAllocator()
        self._texels = tables.allocate(0)

    def rest(self, model: Model) -> RestPose | None:
        rest = self._rest_poses.get(model)
        if rest is None and (count := model.slots[None]):
            rest = self._rest_poses[model] = RestPose(self._rest_rows.allocate(count))
            weakref.finalize(rest, self._rest_rows.release, rest.row, count)
            self._put(rest.row, model.rest_palette)
        return rest

    def pose(self, store: Store, poses: Mapping[int, Floats]) -> None:
        """Append this frame's poses. All rest poses must be allocated first."""
        start = self._rest_rows.end
        if poses:
            self._put(start, np.concatenate(list(poses.values())))
            for row, palette in poses.items():
                store.set_pose(row, start)
                start += len(palette)

    def _put(self, row: int, rows: Floats) -> None:
        if (lacking := row + len(rows) - len(self.rows)) <= 0:
            self.rows[row : row + len(rows)] = rows
            first = self._texels.first + ROW_TEXELS * row
            self._tables.heap.write(first, self.rows[row : row + len(rows)])
            return
        spare = np.zeros((lacking + len(self.rows) // 2, 12), np.float32)
        self.rows = np.concatenate([self.rows, spare])
        self.rows[row : row + len(rows)] = rows
        self._texels.free()
        self._texels = self._tables.add(self.rows.tobytes())
        self._tables.locate(palette=self._texels.first)
