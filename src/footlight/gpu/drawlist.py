"""The records that the native walker and queue read; see draw.h and walker.c."""

import struct
from functools import lru_cache
from typing import NamedTuple

from footlight.core.state import REPLACE, Blend, RenderState
from footlight.gpu.gl import COMPARES, floats

INSTANCE = struct.Struct("16f4i")
FIRST_INSTANCE_LOCATION = 11
SORTED, SINGLE, FOLLOWS_EYE = 1, 2, 4
PLAIN, CALL_PER_PASS, CALL_PER_DRAW = 0, 1, 2
ORDERS = {"state": 0, "near_first": 1, "far_first": 2, "none": 3}

_FACTORS = {"zero": 0, "one": 1} | {
    f"{sense}{term}": 0x300 + 2 * number + bool(sense)
    for number, term in enumerate(("src_color", "src_alpha", "dst_alpha", "dst_color"))
    for sense in ("", "one_minus_")
}
_EQUATIONS = {
    "add": 0x8006,
    "min": 0x8007,
    "max": 0x8008,
    "subtract": 0x800A,
    "reverse_subtract": 0x800B,
}
_ACTIONS = {
    "zero": 0,
    "invert": 0x150A,
    "keep": 0x1E00,
    "replace": 0x1E01,
    "increment": 0x1E02,
    "decrement": 0x1E03,
    "increment_wrap": 0x8507,
    "decrement_wrap": 0x8508,
}
_CULLS = {"none": 0, "front": 0x404, "back": 0x405}
_POLYGONS = {"points": 0x1B00, "wireframe": 0x1B01, "solid": 0x1B02}


class Item(NamedTuple):
    """One pass over one part of a look."""

    key: int
    drawing: int
    vertex_array: int
    mode: int
    first_index: int
    index_count: int
    base_vertex: int
    token: int
    flags: int
    rest: int
    node: int
    joints: int
    weights: int
    morphs: int
    x: float
    y: float
    z: float
    nearest: float
    farthest: float

    def pack(self) -> bytes:
        return struct.pack("Q13i", *self[:14]) + floats(*self[14:])


def sort_key(priority: int, number: int, program: int, drawing: int, geometry: int) -> int:
    """Return the rank of an unsorted draw; queue.c draws the layout."""
    key = min(max(priority + 128, 0), 255) << 6 | min(number, 31)
    return (((key << 10 | program % 2**10) << 18 | drawing % 2**18) << 21 | geometry % 2**21) << 1


def _blend(blend: Blend) -> tuple[int, int, int]:
    return _FACTORS[blend.source], _FACTORS[blend.destination], _EQUATIONS[blend.equation]


@lru_cache(maxsize=1024)
def pack_state(state: RenderState) -> bytes:
    alpha, stencil = state.alpha_blend or state.blend, state.stencil
    stencilling = [0] * 7
    if stencil is not None:
        actions = (
            _ACTIONS[action] for action in (stencil.fail, stencil.depth_fail, stencil.passed)
        )
        stencilling = [
            1,
            COMPARES[stencil.test],
            stencil.reference & 255,
            stencil.mask & 255,
            *actions,
        ]
    return struct.pack(
        "20I",
        state.blend != REPLACE or alpha != REPLACE,
        *_blend(state.blend),
        *_blend(alpha),
        *stencilling,
        COMPARES[state.depth_test],
        state.depth_write,
        _CULLS[state.cull],
        sum(1 << bit for bit, channel in enumerate("RGBA") if channel in state.color_write),
        state.alpha_to_coverage,
        _POLYGONS[state.polygons],
    ) + floats(*state.depth_bias)
