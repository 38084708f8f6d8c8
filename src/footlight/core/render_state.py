"""The fixed-function state of a draw, shared by assets and the GPU layer."""

from dataclasses import dataclass
from typing import Literal

Compare = Literal[
    "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"
]
Factor = Literal[
    "zero",
    "one",
    "src_color",
    "one_minus_src_color",
    "src_alpha",
    "one_minus_src_alpha",
    "dst_alpha",
    "one_minus_dst_alpha",
    "dst_color",
    "one_minus_dst_color",
    "src1_color",
]
Equation = Literal["add", "subtract", "reverse_subtract", "min", "max"]
StencilAction = Literal[
    "keep",
    "zero",
    "replace",
    "increment",
    "decrement",
    "increment_wrap",
    "decrement_wrap",
    "invert",
]
Wrap = Literal["repeat", "mirror", "clamp", "border"]
Filter = Literal["nearest", "linear"]


@dataclass(frozen=True, slots=True)
class Blend:
    """result = equation(source factor × drawn, destination factor × already there)."""

    source: Factor = "one"
    destination: Factor = "zero"
    equation: Equation = "add"


REPLACE = Blend()
ALPHA = Blend("src_alpha", "one_minus_src_alpha")
ADD = Blend("one", "one")


@dataclass(frozen=True, slots=True)
class Stencil:
    test: Compare = "always"
    reference: int = 0
    mask: int = 0xFF
    fail: StencilAction = "keep"
    depth_fail: StencilAction = "keep"
    passed: StencilAction = "keep"


@dataclass(frozen=True, slots=True)
class RenderState:
    """Blend, depth, stencil and raster state. Front faces are counter-clockwise."""

    blend: Blend = REPLACE
    alpha_blend: Blend | None = None
    """For the alpha channel, where it differs from `blend`."""
    depth_test: Compare = "less_equal"
    depth_write: bool = True
    depth_bias: tuple[float, float] = (0.0, 0.0)
    """Constant and slope terms; positive values move toward the eye."""
    cull: Literal["back", "front", "none"] = "back"
    color_write: str = "RGBA"
    alpha_to_coverage: bool = False
    polygons: Literal["solid", "wireframe", "points"] = "solid"
    stencil: Stencil | None = None


@dataclass(frozen=True, slots=True)
class Sampler:
    """How a texture is read."""

    wrap: tuple[Wrap, Wrap, Wrap] = ("repeat", "repeat", "repeat")
    minify: Filter = "linear"
    magnify: Filter = "linear"
    mipmap: Filter | None = "linear"
    anisotropy: float = 1.0
    border: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    mip_bias: float = 0.0
    compare: Compare | None = None


CLAMPED = Sampler(wrap=("clamp", "clamp", "clamp"), mipmap=None)
