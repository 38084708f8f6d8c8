"""Adapts a surface's GLSL hook to each shader stage, and lints it for mistakes that compile.

Its uniforms and varyings become plain variables, which generated functions fill before it runs.
"""

import re
from collections.abc import Container, Iterable, Iterator, Set
from functools import lru_cache
from typing import NamedTuple

from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import Diagnostic, Location, closest
from footlight.render.sources import concatenate

SIGNATURES = {
    "vertex": "void vertex(inout Vertex v)",
    "fragment": "void fragment(inout Fragment f)",
}
_FLOATS = {
    **dict.fromkeys(("float", "int", "uint", "bool"), 1),
    **{f"{scalar}vec{n}": n for scalar in ("", "i", "u", "b") for n in (2, 3, 4)},
    **{f"mat{n}": n * n for n in (2, 3, 4)},
}
_INTERPOLATION = r"(?:(?:flat|smooth|noperspective)\s+)?"
_DECLARATION = re.compile(
    rf"\b(?P<qualifiers>uniform\s+|{_INTERPOLATION}(?:varying|out|in)\s+{_INTERPOLATION})"
    rf"(?:(?:high|medium|low)p\s+)?(?P<type>{'|'.join(_FLOATS)})\s+(?P<names>[^;#]+);"
)
_DECLARATOR = re.compile(r"(\w+)\s*(\[[^\]]*\])?\s*(=?)[^,]*")


