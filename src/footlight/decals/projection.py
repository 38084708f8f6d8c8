"""Finds the triangles in a decal's box, a unit cube in its own axes, and cuts them to it."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from footlight.assets.mesh import MeshData, Morph, smooth_normals
from footlight.assets.model import Model, Part
from footlight.core.matrices import Floats, Matrix, affine_inverse, transform_points
from footlight.core.vectors import Vec3
from footlight.decals.components import DecalComponent

BLOCK = 64
"""A large mesh's triangles are searched by the boxes around so many neighbours."""
LARGE = 2048
FADE_SHARE = 0.2
"""A decal fades over this share of its `max_angle`."""
Indices = NDArray[np.intp]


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
        angles = max_angle, max_angle * (1 - FADE_SHARE)
        self._cosines = [math.cos(math.radians(angle)) + 1e-4 for angle in angles]

    def onto_part(
        self, model: Model, part: Part, pose: Floats | None, index: TriangleIndex, two_sided: bool
    ) -> MeshData | None:
        """Return the mesh that covers a part of a model in a pose, with that part's vertex data."""
        mesh, run = part.mesh, part.run
        if part.skin is None and not mesh.morphs:
            node: Matrix = np.eye(4)
            if part.node >= 0:
                node[:3] = (model.rest_palette if pose is None else pose)[part.node].reshape(3, 4)
            box = affine_inverse(node) @ self._box if part.node >= 0 else self._box
            return self.onto(mesh, index.near(part, box, self._reach), two_sided, node)
        # Deformed triangles stay whole, so that they move exactly as those under them do.
        posed = model.positions(part, pose)
        triangles = mesh.triangles[run.start : run.stop]
        normals = smooth_normals(posed.astype(np.float32), triangles)
        corners, places = self._corners(posed, normals, triangles, np.eye(4), two_sided)
        if not len(corners):
            return None
        own = corners.ravel()
        kept = {n: mesh.attributes[n][own] for n in ("joints", "weights") if n in mesh.attributes}
        morphs = tuple(
            Morph(m.positions[own], None if m.normals is None else m.normals[own])
            for m in mesh.morphs
        )
        return MeshData(
            mesh.positions[own],
            normals=mesh.normals[own] * places[..., 4:].reshape(-1, 1),
            attributes={**kept, "decal_place": places[..., :4].reshape(-1, 4)},
            morphs=morphs,
        )

    def onto(
        self, mesh: MeshData, triangles: NDArray[np.uint32], two_sided: bool, node: Matrix
    ) -> MeshData | None:
        """Return the mesh that covers some of a rigid mesh's triangles, or None."""
        corners, places = self._corners(mesh.positions, mesh.normals, triangles, node, two_sided)
        vertices = np.concatenate(
            [places[..., :4], mesh.positions[corners], mesh.normals[corners] * places[..., 4:]], 2
        )
        # The shader cuts off the rest. Cutting here only keeps large triangles from being shaded.
        large = (np.abs(vertices[..., :3]) > 1.5 * self._reach).any(axis=(1, 2))
        cut = [v for triangle in vertices[large].tolist() for v in _clipped(triangle, self._reach)]
        vertices = np.concatenate([vertices[~large].reshape(-1, 10), np.reshape(cut, (-1, 10))])
        if not len(vertices):
            return None
        attributes = {"decal_place": vertices[:, :4]}
        return MeshData(vertices[:, 4:7], normals=vertices[:, 7:], attributes=attributes)

    def _corners(
        self,
        positions: NDArray[np.floating],
        normals: Floats,
        triangles: NDArray[np.uint32],
        node: Matrix,
        two_sided: bool,
    ) -> tuple[NDArray[np.uint32], Matrix]:
        """Return the triangles that face the decal and may be in reach. For each corner, return
        its place in the box, its opacity, and -1 if the decal is on its back or else 1."""
        places = transform_points(np.linalg.solve(self._box, node), positions[triangles])
        reach = self._reach
        inside = ((places.min(axis=1) <= reach) & (places.max(axis=1) >= -reach)).all(axis=1)
        triangles, places = triangles[inside], places[inside]
        if not len(triangles):
            return triangles, np.empty((0, 3, 5))
        to_world = self._world @ node[:3, :3]
        up, to_normal = self._world @ self._box[:3, 1], np.linalg.pinv(to_world)

        def facing(vectors: NDArray[np.floating]) -> Matrix:
            turned = vectors @ to_normal
            lengths = np.linalg.norm(turned, axis=-1) * np.linalg.norm(up)
            return np.asarray(turned @ up / np.maximum(lengths, 1e-30))

        a, b, c = positions[triangles].transpose(1, 0, 2)
        faces = facing(np.cross(b - a, c - a))
        sides = np.where(two_sided & (faces < 0), -1.0, 1.0)[:, None].repeat(3, axis=1)
        least, full = self._cosines
        opacity = (facing(normals[triangles]) * sides - least) / (full - least)
        places = np.concatenate([places, opacity[..., None], sides[..., None]], axis=2)
        back = sides[:, 0] < 0
        triangles[back], places[back] = triangles[back, ::-1], places[back, ::-1]
        front = faces * sides[:, 0] > least
        return triangles[front], places[front]


def _clipped(polygon: list[list[float]], reach: float) -> list[list[float]]:
    """Return the corners of the triangles that are left of one, by Sutherland-Hodgman clipping."""
    for axis, sign in (0, 1), (0, -1), (2, 1), (2, -1), (1, 1), (1, -1):
        kept, heights = [], [1.25 * reach - sign * vertex[axis] for vertex in polygon]
        for n, (vertex, height) in enumerate(zip(polygon, heights, strict=True)):
            if (height > 0) != (heights[n - 1] > 0):
                t = height / (height - heights[n - 1])
                kept.append([a + (b - a) * t for a, b in zip(vertex, polygon[n - 1], strict=True)])
            if height > 0:
                kept.append(vertex)
        polygon = kept
    return [polygon[k] for n in range(2, len(polygon)) for k in (0, n - 1, n)]
