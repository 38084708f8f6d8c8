"""Adapting users' programs: instancing, picking, the alpha test and linear output.

Each stage's `main` is renamed and called from a new one, so their own text needs no parsing.
"""

import re
from collections.abc import Callable, Iterator, Mapping

from footlight.assets import glsl
from footlight.assets.material import Surface
from footlight.assets.program import AutoUniform, Program, ShaderSource
from footlight.core.diagnostics import Diagnostic
from footlight.core.matrices import translation
from footlight.render.draw_context import UniformProvider
from footlight.render.legacy import relative_position
from footlight.render.programs import CompileAttempt, CompiledProgram, ProgramCache
from footlight.render.selection import FrameFeatures
from footlight.render.sources import (
    INSTANCE_INPUTS,
    INSTANCE_MATRIX,
    concatenate,
    read_glsl,
    with_peeling,
)
from footlight.render.surfaces import alpha_test

MATRIX_AUTO = re.compile(
    r"(inverse_)?(transpose_)?"
    r"(world|view|projection|world_view|view_projection|world_view_projection)_matrix"
)
ADDED_AUTO_UNIFORMS = {
    f"fl_to_{space}": AutoUniform(f"origin_to_{space}_matrix")
    for space in ("world", "view", "clip")
}
"""The auto uniforms that rewriting adds to a program. Instances are relative to the origin."""
AUTO_UNIFORMS = {
    "origin_to_world_matrix": UniformProvider(lambda ctx, *_: translation(ctx.origin)),
    "origin_to_view_matrix": UniformProvider(
        lambda ctx, *_: ctx.view.matrix @ translation(ctx.origin)
    ),
    "origin_to_clip_matrix": UniformProvider(
        lambda ctx, *_: ctx.view.view_projection @ translation(ctx.origin)
    ),
}
_NO_NORMAL = "vec4(0.0, 0.0, 0.0, 1.0 / gl_FragCoord.w)"
RESULTS = {"pick": "fl_pick", "normal": _NO_NORMAL, "prepass": _NO_NORMAL}
"""What replaces a program's colour in each variant. Its normal is unknown, and so zero."""
_BEFORE_WORLD = {
    "world": "fl_to_world * ",
    "world_view": "fl_to_view * ",
    "world_view_projection": "fl_to_clip * ",
}
_PRECISION = r"(?:(?:high|medium|low)p\s+)?"
_DECLARATION = re.compile(
    rf"(?:layout\s*\([^)]*\)\s*)?\b(uniform|in)\s+{_PRECISION}(mat[34](?:x[34])?|vec[34])\s+(\w+)\s*;"
)
_OUTPUT = re.compile(
    rf"(?:layout\s*\(\s*location\s*=\s*(\d+)\s*\)\s*)?\bout\s+{_PRECISION}vec4\s+(\w+)\s*(\[[^\]]*\])?\s*;"
)
_TO_LINEAR = (
    "{0}.rgb = mix({0}.rgb / 12.92, pow((max({0}.rgb, 0.0) + 0.055) / 1.055, vec3(2.4)), "
    "step(0.04045, {0}.rgb));"
)


def compile_program(
    programs: ProgramCache,
    program: Program,
    surface: Surface,
    variant: str,
    features: FrameFeatures,
) -> CompiledProgram:
    """Return a user's program, rewritten for a variant and for its surface's alpha test."""
    keep = alpha_test(surface, "fl_alpha", "fl_reference") if surface.alpha_test else ""
    decode = features.linear and variant == "color" and not program.linear
    options = keep, RESULTS.get(variant, ""), decode, features.peeled
    reload_key = program.name, options
    return programs.get(
        (program, options), reload_key, program.where, lambda: _attempts(program, *options)
    )


def _attempts(
    program: Program, keep: str, result: str, decode: bool, peeled: int
) -> Iterator[CompileAttempt]:
    """Yield it instanced and as written, under GLSL 3.30 and then under its own version."""
    message = f"{program.name} needs more than OpenGL 3.3, and so fails where that is all there is"
    fix = "use only GLSL 3.30"
    warning = Diagnostic("warning", program.where, "portability", message, fix)
    for needs_newer, version in enumerate(glsl_versions(program)):
        stages, warnings = dict(version), (warning,) if needs_newer else ()
        stages["fragment"] = add_output_stage(
            stages["fragment"], keep=keep, result=result, decode=decode
        )
        if peeled:
            stages["fragment"] = _add_peeling(stages["fragment"], peeled)
        if (vertex := add_instancing(program, stages["vertex"])) is not stages["vertex"]:
            yield CompileAttempt(stages | {"vertex": vertex}, warnings)
        yield CompileAttempt(stages, warnings)


