"""Users' GLSL made ready for a core profile, every line still knowing where it was written.

source = upgrade(expand(located(text, file.at(1)), resolve, report), "vertex", defines)
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from footlight.assets.glsl_size import check_size
from footlight.assets.program import AutoUniform, ShaderSource
from footlight.core.diagnostics import NOWHERE, ContentError, Diagnostics, Location

ShaderStage = Literal["vertex", "fragment", "geometry"]
Resolver = Callable[[str, Location], ShaderSource | None]
"""Given an include's path and place, returns the file as `located` does, or reports why not."""

GLSL_SUFFIXES = (".glsl", ".vert", ".frag", ".geom", ".vs", ".fs", ".gs", ".inc")
CORE_VERSION = 330
MAX_INCLUDE_DEPTH = 64
MAX_LINES = 200_000
MAX_CHARACTERS = 16 << 20
MAX_OUTPUTS = 8

# Old name: its type, and the mesh attribute or engine value that it stood for.
_OLD_INPUTS = {
    "Vertex": ("vec4", "position"),
    "Normal": ("vec3", "normal"),
    "Color": ("vec4", "color"),
    **{f"MultiTexCoord{n}": ("vec4", f"uv{n or ''}") for n in range(8)},
}
_OLD_UNIFORMS = {
    "ModelViewMatrix": ("mat4", "world_view_matrix"),
    "ModelViewMatrixInverse": ("mat4", "inverse_world_view_matrix"),
    "ProjectionMatrix": ("mat4", "projection_matrix"),
    "ModelViewProjectionMatrix": ("mat4", "world_view_projection_matrix"),
    "NormalMatrix": ("mat3", "inverse_transpose_world_view_matrix"),
}
OLD_ATTRIBUTES = {f"fl_{name}": attribute for name, (_, attribute) in _OLD_INPUTS.items()}
"""For `Program.attributes`: what `upgrade` substitutes for `gl_Vertex` and other inputs."""
OLD_AUTO_UNIFORMS = {f"fl_{k}": AutoUniform(auto) for k, (_, auto) in _OLD_UNIFORMS.items()}
"""For `Program.auto_uniforms`: what `upgrade` substitutes for the fixed-function matrices."""

_PART_OF_CORE = re.compile(
    r"GL_(?:EXT|ARB|OES)_(?:gpu_shader4|geometry_shader4|texture_rectangle|texture_array|texture_3D"
    r"|draw_buffers|draw_instanced|shader_texture_lod|standard_derivatives|frag_depth)\b"
)
COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_DIRECTIVE = re.compile(r"\s*#\s*(\w+)(.*)")
_INCLUDED = re.compile(r'\s*(?:"([^"]+)"|<([^>]+)>)')
_OLD_LOOKUP = re.compile(
    r"\b(texture|shadow)(1D|2D|3D|Cube)(?:Rect|Array)?(Proj)?(Lod|Grad)?(?:ARB|EXT)?\b"
)
_OWN_OUTPUT = re.compile(r"^[ \t]*(?:layout[^;\n]{0,80})?\bout\s+(?:\w+\s+)?vec4\s+\w+\s*;", re.M)


@dataclass(frozen=True, slots=True)
class Upgraded(ShaderSource):
    """The result of `upgrade`."""

    written_version: int = 0
    """The number after the `#version` that was replaced, or 0."""


def blank_comments(text: str) -> str:
    """Return C-like text with each comment cut down to a space and its line ends."""
    return COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else " " + "\n" * m[0].count("\n"), text)


def located(text: str, start: Location) -> ShaderSource:
    """Return text, without its comments, as a source whose first line is at `start`."""
    count, first = text.count("\n") + 1, start.line or 1
    if count > MAX_LINES or len(text) > MAX_CHARACTERS:
        raise _too_long(start)
    lines = tuple(Location(start.file, line) for line in range(first, first + count))
    return ShaderSource(blank_comments(text), lines)


