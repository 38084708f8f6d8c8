"""Finds the triangles in a decal's box, a unit cube in its own axes, and cuts them to it."""

import math
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from footlight.assets.mesh import MeshData, Morph, smooth_normals
from footlight.assets.model import Model, Part
from footlight.core._native import cut_decal
from footlight.core.matrices import Floats, Matrix, affine_inverse
from footlight.core.vectors import Vec3
from footlight.decals.components import DecalComponent

BLOCK = 64
"""A large mesh's triangles are searched by the boxes around so many neighbours."""
LARGE = 8192
FADE_SHARE = 0.2
"""A decal fades over this share of its `max_angle`."""
Indices = NDArray[np.intp]
_PLACE, _POSITION, _NORMAL, _SIDE, _VERTEX = slice(4), slice(4, 7), slice(7, 10), slice(10, 11), 11
"""A corner's columns. Its place in the box is followed by its opacity. Its side is -1 if the decal
is on its back, or else 1. It keeps its vertex's number only if it is not clipped."""
_IDENTITY = np.eye(4)


def _orthogonal(x: Vec3, y: Vec3, z: Vec3) -> tuple[Vec3, Vec3, Vec3]:
    up = y.normalized()
    x -= up * x.dot(up)
    right = x.normalized()
    return x, y, z - up * z.dot(up) - right * z.dot(right)


def orthogonal(basis: Matrix) -> Matrix:
    """Return a 3×3 matrix without its shear, by Gram-Schmidt. Its Y axis stays as it is."""
    return np.array(_orthogonal(*(Vec3(*column) for column in basis.T))).T


def decal_box(decal: DecalComponent, rows: Sequence[float]) -> Matrix:
    """Return the matrix from the unit cube to the world, given the top rows of its entity's."""
    x, y, z = _orthogonal(Vec3(*rows[0::4]), Vec3(*rows[1::4]), Vec3(*rows[2::4]))
    width, length = decal.size
    depth = decal.depth or min(abs(width), abs(length))
    return np.array([(*x * width, 0), (*y * depth, 0), (*z * length, 0), (*rows[3::4], 1)]).T


def overlapping(bounds: Matrix, box: Matrix, reach: float) -> Indices:
    """Return those of (n, 2, 3) lowest and highest corners that may lie within a box's `reach`."""
    centre, half = box[:3, 3], np.abs(box[:3, :3]).sum(axis=1) * reach
    found = np.flatnonzero(bounds[:, 0, 0] <= centre[0] + half[0])
    near = bounds[found]
    inside = ((near[:, 0] <= centre + half) & (near[:, 1] >= centre - half)).all(axis=1)
    return found.compress(inside)


class TriangleIndex:
    """Narrows down the triangles of large meshes, which it sorts along a Morton curve."""

    def __init__(self) -> None:
        self._known = WeakKeyDictionary[Part, tuple[int, Indices, Matrix]]()

    def near(self, part: Part, box: Matrix, reach: float) -> NDArray[np.uint32]:
        """Return at least those of a part's triangles that are in a box in its mesh's axes."""
        mesh, run = part.mesh, part.run
        triangles = mesh.triangles[run.start : run.stop]
        if len(run) < LARGE:
            return triangles
        if part not in self._known or self._known[part][0] != mesh.version:
            self._known[part] = mesh.version, *_blocks(mesh.positions, triangles)
        _, blocks, bounds = self._known[part]
        return triangles[np.unique(blocks[overlapping(bounds, box, reach)])]


def _blocks(positions: Floats, triangles: NDArray[np.uint32]) -> tuple[Indices, Matrix]:
    a, b, c = (positions.T.take(corner, axis=1) for corner in triangles.T)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    offsets = low - low.min(axis=1, keepdims=True)
    cells = (offsets * (1023 / max(offsets.max(), 1e-30))).astype(np.uint32)
    for shift, mask in (16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249):
        cells = (cells | cells << shift) & mask
    order = np.argsort(cells[0] | cells[1] << 1 | cells[2] << 2)
    blocks = np.pad(order, (0, -len(order) % BLOCK), "edge").reshape(-1, BLOCK)
    bounds = np.array([low[:, blocks].min(axis=2), high[:, blocks].max(axis=2)], float)
    return blocks, bounds.transpose(2, 0, 1).copy()


