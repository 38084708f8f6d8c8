"""Footlight's own programs that cover a target: tone mapping, the sky, copies and the outline."""

from numpy.typing import ArrayLike

from footlight.core.state import CLAMPED, RenderState, Sampler
from footlight.gpu.device import Device
from footlight.gpu.shaders import Shader
from footlight.gpu.textures import GpuTexture
from footlight.render.programs import Programs
from footlight.render.sources import header, shipped

COVERING = RenderState(depth_test="always", depth_write=False, cull="none")


class Screen:
    def __init__(self, device: Device, programs: Programs) -> None:
        self._device, self._programs = device, programs
        self._shaders: dict[tuple[str, bool], Shader] = {}

    def draw(
        self,
        name: str,
        source: GpuTexture | None,
        *,
        sampler: Sampler = CLAMPED,
        state: RenderState = COVERING,
        panorama: bool = False,
        **uniforms: ArrayLike,
    ) -> None:
        """Cover the bound target by `glsl/NAME.frag`."""
        shader = self._shaders.get((name, panorama))
        if shader is None:
            pieces = header({"PANORAMA": 1} if panorama else {}), "in vec2 uv; out vec4 result;"
            fragment = "\n".join((*pieces, shipped("sky.glsl"), shipped(f"{name}.frag")))
            stages = {
                "vertex": f"#version 330 core\n{shipped('screen.vert')}",
                "fragment": fragment,
            }
            shader = self._shaders[name, panorama] = self._programs.own(stages)
        shader.use()
        self._device.set_state(state)
        if source is not None:
            source.bind(0, sampler)
        for uniform, value in uniforms.items():
            shader.set(uniform, value)
        self._device.cover()
