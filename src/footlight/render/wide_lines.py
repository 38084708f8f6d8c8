"""Lines wider than a pixel, which core OpenGL lacks. Each becomes a quad that lines.glsl places."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from footlight.assets.material import Pass
from footlight.assets.mesh import MeshData, Morph
from footlight.assets.model import Part
from footlight.core.matrices import Floats

_ENDS = [0, 0, 1, 1]
_CORNER_CODES = np.array([-1, 1, -2, 2], np.float32)
"""The sign is the side of the line; 1 is its start and 2 its end."""
_HASH = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def has_wide_lines(part: Part, material_pass: Pass) -> bool:
    if material_pass.surface.line_width == 1 or material_pass.program or part.order:
        return False
    primitive, polygons = part.mesh.primitive, material_pass.state.polygons
    return primitive == "lines" or (primitive, polygons) == ("triangles", "wireframe")


class LineQuads:
    def __init__(self) -> None:
        self._made = WeakKeyDictionary[MeshData, tuple[int, MeshData]]()

    def get(self, mesh: MeshData) -> MeshData:
        """Return a quad for each of a mesh's lines, or triangles' edges, in their order."""
        if mesh not in self._made or self._made[mesh][0] != mesh.version:
            self._made[mesh] = mesh.version, _quads(mesh)
        return self._made[mesh][1]


def _quads(mesh: MeshData) -> MeshData:
    indices, positions = mesh.triangles.astype(np.intp), mesh.positions
    if mesh.primitive == "lines":
        lines, neighbours = indices, _neighbours(positions, indices)
    else:
        lines = indices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        neighbours = indices[:, [2, 2, 0, 0, 1, 1]].reshape(-1, 2)
    own = lines[:, _ENDS].ravel()
    arrays = {name: array.take(own, axis=0) for name, array in mesh.attributes.items()}
    other = positions.take(lines[:, ::-1][:, _ENDS].ravel(), axis=0)
    arrays["line_other"] = np.column_stack([other, np.tile(_CORNER_CODES, len(lines))])
    for name, beyond in zip(("line_before", "line_after"), neighbours.T, strict=True):
        arrays[name] = positions.take(beyond.repeat(4), axis=0)
    morphs = tuple(Morph(morph.positions[own]) for morph in mesh.morphs)
    triangles = (4 * np.arange(len(lines))[:, None] + (0, 2, 1, 1, 2, 3)).ravel()
    return MeshData(
        arrays.pop("position"),
        triangles,
        normals=arrays.pop("normal"),
        attributes=arrays,
        morphs=morphs,
    )


def _neighbours(positions: Floats, lines: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return, for each end, the far vertex of a line that joins it there, or else its own."""
    ends = lines.ravel()
    points = positions.take(ends, axis=0) + np.float32(0)  # Turns -0 into 0.
    order = np.argsort(points.view(np.uint32).astype(np.uint64) @ _HASH, kind="stable")
    same = (points[order[1:]] == points[order[:-1]]).all(axis=1)
    pairs = np.flatnonzero(same & ~np.append(False, same[:-1]))
    first, second, found = order[pairs], order[pairs + 1], ends.copy()
    found[first], found[second] = ends[second ^ 1], ends[first ^ 1]
    return found.reshape(-1, 2)
