"""Rapier shapes for bodies."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any
from weakref import ref

import numpy as np
from numpy.typing import NDArray
from rapier3d import (
    Aabb,
    Cuboid,
    Isometry3,
    MeshConversionError,
    ShapeType,
    SharedShape,
    TriMeshFlags,
)

from footlight.assets.shapes import TUBE_RADIUS
from footlight.core.matrices import Matrix, compose
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body, Shape
from footlight.physics.dim3.concavity import hull_error
from footlight.physics.fitting import THINNEST, Geometry

CACHE_SIZE = 256
LARGEST = 1e6
DETAILED = 300
"""With so many triangles, a mesh costs tens of times a hull when something overlaps it."""
MAX_HULLS = 32
MAX_HULL_POINTS = 512
"""A contact costs in proportion to a hull's points. So many give a ball to 1% of its radius."""
RIM = 0.1
"""A sharp rim catches on the triangles of a flat mesh. This share of a cylinder is rounded."""
MARGIN = 0.025
"""How far a core lies below the surface: more than a resting body sinks, unless it is thin."""
_BUILT_IN = {
    "builtin:cube": "box",
    "builtin:sphere": "sphere",
    "builtin:capsule": "capsule",
    "builtin:cylinder": "cylinder",
    "builtin:cone": "hull",
}
_RING = tuple(
    Shape(
        "capsule",
        Vec3(2 * TUBE_RADIUS, 2 * TUBE_RADIUS + 0.14, 2 * TUBE_RADIUS),
        Quat.from_euler(0, turn, 0) * Vec3(0.495 - TUBE_RADIUS, 0, 0),
        Vec3(90, turn, 0),
    )
    for turn in np.arange(0, 360, 22.5).tolist()
)
"""A dynamic torus, whose hull would fill its hole."""
_CORNERS, _TRIANGLES = Cuboid((1, 1, 1)).to_trimesh()
_CUBE = np.asarray(_CORNERS, float)[_TRIANGLES]
_CLEANED = TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags.DELETE_DEGENERATE_TRIANGLES


@dataclass(frozen=True, eq=False)
class FittedShape:
    """A body's shape, with the dimensions and the smaller shapes that sweeping it needs."""

    shape: SharedShape
    center: Vec3
    """Where the shape's origin is in the body."""
    radius: float
    """Of a sphere around the shape, about its origin."""
    thickness: float
    """The radius of a sphere within it."""
    core: SharedShape
    """The shape without its margin."""
    inner_center: Vec3
    faces: tuple[Matrix, ...] = ()
    """The triangles of each of its pieces that has flat faces, in the body's axes."""
    rest: SharedShape | None = None
    """Its round pieces, if it is a compound."""
    mass_shape: SharedShape | None = None
    """What gives its mass and inertia, if not `shape`: rapier leaves out a rounded rim."""

    @cached_property
    def is_mesh(self) -> bool:
        return self.shape.shape_type == ShapeType.TRIMESH

    @property
    def is_hull(self) -> bool:
        return self.shape.shape_type == ShapeType.CONVEX_POLYHEDRON

    @cached_property
    def coarse(self) -> SharedShape:
        """The hulls of 16 patches of its faces, split at the median as in a k-d tree."""
        patches = [np.concatenate(self.faces) - np.array(self.center)]
        for _ in range(4):
            patches = [half for patch in patches for half in _halves(patch)]
        # A flat patch needs some thickness to have a hull.
        skin = np.vstack([np.zeros(3), np.eye(3)]) * max(THINNEST, 1e-3 * self.radius)
        clouds = (_extremes(patch.reshape(-1, 3), 48)[:, None] + skin for patch in patches)
        return _union(cloud.reshape(-1, 3).astype(np.float32) for cloud in clouds)

    @cached_property
    def ray_target(self) -> tuple[float, ...]:
        return ray_target(self.shape, self.center)

    @property
    def margin(self) -> float:
        return _margin(self.thickness)

    @property
    def inner_sphere(self) -> SharedShape:
        """A ball within the core."""
        return SharedShape.ball(self.thickness - self.margin)


def ray_target(shape: SharedShape, center: Vec3) -> tuple[float, ...]:
    """Return a shape's number in bvh.h, and the centre and half sides of a box around it."""
    box, exact = shape.compute_aabb(Isometry3.identity()), (ShapeType.CUBOID, ShapeType.BALL)
    if shape.shape_type in exact:
        return 1 + exact.index(shape.shape_type), *center, *box.maxs
    return bounding_target(box, center)