def expand(source: ShaderSource, resolve: Resolver, report: Diagnostics) -> ShaderSource:
    """Return a source with every `#include` replaced by its file, even inside an inactive `#if`.

    An include that closes a cycle is reported and left out. Other errors raise `ContentError`.
    """
    kept: list[tuple[str, Location]] = []
    lines_read = characters_read = 0

    def paste(source: ShaderSource, open_files: tuple[str, ...]) -> None:
        nonlocal lines_read, characters_read
        lines_read += len(source.lines)
        characters_read += len(source.text)
        if lines_read > MAX_LINES or characters_read > MAX_CHARACTERS:
            raise _too_long(source.locate(1))
        for line, where in _lines(source):
            directive = _DIRECTIVE.match(line)
            if not directive or directive[1] != "include":
                kept.append((line, where))
            elif not (path := _INCLUDED.match(directive[2])):
                fix = 'write #include "path/to/file.glsl"'
                raise ContentError(where, "syntax", "#include needs a path in quotes", fix=fix)
            elif (included := resolve(path[1] or path[2], where)) is None:
                continue
            elif (name := included.locate(1).file) in open_files:
                chain = " > ".join((*open_files[open_files.index(name) :], name))
                fix = "remove this #include; move what both need into a third file"
                report.error(where, "cycle", f"{name} includes itself: {chain}", fix=fix)
            elif len(open_files) > MAX_INCLUDE_DEPTH:
                message = f"includes nest more than {MAX_INCLUDE_DEPTH} deep"
                raise ContentError(where, "limit", message, fix="include the files side by side")
            else:
                paste(included, (*open_files, name))

    paste(source, (source.locate(1).file,))
    kept = kept or [("", source.locate(1))]
    whole = ShaderSource("\n".join(line for line, _ in kept), tuple(where for _, where in kept))
    check_size(whole)
    return whole


def upgrade(
    source: ShaderSource, stage: ShaderStage, defines: Mapping[str, str] | None = None
) -> Upgraded:
    """Return one stage, written in any version of GLSL, as `330 core` with these macros set."""
    start = source.locate(1)
    version, head = 0, [(f"#version {CORE_VERSION} core", start)]
    body: list[str] = []
    depth = 0
    for line, where in _lines(source):
        directive = _DIRECTIVE.match(line)
        word, rest = directive.groups() if directive else ("", "")
        depth += word.startswith("if") - (word == "endif")
        if word == "version" and (number := re.search(r"\d{3}", rest)):
            version = max(version, int(number[0]))
        elif word == "extension" and not _PART_OF_CORE.search(rest):
            # Hoisted out of its #if, it must not fail where that would have skipped it.
            head.append((re.sub(r"\brequire\b", "enable", line) if depth else line, where))
        # A #line would make the driver's numbers disagree with the line map.
        body.append("" if word in ("version", "extension", "line") else line)
    declarations: dict[str, None] = {}
    text = _replace_lookups("\n".join(body), stage, declarations)
    text = _replace_variables(text, stage, declarations)
    if stage == "fragment":
        text = _replace_outputs(text, declarations)
    macros = (f"#define {name} {value}" for name, value in (defines or {}).items())
    head += [(" ".join(line.split()), start) for line in (*macros, *declarations)]
    lines = (*(where for _, where in head), *source.lines)
    return Upgraded("".join(f"{line}\n" for line, _ in head) + text + "\n", lines, version)


def fallback(source: ShaderSource) -> ShaderSource | None:
    """Return the source under the newer version it was written for, to try if 3.3 refuses it."""
    if not isinstance(source, Upgraded) or source.written_version <= CORE_VERSION:
        return None
    text = source.text.replace(str(CORE_VERSION), str(source.written_version), 1)
    return ShaderSource(text, source.lines)


def _lines(source: ShaderSource) -> Iterator[tuple[str, Location]]:
    lines = source.text.split("\n")
    return zip(lines, source.lines or [NOWHERE] * len(lines), strict=False)


