"""The shader generator: a surface's colour, depth and picking programs, and their parameters."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

from footlight.assets.material import Pass, PassFog, Surface
from footlight.assets.material_values import extensions, main_values
from footlight.assets.program import ShaderSource
from footlight.assets.render_texture import RenderTexture
from footlight.assets.texture import UV_IDENTITY, Texture
from footlight.core.render_state import REPLACE
from footlight.render import hooks
from footlight.render.legacy import fixed_function
from footlight.render.material_struct import Layout, material_struct
from footlight.render.selection import FrameFeatures, Variant
from footlight.render.sources import (
    INDIRECT,
    INSTANCE_INPUTS,
    INSTANCE_MATRIX,
    concatenate,
    header,
    read_glsl,
    with_peeling,
)

FOG_MODES = {"none": 0, "linear": 1, "exp": 2, "exp2": 3}
COMPARISONS = {
    "less": "<",
    "equal": "==",
    "less_equal": "<=",
    "greater": ">",
    "not_equal": "!=",
    "greater_equal": ">=",
}
PLAIN_POINTS = Surface().point_limits
# Glossiness is the alpha of a specular colour map, with which it then shares a unit.
COLOR_MAPS = {"emissive_map", "sheen_map", "specular_tint_map", "glossiness_map", "environment_map"}
REFRACTION_MAPS = {"normal_map", "metallic_roughness_map", "thickness_map"}
PBR_MODULES = {
    "vertex": ("pbr.vert",),
    "fragment": (
        *("brdf.glsl", "sky.glsl", "indirect.glsl", "normal_map.glsl", "pbr_extensions.glsl"),
        *("lighting.glsl", "pbr.frag"),
    ),
}
FIXED_FUNCTION_MODULES = {
    "vertex": ("tracked_terms.glsl", "vertex_lighting.glsl", "fixed_function.vert"),
    "fragment": ("fixed_function.frag", "fixed_function_color.frag"),
}
PER_FRAGMENT_MODULES = {
    "vertex": ("per_fragment.vert",),
    "fragment": (
        *("tracked_terms.glsl", "normal_map.glsl"),
        *("per_fragment.frag", "fixed_function_color.frag"),
    ),
}
_EXTENSION_OF_MAP = {
    "transmission": "TRANSMISSION",
    "clearcoat": "CLEARCOAT",
    "sheen": "SHEEN",
    "specular": "EXTENDED",
}
_INPUT_TYPES = {"position": "vec3", "normal": "vec3"}
_SAMPLERS = {"2d": "sampler2D", "cube": "samplerCube", "3d": "sampler3D", "array": "sampler2DArray"}


@dataclass(frozen=True, slots=True)
class MeshFeatures:
    """The properties of a mesh part that generated programs are specialised for."""

    attributes: frozenset[str]
    skinned: bool = False
    morphs: int = 0
    points: bool = False
    morphs_tangents: bool = False
    node: bool = False
    """Whether a node of its model places it."""
    expanded: bool = False
    """Whether its instances bring their matrices and colours, in place of rows of the tables."""
    line_cull: int = 0
    """For the quads of a wide wireframe: 1 leaves out back faces' edges, and -1 front faces'."""


@dataclass(frozen=True, slots=True)
class ProgramKey:
    """Everything that a generated program's source depends on. Uniform values are not included."""

    defines: tuple[tuple[str, object], ...]
    attributes: tuple[str, ...]
    coordinates: tuple[str, ...]
    samplers: tuple[str, ...]
    parameters: Layout
    texture_stages: str
    hook: ShaderSource | None

    @property
    def sampler_count(self) -> int:
        """The surface's samplers and the engine's, in both stages. A hook's are not included."""
        defined = dict(self.defines).keys()
        others = defined & {"LIGHT_TABLE", "SHADOWS", "LAMP_SHADOWS", "PANORAMA"}
        others |= set(INDIRECT) if defined & {"INDIRECT_PIXELS", "INDIRECT_MEAN"} else set()
        return len(self.samplers) + len(others) + 1  # The one is `fl_tables`.


def per_pixel(surface: Surface) -> bool:
    return surface.shading in ("blinn", "pbr")


def is_screen(surface: Surface) -> bool:
    """Tell whether it shows a camera's picture unlit, which may then be brighter than 1."""
    shown = (isinstance(stage.texture.image, RenderTexture) for stage in surface.stages)
    return surface.shading == "unlit" and any(shown)


