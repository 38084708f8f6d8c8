"""The materials of quads.

Solid texels write depth among the opaque things, and all texels are blended later with no depth
writes. So quads hide each other correctly in any order, and those in one plane never z-fight.
Picking draws them in the order of blending, so it finds the one that shows.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from footlight.assets.image import Image
from footlight.assets.material import OPAQUE, PICK, PREPASS, MaterialAsset, Pass, Surface
from footlight.assets.program import ShaderSource
from footlight.assets.texture import Texture
from footlight.core.render_state import ALPHA, REPLACE, RenderState, Sampler

FIELD_RANGE = 16
"""The texels between the distances that a field's least and greatest values stand for."""
ON_TOP_PRIORITY = 100
_CLAMP = Sampler(("clamp", "clamp", "clamp"))
_PIXELS = Sampler(_CLAMP.wrap, "nearest", "nearest")


class Style(NamedTuple):
    """What quads must share to be drawn together."""

    image: Image
    filter: str
    """`pixels`, `smooth`, or `distance` if the image's alpha is a signed distance field."""
    lit: bool
    layer: str
    on_top: bool = False
    cast_shadows: bool = False


def quad_material(style: Style) -> MaterialAsset:
    field = style.filter == "distance"
    sampler = _PIXELS if style.filter == "pixels" else _CLAMP
    texture = Texture(style.image, sampler, "image", srgb=style.lit, opacity=not field)
    color = Pass(
        Surface(
            "pbr" if style.lit else "unlit",
            roughness=1,
            specular_strength=0,
            two_sided=True,
            hook=_hook(field, False),
        ),
        RenderState(ALPHA, None, "always" if style.on_top else "less_equal", False, (4, 1), "none"),
    )
    depth = Pass(
        Surface("unlit", alpha_test=("greater_equal", 1.0), hook=_hook(field, True)),
        RenderState(cull="none", color_write=""),
    )
    pick = Pass(
        replace(color.surface, alpha_test=("greater", 0.0)), replace(color.state, blend=REPLACE)
    )
    solid = {OPAQUE: (depth,)}
    if style.lit:  # Or they would take the bounced light of what is behind them.
        solid[PREPASS] = (Pass(replace(depth.surface, two_sided=True), RenderState(cull="none")),)
    return MaterialAsset(
        (color,),
        {PICK: (pick,), **({} if style.on_top else solid)},
        textures=(texture,),
        priority=ON_TOP_PRIORITY * style.on_top,
        cast_shadows=style.cast_shadows,
    )


@cache
def _hook(field: bool, solid_part: bool) -> ShaderSource:
    defines = (
        f"#define DISTANCE_FIELD {FIELD_RANGE:.1f}\n" * field + "#define SOLID_PART\n" * solid_part
    )
    lines = Path(__file__).with_name("quad.glsl").read_text("utf-8").splitlines()
    return ShaderSource(defines + "\n".join(line.partition("//")[0] for line in lines))
