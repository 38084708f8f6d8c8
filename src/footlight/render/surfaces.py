"""The shader generator: a surface's colour, depth and picking programs, and their parameters."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from footlight.assets.material import Pass, PassFog, Surface
from footlight.assets.program import ShaderSource
from footlight.assets.texture import UV_IDENTITY, Combine, Texture
from footlight.core.vectors import Color
from footlight.render.hooks import SIGNATURES, for_stage
from footlight.render.selection import FrameFeatures, Variant
from footlight.render.sources import (
    INSTANCE_INPUTS,
    INSTANCE_MATRIX,
    concatenate,
    header,
    read_glsl,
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
MAPS = ("normal_map", "metallic_roughness_map", "occlusion_map", "emissive_map")
_INPUT_TYPES = {"position": "vec3", "normal": "vec3"}
_SAMPLERS = {"2d": "sampler2D", "cube": "samplerCube", "3d": "sampler3D", "array": "sampler2DArray"}
_GENERATED = {
    "sphere": "fl_sphere_map_uv(position, normal)",
    "planar": "vec3((fl_view * vec4(position, 1.0)).xy, 0.0)",
    # Cube maps are authored left-handed.
    "reflection": "fl_reflection(position, normal) * vec3(1.0, 1.0, -1.0)",
    "direction": "a_position * vec3(1.0, 1.0, -1.0)",
    "normal": "mat3(fl_view) * normal",
}
_OPERANDS = {
    "current": "f.color",
    "texture": "texel",
    "diffuse": "diffuse",
    "specular": "vec4(specular, 1.0)",
}
_OPERATIONS = {
    "first": "{a}",
    "second": "{b}",
    "modulate": "{a} * {b}",
    "modulate_x2": "{a} * {b} * 2.0",
    "modulate_x4": "{a} * {b} * 4.0",
    "add": "{a} + {b}",
    "add_signed": "{a} + {b} - 0.5",
    "add_smooth": "{a} + {b} - {a} * {b}",
    "subtract": "{a} - {b}",
    "blend_diffuse_alpha": "mix({b}, {a}, diffuse.a)",
    "blend_texture_alpha": "mix({b}, {a}, texel.a)",
    "blend_current_alpha": "mix({b}, {a}, f.color.a)",
    "blend_diffuse_color": "mix({b}, {a}, diffuse)",
    "blend_constant": "mix({b}, {a}, {factor}.x)",
    "dot": "vec4(4.0 * dot({a}.rgb - 0.5, {b}.rgb - 0.5))",
}


@dataclass(frozen=True, slots=True)
class MeshFeatures:
    """The properties of a mesh part that generated programs are specialised for."""

    attributes: frozenset[str]
    skinned: bool = False
    morphs: int = 0
    points: bool = False
    morphs_tangents: bool = False


@dataclass(frozen=True, slots=True)
class ProgramKey:
    """Everything that a generated program's source depends on. Uniform values are not included."""

    defines: tuple[tuple[str, object], ...]
    attributes: tuple[str, ...]
    coordinates: tuple[str, ...]
    samplers: tuple[str, ...]
    parameters: tuple[str, ...]
    hook: ShaderSource | None

    @property
    def sampler_count(self) -> int:
        """The surface's samplers and the engine's, in both stages. A hook's are not included."""
        defined = dict(self.defines).keys()
        palette = bool(defined & {"SKINNED", "MORPHS"})
        others = defined & {"MORPHS", "SHADOWS", "LAMP_SHADOWS", "PANORAMA"}
        return len(self.samplers) + palette + len(others)


def per_pixel(surface: Surface) -> bool:
    return surface.shading in ("blinn", "pbr")


def textures(surface: Surface) -> list[tuple[Texture, bool]]:
    """Return a surface's textures by unit, each with whether to decode it from sRGB."""
    lit = per_pixel(surface)
    maps = ((getattr(surface, name), name == "emissive_map") for name in MAPS if lit)
    return [(stage.texture, lit) for stage in surface.stages] + [
        m for m in maps if m[0] is not None
    ]


