"""Definitions of GPU programs and their parameters."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from footlight.core.diagnostics import ContentError, Location
from footlight.formats.ogre.compiler import Attribute, Compiler, Object
from footlight.formats.ogre.values import (
    BOOLEANS,
    HIDDEN,
    BadValue,
    Boolean,
    Definition,
    Name,
    Values,
    fill,
    integer,
    name,
    number,
    text,
)

STAGES = (
    *("vertex", "fragment", "geometry", "tessellation_hull", "tessellation_domain"),
    *("compute", "mesh", "task"),
)
_TYPE = re.compile(r"(?:float|int|uint|double|bool)\d{0,5}(?:\[\d{1,5}\])*|matrix[2-4]x[2-4]")
_COMMON_TYPES = ("float", "float2", "float3", "float4", "int", "int2", "int3", "int4", "matrix4x4")


class GpuParameter(NamedTuple):
    """A constant of some type, or with `auto` the name of an engine value and its arguments."""

    auto: bool
    type: str
    numbers: tuple[float, ...]
    where: Location


@dataclass(eq=False)
class GpuParameters(Definition):
    """Values by name, or by index."""

    values: dict[str | int, GpuParameter] = field(default_factory=dict)
    shared: dict[str, Location] = field(default_factory=dict)
    use_linear_colours: Boolean = False

    def link_param_named(self, attribute: Attribute, compiler: Compiler) -> None:
        self.values[str(attribute.values[0])] = _constant(attribute.values, attribute.where)

    def link_param_indexed(self, attribute: Attribute, compiler: Compiler) -> None:
        self.values[integer(attribute.values[0])] = _constant(attribute.values, attribute.where)

    def link_param_named_auto(self, attribute: Attribute, compiler: Compiler) -> None:
        self.values[str(attribute.values[0])] = _auto(attribute)

    def link_param_indexed_auto(self, attribute: Attribute, compiler: Compiler) -> None:
        self.values[integer(attribute.values[0])] = _auto(attribute)

    def link_shared_params_ref(self, attribute: Attribute, compiler: Compiler) -> None:
        self.shared[name(attribute.values)] = attribute.where

    def to_json(self) -> dict[str, Any]:
        return _to_json(self.values)


@dataclass(eq=False)
class SharedParameters(Definition):
    values: dict[str | int, GpuParameter] = field(default_factory=dict)

    def link_param_named(self, attribute: Attribute, compiler: Compiler) -> None:
        values = [word for n, word in enumerate(attribute.values) if n != 2 or word[:1] != "["]
        padded = values if len(values) != 2 else [*values, "0"]
        self.values[str(values[0])] = _constant(padded, attribute.where)

    link_shared_param_named = link_param_named

    def to_json(self) -> dict[str, Any]:
        return _to_json(self.values)


@dataclass(eq=False)
class ProgramDefinition(Definition):
    name: str = field(default="", metadata=HIDDEN)
    type: str = "vertex_program"
    languages: tuple[str, ...] = ()
    source: Name = None
    delegates: dict[str, Location] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    default_params: GpuParameters = field(default_factory=GpuParameters)

    def link_delegate(self, attribute: Attribute, compiler: Compiler) -> None:
        self.delegates[name(attribute.values)] = attribute.where

    def read_attach(self, values: Values) -> None:
        self.options["attach"] = text([self.options.get("attach", ""), *values]).lstrip()

    def link_any(self, attribute: Attribute, compiler: Compiler) -> None:
        self.options[attribute.keyword] = text(attribute.values)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"delegates": list(self.delegates)}


@dataclass(eq=False)
class ProgramReference(Definition):
    name: str = ""
    params: GpuParameters = field(default_factory=GpuParameters)


def translate_program(compiler: Compiler, node: Object) -> None:
    if node.name and not node.values:
        fix = f"write {node.keyword} {node.name} glsl"
        raise ContentError(node.where, "missing-key", f"{node.keyword} needs a language", fix=fix)
    program = ProgramDefinition(name=node.name, type=node.keyword, languages=tuple(node.values))
    fill(compiler.define(node.name, program, node), node, compiler)
    if program.source is None and "unified" not in program.languages:
        fix = "add source FILE"
        for word in program.options:
            if compiler.suggest(word, ["source"], fix) != fix:
                fix = f"did you mean 'source' for {word!r}?"
                break
        compiler.error(node.where, "missing-key", f"program {node.name!r} has no source", fix=fix)
    if node.parent:
        reference = ProgramReference(node.where, name=node.name)
        node.owner.programs[f"{node.keyword}_ref"] = reference


def translate_default_params(compiler: Compiler, node: Object) -> None:
    node.owner.default_params = parameters = GpuParameters()
    fill(parameters, node, compiler)


def translate_reference(compiler: Compiler, node: Object) -> None:
    if not compiler.exists(ProgramDefinition, node.name):
        raise compiler.missing(ProgramDefinition, "program", node.name, node.where)
    reference = ProgramReference(node.where, name=node.name)
    node.owner.programs[node.keyword] = reference
    fill(reference.params, node, compiler)


def translate_shared_params(compiler: Compiler, node: Object) -> None:
    fill(compiler.define(node.name, SharedParameters(), node), node, compiler)


def _constant(values: Values, where: Location) -> GpuParameter:
    if len(values) < 3:
        raise BadValue("needs a name, a type and values", "write, say, tint float3 1 0.5 0")
    kind = re.sub(r"^float(?=[2-4]x[2-4]$)", "matrix", values[1])
    if not _TYPE.fullmatch(kind):
        raise BadValue(f"has no type {kind[:80]!r}", "", kind, _COMMON_TYPES)
    if kind == "matrix4x4" and len(values) < 18:
        raise BadValue("needs 16 numbers for a matrix4x4", "give them row by row")
    words = (str(int(BOOLEANS[word])) if word in BOOLEANS else word for word in values[2:])
    return GpuParameter(False, kind, tuple(map(_any_number, words)), where)


def _any_number(word: str) -> float:
    return float(integer(word)) if word[:2] in ("0x", "0X") else number(word)


def _auto(attribute: Attribute) -> GpuParameter:
    if len(attribute.values) < 2:
        raise BadValue("needs a name and an engine value", "write, say, wvp worldviewproj_matrix")
    extra = tuple(map(_any_number, attribute.values[2:]))
    return GpuParameter(True, str(attribute.values[1]), extra, attribute.where)


def _to_json(values: dict[str | int, GpuParameter]) -> dict[str, Any]:
    return {
        str(key): {"auto": value.type, "extra": list(value.numbers)}
        if value.auto
        else {"type": value.type, "value": list(value.numbers)}
        for key, value in values.items()
    }
