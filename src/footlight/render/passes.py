"""Material passes prepared for the GPU: program, render state, uniform values and textures."""

import weakref
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.program import AutoUniform, ShaderSource
from footlight.assets.render_texture import RenderTexture
from footlight.assets.texture import Texture
from footlight.assets.transparency import auto_blended
from footlight.core.diagnostics import Diagnostic, Location
from footlight.core.render_state import RenderState
from footlight.gpu import drawlist
from footlight.gpu.device import GpuDevice
from footlight.gpu.shaders import GpuProgram
from footlight.gpu.textures import GpuTexture
from footlight.render import hooks, surfaces
from footlight.render.clear_background import keeping_coverage
from footlight.render.draw_context import UniformProvider
from footlight.render.legacy import rewriting
from footlight.render.pass_values import PassValues
from footlight.render.pipeline_states import PipelineStates
from footlight.render.programs import (
    FEWER_TEXTURES,
    CompileAttempt,
    CompiledProgram,
    ProgramCache,
    report_while,
)
from footlight.render.selection import FrameFeatures, Variant
from footlight.render.shared_inputs import SharedInputs, input_name
from footlight.render.sources import MAX_SAMPLERS, UNITS
from footlight.render.streaming import Streaming, gather
from footlight.render.surfaces import MeshFeatures
from footlight.render.tables import GpuTables
from footlight.render.texture_units import assign_units
from footlight.render.textures import TextureCache
from footlight.scene.object_inputs import InputLayout
from footlight.scene.renderables import PLACEHOLDER


@dataclass(frozen=True, slots=True)
class PassKey:
    """Everything that a `GpuPass` depends on."""

    material: MaterialAsset
    material_pass: Pass
    number: int
    inputs: InputLayout
    """Which inputs the object has of its own. They override the material's."""
    geometry: MeshFeatures
    variant: Variant
    features: FrameFeatures

    def __hash__(self) -> int:
        # A material's own hash leaves its inputs out, and many may differ in nothing else.
        inputs = self.inputs, *sorted(self.material.inputs.items())
        return hash(
            (self.material, self.material_pass, inputs, self.geometry, self.variant, self.features)
        )


class PassCache:
    """One `GpuPass` per distinct key, kept for as long as a renderable uses it."""

    def __init__(
        self, device: GpuDevice, library: Library, providers: Mapping[str, UniformProvider]
    ) -> None:
        self.device, self.library = device, library
        self.providers = {**providers, **rewriting.AUTO_UNIFORMS}
        self.tables = GpuTables(device, library.report)
        self.streaming = Streaming(library)
        self.programs = ProgramCache(device, library.report)
        self.textures = TextureCache(device, library, self.programs, self.streaming)
        self.states = PipelineStates(device)
        self.animated: weakref.WeakSet[GpuPass] = weakref.WeakSet()
        self.hooked: weakref.WeakSet[PassValues] = weakref.WeakSet()
        """Those with a hook that has inputs in the tables."""
        self.hook_inputs = weakref.WeakKeyDictionary[GpuProgram, tuple[hooks.HookInput, ...]]()
        self.shared_inputs = SharedInputs({}, (), {})
        self._by_key: weakref.WeakValueDictionary[PassKey, GpuPass] = weakref.WeakValueDictionary()

    def get(self, key: PassKey, where: Location) -> "GpuPass":
        """Return the pass, or the placeholder's if its program has never linked."""
        gpu_pass = self._by_key.get(key)
        if (
            gpu_pass is None
            or gpu_pass.outdated
            or self._moved(gpu_pass.key.material, key.material)
        ):
            where = key.material.where if key.material.where.file else where
            gpu_pass = self._by_key[key] = GpuPass(self, key, where)
        return gpu_pass

    def with_blending(self, material: MaterialAsset) -> MaterialAsset:
        """Return a material as its images' alpha has it drawn. May raise `NotReady`."""
        if material.auto_blend:
            stages = material.passes[0].surface.stages
            self.streaming.prefetch(Image, (stage.texture.image for stage in stages))
        return auto_blended(material, self.library)

    def _moved(self, old: MaterialAsset, new: MaterialAsset) -> bool:
        """Tell whether an equal material is now written elsewhere, where its faults must follow."""
        faulty = new.name and self.library.report.has_faults_in(new.where.file)
        return (
            old is not new and bool(faulty or new.where.revision) and old.places() != new.places()
        )

    def update(self, time: float, inputs: SharedInputs) -> None:
        """Bring the passes' animated textures and their hooks' inputs up to date."""
        if self.hooked and inputs != self.shared_inputs:
            self.shared_inputs = inputs.copy()
            for values in self.hooked:
                values.set_inputs(self.shared_inputs)
        for gpu_pass in self.animated or ():
            if gpu_pass.time != time:
                gpu_pass.animate(time)