def parameters(surface: Surface, time: float) -> dict[str, tuple[float, ...]]:
    """Return the vec4s that a surface's program reads, by name."""
    s = surface
    values: dict[str, tuple[float, ...]] = {
        "color": s.color,
        "ambient_color": s.color if s.ambient is None else s.ambient,
        "specular": (*s.specular[:3], s.shininess),
        "emissive": (*s.emissive[:3], s.emissive_strength),
        "lighting": (s.light_scale, s.light_limit, s.light_zone, s.point_size),
        "material": (s.metallic, s.roughness, s.normal_scale, s.occlusion_strength),
    }
    if s.light_range or s.alpha_test:
        reference = s.alpha_test[1] if s.alpha_test else 0
        values["light_range"] = (*(s.light_range or (0, 0)), reference, 0)
    if s.point_falloff or s.point_limits != PLAIN_POINTS:
        values["point_limits"] = (*s.point_limits, s.point_falloff is not None, 0)
        values["point_falloff"] = (*(s.point_falloff or (1,)), 0, 0, 0)[:4]
    if s.fog is not None:
        values["own_fog_color"], values["own_fog"] = fog_vectors(s.fog)
    for unit, (texture, _) in enumerate(textures(s)):
        if texture.transform != UV_IDENTITY:
            a, b, c, d, e, f = texture.uv_matrix(time)
            values[f"u{unit}"], values[f"v{unit}"] = (a, b, c, 0), (d, e, f, 0)
    for unit, stage in enumerate(s.stages):
        for channel, combine in (("color", stage.color), ("alpha", stage.alpha)):
            for operand in ("first", "second"):
                if getattr(combine, operand) == "constant":
                    constant = Color(*getattr(combine, f"{operand}_constant"))
                    values[f"{channel}{unit}_{operand}"] = (
                        constant.linear() if per_pixel(s) else constant
                    )
            if combine.operation == "blend_constant":
                values[f"{channel}{unit}_factor"] = (combine.factor, 0, 0, 0)
    return values


def fog_vectors(fog: PassFog) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return (*fog.color[:3], FOG_MODES[fog.mode]), (fog.density, fog.start, fog.end, 0)


def program_key(
    material_pass: Pass,
    geometry: MeshFeatures,
    variant: Variant,
    features: FrameFeatures,
    hook: ShaderSource | None,
) -> ProgramKey:
    surface, has = material_pass.surface, geometry.attributes
    units = [texture for texture, _ in textures(surface)]
    coordinates = tuple(dict.fromkeys(["uv", *(texture.coordinates for texture in units)]))
    lit = surface.shading != "unlit" and variant == "color"
    points = geometry.points or material_pass.state.polygons == "points"
    flags = {
        f"SHADING_{surface.shading.upper()}": True,
        {"color": "COLOR", "depth": "DEPTH", "pick": "PICKING"}[variant]: True,
        "PER_PIXEL": per_pixel(surface),
        "LINEAR": features.linear and variant == "color",
        "SHADOWS": features.shadows and lit,
        "LAMP_SHADOWS": features.lamp_shadows and lit,
        "PANORAMA": features.panorama and lit and per_pixel(surface),
        "SKINNED": geometry.skinned,
        "POINTS": points,
        "SPRITES": points and surface.point_sprites,
        "FLAT": surface.flat,
        "TWO_SIDED": surface.two_sided,
        "SPECULAR": any(surface.specular[:3]),
        "LINEAR_VERTEX_COLOR": surface.linear_vertex_color,
        "ZONED": bool(surface.light_zone),
        "BAKED": surface.baked,
        "RANGED": surface.light_range is not None,
        "REPEATED": bool(material_pass.repeat and material_pass.repeat.lights),
        f"LIGHT_SPACE_{surface.light_space.upper()}": True,
        **{f"VERTEX_COLOR_{term.upper()}": "color" in has for term in sorted(surface.vertex_color)},
    }
    defines: dict[str, object] = {flag: 1 for flag, on in flags.items() if on}
    if geometry.morphs:
        defines["MORPHS"] = geometry.morphs
        defines["MORPH_TEXELS"] = 3 if geometry.morphs_tangents else 2
    if surface.alpha_test is not None:
        defines["ALPHA_TEST"] = alpha_test(surface, "f.color.a", "fl_light_range.z")
    defines |= _fog(material_pass, features) | _texturing(surface, units, coordinates)
    return ProgramKey(
        tuple(defines.items()),
        tuple(sorted(name for name in has if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))),
        coordinates,
        tuple(_SAMPLERS[texture.shape] for texture in units),
        tuple(parameters(surface, 0.0)),
        hook,
    )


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
        names = {"FOG": "fl_own_fog", "FOG_COLOR": "fl_own_fog_color"}
        return {**names, "FOG_COLOR_WEIGHT": 1.0, "FOG_NEUTRAL": 0.0} if own.mode != "none" else {}
    # Additive and multiplicative passes fade to their neutral value, not to the fog colour.
    multiplies = blend.source == "dst_color" or blend.destination == "src_color"
    doubles = blend.source == "dst_color" and blend.destination == "src_color"
    share, neutral = not multiplies and blend.destination != "one", 0.5 if doubles else multiplies
    fading = {"FOG_COLOR_WEIGHT": float(share), "FOG_NEUTRAL": float(neutral)}
    return {"FOG": "fl_fog", "FOG_COLOR": "fl_fog_color", **fading} if features.fog else {}


