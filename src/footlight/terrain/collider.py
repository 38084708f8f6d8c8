"""A terrain's collider: the finest triangles, and the trunks of what is scattered on them."""

from collections.abc import Sequence

import numpy as np

from footlight.core.matrices import Matrix
from footlight.scene.colliders import ChunkedCollider, Triangles
from footlight.terrain.chunks import chunk_samples, grid_points, grid_triangles
from footlight.terrain.ground import Ground
from footlight.terrain.placement import Placement
from footlight.terrain.quadtree import Quadtree

SIDES = 8
SINKING = 2.0
"""A trunk reaches this many radii below its foot, to meet the ground on a slope."""
_ANGLES = np.arange(SIDES) * 2 * np.pi / SIDES
_RING = np.column_stack([np.sin(_ANGLES), np.zeros(SIDES), np.cos(_ANGLES)])
_PRISM = np.array(
    [(n, (n + 1) % SIDES, (n + 1) % SIDES + SIDES) for n in range(SIDES)]
    + [(n, (n + 1) % SIDES + SIDES, n + SIDES) for n in range(SIDES)]
    + [(SIDES, n + SIDES, n + SIDES + 1) for n in range(1, SIDES - 1)]
)


class TerrainCollider:
    def __init__(self, ground: Ground, tree: Quadtree, placements: Sequence[Placement]) -> None:
        self._ground, self._tree = ground, tree
        self._solid = [each for each in placements if each.scatter.collider]
        radius = max((p.scatter.collider * p.scatter.scale[1] for p in self._solid), default=0)
        tallest = max((each.tallest for each in self._solid), default=0)
        self._margins = np.array([(-radius, -radius * SINKING, -radius), (radius, tallest, radius)])
        self.chunked = ChunkedCollider(np.zeros((tree.leaves, 2, 3)), self._build)
        self.measure(list(range(tree.leaves)))

    def measure(self, leaves: list[int]) -> None:
        self.chunked.bounds[leaves] = (
            self._tree.boxes[..., leaves].transpose(2, 0, 1) + self._margins
        )

    def _build(self, index: int) -> Triangles:
        rows, columns = chunk_samples(self._ground, self._tree.node(index))
        points = [grid_points(self._ground, rows, columns)]
        triangles = [grid_triangles(len(rows), len(columns))]
        for placement in self._solid:
            trunks = _trunks(placement, *self._tree.boxes[..., index])
            firsts = sum(map(len, points)) + 2 * SIDES * np.arange(len(trunks))
            triangles.append((firsts[:, None, None] + _PRISM).reshape(-1, 3))
            points.append(trunks.reshape(-1, 3))
        return Triangles(np.concatenate(points), np.concatenate(triangles))


def _trunks(placement: Placement, low: Matrix, high: Matrix) -> Matrix:
    """Return the lower and then the upper ring of each trunk that stands within a box's x and z."""
    found, scatter = [np.zeros((0, 2 * SIDES, 3))], placement.scatter
    for cell in placement.cells_in(low[0], high[0], low[2], high[2]):
        feet, _, scales, _ = placement.copies(cell)
        within = ((low <= feet) & (feet < high))[:, ::2].all(axis=1)
        bottom = (_RING - (0, SINKING, 0)) * scatter.collider
        top = _RING * scatter.collider + (0, placement.tallest / (scatter.scale[1] or 1), 0)
        found.append(feet[within, None] + scales[within, None, None] * np.vstack([bottom, top]))
    return np.concatenate(found)
