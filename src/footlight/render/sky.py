"""Loads a scene's panorama, and draws the sky."""

from functools import partial

import numpy as np

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import Image
from footlight.core.matrices import perspective
from footlight.core.render_state import CLAMPED, RenderState, Sampler
from footlight.gpu.textures import GpuTexture
from footlight.render.fullscreen import FullscreenPass
from footlight.render.panorama import PanoramaLight, Pixels, prefilter
from footlight.render.passes import PassCache
from footlight.render.sources import UNITS
from footlight.render.streaming import STEP_BYTES, NotReady, Steps
from footlight.scene.components import Environment
from footlight.scene.view import View

PANORAMA_SAMPLER = Sampler(wrap=("repeat", "clamp", "clamp"))
SKYBOX_STATE = RenderState(depth_write=False, cull="none")


class SkyRenderer:
    def __init__(self, passes: PassCache, fullscreen: FullscreenPass) -> None:
        self._passes, self._fullscreen = passes, fullscreen
        self._source: str | Image | None = None
        self._handle: CacheHandle[Image | None] | None = None
        self._image: Image | None = None
        self._wait: NotReady | None = None
        self.panorama: GpuTexture | None = None
        self.light: PanoramaLight | None = None
        """The panorama's."""

    def update(self, environment: Environment) -> None:
        """Load and prefilter the panorama if it changed.

        While streaming, the old sky stays until the new one is ready.
        """
        if environment.sky is None and self._source is None and self._wait is None:
            return
        try:
            if self._wait is None or self._wait.done() or not self._passes.streaming.enabled:
                with self._passes.streaming.deferred():
                    self._change(environment)
                self._wait = None
        except NotReady as wait:
            self._wait = wait

    def _change(self, environment: Environment) -> None:
        source = environment.sky
        if source != self._source:
            self._passes.streaming.prefetch(Image, [source])
            self._source, library = source, self._passes.library
            named = isinstance(source, str)
            self._handle = library.handle(Image, str(source), environment.where) if named else None
        image = self._handle.value if self._handle else source
        if image is self._image or isinstance(image, str):
            return
        if image is None:
            self.panorama = self.light = None
        else:
            from_file = self._handle is not None
            panorama = self._passes.textures.upload(image, srgb=True, from_file=from_file)
            lighting = prefiltered(self._passes, image, from_file=from_file)
            self.panorama, (atlas, self.light) = panorama, lighting
            atlas.keep_bound(UNITS["fl_sky"], CLAMPED)
        self._image = image

    def draw(self, view: View, linear: bool) -> None:
        lens = view.projection
        if view.camera.size is not None:  # Parallel rays would all meet the sky at one point.
            lens = perspective(view.camera.fov, view.size[0] / view.size[1], 1.0, 2.0)
            lens[1] *= np.sign(view.projection[1, 1])
        (across, _, right, _), (_, up, above, _) = lens[:2].tolist()
        # From a point of the screen to its ray. A mirror's frustum is off its axis.
        rays = [1 / across, 0, 0, right / across], [0, 1 / up, 0, above / up], [0, 0, 0, -1]
        to_world = np.array([*rays, [0, 0, 0, 1]], float)
        to_world[:3] = view.matrix[:3, :3].T.dot(to_world[:3])
        self._fullscreen.draw(
            "skybox",
            self.panorama,
            sampler=PANORAMA_SAMPLER,
            state=SKYBOX_STATE,
            panorama=self.panorama is not None,
            to_world=to_world,
            linear=linear,
        )


def prefiltered(
    passes: PassCache, image: Image, *, from_file: bool
) -> tuple[GpuTexture, PanoramaLight]:
    """Return a panorama's atlas and light. One `from_file` may take several frames."""

    def allocate(pixels: Pixels) -> GpuTexture:
        return GpuTexture(passes.device, "2d", (pixels.shape[1], len(pixels), 1), "RGBA16F")

    def steps() -> Steps[tuple[GpuTexture, PanoramaLight]]:
        pixels, light = yield partial(prefilter, image)
        atlas, count = allocate(pixels), max(STEP_BYTES // pixels[0].nbytes, 1)
        for top in range(0, len(pixels), count):
            yield None
            atlas.write(0, 0, top, pixels[top : top + count])
        return atlas, light

    if made := passes.streaming.upload((image, "prefiltered"), steps if from_file else None):
        return made
    pixels, light = prefilter(image)
    (atlas := allocate(pixels)).write(0, 0, 0, pixels)
    return atlas, light
