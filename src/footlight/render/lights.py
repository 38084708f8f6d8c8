"""The lights, ambient light and fog of a view, and the buffers that generated programs read."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from footlight.assets.material import PassFog
from footlight.core._native import build_clusters, cull_lights
from footlight.core.diagnostics import NOWHERE, Diagnostic, Diagnostics
from footlight.core.vectors import Color, Vec3
from footlight.gpu.buffers import Heap, UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.gl import RGBA32I
from footlight.render.light_table import TYPES, LightInstance, LightList, LightTable
from footlight.render.panorama import PanoramaLight
from footlight.render.sky_light import SkyLight, sky_light, stand_in_sun
from footlight.render.sources import (
    BLOCKS,
    GRID_BYTES,
    LIGHT_TEXELS,
    MAX_FEW_LIGHTS,
    TEXEL_BYTES,
    UNITS,
)
from footlight.scene.components import LightComponent
from footlight.scene.standing_faults import StandingFaults
from footlight.scene.view import View
from footlight.scene.world import ROOT, World


@dataclass(slots=True)
class ViewLighting:
    """It holds until the next view's lights are gathered."""

    lights: LightList
    """Those that reach into the view: directional ones first, each kind in the order added."""
    shown: LightList
    """All that are not hidden, in the same order."""
    sky: SkyLight

    @property
    def few(self) -> bool:
        """Whether programs can do without clusters. Hidden lights count, so it seldom changes."""
        return len(self.shown.table) <= MAX_FEW_LIGHTS

    @property
    def ambient(self) -> Color:
        """The ambient light as one sRGB colour, approximated when it comes from the sky."""
        return self.sky.ambient

    @property
    def fog(self) -> PassFog:
        return self.sky.fog


