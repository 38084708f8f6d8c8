"""The sky as a backdrop, and a panorama blurred for each roughness as a light."""

import numpy as np

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import Image
from footlight.core.matrices import perspective
from footlight.core.state import RenderState, Sampler
from footlight.gpu.textures import GpuTexture, Layers
from footlight.render.passes import Passes
from footlight.render.screen import Screen
from footlight.render.sources import SKY_LAYERS, UNITS
from footlight.scene.components import Environment
from footlight.scene.view import View

AROUND = Sampler(wrap=("repeat", "clamp", "clamp"))
BEHIND = RenderState(depth_write=False, cull="none")
BLURRED_SIZE = (256, 128, SKY_LAYERS)


class Sky:
    def __init__(self, passes: Passes, screen: Screen) -> None:
        self._passes, self._screen = passes, screen
        self._source: str | Image | None = None
        self._handle: CacheHandle[Image | None] | None = None
        self._image: Image | None = None
        self._layers: Layers | None = None
        self.panorama: GpuTexture | None = None

    def update(self, environment: Environment) -> None:
        """Take up the environment's panorama. It may leave another framebuffer bound."""
        source = environment.sky
        if source != self._source:
            self._source, library = source, self._passes.library
            named = isinstance(source, str)
            self._handle = library.handle(Image, str(source), environment.where) if named else None
        image = self._handle.value if self._handle else source
        if image is self._image or isinstance(image, str):
            return
        self._image, self.panorama = image, None
        if image is not None:
            self.panorama = self._passes.textures.upload(image, srgb=True)
            self._layers = self._layers or Layers(self._passes.device, BLURRED_SIZE, "RGBA16F")
            for layer in range(SKY_LAYERS):
                self._layers.begin(layer)
                roughness = layer / (SKY_LAYERS - 1)
                self._screen.draw(
                    "prefilter", self.panorama, sampler=AROUND, panorama=True, roughness=roughness
                )
            self._layers.texture.serve(UNITS["fl_sky"], AROUND)

    def draw(self, view: View, linear: bool) -> None:
        turn = np.eye(4)
        turn[:3, :3] = view.matrix[:3, :3].T
        lens = perspective(view.camera.fov, view.size[0] / view.size[1], 1.0, 2.0)
        lens[1] *= np.sign(view.projection[1, 1])
        self._screen.draw(
            "backdrop",
            self.panorama,
            sampler=AROUND,
            state=BEHIND,
            panorama=self.panorama is not None,
            to_world=turn @ np.linalg.inv(lens),
            linear=linear,
        )
