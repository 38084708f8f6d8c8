"""Removing the faces that lie buried where flush pieces meet. Triangles are (n, 3, 3) arrays.

A plane is a unit normal and its offset; a convex volume is what lies behind all of some planes.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from footlight.core.matrices import Matrix
from footlight.physics.broad_phase import Indices, overlapping
from footlight.physics.chunks import transform_boxes

TOLERANCE = 0.002
"""Faces that are nearer than this are flush."""
PARALLEL = 0.9999
DEPTH = 0.05
"""How much counts as buried under a face that encloses no convex volume."""
MAX_FACES = 400
"""A piece with more triangles is not tested for being convex."""

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])

Polygon = list[Sequence[float]]


def boxes_of(triangles: Matrix) -> Matrix:
    # NumPy reduces over an outer axis ten times as quickly.
    corners = np.ascontiguousarray(triangles.transpose(1, 0, 2))
    return np.stack([corners.min(axis=0) - TOLERANCE, corners.max(axis=0) + TOLERANCE], axis=1)


def _cross(a: Matrix, b: Matrix) -> Matrix:
    """Numpy's own takes five times as long on small arrays."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def _planes_of(triangles: Matrix) -> Matrix:
    normals = _cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    return np.column_stack([normals, np.einsum("ij,ij->i", normals, triangles[:, 0])])


class ClipMesh:
    """The triangles of one mesh or shape."""

    def __init__(self, triangles: Matrix, original: "ClipMesh | None" = None) -> None:
        self.triangles, self._original = triangles, original
        self.origin = triangles[0, 0]

    @cached_property
    def box(self) -> Matrix:
        axes = np.ascontiguousarray(self.triangles.reshape(-1, 3).T)
        return np.array([axes.min(axis=1) - TOLERANCE, axes.max(axis=1) + TOLERANCE])

    @cached_property
    def form(self) -> bytes:
        """Equal for pieces that differ only in their position."""
        return _rounded(self.triangles - self.origin)

    @cached_property
    def boxes(self) -> Matrix:
        return boxes_of(self.triangles)

    @cached_property
    def planes(self) -> Matrix:
        """One for each triangle. They face outward if it is convex, even when it is mirrored."""
        planes = _planes_of(self.triangles)
        if self.convex:
            planes[planes[:, :3] @ self.triangles.mean(axis=(0, 1)) > planes[:, 3]] *= -1
        return planes

    @cached_property
    def convex(self) -> bool:
        """Whether it encloses a convex volume."""
        if self._original is not None:
            return self._original.convex
        triangles = self.triangles
        if len(triangles) > MAX_FACES:
            return False
        areas = _cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        planes = _planes_of(triangles)
        heights = triangles.reshape(-1, 3) @ planes[:, :3].T - planes[:, 3]
        closed = np.abs(areas.sum(axis=0)).max() < 1e-4 * np.abs(areas).sum()
        return bool(closed and (heights.max() < TOLERANCE) != (heights.min() > -TOLERANCE))

    @cached_property
    def sides(self) -> list[int]:
        """One triangle for each of its distinct planes."""
        if self._original is not None:
            return self._original.sides
        planes = enumerate(map(tuple, self.planes.round(4).tolist()))
        return list({plane: index for index, plane in planes if any(plane[:3])}.values())

    def moved(self, matrix: Matrix, within: Matrix) -> "ClipMesh | None":
        """Return it turned and shifted by a 4×4 matrix, as far as it can bury anything in a box."""
        turn, shift = matrix[:3, :3], matrix[:3, 3]
        if self.convex:
            return ClipMesh(self.triangles @ turn.T + shift, self)
        middle, half = (within.mean(axis=0) - shift) @ turn, np.ptp(within, axis=0) / 2 @ abs(turn)
        if not len(near := self.near(np.array([middle - half, middle + half]))):
            return None
        part = ClipMesh(self.triangles[near] @ turn.T + shift, self)
        part.box = transform_boxes(matrix, self.box[None])[0]
        return part

    def near(self, box: Matrix) -> Indices:
        """Return the indices of the triangles that reach into a box."""
        within = (self.boxes[:, 0] <= box[1]) & (self.boxes[:, 1] >= box[0])
        return np.flatnonzero(within[:, 0] & within[:, 1] & within[:, 2])


def may_bury(other: ClipMesh, piece: ClipMesh) -> bool:
    return bool(_burials(piece, other))


def _rounded(numbers: Matrix) -> bytes:
    return bytes((numbers.round(3) + 0.0).tobytes())


