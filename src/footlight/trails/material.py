"""What a trail's segments are drawn as."""

from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from footlight.assets.inline import BLENDS, Picture
from footlight.assets.material import NORMALS, PICK, MaterialAsset, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.program import ShaderSource
from footlight.assets.texture import Texture
from footlight.core.diagnostics import Location
from footlight.core.render_state import RenderState, Sampler
from footlight.trails.components import TrailComponent

SEGMENT = MeshData(
    [(0, -1, 0), (1, 0, -1), (1, 0, 1), (0, 1, 0)],
    [0, 1, 2, 0, 2, 3],
    uvs=[(0, 1), (0, 1), (0, 0), (0, 0)],
)


def trail_material(trail: TrailComponent) -> MaterialAsset:
    repeats, flat = trail.texture_length is not None, trail.facing == "flat"
    look = trail.texture, repeats, flat, trail.blend, trail.lit, trail.intensity
    return _material(*look, trail.where)


@lru_cache(maxsize=64)
def _material(
    image: Picture,
    repeats: bool,
    flat: bool,
    blend: str,
    lit: bool,
    intensity: float,
    where: Location,
) -> MaterialAsset:
    shading = Surface("pbr" if lit else "unlit", roughness=0.9, flat=lit, hook=_hook(bool(image)))
    state = RenderState(BLENDS[blend], depth_write=False, cull="none")
    if flat:  # A skid mark lies in the plane of the road.
        state = replace(state, depth_bias=(4.0, 1.0))
    sampler = Sampler(("repeat" if repeats else "clamp", "clamp", "clamp"), anisotropy=8.0)
    return MaterialAsset(
        (Pass(shading, state),),
        contexts={PICK: (), NORMALS: ()},
        inputs={"intensity": (intensity,)},
        textures=(Texture(image, sampler, "picture", opacity=True, where=where),) if image else (),
        where=where,
    )


@cache
def _hook(textured: bool) -> ShaderSource:
    text = Path(__file__).with_name("ribbon.glsl").read_text("utf-8")
    return ShaderSource("#define TEXTURED\n" * textured + text)
