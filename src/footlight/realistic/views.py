"""One view's passes, and how much it traces in each frame."""

import math
import struct
from typing import NamedTuple

from footlight.assets.material import PREPASS, TRANSLUCENT_PREPASS
from footlight.gpu.device import GpuDevice
from footlight.realistic.antialiasing import TemporalAntialiasing
from footlight.realistic.buffers import GBuffer, Layout
from footlight.realistic.cameras import clip_matrices, lens
from footlight.realistic.diffuse import DiffuseLight
from footlight.realistic.pixel_rays import PixelRays
from footlight.realistic.programs import Programs
from footlight.realistic.scene import TracedScene
from footlight.realistic.tracer import Tracer
from footlight.render.frame import Frame
from footlight.render.selection import PassSelection


class Budget(NamedTuple):
    pixels: int
    """Of the G-buffer, in real time."""
    paths: int
    """In each frame, in real time."""
    settled_paths: int
    """In all, after which the light of a still picture is left as it is."""


GPU = Budget(600_000, 70_000, 40_000_000)
SOFTWARE = Budget(60_000, 8_000, 2_000_000)
SETTLED_PIXELS = 2_100_000
SETTLED_PATHS_PER_PIXEL = 64
SETTLED_RAYS_PER_PIXEL = 4, 32
"""The least and the most; the budget decides."""


class _Light:
    """A view's traced light at one layout."""

    def __init__(self, device: GpuDevice, layout: Layout) -> None:
        self._device, self.layout = device, layout
        self.gbuffer = GBuffer(device, layout.size)
        self.diffuse = DiffuseLight(device, layout, self.gbuffer)
        self.opaque = PixelRays(device, self.gbuffer)
        self.translucent: PixelRays | None = None
        """For the nearest such surface, if any in the scene is `pbr`."""

    def draw_gbuffers(self, frame: Frame) -> None:
        if not frame.draws_any(selection := PassSelection(TRANSLUCENT_PREPASS)):
            self.translucent = None
        elif self.translucent is None:
            gbuffer = GBuffer(self._device, self.layout.size, self.gbuffer.now.depth or True)
            self.translucent = PixelRays(self._device, gbuffer)
        self.gbuffer.begin(clear_depth=True)
        frame.draw(PassSelection(PREPASS))
        if self.translucent is not None:
            self.translucent.gbuffer.begin(clear_depth=False)
            frame.draw(selection)

    def cast_rays(self, programs: Programs, sequences: range) -> None:
        for rays in filter(None, (self.opaque, self.translucent)):
            for sequence in sequences:
                rays.cast(programs, sequence, self.diffuse.result, self.opaque)
            rays.denoise(programs)