def bends_light(surface: Surface) -> bool:
    """Tell whether it is one of the unlit passes by which glass refracts."""
    return surface.glass_pass in ("exits", "refraction")


def maps(surface: Surface) -> dict[str, tuple[Texture, bool]]:
    """Return the maps that its programs read, each with whether to decode it from sRGB."""
    given = surface.maps() if per_pixel(surface) or surface.per_fragment else {}
    used = extensions(surface) if given else ()

    def read(name: str) -> bool:
        if bends_light(surface):
            return name in REFRACTION_MAPS
        if name == "thickness_map":
            return surface.glass_pass == "shadow"
        needs = _EXTENSION_OF_MAP.get(name.partition("_")[0])
        return needs is None or needs in used

    return {name: (texture, name in COLOR_MAPS) for name, texture in given.items() if read(name)}


def is_cutout(surface: Surface) -> bool:
    return surface.transparency == "cutout" and surface.alpha_test is not None


def textures(surface: Surface) -> list[tuple[Texture, bool]]:
    """Return a surface's textures by unit, each with whether to decode it from sRGB."""
    lit = per_pixel(surface)
    staged = [stage.texture for stage in surface.stages]
    if surface.transparency:
        cutoff = surface.alpha_test[1] if surface.alpha_test and is_cutout(surface) else None
        staged = [replace(texture, opacity=True, cutoff=cutoff) for texture in staged]
    # Maps that are packed into one image share a unit.
    mapped = dict.fromkeys(maps(surface).values())
    return [*((texture, lit) for texture in staged), *mapped]


def parameters(surface: Surface, time: float) -> dict[str, Sequence[float]]:
    """Return the members of GLSL's `fl_material`, in an order that packs them tightly."""
    s = surface
    first_light, light_count = s.light_range or (0, 0)
    values: dict[str, Sequence[float]] = {
        **main_values(s),
        "alpha_cutoff": (s.alpha_test[1] if s.alpha_test else 0,),
        "normal_scale": (s.normal_scale,),
        "light_limit": (s.light_limit,),
        "light_scale": (s.light_scale,),
        "light_zone": (s.light_zone,),
        "first_light": (first_light,),
        "light_count": (light_count,),
        "occlusion_strength": (s.occlusion_strength,),
        "point_size": (s.point_size,),
    }
    if s.line_width != 1:
        values["line_width"] = (s.line_width,)
    if s.triplanar:
        values["triplanar"] = s.triplanar
    if s.parallax:
        values["parallax_depth"] = (s.parallax_depth,)
    if s.environment_map is not None:
        values["environment_strength"] = (s.environment_strength,)
    if s.clearcoat_normal_map is not None:
        values["clearcoat_normal_scale"] = (s.clearcoat_normal_scale,)
    if _limits_points(s):
        values["point_limits"] = s.point_limits
        values["point_falloff"] = (*(s.point_falloff or (1,)), 0, 0)[:3]
        values["point_size_relative"] = (s.point_falloff is not None,)
    if s.fog is not None:
        values["fog_color"], values["fog"] = fog_vectors(s.fog)
    for unit, (texture, _) in enumerate(textures(s)):
        if texture.transform != UV_IDENTITY:
            matrix = tuple(texture.uv_matrix(time))
            values[f"u_transform{unit}"], values[f"v_transform{unit}"] = matrix[:3], matrix[3:]
    values.update(fixed_function.stage_constants(s.stages, per_pixel(s)))
    return values


def _limits_points(surface: Surface) -> bool:
    return bool(surface.point_falloff) or surface.point_limits != PLAIN_POINTS


def fog_vectors(fog: PassFog) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return (*fog.color[:3], FOG_MODES[fog.mode]), (fog.density, fog.start, fog.end, 0)