def _texturing(
    surface: Surface, units: list[Texture], coordinates: tuple[str, ...]
) -> dict[str, object]:
    def place(unit: int) -> str:
        texture = units[unit]
        given = _varying(coordinates.index(texture.coordinates))
        if texture.transform != UV_IDENTITY and texture.shape != "cube":
            moved = (f"dot(fl_{axis}{unit}.xyz, vec3({given}.xy, 1.0))" for axis in "uv")
            given = f"vec3({', '.join(moved)}, {given}.z)"
        return f"{given}.xy" if texture.shape == "2d" else given

    stages = []
    for unit, stage in enumerate(surface.stages):
        color = _combined(stage.color, f"color{unit}")
        alpha = _combined(stage.alpha, f"alpha{unit}")
        stages.append(f"texel = texture(fl_texture{unit}, {place(unit)});")
        stages.append(f"f.color = clamp(vec4(({color}).rgb, ({alpha}).a), 0.0, 1.0);")
    defines: dict[str, object] = {"STAGES": " ".join(stages)}
    maps = (name for name in MAPS if per_pixel(surface) and getattr(surface, name) is not None)
    for unit, name in enumerate(maps, len(surface.stages)):
        defines[name.upper()] = f"texture(fl_texture{unit}, {place(unit)})"
        defines[f"{name.upper()}_UV"] = place(unit)
    return defines


def _combined(combine: Combine, name: str) -> str:
    first = _OPERANDS.get(combine.first, f"fl_{name}_first")
    second = _OPERANDS.get(combine.second, f"fl_{name}_second")
    return _OPERATIONS[combine.operation].format(a=first, b=second, factor=f"fl_{name}_factor")


def _varying(number: int) -> str:
    return f"v_uv{number or ''}"


def _coordinate(name: str, attributes: Collection[str]) -> str:
    if name in _GENERATED:
        return _GENERATED[name]
    if name == "uv" or name not in attributes:
        return f"vec3(v.uv, {'a_uv.z' if 'uv' in attributes else '0.0'})"
    return f"a_{name}.xyz"


@lru_cache(maxsize=256)
def generate(program_key: ProgramKey) -> dict[str, ShaderSource]:
    """Return the vertex and the fragment stage. A mesh's attribute NAME is the input `a_NAME`."""
    defines = dict(program_key.defines) | {f"HAS_{name}": 1 for name in program_key.attributes}
    defines |= {
        f"fl_{name}": f"fl_parameters[{n}]" for n, name in enumerate(program_key.parameters)
    }
    defines["INSTANCE_MATRIX"] = INSTANCE_MATRIX
    defines["COORDINATES"] = " ".join(
        f"{_varying(number)} = {_coordinate(name, program_key.attributes)};"
        for number, name in enumerate(program_key.coordinates)
    )
    hooks = {stage: program_key.hook and for_stage(program_key.hook, stage) for stage in SIGNATURES}
    defines |= {f"{stage.upper()}_HOOK": 1 for stage, hook in hooks.items() if hook}
    shared = (
        f"uniform vec4 fl_parameters[{len(program_key.parameters)}];",
        read_glsl("light_filter.glsl"),
    )
    flat = "flat " * ("FLAT" in defines)
    varyings = [f"{{0}} vec3 {_varying(number)};" for number in range(len(program_key.coordinates))]
    varyings += ("{0} vec3 v_position, v_normal;", "{0} vec4 v_tangent;", "flat {0} vec4 v_tint;")
    varyings += (f"{flat}{{0}} vec4 v_color;", f"{flat}{{0}} vec3 v_specular, v_shadowed;")
    inputs = (f"in {_INPUT_TYPES.get(name, 'vec4')} a_{name};" for name in program_key.attributes)
    samplers = (
        f"uniform {kind} fl_texture{unit};" for unit, kind in enumerate(program_key.samplers)
    )
    lighting = ("sky.glsl", "pixel_lighting.glsl") if "PER_PIXEL" in defines else ()
    vertex = (
        header(defines | {"VERTEX": 1}),
        *(*shared, INSTANCE_INPUTS, *inputs, "\n".join(varyings).format("out")),
        hooks["vertex"] or "",
        *map(read_glsl, ("vertex_lighting.glsl", "surface.vert")),
    )
    fragment = (
        header(defines | {"FRAGMENT": 1}),
        *(*shared, *samplers, "\n".join(varyings).format("in"), hooks["fragment"] or ""),
        *map(read_glsl, ("shadows.glsl", *lighting, "surface.frag")),
    )
    return {"vertex": concatenate(vertex), "fragment": concatenate(fragment)}
