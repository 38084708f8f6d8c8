"""Letting a shader that projects by `shadowMats` take the shadows of point lights too.

One matrix cannot cover all directions, so each product `shadowMats[i] * position` becomes a call
that, for a point light, takes the matrix of the cube's face in which the position lies.
"""

import re
from dataclasses import replace

from footlight.assets.program import ShaderSource

FACES, CENTRE = "fl_shadow_faces", "fl_shadow_centre"
_DECLARATION = re.compile(r"^[ \t]*uniform\s+mat4\s[^;]{0,200}?\bshadowMats\b[^;]{0,200};", re.M)
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_PRODUCT = re.compile(
    rf"(?<![*\s])(\s*+)(\bshadowMats\s*\[[^][]{{1,80}}\]\s*)\*(\s*+(?:\w*+\s*{_ARGUMENTS}|\w++)"
    r"(?:\.\w++|\[[^][]{1,80}\])*+)"
)
# On one line, so that the file's lines keep their numbers.
_FUNCTIONS = (
    f" uniform mat4 {FACES}[6]; uniform vec4 {CENTRE};"
    " vec4 fl_to_shadow_map(mat4 usual, vec4 position) {"
    f" vec3 ray = position.xyz - {CENTRE}.xyz, size = abs(ray);"
    " int face = size.x >= max(size.y, size.z) ? int(ray.x > 0.0)"
    " : size.y >= size.z ? 2 + int(ray.y > 0.0) : 4 + int(ray.z < 0.0);"
    f" return ({CENTRE}.w > 0.0 ? {FACES}[face] : usual) * position; }}"
    " mat4 fl_to_shadow_map(mat4 usual, mat4 other) { return usual * other; }"
    " mat4 fl_to_shadow_map(mat4 usual, float factor) { return usual * factor; }"
)


def with_point_shadows(source: ShaderSource) -> ShaderSource:
    """Return a fragment stage with its products rewritten, line for line."""
    if "shadowMats" not in source.text:
        return source
    text, declared = _DECLARATION.subn(lambda found: found[0] + _FUNCTIONS, source.text)
    text, products = _PRODUCT.subn(r"\1fl_to_shadow_map(\2,\3)", text)
    return replace(source, text=text) if declared and products else source
