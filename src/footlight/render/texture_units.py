"""Which texture each sampler of a pass's program reads."""

from dataclasses import replace
from typing import Any

from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.texture import Texture
from footlight.core.diagnostics import NOWHERE
from footlight.gpu.shaders import GpuProgram
from footlight.render import surfaces
from footlight.render.sources import MAX_SAMPLERS
from footlight.scene.object_inputs import InputLayout


def assign_units(
    material_pass: Pass, material: MaterialAsset, inputs: InputLayout, shader: GpuProgram
) -> list[tuple[Texture, list[str]]]:
    """Return each unit's texture, with the sampler uniforms that read it."""
    own = [] if material_pass.program else surfaces.textures(material_pass.surface)
    units: list[tuple[Texture, list[str]]] = [(replace(t, srgb=srgb), []) for t, srgb in own]
    available = (*material_pass.textures, *material.textures)
    own_images = dict(inputs.images)
    numbered = len(material_pass.textures) if material_pass.program else 0
    units += ((texture, []) for texture in material_pass.textures[:numbered])
    for name, uniform in shader.uniforms.items():
        shape: Any = uniform.sampler_shape
        generated = name.startswith("fl_") and material_pass.program is None
        if shape is None or generated or name == "fl_depth_layers":
            continue
        named = next((n for n, texture in enumerate(available) if texture.name == name), None)
        given = material_pass.uniforms.get(name)
        number = int(given.value[0]) if given and given.value else None
        unnamed = numbered > 0 and not any(t.name in shader.uniforms for t in available)
        unit = named if named is not None else number
        if unit is None and unnamed:
            unit = 0
        if (
            unit is None
            or not 0 <= unit < numbered
            or (units[unit][1] and units[unit][0].shape != shape)
        ):
            texture = Texture(name=name) if named is None else available[named]
            unit = len(units)
            units.append((texture, []))
        texture = replace(units[unit][0], shape=shape)
        if name in own_images:
            texture = replace(texture, image=own_images[name], frames=(), where=NOWHERE)
        units[unit] = texture, [*units[unit][1], name]
    return units[:MAX_SAMPLERS]
