"""Shadow mapping: cascades for suns, and perspective maps for spot and point lights (lamps)."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import compress
from weakref import WeakKeyDictionary, ref

import numpy as np

from footlight.assets.material import SHADOW
from footlight.core.diagnostics import Diagnostic, Diagnostics
from footlight.core.vectors import Vec3
from footlight.gpu.buffers import UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.gl import floats
from footlight.gpu.textures import GpuTexture
from footlight.render.frame import Frame
from footlight.render.history import ViewHistory
from footlight.render.legacy.single_shadows import draw_single_maps
from footlight.render.light_table import LightInstance, LightList
from footlight.render.lights import LightBuffers
from footlight.render.selection import PassSelection
from footlight.render.shadow_budget import LampBudget
from footlight.render.shadow_cache import CachedMaps, ShadowCache
from footlight.render.shadow_views import (
    STEPS,
    Slice,
    cascade,
    lamp_bounds,
    lamp_map_count,
    lamp_views,
    slices,
)
from footlight.render.sources import BLOCKS, MAX_LAMP_MAPS, MAX_SUN_MAPS, UNITS
from footlight.scene.components import LightComponent

CASTERS = PassSelection(SHADOW, casters=True)
MAX_SUNS = 4
MAX_CASCADES = 8
FULL_SIZE_LAMP_MAPS = 24
"""More than this are made smaller, so that they take no more memory."""
BLOCK_BYTES = BLOCKS["Shadows"][1]
# From clip space to 0..1, with depth reversed: a lamp's is then small, where floats are precise.
_TO_MAP = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, -0.5, 0.5], [0, 0, 0, 1]])


@dataclass
class _ViewState:
    coarseness: int = 0
    """Of its slices; see `slices`."""
    budget: LampBudget = field(default_factory=LampBudget)


class ShadowRenderer:
    def __init__(self, device: GpuDevice, lights: LightBuffers, report: Diagnostics) -> None:
        self._device, self._lights, self._report = device, lights, report
        self._sun_side = side = 1024 if device.software else 2048

        def lamp_side(count: int) -> int:
            share = count / FULL_SIZE_LAMP_MAPS
            return side // 2 if share <= 1 else side * 3 // 8 if share <= 16 / 9 else side // 4

        self._suns = ShadowCache(device, UNITS["fl_sun_shadows"], lambda _: side, MAX_CASCADES + 2)
        self._lamps = ShadowCache(device, UNITS["fl_lamp_shadows"], lamp_side, FULL_SIZE_LAMP_MAPS)
        self.drawn: list[tuple[str, GpuTexture, int]] = []
        """The last view's maps, each as (kind, array texture, layer)."""
        self._block = UniformBuffer(device, *BLOCKS["Shadows"])
        self._states: WeakKeyDictionary[ViewHistory, _ViewState] = WeakKeyDictionary()
        self._frame: tuple[object, int] = None, 0
        """The planner of the world that was last drawn, and its frame."""
        self._version: object = None
        """Of the scene, as the current view draws its casters."""
        self._warnings: dict[str, tuple[int, Diagnostic]] = {}
        """By kind of light: the row that is warned of, and the warning."""

    def draw(self, frame: Frame) -> None:
        """Bring the maps of the frame's view up to date, and have its surfaces read them."""
        self.drawn, ctx = [], frame.draw_context
        casting = ctx.lighting.lights.casting_shadows()
        maps: dict[int, tuple[int, int]] = {}
        if self._warnings:
            self._retract_warnings(frame)
        if len(casting) and frame.draws_any(CASTERS):
            maps = self._draw_maps(frame, casting.shining())
            if frame.geometry.planner.shadow_readers:
                ctx.shadow_maps = draw_single_maps(frame, casting, self._sun_side)
            frame.bind_target(frame.target)
        lamps = bool(maps) and self.drawn[-1][0] == "lamp"
        frame.features = frame.features._replace(shadows=bool(maps), lamp_shadows=lamps)
        self._lights.set_shadow_maps(maps)

    def _draw_maps(self, frame: Frame, lights: LightList) -> dict[int, tuple[int, int]]:
        """Return each shadowed light's first record in the block and their count, by its slot."""
        planner, camera = frame.geometry.planner, frame.unjittered_camera
        if (now := (ref(planner), planner.frame)) != self._frame:
            for cache in self._suns, self._lamps:
                cache.begin_frame(forget=now[0] != self._frame[0])
            self._frame = now
        if (state := self._states.get(frame.history)) is None:
            state = self._states[frame.history] = _ViewState()
        casters = CASTERS._replace(layers=frame.caster_layers)
        self._version = frame.geometry.version(frame.draw_context, casters)
        suns, records = lights.directional_count, dict[int, list[bytes]]()
        if suns:
            records |= self._draw_suns(frame, lights.part(0, suns), state)
        if suns < len(lights):
            records |= self._draw_lamps(frame, lights.part(suns), state.budget)
        forward = Vec3() if camera.camera.size is None else camera.forward
        block = [floats(*camera.eye - frame.draw_context.origin, 0, *forward, 0)]
        maps = {}
        for slot, own in records.items():
            maps[slot] = len(block) - 1, len(own)
            block += own
        self._block.replace(b"".join(block).ljust(BLOCK_BYTES, b"\0"))
        return maps

    def _draw_suns(
        self, frame: Frame, suns: LightList, state: _ViewState
    ) -> dict[int, list[bytes]]:
        if len(suns) > MAX_SUNS:
            self._warn(suns[MAX_SUNS], f"only {MAX_SUNS} directional lights can cast shadows")
            suns = suns.part(0, MAX_SUNS)
        camera = frame.unjittered_camera
        used = _occupied_slices(frame, state, min(MAX_CASCADES, MAX_SUN_MAPS // len(suns)))
        right, up, back = [Vec3(x, y, z) for x, y, z, _ in camera.matrix.tolist()[:3]]
        centres = [camera.eye + right * x + up * y + back * z for _, _, (x, y, z), _ in used]
        wanted = [
            (slot, part, cascade(sun.direction, centre, part.radius))
            for slot, sun in zip(suns.slots.tolist(), suns, strict=True)
            for part, centre in zip(used, centres, strict=True)
        ]
        layers, cache = frame.caster_layers, self._suns
        cached = cache.get({(cube, layers): 1 for _, _, cube in wanted})
        records: dict[int, list[bytes]] = {}
        self._device.clamp_depth(True)
        for slot, part, cube in wanted:
            maps = cached[cube, layers]
            maps.views = maps.views or [cube.view(camera)]
            self._update(frame, "sun", cache, maps)
            tail = floats(cube.step * STEPS / cache.side, 1, part.blend_start, part.end)
            records.setdefault(slot, []).append(maps.records[0] + tail)
        self._device.clamp_depth(False)
        return records

    def _draw_lamps(
        self, frame: Frame, lamps: LightList, budget: LampBudget
    ) -> dict[int, list[bytes]]:
        camera, cache = frame.unjittered_camera, self._lamps
        strengths = budget.choose(lamps, camera.eye, frame.world.runtime.frame)
        if budget.left_out:
            reason = (
                f"the lamps in view need more than {MAX_LAMP_MAPS} shadow maps "
                "(a point light takes 6, and a spot 1), and the least important go without"
            )
            self._warn(budget.left_out[0], reason)
        lights = {slot: lamps.table.light(slot) for slot in strengths}
        keys = {slot: _lamp_key(light, frame.caster_layers) for slot, light in lights.items()}
        cached = cache.get({keys[slot]: lamp_map_count(light) for slot, light in lights.items()})
        records = {}
        for slot, light in lights.items():
            maps = cached[keys[slot]]
            if not maps.views:
                maps.views = lamp_views(light, camera, cache.side)
                maps.bounds = lamp_bounds(light, camera) if len(maps.views) > 1 else None
            self._update(frame, "lamp", cache, maps)
            texel = 2 / maps.views[0].projection.item(0) / cache.side
            tail = floats(texel, strengths[slot], 0, 0)
            records[slot] = [record + tail for record in maps.records]
        return records

    def _update(self, frame: Frame, kind: str, cache: ShadowCache, maps: CachedMaps) -> None:
        """Draw maps again if their casters have changed."""
        ctx, geometry, target = frame.draw_context, frame.geometry, cache.target
        if maps.digest is None or maps.version != self._version:
            casters = CASTERS._replace(layers=frame.caster_layers)
            digest = geometry.digest(ctx, casters, maps.bounds or maps.views[0], kind == "sun")
            if digest is None or digest != maps.digest:
                size, ctx.size = ctx.size, (cache.side, cache.side)  # Points are sized by it.
                for layer, view in zip(maps.layers, maps.views, strict=True):
                    target.begin(layer)
                    if maps.bounds is None:
                        geometry.draw_digested(ctx, view)
                    else:
                        geometry.draw(ctx, casters, view=view)
                ctx.size = size
            maps.digest, maps.version = digest, self._version
        if maps.origin != ctx.origin:
            maps.origin, maps.records = ctx.origin, []
            for layer, view in zip(maps.layers, maps.views, strict=True):
                matrix = _TO_MAP.dot(view.view_projection)
                matrix[:, 3] = matrix.dot((*ctx.origin, 1.0))
                maps.records.append(floats(*matrix.ravel("F").tolist(), layer, cache.side, 0, 0))
        self.drawn += [(kind, target.texture, layer) for layer in maps.layers]

    def _warn(self, light: LightInstance, reason: str) -> None:
        """Warn of one light of a kind at a time, or each step of the camera would find another."""
        kind = "lamp" if light.is_lamp else "sun"
        if kind not in self._warnings:
            message = f"this light's shadows are left out: {reason}"
            fix = "turn `shadows` off on some lights" + ", or shorten their `range`" * light.is_lamp
            warning = Diagnostic("warning", light.component.where, "limit", message, fix)
            self._warnings[kind] = light.row, warning
            self._report.add(warning)

    def _retract_warnings(self, frame: Frame) -> None:
        """Withdraw each warning whose light has changed, or whose scene now has room for all."""
        casting = frame.draw_context.lighting.shown.casting_shadows()
        suns, lights = casting.directional_count, frame.world.table(LightComponent).rows
        for kind, (row, warning) in list(self._warnings.items()):
            fits = suns <= MAX_SUNS if kind == "sun" else _lamps_fit(casting.part(suns))
            if fits or row not in lights or not lights[row].casts_shadows:
                self._report.retract([warning])
                del self._warnings[kind]


def _occupied_slices(frame: Frame, state: _ViewState, most: int) -> list[Slice]:
    """Return the slices that hold something in view, made longer if there are more than `most`."""

    def occupied(coarseness: int) -> list[Slice]:
        found = slices(frame.unjittered_camera, coarseness)
        flags = frame.geometry.occupied(frame.draw_context, found.ranges, frame.layers)
        return list(compress(found.each, flags))

    # Going back only with room to spare keeps it from flickering between two.
    while state.coarseness and len(occupied(state.coarseness - 1)) < most - 1:
        state.coarseness -= 1
    while len(used := occupied(state.coarseness)) > most:
        state.coarseness += 1
    return used


def _lamp_key(light: LightInstance, layers: tuple[str, ...]) -> Hashable:
    """Return what a lamp's views depend on. Its colour and intensity may flicker freely."""
    lamp = light.component
    cone = (light.direction, lamp.outer_angle) if lamp_map_count(light) == 1 else None
    return light.position, lamp.range, cone, layers


def _lamps_fit(lamps: LightList) -> bool:
    return len(lamps) <= MAX_LAMP_MAPS and sum(map(lamp_map_count, lamps)) <= MAX_LAMP_MAPS
