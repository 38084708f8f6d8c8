"""The sizes and the targets that a view traces with."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture

Size = tuple[int, int]
FULL, HALF = "RGBA32F", "RGBA16F"


class Layout(NamedTuple):
    size: Size
    """Of the G-buffer."""
    stride: int
    """The side of a cell: a square of its pixels that share one path in each frame."""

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
    """The targets of this frame and of the last, which share any depth buffer."""

    def __init__(
        self,
        device: GpuDevice,
        size: Size,
        formats: Sequence[str],
        depth: bool | GpuTexture = False,
    ) -> None:
        self.now = Framebuffer(device, size, formats, depth)
        self.before = Framebuffer(device, size, formats, self.now.depth or False)

    def swap(self) -> None:
        self.now, self.before = self.before, self.now

    def history(self) -> dict[str, GpuTexture]:
        """Return the last frame's, by the samplers of glsl/history.glsl and resolve.frag."""
        names = "previous_light", "previous_statistics", "previous_visibility"
        return dict(zip(names, self.before.colors, strict=False))


class GBuffer(DoubleBuffer):
    """What render/glsl/prepass.glsl writes."""

    def __init__(self, device: GpuDevice, size: Size, depth: bool | GpuTexture = True) -> None:
        super().__init__(device, size, (FULL, HALF, FULL), depth)

    def begin(self, *, clear_depth: bool) -> None:
        self.swap()
        self.now.bind()
        self.now.clear((0, 1), (0.0, 0.0, 0.0, 0.0), 1.0 if clear_depth else None, None)

    def samplers(self) -> dict[str, GpuTexture]:
        (guide, motion, normals), before = self.now.colors, self.before.colors[0]
        return {"guide": guide, "motion": motion, "normals": normals, "previous_guide": before}