def program_key(
    material_pass: Pass,
    geometry: MeshFeatures,
    variant: Variant,
    features: FrameFeatures,
    hook: ShaderSource | None,
    own_values: bool,
) -> ProgramKey:
    """`own_values`: whether each object has its material's main values before its inputs."""
    surface, has = material_pass.surface, geometry.attributes
    units = [texture for texture, _ in textures(surface)]
    coordinates = tuple(dict.fromkeys(["uv", *(texture.coordinates for texture in units)]))
    lit = surface.shading != "unlit" and variant == "color" and not bends_light(surface)
    refracts = surface.glass_pass == "refraction"
    points = geometry.points or material_pass.state.polygons == "points"
    lines, shape = "line_other" in has, surface.point_shape if points else None
    flags = {
        f"SHADING_{surface.shading.upper()}": True,
        {"pick": "PICKING", "normal": "NORMALS"}.get(variant, variant.upper()): True,
        "PER_PIXEL": per_pixel(surface),
        "PER_FRAGMENT": surface.per_fragment,
        "OBJECT_SPACE_NORMALS": surface.normal_space == "object",
        "PARALLAX": surface.parallax,
        "PARALLAX_OCCLUSION": surface.parallax == "occlusion",
        "LINEAR": features.linear and variant == "color",
        "LIT": lit,
        "FEW_LIGHTS" if features.few_lights else "LIGHT_TABLE": lit,
        "SHADOWS": features.shadows and lit,
        "LAMP_SHADOWS": features.lamp_shadows and lit,
        "PANORAMA": features.panorama and per_pixel(surface) and (lit or refracts),
        f"INDIRECT_{features.indirect.upper()}": features.indirect and lit and per_pixel(surface),
        "OWN_VALUES": own_values,
        "EXPANDED": geometry.expanded,
        "NODE": geometry.node and not geometry.expanded,
        "SCREEN": features.linear and is_screen(surface),
        "SKINNED": geometry.skinned,
        "POINTS": points,
        "POINT_LIMITS": _limits_points(surface),
        "SPRITES": points and (surface.point_sprites or (shape and "uv" not in has)),
        "SHAPED_POINTS": shape,
        "ROUND_POINTS": shape == "round",
        "WORLD_POINTS": shape and surface.point_units == "world",
        "WIDE_LINES": lines,
        "BLENDED_LINES": lines and material_pass.state.blend != REPLACE,
        "CUTOUT": is_cutout(surface),
        "PIXEL_ART": surface.pixel_art and "uv" in has and not (points or lines),
        "PIXEL_SNAP": surface.pixel_snap,
        "FLAT": surface.flat,
        "TWO_SIDED": surface.two_sided and not lines,
        "SPECULAR": any(surface.specular[:3]),
        "LINEAR_VERTEX_COLOR": surface.linear_vertex_color,
        "ZONED": bool(surface.light_zone),
        "BAKED": surface.baked,
        **dict.fromkeys(extensions(surface), True),
        "GLASS": surface.glass_pass is not None,
        f"GLASS_{surface.glass_pass}".upper(): surface.glass_pass is not None,
        "GLASS_BLENDED": surface.glass_blended,
        "SOLID": surface.solid,
        "RANGED": surface.light_range is not None,
        "REPEATED": bool(material_pass.repeat and material_pass.repeat.lights),
        f"LIGHT_SPACE_{surface.light_space.upper()}": True,
        **{f"VERTEX_COLOR_{term.upper()}": "color" in has for term in sorted(surface.vertex_color)},
    }
    defines: dict[str, object] = {flag: 1 for flag, on in flags.items() if on}
    if geometry.line_cull:
        defines["LINE_CULL"] = float(geometry.line_cull)
    if geometry.morphs:
        defines["MORPHS"] = geometry.morphs
        defines["MORPH_TEXELS"] = 3 if geometry.morphs_tangents else 2
    if surface.alpha_test is not None:
        defines["ALPHA_TEST"] = alpha_test(surface, "f.color.a", "fl_material.alpha_cutoff")
    if features.peeled:
        defines["PEELED"], blend = features.peeled, material_pass.state.blend
        if blend.source == "src_alpha" and blend.destination in ("one", "one_minus_src_alpha"):
            defines["CLEAR_IS_UNSEEN"] = 1
    defines |= _fog(material_pass, features)
    shifted = surface.normal_map.coordinates if surface.parallax and surface.normal_map else None
    places = [_place(texture, unit, coordinates, shifted) for unit, texture in enumerate(units)]
    if surface.uv_offset is not None:
        places = [f"{place} + fl_material.uv_offset" for place in places]
    pixel_art = "PIXEL_ART" in defines
    texels = [_texel(texture, unit, places[unit], pixel_art) for unit, texture in enumerate(units)]
    for name, mapped in maps(surface).items():
        unit = textures(surface).index(mapped, len(surface.stages))
        defines[name.upper()], defines[f"{name.upper()}_UV"] = texels[unit], places[unit]
        defines[f"{name.upper()}_SAMPLER"] = f"fl_texture{unit}"
    stages = surface.stages
    if surface.triplanar and len(stages) >= 3:
        stages, axes = stages[:-2], slice(len(stages) - 3, len(stages))
        normal = (f"{_varying(coordinates.index(each.coordinates))}.z" for each in units[axes])
        texels[axes] = [f"fl_triplanar({', '.join(texels[axes])}, vec3({', '.join(normal)}))"]
        defines["TRIPLANAR"] = 1
    return ProgramKey(
        tuple(defines.items()),
        tuple(sorted(name for name in has if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))),
        coordinates,
        tuple(_SAMPLERS[texture.shape] for texture in units),
        tuple((name, len(value)) for name, value in parameters(surface, 0.0).items()),
        fixed_function.stages_function(stages, texels),
        hook,
    )


