"""Loads a scene's panorama, and draws the sky."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


class Prefiltered(NamedTuple):
    source: NDArray[Any]
    """The image's pixels, which `Image.update` may have replaced since."""
    atlas: GpuTexture
    light: PanoramaLight


class SkyRenderer:
    def __init__(self, passes: PassCache, fullscreen: FullscreenPass) -> None:
        self._passes, self._fullscreen = passes, fullscreen
        self._source: str | Image | None = None
        self._handle: CacheHandle[Image | None] | None = None
        self._image: Image | None = None
        self._pixels: NDArray[Any] | None = None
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
        if image is None or isinstance(image, str):
            self._image = self._pixels = self.panorama = self.light = None
        elif image is not self._image or image.pixels is not self._pixels:
            from_file = self._handle is not None
            panorama = self._passes.textures.upload(image, srgb=True, from_file=from_file)
            made = prefiltered(self._passes, image, spread=from_file or image is self._image)
            made.atlas.keep_bound(UNITS["fl_sky"], CLAMPED)
            self._image, self._pixels = image, made.source
            self.panorama, self.light = panorama, made.light

    def draw(self, view: View, linear: bool, stars: bool) -> None:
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
            defines=("PANORAMA",) if self.panorama is not None else ("STARS",) * stars,
            to_world=to_world,
            linear=linear,
        )


def prefiltered(passes: PassCache, image: Image, *, spread: bool) -> Prefiltered:
    """Return what a panorama lights a scene with. While streaming, it may `spread` over frames."""
    source = image.pixels

    def allocate(pixels: Pixels) -> GpuTexture:
        return GpuTexture(passes.device, "2d", (pixels.shape[1], len(pixels), 1), "RGBA16F")

    def steps() -> Steps[Prefiltered]:
        pixels, light = yield partial(prefilter, Image(source))
        atlas, count = allocate(pixels), max(STEP_BYTES // pixels[0].nbytes, 1)
        for top in range(0, len(pixels), count):
            yield None
            atlas.write(0, 0, top, pixels[top : top + count])
        return Prefiltered(source, atlas, light)

    if made := passes.streaming.upload((image, Prefiltered), steps if spread else None):
        return made
    pixels, light = prefilter(image)
    (atlas := allocate(pixels)).write(0, 0, 0, pixels)
    return Prefiltered(source, atlas, light)
