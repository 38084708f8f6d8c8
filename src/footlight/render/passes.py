"""A pass made ready to draw: its program, state, values and textures."""

import itertools
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from footlight.assets import glsl
from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.program import Auto, Program, ShaderSource
from footlight.assets.texture import Texture
from footlight.core.diagnostics import Diagnostic, Location
from footlight.gpu import drawlist
from footlight.gpu.device import Device
from footlight.gpu.gl import floats
from footlight.gpu.shaders import Shader
from footlight.render import hooks, rewriting, surfaces
from footlight.render.programs import Attempt, Compiled, Programs, report_while
from footlight.render.scope import Provider
from footlight.render.selection import Purpose, Setting
from footlight.render.surfaces import Geometry
from footlight.render.textures import Textures
from footlight.scene.renderables import PLACEHOLDER

MAX_TEXTURES = 16


@dataclass(frozen=True, slots=True)
class PassKey:
    """All that makes one ready pass differ from another."""

    material: MaterialAsset
    drawing: Pass
    number: int
    inputs: tuple[tuple[str, tuple[float, ...]], ...]
    """The object's own."""
    geometry: Geometry
    purpose: Purpose
    setting: Setting

    def __hash__(self) -> int:
        # A material's own hash leaves its inputs out, and many may differ in nothing else.
        inputs = *self.inputs, *sorted(self.material.inputs.items())
        return hash(
            (self.material, self.drawing, inputs, self.geometry, self.purpose, self.setting)
        )


class Passes:
    """Each distinct pass once, for as long as some look holds it."""

    def __init__(self, device: Device, library: Library, autos: Mapping[str, Provider]) -> None:
        self.device, self.library, self.autos = device, library, autos
        self.programs = Programs(device, library.report)
        self.textures = Textures(device, library)
        self.by_id: weakref.WeakValueDictionary[int, GpuPass] = weakref.WeakValueDictionary()
        self.animated: weakref.WeakSet[GpuPass] = weakref.WeakSet()
        self._by_key: weakref.WeakValueDictionary[PassKey, GpuPass] = weakref.WeakValueDictionary()
        self._free_ids: list[int] = []
        self._new_ids = itertools.count()

    def get(self, key: PassKey, where: Location) -> "GpuPass":
        """Return the pass, or the placeholder's if its program has never linked."""
        ready = self._by_key.get(key)
        if ready is None or ready.outdated:
            number = self._free_ids.pop() if self._free_ids else next(self._new_ids)
            where = key.material.where if key.material.where.file else where
            ready = self._by_key[key] = self.by_id[number] = GpuPass(self, number, key, where)
            weakref.finalize(ready, self._free_ids.append, number)
        return ready

    def compile(self, program: Program, drawing: Pass, purpose: Purpose, linear: bool) -> Compiled:
        """Return a user's program, adapted to the purpose."""
        tested = drawing.surface.alpha_test is not None
        keep = surfaces.alpha_test(drawing.surface, "fl_alpha", "fl_reference") if tested else ""
        adapting = keep, purpose == "pick", linear and purpose == "color" and not program.linear
        lineage = program.name, adapting
        return self.programs.get(
            (program, adapting), lineage, program.where, lambda: _attempts(program, *adapting)
        )


def _attempts(program: Program, keep: str, picking: bool, decode: bool) -> Iterator[Attempt]:
    """Yield it instanced and as written, under GLSL 3.30 and then under its own version."""
    core = rewriting.stages_of(program)
    newer = {stage: glsl.fallback(source) or source for stage, source in core.items()}
    message = f"{program.name} needs more than OpenGL 3.3, and so fails where that is all there is"
    fix = "use only GLSL 3.30"
    remark = Diagnostic("warning", program.where, "portability", message, fix)
    versions = [Attempt(core), Attempt(newer, (remark,))] if newer != core else [Attempt(core)]
    for version in versions:
        stages = dict(version.stages)
        stages["fragment"] = rewriting.finished(
            stages["fragment"], keep=keep, picking=picking, decode=decode
        )
        if (vertex := rewriting.instanced(program, stages["vertex"])) is not stages["vertex"]:
            yield Attempt(stages | {"vertex": vertex}, version.remarks)
        yield Attempt(stages, version.remarks)


