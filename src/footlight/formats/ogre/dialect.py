"""What OGRE adds to GLSL: macros, and inputs, outputs and samplers that are bound by number."""

import re
from dataclasses import replace
from typing import NamedTuple

from footlight.assets import glsl
from footlight.assets.program import AutoUniform, ShaderSource
from footlight.core.diagnostics import Location

FIXED_FUNCTION_UNIFORMS = {"fl_uv_matrix": AutoUniform("texture_matrix", (0.0,))}
_UV = {index: f"uv{index or ''}" for index in range(8)}
_NAMED = {
    "vertex": "position",
    "position": "position",
    "normal": "normal",
    "colour": "color",
    "tangent": "tangent",
    "blendWeights": "weights",
    "blendIndices": "joints",
    **{f"uv{index}": name for index, name in _UV.items()},
}
_NUMBERED = {
    0: "position",
    1: "weights",
    2: "normal",
    3: "color",
    7: "joints",
    **{8 + index: name for index, name in _UV.items()},
    14: "tangent",
}
_SEMANTICS = {
    "POSITION": 0,
    "BLENDWEIGHT": 1,
    "NORMAL": 2,
    "COLOR": 3,
    "COLOR0": 3,
    "COLOR1": 4,
    "FOG": 5,
    "BLENDINDICES": 7,
    "TANGENT": 14,
    **{f"TEXCOORD{index}": 8 + index for index in range(8)},
}
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)")
_GAP = r"[ \t]*"
_MACRO_PORT = re.compile(rf"\b(IN|OUT){_GAP}\(([^(),\n]{{1,200}}),{_GAP}(\w+){_GAP}\)")
_MACRO_SAMPLER = re.compile(
    rf"\bSAMPLER([123]D|CUBE)(ARRAY)?(SHADOW)?{_GAP}\({_GAP}(\w+){_GAP},{_GAP}(\w+){_GAP}\)"
)
_MACRO_UNIFORMS = re.compile(r"\bOGRE_UNIFORMS(\s*)\(((?>(?:[^()]++|\([^()]*+\))*))\)")
_PORT = re.compile(
    rf"\blayout{_GAP}\({_GAP}location{_GAP}={_GAP}(\w+){_GAP}\)"
    rf"({_GAP}(?:flat[ \t]+)?(in|out)[ \t]+(?:\w+[ \t]+){{1,3}}(\w+))(?={_GAP}[;\[])"
)
_BOUND_SAMPLER = re.compile(
    rf"\blayout{_GAP}\({_GAP}binding{_GAP}={_GAP}(\w+){_GAP}\)"
    rf"({_GAP}uniform[ \t]+(?:\w+p[ \t]+)?[iu]?sampler\w+[ \t]+(\w+))"
)


class Linked(NamedTuple):
    stages: dict[str, ShaderSource]
    attributes: dict[str, str]
    samplers: dict[str, int]
    """The texture unit of each sampler that states one."""


def prepare(source: ShaderSource, stage: glsl.ShaderStage, defines: str) -> ShaderSource:
    """Return one stage for a core profile, given its `preprocessor_defines`."""
    macros = _macros(stage, defines)
    source = _permit_redefinition(_unwrap(source), macros)
    if "sampler1D" in source.text:
        macros["fl_lookup_1d(image, u)"] = "texture(image, vec2(u, 0.5))"
        source = replace(source, text=_as_rows(source.text))
    return glsl.upgrade(source, stage, macros)


def _permit_redefinition(source: ShaderSource, macros: dict[str, str]) -> ShaderSource:
    """OGRE's preprocessor lets a macro be defined again, which drivers do not."""
    defined = set(macros)
    lines: list[tuple[str, Location]] = []
    for line, where in zip(source.text.split("\n"), source.lines, strict=True):
        if match := _DEFINE.match(line):
            if match[1] in defined:
                lines.append((f"#undef {match[1]}", where))
            defined.add(match[1])
        lines.append((line, where))
    return ShaderSource("\n".join(line for line, _ in lines), tuple(where for _, where in lines))


