"""Keeps coverage in a picture's alpha, premultiplied, while the background is clear."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from footlight.core.render_state import ADD, REPLACE, Blend, RenderState

OVER = Blend("one", "one_minus_src_alpha")
_KEEP = Blend("zero", "one")
WHERE_DRAWN = RenderState(ADD, REPLACE, depth_test="greater", depth_write=False, cull="none")
"""For the pass that makes opaque whatever has written depth, whichever alpha its shader gave."""


def keeping_coverage(state: RenderState) -> RenderState:
    """Return a state whose blend adds to alpha only as far as it hides what is behind."""
    if state.alpha_blend is not None or state.blend == REPLACE:
        return state
    hides = state.blend.destination == "one_minus_src_alpha"
    return replace(state, alpha_blend=OVER if hides else _KEEP)


def premultiplied(color: Sequence[float]) -> tuple[float, float, float, float]:
    red, green, blue, alpha = color
    alpha = min(max(alpha, 0.0), 1.0)
    return red * alpha, green * alpha, blue * alpha, alpha


def unpremultiplied(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return straight alpha, as image files hold it. Alpha grows to hold light that was added."""
    alpha = pixels.max(-1, keepdims=True).astype(np.uint16)
    color = (pixels[..., :3].astype(np.uint16) * 255 + alpha // 2) // np.maximum(alpha, 1)
    return np.concatenate([color, alpha], -1).astype(np.uint8)
