"""Exact back-to-front ordering of a mesh's triangles, by a BSP tree.

The tree is built a level at a time, all nodes at once. A node's splitting plane is that of one of a
few of its triangles, or an axis-aligned median plane, which keeps even a sphere's tree shallow.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix

Indices = NDArray[np.intp]

CANDIDATES = 3
CUT_COST = 3
MAX_LEVELS = 400
MAX_GROWTH = 16
SPARE_PIECES = 50_000
THICKNESS = 1e-6
"""Of a splitting plane, as a fraction of the mesh's size."""


class TooManySplitsError(Exception):
    """The triangles cross so often that the tree would outgrow its limits."""


@dataclass(frozen=True, eq=False)
class BspTree:
    """A mesh cut into pieces, each a triangle with three vertices of its own.

    The pieces are stored in the tree's order: a node's are those behind its plane, those on it,
    and those in front.
    """

    corners: Indices
    """(pieces, 3): the vertices of the triangle that each piece was cut from."""
    weights: Matrix
    """(pieces, 3, 3): each corner of each piece as a blend of those vertices."""
    planes: Matrix
    """(nodes, 4)."""
    spans: Indices
    """(4, nodes): where the pieces behind, on and in front start, and where they end."""

    def interpolate(self, values: NDArray[Any]) -> Matrix:
        """Return a vertex attribute of the mesh, interpolated at the vertices of the pieces."""
        rows = values.reshape(len(values), -1)
        return np.asarray(self.weights @ rows[self.corners]).reshape(-1, rows.shape[1])

    def order(self, eye: Matrix) -> NDArray[np.uint32]:
        """Return the pieces' vertex numbers, three a row, farthest from the eye first."""
        count = len(self.corners)
        # Seen from behind, a node swaps its two sides. That shifts three runs of pieces, and the
        # shifts of all nodes add up, so one running sum stands in for a walk of the tree.
        swapped = self.spans[:, self.planes[:, :3] @ eye[:3] + self.planes[:, 3] < 0]
        behind, on, front = np.diff(swapped, axis=0)
        steps = np.array([on + front, -on - behind, -on - front, on + behind])
        shifts = np.bincount(swapped.ravel(), steps.ravel(), count + 1).cumsum()[:count]
        numbers = np.arange(count)
        order = np.empty(count, np.uint32)
        order[numbers + shifts.astype(np.intp)] = numbers
        return order[:, None] * np.uint32(3) + np.arange(3, dtype=np.uint32)


def build_tree(positions: NDArray[Any], triangles: NDArray[Any]) -> BspTree:
    """Return the tree of at least one triangle, or raise `TooManySplitsError`."""
    points = positions[triangles].astype(np.float64)
    thickness = THICKNESS * max(np.ptp(points, axis=(0, 1)).max(), np.abs(points).max() / 8)
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    # A triangle with no area gets the null plane, on which everything lies; see `_choose_planes`.
    normals /= np.where(lengths == 0, 1, lengths)
    faces = np.column_stack([normals, -np.einsum("ij,ij->i", normals, points[:, 0])])

    # Each corner is its position and then its weights, so that one cut serves for both.
    pieces = np.concatenate([points, np.broadcast_to(np.eye(3), points.shape)], axis=2)
    sources, nodes = np.arange(len(points)), np.zeros(len(points), np.intp)
    random, budget = np.random.default_rng(0), MAX_GROWTH * len(points) + SPARE_PIECES
    levels: list[_Level] = []
    while len(pieces):
        if len(pieces) > budget or len(levels) == MAX_LEVELS:
            raise TooManySplitsError
        planes = _choose_planes(pieces[..., :3], faces[sources], nodes, thickness, random)
        distances = _distances(pieces[..., :3], planes[nodes], thickness)
        distances[(faces[sources] == planes[nodes]).all(axis=1)] = 0
        pieces, parents, sides = _cut(pieces, distances)
        sources, nodes, on = sources[parents], nodes[parents], sides == 0
        branches, children = np.unique(nodes[~on] * 2 + (sides[~on] > 0), return_inverse=True)
        levels.append(_Level(planes, nodes[on], sources[on], pieces[on, :, 3:], branches))
        budget -= int(on.sum())
        order = np.argsort(children, kind="stable")
        kept = np.flatnonzero(~on)[order]
        pieces, sources, nodes = pieces[kept], sources[kept], children[order]
    return _flatten(levels, triangles)


@dataclass(frozen=True, eq=False)
class _Level:
    planes: Matrix
    nodes: Indices
    """The node of each piece that lies on a plane of this level."""
    sources: Indices
    weights: Matrix
    branches: Indices
    """For each node of the next level: twice its parent, plus 1 if it is in front."""


