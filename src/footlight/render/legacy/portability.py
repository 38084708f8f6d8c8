"""Finds users' GLSL that this driver accepts but macOS, which stops at OpenGL 4.1, rejects."""

import re
from collections.abc import Sequence
from dataclasses import replace

from footlight.assets.program import Program, ShaderSource
from footlight.core.diagnostics import Diagnostic, Diagnostics
from footlight.gpu.device import GpuDevice
from footlight.render.legacy.rewriting import glsl_versions
from footlight.render.programs import CompileAttempt, ProgramCache, Stages

MACOS_VERSION = 410
# Matches all but the GLSL extensions of Apple's core profile. Matches are renamed to hide them.
_MISSING_EXTENSION = re.compile(
    r"\bGL_(?!ARB_(?:explicit_attrib_location|gpu_shader5|gpu_shader_fp64|sample_shading"
    r"|separate_shader_objects|shader_bit_encoding|shader_subroutine|shading_language_include"
    r"|tessellation_shader|texture_cube_map_array|texture_gather|texture_query_lod"
    r"|vertex_attrib_64bit|viewport_array)\b)(?=[A-Z]+_\w)"
)
_HIDDEN = "NOT_ON_MACOS_"
_REMOVED = re.compile(r"\b(?:attribute|(?:texture|shadow)(?:[123]D|Cube)(?:Proj)?(?:Lod)?)\b")
_REPLACEMENTS = {"attribute": "in"}


def check_program(program: Program, device: GpuDevice, report: Diagnostics) -> None:
    """Compile a program again with only what macOS offers, and warn of what then fails."""
    here = glsl_versions(program)
    there = [{stage: _on_macos(s) for stage, s in stages.items()} for stages in here]
    too_new = any(getattr(s, "written_version", 0) > MACOS_VERSION for s in here[0].values())
    if too_new:
        there.pop()
    if there == here or not (diagnostics := _compile_errors(program, there, device)):
        return
    if not _compile_errors(program, here, device):
        cause = diagnostics[0].message.replace(_HIDDEN, "GL_")
        message = f"{program.name} would not compile on macOS: {cause}"
        fix = "do without it, or put it inside #ifdef with its extension's name"
        report.warning(diagnostics[0].where, "portability", message, fix=fix)


def check_hook(hook: ShaderSource, report: Diagnostics) -> None:
    """Warn of keywords and functions removed from core GLSL, since hooks are not translated."""
    own = set(re.findall(r"(?:#\s*define|\bvec4|\bfloat)\s+(\w+)", hook.text))
    for number, line in enumerate(hook.text.split("\n"), 1):
        for word in sorted(set(_REMOVED.findall(line)) - own):
            replacement = _REPLACEMENTS.get(word) or re.sub(r"^\w+?(?:\dD|Cube)", "texture", word)
            message = f"{word!r} is not in core GLSL, and would not compile on macOS"
            report.warning(hook.locate(number), "portability", message, fix=f"use {replacement}")


def _on_macos(source: ShaderSource) -> ShaderSource:
    return replace(source, text=_MISSING_EXTENSION.sub(_HIDDEN, source.text))


def _compile_errors(
    program: Program, versions: Sequence[Stages], device: GpuDevice
) -> list[Diagnostic]:
    """Return why the last version fails, if all do."""
    diagnostics: list[Diagnostic] = []
    report = Diagnostics()
    report.listeners.append(diagnostics.append)
    device.begin()
    ProgramCache(device, report).get(
        program, program, program.where, lambda: map(CompileAttempt, versions)
    )
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