def bounding_target(box: Aabb, center: Vec3) -> tuple[float, ...]:
    """Return the `ray_target` of a shape that only rapier can cast at."""
    low, high = Vec3(*box.mins), Vec3(*box.maxs)
    half = (high - low) / 2
    skin = 2 * THINNEST + 0.003 * half.length()  # A mesh's `coarse` shape is a little larger.
    return 0, *(center + low + half), *(side + skin for side in half)


def _halves(triangles: Matrix) -> list[Matrix]:
    middles = triangles.mean(axis=1)
    order = middles[:, np.ptp(middles, axis=0).argmax()].argsort(kind="stable")
    return np.array_split(triangles[order], 2)


def _extremes(points: Matrix, count: int) -> Matrix:
    """Return the points that lie furthest along the axes and along so many other directions."""
    if len(points) <= 2 * count:
        return points
    # A Fibonacci spiral spreads them evenly.
    y, turns = np.linspace(-1, 1, count), np.arange(count) * math.pi * (3 - math.sqrt(5))
    spiral = np.column_stack(
        [np.cos(turns) * np.sqrt(1 - y**2), y, np.sin(turns) * np.sqrt(1 - y**2)]
    )
    directions = np.vstack([spiral, np.eye(3), -np.eye(3)]) / (np.ptp(points, axis=0) + THINNEST)
    return points.take(np.unique([(points @ direction).argmax() for direction in directions]), 0)


def _convex_hull(points: Matrix) -> SharedShape:
    shape = SharedShape.convex_hull(points)
    polyhedron = shape.as_convex_polyhedron()
    assert polyhedron is not None
    corners: Matrix = np.asarray(polyhedron.points, points.dtype)
    fewer = _extremes(corners, MAX_HULL_POINTS)
    return shape if fewer is corners else SharedShape.convex_hull(fewer)


def _union(clouds: Iterable[Matrix]) -> SharedShape:
    return SharedShape.compound([(Isometry3.identity(), _convex_hull(cloud)) for cloud in clouds])


def _margin(thickness: float) -> float:
    return min(0.4 * thickness, MARGIN)


def box_of(component: Body, geometry: Geometry) -> tuple[Matrix, Matrix]:
    """Return the size and centre of the box around a body's shape, before its scale."""
    size = geometry.size if component.size is None else np.abs(component.size)
    if component.center is not None:
        return size, np.array(component.center)
    # What the children of a body with a size of its own carry is no part of its shape.
    own = component.size is None or geometry.source is not None
    return size, geometry.center if own else np.zeros(3)


def character_cylinder(
    component: Body, geometry: Geometry, stretch: Matrix
) -> tuple[float, float, Vec3]:
    """Return a character's radius and height, and where its middle is in the body."""
    size, center = box_of(component, geometry)
    scale = np.linalg.norm(stretch, axis=0)
    width, height, depth = np.clip(size * scale, 10 * THINNEST, LARGEST).tolist()
    given = component.center is not None
    middle = Vec3(*(stretch @ center)) if given else Vec3(0, center[1] * scale[1], 0)
    # Outstretched arms and tails should not make it wide.
    return min(width, depth) / 2, height, middle


def primitive(
    kind: str, size: Iterable[float], center: Vec3, *, rolls: bool = False
) -> FittedShape:
    x, y, z = (min(max(float(side), THINNEST), LARGEST) / 2 for side in size)
    across = max(x, z)
    if kind == "box":
        radius, thickness = math.hypot(x, y, z), min(x, y, z)
    elif kind == "cylinder":
        radius, thickness = math.hypot(y, across), min(y, across)
    elif kind == "capsule" and y > across:
        radius, thickness = y, across
    else:
        kind, radius, thickness = "sphere", max(x, y, z), max(x, y, z)

    def shape(inset: float) -> SharedShape:
        if kind == "box":
            return SharedShape.cuboid(x - inset, y - inset, z - inset)
        if kind == "cylinder" and rolls:
            rim = RIM * thickness
            return SharedShape.round_cylinder(y - inset - rim, across - inset - rim, rim)
        if kind == "cylinder":
            return SharedShape.cylinder(y - inset, across - inset)
        if kind == "capsule":
            return SharedShape.capsule_y(y - across, across - inset)
        return SharedShape.ball(radius - inset)

    faces = (_CUBE * (x, y, z) + np.array(center),) if kind == "box" else ()
    sharp = SharedShape.cylinder(y, across) if kind == "cylinder" and rolls else None
    core = shape(_margin(thickness))
    return FittedShape(shape(0), center, radius, thickness, core, center, faces, mass_shape=sharp)