def _choose_planes(
    points: Matrix, faces: Matrix, nodes: Indices, thickness: float, random: np.random.Generator
) -> Matrix:
    """Return a plane for each node. `nodes` is sorted."""
    sizes = np.bincount(nodes)
    starts = np.cumsum(sizes) - sizes
    centers = points.sum(axis=1) / 3
    extents = np.maximum.reduceat(centers, starts) - np.minimum.reduceat(centers, starts)
    axes = extents.argmax(axis=1)
    middles = np.lexsort((centers[np.arange(len(nodes)), axes[nodes]], nodes))[starts + sizes // 2]
    # Through a corner, where a regular mesh has a whole row of edges that need no cut.
    best = np.column_stack([np.eye(3)[axes], -points[middles, 0, axes]])

    def split_cost(planes: Matrix) -> tuple[Indices, Indices]:
        """Return the size of each node's larger side, and the cost of dividing it so."""
        x, y, z = _distances(points, planes[nodes], thickness).T
        front, behind = (x > 0) | (y > 0) | (z > 0), (x < 0) | (y < 0) | (z < 0)
        larger = np.maximum(np.add.reduceat(front, starts), np.add.reduceat(behind, starts))
        return larger, larger + CUT_COST * np.add.reduceat(front & behind, starts)

    larger, halving_costs = split_cost(best)
    costs = np.where(larger <= 0.8 * sizes, halving_costs, np.inf)
    for _ in range(CANDIDATES):
        scores = random.random(len(nodes)) + faces.any(axis=1)
        winners = np.flatnonzero(scores == np.maximum.reduceat(scores, starts)[nodes])
        planes = np.empty_like(best)
        planes[nodes[winners]] = faces[winners]
        cost = split_cost(planes)[1]
        best, costs = np.where((cost <= costs)[:, None], planes, best), np.minimum(cost, costs)
    return best


def _distances(points: Matrix, planes: Matrix, thickness: float) -> Matrix:
    distances = np.einsum("ijk,ik->ij", points, planes[:, :3]) + planes[:, 3:]
    return np.where(np.abs(distances) <= thickness, 0, distances)


def _cut(pieces: Matrix, distances: Matrix) -> tuple[Matrix, Indices, Matrix]:
    """Return pieces that cross no plane, the piece that each came from, and its side or 0."""
    signs = np.sign(distances)
    front, behind = (signs > 0).any(axis=1), (signs < 0).any(axis=1)
    whole, crossing = np.flatnonzero(~(front & behind)), np.flatnonzero(front & behind)
    # Turn each triangle so that its first corner is alone on its side.
    alone = np.where((signs[crossing] > 0).sum(axis=1) == 1, 1.0, -1.0)
    turn = ((signs[crossing] == alone[:, None]).argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = pieces[crossing[:, None], turn].swapaxes(0, 1)
    to_a, to_b, to_c = distances[crossing[:, None], turn].T
    ab = a + (b - a) * (to_a / (to_a - to_b))[:, None]
    ac = a + (c - a) * (to_a / (to_a - to_c))[:, None]
    cuts = [np.stack(corners, axis=1) for corners in ((a, ab, ac), (ab, b, c), (ab, c, ac))]
    first, second = to_b != 0, to_c != 0
    return (
        np.concatenate([pieces[whole], cuts[0], cuts[1][first], cuts[2][second]]),
        np.concatenate([whole, crossing, crossing[first], crossing[second]]),
        np.concatenate([np.sign(signs[whole].sum(axis=1)), alone, -alone[first], -alone[second]]),
    )


def _flatten(levels: list[_Level], triangles: NDArray[Any]) -> BspTree:
    counts, below = [], np.empty(0, np.intp)
    for level in reversed(levels):
        sides = np.zeros(2 * len(level.planes), np.intp)
        sides[level.branches] = below
        on = np.bincount(level.nodes, minlength=len(level.planes))
        counts.append(np.array([np.zeros_like(on), sides[::2], on, sides[1::2]]))
        below = counts[-1].sum(axis=0)
    spans, places, starts = [], [], np.zeros(1, np.intp)
    for level, count in zip(levels, reversed(counts), strict=True):
        spans.append(span := starts + count.cumsum(axis=0))
        places.append(span[1, level.nodes])
        starts = span[level.branches % 2 * 2, level.branches // 2]
    sources = np.concatenate([level.sources for level in levels])
    order = np.lexsort((sources, np.concatenate(places)))
    return BspTree(
        triangles[sources[order]].astype(np.intp),
        np.concatenate([level.weights for level in levels])[order],
        np.concatenate([level.planes for level in levels]),
        np.concatenate(spans, axis=1),
    )
