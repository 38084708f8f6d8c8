"""The passes of a material that transmits light.

Its surface is translucent: dual-source blending adds what it reflects and tints what is already
drawn, so any number of panes and particles show through each other. Before that, in contexts of
their own, it bends and blurs the picture behind it; see refraction.py.
"""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from footlight.assets.material import (
    DEPTH,
    EXITS,
    OPAQUE,
    REFRACTION,
    SHADOW,
    GlassPass,
    MaterialAsset,
    Pass,
)
from footlight.assets.model import Part
from footlight.core.render_state import REPLACE, Blend, RenderState

DUAL_SOURCE = Blend("one", "src1_color")
MAX_OPENNESS = 4.0
"""Of a solid; a hemisphere has 6.3."""
_WELD_STEPS = 2**19  # Even, so that a seam through the middle does not lie between two steps.
_openness = WeakKeyDictionary[Part, tuple[object, float]]()


def glass_pass(given: Pass, tinted: bool, context: str) -> Pass | None:
    """Return what a transmissive pass draws in a context. Other contexts get its surface."""
    surface, state = given.surface, given.state
    blended = tinted or state.blend != REPLACE
    # One material often covers both a lamp's glass and its frame, which must hide what is behind.
    metal = surface.metallic > 0 and surface.metallic_roughness_map is not None
    framed = not blended and (metal or surface.transmission_map is not None)

    def drawn(kind: GlassPass, state: RenderState) -> Pass:
        own = replace(surface, glass_pass=kind, glass_blended=blended)
        if kind == "exits":
            own = replace(own, two_sided=False)
        return replace(given, surface=own, state=state)

    if context == SHADOW:
        return drawn("shadow", RenderState(cull=state.cull, color_write=""))
    if context in (OPAQUE, DEPTH):
        written = replace(state, color_write="") if context == DEPTH else state
        return drawn("opaque", written) if framed else None
    if context == EXITS:
        return drawn("exits", RenderState(cull="front")) if surface.solid else None
    state = replace(state, blend=DUAL_SOURCE, alpha_blend=DUAL_SOURCE, depth_write=False)
    if context == REFRACTION:
        cull = "back" if surface.solid else state.cull
        return drawn("refraction", replace(state, cull=cull, depth_test="less"))
    return drawn("surface", replace(state, depth_test="less") if framed else state)


def on_part(material: MaterialAsset, part: Part) -> MaterialAsset:
    """Return a transmissive material as a part shows it: solid, if that encloses a volume."""
    thickness, mesh = material.passes[0].surface.thickness, part.mesh
    if thickness == 0 or mesh.primitive != "triangles":
        return material
    # Vertices that move leave a mesh as closed as it was.
    if part not in _openness or _openness[part][0] is not mesh.triangles:
        _openness[part] = mesh.triangles, _measure_openness(part)
    # A hole may be the mouth of a bottle; but with a thickness given, it is a flaw in a solid.
    if _openness[part][1] > (0 if thickness is None else MAX_OPENNESS):
        return material
    passes = (replace(each, surface=replace(each.surface, solid=True)) for each in material.passes)
    return replace(material, passes=tuple(passes))


def _measure_openness(part: Part) -> float:
    """Return the square of the length of its open edges, over its area: 16 for a square."""
    points = np.nan_to_num(part.mesh.positions).astype(float)
    points -= points.min(axis=0)
    points /= max(points.max(), 1e-30)
    cells = np.rint(points * _WELD_STEPS).astype(np.int64) @ (1 << 40, 1 << 20, 1)
    _, kept, welded = np.unique(cells, return_index=True, return_inverse=True)
    starts = kept[welded][part.mesh.triangles[part.run.start : part.run.stop]].astype(np.int64)
    ends = np.roll(starts, 1, axis=1)
    edges = points[ends] - points[starts]
    unpaired = ~np.isin(starts << 32 | ends, ends << 32 | starts)
    area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).sum() / 2
    return float(np.linalg.norm(edges[unpaired], axis=1).sum() ** 2 / max(area, 1e-30))
