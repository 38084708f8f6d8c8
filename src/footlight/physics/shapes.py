"""Rapier shapes for bodies."""

from collections.abc import Hashable

import numpy as np
from rapier3d import MeshConversionError, SharedShape, TriMeshFlags

from footlight.core.matrices import Matrix, compose
from footlight.core.vectors import Quat
from footlight.physics.components import Body, Shape
from footlight.physics.fitting import THINNEST, Geometry

MAX_REMEMBERED = 256
LARGEST = 1e6
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
_BUILT_IN = {
    "builtin:cube": "box",
    "builtin:sphere": "sphere",
    "builtin:capsule": "capsule",
    "builtin:cylinder": "cylinder",
}
_CLEANED = TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags.DELETE_DEGENERATE_TRIANGLES

Placed = tuple[SharedShape, tuple[float, ...]]
"""A shape, and where its centre is in the body."""


def box_of(body: Body, geometry: Geometry) -> tuple[Matrix, Matrix]:
    """Return the size and centre of the box around a body's shape, before its scale."""
    size = geometry.size if body.size is None else np.abs(body.size)
    return size, geometry.center if body.center is None else np.array(body.center)


def primitive(kind: str, size: Matrix) -> SharedShape:
    x, y, z = (np.clip(size, THINNEST, LARGEST) / 2).tolist()
    if kind == "box":
        return SharedShape.cuboid(x, y, z)
    if kind == "cylinder":
        return SharedShape.cylinder(y, max(x, z))
    if kind == "capsule" and y > max(x, z):
        return SharedShape.capsule_y(y - max(x, z), max(x, z))
    return SharedShape.ball(max(x, y, z))


class Shapes:
    """Makes shapes, and shares one among the bodies that are alike."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Placed] = {}

    def of(self, body: Body, geometry: Geometry, stretch: Matrix) -> Placed:
        scale = (stretch.round(5) + 0.0).tobytes()
        key = geometry, scale, body.type, body.shape, body.size, body.center, body.shapes
        if key not in self._made:
            if len(self._made) == MAX_REMEMBERED:
                del self._made[next(iter(self._made))]
            self._made[key] = _make(body, geometry, np.clip(stretch, -LARGEST, LARGEST))
        return self._made[key]


def _make(body: Body, geometry: Geometry, stretch: Matrix) -> Placed:
    if body.shapes:
        return SharedShape.compound([_piece(shape, stretch) for shape in body.shapes]), (0, 0, 0)
    size, center = box_of(body, geometry)
    scaled, place = size * np.linalg.norm(stretch, axis=0), tuple((stretch @ center).tolist())
    kind = _automatic(body, geometry, stretch) if body.shape == "auto" else body.shape
    if kind in ("mesh", "hull"):
        ratio = size / np.where(geometry.size > 0, geometry.size, 1)
        points = (geometry.points - geometry.center) * ratio @ stretch.T
        points = np.clip(points, -LARGEST, LARGEST).astype(np.float32, order="C")
        try:
            if kind == "mesh" and body.type != "dynamic" and _has_area(points, geometry):
                return SharedShape.trimesh(points, geometry.triangles, _CLEANED), place
            if np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[-1] > THINNEST:
                return SharedShape.convex_hull(points), place
        except MeshConversionError:
            pass  # What has no volume gets a thin box.
        kind = "box"
    return primitive(kind, scaled), place


def _has_area(points: Matrix, geometry: Geometry) -> bool:
    a, b, c = points[geometry.triangles].transpose(1, 0, 2)
    return bool(np.cross(b - a, c - a).any())


def _automatic(body: Body, geometry: Geometry, stretch: Matrix) -> str:
    """Return the simplest kind of shape that is true to the mesh."""
    kind = _BUILT_IN.get(geometry.source) if isinstance(geometry.source, str) else None
    if body.size is not None:
        return kind or "box"
    x, _, z = scale = np.abs(stretch.diagonal())
    close = 1e-3 * scale.max()
    round_, even = abs(x - z) <= close, np.ptp(scale) <= close
    square = (np.abs(stretch) - np.diag(scale)).max() <= close
    if kind and square and {"box": True, "cylinder": round_}.get(kind, even):
        return kind
    return "mesh" if body.type in ("static", "kinematic") and not kind else "hull"


def _piece(shape: Shape, stretch: Matrix) -> tuple[tuple[Matrix, Quat], SharedShape]:
    turn = Quat.from_euler(*shape.rotation)
    scale = np.linalg.norm(stretch @ compose(0, turn, (1, 1, 1))[:3, :3], axis=0)
    return (stretch @ shape.center, turn), primitive(shape.shape, scale * np.abs(shape.size))
