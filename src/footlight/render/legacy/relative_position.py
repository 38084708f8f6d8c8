"""A precise `gl_Position` for users' programs that go through world space, far from the origin.

Such a program multiplies by the world matrix and then by the view's, in floats. It cannot simply be
given both relative to the camera, since it may use the world position itself, for waves or to map
a texture. So its `main` runs once that way, for `gl_Position` alone, and then in the world. The
first result is kept if the second differs from it by no more than rounding.
"""

import re

from footlight.assets import glsl
from footlight.assets.program import Program, ShaderSource

_VIEW_AUTO = re.compile(r"(transpose_)?(view|eye|camera_view|view_projection)_matrix")
_MATRIX_UNIFORM = re.compile(r"\buniform[ \t]+(?:\w+p[ \t]+)?mat4[ \t]+(\w+)[ \t]*;")
_BLOCK_OR_DIRECTIVE = re.compile(r"\{[^{}]*\}|^[ \t]*#.*", re.M)
_CONSTANT = re.compile(r"\b(?:const|uniform|layout)\b")

BEFORE = """
float fl_distance = length(fl_to_world[3].xyz);
vec4 fl_precise = vec4(0.0);
if (fl_distance > 0.0) {{
{relative}
fl_main();
fl_precise = gl_Position;
}}
{in_world}"""
# Each of about seven roundings is off by up to 6e-8 of the distance.
AFTER = """
vec4 fl_gain = abs(fl_to_clip[0]) + abs(fl_to_clip[1]) + abs(fl_to_clip[2]);
vec4 fl_error = abs(gl_Position - fl_precise);
if (fl_distance > 0.0 && all(lessThanEqual(fl_error, 4e-7 * fl_distance * fl_gain)))
    gl_Position = fl_precise;"""


def view_matrices(program: Program, vertex: ShaderSource) -> dict[str, str]:
    """Return a program's view uniforms as GLSL relative to the origin; none if it must run once."""
    if program.geometry is not None or _initialises_globals(vertex.text):
        return {}
    declared, views = _MATRIX_UNIFORM.findall(vertex.text), {}
    for name, auto in program.auto_uniforms.items():
        if name in declared and (parts := _VIEW_AUTO.fullmatch(auto.name)):
            value = "fl_to_clip" if parts[2] == "view_projection" else "fl_to_view"
            views[name] = f"transpose({value})" if parts[1] else value
    return views


def _initialises_globals(text: str) -> bool:
    """Tell whether a second run of `main` could start from other values than the first."""
    text, count = glsl.blank_comments(text), 1
    while count:
        text, count = _BLOCK_OR_DIRECTIVE.subn(";", text)
    return any("=" in each and not _CONSTANT.search(each) for each in text.split(";"))