def add_instancing(program: Program, vertex: ShaderSource) -> ShaderSource:
    """Return a vertex stage that takes its per-object matrices and colour from the instance."""
    assignments: dict[str, str] = {}

    def rewrite(match: re.Match[str]) -> str:
        storage, kind, name = match.groups()
        value = _from_instance(program, storage, name)
        if value is None:
            return match[0]
        if kind in ("mat3x4", "mat4x3") and storage == "uniform":
            return match[0]
        # The declaration may be in an inactive #if branch.
        assignments[name] = f"#ifdef FL_HAS_{name}\n{name} = {kind}({value});\n#endif"
        return f"{kind} {name};\n#define FL_HAS_{name}\n"

    rewritten = _edited(vertex, lambda line: _DECLARATION.sub(rewrite, line))
    if not assignments:
        return vertex
    declarations = f"{INSTANCE_INPUTS}\nuniform mat4 {', '.join(ADDED_AUTO_UNIFORMS)};"
    in_world = "\n".join(assignments.values())
    relative = in_world.replace(_BEFORE_WORLD["world"], "")
    if relative == in_world or not (views := relative_position.view_matrices(program, vertex)):
        return _wrapped(rewritten, declarations, before=in_world)
    for name, value in views.items():
        rewritten = _read_through_variable(rewritten, name, variable := f"fl_current_{name}")
        relative += f"\n#ifdef FL_HAS_{name}\n{variable} = {value};\n#endif"
        in_world += f"\n#ifdef FL_HAS_{name}\n{variable} = {name};\n#endif"
    before = relative_position.BEFORE.format(relative=relative, in_world=in_world)
    return _wrapped(rewritten, declarations, before=before, after=relative_position.AFTER)


def _read_through_variable(source: ShaderSource, uniform: str, variable: str) -> ShaderSource:
    """Return a source that reads a global variable wherever it read a uniform."""

    def declare(match: re.Match[str]) -> str:
        if (match[1], match[3]) != ("uniform", variable):
            return match[0]
        own = match[0].replace(variable, uniform)
        return f"{own} {match[2]} {variable};\n#define FL_HAS_{uniform}\n"

    renamed = ShaderSource(re.sub(rf"\b{uniform}\b", variable, source.text), source.lines)
    return _edited(renamed, lambda line: _DECLARATION.sub(declare, line))


def _from_instance(program: Program, storage: str, name: str) -> str | None:
    if storage == "in":
        matrix = _BEFORE_WORLD["world"] + INSTANCE_MATRIX
        sources = {"instance_matrix": matrix, "instance_color": "fl_instance_color"}
        return sources.get(program.attributes.get(name, ""))
    auto = program.auto_uniforms.get(name)
    parts = MATRIX_AUTO.fullmatch(auto.name) if auto else None
    if parts is None or parts[3] not in _BEFORE_WORLD:
        return None
    value = _BEFORE_WORLD[parts[3]] + INSTANCE_MATRIX
    value = f"inverse({value})" if parts[1] else value
    return f"transpose({value})" if parts[2] else value


def add_output_stage(
    fragment: ShaderSource, *, keep: str, result: str, decode: bool
) -> ShaderSource:
    """Return a fragment stage whose first output is tested, then replaced or made linear.

    `keep` is a GLSL condition on `fl_alpha` and `fl_reference`, or empty. `result` is one of
    `RESULTS`, or empty.
    """
    outputs = (match for match in _OUTPUT.finditer(fragment.text) if match[1] in (None, "0"))
    found = next(outputs, None)
    if not (keep or result or decode) or (found is None and not result):
        return fragment
    declarations = "uniform vec4 fl_pick;\nuniform float fl_reference;"
    if found is None:
        return _wrapped(
            fragment, f"{declarations}\nout vec4 fl_picked;", after=f"fl_picked = {result};"
        )
    output = found[2] + "[0]" * bool(found[3])
    after = f"float fl_alpha = {output}.a;\nif (!({keep})) discard;\n" if keep else ""
    after += f"{output} = {result};" if result else _TO_LINEAR.format(output) if decode else ""
    return _wrapped(fragment, declarations, after=after)


def _add_peeling(fragment: ShaderSource, samples: int) -> ShaderSource:
    before, after = "int fl_kept = fl_slab_samples();", "fl_keep_samples(fl_kept);"
    # Its `main` may be a wrapper already.
    inner = ShaderSource(re.sub(r"\bfl_main\b", "fl_own_main", fragment.text), fragment.lines)
    wrapped = _wrapped(inner, read_glsl("peeling.glsl"), before=before, after=after)
    return with_peeling(wrapped, samples)


def glsl_versions(program: Program) -> list[Mapping[str, ShaderSource]]:
    """Return the stages as GLSL 3.30 and then, if that differs, in their own version."""
    stages = {"vertex": program.vertex, "geometry": program.geometry, "fragment": program.fragment}
    core = {stage: source for stage, source in stages.items() if source is not None}
    newer = {stage: glsl.fallback(source) or source for stage, source in core.items()}
    return [core] if newer == core else [core, newer]


def _edited(source: ShaderSource, edit: Callable[[str], str]) -> ShaderSource:
    """Return a source with each line edited. Added lines keep their origin's location."""
    lines = [line if line.lstrip()[:1] == "#" else edit(line) for line in source.text.split("\n")]
    places = (source.locate(n) for n, line in enumerate(lines, 1) for _ in line.split("\n"))
    return ShaderSource("\n".join(lines), tuple(places))


def _wrapped(
    source: ShaderSource, declarations: str, *, before: str = "", after: str = ""
) -> ShaderSource:
    renamed = ShaderSource(re.sub(r"\bmain\b", "fl_main", source.text), source.lines)
    return concatenate((renamed, declarations, "void main() {", before, "fl_main();", after, "}"))
