"""The full-screen programs of `realistic`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from footlight.assets.material import Surface
from footlight.assets.material_values import main_values
from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import NOWHERE
from footlight.core.render_state import CLAMPED, Sampler
from footlight.gpu.shaders import GpuProgram
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.fullscreen import FULLSCREEN_STATE
from footlight.render.material_struct import material_struct
from footlight.render.passes import PassCache
from footlight.render.programs import CompileAttempt
from footlight.render.sources import header, read_glsl
from footlight.render.streaming import gather

_TRACING = "camera.glsl", "bvh.glsl", "hits.glsl", "paths.glsl"
_HISTORY = "camera.glsl", "history.glsl"
MODULES = {
    "trace": _TRACING,
    "change": (),
    "accumulate": _HISTORY,
    "denoise": ("camera.glsl",),
    "reflect": _TRACING,
    "resolve_reflections": _HISTORY,
    "shadow": _TRACING,
    "resolve_shadows": _HISTORY,
    "taa": (),
    "image": (),
}
"""What each program's `NAME.frag` follows."""


class Programs:
    """`defines` are what they are specialised for: the kind of sky, and how lights are listed."""

    def __init__(self, passes: PassCache, defines: tuple[str, ...]) -> None:
        self._device = passes.device
        self._programs = dict(
            zip(MODULES, gather(lambda name: _link(passes, name, defines), MODULES), strict=True)
        )

    def draw(
        self,
        name: str,
        target: Framebuffer | None,
        textures: Mapping[str, GpuTexture],
        samplers: Mapping[str, Sampler] = {},
        **uniforms: object,
    ) -> None:
        """Cover a target, or else what is bound. Textures are clamped unless `samplers` differs."""
        if target is not None:
            target.bind()
        (program := self._programs[name]).use()
        self._device.set_state(FULLSCREEN_STATE)
        for unit, (sampler, texture) in enumerate(textures.items()):
            texture.bind(unit, samplers.get(sampler, CLAMPED))
            program.set(sampler, unit)
        for uniform, value in uniforms.items():
            program.set(uniform, value)  # type: ignore[arg-type]
        self._device.draw_fullscreen_triangle()


def _link(passes: PassCache, name: str, defines: tuple[str, ...]) -> GpuProgram:
    stages = {
        "vertex": ShaderSource(f"#version 330 core\n{read_glsl('screen.vert')}"),
        "fragment": ShaderSource(_fragment_source(name, defines if MODULES[name] else ())),
    }
    key = Programs, stages["fragment"].text
    shader = passes.programs.get(key, key, NOWHERE, lambda: [CompileAttempt(stages)]).shader
    assert shader is not None, f"{name}.frag is broken: {list(passes.library.report)}"
    return shader


@cache
def _fragment_source(name: str, defines: tuple[str, ...]) -> str:
    pieces = [header(dict.fromkeys(defines, 1)), "in vec2 uv;", read_glsl("sky.glsl")]
    if MODULES[name] is _TRACING:
        pieces += map(read_glsl, ("tables.glsl", "lights.glsl", "prepass.glsl"))
        layout = tuple((member, len(value)) for member, value in main_values(Surface()).items())
        pieces.append(material_struct(layout))
    folder = Path(__file__).with_name("glsl")
    pieces += ((folder / file).read_text("utf-8") for file in (*MODULES[name], f"{name}.frag"))
    return "\n".join(pieces)
