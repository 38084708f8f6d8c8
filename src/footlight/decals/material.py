"""The material of a decal on a certain surface."""

from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from footlight.assets.inline import Material
from footlight.assets.material import NORMALS, PICK, MaterialAsset, Pass
from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import Location
from footlight.decals.components import DecalComponent

LOOK = "texture", "normal_map", "emissive", "blend", "roughness", "lit", "order"
"""The fields of a decal that its material depends on."""
_LIGHTING = (
    *("shading", "roughness", "specular", "shininess", "flat", "fog"),
    *("light_range", "light_zone", "light_scale", "light_limit"),
)
"""The fields of a surface that a decal on it shares."""
MESH_BIAS, TERRAIN_BIAS = 1.0, 2.0
"""In pixels. What is drawn may be a coarser level of detail than what the decal was cut from."""


def decal_material(decal: DecalComponent, under: MaterialAsset, bias: float) -> MaterialAsset:
    first = under.passes[0] if under.passes and not under.passes[0].program else Pass()
    lighting = {name: getattr(first.surface, name) for name in _LIGHTING}
    if decal.roughness is not None:
        lighting["roughness"] = decal.roughness
    if not decal.lit:
        lighting["shading"] = "unlit"
    own = tuple(getattr(decal, name) for name in LOOK[:4])
    shared = tuple(lighting.items())
    return _material(own, shared, bias, decal.order, under.receive_shadows, decal.where)


@lru_cache(maxsize=64)
def _material(
    own: tuple[object, ...],
    lighting: tuple[tuple[str, Any], ...],
    bias: float,
    order: int,
    receive_shadows: bool,
    where: Location,
) -> MaterialAsset:
    given = Material(wrap="clamp", where=where).changed(**dict(zip(LOOK, own, strict=False)))
    [plain] = (material := given.lower()).passes
    surface = replace(plain.surface, hook=_hook(), **dict(lighting))
    return replace(
        material,
        passes=(Pass(surface, replace(plain.state, depth_bias=(4.0, bias))),),
        contexts={PICK: (), NORMALS: ()},
        # Before other translucent things, and in an order that does not change with the view.
        priority=order - 64,
        sort=False,
        receive_shadows=receive_shadows,
    )


@cache
def _hook() -> ShaderSource:
    return ShaderSource(Path(__file__).with_name("decal.glsl").read_text("utf-8"))
