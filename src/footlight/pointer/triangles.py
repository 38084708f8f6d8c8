"""Where a ray meets a model's triangles."""

from weakref import WeakKeyDictionary

import numpy as np

from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.core.matrices import Floats, Matrix

LEAF = 64
"""How many consecutive triangles share a bounding box."""
EDGE = 1e-9
"""In barycentric units, so that no ray slips between two triangles."""

_boxes: WeakKeyDictionary[MeshData, tuple[int, Floats, Floats]] = WeakKeyDictionary()


def cast(
    model: Model, part: Part, palette: Floats | None, matrix: Matrix, ray: Matrix, cull: str
) -> tuple[float, Matrix] | None:
    """Return the distance to a part's nearest drawn face, and that face's normal toward the ray.

    `ray` is a start and a unit direction in the world, and `matrix` places the model there.
    """
    mesh, run, rigid = part.mesh, part.run, part.skin is None and not part.mesh.morphs
    if rigid and part.node >= 0:
        node = (model.rest_palette if palette is None else palette)[part.node]
        matrix = matrix @ np.vstack([node.reshape(3, 4), (0, 0, 0, 1)])
    basis, start = matrix[:3, :3], ray[0] - matrix[:3, 3]
    determinant = np.linalg.det(basis)
    indices = mesh.triangles[run.start : run.stop]
    if rigid and len(run) > 4 * LEAF and abs(determinant) > 1e-30:
        near = _near(mesh, *np.linalg.solve(basis, np.array([start, ray[1]]).T).T)
        indices = mesh.triangles[near[(near >= run.start) & (near < run.stop)]]
    points = mesh.positions if rigid else model.positions(part, palette)
    a, b, c = (points[indices.T] @ basis.T) - start
    # Möller and Trumbore's test, as triple products about the ray's start.
    normals, sweep = np.cross(b - a, c - a), np.cross(ray[1], a)
    facing = normals @ ray[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        u = -np.einsum("ij,ij->i", sweep, c - a) / facing
        v = np.einsum("ij,ij->i", sweep, b - a) / facing
        distances = np.einsum("ij,ij->i", normals, a) / facing
        met = (u >= -EDGE) & (v >= -EDGE) & (u + v <= 1 + EDGE) & (distances >= 0)
    if cull != "none":
        met &= (facing < 0) == ((cull == "back") == (determinant >= 0))
    if not met.any():
        return None
    nearest = np.where(met, distances, np.inf).argmin()
    normal = normals[nearest] / np.linalg.norm(normals[nearest]) * -np.sign(facing[nearest])
    return float(distances[nearest]), normal


def _near(mesh: MeshData, start: Matrix, direction: Matrix) -> np.ndarray:
    """Return the numbers of the triangles whose leaf's box a ray in the mesh's space crosses."""
    if (known := _boxes.get(mesh)) is None or known[0] != mesh.version:
        corners = mesh.positions[mesh.triangles.ravel()]
        firsts = np.arange(0, len(corners), 3 * LEAF)
        low, high = np.minimum.reduceat(corners, firsts), np.maximum.reduceat(corners, firsts)
        margin = 1e-5 * np.abs(corners).max()
        known = _boxes[mesh] = mesh.version, (low - margin).T.copy(), (high + margin).T.copy()
    inverse = 1 / np.where(np.abs(direction) < 1e-30, 1e-30, direction)[:, None]
    one, other = ((side - start[:, None]) * inverse for side in known[1:])
    enters, leaves = np.minimum(one, other).max(axis=0), np.maximum(one, other).min(axis=0)
    crossed = np.flatnonzero(leaves >= np.maximum(enters, 0))
    return (crossed[:, None] * LEAF + np.arange(LEAF)).ravel()