class Projection:
    """A decal's box in the axes of what it lands on. It takes what lies within `reach` of the
    middle of the unit cube, which for a decal that moves is more than the cube itself."""

    def __init__(self, box: Matrix, reach: float, max_angle: float, world: Matrix) -> None:
        self._box, self._reach, self._world = box, reach, world[:3, :3]
        self._to_box, self._up = np.linalg.inv(box), (self._world @ box[:3, 1]).tolist()
        angles = max_angle, max_angle * (1 - FADE_SHARE)
        self._cosines = [math.cos(math.radians(angle)) + 1e-4 for angle in angles]

    def onto_part(
        self, model: Model, part: Part, pose: Floats | None, index: TriangleIndex, two_sided: bool
    ) -> MeshData | None:
        """Return the mesh that covers a part of a model in a pose, with that part's vertex data."""
        mesh, run = part.mesh, part.run
        if part.skin is None and not mesh.morphs:
            node: Matrix = _IDENTITY.copy()
            if part.node >= 0:
                node[:3] = (model.rest_palette if pose is None else pose)[part.node].reshape(3, 4)
            box = affine_inverse(node) @ self._box if part.node >= 0 else self._box
            return self.onto([(mesh, index.near(part, box, self._reach))], two_sided, node)
        # Deformed triangles stay whole, so that they move exactly as those under them do.
        posed = model.positions(part, pose).astype(np.float32)
        triangles = mesh.triangles[run.start : run.stop]
        normals = smooth_normals(posed, triangles)
        corners = self._corners(posed, normals, triangles, _IDENTITY, two_sided, clips=False)
        if not len(corners):
            return None
        own = corners[:, _VERTEX].astype(np.intp)
        kept = {n: mesh.attributes[n][own] for n in ("joints", "weights") if n in mesh.attributes}
        morphs = tuple(
            Morph(m.positions[own], None if m.normals is None else m.normals[own])
            for m in mesh.morphs
        )
        return MeshData(
            mesh.positions[own],
            normals=mesh.normals[own] * corners[:, _SIDE],
            attributes={**kept, "decal_place": corners[:, _PLACE]},
            morphs=morphs,
        )

    def onto(
        self, meshes: Iterable[tuple[MeshData, NDArray[np.uint32]]], two_sided: bool, node: Matrix
    ) -> MeshData | None:
        """Return one mesh that covers some triangles of each of some rigid meshes, or None."""
        pieces = [
            self._corners(mesh.positions, mesh.normals, triangles, node, two_sided, clips=True)
            for mesh, triangles in meshes
        ]
        if not any(map(len, pieces)):
            return None
        corners = np.concatenate(pieces)
        attributes = {"decal_place": corners[:, _PLACE]}
        return MeshData(corners[:, _POSITION], normals=corners[:, _NORMAL], attributes=attributes)

    def _corners(
        self,
        positions: Floats,
        normals: Floats,
        triangles: NDArray[np.uint32],
        node: Matrix,
        two_sided: bool,
        *,
        clips: bool,
    ) -> Matrix:
        """Return three rows for each triangle that faces the decal and may be in reach."""
        positions, normals = np.ascontiguousarray(positions), np.ascontiguousarray(normals)
        to_box, to_world = self._to_box @ node, self._world @ node[:3, :3]
        corners = cut_decal(
            positions,
            normals,
            np.ascontiguousarray(triangles),
            to_box.tobytes(),
            to_world.tobytes(),
            self._up,
            self._reach,
            self._cosines,
            two_sided,
            clips,
        )
        return np.frombuffer(corners).reshape(-1, _VERTEX + 1)
