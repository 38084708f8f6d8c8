"""`.shader` files: their sections, the declarations in [[FX]], and their includes."""

import re
from dataclasses import dataclass, field
from typing import Any

from footlight.assets import glsl
from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.formats.horde.elements import AttributeTable, choice, integer, number
from footlight.formats.horde.paths import Paths
from footlight.formats.horde.states import DEFAULT_STATE, STATE_KEYS, read_state_value
from footlight.formats.horde.tokens import Token, Tokens

FLAG = re.compile(r"\b_F(0[1-9]|[12]\d|3[0-2])_\w*")
DRAWN_STAGES = ("VertexShader", "PixelShader", "GeometryShader")
STAGES = (*DRAWN_STAGES, "ComputeShader", "TessControlShader", "TessEvalShader")
CONTEXT_KEYS = (*STAGES, *STATE_KEYS, "TessPatchVertices")
_SECTION = re.compile(r"\[\[ *(\w+) *\]\]")
_FIRST_SECTION = re.compile(r"^[ \t]*\[\[ *\w+ *\]\]", re.MULTILINE)
_SAMPLER_TYPES = ("sampler2D", "samplerCube", "sampler3D")
DECLARATIONS = ("float", "float4", *_SAMPLER_TYPES, "buffer", "context", "OpenGL4", "OpenGLES3")


def _quoted(text: str) -> str:
    if len(text) < 2 or text[0] != '"':
        raise ValueError("write the path in double quotes")
    return text[1:-1]


SAMPLER_KEYS: AttributeTable = {
    "Texture": (_quoted, None),
    "Address": (choice("Wrap", "Clamp", "Border", "ClampBorder"), "Wrap"),
    "Filter": (choice("Trilinear", "Bilinear", "None", "Pixely"), "Trilinear"),
    "MaxAnisotropy": (integer(0, 16), 8),
    "TexUnit": (integer(-1, 31), -1),
    "Usage": (choice("Texture", "ComputeImageRO", "ComputeImageWO", "ComputeImageRW"), "Texture"),
}


@dataclass(slots=True)
class ShaderSampler:
    type: str
    where: Location
    written: dict[str, Any] = field(default_factory=dict)
    texture: File | None = None

    @property
    def keys(self) -> dict[str, Any]:
        defaults = {key: default for key, (_, default) in SAMPLER_KEYS.items()}
        return defaults | self.written | {"Texture": self.texture and self.texture.name}


@dataclass(slots=True)
class ShaderContext:
    where: Location
    stages: dict[str, Token] = field(default_factory=dict)
    state: dict[str, Any] = field(default_factory=lambda: dict(DEFAULT_STATE))


@dataclass(slots=True)
class ShaderFile:
    """A Stonehearth shader has one context, named "". `code` has the sections in use, expanded."""

    file: File
    sections: list[str]
    uniforms: dict[str, tuple[str, tuple[float, ...]]] = field(default_factory=dict)
    samplers: dict[str, ShaderSampler] = field(default_factory=dict)
    buffers: list[Token] = field(default_factory=list)
    contexts: dict[str, ShaderContext] = field(default_factory=dict)
    code: dict[str, ShaderSource] = field(default_factory=dict)
    includes: set[str] = field(default_factory=set)
    flags: set[int] = field(default_factory=set)
    declared: dict[str, str] = field(default_factory=dict)
    """The uniforms of the GLSL text, with their types."""
    complete: bool = True
    """False if some code is missing; compiling it would only report the same fault again."""

    def to_json(self) -> dict[str, Any]:
        return {
            "sections": self.sections,
            "uniforms": {
                name: {"type": kind, "default": list(value)}
                for name, (kind, value) in self.uniforms.items()
            },
            "samplers": {name: {"type": s.type, **s.keys} for name, s in self.samplers.items()},
            "contexts": {
                name: {stage: token.text for stage, token in context.stages.items()} | context.state
                for name, context in self.contexts.items()
                if name
            },
            "includes": sorted(self.includes),
            "flags": sorted(self.flags),
        }


@derived
def load_include(paths: Paths, file: File) -> ShaderSource:
    return glsl.located(paths.library.text(file), file.at(1))


def expand_includes(paths: Paths, source: ShaderSource, includes: set[str]) -> ShaderSource | None:
    """Return a source with its includes, whose names join `includes`; None if one is missing."""
    missing = []

    def resolve(reference: str, where: Location) -> ShaderSource | None:
        if (file := paths.require(reference, where, "include")) is not None:
            includes.add(file.name)
            if included := load_include(paths, file):
                return included
        missing.append(reference)
        return None

    expanded = glsl.expand(source, resolve, paths.report)
    return None if missing else expanded


def declared_uniforms(source: ShaderSource) -> dict[str, str]:
    """Return the type of each uniform that GLSL text declares."""
    pattern = r"\buniform\s+(?:(?:high|medium|low)p\s+)?(\w+)\s+([^;{(=]{1,400})"
    return {
        name: kind
        for kind, names in re.findall(pattern, source.text)
        for name in re.findall(r"(?:^|,)\s*(\w+)", names)
    }


def is_shader(paths: Paths, file: File) -> bool:
    """Tell a shader from a file that is only ever included."""
    return bool(_SECTION.search(glsl.blank_comments(_from_first_section(paths, file))))