def exposed(own: Sequence[ClipMesh], others: Sequence[ClipMesh]) -> Matrix | None:
    """Return some pieces' triangles, less what is buried in flush ones; None if nothing is."""
    pieces = [*own, *others]
    boxes, origins = np.array([p.box for p in pieces]), np.array([p.origin for p in pieces])
    first, second = overlapping(boxes[: len(own)], boxes)
    # Two solids that share only an edge bury nothing.
    shared = np.minimum(boxes[first, 1], boxes[second, 1]) - np.maximum(
        boxes[first, 0], boxes[second, 0]
    )
    flat = (boxes[:, 1] - boxes[:, 0]).min(axis=1) < 4 * TOLERANCE
    kept = ((shared > 3 * TOLERANCE).sum(axis=1) > 1) | flat[first] | flat[second]
    first, second = first[kept], second[kept]
    forms: dict[bytes, int] = {}
    form = [forms.setdefault(piece.form, len(forms)) for piece in pieces]
    around: list[list[tuple[int, list[float], int]]] = [[] for _ in own]
    offsets = (origins[second] - origins[first]).round(3).tolist()
    for one, other, offset in zip(first.tolist(), second.tolist(), offsets, strict=True):
        if one != other:
            around[one].append((form[other], offset, other))
    # A floor of any size has only a few kinds of neighbourhood.
    known: dict[Hashable, Matrix | None] = {}
    results = []
    for index, (piece, neighbours) in enumerate(zip(own, map(sorted, around), strict=True)):
        key = form[index], *((kind, *offset) for kind, offset, _ in neighbours)
        if key not in known:
            left = _exposed(piece, [pieces[other] for *_, other in neighbours])
            known[key] = None if left is None else left - piece.origin
        results.append(known[key])
    if all(left is None for left in results):
        return None
    pairs = zip(own, results, strict=True)
    return np.concatenate([p.triangles if left is None else left + p.origin for p, left in pairs])


def _exposed(piece: ClipMesh, neighbours: list[ClipMesh]) -> Matrix | None:
    cut: dict[int, list[Polygon]] = {}
    for other in neighbours:
        for index, volume in _burials(piece, other):
            polygons = cut.get(index, [piece.triangles[index].tolist()])
            normal = piece.planes[index, :3].tolist()
            left = [part for polygon in polygons for part in _subtract(polygon, normal, volume)]
            if left != polygons:
                cut[index] = left
    if not cut:
        return None
    whole = np.delete(piece.triangles, list(cut), axis=0)
    parts = [polygon for polygons in cut.values() for polygon in polygons]
    if not parts:
        return whole
    fragments = np.concatenate([*map(_fan, parts)])
    triangles = np.concatenate([whole, fragments])
    return np.concatenate([triangles, _slivers(fragments, triangles)])


def _burials(piece: ClipMesh, other: ClipMesh) -> list[tuple[int, list[list[float]]]]:
    """Return each triangle of a piece with each volume of a flush neighbour that it may be in."""
    ours, theirs = piece.near(other.box), other.near(piece.box)
    i, j = overlapping(piece.boxes[ours], other.boxes[theirs])
    mine, its = piece.planes[ours[i]], other.planes[theirs[j]]
    facing = np.einsum("ij,ij->i", mine[:, :3], its[:, :3])
    heights = np.einsum("ikj,ij->ik", piece.triangles[ours[i]], its[:, :3]) - its[:, 3:]
    coplanar = (np.abs(facing) > PARALLEL) & (np.abs(heights).min(axis=1) < TOLERANCE)
    if not (coplanar & (facing > 0)).any():
        return []
    if other.convex:
        planes = other.planes[other.sides]
        faces, volumes = ours, np.broadcast_to(planes, (len(ours), *planes.shape))
    else:
        flush = np.unique(theirs[j[coplanar]])
        i, j = overlapping(piece.boxes[ours], other.boxes[flush])
        faces, volumes = ours[i], _prisms(other.triangles[flush], other.planes[flush])[j]
    # Most only touch it.
    heights = np.einsum("ikj,ipj->ipk", piece.triangles[faces], volumes[..., :3]) - volumes[..., 3:]
    against = np.einsum("ij,ipj->ip", piece.planes[faces, :3], volumes[..., :3]) < -PARALLEL
    inside = ((heights.min(axis=2) < -TOLERANCE) | against).all(axis=1)
    return list(zip(faces[inside].tolist(), volumes[inside].tolist(), strict=True))


def _prisms(triangles: Matrix, planes: Matrix) -> Matrix:
    """Return the five planes of the volume just behind each triangle."""
    sides = _cross(np.roll(triangles, -1, axis=1) - triangles, planes[:, None, :3])
    sides /= np.maximum(np.linalg.norm(sides, axis=2, keepdims=True), 1e-30)
    walls = np.concatenate([sides, np.einsum("ikj,ikj->ik", sides, triangles)[..., None]], axis=2)
    return np.concatenate([walls, planes[:, None], ((0, 0, 0, DEPTH) - planes)[:, None]], axis=1)


def _subtract(polygon: Polygon, normal: list[float], volume: list[list[float]]) -> list[Polygon]:
    """Return the convex parts of a polygon that lie outside a volume, or on it facing outward."""
    outside, rest = [], polygon
    for x, y, z, offset in volume:
        heights = [x * p[0] + y * p[1] + z * p[2] - offset for p in rest]
        heights = [0.0 if abs(height) < TOLERANCE else height for height in heights]
        if not any(heights) and x * normal[0] + y * normal[1] + z * normal[2] < 0:
            continue
        if min(heights) >= 0:
            return [polygon]
        if max(heights) > 0:
            above, rest = _split(rest, heights)
            outside.append(above)
    return outside