class HookInput(NamedTuple):
    """A uniform whose value comes from the tables: a number, a vector or a square matrix."""

    name: str
    type: str
    initialized: bool
    """Whether its declaration gives the value for when no input does."""

    @property
    def texels(self) -> int:
        return -(-_FLOATS[self.type] // 4)


@lru_cache(maxsize=64)
def inputs(hook: ShaderSource) -> tuple[HookInput, ...]:
    """Return the uniforms that come from the tables. The others, such as arrays, stay uniforms."""
    found = (
        HookInput(name, match["type"], bool(equals))
        for match in _declarations(hook)
        for name, _, equals in _declarators(match)
        if "uniform" in match["qualifiers"]
    )
    return tuple(dict.fromkeys(found))


def value_names(number: int, given: HookInput) -> tuple[str, list[str]]:
    """Return the members of `fl_material` for an input: its place in objects, and its texels."""
    return f"own{number}", [f"input{number}_{texel}" for texel in range(given.texels)]


@lru_cache(maxsize=64)
def for_stage(hook: ShaderSource, stage: str) -> ShaderSource | None:
    """Return the hook for one stage, or None if it has no function for that.

    Call `fl_before_hook` and `fl_after_hook` around its function.
    """
    if _definition(hook, stage) is None:
        return None
    declarations, before, after = [], [], []
    for number, given in enumerate(inputs(hook)):
        before.append(_if_declared(given.type, given.name, _load(number, given)))
    connected = all(_definition(hook, each) for each in SIGNATURES)
    for type, name, size, interpolation in _varyings(hook) if connected else ():
        storage = "out" if stage == "vertex" else "in"
        declared = f"{interpolation} {storage} {type} fl_varying_{name}{size};"
        declarations.append(_if_declared(type, name, declared))
        if stage == "vertex":
            after.append(_if_declared(type, name, f"fl_varying_{name} = {name};"))
        else:
            before.append(_if_declared(type, name, f"{name} = fl_varying_{name};"))
    functions = "void fl_before_hook() {", *before, "}", "void fl_after_hook() {", *after, "}"
    other = "fragment" if stage == "vertex" else "vertex"
    return concatenate((_as_variables(_without(hook, other)), *declarations, *functions))


def lint(
    hook: ShaderSource, names: Set[str], where: Location, images: Container[str] = ()
) -> Iterator[Diagnostic]:
    """Yield a warning for whatever leaves a hook, or one of these inputs, without effect.

    `images` are those of the inputs that are images.
    """
    found = {stage: _definition(hook, stage) for stage in SIGNATURES}
    if not any(found.values()):
        message, fix = "the hook does nothing", f"define {' or '.join(SIGNATURES.values())}"
        yield Diagnostic("warning", hook.locate(1), "ignored", message, fix)
    for stage, definition in found.items():
        if definition is not None and "out" not in definition[1]:
            line = hook.locate(hook.text.count("\n", 0, definition.start()) + 1)
            message = f"{stage} changes only a copy of its argument"
            yield Diagnostic("warning", line, "ignored", message, f"write {SIGNATURES[stage]}")
    declared = re.findall(r"\buniform\s+(?:\w+p\s+)?(\w+)\s+([^;=]*)", hook.text)
    types = {name: type for type, text in declared for name in re.findall(r"[A-Za-z_]\w*", text)}
    uniforms = types.keys() | {given.name for given in inputs(hook)}
    for name in sorted(types.keys() & names):
        if (sampler := "sampler" in types[name]) != (name in images):
            message = f"{name!r} is a {types[name]} in {hook.locate(1).file}"
            fix = "give it an image" if sampler else "give it numbers, or a colour such as orange"
            yield Diagnostic("warning", where, "bad-value", message, fix)
    # An object's inputs may be for another of its materials, so only a near miss is a mistake.
    for name in names - uniforms:
        if meant := closest(name, uniforms):
            message = f"{hook.locate(1).file} has no uniform {name!r}"
            yield Diagnostic("warning", where, "unknown-key", message, f"did you mean {meant!r}?")


@lru_cache(maxsize=64)
def _definition(hook: ShaderSource, stage: str) -> re.Match[str] | None:
    return re.search(rf"\bvoid\s+{stage}\s*\(([^)]*)\)\s*\{{", hook.text)


def _without(hook: ShaderSource, stage: str) -> ShaderSource:
    """Return a hook with empty lines in place of a stage's function."""
    if (found := _definition(hook, stage)) is None:
        return hook
    depth, end = 1, len(hook.text)
    for brace in re.compile(r"[{}]").finditer(hook.text, found.end()):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            end = brace.end()
            break
    gap = "\n" * hook.text.count("\n", found.start(), end)
    return ShaderSource(hook.text[: found.start()] + gap + hook.text[end:], hook.lines)


def _declarations(hook: ShaderSource) -> Iterator[re.Match[str]]:
    """Yield those of inputs and varyings. A global `out`, and its `in`, are a varying too."""
    outputs = set(re.findall(r"\bout\s+\w+\s+(\w+)\s*[;,[]", hook.text))
    for match in _DECLARATION.finditer(_blank_parameters(hook.text)):
        line = hook.text[hook.text.rfind("\n", 0, match.start()) + 1 : match.start()]
        words = match["qualifiers"].split()
        if "uniform" in words:
            wanted = "[" not in match["names"]
        else:
            attribute = "in" in words and outputs.isdisjoint(re.findall(r"\w+", match["names"]))
            wanted = not attribute and "layout" not in line
        if wanted and not line.lstrip().startswith("#"):
            yield match


def _varyings(hook: ShaderSource) -> Iterable[tuple[str, str, str, str]]:
    """Return each one's type, name, array size and interpolation."""
    found = {}
    for match in _declarations(hook):
        qualifiers, type = match["qualifiers"], match["type"]
        written = re.sub(r"\b(?:varying|out|in)\b", "", qualifiers).strip()
        for name, size, _ in _declarators(match) if "uniform" not in qualifiers else ():
            found[type, name] = type, name, size, written or "flat" * (type[0] in "iu")
    return found.values()


def _blank_parameters(text: str) -> str:
    """Return GLSL with spaces for the `in` and `out` of functions' parameters."""
    return re.sub(r"[(,]\s*(?:const\s+)?(?:in|out)\b", lambda found: " " * len(found[0]), text)


def _declarators(declaration: re.Match[str]) -> list[tuple[str, str, str]]:
    """Return each name with its array size and its `=`, if it has them."""
    names, count = declaration["names"], 1
    while count:
        names, count = re.subn(r"\([^()]*\)", "", names)
    return _DECLARATOR.findall(names)


def _as_variables(hook: ShaderSource) -> ShaderSource:
    """Return a hook whose inputs and varyings are variables, each with a macro that says so."""
    text, places = hook.text, [hook.locate(n + 1) for n in range(hook.text.count("\n") + 1)]
    for match in reversed(list(_declarations(hook))):
        names = [name for name, _, _ in _declarators(match)]
        macros = "".join(f"\n#define {_macro(match['type'], name)}" for name in names) + "\n"
        gap = "\n" * match["qualifiers"].count("\n")
        declared = text[match.end("qualifiers") : match.end()]
        text = text[: match.start()] + gap + declared + macros + text[match.end() :]
        line = hook.text.count("\n", 0, match.end())
        places[line:line] = [places[line]] * macros.count("\n")
    return ShaderSource(text, tuple(places))


def _macro(type: str, name: str) -> str:
    return f"FL_DECLARED_{type}{name}"


def _if_declared(type: str, name: str, code: str) -> str:
    # The declaration may be in an inactive #if branch.
    return f"#ifdef {_macro(type, name)}\n{code}\n#endif"


def _load(number: int, given: HookInput) -> str:
    own, members = value_names(number, given)
    texels = [
        f"fl_hook_input(fl_material.{own}, {n}, fl_material.{m})" for n, m in enumerate(members)
    ]
    value = f"{given.type}({', '.join(texels)})"
    if given.type.startswith("mat"):  # An input gives it row by row.
        value = f"transpose({value})"
    return f"if (fl_material.{own}.y >= 0.0) " * given.initialized + f"{given.name} = {value};"