@derived
def load_shader(paths: Paths, file: File) -> ShaderFile:
    sections = _split_sections(paths, file)
    shader = ShaderFile(file, list(sections))
    if "FX" in sections:
        _read_declarations(paths, Tokens(sections["FX"]), shader)
    if not shader.contexts:
        fragment = "FS" if "FS" in sections else next((s for s in sections if s[:2] == "FS"), "FS")
        where = next(iter(sections.values())).locate(1) if sections else file.at(1)
        stages = {"VertexShader": Token("VS", where), "PixelShader": Token(fragment, where)}
        shader.contexts[""] = ShaderContext(where, stages)
    for name, where in (t for context in shader.contexts.values() for t in context.stages.values()):
        if name not in sections:
            fix = suggest(name, sections.keys() - {"FX"}, f"start its code with [[{name}]]")
            paths.report.error(where, "missing-key", f"there is no section [[{name}]]", fix=fix)
            shader.complete = False
        elif name not in shader.code:
            if (code := expand_includes(paths, sections[name], shader.includes)) is None:
                code, shader.complete = sections[name], False
            shader.flags.update(map(int, FLAG.findall(code.text)))
            shader.declared |= declared_uniforms(code)
            shader.code[name] = ShaderSource(FLAG.sub(r"_F\1_", code.text), code.lines)
    return shader


def _from_first_section(paths: Paths, file: File) -> str:
    """Return the text with whatever precedes the first section reduced to its line ends."""
    text = paths.library.text(file)
    start = first.start() if (first := _FIRST_SECTION.search(text)) else 0
    return "\n" * text.count("\n", 0, start) + text[start:]


def _split_sections(paths: Paths, file: File) -> dict[str, ShaderSource]:
    before, *pieces = _SECTION.split(
        glsl.located(_from_first_section(paths, file), file.at(1)).text
    )
    sections: dict[str, ShaderSource] = {}
    line = before.count("\n") + 1
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        if name in sections:
            message = f"there is already a section [[{name}]]"
            paths.report.error(file.at(line), "duplicate-name", message, fix="rename or merge it")
        sections.setdefault(name, glsl.located(text, file.at(line)))
        line += text.count("\n")
    return sections


def _read_declarations(paths: Paths, tokens: Tokens, shader: ShaderFile) -> None:
    blocks: dict[str, dict[str, ShaderContext]] = {"": {}, "OpenGL4": {}, "OpenGLES3": {}}
    while tokens:
        if tokens.accept(";"):
            continue
        keyword = tokens.keyword(DECLARATIONS).text
        if keyword == "context":
            _read_context(tokens, blocks[""])
        elif keyword in blocks:
            tokens.expect("{")
            while not tokens.accept("}"):
                if not tokens.accept(";"):
                    tokens.keyword(["context"])
                    _read_context(tokens, blocks[keyword])
        else:
            name = tokens.name()
            if keyword == "buffer":
                shader.buffers.append(name)
            elif keyword in _SAMPLER_TYPES:
                shader.samplers[name.text] = _read_sampler(paths, tokens, keyword, name.where)
            else:
                shader.uniforms[name.text] = keyword, _read_numbers(tokens, keyword, name)
            tokens.expect(";")
    shader.contexts = blocks[""] | blocks["OpenGL4"]


def _read_numbers(tokens: Tokens, kind: str, name: Token) -> tuple[float, ...]:
    numbers: list[float] = []
    if tokens.accept("="):
        braced = tokens.accept("{")
        while not (braced and tokens.accept("}")):
            numbers.append(tokens.take("a number").convert(name.text, number))
            if not braced:
                break
            if not tokens.accept(","):
                tokens.expect("}")
                break
    if len(numbers) > (4 if kind == "float4" else 1):
        message = f"{kind} {name.text} has {len(numbers)} numbers"
        raise ContentError(
            name.where, "bad-value", message, fix="a float takes 1, a float4 up to 4"
        )
    return (*numbers, 0.0, 0.0, 0.0, 0.0)[:4]


def _read_sampler(paths: Paths, tokens: Tokens, kind: str, where: Location) -> ShaderSampler:
    sampler = ShaderSampler(kind, where)
    if tokens.accept("="):
        tokens.expect("sampler_state")
        tokens.expect("{")
        while not tokens.accept("}"):
            key = tokens.keyword(SAMPLER_KEYS).text
            tokens.expect("=")
            token = tokens.take("a value")
            value = sampler.written[key] = token.convert(key, SAMPLER_KEYS[key][0])
            if key == "Texture":
                sampler.texture = paths.require(value, token.where, "texture", "warning")
            tokens.expect(";")
    return sampler


def _read_context(tokens: Tokens, contexts: dict[str, ShaderContext]) -> None:
    name = tokens.name()
    context = contexts[name.text] = ShaderContext(name.where)
    tokens.expect("{")
    while not tokens.accept("}"):
        key = tokens.keyword(CONTEXT_KEYS).text
        tokens.expect("=")
        if key in STAGES:
            tokens.expect("compile")
            tokens.expect("GLSL")
            context.stages[key] = tokens.name()
        elif key == "TessPatchVertices":
            context.state[key] = tokens.take("a number").convert(key, integer(1, 32))
        else:
            context.state[key] = read_state_value(key, tokens)
        tokens.expect(";")
    for stage in () if "ComputeShader" in context.stages else DRAWN_STAGES[:2]:
        if stage not in context.stages:
            message = f"context {name.text} has no {stage}"
            fix = f"add {stage} = compile GLSL SECTION;"
            raise ContentError(name.where, "missing-key", message, fix=fix)
