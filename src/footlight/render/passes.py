"""Material passes prepared for the GPU: program, render state, uniform values and textures."""

import itertools
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.program import AutoUniform, Program, ShaderSource
from footlight.assets.texture import Texture
from footlight.core.diagnostics import Diagnostic, Location
from footlight.gpu import drawlist
from footlight.gpu.device import GpuDevice
from footlight.gpu.gl import floats
from footlight.gpu.shaders import GpuProgram
from footlight.render import hooks, surfaces
from footlight.render.draw_context import UniformProvider
from footlight.render.legacy import rewriting
from footlight.render.material_values import pack
from footlight.render.programs import (
    FEWER_TEXTURES,
    CompileAttempt,
    CompiledProgram,
    ProgramCache,
    report_while,
)
from footlight.render.selection import FrameFeatures, Variant
from footlight.render.sources import MAX_SAMPLERS, UNITS
from footlight.render.surfaces import MeshFeatures
from footlight.render.textures import TextureCache
from footlight.scene.renderables import PLACEHOLDER


@dataclass(frozen=True, slots=True)
class PassKey:
    """Everything that a `GpuPass` depends on."""

    material: MaterialAsset
    material_pass: Pass
    number: int
    inputs: tuple[tuple[str, tuple[float, ...]], ...]
    """The object's own inputs, which override the material's."""
    geometry: MeshFeatures
    variant: Variant
    features: FrameFeatures

    def __hash__(self) -> int:
        # A material's own hash leaves its inputs out, and many may differ in nothing else.
        inputs = *self.inputs, *sorted(self.material.inputs.items())
        return hash(
            (self.material, self.material_pass, inputs, self.geometry, self.variant, self.features)
        )


class PassCache:
    """One `GpuPass` per distinct key, kept for as long as a renderable uses it."""

    def __init__(
        self, device: GpuDevice, library: Library, providers: Mapping[str, UniformProvider]
    ) -> None:
        self.device, self.library, self.providers = device, library, providers
        self.programs = ProgramCache(device, library.report)
        self.textures = TextureCache(device, library)
        self.animated: weakref.WeakSet[GpuPass] = weakref.WeakSet()
        self._by_key: weakref.WeakValueDictionary[PassKey, GpuPass] = weakref.WeakValueDictionary()
        self._free_ids: list[int] = []
        self._new_ids = itertools.count()

    def get(self, key: PassKey, where: Location) -> "GpuPass":
        """Return the pass, or the placeholder's if its program has never linked."""
        gpu_pass = self._by_key.get(key)
        if gpu_pass is None or gpu_pass.outdated:
            number = self._free_ids.pop() if self._free_ids else next(self._new_ids)
            where = key.material.where if key.material.where.file else where
            gpu_pass = self._by_key[key] = GpuPass(self, number, key, where)
            weakref.finalize(gpu_pass, self._free_ids.append, number)
        return gpu_pass

    def compile(self, program: Program, key: PassKey) -> CompiledProgram:
        """Return a user's program, rewritten for the key's variant."""
        surface, variant, linear = key.material_pass.surface, key.variant, key.features.linear
        tested = surface.alpha_test is not None
        keep = surfaces.alpha_test(surface, "fl_alpha", "fl_reference") if tested else ""
        result = rewriting.RESULTS.get(variant, "")
        options = keep, result, linear and variant == "color" and not program.linear
        reload_key = program.name, options
        return self.programs.get(
            (program, options), reload_key, program.where, lambda: _attempts(program, *options)
        )


def _attempts(program: Program, keep: str, result: str, decode: bool) -> Iterator[CompileAttempt]:
    """Yield it instanced and as written, under GLSL 3.30 and then under its own version."""
    message = f"{program.name} needs more than OpenGL 3.3, and so fails where that is all there is"
    fix = "use only GLSL 3.30"
    warning = Diagnostic("warning", program.where, "portability", message, fix)
    for needs_newer, version in enumerate(rewriting.glsl_versions(program)):
        stages, warnings = dict(version), (warning,) if needs_newer else ()
        stages["fragment"] = rewriting.add_output_stage(
            stages["fragment"], keep=keep, result=result, decode=decode
        )
        if (vertex := rewriting.add_instancing(program, stages["vertex"])) is not stages["vertex"]:
            yield CompileAttempt(stages | {"vertex": vertex}, warnings)
        yield CompileAttempt(stages, warnings)