def _inputs(hook: ShaderSource | None) -> Iterator[tuple[str, int]]:
    for number, given in enumerate(hooks.inputs(hook) if hook else ()):
        own, texels = hooks.value_names(number, given)
        yield own, 2
        yield from ((texel, 4) for texel in texels)


def alpha_test(surface: Surface, alpha: str, reference: str) -> str:
    """Return the GLSL condition under which a fragment passes the alpha test."""
    test = surface.alpha_test[0] if surface.alpha_test else "always"
    if test not in COMPARISONS:
        return str(test == "always").lower()
    # Compared in 8 bits, as fixed-function hardware did, so that `equal` can pass.
    return f"round({alpha} * 255.0) {COMPARISONS[test]} round({reference} * 255.0)"


def _fog(material_pass: Pass, features: FrameFeatures) -> dict[str, object]:
    own, blend = material_pass.surface.fog, material_pass.state.blend
    if own is not None:
        names = {"FOG": "fl_material.fog", "FOG_COLOR": "fl_material.fog_color"}
        return {**names, "FOG_COLOR_WEIGHT": 1.0, "FOG_NEUTRAL": 0.0} if own.mode != "none" else {}
    # Additive and multiplicative passes fade to their neutral value, not to the fog colour.
    multiplies = blend.source == "dst_color" or blend.destination == "src_color"
    doubles = blend.source == "dst_color" and blend.destination == "src_color"
    share, neutral = not multiplies and blend.destination != "one", 0.5 if doubles else multiplies
    fading = {"FOG_COLOR_WEIGHT": float(share), "FOG_NEUTRAL": float(neutral)}
    return {"FOG": "fl_fog", "FOG_COLOR": "fl_fog_color", **fading} if features.fog else {}


def _place(texture: Texture, unit: int, coordinates: tuple[str, ...], shifted: str | None) -> str:
    """Return the GLSL for where a texture is sampled. Parallax moves the `shifted` coordinates."""
    given = _varying(coordinates.index(texture.coordinates))
    if texture.coordinates == shifted:
        given = f"({given} + fl_parallax)"
    if texture.transform != UV_IDENTITY and texture.shape != "cube":
        moved = (f"dot(fl_material.{axis}_transform{unit}, vec3({given}.xy, 1.0))" for axis in "uv")
        given = f"vec3({', '.join(moved)}, {given}.z)"
    return f"{given}.xy" if texture.shape == "2d" else given


def _texel(texture: Texture, unit: int, place: str, pixel_art: bool) -> str:
    """Return the GLSL that samples a texture."""
    texel = f"texture(fl_texture{unit}, {place})"
    upright = not any(texture.uv_matrix(0.0)[1:4:2])
    if pixel_art and texture.coordinates == "uv" and upright:
        corners = (place.replace("v_uv.xy", f"v_uv_bounds.{corner}") for corner in ("xy", "zw"))
        texel = f"fl_pixel_art_texel(fl_texture{unit}, {place}, vec4({', '.join(corners)}))"
    if texture.cutoff is not None and texture.sampler.mipmap:
        return f"fl_cutout_texel({texel}, fl_texture{unit}, {place}, diffuse.a)"
    return texel


def _varying(number: int) -> str:
    return f"v_uv{number or ''}"


def _coordinate(name: str, attributes: Collection[str]) -> str:
    if name in fixed_function.GENERATED_COORDINATES:
        return fixed_function.GENERATED_COORDINATES[name]
    if name == "uv" or name not in attributes:
        return f"vec3(v.uv, {'a_uv.z' if 'uv' in attributes else '0.0'})"
    return f"a_{name}.xyz"