def _as_rows(text: str) -> str:
    """Read 1D textures as the 2D images that they are loaded as."""
    names = "|".join(re.findall(r"\bsampler1D\s+(\w+)", text))
    text = re.sub(rf"\btexture1D\b|\btexture(?=\s*\(\s*(?:{names})\s*,)", "fl_lookup_1d", text)
    return re.sub(r"\bsampler1D\b", "sampler2D", text)


def _macros(stage: str, defines: str) -> dict[str, str]:
    pairs = (item.partition("=") for item in re.split("[,;]", defines))
    return {
        "OGRE_GLSL": str(glsl.CORE_VERSION),
        "OGRE_NATIVE_GLSL_VERSION_DIRECTIVE": "",
        f"OGRE_{stage.upper()}_SHADER": "1",
        **{name.strip(): value if given else "1" for name, given, value in pairs if name.strip()},
    }


def _unwrap(source: ShaderSource) -> ShaderSource:
    """Return a source with the unified header's declarations written out, line for line.

    Linking and instancing read declarations from the text, where no macro may hide them.
    """
    if "MAIN_DECLARATION" not in source.text:
        return source

    def sampler(match: re.Match[str]) -> str:
        shape, array, shadow, name, unit = match.groups("")
        kind = f"sampler{shape.replace('CUBE', 'Cube')}{array.title()}{shadow.title()}"
        return f"layout(binding = {unit}) uniform {kind} {name}"

    def port(match: re.Match[str]) -> str:
        return f"layout(location = {match[3]}) {match[1].lower()} {match[2].strip()};"

    text = _MACRO_UNIFORMS.sub(r"\1\2", source.text)
    return replace(source, text=_MACRO_PORT.sub(port, _MACRO_SAMPLER.sub(sampler, text)))


def as_declared(auto: AutoUniform, uniform: str, source: ShaderSource) -> AutoUniform:
    """OGRE fills a `mat3x4` so that its columns are the rows of a bone's matrix."""
    if auto.name == "joint_world_rows" and re.search(
        rf"\bmat3x4\s+{re.escape(uniform)}\b", source.text
    ):
        return AutoUniform("transpose_joint_world_matrices")
    return auto


def link(stages: dict[str, ShaderSource]) -> Linked:
    """Return stages linked by name, as GLSL 3.30 needs, and the bindings of their numbers."""
    linked = Linked({}, {**glsl.OLD_ATTRIBUTES, **_NAMED}, {})
    outputs: dict[int, list[str]] = {}
    for stage in ("vertex", "geometry", "fragment"):
        if source := stages.get(stage):
            text, outputs = _link_stage(stage, source.text, outputs, linked)
            linked.stages[stage] = replace(source, text=text)
    return linked


def _link_stage(
    stage: str, text: str, offered: dict[int, list[str]], linked: Linked
) -> tuple[str, dict[int, list[str]]]:
    outputs: dict[int, list[str]] = {}
    renamed: dict[str, str] = {}
    names = {name for group in offered.values() for name in group}

    def port(match: re.Match[str]) -> str:
        place, declaration, direction, name = match.groups()
        number = int(place) if place.isdecimal() else _SEMANTICS.get(place, -1)
        if (stage, direction) == ("fragment", "out"):
            return f"layout(location = {max(number, 0)}){declaration}"
        if direction == "out":
            outputs.setdefault(number, []).append(name)
        elif stage == "vertex" and number in _NUMBERED:
            linked.attributes[name] = _NUMBERED[number]
        elif name not in names and number in offered:
            renamed[name] = offered[number][0]
        return declaration.lstrip()

    def sampler(match: re.Match[str]) -> str:
        if match[1].isdecimal():
            linked.samplers[match[3]] = int(match[1])
        return match[2].lstrip()

    text = _BOUND_SAMPLER.sub(sampler, _PORT.sub(port, text))
    # Swapping the two names leaves room for a variable that already has the new one.
    renamed |= {new: old for old, new in renamed.items()}
    if renamed:
        text = re.sub(r"(?<!\.)\b\w+", lambda match: renamed.get(match[0], match[0]), text)
    return text, outputs