def _split(polygon: Polygon, heights: list[float]) -> tuple[Polygon, Polygon]:
    above: Polygon = []
    below: Polygon = []
    for index, (point, height) in enumerate(zip(polygon, heights, strict=True)):
        last, last_height = polygon[index - 1], heights[index - 1]
        if height * last_height < 0:
            share = last_height / (last_height - height)
            crossing = [a + (b - a) * share for a, b in zip(last, point, strict=True)]
            above.append(crossing)
            below.append(crossing)
        if height >= 0:
            above.append(point)
        if height <= 0:
            below.append(point)
    return above, below


def _fan(polygon: Polygon) -> Matrix:
    return np.array([(polygon[0], polygon[n - 1], polygon[n]) for n in range(2, len(polygon))])


def _slivers(fragments: Matrix, triangles: Matrix) -> Matrix:
    """Return a sliver for each edge of a fragment that runs along a longer edge of another face.

    Only an edge that two triangles share is a solid corner. Splitting the longer one would not do:
    rapier admits the normals of a corner anywhere on the triangles that form it.
    """
    short, long = (
        np.stack([t, np.roll(t, -1, 1)], 2).reshape(-1, 2, 3) for t in (fragments, triangles)
    )
    i, j = overlapping(boxes_of(short), boxes_of(long))
    short, start, edge = short[i], long[j, :1], long[j, 1] - long[j, 0]
    length = np.linalg.norm(edge, axis=1, keepdims=True)
    edge, normal = edge / np.maximum(length, 1e-30), _planes_of(triangles)[j // 3, :3]
    along = np.einsum("ikj,ij->ik", short - start, edge)
    kept = np.abs(short - start - along[..., None] * edge[:, None]).max(axis=(1, 2)) < TOLERANCE
    kept &= ((along > -TOLERANCE) & (along < length + TOLERANCE)).all(axis=1)
    kept &= (along[:, 0] > along[:, 1]) & (along[:, 0] - along[:, 1] < length[:, 0] - TOLERANCE)
    kept &= np.einsum("ij,ij->i", _planes_of(fragments)[i // 3, :3], normal) < PARALLEL
    apex = short.mean(axis=1) + _cross(normal, edge) * (5 * TOLERANCE)
    return np.stack([short[:, 1], short[:, 0], apex], axis=1).compress(kept, axis=0)


def sink_partitions(triangles: Matrix) -> Matrix | None:
    """Draw back from a mesh's surface the faces that lie back to back inside it; None if none do.

    Blocks that were joined into one mesh have them. They are not removed, since a two-sided wall
    under a floor looks the same.
    """
    planes, rows = _planes_of(triangles), np.arange(len(triangles))
    ends = np.roll(triangles, -1, axis=1)
    longest = np.square(ends - triangles).sum(axis=2).argmax(axis=1)
    # Both halves of a rectangle have its middle on their longest edge, however it is divided.
    face = _numbered((triangles[rows, longest] + ends[rows, longest]) / 2)
    inner = np.isin(
        face, face[np.einsum("ij,ij->i", planes[:, :3], _per(face, planes)) < -PARALLEL]
    )
    if inner.all() or not inner.any():
        return None
    vertex = _numbered(triangles.reshape(-1, 3)).reshape(-1, 3)
    outer = np.column_stack([vertex[~inner].ravel(), planes[~inner, :3].repeat(3, 0).round(2) + 0])
    outer = np.unique(outer, axis=0)  # Each vertex with each way that the surface faces there.
    corners = vertex[inner].ravel()
    begin, end = outer[:, 0].searchsorted(corners), outer[:, 0].searchsorted(corners, "right")
    corner = np.arange(len(corners)).repeat(end - begin)
    normals = outer[np.arange(len(corner)) + (end - (end - begin).cumsum()).repeat(end - begin), 1:]
    sunk = triangles[inner]
    points = sunk.reshape(-1, 3)
    heights = np.einsum("ikj,ij->ik", sunk[corner // 3] - points[corner, None], normals)
    depth = np.where(heights.max(axis=1) < 0.02, np.clip(-0.4 * heights.min(axis=1), 0, DEPTH), 0)
    if not depth.any():
        return None
    np.subtract.at(points, corner, normals * depth[:, None])
    return np.concatenate([triangles[~inner], points.reshape(-1, 3, 3)])


def _numbered(points: Matrix) -> Indices:
    """Return a number for each point, which is the same for those that coincide."""
    keys = np.ascontiguousarray(points.round(3) + 0.0).view("V24").ravel()
    return np.asarray(np.unique(keys, return_inverse=True)[1])


def _per(groups: Indices, planes: Matrix) -> Matrix:
    """Return for each plane the normal of one chosen member of its group."""
    chosen = np.empty((groups.max() + 1, 3))
    chosen[groups] = planes[:, :3]
    return np.asarray(chosen[groups])
