"""One view's temporal anti-aliasing."""

import numpy as np

from footlight.assets.pipeline import DEPTH
from footlight.core.matrices import translation
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import GpuTexture
from footlight.realistic.indirect import DoubleBuffer, Size
from footlight.realistic.programs import Programs
from footlight.render.frame import Frame
from footlight.render.targets import LINEAR
from footlight.scene.view import View

PHASES = 16
JITTER = (np.arange(PHASES)[:, None] * (7, 3) % PHASES + 0.5) / PHASES - 0.5
"""A lattice over the pixel, in an order that covers it evenly from the start."""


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
        given = {"color": color, "depth": depth, "motion": motion}
        given["history"], given["previous_statistics"] = self._history.before.colors
        programs.draw(
            "taa", self._history.now, given, still=still,
            unproject=np.linalg.inv(self._view.view_projection @ origin),
            reproject=self._previous_view.view_projection @ origin,
        )  # fmt: skip
        frame.picture = frame.pool.get("realistic", "anti-aliased", LINEAR, self.size)
        self._history.now.copy_to(frame.picture)
        self.frames += 1
