"""The built-in GLSL sources, and the constants that they share with Python."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from footlight.assets.program import ShaderSource
from footlight.gpu.drawlist import FIRST_INSTANCE_LOCATION

MAX_FEW_LIGHTS = 16
"""A scene with no more has them in a uniform block, and needs no clusters."""
MAX_CLUSTER_GRIDS = 12
MAX_SUN_MAPS = 16
MAX_LAMP_MAPS = 96
MAX_SHADOW_MAPS = MAX_SUN_MAPS + MAX_LAMP_MAPS
SKY_LEVELS, SKY_FINE_LEVELS, SKY_TILE_WIDTH = 8, 2, 256
"""A panorama's blurred copies: the fine ones have this width, and the rougher ones half of it."""
LIGHT_TEXELS = 6
LIGHT_BYTES = 16 * LIGHT_TEXELS
GRID_BYTES = 48
MAX_PEELED_SAMPLES = 16
BLOCKS = {
    "View": (0, 176),
    "fl_Environment": (1, 176),
    "fl_Lights": (5, 32 + LIGHT_BYTES * (1 + MAX_FEW_LIGHTS) + GRID_BYTES * MAX_CLUSTER_GRIDS),
    "fl_Tables": (7, 48),
    "fl_Peeling": (11, 32 + 16 * MAX_PEELED_SAMPLES),
    "fl_Indirect": (9, 320),
    "Shadows": (2, 32 + 96 * MAX_SHADOW_MAPS),
}
"""Each uniform block's binding point and size in bytes."""
TEXEL_BYTES = 16
"""Of the engine's buffer textures."""
MAX_SAMPLERS = 16
"""For a whole program. OpenGL 3.3 promises a stage no more, and macOS has no more."""
INDIRECT = {
    "fl_indirect_guide": 20,
    "fl_diffuse_light": 21,
    "fl_specular_light": 22,
    "fl_traced_shadows": 23,
}
"""The units of the buffers from which surfaces read indirect light."""
UNITS = {
    **INDIRECT,
    "fl_bvh": 18,
    "fl_depth_layers": 19,
    "fl_tables": 24,
    "fl_sun_shadows": 26,
    "fl_lamp_shadows": 27,
    "fl_sky": 28,
    "fl_lights": 29,
}
"""Reserved texture units, above those that materials use."""

MAX_GLOSSY = 0.6
"""The roughness from which reflections are as blurred as diffuse light, and are not traced."""

CONSTANTS = {
    "fl_MAX_GLOSSY": MAX_GLOSSY,
    "MAX_FEW_LIGHTS": MAX_FEW_LIGHTS,
    "MAX_CLUSTER_GRIDS": MAX_CLUSTER_GRIDS,
    "LIGHT_TEXELS": LIGHT_TEXELS,
    "MAX_SHADOW_MAPS": MAX_SHADOW_MAPS,
    "SKY_LEVELS": SKY_LEVELS,
    "SKY_FINE_LEVELS": SKY_FINE_LEVELS,
    "SKY_TILE_WIDTH": SKY_TILE_WIDTH,
}
INSTANCE_INPUTS = "\n".join(
    f"layout(location = {FIRST_INSTANCE_LOCATION + offset}) in {declaration};"
    for offset, declaration in enumerate(
        (*(f"vec4 fl_row{n}" for n in range(3)), "vec4 fl_instance_color", "ivec4 fl_instance")
    )
)
INSTANCE_MATRIX = "transpose(mat4(fl_row0, fl_row1, fl_row2, vec4(0.0, 0.0, 0.0, 1.0)))"


@cache
def read_glsl(name: str) -> str:
    text = next(Path(__file__).parent.glob(f"**/glsl/{name}")).read_text("utf-8")
    return re.sub(r'(?m)^#include "(.+)"$', lambda found: read_glsl(found[1]), text)


def header(defines: Mapping[str, object]) -> str:
    lines = (f"#define {name} {value}" for name, value in {**CONSTANTS, **defines}.items())
    return "\n".join(
        ("#version 330 core", *lines, *map(read_glsl, ("common.glsl", "environment.glsl")))
    )


def with_peeling(fragment: ShaderSource, samples: int) -> ShaderSource:
    """Return a fragment stage with peeling.glsl's directives, which must follow its `#version`."""
    added = (
        f"#define PEELED {samples}",
        f"#define MAX_PEELED_SAMPLES {MAX_PEELED_SAMPLES}",
        "#ifdef GL_ARB_sample_shading",
        "#extension GL_ARB_sample_shading : enable",
        "#endif",
    )
    lines, places = fragment.text.split("\n"), fragment.lines
    at = next((n for n, line in enumerate(lines, 1) if re.match(r"\s*#\s*version", line)), 0)
    places = places[:at] + places[:1] * len(added) + places[at:]
    return ShaderSource("\n".join((*lines[:at], *added, *lines[at:])), places)


def concatenate(pieces: Iterable[str | ShaderSource]) -> ShaderSource:
    """Return one source that keeps the line locations of users' pieces."""
    sources = [ShaderSource(piece) if isinstance(piece, str) else piece for piece in pieces]
    text = "\n".join(source.text for source in sources)
    if not any(source.lines for source in sources):
        return ShaderSource(text)
    counts = (source.text.count("\n") + 1 for source in sources)
    places = (
        s.locate(n + 1) for s, count in zip(sources, counts, strict=True) for n in range(count)
    )
    return ShaderSource(text, tuple(places))
