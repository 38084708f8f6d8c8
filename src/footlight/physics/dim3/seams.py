"""Making flush static bodies, and the pieces of one body, act as one surface.

What catches a sliding or rolling body at a seam is the edge of a face that is buried there. So the
solver gets only a body's exposed faces, as a mesh whose open edges rapier treats as flat. Each
tile stays a body of its own, and keeps its whole shape for rays and events.

Clipping a tile takes milliseconds, so in a large level it waits until a moving body comes near.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, ref

import numpy as np
import rapier3d as rp
from numpy.typing import NDArray

from footlight.core.matrices import Matrix, compose
from footlight.physics.broad_phase import Indices
from footlight.physics.chunks import transform_boxes
from footlight.physics.columns import Columns
from footlight.physics.dim3.body import RapierBody, as_tuple, as_vec3, only_colliders
from footlight.physics.dim3.clipping import (
    MAX_FACES,
    TOLERANCE,
    ClipMesh,
    exposed,
    may_bury,
    sink_partitions,
)
from footlight.physics.dim3.impacts import CONTACT_DISTANCE
from footlight.physics.dim3.shapes import CACHE_SIZE, FittedShape, triangle_mesh
from footlight.physics.layers import layers_collide
from footlight.physics.space import STATIC

if TYPE_CHECKING:
    from footlight.physics.dim3.space import RapierSpace


EAGER = 32
"""So few tiles are clipped at once, to save looking for bodies near them in every step."""
LARGE = 2000
"""A body of more triangles is clipped as it loads, since that would be a long pause in play."""
LOOKAHEAD = 0.25
"""Tiles are clipped so far around a moving body, as a share of its width."""
_SLACK = np.array([[-1.0], [1.0]])

Pose = tuple[float, ...]


class _Pieces:
    """What is known of one shape's faces."""

    def __init__(self, faces: Sequence[Matrix]) -> None:
        self.meshes = [ClipMesh(triangles) for triangles in faces]
        self.boxes = np.array([mesh.box for mesh in self.meshes])
        self.box = np.array([self.boxes[:, 0].min(axis=0), self.boxes[:, 1].max(axis=0)])
        self.unaffected: WeakKeyDictionary[FittedShape, set[Pose]] = WeakKeyDictionary()
        """Other shapes, each with the places at which it buries nothing of this one."""

    @cached_property
    def planes(self) -> Matrix | None:
        """Its distinct planes, if they are few."""
        if sum(len(mesh.triangles) for mesh in self.meshes) > MAX_FACES:
            return None
        return np.concatenate([mesh.planes[mesh.sides] for mesh in self.meshes])

    @cached_property
    def sunk(self) -> Matrix | None:
        return sink_partitions(np.concatenate([mesh.triangles for mesh in self.meshes]))


