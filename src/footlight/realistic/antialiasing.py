"""One view's temporal anti-aliasing."""

from footlight.assets.pipeline import DEPTH
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer
from footlight.realistic.buffers import FULL, HALF, DoubleBuffer, GBuffer, Size
from footlight.realistic.programs import Programs
from footlight.render.frame import Frame
from footlight.render.targets import LINEAR

JITTER = (1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7)
"""In sixteenths of a pixel: the standard pattern of 8× multisampling."""


class TemporalAntialiasing:
    def __init__(self, device: GpuDevice, size: Size) -> None:
        self.size, self.frames = size, 0
        self._history = DoubleBuffer(device, size, (FULL, HALF, HALF, HALF))
        self._opaque = Framebuffer(device, size, (HALF,), False)
        self._phase = -1

    def jitter(self, frame: Frame) -> None:
        """A camera that moves finds new samples by itself, and gets none."""
        now, before = frame.camera.view_projection, frame.previous_camera.view_projection
        moving = frame.repeats is None and now.tobytes() != before.tobytes()
        self._phase = -1 if moving else self.frames % len(JITTER)
        if not moving:
            x, y = JITTER[self._phase]
            frame.jitter(x / 16, y / 16)

    def keep_opaque(self, frame: Frame) -> None:
        """Call it before translucent things are drawn."""
        frame.picture.copy_to(self._opaque)

    def resolve(self, frame: Frame, programs: Programs, gbuffer: GBuffer) -> None:
        """Replace the picture with its mean over frames, and take the jitter away."""
        color, depth = frame.picture.resolve(0), frame.buffer(DEPTH)
        assert color is not None
        assert depth is not None
        frame.camera = frame.draw_context.camera = frame.draw_context.view = frame.unjittered_camera
        self._history.swap()
        programs.begin()
        light, statistics, early, late = self._history.before.colors
        _, motion, normals = gbuffer.now.colors
        uniforms = {"still": frame.repeats is not None, "phase": self._phase}
        programs.draw(
            "taa", self._history.now, uniforms, color=color, depth=depth, motion=motion,
            normals=normals, opaque=self._opaque.colors[0],
            previous_light=light, previous_statistics=statistics,
            early_phases=early, late_phases=late,
        )  # fmt: skip
        frame.picture = frame.pool.get("realistic", "anti-aliased", LINEAR, self.size)
        self._history.now.copy_to(frame.picture)
        self.frames += 1
        frame.settled &= self.frames >= len(JITTER)
