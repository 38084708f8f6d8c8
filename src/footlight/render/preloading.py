"""Puts on the GPU what is not drawn yet: meshes, textures and programs."""

from collections.abc import Sequence

from footlight.assets.image import Image
from footlight.core._native import Store
from footlight.gpu.textures import GpuTexture
from footlight.render.draw_planner import DrawPlanner
from footlight.render.geometry import GeometryRenderer
from footlight.render.selection import FrameFeatures, PassSelection
from footlight.render.shadows import CASTERS
from footlight.render.sky import prefiltered
from footlight.render.sources import MAX_FEW_LIGHTS
from footlight.render.streaming import NotReady
from footlight.scene.components import Environment, LightComponent
from footlight.scene.renderables import RenderableCache


def likely_features(environment: Environment, lights: Sequence[LightComponent]) -> FrameFeatures:
    """Return the features that a scene's first frame will probably have."""
    lamps = any(light.shadows and light.type != "directional" for light in lights)
    suns = any(light.shadows is not False and light.type == "directional" for light in lights)
    return FrameFeatures(
        shadows=lamps or suns or not lights,
        lamp_shadows=lamps,
        panorama=environment.sky is not None,
        fog=environment.fog is not None,
        clear_background=environment.has_clear_background,
        few_lights=len(lights) <= MAX_FEW_LIGHTS,
    )


class GpuPreload:
    """Prepares for the passes of the last frame, with `features` if given, and holds the results.

    Each of `images` comes with whether it is decoded from sRGB, as only a sky is.
    """

    def __init__(
        self,
        geometry: GeometryRenderer,
        store: Store,
        renderables: RenderableCache,
        images: Sequence[tuple[Image, bool]],
        features: FrameFeatures | None,
    ) -> None:
        self.progress = 0.0
        self._passes = geometry.passes
        self._planner = DrawPlanner(store, renderables, geometry.passes, geometry.meshes)
        self._textures: dict[tuple[Image, bool], GpuTexture | NotReady | None] = dict.fromkeys(
            images
        )
        self._skies: dict[Image, NotReady | None] = {image: None for image, srgb in images if srgb}
        """Each with what holds its prefiltered copy."""
        drawn = [plan.selection._replace(layers=None) for plan in geometry.planner.in_use]
        if features is not None:
            drawn = [_with_features(selection, features) for selection in drawn]
            drawn += [CASTERS] * features.shadows
        self._selections = list(dict.fromkeys(drawn))

    def update(self) -> None:
        """Go on, in what is left of the frame's budget."""
        if self.progress == 1:
            return
        left = self._planner.prepare(self._selections)
        with self._passes.streaming.deferred():
            for (image, srgb), made in self._textures.items():
                if not isinstance(made, GpuTexture):
                    try:
                        made = self._passes.textures.upload(
                            image, srgb=srgb, opacity=not srgb, from_file=True
                        )
                    except NotReady as wait:
                        made, left = wait, left + 1
                    self._textures[image, srgb] = made
            for sky in self._skies if self._passes.streaming.deferring else ():
                try:
                    prefiltered(self._passes, sky, spread=True)
                except NotReady as wait:
                    self._skies[sky], left = wait, left + 1
        total = len(self._planner.renderables.by_id) + len(self._textures) + len(self._skies)
        self.progress = 0.99 * (1 - left / total) if left else 1.0


def _with_features(selection: PassSelection, features: FrameFeatures) -> PassSelection:
    if selection.casters:
        return selection
    return selection._replace(features=features._replace(linear=selection.features.linear))