class Seams:
    def __init__(self, space: "RapierSpace", columns: Columns) -> None:
        self._space, self._columns = space, columns
        columns.declare(clipped=bool, explored=(float, (2, 3)))
        """A static body is `clipped` if its surface is up to date. All those that reach into a
        moving body's `explored` box are."""
        self._pending: dict[RapierBody, None] = {}
        """The static bodies that are not clipped."""
        self._due: dict[RapierBody, None] = {}
        """The bodies whose surfaces cannot wait."""
        self._movers: dict[tuple[int, int], None] = {}
        """The layers that dynamic bodies and characters have had, each with its mask."""
        self._tile_layers: set[tuple[int, int]] = set()
        self.passed: set[RapierBody] = set()
        """The bodies of the pairs that a contact filter has let through in this step."""
        self._passable: set[RapierBody] = set()
        """Those of the last step. They bury nothing."""
        self._surfaces: dict[Hashable, rp.SharedShape | None] = {}
        self._pieces: WeakKeyDictionary[FittedShape, _Pieces] = WeakKeyDictionary()

    def remove(self, body: RapierBody) -> None:
        self._pending.pop(body, None)
        self._due.pop(body, None)
        self._passable.discard(body)
        self.passed.discard(body)

    def update(self, changed: Iterable[RapierBody], bodies: Sequence[RapierBody]) -> None:
        """Bring up to date the surfaces that the coming step may need."""
        sweeper, clipped = self._space.sweeper, self._columns["clipped"]
        for body in changed:
            self._invalidate(body)
            if body.rigid.is_dynamic and body.layers not in self._movers:
                self._movers[body.layers] = None
                if len({layers_collide(layers, body.layers) for layers in self._tile_layers}) > 1:
                    self._columns["explored"][:] = 0
                    for index in np.flatnonzero(clipped).tolist():
                        self._invalidate(bodies[index])
        for body in self.passed ^ self._passable:
            sweeper.note_altered(body.index)
        self._passable, self.passed = self.passed, set()
        if sweeper.altered:
            boxes, sweeper.altered = np.array(sweeper.altered) + _SLACK * TOLERANCE, []
            altered, touched = sweeper.statics_touching(boxes, clipped)
            for index, near in _grouped(touched, altered):
                if self._at_edges(bodies[index], boxes[near]).any():
                    self._invalidate(bodies[index])
            self._columns["explored"][:] = 0
        if not self._movers:
            return
        if len(self._pending) <= EAGER:
            self._due |= self._pending
        else:
            self._due |= dict.fromkeys(map(bodies.__getitem__, self._explore()))
        if self._due:
            due, self._due = list(self._due), {}
            self._clip(due, bodies)

    def _invalidate(self, body: RapierBody) -> None:
        self._columns.storage["clipped"][body.index] = False
        if body.kind == STATIC:
            self._pending[body] = None
            self._tile_layers.add(body.layers)
        else:
            self._pending.pop(body, None)
        # Rays and sweeps would find the holes in an old surface.
        large = body in self._pending and sum(map(len, body.fitted.faces)) > LARGE
        if large or body.surface is not None or body.component.type == "kinematic":
            self._due[body] = None

    @np.errstate(all="ignore")
    def _explore(self) -> list[int]:
        """Return the tiles that are not clipped, and that a moving body has come near."""
        sweeper, explored = self._space.sweeper, self._columns["explored"]
        movers = sweeper.dynamic
        boxes = sweeper.bounds(movers) + _SLACK * 2 * CONTACT_DISTANCE
        excess = (boxes - explored.take(movers, 0)) * _SLACK
        if not (excess > 0).any():
            return []
        # Those that are half way out go too, so that most steps of a crowd end above.
        soon = excess > -LOOKAHEAD / 2 * (boxes[:, 1:] - boxes[:, :1])
        left = np.flatnonzero(soon.any(axis=(1, 2)))
        boxes = boxes.take(left, 0)
        boxes += _SLACK * LOOKAHEAD * (boxes[:, 1:] - boxes[:, :1])
        explored[movers.take(left)] = boxes
        return sorted(set(sweeper.statics_touching(boxes, ~self._columns["clipped"])[1].tolist()))

    def _clip(self, due: list[RapierBody], bodies: Sequence[RapierBody]) -> None:
        sweeper, tiles = self._space.sweeper, [body for body in due if body in self._pending]
        neighbours: dict[RapierBody, list[RapierBody]] = {body: [] for body in due}
        if indices := [tile.index for tile in tiles]:
            self._columns["clipped"][indices] = True
            pairs = sweeper.statics_touching(sweeper.static_boxes(indices) + _SLACK * TOLERANCE)
            for number, near in _grouped(*pairs):
                tile, boxes = tiles[number], sweeper.static_boxes(near) + _SLACK * TOLERANCE
                beside = map(bodies.__getitem__, near[self._at_edges(tile, boxes)].tolist())
                neighbours[tile] = [
                    it for it in beside if it is not tile and self._buries(it, tile)
                ]
        for body, others in neighbours.items():
            self._pending.pop(body, None)
            body.set_surface(self._surface(body, others))

    def _at_edges(self, body: RapierBody, boxes: Matrix) -> NDArray[np.bool_]:
        """Tell which boxes of the world may reach an edge of a body.

        What only stands on one face, as a house does on the ground, makes no seam in that body.
        """
        planes = self._pieces_of(body.fitted).planes if body.fitted.faces else None
        if planes is None:
            return np.ones(len(boxes), bool)
        rigid = body.rigid
        normals = planes[:, :3] @ _basis(rigid.rotation.to_tuple()).T
        middles = (boxes[:, 0] + boxes[:, 1]) / 2 - rigid.translation.to_tuple()
        reaches = (boxes[:, 1] - boxes[:, 0]) / 2 @ np.abs(normals.T) + 2 * TOLERANCE
        return np.asarray((np.abs(middles @ normals.T - planes[:, 3]) <= reaches).sum(axis=1) > 1)

    def _surface(self, body: RapierBody, others: list[RapierBody]) -> rp.SharedShape | None:
        if body.component.type not in ("static", "kinematic") or not body.fitted.faces:
            return None
        inverse = body.rigid.position.inverse()
        places = [inverse * other.rigid.position for other in others]
        placed = [
            (other.fitted, tuple(round(x, 4) for x in (*at.translation, *at.rotation.to_tuple())))
            for other, at in zip(others, places, strict=True)
        ]
        # Weakly, or every version of a mesh that is being edited would stay in memory.
        key = ref(body.fitted), frozenset((ref(other), pose) for other, pose in placed)
        if key not in self._surfaces:
            if len(self._surfaces) >= 4 * CACHE_SIZE:
                del self._surfaces[next(iter(self._surfaces))]
            self._surfaces[key] = self._make(body.fitted, placed)
        return self._surfaces[key]

    def _buries(self, other: RapierBody, body: RapierBody) -> bool:
        """Tell whether one body stops everything that would otherwise reach another's face."""
        return (
            bool(other.fitted.faces)
            and other not in self._passable
            and (
                other.layers == body.layers
                or all(
                    layers_collide(other.layers, it)
                    for it in self._movers
                    if layers_collide(body.layers, it)
                )
            )
        )

    def _make(
        self, fitted: FittedShape, placed: list[tuple[FittedShape, Pose]]
    ) -> rp.SharedShape | None:
        own = self._pieces_of(fitted)
        others = [piece for other, pose in placed for piece in self._beside(fitted, other, pose)]
        triangles = exposed(own.meshes, others) if others or len(own.meshes) > 1 else None
        if fitted.is_mesh and triangles is None:
            triangles = own.sunk
        elif fitted.is_mesh and triangles is not None and len(triangles):
            triangles = triangles if (sunk := sink_partitions(triangles)) is None else sunk
        return None if triangles is None else triangle_mesh(triangles - np.array(fitted.center))

    def _beside(self, fitted: FittedShape, other: FittedShape, pose: Pose) -> list[ClipMesh]:
        """Return the pieces of a neighbour that may bury some of a shape, in that shape's axes."""
        own, theirs = self._pieces_of(fitted), self._pieces_of(other)
        if pose in own.unaffected.get(other, ()):
            return []
        matrix = compose(pose[:3], np.divide(pose[3:], np.linalg.norm(pose[3:])), (1, 1, 1))
        boxes = transform_boxes(matrix, theirs.boxes)
        near = np.flatnonzero(((boxes[:, 0] <= own.box[1]) & (boxes[:, 1] >= own.box[0])).all(1))
        found = [piece for i in near if (piece := theirs.meshes[i].moved(matrix, own.box))]
        # When a chunk of a world changes, its neighbours need not test each other again.
        chunk = len(own.meshes) == 1 and (fitted.is_mesh or other.is_mesh)
        if chunk and not any(may_bury(piece, own.meshes[0]) for piece in found):
            own.unaffected.setdefault(other, set()).add(pose)
            return []
        return found

    def _pieces_of(self, fitted: FittedShape) -> _Pieces:
        if fitted not in self._pieces:
            self._pieces[fitted] = _Pieces(fitted.faces)
        return self._pieces[fitted]

    def lift_out(self, body: RapierBody, tile: RapierBody) -> None:
        """Bring a body that was put inside a tile to its surface, which would keep it in."""
        pipeline, middle = self._space.pipeline, body.inner_point()
        inward = middle + (tile.inner_point() - middle).normalized() * TOLERANCE
        # Without a greatest distance, the filter would be asked about most of the level.
        whole, surface = only_colliders([tile.collider_handle]), only_colliders(tile.solid_handles)
        depth = 2 * tile.reach if tile.fitted.is_mesh else TOLERANCE
        within = pipeline.project_point(as_tuple(inward), True, whole, depth)
        if within is None or not within[1].is_inside:
            return
        if found := pipeline.project_point(as_tuple(inward), False, surface, 2 * tile.reach):
            way = as_vec3(found[1].point) - inward
            way += way.normalized() * body.fitted.thickness
            position = as_vec3(body.rigid.translation) + way
            body.place((*position, *body.rigid.rotation.to_tuple()), sweep=False)


def _grouped(keys: Indices, values: Indices) -> Iterator[tuple[int, Indices]]:
    """Yield each key with its values, both in ascending order."""
    order = np.lexsort((values, keys))
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(values[order], starts[1:]), strict=False)


@lru_cache(maxsize=64)
def _basis(rotation: Pose) -> Matrix:
    return compose((0, 0, 0), rotation, (1, 1, 1))[:3, :3]
