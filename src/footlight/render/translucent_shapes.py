"""What the queue must know of a translucent part in order to tell when it needs depth peeling."""

from collections.abc import Iterable
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from footlight.assets.image import SOLID_ALPHA
from footlight.assets.material import Pass
from footlight.assets.model import Part
from footlight.core.matrices import Floats, Matrix
from footlight.core.render_state import Blend
from footlight.gpu import drawlist

MANY_LAYERS = 1000
PROBES = 128
"""Convexity is tested with this many faces against every vertex, and the other way round."""
TOLERANCE = 1e-4
"""How far a vertex may lie on the wrong side of a face, as a share of the part's size."""
Form = Literal["flat", "convex", "concave"]


class Shape(NamedTuple):
    box: tuple[float, ...]
    """The centre and the half sizes, in the mesh's space."""
    form: Form

    def layers(self, two_sided: bool) -> int:
        """Return the most surfaces of it that one ray can meet."""
        return {"flat": 1, "convex": 1 + two_sided, "concave": MANY_LAYERS}[self.form]


class ShapeCache:
    def __init__(self) -> None:
        self._shapes = WeakKeyDictionary[Part, tuple[int, Shape]]()

    def get(self, part: Part) -> Shape:
        mesh, run = part.mesh, part.run
        if part not in self._shapes or self._shapes[part][0] != mesh.version:
            if mesh.primitive == "triangles":
                corners = mesh.positions[mesh.triangles[run.start : run.stop]]
            else:
                corners = mesh.box[None].astype(np.float32)
            self._shapes[part] = mesh.version, _shape(corners)
        return self._shapes[part][1]


def _shape(corners: Floats) -> Shape:
    """`corners` has a row for each triangle, line or point."""
    points = corners.reshape(-1, 3).T.astype(float, order="C")
    low, high = points.min(axis=1), points.max(axis=1)
    centre, half = (low + high) / 2, (high - low) / 2
    form: Form = "flat"
    if corners.shape[1] == 3 and half.min() > 0:
        with np.errstate(all="ignore"):
            form = _form((points - centre[:, None]) / half.max())
    return Shape((*centre.tolist(), *half.tolist()), form)


def _form(points: Matrix) -> Form:
    """`points` has a column for each corner of each triangle, from -1 to 1."""
    a, b, c = (points[:, corner::3].T for corner in range(3))
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    real = areas > areas.max() * TOLERANCE  # A sliver's normal is mostly rounding error.
    normals, a = normals[real] / areas[real, None], a[real]
    offsets = np.einsum("ij,ij->i", normals, a)[:, None]
    faces, vertices = (
        np.linspace(0, count - 1, min(count, PROBES)).astype(int)
        for count in (len(normals), points.shape[1])
    )
    above = below = False
    every = slice(None)
    # The first test is cheap, and settles most concave meshes.
    for some_faces, some_vertices in (faces, vertices), (every, vertices), (faces, every):
        heights = normals[some_faces] @ points[:, some_vertices] - offsets[some_faces]
        above |= heights.max(initial=0) > TOLERANCE
        below |= heights.min(initial=0) < -TOLERANCE
        if above and below:
            return "concave"
    return "convex" if above or below else "flat"


def keeps_its_order(passes: Iterable[Pass]) -> bool:
    """Tell whether a material's look depends on its passes being drawn whole, one after another.

    So it is with a depth pre-pass, a stencil or an unusual depth test. Depth that is written only
    where the alpha test finds a texture solid hides nothing that would show.
    """
    for each in passes:
        state, test = each.state, each.surface.alpha_test
        solid = test is not None and test[0].startswith("greater") and test[1] >= SOLID_ALPHA
        if state.stencil or state.depth_test not in ("less", "less_equal"):
            return True
        if state.alpha_to_coverage or (state.depth_write and not solid):
            return True
    return False


def blend_flags(blend: Blend) -> int:
    """Return the flag of a blend whose draws give the same picture in any order, or 0."""
    if blend.equation != "add":
        return 0
    if blend.destination == "one" and "dst" not in blend.source:
        return drawlist.ADDS
    product = {("dst_color", "zero"), ("zero", "src_color")}
    return drawlist.MULTIPLIES * ((blend.source, blend.destination) in product)
