"""The GPU's copy of a store's transforms, colours and inputs, updated by dirty range."""

import math

from footlight.core._native import Store
from footlight.core.vectors import Vec3
from footlight.gpu.device import GpuDevice
from footlight.render.tables import GpuTables, TableRange
from footlight.scene.view import View

COLUMNS = "offsets", "bases", "colors", "inputs"
"""By their numbers in `Store.changes`."""
ROW_TEXELS = {"offsets": 1, "bases": 3, "colors": 1, "previous_offsets": 1, "previous_bases": 3}
_PREVIOUS = {"offsets": "previous_offsets", "bases": "previous_bases"}
ORIGIN_RANGE = 512.0
"""How far a camera goes from the origin before that moves. Floats there are 0.00006 apart."""
ORIGIN_RANGE_PIXELS = 50_000
"""Likewise for an orthographic view. Floats there are under a hundredth of a pixel apart."""
ORIGIN_GRID = 16.0


class ObjectTable:
    def __init__(self, device: GpuDevice, tables: GpuTables, store: Store) -> None:
        self._device, self._tables, self._store = device, tables, store
        self.origin = Vec3()
        """What positions are relative to. Moving it uploads every row's offset again."""
        self._ranges: dict[str, TableRange] = {}
        self._capacity: tuple[int, int] | None = None
        self._version = 0
        self._frame: int | None = None
        self._moved: set[tuple[str, int, int]] = set()
        """The ranges of transforms that have been uploaded in this frame."""
        self._uploaded_origin = self._previous_origin = self.origin

    def follow(self, view: View) -> Vec3:
        """Bring the origin near a view's eye if it is not, and return it."""
        eye, height = view.eye, view.camera.size
        # A map from high above is precise enough as it is, and need not move it in every frame.
        reach = max(ORIGIN_RANGE, ORIGIN_RANGE_PIXELS * (height or 0) / view.size[1])
        if reach < eye.distance(self.origin) < math.inf:
            near = (round(along / ORIGIN_GRID) * ORIGIN_GRID for along in eye)
            self.origin = Vec3() if eye.length() <= ORIGIN_RANGE else Vec3(*near)
        self._store.set_origin(self.origin)
        return self.origin

    def begin_frame(self, number: int) -> None:
        """Keep the uploaded transforms as the previous ones, unless the frame is drawn again."""
        if number != self._frame:
            self._frame = number
            self._keep_previous()

    def upload(self) -> None:
        """Upload what has changed."""
        heap, capacity = self._tables.heap, self._store.capacity()
        grown = self._capacity is None or capacity[0] != self._capacity[0]
        if capacity != self._capacity:
            self._allocate(*capacity)
        self._version, changes = self._store.changes(self._version)
        for column, first, count in changes:
            heap.bind_staging()
            self._device.walker.stage(self._store, column, first, count)
            heap.write_staged(self._ranges[name := COLUMNS[column]].first + first, count)
            if name in _PREVIOUS:
                self._moved.add((name, first, count))
        self._uploaded_origin = self.origin
        if grown:
            self._keep_previous()

    def _allocate(self, rows: int, inputs: int) -> None:
        sizes = {name: rows * texels for name, texels in ROW_TEXELS.items()} | {"inputs": inputs}
        resized = {
            name: size
            for name, size in sizes.items()
            if name not in self._ranges or self._ranges[name].count != size
        }
        for name in resized.keys() & self._ranges.keys():
            self._ranges.pop(name).free()
        self._tables.heap.reserve(sum(resized.values()))
        self._ranges |= {name: self._tables.allocate(size) for name, size in resized.items()}
        self._tables.locate(self._previous_origin, **{n: r.first for n, r in self._ranges.items()})
        self._capacity, self._version = (rows, inputs), 0

    def _keep_previous(self) -> None:
        for name, first, count in self._moved:
            source, target = self._ranges[name], self._ranges[_PREVIOUS[name]]
            self._tables.heap.copy(source.first + first, target.first + first, count)
        self._moved.clear()
        if self._previous_origin != self._uploaded_origin:
            self._previous_origin = self._uploaded_origin
            self._tables.locate(self._previous_origin)
