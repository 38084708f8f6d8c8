"""Materials flattened: includes merged, inputs wired to uniforms, links followed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.program import ShaderSource, Uniform
from footlight.core.diagnostics import Location, suggest
from footlight.formats.horde.material_files import (
    SURFACE,
    ZERO,
    ContextDefinition,
    MaterialFile,
    MaterialRef,
    MaterialSampler,
    Vector,
    load_material_file,
)
from footlight.formats.horde.paths import Paths, closes_cycle
from footlight.formats.horde.shaders import (
    declared_uniforms,
    expand_includes,
    load_include,
    load_shader,
)


@dataclass(frozen=True, slots=True)
class FlatContext:
    shader: File | None
    state: File | None
    origin: File
    uniforms: dict[str, Uniform]
    surface: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class FlatMaterial:
    written: MaterialFile
    inputs: dict[str, Vector]
    samplers: dict[str, MaterialSampler] = field(default_factory=dict)
    contexts: dict[str, FlatContext] = field(default_factory=dict)
    link: File | None = None
    linked_inputs: dict[str, Vector] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        contexts = {name: self._describe(context) for name, context in self.contexts.items()}
        result: dict[str, Any] = {
            "inputs": {name: list(value) for name, value in self.inputs.items()},
            "samplers": {
                name: {
                    "map": sampler.frames[0].name if sampler.frames else None,
                    "sRGB": sampler.srgb,
                    "mipmaps": sampler.mipmaps,
                    "numAnimationFrames": sampler.frame_count,
                    "frameRate": sampler.frame_rate,
                }
                for name, sampler in self.samplers.items()
            },
            "contexts": contexts,
        }
        if surface := contexts.pop(SURFACE, None):
            result["surface"] = {"hook": surface.pop("shader")} | surface
            result["surface"] |= self.contexts[SURFACE].surface
        if self.written.xml:
            result["class"] = self.written.category
            result["link"] = self.link and self.link.name
            result["flags"] = sorted(self.written.flags)
        return result

    def _describe(self, context: FlatContext) -> dict[str, Any]:
        return {
            "shader": context.shader and context.shader.name,
            "state": context.state and context.state.name,
            "from": context.origin.name,
            "uniforms": {
                name: {
                    "value": list(self.linked_inputs.get(uniform.input or "", uniform.value)),
                    "input": uniform.input if uniform.input in self.inputs else None,
                }
                for name, uniform in context.uniforms.items()
            },
        }


@derived
def load_hook(paths: Paths, file: File) -> ShaderSource | None:
    source = load_include(paths, file)
    return source and expand_includes(paths, source, set())


@derived
def load_material(paths: Paths, file: File) -> FlatMaterial | None:
    if (written := load_material_file(paths, file)) is None:
        return None
    flat = FlatMaterial(written, dict(written.inputs))
    for include in written.includes:
        if inner := _follow(paths, file, include):
            _merge(paths, flat, inner, include)
    for name, context in written.contexts.items():
        uniforms = _wire(paths, flat, name, context)
        flat.contexts[name] = FlatContext(
            context.shader, context.state, file, uniforms, context.surface
        )
    if written.link and (linked := _follow(paths, file, written.link)):
        flat.link, flat.linked_inputs = written.link.file, linked.inputs | linked.linked_inputs
    if written.shader and written.shader.file:
        _adopt_contexts(paths, flat, file, written.shader.file, written.shader.where)
    flat.samplers |= written.samplers
    return flat


def _follow(paths: Paths, owner: File, include: MaterialRef) -> FlatMaterial | None:
    def references(file: File) -> Iterator[File]:
        if written := load_material_file(paths, file):
            yield from (i.file for i in (*written.includes, written.link) if i and i.file)

    if include.file is None or closes_cycle(paths, owner, include.file, include.where, references):
        return None
    return load_material(paths, include.file)


def _merge(paths: Paths, flat: FlatMaterial, inner: FlatMaterial, include: MaterialRef) -> None:
    rewired: dict[str, Uniform] = {}
    if inner.written.xml:
        message, fix = "a .material.xml cannot be included", "name a .material.json"
        paths.report.error(include.where, "bad-value", message, fix=fix)
        return
    for binding in include.bindings:
        if binding.name not in inner.inputs:
            message = f"the included material has no input {binding.name!r}; this does nothing"
            offered = ", ".join(inner.inputs) or "none"
            fix = suggest(binding.name, inner.inputs, f"only its inputs can be set: {offered}")
            paths.report.warning(binding.where, "unknown-key", message, fix=fix)
            continue
        value = binding.default or inner.inputs[binding.name]
        if binding.input:
            value = flat.inputs.setdefault(binding.input, value)
        rewired[binding.name] = Uniform(value, binding.input)
    for name, context in inner.contexts.items():
        earlier = flat.contexts.get(name, context)
        differs = (earlier.shader, earlier.state) != (context.shader, context.state)
        if differs and name not in flat.written.contexts:
            what = f"context {name}" if name else "the surface"
            message = f"{what} of {context.origin.name} replaces that of {earlier.origin.name}"
            fix = "define it in this material to settle which is meant"
            paths.report.warning(include.where, "duplicate-name", message, fix=fix)
        uniforms = {
            key: rewired.get(uniform.input or "", Uniform(uniform.value))
            for key, uniform in context.uniforms.items()
        }
        flat.contexts[name] = replace(context, uniforms=uniforms)
    flat.samplers |= inner.samplers


def _wire(
    paths: Paths, flat: FlatMaterial, name: str, context: ContextDefinition
) -> dict[str, Uniform]:
    uniforms: dict[str, Uniform] = {}
    known: set[str] | None = None
    if name == SURFACE:
        hook = context.shader and load_hook(paths, context.shader)
        known = set(declared_uniforms(hook)) if hook else set()
    elif context.shader and (shader := load_shader(paths, context.shader)):
        uniforms = {key: Uniform(value) for key, (_, value) in shader.uniforms.items()}
        known = {*uniforms, *shader.declared}
        if not shader.contexts.keys() & {"", name}:
            message = f"{shader.file.name} has neither [[VS]] and [[FS]] nor a context {name}"
            fix = suggest(name, shader.contexts)
            paths.report.error(context.where, "unknown-value", message, fix=fix)
    defaults = dict(uniforms)
    for binding in context.bindings:
        if known is not None and binding.name not in known:
            message = f"the shader has no uniform {binding.name!r}"
            fix = suggest(binding.name, known, "declare it in the shader, or remove this")
            paths.report.warning(binding.where, "unknown-key", message, fix=fix)
        value = binding.default or defaults.get(binding.name, Uniform(ZERO)).value
        if binding.input:
            value = flat.inputs.setdefault(binding.input, value)
        uniforms[binding.name] = Uniform(value, binding.input)
    return uniforms


def _adopt_contexts(
    paths: Paths, flat: FlatMaterial, origin: File, file: File, where: Location
) -> None:
    """Give an XML material its shader's contexts, where equal names do bind."""
    if (shader := load_shader(paths, file)) is None:
        return
    if "" in shader.contexts:
        message = f"{file.name} declares no context, so this material draws nothing"
        fix = "add a context to its [[FX]], or use it from a .material.json"
        paths.report.warning(where, "ignored", message, fix=fix)
        return
    uniforms = {
        name: Uniform(flat.inputs.get(name, default), name)
        for name, (_, default) in shader.uniforms.items()
    }
    flat.contexts = dict.fromkeys(shader.contexts, FlatContext(file, None, origin, uniforms))
