"""Making flush static bodies, and the pieces of one body, act as one surface.

What catches a sliding or rolling body at a seam is the edge of a face that is buried there. So the
solver gets only a body's exposed faces, as a mesh whose open edges rapier treats as flat. Each
tile stays a body of its own, and keeps its whole shape for rays and events.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import rapier3d as rp

from footlight.core.matrices import Matrix, compose, transform_points
from footlight.core.vectors import Vec3
from footlight.physics.broad_phase import overlapping
from footlight.physics.clipping import TOLERANCE, Piece, exposed, sink_partitions
from footlight.physics.rigid import Rigid, among, native
from footlight.physics.shapes import MAX_REMEMBERED, Fitted, triangle_mesh

if TYPE_CHECKING:
    from footlight.physics.rapier import RapierSpace


class Seams:
    def __init__(self, space: "RapierSpace") -> None:
        self._space = space
        self._stale: dict[Rigid, None] = {}
        self._neighbours: dict[Rigid, list[Rigid]] = {}
        """For each static body, those whose boxes touch its own."""
        self._movers: dict[tuple[int, int], None] = {}
        """The layers that dynamic bodies and characters have had, each with those that it meets."""
        self._porous: set[Rigid] = set()
        self._surfaces: dict[Hashable, rp.SharedShape | None] = {}
        self._pieces: dict[Fitted, tuple[list[Piece], Matrix]] = {}

    def remove(self, body: Rigid) -> None:
        self._detach(body)
        self._stale.pop(body, None)
        self._porous.discard(body)

    def let_through(self, body: Rigid) -> None:
        """Hear that a filter lets things pass a body, which therefore buries nothing."""
        if body in self._neighbours and body not in self._porous:
            self._porous.add(body)
            self._stale |= dict.fromkeys(self._neighbours[body])

    def update(self, changed: Iterable[Rigid], actors: Sequence[Rigid]) -> None:
        """Give new surfaces to the bodies that have changed, and to their neighbours."""
        for body in changed:
            self._detach(body)
            if body.body.type in ("static", "kinematic") or body.surface is not None:
                self._stale[body] = None
            if body.rigid.is_dynamic and body.layers not in self._movers:
                tiles = {tile.layers for tile in self._neighbours}
                if len({_meet(layers, body.layers) for layers in tiles}) > 1:
                    self._stale |= dict.fromkeys(self._neighbours)
                self._movers[body.layers] = None
        if self._stale and self._movers:
            stale = self._find_neighbours(actors)
            self._stale = {}
            for body in stale:
                body.set_surface(self._surface(body))

    def _detach(self, body: Rigid) -> None:
        for other in self._neighbours.pop(body, ()):
            self._neighbours[other].remove(body)
            self._stale[other] = None

    def _find_neighbours(self, actors: Sequence[Rigid]) -> list[Rigid]:
        """Link the static bodies that are new to their places; return all that need a surface."""
        new = {
            body: None
            for body in self._stale
            if body.body.type == "static" and body.body.enabled and body not in self._neighbours
        }
        if new:
            bodies, (static, boxes) = list(new), self._space.sweeper.static_boxes()
            own = boxes[np.searchsorted(static, [body.index for body in bodies])]
            first, second = overlapping(own + np.array([[-TOLERANCE], [TOLERANCE]]), boxes)
            self._neighbours |= {body: [] for body in bodies}
            for i, j in zip(first.tolist(), static[second].tolist(), strict=True):
                one, other = bodies[i], actors[j]
                if other not in new or one.index < other.index:
                    self._neighbours[one].append(other)
                    self._neighbours[other].append(one)
                    self._stale[other] = None
        return list(self._stale)

    def _surface(self, body: Rigid) -> rp.SharedShape | None:
        if body.body.type not in ("static", "kinematic") or not body.fitted.faces:
            return None
        others = [other for other in self._neighbours.get(body, ()) if self._buries(other, body)]
        inverse = body.rigid.position.inverse()
        places = [inverse * other.rigid.position for other in others]
        placed = [
            (other.fitted, tuple(round(x, 4) for x in (*at.translation, *at.rotation.to_tuple())))
            for other, at in zip(others, places, strict=True)
        ]
        key = body.fitted, frozenset(placed)
        if key not in self._surfaces:
            _make_room(self._surfaces)
            self._surfaces[key] = self._make(body.fitted, placed)
        return self._surfaces[key]

    def _buries(self, other: Rigid, body: Rigid) -> bool:
        """Tell whether one body stops everything that would otherwise reach another's face."""
        return (
            bool(other.fitted.faces)
            and other not in self._porous
            and (
                other.layers == body.layers
                or all(_meet(other.layers, it) for it in self._movers if _meet(body.layers, it))
            )
        )

    def _make(
        self, fitted: Fitted, placed: list[tuple[Fitted, tuple[float, ...]]]
    ) -> rp.SharedShape | None:
        own, boxes = self._pieces_of(fitted)
        box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
        others: list[Piece] = []
        for other, pose in placed:
            matrix = compose(pose[:3], np.divide(pose[3:], np.linalg.norm(pose[3:])), (1, 1, 1))
            pieces, boxes = self._pieces_of(other)
            middles = transform_points(matrix, boxes.mean(axis=1))
            halves = (boxes[:, 1] - boxes[:, 0]) / 2 @ np.abs(matrix[:3, :3]).T
            near = ((middles - halves <= box[1]) & (middles + halves >= box[0])).all(axis=1)
            others += (pieces[index].moved(matrix) for index in np.flatnonzero(near))
        triangles = exposed(own, others) if others or len(own) > 1 else None
        if fitted.is_mesh:
            whole = np.concatenate(fitted.faces) if triangles is None else triangles
            sunk = sink_partitions(whole) if len(whole) else None
            triangles = triangles if sunk is None else sunk
        return None if triangles is None else triangle_mesh(triangles - np.array(fitted.center))

    def _pieces_of(self, fitted: Fitted) -> tuple[list[Piece], Matrix]:
        if fitted not in self._pieces:
            _make_room(self._pieces)
            pieces = [Piece(faces) for faces in fitted.faces]
            self._pieces[fitted] = pieces, np.array([piece.box for piece in pieces])
        return self._pieces[fitted]

    def lift_out(self, body: Rigid, tile: Rigid) -> None:
        """Bring a body that was put inside a tile to its surface, which would keep it in."""
        pipeline, middle = self._space.pipeline, body.heart()
        inward = middle + (tile.heart() - middle).normalized() * TOLERANCE
        within = pipeline.project_point(native(inward), True, among([tile.collider_handle]))
        if within is None or not within[1].is_inside:
            return
        if found := pipeline.project_point(native(inward), False, among(tile.solid_handles)):
            way = Vec3(*found[1].point) - inward
            way += way.normalized() * body.fitted.thickness
            position = Vec3(*body.rigid.translation) + way
            body.place([*position, *body.rigid.rotation.to_tuple()], sweep=False)


def _meet(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return bool(one[0] & other[1] and other[0] & one[1])


def _make_room(cache: dict[Any, Any]) -> None:
    if len(cache) >= 4 * MAX_REMEMBERED:
        del cache[next(iter(cache))]
