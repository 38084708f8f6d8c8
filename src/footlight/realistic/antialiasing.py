"""One view's temporal anti-aliasing."""

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.pipeline import DEPTH
from footlight.core.matrices import translation
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import GpuTexture
from footlight.realistic.indirect import DoubleBuffer, Size
from footlight.realistic.programs import Programs
from footlight.render.frame import Frame
from footlight.render.targets import LINEAR
from footlight.scene.view import View

PHASES = 8
JITTER = np.array([(1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7)]) / 16
"""In pixels: the standard pattern of 8× multisampling."""


class TemporalAntialiasing:
    def __init__(self, device: GpuDevice, size: Size) -> None:
        self.size, self.frames = size, 0
        self._history = DoubleBuffer(device, size, ("RGBA32F", "RGBA16F"))
        self._view: View | None = None
        self._previous_view: View | None = None

    def jitter(self, frame: Frame) -> None:
        self._previous_view, self._view = self._view or frame.camera, frame.camera
        frame.jitter(*JITTER[self.frames % PHASES])

    def resolve(self, frame: Frame, programs: Programs, motion: GpuTexture, still: bool) -> None:
        """Replace the picture with its mean over frames, and take the jitter away."""
        color, depth = frame.picture.resolve(0), frame.buffer(DEPTH)
        assert color and depth and self._view and self._previous_view
        frame.camera = frame.draw_context.camera = frame.draw_context.view = self._view
        origin = translation(frame.draw_context.origin)
        self._history.swap()
        history, statistics = self._history.before.colors
        uniforms: dict[str, ArrayLike] = {"still": still}
        uniforms["unproject"] = np.linalg.inv(self._view.view_projection @ origin)
        uniforms["reproject"] = self._previous_view.view_projection @ origin
        programs.begin()
        programs.draw(
            "taa", self._history.now, uniforms, color=color, depth=depth, motion=motion,
            history=history, previous_statistics=statistics,
        )  # fmt: skip
        frame.picture = frame.pool.get("realistic", "anti-aliased", LINEAR, self.size)
        self._history.now.copy_to(frame.picture)
        self.frames += 1