def _hull(points: Matrix, center: Vec3) -> FittedShape:
    shape = _convex_hull(points)
    polyhedron = shape.as_convex_polyhedron()
    assert polyhedron is not None
    middle = np.array([*shape.mass_properties(1.0).local_com])
    corners = np.asarray(polyhedron.points) - middle
    a, b, c = corners[np.asarray(polyhedron.indices)].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    finite = areas > 1e-4 * areas.max()
    depths = np.abs(np.einsum("ij,ij->i", normals, a))[finite] / areas[finite]
    thickness = max(float(depths.min()), THINNEST / 2)
    # Each of its principal axes shrinks by the margin, so that a long hull keeps its length.
    axes = np.linalg.svd(corners, full_matrices=False)[2]
    along = corners @ axes.T
    reach = np.maximum(np.minimum(along.max(axis=0), -along.min(axis=0)), thickness)
    inner = (along * (1 - _margin(thickness) / reach)) @ axes + middle
    core = SharedShape.convex_hull(inner.astype(np.float32, order="C"))
    radius = float(np.linalg.norm(points, axis=1).max())
    inner_point = center + Vec3(*middle)
    faces = np.stack([a, b, c], axis=1) + np.array(inner_point)
    return FittedShape(shape, center, radius, thickness, core, inner_point, (faces,))


def _mesh(points: Matrix, geometry: Geometry, center: Vec3) -> FittedShape:
    shape = SharedShape.trimesh(points, geometry.triangles, _CLEANED)
    radius = float(np.linalg.norm(points, axis=1).max())
    faces = geometry.split(points + np.array(center))
    return FittedShape(shape, center, radius, THINNEST, shape, center, faces)


def _hulls(points: Matrix, geometry: Geometry, center: Vec3) -> FittedShape:
    shape = _union(piece.reshape(-1, 3) for piece in geometry.split(points))
    radius = float(np.linalg.norm(points, axis=1).max())
    return FittedShape(shape, center, radius, THINNEST, shape, center)


def _suits_hulls(geometry: Geometry) -> bool:
    """Tell whether a model is too detailed to collide cheaply, and its parts' hulls will do."""
    if len(geometry.triangles) < DETAILED or len(geometry.pieces) > MAX_HULLS:
        return False
    # What is animated is seldom in the pose that it has here anyway.
    allowed = 0.35 if geometry.animated else 0.02
    return all(hull_error(piece) <= allowed for piece in geometry.split(geometry.points))


def triangle_mesh(triangles: Matrix) -> SharedShape | None:
    """Return the shape of (n, 3, 3) corners, or None if they have no area."""
    points = triangles.round(5).reshape(-1, 3)
    return indexed_mesh(points, np.arange(len(points)).reshape(-1, 3))


def indexed_mesh(points: Matrix, indices: NDArray[np.integer]) -> SharedShape | None:
    """Return the shape of triangles, or None if they have no area."""
    a, b, c = (points := np.ascontiguousarray(points, np.float32))[indices].transpose(1, 0, 2)
    kept = np.ascontiguousarray(indices[np.cross(b - a, c - a).any(axis=1)], np.uint32)
    return SharedShape.trimesh(points, kept, _CLEANED) if len(kept) else None


def _compound(shapes: tuple[Shape, ...], stretch: Matrix, *, rolls: bool) -> FittedShape:
    turns = [Quat.from_euler(*shape.rotation) for shape in shapes]
    parts = [_piece(*pair, stretch, rolls=rolls) for pair in zip(shapes, turns, strict=True)]
    poses = [
        Isometry3(np.array(part.center), turn) for part, turn in zip(parts, turns, strict=True)
    ]
    placed = list(zip(poses, parts, strict=True))
    round_ones = [(at, part.shape) for at, part in placed if not part.faces]
    thinnest = min(parts, key=lambda part: part.thickness)
    return FittedShape(
        SharedShape.compound([(at, part.shape) for at, part in placed]),
        Vec3(),
        max(part.center.length() + part.radius for part in parts),
        thinnest.thickness,
        SharedShape.compound([(at, part.core) for at, part in placed]),
        max(parts, key=lambda part: part.thickness).center,
        tuple(
            (faces - part.center) @ compose(0, turn, (1, 1, 1))[:3, :3].T + part.center
            for turn, part in zip(turns, parts, strict=True)
            for faces in part.faces
        ),
        SharedShape.compound([*round_ones]) if round_ones else None,
        SharedShape.compound([(at, part.mass_shape or part.shape) for at, part in placed]),
    )


