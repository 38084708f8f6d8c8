"""Fixed-function texture stages and generated coordinates, as GLSL."""

from collections.abc import Iterable, Iterator, Sequence

from footlight.assets.texture import Combine, TextureStage
from footlight.core.vectors import Color

GENERATED_COORDINATES = {
    "sphere": "fl_sphere_map_uv(position, normal)",
    "planar": "vec3((fl_view * vec4(position, 1.0)).xy, 0.0)",
    # Cube maps are authored left-handed.
    "reflection": "fl_reflection(position, normal) * vec3(1.0, 1.0, -1.0)",
    "direction": "a_position * vec3(1.0, 1.0, -1.0)",
    "normal": "mat3(fl_view) * normal",
    "triplanar_x": "vec3(a_position.yz, v.normal.x)",
    "triplanar_y": "vec3(a_position.zx, v.normal.y)",
    "triplanar_z": "vec3(a_position.xy, v.normal.z)",
}
_OPERANDS = {
    "current": "current",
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
    "blend_current_alpha": "mix({b}, {a}, current.a)",
    "blend_diffuse_color": "mix({b}, {a}, diffuse)",
    "blend_constant": "mix({b}, {a}, {factor})",
    "dot": "vec4(4.0 * dot({a}.rgb - 0.5, {b}.rgb - 0.5))",
}


def stages_function(stages: Sequence[TextureStage], texels: Iterable[str]) -> str:
    """Return `fl_texture_stages`, given the GLSL that samples each stage's texture."""
    lines = [
        "#ifdef SCREEN\n#define STAGE_LIMIT vec4(vec3(1e3), 1.0)",
        "#define STAGE_FLOOR vec4(vec3(-1e3), 0.0)",
        "#else\n#define STAGE_LIMIT vec4(1.0)\n#define STAGE_FLOOR vec4(0.0)\n#endif",
        "vec4 fl_texture_stages(vec4 diffuse, vec3 specular) {",
        "vec4 current = diffuse, texel;",
    ]
    for unit, (stage, texel) in enumerate(zip(stages, texels, strict=False)):
        color, alpha = (
            _combined(stage.color, f"color{unit}"),
            _combined(stage.alpha, f"alpha{unit}"),
        )
        lines += (
            f"texel = {texel};",
            f"current = clamp(vec4(({color}).rgb, ({alpha}).a), STAGE_FLOOR, STAGE_LIMIT);",
        )
    return "\n".join((*lines, "return current;", "}"))


def stage_constants(
    stages: Sequence[TextureStage], linear: bool
) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Yield the material values that `stages_function` reads, with their names."""
    for unit, stage in enumerate(stages):
        for channel, combine in (("color", stage.color), ("alpha", stage.alpha)):
            for operand in ("first", "second"):
                if getattr(combine, operand) == "constant":
                    constant = Color(*getattr(combine, f"{operand}_constant"))
                    yield f"{channel}{unit}_{operand}", constant.linear() if linear else constant
            if combine.operation == "blend_constant":
                yield f"{channel}{unit}_factor", (combine.factor,)


def _combined(combine: Combine, name: str) -> str:
    first = _OPERANDS.get(combine.first, f"fl_material.{name}_first")
    second = _OPERANDS.get(combine.second, f"fl_material.{name}_second")
    factor = f"fl_material.{name}_factor"
    return _OPERATIONS[combine.operation].format(a=first, b=second, factor=factor)
