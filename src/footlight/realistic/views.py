"""Decides how much each view traces in each frame."""

import math
from typing import NamedTuple

from footlight.gpu.buffers import Heap, UniformBuffer
from footlight.gpu.gl import RGBA32I
from footlight.realistic.antialiasing import PHASES, TemporalAntialiasing
from footlight.realistic.indirect import IndirectLight, Layout
from footlight.realistic.programs import Programs
from footlight.realistic.scene import TracedScene
from footlight.render.frame import Frame
from footlight.render.sources import BLOCKS, TEXEL_BYTES, UNITS
from footlight.render.streaming import NotReady


class Budget(NamedTuple):
    pixels: int
    """Of the G-buffer."""
    paths: int
    """In one batch."""
    settled_paths: int
    """In all, after which a still picture is left as it is."""


GPU = Budget(600_000, 70_000, 40_000_000)
SOFTWARE = Budget(60_000, 8_000, 2_000_000)
SETTLED_PIXELS = 2_100_000
SETTLED_PATHS_PER_PIXEL = 64
SETTLED_REFLECTIONS = 32


class Tracer:
    """What the views of one renderer share."""

    def __init__(self, frame: Frame) -> None:
        self.block = UniformBuffer(frame.device, *BLOCKS["fl_Indirect"])
        self._heap = Heap(frame.device, TEXEL_BYTES)
        self._heap.bind_buffer_texture(UNITS["fl_bvh"], RGBA32I)
        self._programs: dict[tuple[str, ...], Programs] = {}
        self._scene: TracedScene | None = None

    def scene(self, frame: Frame) -> TracedScene:
        if self._scene is None or self._scene.world is not frame.world:
            if self._scene is not None:
                self._scene.parts.close()
            self._scene = TracedScene(frame.world, frame.geometry, self._heap)
        self._scene.update(frame.camera.eye - frame.draw_context.origin)
        return self._scene

    def programs(self, frame: Frame) -> Programs:
        """In real time, those for the last frame's features serve until the right ones link."""
        flags = {"PANORAMA": frame.features.panorama, "FEW_LIGHTS": frame.features.few_lights}
        defines, passes = tuple(name for name, on in flags.items() if on), frame.geometry.passes
        if not self._programs:
            self._programs[defines] = Programs(passes, defines)
        elif defines not in self._programs:
            try:
                with passes.streaming.deferred():
                    self._programs[defines] = Programs(passes, defines)
            except NotReady:
                return next(reversed(self._programs.values()))
        return self._programs[defines]


class ViewPasses:
    def __init__(self, frame: Frame) -> None:
        shared = frame.services.state
        self._tracer: Tracer = shared.get(Tracer) or shared.setdefault(Tracer, Tracer(frame))
        self._budget = SOFTWARE if frame.device.software else GPU
        self._light: IndirectLight | None = None
        self._taa: TemporalAntialiasing | None = None
        self._seen: object = None
        self._changed_at = 0
        self._settled: object = None

    def light(self, frame: Frame) -> None:
        """Gather the indirect light, and jitter the passes that follow."""
        view, budget = frame.camera, self._budget
        scene, programs = self._tracer.scene(frame), self._tracer.programs(frame)
        lights = frame.services.lights.version
        seen = scene.version, lights, view.view_projection.tobytes(), view.size, frame.layers
        if frame.repeats is None:
            layout = Layout.within(view.size, budget.pixels, budget.paths)
            self._advance(frame, scene, programs, layout, seen != self._seen)
            self._settled = None
        elif seen != self._settled:
            self._settle(frame, scene, programs)
            self._settled = seen
        self._seen = seen
        if self._taa is None or self._taa.size != view.size or frame.repeats == 0:
            self._taa = TemporalAntialiasing(frame.device, view.size)
        assert self._light is not None
        self._light.bind()
        self._taa.jitter(frame)
        frame.features = frame.features._replace(indirect="pixels")

    def antialias(self, frame: Frame) -> None:
        if self._taa and self._light and frame.features.indirect:
            programs = self._tracer.programs(frame)
            self._taa.resolve(frame, programs, self._light.motion, frame.repeats is not None)
            frame.settled &= self._taa.frames >= PHASES

    def _advance(
        self, frame: Frame, scene: TracedScene, programs: Programs, layout: Layout, changing: bool
    ) -> None:
        if self._light is None or self._light.layout != layout:
            self._light, changing = IndirectLight(frame.device, layout), True
        light = self._light
        if changing:
            self._changed_at = light.batches
            light.draw_gbuffer(frame)
        elif light.batches - self._changed_at >= self._batches_to_settle(layout):
            return
        images = scene.parts.images.texture(programs)
        programs.begin()
        light.describe(self._tracer.block, frame, scene, changing)
        light.gather(programs, images, changing)
        light.denoise(programs)
        light.cast_rays(programs, light.batches)
        light.blur_reflections(programs)

    def _settle(self, frame: Frame, scene: TracedScene, programs: Programs) -> None:
        layout = Layout.within(frame.camera.size, SETTLED_PIXELS, self._budget.settled_paths // 32)
        light = self._light = IndirectLight(frame.device, layout)
        light.draw_gbuffer(frame)
        images = scene.parts.images.texture(programs)
        programs.begin()
        light.describe(self._tracer.block, frame, scene, changing=False)
        for _ in range(self._batches_to_settle(layout)):
            light.gather(programs, images, changing=False)
            frame.device.finish()  # A driver may give up on a long queue of work.
        light.denoise(programs)
        affordable = self._budget.settled_paths // math.prod(layout.size)
        for sequence in range(min(max(affordable, 4), SETTLED_REFLECTIONS)):
            light.cast_rays(programs, sequence)
        light.blur_reflections(programs)

    def _batches_to_settle(self, layout: Layout) -> int:
        affordable = self._budget.settled_paths // (layout.cells[0] * layout.cells[1])
        return min(affordable, SETTLED_PATHS_PER_PIXEL * layout.stride**2)


def view_passes(frame: Frame) -> ViewPasses:
    if (passes := frame.state.get("realistic")) is None:
        passes = frame.state["realistic"] = ViewPasses(frame)
    return passes