@lru_cache(CACHE_SIZE)
def _rounded(stretch: bytes) -> bytes:
    return (np.frombuffer(stretch).round(5) + 0.0).tobytes()


class Shapes:
    """Makes shapes, and shares one among the bodies that are alike."""

    def __init__(self) -> None:
        self._made: dict[tuple[Any, ...], FittedShape] = {}
        self._suits_hulls = lru_cache(CACHE_SIZE)(_suits_hulls)

    def of(self, component: Body, geometry: Geometry, stretch: Matrix) -> FittedShape:
        scale = _rounded(stretch.tobytes())
        key = (
            ref(geometry),
            scale,
            component.type,
            component.shape,
            component.size,
            component.center,
            component.shapes,
        )
        if key not in self._made:
            if len(geometry.triangles) >= DETAILED:  # It may replace one that is as large.
                self._made = {k: shape for k, shape in self._made.items() if k[0]() is not None}
            if len(self._made) == CACHE_SIZE:
                del self._made[next(iter(self._made))]
            stretch = np.clip(stretch, -LARGEST, LARGEST)
            kind = kind_of(component, geometry, stretch)
            moving = (
                component.type == "kinematic" and component.shape == "auto" and not component.shapes
            )
            if moving and kind == "mesh" and self._suits_hulls(geometry):
                kind = "hulls"
            self._made[key] = _make(kind, component, geometry, stretch)
        return self._made[key]


def _make(kind: str, component: Body, geometry: Geometry, stretch: Matrix) -> FittedShape:
    if component.shapes:
        return _compound(component.shapes, stretch, rolls=component.type == "dynamic")
    if kind == "ring":
        return _compound(_RING, stretch, rolls=True)
    size, center = box_of(component, geometry)
    scaled, place = size * np.linalg.norm(stretch, axis=0), Vec3(*(stretch @ center))
    if kind in ("mesh", "hull", "hulls"):
        ratio = size / np.where(geometry.size > 0, geometry.size, 1)
        points = (geometry.points - geometry.center) * ratio @ stretch.T
        points = np.clip(points, -LARGEST, LARGEST).astype(np.float32, order="C")
        try:
            if kind == "mesh" and component.type != "dynamic" and _has_area(points, geometry):
                return _mesh(points, geometry, place)
            if np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[-1] > THINNEST:
                return _hulls(points, geometry, place) if kind == "hulls" else _hull(points, place)
        except MeshConversionError:
            pass  # What has no volume gets a thin box.
        kind = "box"
    return primitive(kind, scaled, place, rolls=component.type == "dynamic")


def _has_area(points: Matrix, geometry: Geometry) -> bool:
    a, b, c = points[geometry.triangles].transpose(1, 0, 2)
    return bool(np.cross(b - a, c - a).any())


def kind_of(component: Body, geometry: Geometry, stretch: Matrix) -> str:
    """Return a body's `shape`, or for `auto` the simplest kind that is true to the mesh."""
    if component.shape != "auto":
        return component.shape
    kind = _BUILT_IN.get(geometry.source) if isinstance(geometry.source, str) else None
    if component.size is not None:
        return kind or "box"
    x, _, z = scale = np.abs(stretch.diagonal())
    close = 1e-3 * scale.max()
    round_, even = abs(x - z) <= close, np.ptp(scale) <= close
    square = (np.abs(stretch) - np.diag(scale)).max() <= close
    if kind and square and {"box": True, "cylinder": round_}.get(kind, even):
        return kind
    if geometry.source == "builtin:torus" and component.type == "dynamic" and even:
        return "ring"
    exact = component.type == "static" or (component.type == "kinematic" and not geometry.skinned)
    return "mesh" if exact and not kind else "hull"


def _piece(shape: Shape, turn: Quat, stretch: Matrix, *, rolls: bool) -> FittedShape:
    scale = np.linalg.norm(stretch @ compose(0, turn, (1, 1, 1))[:3, :3], axis=0)
    return primitive(
        shape.shape, scale * np.abs(shape.size), Vec3(*(stretch @ shape.center)), rolls=rolls
    )
