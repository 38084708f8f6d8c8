"""The texture units and `rtshader_system` of a pass without programs, as a surface."""

import math
from dataclasses import replace
from typing import Any

from footlight.assets.library import Library
from footlight.assets.material import Surface
from footlight.assets.texture import TextureStage
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.formats.ogre.lower_textures import lower_stage, lower_texture
from footlight.formats.ogre.materials import PassDefinition
from footlight.formats.ogre.rtss import PassShading, Triplanar, UnitShading
from footlight.formats.ogre.textures import TextureUnit
from footlight.formats.ogre.values import ignored

_PARALLAX: dict[str | None, Any] = {"parallax": "offset", "parallax_occlusion": "occlusion"}
_OF_LIGHTING = ("lighting_stage", "texturing_stage", "image_based_lighting", "normal_map")


def shaded_surface(surface: Surface, definition: PassDefinition, library: Library) -> Surface:
    """Return a pass's fixed-function surface with its textures, and lit as its blocks say."""
    units, shading = definition.texture_units, definition.rtshader_system
    if normal_maps := [unit for unit in units if _normals(unit)]:
        units, shading = [u for u in units if u not in normal_maps], shading or PassShading()
    if shading and not definition.lighting:
        _report(definition, _OF_LIGHTING, "the pass has lighting off", library)
    elif shading:
        shading.report_ignored(library.report)
        normal_maps += filter(None, [shading.normal_map])
        if shading.lighting_stage == "metal_roughness":
            late = shading.texturing_stage == "late_add_blend"
            emissive = [unit for unit in units if late and unit.colour_op_ex.op == "add"]
            units = [unit for unit in units if unit not in emissive]
            surface = _metal_roughness(surface, definition, shading, library)
            surface = _with_emissive_map(surface, definition, emissive, library)
        else:
            surface = _blinn_phong(surface, shading, bool(normal_maps), library)
        surface = _with_normal_map(surface, normal_maps, library)
    stages = tuple(lower_stage(unit, library) for unit in units)
    surface = replace(surface, stages=stages) if stages else surface
    if shading and shading.triplanar:
        return _with_triplanar(surface, shading.triplanar, library)
    return surface


def report_programmed(definition: PassDefinition, library: Library) -> None:
    """Warn of all that the blocks say in a pass with programs, for which none are generated."""
    words = *_OF_LIGHTING, "triplanarTexturing"
    _report(definition, words, "the pass has programs of its own", library)


def _report(
    definition: PassDefinition, words: tuple[str, ...], reason: str, library: Library
) -> None:
    of_units = (unit.rtshader_system for unit in definition.texture_units)
    for block in filter(None, (definition.rtshader_system, *of_units)):
        block.report_ignored(library.report)
        for word in filter(block.written.__contains__, words):
            ignored(library.report, block.at(word), word, reason)


def _normals(unit: TextureUnit) -> UnitShading | None:
    block = unit.rtshader_system
    return block if isinstance(block, UnitShading) and block.normal_map else None


def _blinn_phong(surface: Surface, shading: PassShading, mapped: bool, library: Library) -> Surface:
    reason = "it needs lighting_stage metal_roughness"
    shading.report_ignored(library.report, {"image_based_lighting": reason})
    gain = (surface.shininess + 8) / (8 * math.pi) if shading.normalised else 1.0
    return replace(
        surface,
        per_fragment=shading.lighting_stage == "per_pixel" or mapped or shading.two_sided,
        two_sided=shading.two_sided,
        specular=Color(*(channel * gain for channel in surface.specular[:3])),
    )


def _metal_roughness(
    surface: Surface, definition: PassDefinition, shading: PassShading, library: Library
) -> Surface:
    reason = "with metal_roughness, ambient light is reflected by the diffuse colour"
    if definition.ambient[:3] != definition.diffuse[:3]:
        definition.report_ignored(library.report, {"ambient": reason})
    packed, cube = (
        lower_texture(unit, library) if unit else None
        for unit in (shading.metal_roughness_map, shading.image_based_lighting)
    )
    roughness, metallic = (1.0, 1.0) if packed else definition.specular[:2]
    return replace(
        surface,
        shading="pbr",
        ambient=None,
        specular=BLACK,
        roughness=min(max(roughness, 0.0), 1.0),
        metallic=min(max(metallic, 0.0), 1.0),
        metallic_roughness_map=packed,
        occlusion_map=packed if shading.occlusion else None,
        environment_map=cube,
        environment_strength=shading.luminance,
        two_sided=definition.cull_hardware == "none",
    )


def _with_emissive_map(
    surface: Surface, definition: PassDefinition, units: list[TextureUnit], library: Library
) -> Surface:
    if not units:
        return surface
    reason = "the first unit with colour_op add gives all of the pass's glow"
    definition.report_ignored(library.report, {"emissive": reason})
    for unit in units[1:]:
        ignored(library.report, unit.where, "texture_unit", reason)
    return replace(surface, emissive=WHITE, emissive_map=lower_texture(units[0], library))


def _with_normal_map(surface: Surface, units: list[TextureUnit], library: Library) -> Surface:
    if not units or not (normals := _normals(units[-1])):
        return surface
    for unit in units[:-1]:
        ignored(library.report, unit.where, "this normal map", "only a pass's last one is drawn")
    return replace(
        surface,
        normal_map=lower_texture(units[-1], library),
        normal_space="object" if normals.normal_map == "object_space" else "tangent",
        parallax=_PARALLAX.get(normals.normal_map),
        parallax_depth=normals.height_scale,
    )


def _with_triplanar(surface: Surface, triplanar: Triplanar, library: Library) -> Surface:
    scaled = triplanar.scale, 0.0, 0.0, 0.0, triplanar.scale, 0.0
    projected = (
        replace(lower_texture(unit, library), coordinates=f"triplanar_{axis}", transform=scaled)
        for unit, axis in zip(triplanar.textures, "xyz", strict=True)
    )
    stages = *surface.stages, *map(TextureStage, projected)
    return replace(surface, stages=stages, triplanar=(triplanar.plateau, triplanar.speed))