class GpuPass:
    """A pass registered with the walker under `id`. `UniformBinder` sets its per-draw state."""

    def __init__(self, passes: PassCache, id: int, key: PassKey, where: Location) -> None:
        self.id, self.key, self.where = id, key, where
        self._device = passes.device
        self.handles: list[CacheHandle[Any]] = []
        material_pass, program = key.material_pass, key.material_pass.program
        if program is None:
            material_pass = self._fit_samplers(passes, material_pass)
        self.compiled = [
            passes.compile(program, key) if program else self._generate(passes, material_pass)
        ]
        if self.compiled[0].shader is None:
            material_pass, program = PLACEHOLDER.passes[0], None
            self.compiled.append(self._generate(passes, material_pass))
        self.material_pass = material_pass
        shader = self.compiled[-1].shader
        assert shader is not None, f"a generated program is broken: {list(passes.library.report)}"
        self.shader: GpuProgram = shader
        self.units = self._assign_units(material_pass)
        """Each unit's texture, with the sampler uniforms that read it."""
        self.frames = [
            passes.textures.frames(texture, texture.shape, texture.srgb, where, self.handles)
            for texture, _ in self.units
        ]
        self._loaded = [handle.value for handle in self.handles]
        auto_uniforms = (
            {**program.auto_uniforms, **rewriting.ADDED_AUTO_UNIFORMS} if program else {}
        )
        self.dynamic_uniforms = {
            name: _provider(passes.providers, auto_uniforms.get(name))
            for name, uniform in shader.uniforms.items()
            if uniform.sampler_shape is None and name != "fl_parameters"
        }
        """The uniforms that Python sets, each with its auto's provider and arguments if any."""
        self.per_object = [n for n, a in self.dynamic_uniforms.items() if a and a[0].per_object]
        """The uniforms that differ between objects, and so prevent instancing."""
        self.single = bool(self.per_object) or "fl_pick" in self.dynamic_uniforms
        buffered = any(texture.buffer for texture, _ in self.units)
        dynamic = self.dynamic_uniforms or buffered or any(names for _, names in self.units)
        per_pass = drawlist.CALL_PER_PASS if dynamic else drawlist.NO_CALL
        self._calls = drawlist.CALL_PER_DRAW if material_pass.repeat else per_pass
        if any(texture.animated for texture, _ in self.units):
            passes.animated.add(self)
        self.update(0.0)

    @property
    def outdated(self) -> bool:
        """Whether an image or hook that it names has been reloaded."""
        return any(h.value is not seen for h, seen in zip(self.handles, self._loaded, strict=True))

    def inputs(self, mesh_attributes: Mapping[str, object]) -> dict[int, str]:
        """Return the mesh attribute that each of the program's locations reads."""
        program = self.material_pass.program
        names = program.attributes if program else {}
        return {
            location: name.removeprefix("a_") if program is None
            else name if name in mesh_attributes else names.get(name, name)
            for name, location in self.shader.attributes.items()
            if not name.startswith(("fl_row", "fl_instance"))
        }  # fmt: skip

    def update(self, time: float) -> None:
        """Give the walker the pass's state, with animated textures evaluated at `time`."""
        self.time = time
        self.images = [
            frames[
                int(time / texture.frame_seconds) % len(frames) if texture.frame_seconds > 0 else 0
            ]
            for (texture, _), frames in zip(self.units, self.frames, strict=True)
        ]
        pairs = enumerate(zip(self.images, self.units, strict=True))
        bindings = b"".join(
            image.binding(unit, texture.sampler) for unit, (image, (texture, _)) in pairs
        )
        array = self.shader.uniforms.get("fl_parameters")
        values = surfaces.parameters(self.material_pass.surface, time) if array else {}
        self._device.walker.define(
            self.id,
            self.shader.name,
            drawlist.pack_state(self.material_pass.state),
            array.location if array else -1,
            floats(*pack(values.values())),
            bindings,
            self._calls,
        )

    def _program_key(self, material_pass: Pass, hook: ShaderSource | None) -> surfaces.ProgramKey:
        key, features = self.key, self.key.features
        if not key.material.receive_shadows:
            features = features._replace(shadows=False, lamp_shadows=False)
        return surfaces.program_key(material_pass, key.geometry, key.variant, features, hook)

    def _fit_samplers(self, passes: PassCache, material_pass: Pass) -> Pass:
        """Return the pass without the last texture stages, if its program has no room for them."""
        surface = material_pass.surface
        if len(surface.stages) + len(surfaces.MAPS) + len(UNITS) <= MAX_SAMPLERS:
            return material_pass
        count = self._program_key(material_pass, None).sampler_count
        if count <= MAX_SAMPLERS:
            return material_pass
        stages = surface.stages[: MAX_SAMPLERS - count]
        message = (
            f"the pass needs {count} samplers, counting those for shadows, the sky and animation, "
            f"and {MAX_SAMPLERS} is the limit; only its first {len(stages)} textures are drawn"
        )
        warning = Diagnostic("warning", self.where, "limit", message, FEWER_TEXTURES)
        report_while(self, passes.library.report, [warning])
        return replace(material_pass, surface=replace(surface, stages=stages))

    def _generate(self, passes: PassCache, material_pass: Pass) -> CompiledProgram:
        key, hook = self.key, material_pass.surface.hook
        if isinstance(hook, str):
            self.handles.append(passes.library.handle(ShaderSource, hook, self.where))
            hook = self.handles[-1].value
        if hook is not None:
            used = {uniform.input for uniform in material_pass.uniforms.values()}
            inputs = {*key.material.inputs, *dict(key.inputs)} - used
            report_while(self, passes.library.report, hooks.lint(hook, inputs, self.where))
        spec = self._program_key(material_pass, hook)
        reload_key = replace(spec, hook=None), hook and hook.locate(1).file
        return passes.programs.get(
            spec, reload_key, self.where, lambda: [CompileAttempt(surfaces.generate(spec))]
        )

    def _assign_units(self, material_pass: Pass) -> list[tuple[Texture, list[str]]]:
        own = [] if material_pass.program else surfaces.textures(material_pass.surface)
        units: list[tuple[Texture, list[str]]] = [(replace(t, srgb=srgb), []) for t, srgb in own]
        available = (*material_pass.textures, *self.key.material.textures)
        numbered = len(material_pass.textures) if material_pass.program else 0
        units += ((texture, []) for texture in material_pass.textures[:numbered])
        for name, uniform in self.shader.uniforms.items():
            shape: Any = uniform.sampler_shape
            if shape is None or (name.startswith("fl_") and material_pass.program is None):
                continue
            named = next((n for n, texture in enumerate(available) if texture.name == name), None)
            given = material_pass.uniforms.get(name)
            number = int(given.value[0]) if given and given.value else None
            unnamed = numbered > 0 and not any(t.name in self.shader.uniforms for t in available)
            unit = named if named is not None else number
            if unit is None and unnamed:
                unit = 0
            if (
                unit is None
                or not 0 <= unit < numbered
                or (units[unit][1] and units[unit][0].shape != shape)
            ):
                texture = Texture(name=name) if named is None else available[named]
                unit = len(units)
                units.append((texture, []))
            units[unit] = replace(units[unit][0], shape=shape), [*units[unit][1], name]
        return units[:MAX_SAMPLERS]


def _provider(
    providers: Mapping[str, UniformProvider], auto: AutoUniform | None
) -> tuple[UniformProvider, AutoUniform] | None:
    if auto is None:
        return None
    return providers.get(auto.name, UniformProvider(lambda *_: 0.0)), auto