class ViewPasses:
    def __init__(self, frame: Frame) -> None:
        self._tracer = Tracer.of(frame)
        self._budget = SOFTWARE if frame.device.software else GPU
        self._programs: Programs | None = None
        self._light: _Light | None = None
        self._taa: TemporalAntialiasing | None = None
        self._seen: object = None
        """All that the light depended on in the last frame."""
        self._settled = False
        self._changed_at = 0
        """In batches of paths."""
        self._game_frame = -1

    @classmethod
    def of(cls, frame: Frame) -> "ViewPasses":
        passes: ViewPasses | None = frame.state.get("realistic")
        return passes or frame.state.setdefault("realistic", cls(frame))

    def trace(self, frame: Frame) -> None:
        """Gather the light that opaque surfaces read, and jitter the passes that follow."""
        self._programs = programs = self._tracer.programs(frame)
        if programs is None:
            frame.settled = False
            return
        view, scene = frame.camera, self._tracer.scene(frame)
        time = frame.draw_context.time if scene.parts.has_hooks else None
        versions = scene.version, frame.services.lights.version
        seen = versions, time, view.size, frame.layers, view.view_projection.tobytes()
        changing, self._seen = seen != self._seen, seen
        if frame.repeats is None:
            light = self._advance(frame, scene, programs, changing)
        elif changing or not self._settled or self._light is None:
            light = self._settle(frame, scene, programs)
        else:
            light = self._light
        self._light, self._settled = light, frame.repeats is not None
        if view.camera.size is not None and scene.parts.has_pixel_art:
            self._taa = None  # It is drawn on whole pixels, which must stay exact.
        else:
            if self._taa is None or self._taa.size != view.size or frame.repeats == 0:
                self._taa = TemporalAntialiasing(frame.device, view.size)
            self._taa.jitter(frame)
        light.opaque.bind(light.diffuse.result)
        frame.features = frame.features._replace(indirect="pixels")

    def bind_translucent(self, frame: Frame) -> None:
        if frame.features.indirect and self._taa and frame.repeats is None:
            self._taa.keep_opaque(frame)
        if frame.features.indirect and (light := self._light) and light.translucent:
            light.translucent.bind(light.diffuse.result)

    def antialias(self, frame: Frame) -> None:
        if frame.features.indirect and (light := self._light) and self._programs:
            if self._taa is not None:
                self._taa.resolve(frame, self._programs, light.gbuffer)
            if light.translucent and frame.camera.stack:
                light.opaque.bind(light.diffuse.result)

    def _advance(
        self, frame: Frame, scene: TracedScene, programs: Programs, changing: bool
    ) -> _Light:
        """Add a frame's paths and rays to those gathered, unless a still picture has enough."""
        layout = Layout.within(frame.camera.size, self._budget.pixels, self._budget.paths)
        if (light := self._light) is None or light.layout != layout:
            light, changing = _Light(frame.device, layout), True
        if changing:
            self._changed_at = light.diffuse.batches
            light.draw_gbuffers(frame)
        self._describe(frame, scene, layout, changing)
        if light.diffuse.batches - self._changed_at < self._batches_to_settle(layout):
            programs.begin(scene.parts.images.texture(programs))
            light.diffuse.gather(programs, changing)
            frame.settled = False
            light.diffuse.denoise(programs)
            light.cast_rays(programs, range(light.diffuse.batches, light.diffuse.batches + 1))
        return light

    def _settle(self, frame: Frame, scene: TracedScene, programs: Programs) -> _Light:
        """Gather it all afresh, so that the picture does not depend on earlier frames."""
        paths, (least, most) = self._budget.settled_paths, SETTLED_RAYS_PER_PIXEL
        layout = Layout.within(frame.camera.size, SETTLED_PIXELS, paths // most)
        light = _Light(frame.device, layout)
        light.draw_gbuffers(frame)
        self._describe(frame, scene, layout, changing=False)
        programs.begin(scene.parts.images.texture(programs))
        for _ in range(self._batches_to_settle(layout)):
            light.diffuse.gather(programs, changing=False)
            frame.device.finish()  # A driver may give up on a long queue of work.
        light.diffuse.denoise(programs)
        light.cast_rays(programs, range(min(max(paths // math.prod(layout.size), least), most)))
        return light

    def _batches_to_settle(self, layout: Layout) -> int:
        affordable = self._budget.settled_paths // math.prod(layout.cells)
        return min(affordable, SETTLED_PATHS_PER_PIXEL * layout.stride**2)

    def _describe(self, frame: Frame, scene: TracedScene, layout: Layout, changing: bool) -> None:
        """Fill the block `fl_Indirect` of glsl/camera.glsl."""
        views, origin = (frame.camera, frame.previous_camera), frame.draw_context.origin
        # Objects' last places are those of the game's last frame, which a view may show twice.
        stepped = frame.world.runtime.frame != self._game_frame
        self._game_frame = frame.world.runtime.frame
        numbers = *layout.size, layout.stride, scene.parts.layer_mask(frame.layers), *scene.texels
        self._tracer.block.replace(
            b"".join(clip_matrices(view, origin) for view in views)
            + lens(frame.camera, layout.size[1])
            + struct.pack("9if8x", *numbers, changing, changing and stepped)
        )
