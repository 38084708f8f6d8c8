"""Definitions of `rtshader_system`, the block that configures OGRE's shader generator."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from footlight.formats.ogre.compiler import Attribute, Compiler
from footlight.formats.ogre.textures import TextureUnit
from footlight.formats.ogre.values import (
    NOTHING_TO_DO,
    BadValue,
    Definition,
    Values,
    count,
    integer,
    number,
    optional_values,
    pick,
)

DEFAULT_SCHEMES = ("", "ShaderGeneratorDefaultScheme")
_LIGHTING = ("ffp", "per_pixel", "metal_roughness", "normal_map", "gbuffer")
_SPACES = ("tangent_space", "object_space", "parallax", "parallax_occlusion")
_OWN_SHADOWS = "shadows follow the scene's lights and pipeline"


def _space(word: str) -> str:
    return pick(word, _SPACES)


def _lighting_option(word: str) -> str:
    return pick("normalised" if word == "normalise" else word, ("two_sided", "normalised"))


class Triplanar(NamedTuple):
    scale: float
    plateau: float
    speed: float
    textures: tuple[TextureUnit, ...]


@dataclass(eq=False)
class Shading(Definition):
    def link_any(self, attribute: Attribute, compiler: Compiler) -> None:
        """Applications add words of their own, so an unknown one is no error."""
        if (word := attribute.keyword) not in self.IGNORED:
            fix = compiler.suggest(word, self.keywords(), NOTHING_TO_DO)
            message = f"{word[:80]} is ignored: OGRE's own shader generator has no such property"
            compiler.warning(attribute.where, "ignored", message, fix=fix)


@dataclass(eq=False)
class UnitShading(Shading):
    IGNORED: ClassVar = {
        "layered_blend": "the unit is combined by its colour_op",
        "source_modifier": "the unit is combined by its colour_op",
    }

    normal_map: str | None = None
    """The unit holds normals, and no colour. Parallax reads heights from its alpha."""
    height_scale: float = 0.04

    def read_normal_map(self, values: Values) -> None:
        count(values, "a space, and perhaps height_scale and a number", 1, 2, 3)
        with optional_values() as optional:
            spaced = len(values) != 2
            self.normal_map = optional(_space, values[0], _SPACES[0]) if spaced else _SPACES[0]
            if len(values) > 1 and optional(lambda w: pick(w, ("height_scale",)), values[-2]):
                self.height_scale = optional(number, values[-1], self.height_scale)


@dataclass(eq=False)
class PassShading(Shading):
    IGNORED: ClassVar = {
        "transform_stage": "objects are instanced wherever they can be",
        "hardware_skinning": "meshes are always skinned on the GPU, by linear blending",
        "light_count": "every light in range counts",
        "fog_stage": "fog is always computed at each pixel",
        "shadow_mapping": _OWN_SHADOWS,
        "integrated_pssm4": _OWN_SHADOWS,
        "weighted_blended_oit": "the pipeline decides how translucent surfaces are ordered",
    }

    lighting_stage: str = "per_pixel"
    """With `metal_roughness`, the first two numbers of `specular` are roughness and metalness."""
    two_sided: bool = False
    normalised: bool = False
    metal_roughness_map: TextureUnit | None = None
    occlusion: bool = False
    normal_map: TextureUnit | None = None
    texturing_stage: str = "ffp"
    """With `late_add_blend`, a unit with `colour_op add` is the emissive map."""
    image_based_lighting: TextureUnit | None = None
    """A cube map that lights a `metal_roughness` pass in place of the sky."""
    luminance: float = 1.0
    triplanar: Triplanar | None = None

    def link_lighting_stage(self, attribute: Attribute, compiler: Compiler) -> None:
        count(attribute.values, "a lighting model or normal_map, and its options", *range(1, 7))
        model, *rest = attribute.values
        if pick(model, _LIGHTING) == "gbuffer":
            message = "lighting_stage gbuffer is ignored: the pass is drawn in colour"
            compiler.warning(attribute.where, "ignored", message, fix=NOTHING_TO_DO)
        elif model == "normal_map":
            self._normal_map(rest, attribute, compiler)
        elif model == "metal_roughness":
            self._metal_roughness(rest, attribute, compiler)
        else:
            self.lighting_stage = str(model)
            with optional_values() as optional:
                options = [optional(_lighting_option, word) for word in rest]
                self.two_sided, self.normalised = "two_sided" in options, "normalised" in options

    def _normal_map(self, values: Values, attribute: Attribute, compiler: Compiler) -> None:
        count(values, "normal_map, a file, and perhaps a space, a set and a sampler", 1, 2, 3, 4)
        self.normal_map = unit = _unit(values[0], attribute)
        with optional_values() as optional:
            space = optional(_space, values[1], _SPACES[0]) if len(values) > 1 else _SPACES[0]
            unit.rtshader_system = UnitShading(attribute.where, normal_map=space)
            unit.tex_coord_set = optional(integer, values[2], 0) if len(values) > 2 else 0
            if len(values) > 3:
                unit.take_sampler(values[3], attribute.where, compiler)

    def _metal_roughness(self, values: Values, attribute: Attribute, compiler: Compiler) -> None:
        self.lighting_stage = "metal_roughness"
        if not values:
            return
        self.metal_roughness_map = unit = _unit(_after("texture", values), attribute)
        self.occlusion = "occlusion" in values[2:]
        if rest := [word for word in values[2:] if word != "occlusion"]:
            unit.take_sampler(rest[0], attribute.where, compiler)
            unit.tex_coord_set = integer(rest[1]) if len(rest) > 1 else 0

    def link_image_based_lighting(self, attribute: Attribute, compiler: Compiler) -> None:
        values = attribute.values
        count(values, "texture and a file, and perhaps luminance and a number", 2, 4)
        self.image_based_lighting = _unit(_after("texture", values), attribute, "cubic")
        self.image_based_lighting.filtering = ("linear",) * 3
        if len(values) == 4:
            self.luminance = number(_after("luminance", values[2:]))

    def link_triplanarTexturing(self, attribute: Attribute, compiler: Compiler) -> None:
        count(attribute.values, "a scale, a plateau, a speed, and a file for each axis", 6)
        scale, plateau, speed = map(number, attribute.values[:3])
        units = tuple(_unit(texture, attribute) for texture in attribute.values[3:])
        self.triplanar = Triplanar(scale, plateau, speed, units)

    def link_texturing_stage(self, attribute: Attribute, compiler: Compiler) -> None:
        count(attribute.values, "a mode, and its numbers", 1, 2, 3, 4, 5)
        mode = pick(attribute.values[0], ("ffp", "late_add_blend", "uv_mixing"))
        if mode == "uv_mixing":
            message = "texturing_stage uv_mixing is ignored: textures repeat as they are"
            compiler.warning(attribute.where, "ignored", message, fix=NOTHING_TO_DO)
        else:
            self.texturing_stage = str(mode)


def _after(word: str, values: Values) -> str:
    """Return the second value, if the first is that word."""
    pick(values[0], (word,))
    if len(values) < 2:
        raise BadValue(f"has no value after {word}", "write one on the same line")
    return str(values[1])


def _unit(texture: str, attribute: Attribute, kind: str = "2d") -> TextureUnit:
    return TextureUnit(attribute.where, texture=str(texture), texture_type=kind)
