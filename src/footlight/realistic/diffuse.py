"""Diffuse indirect light: paths traced from a G-buffer, gathered over frames and denoised."""

from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.realistic.buffers import FULL, HALF, DoubleBuffer, GBuffer, Layout
from footlight.realistic.programs import Programs

REPLAYS = 64, 36
"""How many paths across and down are traced again to find what has changed."""
CHANGE_TILES = 16, 9
DENOISE_STEPS = 4


class DiffuseLight:
    def __init__(self, device: GpuDevice, layout: Layout, gbuffer: GBuffer) -> None:
        self.batches = 0
        """How many times each cell has traced a path."""
        self._gbuffer = gbuffer
        self._samples = DoubleBuffer(device, layout.cells, (FULL, HALF))
        self._gradients = Framebuffer(device, REPLAYS, (FULL, FULL), False)
        self._change = Framebuffer(device, CHANGE_TILES, (FULL,), False)
        self._gathered = DoubleBuffer(device, layout.size, (FULL, FULL))
        self._denoised = DoubleBuffer(device, layout.size, (HALF,))

    @property
    def result(self) -> GpuTexture:
        return self._denoised.now.colors[0]

    def gather(self, programs: Programs, changing: bool) -> None:
        """Trace one path from each cell, and add them to the history."""
        self._samples.swap()
        self._gathered.swap()
        self.batches += 1
        sequence = {"sequence": self.batches}
        programs.draw(
            "trace", self._samples.now, sequence | {"replay": False}, **self._gbuffer.samplers(),
            previous_motion=self._gbuffer.before.colors[1],
            previous_samples=self._samples.before.colors[0],
        )  # fmt: skip
        if changing:
            programs.draw("trace", self._gradients, {"replay": True})
            gradients, replayed = self._gradients.colors
            programs.draw("change", self._change, gradients=gradients, replayed=replayed)
        samples, sky_samples = self._samples.now.colors
        programs.draw(
            "accumulate", self._gathered.now, sequence, **self._gathered.history(),
            samples=samples, sky_samples=sky_samples, change=self._change.colors[0],
        )  # fmt: skip

    def denoise(self, programs: Programs) -> None:
        source, statistics = self._gathered.now.colors
        for number in range(DENOISE_STEPS):
            self._denoised.swap()
            target, uniforms = self._denoised.now, {"step_number": number}
            programs.draw("denoise", target, uniforms, source=source, statistics=statistics)
            source = self.result