class LightBuffers:
    """The lights on the GPU. One buffer texture has their table, their clusters and their list.

    Clusters are in world space, so views share them, and they last until a lamp moves.
    """

    def __init__(
        self, device: GpuDevice, report: Diagnostics, panorama: Callable[[], PanoramaLight | None]
    ) -> None:
        self._device, self._panorama = device, panorama
        self._heap = Heap(device, TEXEL_BYTES)
        self._heap.bind_buffer_texture(UNITS["fl_lights"], RGBA32I)
        self._environment_block = UniformBuffer(device, *BLOCKS["fl_Environment"])
        self._lights_block = UniformBuffer(device, *BLOCKS["fl_Lights"])
        self._table: LightTable | None = None
        self._table_texels = self._list_texels = (0, 0)
        self._shown = np.zeros(0, np.int32)
        self._sun: LightInstance | None = None
        """The first directional light that is an entity, or else the stand-in."""
        self._own_sun_shines = False
        self.sky_drawn = True
        """Whether the next view's pipeline draws the sky."""
        self._counts, self._grids, self._shadow_light = b"", b"", 0
        self._stand_in_inputs: object = None
        self._sky_inputs: object = None
        self.version = 0
        """Grows whenever a light or the environment changes."""
        self._sky_light: SkyLight
        self._faults = StandingFaults(report)

    def gather(self, world: World, view: View, origin: Vec3) -> ViewLighting:
        """Return a view's lights, and make them those that shaders read."""
        if self._table is None or self._table.world is not world:
            self.close()
            self._table = LightTable(world)
            self._stand_in_inputs = self._sky_inputs = None
        self._update_stand_in(table := self._table)
        shone = self._own_sun_shines
        self._update(table, origin)
        if shone != self._own_sun_shines and self._update_stand_in(table):
            self._update(table, origin)
        self._update_sky(table, origin)
        in_view = np.frombuffer(cull_lights(table.records, view.view_projection, origin), np.int32)
        if self._faults.by_key:
            in_view = in_view[in_view < self._max_lights]
        shown = LightList(table, self._shown)
        return ViewLighting(LightList(table, in_view), shown, self._sky_light)

    def set_shadow_maps(self, maps: Mapping[int, tuple[int, int]]) -> None:
        """Tell shaders each slot's first shadow map and count. `vertex` shading takes the first."""
        table = self._table
        assert table is not None, "no lights have been gathered"
        if changed := table.set_shadow_maps(maps):
            for slot in changed:
                self._heap.write(slot * LIGHT_TEXELS, table.records[slot : slot + 1])
            self._shadow_light = next(iter(maps), 0)
            self._upload_block(table)

    def close(self) -> None:
        if self._table is not None:
            self._table.close()
            self._table = None

    @property
    def _max_lights(self) -> int:
        """Each takes its record, and a quarter of a texel in the list."""
        return (self._device.max_buffer_texels - 1) * 4 // (4 * LIGHT_TEXELS + 1)

    def _update(self, table: LightTable, origin: Vec3) -> None:
        ranges, moved = table.update(origin, self._max_lights)
        if not ranges:
            return
        self.version += 1
        records = table.records[: self._max_lights]
        if moved:
            self._heap.ranges.free(*self._list_texels)
        if len(records) * LIGHT_TEXELS != self._table_texels[1]:
            self._heap.ranges.free(*self._table_texels)
            self._table_texels = self._heap.add(records)
        else:
            for start, stop in ranges:
                if start < len(records):
                    self._heap.write(start * LIGHT_TEXELS, records[start:stop])
        if moved:
            self._upload_lists(records)
            self._report_overflow(table)
        self._upload_block(table)
        shown = LightList(table, self._shown)
        suns = list(shown.part(0, shown.directional_count))
        own = [sun for sun in suns if sun.row != ROOT]
        self._sun = next(iter(own or suns), None)
        self._own_sun_shines = any(sun.component.intensity for sun in own)

    def _update_stand_in(self, table: LightTable) -> bool:
        """Give the table the stand-in sun that it now needs, and return whether that changed."""
        world = table.world
        has_lights = bool(world.table(LightComponent).rows)
        has_lights &= self._own_sun_shines or not world.render.preview_sun
        inputs = world.environment, self._panorama(), has_lights, self._own_sun_shines
        if inputs == self._stand_in_inputs:
            return False
        self._stand_in_inputs = inputs
        return table.set_stand_in(stand_in_sun(*inputs))

    def _update_sky(self, table: LightTable, origin: Vec3) -> None:
        """Have the sky follow the sun, and a low sun's light follow the sky."""
        environment, panorama = table.world.environment, self._panorama()
        if (environment, panorama, self.sky_drawn, self._sun) == self._sky_inputs:
            return
        sun = self._sun
        # The table's own copy is tinted already.
        light = table.world.table(LightComponent).rows.get(sun.row, sun.component) if sun else None
        direction = sun.direction if sun else Vec3()
        self._sky_light = sky = sky_light(environment, panorama, light, direction, self.sky_drawn)
        tint = sky.transmittance
        if table.set_tint((sun.row, tint) if sun and tint is not None else None):
            self._update(table, origin)
        self._environment_block.replace(sky.block)
        self.version += 1
        self._sky_inputs = environment, panorama, self.sky_drawn, self._sun

    def _upload_lists(self, records: NDArray[np.void]) -> None:
        types, directional = records["type"], TYPES["directional"]
        suns, lamps = np.flatnonzero(types == directional), np.flatnonzero(types > directional)
        self._shown = np.concatenate([suns, lamps], dtype=np.int32)
        shown = self._shown.tobytes() + bytes(-self._shown.nbytes % TEXEL_BYTES or TEXEL_BYTES)
        grids, lists = build_clusters(records) if len(self._shown) > MAX_FEW_LIGHTS else (b"", b"")
        texels = self._table_texels[1] + (len(lists) + len(shown)) // TEXEL_BYTES
        if texels > self._device.max_buffer_texels:  # Trying every lamp is slow, but right.
            grids = lists = b""
        self._list_texels = self._heap.add(np.frombuffer(lists + shown, np.int32))
        start, unclustered = 4 * self._list_texels[0], len(suns) if lists else len(self._shown)
        counts = len(self._shown), unclustered, start + len(lists) // 4, start
        self._counts, self._grids = struct.pack("=5i", *counts, len(grids) // GRID_BYTES), grids

    def _upload_block(self, table: LightTable) -> None:
        slots = [self._shadow_light, *self._shown[:MAX_FEW_LIGHTS].tolist()]
        lights = table.records.take(slots, mode="clip").tobytes()
        head = self._counts + struct.pack("=i8x", table.stand_in is not None and len(table) == 1)
        block = head + lights.ljust((1 + MAX_FEW_LIGHTS) * table.records.itemsize, b"\0")
        self._lights_block.replace((block + self._grids).ljust(BLOCKS["fl_Lights"][1], b"\0"))

    def _report_overflow(self, table: LightTable) -> None:
        fault = None
        if table.records["type"][self._max_lights :].any():
            message = (
                f"this driver has room for {self._max_lights:,} lights, "
                "and those added after them give no light"
            )
            fault = Diagnostic("error", NOWHERE, "limit", message, "use fewer lights")
        self._faults.set("overflow", fault)
