"""The geometry that a body is fitted to."""

from collections.abc import Container, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from footlight.assets.mesh import MeshData
from footlight.assets.model import Model
from footlight.core.matrices import Matrix, affine_inverse, transform_points
from footlight.physics.components import BodyComponent
from footlight.physics.vehicles.components import Wheel
from footlight.scene.components import CameraComponent
from footlight.scene.world import World

THINNEST = 0.002
"""A flat mesh or a scale of zero still needs a shape with some volume."""


@dataclass(frozen=True, eq=False)
class Geometry:
    """Triangles in a body's own axes, before its scale."""

    points: Matrix
    triangles: NDArray[np.uint32]
    source: object
    """What the entity's mesh names, if the triangles are all its own."""
    pieces: tuple[int, ...] = ()
    """The number of triangles from each of the meshes that it was joined from."""
    skinned: bool = False
    """Whether most of it bends with a skeleton, and so is seldom in the pose that it has here."""
    animated: bool = False
    """Whether it has clips."""

    def split(self, points: Matrix) -> tuple[Matrix, ...]:
        """Return the (n, 3, 3) triangles of each piece, with these in place of its points."""
        return tuple(filter(len, np.split(points[self.triangles], np.cumsum(self.pieces))))

    @cached_property
    def size(self) -> Matrix:
        return np.asarray(np.ptp(self.points, axis=0))

    @cached_property
    def center(self) -> Matrix:
        return np.asarray(self.points.min(axis=0) + self.size / 2)


UNIT_CUBE = Geometry(
    np.mgrid[-0.5:1, -0.5:1, -0.5:1].reshape(3, -1).T, np.empty((0, 3), np.uint32), "builtin:cube"
)


def model_geometry(model: Model, source: object = None) -> Geometry:
    pieces: list[Geometry] = []
    for part in model.parts:
        run = part.triangles or range(len(part.mesh.triangles))
        if part.mesh.primitive == "triangles":
            used, triangles = np.unique(part.mesh.triangles[run], return_inverse=True)
            points, corners = (
                model.rest_positions(part)[used],
                triangles.reshape(-1, 3).astype(np.uint32),
            )
            moves = part.skin is not None, bool(model.skeleton.clips)
            pieces.append(Geometry(points, corners, None, (len(corners),), *moves))
    return _joined(pieces, source)


def _joined(pieces: list[Geometry], source: object) -> Geometry:
    starts = np.cumsum([0, *(len(piece.points) for piece in pieces)])
    if not starts[-1]:
        return UNIT_CUBE
    triangles = np.concatenate([p.triangles + n for p, n in zip(pieces, starts, strict=False)])
    return Geometry(
        np.concatenate([piece.points for piece in pieces]),
        triangles.astype(np.uint32),
        source,
        tuple(count for piece in pieces for count in piece.pieces),
        2 * sum(len(piece.triangles) for piece in pieces if piece.skinned) > len(triangles),
        any(piece.animated for piece in pieces),
    )


@lru_cache(256)
def _box_geometry(low: tuple[float, ...], high: tuple[float, ...]) -> Geometry | None:
    """Return None if it has no area. A flat sprite is taken to be as deep as it is wide."""
    if not (size := np.subtract(high, low))[:2].all():
        return None
    points = UNIT_CUBE.points * (*size[:2], size[2] or size[0]) + np.add(low, high) / 2
    return Geometry(points, UNIT_CUBE.triangles, UNIT_CUBE.source)


class Fitter:
    """Finds each body's geometry. Bodies with one renderable share it."""

    def __init__(self, world: World, bodies: Container[int]) -> None:
        self._world, self._bodies = world, bodies
        self._by_renderable: dict[int, tuple[Hashable, Geometry]] = {}

    def geometry(self, row: int) -> Geometry:
        """Return the entity's mesh or sprite, or else the meshes of its bodiless descendants."""
        world = self._world
        if world.store.renderable(row):
            return self._of_renderable(row)
        box = world.render.extents.get(row)
        if box is not None and (geometry := _box_geometry(*map(tuple, box.tolist()))):
            return geometry
        if not world.store.has_children(row):
            return UNIT_CUBE
        pieces: list[Geometry] = []
        inverse = affine_inverse(world.matrix(row))
        for member in self._members(row):
            own = self._of_renderable(member)
            points = transform_points(inverse @ world.matrix(member), own.points)
            pieces.append(
                Geometry(points, own.triangles, None, own.pieces, own.skinned, own.animated)
            )
        return _joined(pieces, None)

    def is_empty(self, row: int, body: BodyComponent) -> bool:
        """Tell whether a body's only shape would come from a `MeshData` that has no triangles."""
        renderable = self._world.renderables.by_id.get(self._world.store.renderable(row))
        source = renderable and renderable.source
        if not isinstance(source, MeshData) or len(source.triangles):
            return False
        return not any(getattr(body, key, None) for key in ("size", "shapes", "points"))

    def has_used(self, renderable: int) -> bool:
        """Tell whether any body has been fitted to a renderable."""
        return renderable in self._by_renderable

    def owner(self, row: int) -> int:
        """Return the body whose geometry the entity's mesh may be part of, or 0."""
        store, start = self._world.store, row
        while row and row not in self._bodies:
            row = store.parent(row)
        return row if row == start or (row and not store.renderable(row)) else 0

    def _members(self, row: int) -> Iterator[int]:
        store, waiting = self._world.store, self._world.store.children(row)
        cameras = self._world.table(CameraComponent).rows  # A camera's children are only visual.
        wheels = self._world.table(Wheel).rows
        while waiting:
            member = waiting.pop()
            if member not in self._bodies and member not in cameras and member not in wheels:
                waiting += store.children(member)
                if store.renderable(member):
                    yield member

    def _of_renderable(self, row: int) -> Geometry:
        renderable = self._world.renderable(row)
        assert renderable is not None
        model = renderable.model
        state = model, *[part.mesh.version for part in model.parts]
        known = self._by_renderable.get(renderable.id)
        if known is None or known[0] != state:
            known = self._by_renderable[renderable.id] = (
                state,
                model_geometry(model, renderable.source),
            )
        return known[1]