class GpuPass:
    """The walker draws it by `id`. What changes from draw to draw is left to `feeding`."""

    def __init__(self, passes: Passes, id: int, key: PassKey, where: Location) -> None:
        self.id, self.key, self.where = id, key, where
        self._device = passes.device
        self.handles: list[CacheHandle[Any]] = []
        drawing = key.drawing
        if drawing.program is None:
            self.compiled = [self._generate(passes, drawing)]
        else:
            self.compiled = [
                passes.compile(drawing.program, drawing, key.purpose, key.setting.linear)
            ]
        if self.compiled[0].shader is None:
            drawing = PLACEHOLDER.passes[0]
            self.compiled.append(self._generate(passes, drawing))
        self.drawing = drawing
        shader = self.compiled[-1].shader
        assert shader is not None, f"a generated program is broken: {list(passes.library.report)}"
        self.shader: Shader = shader
        self.units = self._assign_units(drawing)
        """Each unit's texture, with the sampler uniforms that read it."""
        self.frames = [
            passes.textures.frames(texture, texture.shape, texture.srgb, where, self.handles)
            for texture, _ in self.units
        ]
        self._seen = [handle.value for handle in self.handles]
        autos = {**drawing.program.autos, **rewriting.OWN_AUTOS} if drawing.program else {}
        self.fed = {
            name: _provider(passes.autos, autos.get(name))
            for name, uniform in shader.uniforms.items()
            if uniform.sampler_shape is None and name != "fl_parameters"
        }
        """The uniforms that Python sets, each with its auto's provider and arguments if any."""
        per_object = any(source and source[0].per_object for source in self.fed.values())
        self.single = per_object or "fl_pick" in self.fed
        buffered = any(texture.buffer for texture, _ in self.units)
        self._calls = int(bool(self.fed or buffered or any(names for _, names in self.units)))
        self._calls = drawlist.CALL_PER_DRAW if drawing.repeat else self._calls
        if any(texture.animated for texture, _ in self.units):
            passes.animated.add(self)
        self.show(0.0)

    @property
    def outdated(self) -> bool:
        """Whether an image or hook that it names has been reloaded."""
        return any(h.value is not seen for h, seen in zip(self.handles, self._seen, strict=True))

    def inputs(self, mesh_attributes: Mapping[str, object]) -> dict[int, str]:
        """Return the mesh attribute that each of the program's locations reads."""
        program = self.drawing.program
        names = program.attributes if program else {}
        return {
            location: name.removeprefix("a_") if program is None
            else name if name in mesh_attributes else names.get(name, name)
            for name, location in self.shader.attributes.items()
            if not name.startswith(("fl_row", "fl_instance"))
        }  # fmt: skip

    def show(self, time: float) -> None:
        """Tell the walker how it is at that time."""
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
        vectors = surfaces.parameters(self.drawing.surface, time).values() if array else ()
        self._device.walker.define(
            self.id,
            self.shader.name,
            drawlist.pack_state(self.drawing.state),
            array.location if array else -1,
            floats(*itertools.chain(*vectors)),
            bindings,
            self._calls,
        )

    def _generate(self, passes: Passes, drawing: Pass) -> Compiled:
        key, hook = self.key, drawing.surface.hook
        if isinstance(hook, str):
            self.handles.append(passes.library.handle(ShaderSource, hook, self.where))
            hook = self.handles[-1].value
        if hook is not None:
            fed = {uniform.input for uniform in drawing.uniforms.values()}
            inputs = {*key.material.inputs, *dict(key.inputs)} - fed
            report_while(self, passes.library.report, hooks.mistakes(hook, inputs, self.where))
        shadowed = key.material.receive_shadows
        setting = (
            key.setting if shadowed else key.setting._replace(shadows=False, lamp_shadows=False)
        )
        recipe = surfaces.recipe(drawing, key.geometry, key.purpose, setting, hook)
        lineage = replace(recipe, hook=None), hook and hook.locate(1).file
        return passes.programs.get(
            recipe, lineage, self.where, lambda: [Attempt(surfaces.generate(recipe))]
        )

    def _assign_units(self, drawing: Pass) -> list[tuple[Texture, list[str]]]:
        own = [] if drawing.program else surfaces.textures(drawing.surface)
        units: list[tuple[Texture, list[str]]] = [(replace(t, srgb=srgb), []) for t, srgb in own]
        offered = (*drawing.textures, *self.key.material.textures)
        numbered = len(drawing.textures) if drawing.program else 0
        units += ((texture, []) for texture in drawing.textures[:numbered])
        for name, uniform in self.shader.uniforms.items():
            shape: Any = uniform.sampler_shape
            if shape is None or (name.startswith("fl_") and drawing.program is None):
                continue
            named = next((n for n, texture in enumerate(offered) if texture.name == name), None)
            given = drawing.uniforms.get(name)
            number = int(given.value[0]) if given and given.value else None
            unnamed = numbered > 0 and not any(t.name in self.shader.uniforms for t in offered)
            unit = (
                named
                if named is not None
                else number
                if number is not None
                else 0
                if unnamed
                else None
            )
            if (
                unit is None
                or not 0 <= unit < numbered
                or (units[unit][1] and units[unit][0].shape != shape)
            ):
                texture = Texture(name=name) if named is None else offered[named]
                unit = len(units)
                units.append((texture, []))
            units[unit] = replace(units[unit][0], shape=shape), [*units[unit][1], name]
        return units[:MAX_TEXTURES]


def _provider(providers: Mapping[str, Provider], auto: Auto | None) -> tuple[Provider, Auto] | None:
    if auto is None:
        return None
    return providers.get(auto.name, Provider(lambda *_: 0.0)), auto