class GpuPass:
    """A pass's pipeline state and values. `UniformBinder` sets what Python must for each draw."""

    def __init__(self, passes: PassCache, key: PassKey, where: Location) -> None:
        self.key, self.where, self.time = key, where, 0.0
        self._states, self._retired = passes.states, passes.textures.retired
        self._hook_inputs: tuple[hooks.HookInput, ...] = ()
        self.moves_vertices = False
        """Whether it has a vertex hook."""
        self.handles: list[CacheHandle[Any]] = []
        material_pass, program = key.material_pass, key.material_pass.program
        if program is None:
            material_pass = self._fit_samplers(passes, material_pass)
        self.compiled = [
            rewriting.compile_program(
                passes.programs, program, material_pass.surface, key.variant, key.features
            )
            if program
            else self._generate(passes, material_pass)
        ]
        if self.compiled[0].shader is None:
            material_pass, program = PLACEHOLDER.passes[0], None
            self.compiled.append(self._generate(passes, material_pass))
        self.material_pass = material_pass
        shader = self.compiled[-1].shader
        assert shader is not None, f"a generated program is broken: {list(passes.library.report)}"
        self.shader: GpuProgram = shader
        self.units = assign_units(material_pass, key.material, key.inputs, shader)
        """Each unit's texture, with the sampler uniforms that read it."""
        screen = key.features.linear and surfaces.is_screen(material_pass.surface)

        def frames(unit: tuple[Texture, Collection[str]]) -> list[GpuTexture]:
            t, names = unit
            referred = screen and not names
            return passes.textures.frames(t, t.shape, t.srgb, where, self.handles, referred)

        self.frames = gather(frames, self.units)
        self._loaded = [handle.value for handle in self.handles]
        auto_uniforms = (
            {**program.auto_uniforms, **rewriting.ADDED_AUTO_UNIFORMS} if program else {}
        )
        self.dynamic_uniforms = {
            name: _provider(passes.providers, auto_uniforms.get(name))
            for name, uniform in shader.uniforms.items()
            if uniform.sampler_shape is None
        }
        """The uniforms that Python sets, each with its auto's provider and arguments if any."""
        self.per_object = [n for n, a in self.dynamic_uniforms.items() if a and a[0].per_object]
        """The uniforms that differ between objects, and so prevent instancing."""
        self.single = bool(self.per_object) or "fl_pick" in self.dynamic_uniforms
        plain = (name for name, auto in self.dynamic_uniforms.items() if auto is None)
        self.reads_own_inputs = any(input_name(material_pass, n) in key.inputs.slots for n in plain)
        """Whether any of those that Python sets is an input of the object's own."""
        buffered = any(texture.buffer for texture, _ in self.units)
        named = any(names for _, names in self.units)
        dynamic = self.dynamic_uniforms or buffered or (named and (program or key.material.link))
        per_pass = drawlist.CALL_PER_PASS if dynamic else drawlist.NO_CALL
        self._calls = drawlist.CALL_PER_DRAW if material_pass.repeat else per_pass
        if named and program is None:
            self._set_sampler_units()
        flipbook = any(len(frames) > 1 for frames in self.frames)
        self.state = self._states.get(*self._select_frames(), shared=not (self._calls or flipbook))
        """Passes that differ only in their values share this, and so draw together."""
        self.values: PassValues | None = None
        if program is None:
            self.values = PassValues(
                passes.tables, key.material, material_pass,
                self._hook_inputs, key.inputs, passes.shared_inputs,
            )  # fmt: skip
            if self._hook_inputs:
                passes.hooked.add(self.values)
        if any(texture.animated for texture, _ in self.units):
            passes.animated.add(self)

    @property
    def outdated(self) -> bool:
        """Whether an image or hook that it names has been reloaded, or must be drawn otherwise."""
        if self._retired and any(frames[0] in self._retired for frames in self.frames):
            return True
        return any(h.value is not seen for h, seen in zip(self.handles, self._loaded, strict=True))

    @property
    def constant(self) -> bool:
        """Whether what it draws depends only on the mesh and on the object's own values."""
        live = (t.animated or t.buffer or isinstance(t.image, RenderTexture) for t, _ in self.units)
        return not (self.material_pass.program or self.material_pass.surface.hook or any(live))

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

    def animate(self, time: float) -> None:
        """Evaluate its animated textures at a time."""
        self.time, shown = time, self.images
        described = self._select_frames()
        if self.images != shown:
            self._states.redefine(self.state, *described)
        if self.values is not None:
            self.values.animate(time)

    def _select_frames(self) -> tuple[GpuProgram, RenderState, bytes, int]:
        """Set `images` for the time, and return what then describes its pipeline state."""
        self.images = [
            frames[
                int(self.time / texture.frame_seconds) % len(frames)
                if texture.frame_seconds > 0
                else 0
            ]
            for (texture, _), frames in zip(self.units, self.frames, strict=True)
        ]
        pairs = enumerate(zip(self.images, self.units, strict=True))
        bindings = b"".join(
            image.binding(unit, texture.sampler) for unit, (image, (texture, _)) in pairs
        )
        state = self.material_pass.state
        state = keeping_coverage(state) if self.key.features.clear_background else state
        return self.shader, state, bindings, self._calls

    def _set_sampler_units(self) -> None:
        self.shader.use()
        for unit, (_, names) in enumerate(self.units):
            for name in names:
                self.shader.set(name, unit)

    def _program_key(self, material_pass: Pass, hook: ShaderSource | None) -> surfaces.ProgramKey:
        key, features = self.key, self.key.features
        if not key.material.receive_shadows:
            features = features._replace(shadows=False, lamp_shadows=False)
        own = key.inputs.material_texels > 0 and material_pass is not PLACEHOLDER.passes[0]
        return surfaces.program_key(material_pass, key.geometry, key.variant, features, hook, own)

    def _fit_samplers(self, passes: PassCache, material_pass: Pass) -> Pass:
        """Return the pass without its least important textures, if its program has no room."""
        surface, maps = material_pass.surface, list(surfaces.maps(material_pass.surface))
        if len(surface.stages) + len(maps) + len(UNITS) <= MAX_SAMPLERS:
            return material_pass

        def count() -> int:
            return self._program_key(replace(material_pass, surface=surface), None).sampler_count

        needed, dropped = count(), dict[str, Any]()
        if needed <= MAX_SAMPLERS:
            return material_pass
        while maps and count() > MAX_SAMPLERS:
            dropped[maps.pop()] = None
            surface = replace(surface, **dropped)
        loss = f"it is drawn without {', '.join(dropped)}"
        if (excess := count() - MAX_SAMPLERS) > 0:
            surface = replace(surface, stages=surface.stages[:-excess])
            loss = f"only its first {len(surface.stages)} textures are drawn"
        message = (
            f"the pass needs {needed} samplers, counting the engine's own, "
            f"and {MAX_SAMPLERS} is the limit; {loss}"
        )
        fix = FEWER_TEXTURES if excess > 0 else "pack maps into the channels of one image"
        report_while(
            self, passes.library.report, [Diagnostic("warning", self.where, "limit", message, fix)]
        )
        return replace(material_pass, surface=surface)

    def _generate(self, passes: PassCache, material_pass: Pass) -> CompiledProgram:
        key, hook = self.key, material_pass.surface.hook
        if isinstance(hook, str):
            self.handles.append(passes.library.handle(ShaderSource, hook, self.where))
            hook = self.handles[-1].value
        if hook is not None:
            used = {uniform.input for uniform in material_pass.uniforms.values()}
            images = (*(t.name for t in key.material.textures), *dict(key.inputs.images))
            inputs = {*key.material.inputs, *key.inputs.slots, *images} - used
            report_while(self, passes.library.report, hooks.lint(hook, inputs, self.where, images))
        self.moves_vertices = bool(hook and hooks.for_stage(hook, "vertex"))
        spec = self._program_key(material_pass, hook)
        reload_key = replace(spec, hook=None), hook and hook.locate(1).file
        inputs_read = hooks.inputs(hook) if hook else ()
        compiled = passes.programs.get(
            spec, reload_key, self.where, lambda: [CompileAttempt(surfaces.generate(spec))]
        )
        # After a broken edit the last good program is drawn, and reads the inputs that it had.
        if compiled.shader is not None:
            self._hook_inputs = passes.hook_inputs.setdefault(compiled.shader, inputs_read)
        return compiled


def _provider(
    providers: Mapping[str, UniformProvider], auto: AutoUniform | None
) -> tuple[UniformProvider, AutoUniform] | None:
    if auto is None:
        return None
    return providers.get(auto.name, UniformProvider(lambda *_: 0.0)), auto
