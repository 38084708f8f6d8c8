"""A static body whose triangles another feature supplies, with a collider for each chunk."""

from typing import TYPE_CHECKING

import numpy as np
import rapier3d as rp

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.dim3.body import RapierBody, as_tuple
from footlight.physics.dim3.shapes import bounding_target, indexed_mesh, primitive
from footlight.scene.colliders import Chunk, Triangles

if TYPE_CHECKING:
    from footlight.physics.dim3.space import RapierSpace

ALL_PAIRS = rp.ActiveCollisionTypes.default_types()
UNFIXED_PAIRS = ALL_PAIRS ^ rp.ActiveCollisionTypes.DYNAMIC_FIXED


class ChunkedBody(RapierBody):
    def __init__(self, row: int, space: "RapierSpace") -> None:
        super().__init__(row, space)
        self.collider.is_enabled = False
        self._chunks: dict[int, rp.ColliderHandle] = {}

    def fit(self, stretch: Matrix) -> None:
        self._stretch = stretch.copy()
        # With no faces, it takes no part in the clipping of seams.
        self.fitted, self.reach = primitive("sphere", np.zeros(3), Vec3()), 0.0
        self._reshaped()

    def box(self) -> tuple[float, ...]:
        boxes = self.space.chunks.by_row[self.row].boxes
        return *boxes[:, 0].min(axis=0), *boxes[:, 1].max(axis=0)

    def ray_target(self) -> tuple[float, ...]:
        low, high = np.reshape(self.box(), (2, 3))
        around = rp.SharedShape.cuboid(*(high - low) / 2)
        pose = self.rigid.position.inverse() * rp.Isometry3(as_tuple((low + high) / 2))
        return bounding_target(around.compute_aabb(pose), Vec3())

    def chunks_changed(self) -> None:
        self.space.sweeper.note(self)

    def set_chunk(self, index: int, chunk: Chunk) -> None:
        space = self.space
        if (old := self._chunks.pop(index, None)) is not None:
            self._extras.remove(old)
            space.remove_collider(old)
            for other in self.touching:
                space.recheck(self, other)
        if isinstance(chunk, Triangles):
            points = np.asarray(chunk.points, float).reshape(-1, 3) @ self._stretch.T
            if shape := indexed_mesh(points, np.asarray(chunk.indices).reshape(-1, 3)):
                self._apply_material(self._add_extra(shape, Vec3()))
                self._chunks[index] = self._extras[-1]
        self.note_change()

    def _add_extra(self, shape: rp.SharedShape, center: Vec3) -> rp.Collider:
        collider = super()._add_extra(shape, center)
        collider.active_events = rp.ActiveEvents.COLLISION_EVENTS
        # Rapier tests a pair if either collider asks for it, so this lets a character opt out.
        collider.active_collision_types = UNFIXED_PAIRS
        return collider

    def pairs_with(self, other: RapierBody) -> list[rp.ContactPair]:
        """Return the contacts of its chunks with another body."""
        owner = self.space.by_collider.get
        return [
            pair
            for pair in self.space.world.narrow_phase.contact_pairs_with(other.collider_handle)
            if pair.has_any_active_contact
            and self in (owner(pair.collider1.index), owner(pair.collider2.index))
        ]
