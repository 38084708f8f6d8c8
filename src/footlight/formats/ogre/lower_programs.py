"""A pass's GLSL and unified programs as one neutral program, with its uniforms."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from footlight.assets import glsl
from footlight.assets.files import File
from footlight.assets.library import Library, derived
from footlight.assets.program import AutoUniform, Program, ShaderSource, Uniform
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.formats.ogre import auto_parameters, dialect
from footlight.formats.ogre.materials import PassDefinition
from footlight.formats.ogre.programs import (
    GpuParameter,
    GpuParameters,
    ProgramDefinition,
    SharedParameters,
)
from footlight.formats.ogre.sources import find_near
from footlight.formats.ogre.values import ignored

UNIFIED_HEADER = "OgreUnifiedShader.h"
MAX_DELEGATES = 1000
MAX_SHADOW_MAPS = 8
_DRAWN_STAGES = ("vertex", "geometry", "fragment")
_ACTED_ON = frozenset(
    {"preprocessor_defines", "syntax", "has_sampler_binding", "attach", "uses_vertex_texture_fetch"}
)
_OF_HLSL = frozenset({"entry_point", "target", "profiles"})
_GLSL_SYNTAX = re.compile(r"glsl\d*|gp4gp|gpu_gp|nvgp4|arb[vf]p1|[vf]p40")
_ADD_GLSL = "add a technique with GLSL programs or with none"


class Unsupported(NamedTuple):
    """Why a pass cannot be drawn."""

    reason: str
    fix: str = _ADD_GLSL


@dataclass(frozen=True)
class _Stage:
    """A supported program. `chain` is that program, then the unified ones that delegate to it."""

    chain: tuple[ProgramDefinition, ...]
    file: File


def why_unsupported(definition: PassDefinition, library: Library) -> Unsupported | None:
    for keyword, reference in definition.programs.items():
        stage = keyword.removesuffix("_program_ref")
        if stage.startswith("shadow_"):
            continue
        if stage not in _DRAWN_STAGES:
            return Unsupported(f"{stage.replace('_', ' ')} programs need more than OpenGL 3.3")
        if isinstance(found := _select(reference.name, library), Unsupported):
            return found
        if (kind := found.chain[0].type) != f"{stage}_program":
            return Unsupported(f"{reference.name!r} is a {kind}", f"refer to it with {kind}_ref")
    return None


def lower_programs(
    definition: PassDefinition, library: Library
) -> tuple[Program, dict[str, Uniform]] | None:
    """Return the program and uniforms of a supported pass, or None if it has no programs."""
    sources: dict[str, ShaderSource] = {}
    parameters: list[GpuParameters] = []
    names: list[str] = []
    where = definition.where
    for keyword, reference in definition.programs.items():
        if keyword.startswith("shadow_"):
            reason = "name a shadow_caster_material in the technique instead"
            ignored(library.report, reference.where, keyword, reason)
        elif isinstance(found := _select(reference.name, library), _Stage):
            stage = keyword.removesuffix("_program_ref")
            if (source := _source(found, stage, library)) is None:
                return None
            sources[stage], where = source, reference.where
            names.append(reference.name)
            parameters += [*(each.default_params for each in found.chain), reference.params]
    if not sources:
        return None
    for stage in ("vertex", "fragment"):
        if stage not in sources:
            sources[stage] = _default_stage(stage, sources, definition, library)
    linked = dialect.link(sources)
    auto_uniforms: dict[str, AutoUniform] = {
        **glsl.OLD_AUTO_UNIFORMS,
        **dialect.FIXED_FUNCTION_UNIFORMS,
    }
    uniforms = {name: Uniform((float(unit),)) for name, unit in linked.samplers.items()}
    for name, parameter in _merge(parameters, library).items():
        uniforms.pop(name, None)
        if isinstance(value := _value(parameter, library), AutoUniform):
            auto_uniforms[name] = dialect.as_declared(value, name, sources["vertex"])
        elif value:
            uniforms[name] = value
    stages = linked.stages
    program = Program(
        " + ".join(names),
        stages["vertex"],
        stages["fragment"],
        stages.get("geometry"),
        linked.attributes,
        auto_uniforms,
        where=where,
    )
    return program, uniforms


def _select(name: str, library: Library) -> _Stage | Unsupported:
    """Return the program itself, or its first delegate that can be drawn."""
    found = library.derive(("ogre delegate", name), lambda: _search(name, library))
    assert found
    return found


def _search(name: str, library: Library) -> _Stage | Unsupported:
    first = library.get(ProgramDefinition, name)
    pending: list[tuple[ProgramDefinition, ...]] = [(first,)] if first else []
    languages: dict[str, None] = {}
    seen, missing = {name}, None
    while pending and len(seen) < MAX_DELEGATES:
        program = (chain := pending.pop())[0]
        if "unified" in program.languages:
            delegates = [each for each in program.delegates if each not in seen]
            seen.update(delegates)
            found = (_delegate(each, program, library) for each in reversed(delegates))
            pending += [(delegate, *chain) for delegate in found if delegate]
        elif not _is_glsl(program):
            languages[program.options.get("syntax") or "/".join(program.languages)] = None
        elif file := find_near(library, program.source or "", program.where.file):
            return _Stage(chain, file)
        else:
            fault = library.missing_file(program.source or "", program.at("source"), "warning")
            library.report.add(fault)
            missing = missing or Unsupported(f"{program.source} is missing", fault.fix)
    written = f"is written only in {' and '.join(languages)}" if languages else "has no delegate"
    return missing or Unsupported(f"program {name!r} {written}")


def _delegate(name: str, unified: ProgramDefinition, library: Library) -> ProgramDefinition | None:
    return library.require(ProgramDefinition, name, unified.delegates[name], "warning")


def _is_glsl(program: ProgramDefinition) -> bool:
    syntax = program.options.get("syntax", "glsl").split()
    return "glsl" in program.languages and any(map(_GLSL_SYNTAX.fullmatch, syntax))


def _source(stage: _Stage, kind: str, library: Library) -> ShaderSource | None:
    program = stage.chain[0]
    for word in program.options:
        # A program in several languages also has the options that only the others read.
        if word not in _ACTED_ON and not (word in _OF_HLSL and len(program.languages) > 1):
            ignored(library.report, program.at(word), word, "this option is not acted on")
    files = [stage.file]
    for name in dict.fromkeys(program.options.get("attach", "").split()):
        if not library.require(ProgramDefinition, name, program.at("attach"), "warning"):
            continue
        if isinstance(attached := _select(name, library), _Stage):
            files.append(attached.file)
        else:
            ignored(library.report, program.at("attach"), f"attach {name}", attached.reason)
    defines = program.options.get("preprocessor_defines", "")
    return _prepared(library, tuple(files), kind, defines)


@derived
def _prepared(library: Library, files: tuple[File, ...], stage: Any, defines: str) -> ShaderSource:
    def read(file: File) -> ShaderSource:
        return glsl.located(library.text(file), file.at(1))

    def include(path: str, where: Location) -> ShaderSource | None:
        if path == UNIFIED_HEADER:
            return read(_builtin(library, "unified.glsl"))
        if file := find_near(library, path, where.file):
            return read(file)
        library.report.add(library.missing_file(path, where))
        return None

    # Errors in the macros are located at the first line, so that must be the program's own.
    parts = [glsl.located("", files[0].at(1))]
    parts += [glsl.expand(read(file), include, library.report) for file in files]
    text = "\n".join(part.text for part in parts)
    whole = ShaderSource(text, tuple(line for part in parts for line in part.lines))
    return dialect.prepare(whole, stage, defines)


def _builtin(library: Library, name: str) -> File:
    file = library.files.builtin.at(f"ogre/{name}")
    if file is None:
        raise ContentError(Location(name), "missing-asset", "is lost", fix="reinstall Footlight")
    return file


def _default_stage(
    stage: str, others: dict[str, ShaderSource], definition: PassDefinition, library: Library
) -> ShaderSource:
    """Return a stage for a pass that leaves one to the fixed-function hardware."""
    written = "".join(source.text for source in others.values())
    flags = {
        "COLOURED": "fl_FrontColor" in written,
        "MAPPED": "fl_TexCoord" in written,
        "TEXTURED": bool(definition.texture_units),
    }
    if stage == "fragment" and len(units := definition.texture_units) > 1:
        reason = "with a vertex program alone, only the first unit is drawn"
        ignored(library.report, units[1].where, "texture_unit", reason)
    defines = ",".join(flag for flag, wanted in flags.items() if wanted)
    source = _prepared(library, (_builtin(library, f"fixed_{stage}.glsl"),), stage, defines)
    assert source
    return source


def _merge(layers: list[GpuParameters], library: Library) -> dict[str, GpuParameter]:
    """Return parameters by name; later layers win, and shared ones over a layer's own."""
    merged: dict[str | int, GpuParameter] = {}
    for layer in layers:
        layer.report_ignored(library.report, {"use_linear_colours": "colours arrive as written"})
        merged |= layer.values
        for name, where in layer.shared.items():
            if shared := library.require(SharedParameters, name, where):
                merged |= shared.values
    for key, parameter in merged.items():
        if isinstance(key, int):
            ignored(library.report, parameter.where, "param_indexed", "GLSL uniforms go by name")
    return {key: parameter for key, parameter in merged.items() if isinstance(key, str)}


def _value(parameter: GpuParameter, library: Library) -> AutoUniform | Uniform | None:
    if not parameter.auto:
        return Uniform(parameter.numbers)
    name = parameter.type.lower()
    if name == "custom":
        return Uniform((0.0,), f"custom{parameter.numbers[0] if parameter.numbers else 0:.0f}")
    if name in auto_parameters.SUPPLIED:
        return AutoUniform(auto_parameters.SUPPLIED[name], parameter.numbers)
    if name in auto_parameters.ABSENT:
        ignored(library.report, parameter.where, name, auto_parameters.ABSENT[name])
        if name.startswith("spotlight_"):
            return Uniform(auto_parameters.UNSHADOWED * (MAX_SHADOW_MAPS if "array" in name else 1))
    else:
        message = f"no auto parameter is called {parameter.type!r}"
        fix = suggest(name, auto_parameters.KNOWN)
        library.report.error(parameter.where, "unknown-value", message, fix=fix)
    return None
