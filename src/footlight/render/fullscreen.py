"""Built-in full-screen passes: tone mapping, the sky, copies and the outline."""

from dataclasses import replace

from numpy.typing import ArrayLike

from footlight.core.render_state import CLAMPED, RenderState, Sampler
from footlight.gpu.device import GpuDevice
from footlight.gpu.shaders import GpuProgram
from footlight.gpu.textures import GpuTexture
from footlight.render.programs import ProgramCache
from footlight.render.sources import header, read_glsl

FULLSCREEN_STATE = RenderState(depth_test="always", depth_write=False, cull="none")
NEAREST = replace(CLAMPED, minify="nearest", magnify="nearest")


class FullscreenPass:
    def __init__(self, device: GpuDevice, programs: ProgramCache) -> None:
        self._device, self._programs = device, programs
        self._shaders: dict[tuple[str, tuple[str, ...]], GpuProgram] = {}

    def draw(
        self,
        name: str,
        source: GpuTexture | None,
        *,
        sampler: Sampler = CLAMPED,
        state: RenderState = FULLSCREEN_STATE,
        defines: tuple[str, ...] = (),
        depth: GpuTexture | None = None,
        **uniforms: ArrayLike,
    ) -> None:
        """Draw a full-screen triangle into the bound target with `glsl/NAME.frag`."""
        shader = self._shaders.get((name, defines))
        if shader is None:
            pieces = header(dict.fromkeys(defines, 1)), "in vec2 uv; out vec4 result;"
            fragment = "\n".join((*pieces, read_glsl("sky.glsl"), read_glsl(f"{name}.frag")))
            stages = {
                "vertex": f"#version 330 core\n{read_glsl('screen.vert')}",
                "fragment": fragment,
            }
            shader = self._shaders[name, defines] = self._programs.link(stages)
        shader.use()
        self._device.set_state(state)
        if source is not None:
            source.bind(0, sampler)
        if depth is not None:
            depth.bind(1, NEAREST)
            shader.set("depth", 1)
        for uniform, value in uniforms.items():
            shader.set(uniform, value)
        self._device.draw_fullscreen_triangle()
