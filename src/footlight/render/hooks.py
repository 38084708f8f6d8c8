"""Splits a surface's GLSL hook by shader stage, and lints it for mistakes that still compile."""

import re
from collections.abc import Iterable, Iterator

from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import Diagnostic, Location, closest

SIGNATURES = {
    "vertex": "void vertex(inout Vertex v)",
    "fragment": "void fragment(inout Fragment f)",
}


def for_stage(hook: ShaderSource, stage: str) -> ShaderSource | None:
    """Return the hook without the other stage's function, or None if it has none for this one."""
    if _definition(hook, stage) is None:
        return None
    other = _definition(hook, "fragment" if stage == "vertex" else "vertex")
    if other is None:
        return hook
    depth, end = 1, len(hook.text)
    for brace in re.compile(r"[{}]").finditer(hook.text, other.end()):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            end = brace.end()
            break
    gap = "\n" * hook.text.count("\n", other.start(), end)
    return ShaderSource(hook.text[: other.start()] + gap + hook.text[end:], hook.lines)


def lint(hook: ShaderSource, inputs: Iterable[str], where: Location) -> Iterator[Diagnostic]:
    """Yield a warning for whatever leaves a hook, or one of these inputs, without effect."""
    found = {stage: _definition(hook, stage) for stage in SIGNATURES}
    if not any(found.values()):
        message, fix = "the hook does nothing", f"define {' or '.join(SIGNATURES.values())}"
        yield Diagnostic("warning", hook.locate(1), "ignored", message, fix)
    for stage, definition in found.items():
        if definition is not None and "out" not in definition[1]:
            line = hook.locate(hook.text.count("\n", 0, definition.start()) + 1)
            message = f"{stage} changes only a copy of its argument"
            yield Diagnostic("warning", line, "ignored", message, f"write {SIGNATURES[stage]}")
    declared = re.findall(r"\buniform\s+\w+\s+([^;]*)", hook.text)
    uniforms = set(re.findall(r"[A-Za-z_]\w*", " ".join(declared)))
    # An object's inputs may be for another of its materials, so only a near miss is a mistake.
    for name in set(inputs) - uniforms:
        if meant := closest(name, uniforms):
            message = f"{hook.locate(1).file} has no uniform {name!r}"
            yield Diagnostic("warning", where, "unknown-key", message, f"did you mean {meant!r}?")


def _definition(hook: ShaderSource, stage: str) -> re.Match[str] | None:
    return re.search(rf"\bvoid\s+{stage}\s*\(([^)]*)\)\s*\{{", hook.text)
