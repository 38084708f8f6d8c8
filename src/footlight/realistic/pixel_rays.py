"""What is traced for every pixel of a G-buffer: reflections, and shadows that have no map."""

from footlight.core.render_state import CLAMPED
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.realistic.buffers import FULL, HALF, DoubleBuffer, GBuffer
from footlight.realistic.programs import Programs
from footlight.render.sources import INDIRECT


class PixelRays:
    def __init__(self, device: GpuDevice, gbuffer: GBuffer) -> None:
        self.gbuffer, size = gbuffer, gbuffer.now.size
        self._rays = Framebuffer(device, size, (HALF, HALF), False)
        self._resolved = DoubleBuffer(device, size, (FULL, HALF, FULL))
        self._blurred = Framebuffer(device, size, (HALF,), False)

    @property
    def visibility(self) -> GpuTexture:
        return self._resolved.now.colors[2]

    def cast(
        self, programs: Programs, sequence: int, diffuse: GpuTexture, opaque: "PixelRays"
    ) -> None:
        """Cast each pixel's rays, and add them to their histories."""
        self._resolved.swap()
        programs.draw(
            "rays", self._rays, {"sequence": sequence}, **self.gbuffer.samplers(),
            diffuse=diffuse, diffuse_guide=opaque.gbuffer.now.colors[0],
        )  # fmt: skip
        reflections, visibilities = self._rays.colors
        given = self._resolved.history() | {
            "reflections": reflections,
            "visibilities": visibilities,
        }
        if opaque is not self:
            given["opaque_visibility"] = opaque.visibility
        programs.draw("resolve", self._resolved.now, {"translucent": opaque is not self}, **given)

    def denoise(self, programs: Programs) -> None:
        """It follows `cast`, whose textures it reads."""
        source, statistics, _ = self._resolved.now.colors
        programs.draw("blur", self._blurred, source=source, statistics=statistics)

    def bind(self, diffuse: GpuTexture) -> None:
        """Have the surfaces that are drawn next read it."""
        textures = self.gbuffer.now.colors[0], diffuse, self._blurred.colors[0], self.visibility
        for unit, texture in zip(INDIRECT.values(), textures, strict=True):
            texture.bind(unit, CLAMPED)
