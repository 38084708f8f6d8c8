"""What the views of one renderer share."""

from footlight.gpu.buffers import Heap, UniformBuffer
from footlight.gpu.gl import RGBA32I
from footlight.realistic.programs import Programs
from footlight.realistic.scene import TracedScene
from footlight.render.frame import Frame
from footlight.render.sources import BLOCKS, TEXEL_BYTES, UNITS
from footlight.render.streaming import NotReady


class Tracer:
    def __init__(self, frame: Frame) -> None:
        self.block = UniformBuffer(frame.device, *BLOCKS["fl_Indirect"])
        self._heap = Heap(frame.device, TEXEL_BYTES)
        self._heap.bind_buffer_texture(UNITS["fl_bvh"], RGBA32I)
        self._programs: dict[tuple[str, ...], Programs] = {}
        self._scene: TracedScene | None = None

    @classmethod
    def of(cls, frame: Frame) -> "Tracer":
        shared = frame.services.state
        tracer: Tracer = shared.get(cls) or shared.setdefault(cls, cls(frame))
        return tracer

    def scene(self, frame: Frame) -> TracedScene:
        """Return the frame's world, up to date."""
        if self._scene is None or self._scene.world is not frame.world:
            if self._scene is not None:
                self._scene.parts.close()
            self._scene = TracedScene(frame.world, frame.geometry, self._heap)
        self._scene.update(frame.camera.eye - frame.draw_context.origin)
        return self._scene

    def programs(self, frame: Frame) -> Programs | None:
        """In real time, while those for the frame's features link, return any others or None."""
        flags = {"PANORAMA": frame.features.panorama, "FEW_LIGHTS": frame.features.few_lights}
        defines, passes = tuple(name for name, on in flags.items() if on), frame.geometry.passes
        if defines not in self._programs:
            try:
                with passes.streaming.deferred():
                    self._programs[defines] = Programs(passes, defines)
            except NotReady:
                return next(reversed(self._programs.values()), None)
        return self._programs[defines]
