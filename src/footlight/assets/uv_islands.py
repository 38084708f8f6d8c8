"""The parts of a texture that a mesh's connected pieces show, such as the cells of an atlas."""

import numpy as np

from footlight.assets.mesh import MeshData
from footlight.core.matrices import Floats


def uv_bounds(mesh: MeshData) -> Floats:
    """Return for each vertex the least and the greatest u and v of all that it is connected to."""
    uvs, corners = mesh.attributes["uv"], mesh.triangles.T.astype(np.intp)
    islands = np.arange(len(uvs))
    # Union-find over arrays: each island is named by its lowest vertex.
    while ((roots := islands[corners]) != (lowest := roots.min(axis=0))).any():
        for root in roots:
            np.minimum.at(islands, root, lowest)
        while not np.array_equal(parents := islands[islands], islands):
            islands = parents
    bounds = np.tile(uvs[:, :2].T, (2, 1)).copy()
    for row, extreme in enumerate((np.minimum, np.minimum, np.maximum, np.maximum)):
        extreme.at(bounds[row], islands, uvs[:, row % 2])
    return bounds.T[islands]
