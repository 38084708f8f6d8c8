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
_WELD_STEPS = 2**19  # Even, so that a seam through the middle does not lie between two steps.
_closed = WeakKeyDictionary[Part, tuple[int, bool]]()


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
    state = replace(state, blend=DUAL_SOURCE, alpha_blend=None, depth_write=False)
    if context == REFRACTION:
        cull = "back" if surface.solid else state.cull
        return drawn("refraction", replace(state, cull=cull, depth_test="less"))
    return drawn("surface", replace(state, depth_test="less") if framed else state)


def on_part(material: MaterialAsset, part: Part) -> MaterialAsset:
    """Return a transmissive material as a part shows it: solid, if that encloses a volume."""
    if material.passes[0].surface.thickness == 0 or not _is_closed(part):
        return material
    passes = (replace(each, surface=replace(each.surface, solid=True)) for each in material.passes)
    return replace(material, passes=tuple(passes))


def _is_closed(part: Part) -> bool:
    """Tell whether each edge has a partner that runs the other way, once vertices are welded."""
    mesh, (version, closed) = part.mesh, _closed.get(part, (None, False))
    if version != mesh.version and mesh.primitive == "triangles":
        points = np.nan_to_num(mesh.positions).astype(float)
        points -= points.min(axis=0)
        cells = np.rint(points / max(points.max(), 1e-30) * _WELD_STEPS).astype(np.int64)
        _, welded = np.unique(cells @ (1 << 40, 1 << 20, 1), return_inverse=True)
        starts = welded[mesh.triangles[part.run.start : part.run.stop]].astype(np.int64)
        ends = np.roll(starts, 1, axis=1)
        closed = np.array_equal(
            np.sort(starts << 32 | ends, None), np.sort(ends << 32 | starts, None)
        )
        _closed[part] = mesh.version, closed
    return closed
