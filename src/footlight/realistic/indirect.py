"""One view's indirect light: paths traced from a G-buffer, gathered over frames and denoised."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footlight.assets.material import PREPASS
from footlight.core.matrices import Matrix, translation
from footlight.core.render_state import CLAMPED
from footlight.gpu.buffers import UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.realistic.programs import Programs
from footlight.realistic.scene import TracedScene
from footlight.render.frame import Frame
from footlight.render.selection import PassSelection
from footlight.render.sources import INDIRECT
from footlight.scene.view import View

Size = tuple[int, int]
REPLAYS = 64, 36
"""How many paths across and down are traced again to find what has changed."""
CHANGE_TILES = 16, 9
DENOISE_STEPS = 4
MAX_HISTORY = 400
"""In paths for each pixel, while anything changes."""
_FULL, _HALF = "RGBA32F", "RGBA16F"


class Layout(NamedTuple):
    size: Size
    """Of the G-buffer."""
    stride: int
    """The side of the square of its pixels that share one path."""

    @classmethod
    def within(cls, size: Size, pixels: int, paths: int) -> "Layout":
        """Return the finest for a view's size that has at most about so many of each."""
        shrink = math.ceil(math.sqrt(size[0] * size[1] / pixels))
        width, height = (-(-side // shrink) for side in size)
        return cls((width, height), math.ceil(math.sqrt(width * height / paths)))

    @property
    def cells(self) -> Size:
        return -(-self.size[0] // self.stride), -(-self.size[1] // self.stride)


class DoubleBuffer:
    """The targets of this frame and of the last."""

    def __init__(self, device: GpuDevice, size: Size, formats: Sequence[str], depth: bool = False):
        self.now = Framebuffer(device, size, formats, depth)
        self.before = Framebuffer(device, size, formats, self.now.depth or False)

    def swap(self) -> None:
        self.now, self.before = self.before, self.now


class IndirectLight:
    def __init__(self, device: GpuDevice, layout: Layout) -> None:
        self.layout, size = layout, layout.size
        self.batches = 0
        """How many times each cell has traced a path."""
        self._gbuffer = DoubleBuffer(device, size, (_FULL, _HALF, _FULL), depth=True)
        self._samples = DoubleBuffer(device, layout.cells, (_FULL, _HALF))
        self._gradients = Framebuffer(device, REPLAYS, (_FULL, _FULL), False)
        self._change = Framebuffer(device, CHANGE_TILES, (_FULL,), False)
        self._diffuse = DoubleBuffer(device, size, (_FULL, _FULL))
        self._denoised = DoubleBuffer(device, size, (_HALF,))
        self._rays = Framebuffer(device, size, (_HALF, _HALF), False)
        self._resolved = DoubleBuffer(device, size, (_FULL, _HALF, _FULL))
        self._specular = Framebuffer(device, size, (_HALF,), False)
        self._view: View | None = None
        self._previous_view: View | None = None

    @property
    def motion(self) -> GpuTexture:
        """Each pixel's displacement in the world, back to where it was in the last frame."""
        return self._gbuffer.now.colors[1]

    def draw_gbuffer(self, frame: Frame) -> None:
        self._previous_view, self._view = self._view or frame.camera, frame.camera
        self._gbuffer.swap()
        self._gbuffer.now.bind()
        self._gbuffer.now.clear((0, 1), (0.0, 0.0, 0.0, 0.0), 1.0, 0)
        frame.draw(PassSelection(PREPASS))

    def describe(
        self, block: UniformBuffer, frame: Frame, scene: TracedScene, changing: bool
    ) -> None:
        """Fill the block `fl_Indirect` of glsl/camera.glsl."""
        view, origin = frame.camera, translation(frame.draw_context.origin)
        to_clip = np.array([_to_clip(view), _to_clip(self._previous_view or view)]) @ origin
        matrices = np.stack([to_clip, np.linalg.inv(to_clip)], axis=1).swapaxes(2, 3)
        size, stride = self.layout
        lens = view.camera.size is None, 2 / abs(view.projection.item(1, 1) * size[1])
        numbers = stride, scene.parts.layer_mask(frame.layers), *scene.texels
        history = MAX_HISTORY if changing else 1e9
        packed = struct.pack("2i2f6ifi", *size, *lens, *numbers, history, changing)
        block.replace(matrices.astype(np.float32).tobytes() + packed)

    def gather(self, programs: Programs, images: GpuTexture, changing: bool) -> None:
        """Trace one path from each cell, and add them to the history."""
        self._samples.swap()
        self._diffuse.swap()
        self.batches += 1
        sequence = {"sequence": self.batches}
        programs.draw(
            "trace", self._samples.now, sequence | {"replay": False}, **self._gbuffers(),
            images=images, previous_motion=self._gbuffer.before.colors[1],
            previous_samples=self._samples.before.colors[0],
        )  # fmt: skip
        if changing:
            programs.draw("trace", self._gradients, {"replay": True})
            gradients, replayed = self._gradients.colors
            programs.draw("change", self._change, gradients=gradients, replayed=replayed)
        samples, sky_samples = self._samples.now.colors
        programs.draw(
            "accumulate", self._diffuse.now, sequence, **_history(self._diffuse),
            samples=samples, sky_samples=sky_samples, change=self._change.colors[0],
        )  # fmt: skip

    def denoise(self, programs: Programs) -> None:
        source, statistics = self._diffuse.now.colors
        for step in range(DENOISE_STEPS):
            self._denoised.swap()
            programs.draw(
                "denoise",
                self._denoised.now,
                {"step_number": step},
                source=source,
                statistics=statistics,
            )
            source = self._denoised.now.colors[0]

    def cast_rays(self, programs: Programs, sequence: int) -> None:
        """Cast each pixel's reflected ray and shadow ray, and add them to their histories."""
        self._resolved.swap()
        diffuse = self._denoised.now.colors[0]
        programs.draw("rays", self._rays, {"sequence": sequence}, diffuse=diffuse)
        reflections, visibilities = self._rays.colors
        programs.draw(
            "resolve", self._resolved.now, **_history(self._resolved),
            reflections=reflections, visibilities=visibilities,
        )  # fmt: skip

    def blur_reflections(self, programs: Programs) -> None:
        source, statistics, _ = self._resolved.now.colors
        programs.draw("blur", self._specular, source=source, statistics=statistics)

    def _gbuffers(self) -> dict[str, GpuTexture]:
        """Return those that `gather` leaves bound for the passes after it."""
        named = dict(zip(("guide", "motion", "normals"), self._gbuffer.now.colors, strict=True))
        return named | {"previous_guide": self._gbuffer.before.colors[0]}

    def bind(self) -> None:
        """Give surfaces the result."""
        lights = self._denoised.now.colors[0], self._specular.colors[0]
        textures = self._gbuffer.now.colors[0], *lights, self._resolved.now.colors[2]
        for unit, texture in zip(INDIRECT.values(), textures, strict=True):
            texture.bind(unit, CLAMPED)


def _history(buffer: DoubleBuffer) -> dict[str, GpuTexture]:
    names = "previous_light", "previous_statistics", "previous_visibility"
    return dict(zip(names, buffer.before.colors, strict=False))


def _to_clip(view: View) -> Matrix:
    """Return the affine matrix from the world to clip x and y, and to the depth."""
    matrix = view.view_projection.copy()
    matrix[2], matrix[3] = -view.matrix[2], (0, 0, 0, 1)
    return matrix
