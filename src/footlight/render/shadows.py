"""Shadow mapping: cascades for the sun, and perspective maps for spot and point lights (lamps)."""

import math
from dataclasses import replace

import numpy as np

from footlight.assets.material import SHADOW
from footlight.assets.pipeline import Target
from footlight.core.render_state import Sampler
from footlight.gpu.buffers import UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.gl import floats
from footlight.gpu.textures import GpuTexture, LayeredTarget
from footlight.render.draw_context import ShadowMap
from footlight.render.frame import Frame
from footlight.render.light_table import LightInstance, LightList
from footlight.render.lights import LightBuffers
from footlight.render.selection import PassSelection
from footlight.render.shadow_views import (
    Receivers,
    ShadowView,
    cascades,
    find_receivers,
    lamp_map_count,
    lamp_views,
)
from footlight.render.sources import BLOCKS, MAX_CASCADES, MAX_SHADOW_MAPS, UNITS

CASTERS = PassSelection(SHADOW, state=(("depth_bias", (-2.0, -1.0)),), casters=True)
COMPARISON_SAMPLER = Sampler(wrap=("clamp", "clamp", "clamp"), mipmap=None, compare="less_equal")
TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
TO_MAP = np.vstack([TO_TEXTURE[:2], np.eye(4)[2:]])
MAX_SINGLE_MAPS = 4
MAX_LAMP_MAPS = MAX_SHADOW_MAPS - MAX_CASCADES
BLOCK_BYTES = BLOCKS["Shadows"][1]
MAP_BYTES = BLOCK_BYTES // MAX_SHADOW_MAPS


class ShadowRenderer:
    def __init__(self, device: GpuDevice, lights: LightBuffers) -> None:
        self._device, self._lights = device, lights
        self._sides = {
            "sun": 1024 if device.software else 2048,
            "lamp": 512 if device.software else 1024,
        }
        self._layers: dict[str, LayeredTarget] = {}
        self.drawn: list[tuple[str, GpuTexture, int]] = []
        """The last view's maps, each as (kind, array texture, layer)."""
        self._block = UniformBuffer(device, *BLOCKS["Shadows"])

    def draw(self, frame: Frame) -> None:
        """Draw the maps of the frame's view, and have its surfaces read them from now on."""
        self.drawn = []
        casting = frame.draw_context.lighting.lights.casting_shadows()
        box = frame.extent() if len(casting) and frame.draws_any(CASTERS) else None
        maps: dict[int, tuple[int, int]] = {}
        if box is not None:
            maps = self._draw_maps(frame, casting, find_receivers(frame.draw_context.camera, box))
            frame.bind_target(frame.target)
        lamps = bool(maps) and self.drawn[-1][0] == "lamp"
        frame.features = frame.features._replace(shadows=bool(maps), lamp_shadows=lamps)
        self._lights.set_shadow_maps(maps)

    def _draw_maps(
        self, frame: Frame, casting: LightList, receivers: Receivers
    ) -> dict[int, tuple[int, int]]:
        """Draw the maps; return each shadowed light's first map and count, by its slot."""
        ctx, table = frame.draw_context, casting.table
        camera, suns = ctx.camera, casting.directional_count
        maps: dict[int, tuple[int, int]] = {}
        sun_views: list[ShadowView] = []
        views: list[ShadowView] = []
        if suns:
            sun_views += cascades(casting[0], camera, receivers, self._sides["sun"], MAX_CASCADES)
            maps[int(casting.slots[0])] = 0, len(sun_views)
        if suns < len(casting):
            lamps, nearest = {}, casting.reaching(camera.eye, math.inf)
            for slot in nearest.slots[suns : suns + MAX_LAMP_MAPS].tolist():
                light = table.light(slot)
                if len(views) + (count := lamp_map_count(light)) <= MAX_LAMP_MAPS:
                    lamps[slot] = MAX_CASCADES + len(views), count
                    views += lamp_views(light, camera, self._sides["lamp"])
            maps.update(sorted(lamps.items()))
        fade_distance = receivers.far if receivers.cut_short else 1e30
        block = self._draw_layers(frame, "sun", sun_views, fade_distance)
        block = block.ljust(MAX_CASCADES * MAP_BYTES, b"\0")
        block += self._draw_layers(frame, "lamp", views, fade_distance)
        self._block.replace(block.ljust(BLOCK_BYTES, b"\0"))
        if frame.geometry.planner.shadow_readers:
            ctx.shadow_maps = {
                light.row: self._single_map(frame, light, number, receivers)
                for number, light in enumerate(casting.part(0, MAX_SINGLE_MAPS))
            }
        return maps

    def _draw_layers(
        self, frame: Frame, kind: str, views: list[ShadowView], fade_distance: float
    ) -> bytes:
        """Draw a map from each view, and return their part of the Shadows block."""
        layers, sun, packed = self._array(kind, len(views)), kind == "sun", b""
        if clamped := sun and bool(views):
            self._device.clamp_depth(True)
        for layer, (view, texel) in enumerate(views):
            layers.begin(layer)
            self.drawn.append((kind, layers.texture, layer))
            frame.draw(CASTERS, view=view, skip_near_plane=sun)
            matrix = TO_TEXTURE.dot(view.view_projection)
            if origin := frame.draw_context.origin:
                matrix[:, 3] = matrix.dot((*origin, 1.0))
            sizes = texel, 1 / self._sides[kind], fade_distance, 0
            packed += floats(*matrix.ravel("F").tolist(), *sizes)
        if clamped:
            self._device.clamp_depth(False)
        return packed

    def _single_map(
        self, frame: Frame, light: LightInstance, number: int, receivers: Receivers
    ) -> ShadowMap:
        """Draw a light's shadows into a single map, as users' programs expect."""
        camera, lamp, side = frame.camera, light.component, self._sides["sun"]
        if sun := lamp.type == "directional":
            [(view, _)] = cascades(light, camera, receivers, side, 1)
        else:
            if lamp_map_count(light) > 1:
                low, high = receivers.box
                toward = ((low + high) / 2 - light.position).normalized()
                light = replace(
                    light, direction=toward if lamp.type == "point" else light.direction
                )
                light = replace(light, component=replace(lamp, type="spot", outer_angle=60.0))
            [(view, _)] = lamp_views(light, camera, side)
        buffers = frame.pool.get("", f"shadow {number}", Target(()), (side, side))
        buffers.bind()
        buffers.clear((), (), 1.0, 0)
        self._device.clamp_depth(sun)
        frame.draw(CASTERS, view=view, skip_near_plane=sun)
        self._device.clamp_depth(False)
        ends = np.linalg.solve(view.projection, np.array([[0.0, 0], [0, 0], [-1, 1], [1, 1]]))
        assert buffers.depth is not None
        return ShadowMap(buffers.depth, TO_MAP @ view.view_projection, *(-ends[2] / ends[3]))

    def _array(self, kind: str, count: int) -> LayeredTarget:
        layers = self._layers.get(kind)
        side = self._sides[kind] if count else 1
        if layers is None or layers.texture.size[2] < count or layers.texture.size[0] < side:
            layers = self._layers[kind] = LayeredTarget(
                self._device, (side, side, max(count, 1)), "depth"
            )
            layers.texture.keep_bound(UNITS[f"fl_{kind}_shadows"], COMPARISON_SAMPLER)
        return layers