def _too_long(where: Location) -> ContentError:
    message = (
        f"the shader, with its includes, passes {MAX_LINES:,} lines "
        f"or {MAX_CHARACTERS:,} characters"
    )
    return ContentError(where, "limit", message, fix="include each file once")


def _replace_lookups(text: str, stage: ShaderStage, declarations: dict[str, None]) -> str:
    # Old shaders often call a sampler `texture`, which hides the new function from there on.
    hidden = re.search(r"\bsampler\w+\s+texture\b", text)

    def replace(match: re.Match[str]) -> str:
        family, shape, projected, level = match.groups("")
        name = f"texture{projected}{level}"
        if family == "shadow":
            # These gave a vec4; their successors give a float.
            third = ["c", *"d" * (level == "Grad")] if level else []
            parameters = ", ".join(["a", "b", *third])
            declarations[f"#define fl_{match[0]}({parameters}) vec4({name}({parameters}))"] = None
            return f"fl_{match[0]}"
        if hidden and match[0] == f"texture{shape}":
            point = {"1D": "float", "2D": "vec2"}.get(shape, "vec3")
            start = f"vec4 fl_{match[0]}(sampler{shape} s, {point} p"
            declarations[f"{start}) {{ return texture(s, p); }}"] = None
            if stage == "fragment":
                declarations[f"{start}, float b) {{ return texture(s, p, b); }}"] = None
            return f"fl_{match[0]}"
        return name

    # A file may give the old names a meaning of its own.
    own = set(re.findall(r"(?:#\s*define|\bvec4|\bfloat)\s+((?:texture|shadow)\w+)", text))
    return _OLD_LOOKUP.sub(lambda match: match[0] if match[0] in own else replace(match), text)


def _replace_variables(text: str, stage: ShaderStage, declarations: dict[str, None]) -> str:
    direction = "in" if stage == "fragment" else "out"
    text = re.sub(r"\bvarying\s+(?=(?:in|out)\b)", lambda m: "\n" * m[0].count("\n"), text)
    text = re.sub(r"\battribute\b", "in", re.sub(r"\bvarying\b", direction, text))
    text = re.sub(r"\bftransform *\( *\)", "(gl_ModelViewProjectionMatrix * gl_Vertex)", text)

    def replace(match: re.Match[str]) -> str:
        name = "FrontColor" if (match[1], stage) == ("Color", "fragment") else match[1]
        if name in _OLD_UNIFORMS:
            declaration = f"uniform {_OLD_UNIFORMS[name][0]} fl_{name};"
        elif name in _OLD_INPUTS and stage == "vertex":
            declaration = f"in {_OLD_INPUTS[name][0]} fl_{name};"
        elif name in ("FrontColor", "TexCoord") and stage != "geometry":
            declaration = f"{direction} vec4 fl_{name}{'[8]' * (name == 'TexCoord')};"
        else:
            return match[0]
        declarations[declaration] = None
        return f"fl_{name}"

    return re.sub(r"\bgl_(\w+)", replace, text)


def _replace_outputs(text: str, declarations: dict[str, None]) -> str:
    if _OWN_OUTPUT.search(text) and re.search(r"__VERSION__|#\s*define\s+gl_Frag", text):
        return text  # Written for several versions: it picks its own output under this one.
    text = re.sub(r"\bgl_FragColor\b", "gl_FragData[0]", text)
    numbered = re.compile(r"\bgl_FragData[ \t]*\[[ \t]*(\d)[ \t]*\]")
    if "gl_FragData" in numbered.sub("", text):
        declarations[f"layout(location = 0) out vec4 fl_FragData[{MAX_OUTPUTS}];"] = None
        return re.sub(r"\bgl_FragData\b", "fl_FragData", text)
    for number in sorted(set(numbered.findall(text))):
        declarations[f"layout(location = {number}) out vec4 fl_FragData{number};"] = None
    return numbered.sub(r"fl_FragData\1", text)
