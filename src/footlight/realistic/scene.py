"""A world as rays see it: the top level of the hierarchy, over the parts of its entities."""

import numpy as np

from footlight.core._native import build_bvh, place_instances, refit_bvh
from footlight.core.vectors import Vec3
from footlight.gpu.buffers import Heap
from footlight.realistic.meshes import LEAF_SIZE
from footlight.realistic.parts import PartTable
from footlight.render.geometry import GeometryRenderer
from footlight.render.sources import TEXEL_BYTES
from footlight.render.tables import TableRange
from footlight.scene.world import World

MAX_INSTANCES = 16_384
"""Of more parts than this, rays meet those that look largest from the camera."""
MAX_EMITTERS = 32
INSTANCE_TEXELS = 6
EMISSION, CENTRE, RADIUS = 19, slice(20, 23), 23
"""Among the floats of `Instance` in native/traced.c."""
RESELECT_DISTANCE = 2.0
"""How far the camera goes before it chooses again among too many parts or emitters."""
_IN_ORDER = np.arange(MAX_INSTANCES, dtype=np.int32).tobytes()


class TracedScene:
    def __init__(self, world: World, geometry: GeometryRenderer, heap: Heap) -> None:
        self.world, self._geometry, self._heap = world, geometry, heap
        self.parts = PartTable(world.renderables, geometry, heap)
        self.version = 0
        """Grows whenever anything that is drawn may have changed."""
        self.texels = -1, 0, 0, 0
        """Those of the nodes, the instances and the emitters, and the count of emitters."""
        self._instances = np.zeros((MAX_INSTANCES, 4 * INSTANCE_TEXELS), np.float32)
        self._boxes = np.zeros((MAX_INSTANCES, 6), np.float32)
        self._nodes, self._count, self._built_area = bytearray(), 0, 0.0
        self._range: TableRange | None = None
        self._store_version, self._frame, self._updates = 0, -1, 0
        self._eye, self._depends_on_eye = Vec3(), False

    def update(self, eye: Vec3) -> None:
        """Take up what has changed. `eye` is relative to the origin."""
        store, poses = self.world.store, self.world.render.poses
        self._store_version, changes = store.changes(self._store_version)
        posed = bool(poses) and self._frame != self.world.runtime.frame
        strayed = self._depends_on_eye and eye.distance(self._eye) > RESELECT_DISTANCE
        updates, self._updates = self._updates, self._geometry.passes.textures.updates
        if not (self.parts.update() or changes or posed or strayed or updates != self._updates):
            return
        self.parts.images.take_changes()
        self.version, self._frame, self._eye = self.version + 1, self.world.runtime.frame, eye
        parts, palette = self.parts, self._geometry.meshes.palette.rows
        count = place_instances(
            store, parts.starts, parts.records, palette, eye, self._instances, self._boxes
        )
        self._depends_on_eye, self.texels = count == MAX_INSTANCES, (-1, 0, 0, 0)
        if count:
            self._fit(count)
            self._upload()

    def _fit(self, count: int) -> None:
        """Refit the tree while that leaves it nearly as good as a new one."""
        boxes, order = self._boxes[:count], _IN_ORDER[: 4 * count]
        if count != self._count or refit_bvh(self._nodes, order, boxes) > 1.5 * self._built_area:
            nodes, sorted_order = build_bvh(boxes, 1)
            self._nodes, self._count = bytearray(nodes), count
            # Leaves name their instances directly, which then need no sorting in each frame.
            children = np.frombuffer(self._nodes, np.int32)[3::8]
            leaves = children < 0
            firsts = np.frombuffer(sorted_order, np.int32)[~children[leaves] // LEAF_SIZE]
            children[leaves] = ~(firsts * LEAF_SIZE)
            self._built_area = refit_bvh(self._nodes, order, boxes)

    def _upload(self) -> None:
        instances = self._instances[: self._count]
        emitters = instances[:, EMISSION].nonzero()[0]
        if len(emitters) > MAX_EMITTERS:
            glowing = instances[emitters]
            squared = np.square(glowing[:, CENTRE] - np.array(self._eye, np.float32)).sum(axis=1)
            importance = glowing[:, EMISSION] / (1 + squared / np.square(glowing[:, RADIUS]))
            left_out = importance.argsort(kind="stable")[:-MAX_EMITTERS]
            instances[emitters[left_out], EMISSION] = 0
            emitters, self._depends_on_eye = np.delete(emitters, left_out), True
        listed = emitters.astype(np.int32).tobytes().ljust(4 * MAX_EMITTERS, b"\0")
        data = b"".join((self._nodes, instances.data, listed))
        if self._range is None or self._range.count * TEXEL_BYTES < len(data):
            self._range = TableRange(self._heap, len(data) * 3 // 2 // TEXEL_BYTES)
        self._heap.write(first := self._range.first, data)
        start = first + len(self._nodes) // TEXEL_BYTES
        self.texels = first, start, start + INSTANCE_TEXELS * len(instances), len(emitters)
