"""The records that the native walker and queue read; see draw.h and walker.c."""

import struct
from functools import lru_cache
from typing import NamedTuple

from footlight.core.render_state import REPLACE, Blend, RenderState
from footlight.gpu import gl as G

INSTANCE = struct.Struct("16f4i")
ROW_INSTANCE = struct.Struct("2i")
FIRST_INSTANCE_LOCATION = 11
NUMBERS_LOCATION = FIRST_INSTANCE_LOCATION + 4
SORTED, SINGLE, FOLLOWS_EYE, EXPANDED, SAME_INPUTS = 1, 2, 4, 8, 16
PEELABLE, DEFORMED, ADDS, MULTIPLIES, STRAYS = 32, 64, 128, 256, 512
ANIMATED, CUT_OUT = 1024, 2048
NO_CALL, CALL_PER_PASS, CALL_PER_DRAW = 0, 1, 2
ORDERS = {"state": 0, "near_first": 1, "far_first": 2, "none": 3}


class DrawItem(NamedTuple):
    """One pass over one part of a renderable."""

    key: int
    pass_id: int
    vertex_array: int
    mode: int
    first_index: int
    index_count: int
    base_vertex: int
    token: int
    flags: int
    record: int
    rest: int
    node: int
    input_texels: int
    x: float
    y: float
    z: float
    nearest: float
    farthest: float
    least_error: float = 0.0
    most_error: float = 0.0
    layers: int = 0
    box: tuple[float, ...] = (0.0,) * 6
    revision: int = 0

    def pack(self) -> bytes:
        numbers = struct.pack("Q12i", *self[:13]) + G.floats(*self[13:-3])
        numbers += struct.pack("i", self.layers) + G.floats(*self.box)
        return numbers + struct.pack("I4x", self.revision)


def sort_key(priority: int, number: int, program: int, pass_id: int, geometry: int) -> int:
    """Return the sort key of a draw that is not depth-sorted; queue.c shows the bit layout."""
    key = min(max(priority + 128, 0), 255) << 6 | min(number, 31)
    return (((key << 10 | program % 2**10) << 18 | pass_id % 2**18) << 21 | geometry % 2**21) << 1


def with_geometry(key: int, geometry: int) -> int:
    """Return the sort key of the same pass over other triangles."""
    return key >> 22 << 22 | geometry % 2**21 << 1


def _blend(blend: Blend) -> tuple[int, int, int]:
    return (
        G.BLEND_FACTORS[blend.source],
        G.BLEND_FACTORS[blend.destination],
        G.BLEND_EQUATIONS[blend.equation],
    )


@lru_cache(maxsize=1024)
def pack_state(state: RenderState) -> bytes:
    alpha, stencil = state.alpha_blend or state.blend, state.stencil
    stencil_state = [0] * 7
    if stencil is not None:
        ops = (G.STENCIL_OPS[op] for op in (stencil.fail, stencil.depth_fail, stencil.passed))
        test = G.COMPARE_FUNCS[stencil.test]
        stencil_state = [1, test, stencil.reference & 255, stencil.mask & 255, *ops]
    return struct.pack(
        "20I",
        state.blend != REPLACE or alpha != REPLACE,
        *_blend(state.blend),
        *_blend(alpha),
        *stencil_state,
        G.COMPARE_FUNCS[state.depth_test],
        state.depth_write,
        G.CULL_FACES[state.cull],
        sum(1 << bit for bit, channel in enumerate("RGBA") if channel in state.color_write),
        state.alpha_to_coverage,
        G.POLYGON_MODES[state.polygons],
    ) + G.floats(*state.depth_bias)
