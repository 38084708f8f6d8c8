"""The material of a decal on a certain surface."""

from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from footlight.assets.inline import Material
from footlight.assets.material import NORMALS, PICK, MaterialAsset, Pass, Surface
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
    own = (getattr(decal, name) for name in LOOK[:4])
    material = _material(tuple(own), Surface(**lighting), bias, decal.where)
    # Before other translucent things, and in an order that does not change with the view.
    return replace(material, priority=decal.order - 64, receive_shadows=under.receive_shadows)


@lru_cache(maxsize=64)
def _material(
    own: tuple[object, ...], lighting: Surface, bias: float, where: Location
) -> MaterialAsset:
    given = Material(wrap="clamp", where=where).changed(**dict(zip(LOOK, own, strict=False)))
    [plain] = (material := given.lower()).passes
    shared = {name: getattr(lighting, name) for name in _LIGHTING}
    surface = replace(plain.surface, hook=_hook(), **shared)
    drawn = Pass(surface, replace(plain.state, depth_bias=(4.0, bias)))
    return replace(material, passes=(drawn,), contexts={PICK: (), NORMALS: ()}, sort=False)


@cache
def _hook() -> ShaderSource:
    return ShaderSource(Path(__file__).with_name("decal.glsl").read_text("utf-8"))
