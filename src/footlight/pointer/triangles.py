"""Where a ray meets a model's triangles."""

from weakref import WeakKeyDictionary

import numpy as np

from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.core._native import nearest_face
from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import Vec3

LEAF = 64
"""How many consecutive triangles share a bounding box."""
_SIDES = {"back": 1, "front": -1, "none": 0}
"""The faces that are drawn, by those that are culled."""

_boxes: WeakKeyDictionary[MeshData, tuple[int, Floats]] = WeakKeyDictionary()


def cast(
    model: Model, part: Part, palette: Floats | None, matrix: Matrix, ray: Matrix, cull: str
) -> tuple[float, Vec3] | None:
    """Return the distance to a part's nearest drawn face, and that face's normal toward the ray.

    `ray` is a start and a unit direction in the world, and `matrix` places the model there.
    """
    mesh, run, rigid = part.mesh, part.run, part.skin is None and not part.mesh.morphs
    if rigid and part.node >= 0:
        node = (model.rest_palette if palette is None else palette)[part.node]
        matrix = matrix @ np.vstack([node.reshape(3, 4), (0, 0, 0, 1)])
    points = mesh.positions if rigid else model.positions(part, palette).astype(np.float32, "C")
    boxes = _leaf_boxes(mesh) if rigid and len(run) > LEAF else b""
    return nearest_face(
        points, mesh.triangles, run.start, run.stop, boxes, LEAF, matrix, ray, _SIDES[cull]
    )


def _leaf_boxes(mesh: MeshData) -> Floats:
    """Return the centre and half size of each leaf's box."""
    if (known := _boxes.get(mesh)) is None or known[0] != mesh.version:
        corners = mesh.positions[mesh.triangles.ravel()]
        firsts = np.arange(0, len(corners), 3 * LEAF)
        low, high = np.minimum.reduceat(corners, firsts), np.maximum.reduceat(corners, firsts)
        halves = (high - low) / 2 + 1e-5 * np.abs(corners).max()
        known = _boxes[mesh] = mesh.version, np.hstack([(low + high) / 2, halves])
    return known[1]