@lru_cache(maxsize=256)
def generate(program_key: ProgramKey) -> dict[str, ShaderSource]:
    """Return the vertex and the fragment stage. A mesh's attribute NAME is the input `a_NAME`."""
    defines = dict(program_key.defines) | {f"HAS_{name}": 1 for name in program_key.attributes}
    defines["FLAT_SHADED"] = "flat" if "FLAT" in defines else ""
    defines["INSTANCE_MATRIX"] = INSTANCE_MATRIX
    defines["COORDINATES"] = " ".join(
        f"{_varying(number)} = {_coordinate(name, program_key.attributes)};"
        for number, name in enumerate(program_key.coordinates)
    )
    hook = program_key.hook
    hooked = {stage: hook and hooks.for_stage(hook, stage) for stage in hooks.SIGNATURES}
    defines |= {f"{stage.upper()}_HOOK": 1 for stage, source in hooked.items() if source}
    shared = (
        read_glsl("hooks.glsl"),
        read_glsl("tables.glsl"),
        material_struct((*program_key.parameters, *_inputs(hook))),
        *map(read_glsl, ("lights.glsl", "light_filter.glsl")),
    )
    varyings = [f"{{0}} vec3 {_varying(number)};" for number in range(len(program_key.coordinates))]
    varyings += ("{0} vec3 v_position, v_normal;", "flat {0} vec4 v_tint;")
    varyings.append("flat {0} ivec3 v_numbers;  // the texels of its material and inputs; its row")
    varyings += ["flat {0} vec4 v_uv_bounds;"] * ("PIXEL_ART" in defines)
    varyings += ["{0} mat3 v_normal_matrix;"] * ("OBJECT_SPACE_NORMALS" in defines)
    varyings += ["{0} vec4 v_displacement;  // to its last place; w: if posed"] * (
        "PREPASS" in defines
    )
    inputs = (f"in {_INPUT_TYPES.get(name, 'vec4')} a_{name};" for name in program_key.attributes)
    samplers = (
        f"uniform {kind} fl_texture{unit};" for unit, kind in enumerate(program_key.samplers)
    )
    widening = read_glsl("lines.glsl") * ("WIDE_LINES" in defines)
    widening += read_glsl("points.glsl") * ("SHAPED_POINTS" in defines)
    in_point = "fl_point_coordinates" if "SHAPED_POINTS" in defines else "gl_PointCoord"
    sprites = f"#define v_uv vec3({in_point}, 0.0)" if "SPRITES" in defines else ""
    samples = cast(int, defines.pop("PEELED", 0))
    modules = PBR_MODULES if "PER_PIXEL" in defines else FIXED_FUNCTION_MODULES
    modules = PER_FRAGMENT_MODULES if "PER_FRAGMENT" in defines else modules
    glass = ["transmission.glsl"] * ("GLASS" in defines)
    glass += ["refraction.glsl"] * ("GLASS_EXITS" in defines or "GLASS_REFRACTION" in defines)
    vertex = (
        header(defines | {"VERTEX": 1}),
        *(*shared, INSTANCE_INPUTS, *inputs, "\n".join(varyings).format("out")),
        hooked["vertex"] or "",
        *map(read_glsl, ("instance.glsl", "generated_coordinates.glsl")),
        read_glsl("pixel_art.vert") * ("PIXEL_ART" in defines),
        widening,
        *map(read_glsl, (*modules["vertex"], "surface.vert")),
    )
    fragment = (
        header(defines | {"FRAGMENT": 1}),
        *(*shared, *samplers, "\n".join(varyings).format("in")),
        read_glsl("triplanar.glsl") * ("TRIPLANAR" in defines),
        "vec3 fl_parallax = vec3(0.0);" * ("PARALLAX" in defines),
        *(read_glsl("atlas.glsl"), widening, hooked["fragment"] or ""),
        *(sprites, read_glsl("cutout.glsl") * ("CUTOUT" in defines), program_key.texture_stages),
        read_glsl("peeling.glsl") if samples else "",
        *map(read_glsl, ("shadows.glsl", "fog.glsl", *modules["fragment"], *glass, "surface.frag")),
    )
    whole = with_peeling(concatenate(fragment), samples) if samples else concatenate(fragment)
    return {"vertex": concatenate(vertex), "fragment": whole}
