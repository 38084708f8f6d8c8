"""A world's lights as arrays, a slot each. Python runs only for a light whose component changed."""

import math
import struct
from bisect import bisect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import place_lights
from footlight.core.vectors import Color, Vec3
from footlight.scene.components import LightComponent
from footlight.scene.world import ROOT, World

TYPES = {"directional": 1, "point": 2, "spot": 3}
"""A slot that is hidden or empty has the type 0."""
FALLOFFS = {"smooth": 0, "linear": 1, "polynomial": 2}
RECORD = struct.Struct("=4f 3fi 2f2i 3fi 3ff 3fi")
"""`Light` of native/lights.h, which glsl/lights.glsl reads as six texels."""
FIELDS = np.dtype(
    {
        "names": ["position", "range", "direction", "type", "cone", "shadow_maps", "shading"],
        "formats": ["3f4", "f4", "3f4", "i4", "2f4", "2i4", "12i4"],
    }
)
NO_SHADOW_MAPS, NO_SHADOWS = (0, 0), (-1, 0)
"""In place of a light's first shadow map and count. `realistic` traces the shadows of the first."""
MAX_FLOAT = 3e38
_linear = lru_cache(maxsize=256)(Color.linear)
_IDENTITY = np.eye(4)[:3].ravel()


@dataclass(frozen=True, slots=True)
class LightInstance:
    row: int
    """ROOT for the stand-in sun."""
    component: LightComponent
    position: Vec3
    direction: Vec3
    """The direction in which the light travels."""

    @property
    def is_lamp(self) -> bool:
        return self.component.type != "directional"


_DAYLIGHT = Vec3(0.56, -0.7, -0.44).normalized()
DEFAULT_SUN = LightInstance(
    ROOT, LightComponent("directional", Color(1.0, 0.96, 0.89), 0.95, _DAYLIGHT), Vec3(), _DAYLIGHT
)


class LightTable:
    """Slots are in the order in which the lights were added, which fixed-function passes count by.

    A removed light leaves its slot empty, until half are and the rest close up.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.stand_in: LightComponent | None = None
        """A sun that is no entity: a panorama's, or that of a scene that has no light."""
        self._tinted: tuple[int, Vec3] | None = None
        self._components = world.table(LightComponent)
        self._origin = Vec3()
        self.records = np.zeros(0, FIELDS)
        """What the GPU holds: each light placed, relative to the origin."""
        self.casts_shadows = np.zeros(0, np.bool_)
        self._local, self._keys = np.zeros(0, FIELDS), np.zeros(0, np.uint64)
        self._matrices, self._shown = np.zeros((0, 12)), np.zeros(0)
        self._rows = list(self._components.rows)
        self._slots = {row: slot for slot, row in enumerate(self._rows)}
        self._dirty = set(self._slots.values())
        self._packed: dict[int, LightComponent] = {}
        """By row. A command may remove a light in mid-frame, and its view still has it."""
        self._instances: dict[int, LightInstance] = {}
        self._shadow_maps: Mapping[int, tuple[int, int]] = {}
        self._components.changed.add(self._changed, self)

    def close(self) -> None:
        self._components.changed.remove(self)

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def positions(self) -> NDArray[np.float64]:
        """Each slot's, in the world."""
        return self._matrices[:, 3::4]

    def light(self, slot: int) -> LightInstance:
        """Return a light as `update` last placed it, in the world."""
        if (light := self._instances.get(slot)) is None:
            position = Vec3(*self.positions[slot].tolist())
            direction = Vec3(*self.records["direction"][slot].tolist())
            row = self._rows[slot]
            light = LightInstance(row, self._packed[row], position, direction)
            self._instances[slot] = light
        return light

    def update(self, origin: Vec3, max_slots: int) -> tuple[list[tuple[int, int]], bool]:
        """Bring `records` up to date. Return the ranges that changed, and whether bounds did."""
        if rearranged := len(self._rows) > len(self.records):
            self._rearrange(slice(None))
        if self._dirty:
            self._pack_dirty()
        if len(self) < len(self._rows) > min(2 * len(self) + 16, max_slots):
            self._close_up()
            rearranged = True
        store = self.world.store
        store.read("matrix", self._keys, self._matrices)
        store.read("shown", self._keys, self._shown)
        if self.stand_in is not None:
            slot = self._slots[ROOT]
            self._matrices[slot], self._shown[slot] = _IDENTITY, 1
        ranges, moved = place_lights(self.records, self._local, self._matrices, self._shown, origin)
        if ranges or rearranged or origin != self._origin:
            self._origin, self._instances = origin, {}
        return ([(0, len(self.records))], True) if rearranged else (ranges, moved)

    def set_stand_in(self, sun: LightComponent | None) -> bool:
        """Add, change or remove the stand-in sun at the next `update`. Return whether it is new."""
        if sun is self.stand_in or sun == self.stand_in:
            return False
        if sun is None or self.stand_in is None:
            self._dirty.update(self._slots.values())
        self.stand_in = sun
        self._mark(ROOT, sun is not None)
        return True

    def set_tint(self, tinted: tuple[int, Vec3] | None) -> bool:
        """From the next `update`, multiply the linear colour of one row's light, or of none.

        Return whether that is a change.
        """
        if tinted == self._tinted:
            return False
        rows = [each[0] for each in (tinted, self._tinted) if each]
        self._dirty.update(self._slots[row] for row in rows if row in self._slots)
        self._tinted = tinted
        return True

    def set_shadow_maps(self, maps: Mapping[int, tuple[int, int]]) -> set[int]:
        """Give slots their first shadow map and count, and others none. Return those changed."""
        changed = {slot for slot, _ in maps.items() ^ self._shadow_maps.items()}
        self._shadow_maps = maps
        for slot in changed:
            for column in (self._local, self.records):
                column["shadow_maps"][slot] = maps.get(slot) or self._without_maps(slot)
        return changed

    def _without_maps(self, slot: int) -> tuple[int, int]:
        light = self._components.rows.get(self._rows[slot])
        return NO_SHADOWS if light is not None and light.shadows is False else NO_SHADOW_MAPS

    def _close_up(self) -> None:
        self.set_shadow_maps({})
        kept, self._rows = list(self._slots.values()), list(self._slots)
        self._slots = {row: slot for slot, row in enumerate(self._rows)}
        self._rearrange(kept)

    def _rearrange(self, kept: slice | list[int]) -> None:
        """Move these slots to the front of new arrays, which have room to grow."""
        size = len(self._rows) * 5 // 4
        self._local, self._keys = _padded(self._local[kept], size), _padded(self._keys[kept], size)
        self.casts_shadows = _padded(self.casts_shadows[kept], size)
        self.records = np.zeros(size, FIELDS)
        self._matrices, self._shown = np.zeros((size, 12)), np.zeros(size)

    def _changed(self, row: int) -> None:
        present = row in self._components.rows
        if present and row in self._slots:
            self._dirty.add(self._slots[row])
        else:
            self._mark(row, present)

    def _mark(self, row: int, present: bool) -> None:
        if present and row not in self._slots:
            self._slots[row] = len(self._rows)
            self._rows.append(row)
        self._dirty.add(self._slots[row] if present else self._slots.pop(row))

    def _pack_dirty(self) -> None:
        local, key, sun = self._local.view(np.uint8).data, self.world.store.key, self.stand_in
        for slot in self._dirty:
            row = self._rows[slot]
            live = self._slots.get(row) == slot
            # The store reads the key 0 as a destroyed entity, which is not shown.
            self._keys[slot] = key(row) if live and row != ROOT else 0
            if live:
                light = sun if row == ROOT and sun else self._components.rows[row]
                # A sun of intensity 0 leaves the shadow maps to the stand-in.
                dark = sun is not None and light.type == "directional" and not light.intensity
                self.casts_shadows[slot] = light.casts_shadows and not dark
                if self._tinted is not None and self._tinted[0] == row:
                    color = Vec3(*light.color.linear()[:3]) * self._tinted[1]
                    light = replace(light, color=Color.from_linear(*color))
                self._packed[row] = light
                _pack(local, slot, light, self._shadow_maps.get(slot) or self._without_maps(slot))
            elif row not in self._slots:
                self._packed.pop(row, None)
        self._dirty, self._instances = set(), {}


@dataclass(slots=True)
class LightList:
    """Some of a table's lights, directional ones first. Each is made only when it is asked for."""

    table: LightTable
    slots: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, index: int) -> LightInstance:
        return self.table.light(int(self.slots[index]))

    def __iter__(self) -> Iterator[LightInstance]:
        return map(self.table.light, self.slots.tolist())

    @property
    def directional_count(self) -> int:
        types = self.table.records["type"]
        return bisect(self.slots, False, key=lambda slot: types[slot] != TYPES["directional"])

    def part(self, start: int, stop: int | None = None) -> "LightList":
        return LightList(self.table, self.slots[start:stop])

    def of_type(self, light_type: str) -> "LightList":
        types = self.table.records["type"][self.slots]
        return LightList(self.table, self.slots[types == TYPES[light_type]])

    def casting_shadows(self) -> "LightList":
        return LightList(self.table, self.slots.compress(self.table.casts_shadows.take(self.slots)))

    def shining(self) -> "LightList":
        """Return those that give any light."""
        colors = self.table.records["shading"][self.slots, 4:7]
        return self if colors.all() else LightList(self.table, self.slots[colors.any(axis=1)])

    def importance(self, eye: Vec3) -> NDArray[np.float64]:
        """Return how much light each lamp gives, over its squared distance from an eye."""
        records = self.table.records[self.slots]
        shading, reach = records["shading"], records["range"].astype(float).clip(max=1e9)
        values = shading.view(np.float32)
        a, b, c = values[:, :3].astype(float).T
        polynomial = 1 / np.maximum(a + b * reach / 2 + c * reach**2 / 4, 1e-6)
        half_way = np.where(shading[:, 3] == FALLOFFS["polynomial"], polynomial, 0.5)
        squares = ((self.table.positions[self.slots] - np.array(eye)) ** 2).sum(axis=1)
        power = values[:, 4:7].sum(axis=1, dtype=float) * half_way * reach**2
        return np.asarray(power / np.maximum(squares, 1e-6), float)

    def reaching(self, centre: Vec3, radius: float) -> "LightList":
        """Return the directional lights, then the lamps that reach a sphere, nearest first."""
        suns, lamps = np.split(self.slots, [self.directional_count])
        offsets = self.table.positions[lamps] - np.array(centre)
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        reach = np.flatnonzero(distances - radius <= self.table.records["range"][lamps])
        nearest = lamps[reach[np.argsort(distances[reach], kind="stable")]]
        return LightList(self.table, np.concatenate([suns, nearest]))


def _padded(column: NDArray[Any], size: int) -> NDArray[Any]:
    padded = np.zeros((size, *column.shape[1:]), column.dtype)
    padded[: len(column)] = column
    return padded


def _pack(table: memoryview, slot: int, light: LightComponent, maps: tuple[int, int]) -> None:
    """Write a light as it is in its entity's own axes."""
    cone = 0.0, 1.0
    if light.type == "spot":
        inner, outer = (math.cos(math.radians(a)) for a in (light.inner_angle, light.outer_angle))
        scale = 1 / max(inner - outer, 1e-4)
        cone = scale, -outer * scale
    if light.falloff_terms:
        a, b, c = (*light.falloff_terms, 0.0, 0.0)[:3]
    else:
        a, b, c = light.range if light.falloff == "linear" else 1.0, 0.0, 0.0
    x, y, z = light.direction.normalized()
    red, green, blue, _ = light.color
    linear, intensity = _linear(light.color), light.intensity
    values = (
        0.0, 0.0, 0.0, MAX_FLOAT if light.type == "directional" else light.range,
        x, y, z, TYPES[light.type],
        cone[0], cone[1], maps[0], maps[1],
        a, b, c, FALLOFFS[light.falloff],
        linear[0] * intensity, linear[1] * intensity, linear[2] * intensity, light.zone,
        red * intensity, green * intensity, blue * intensity,
        light.bake_channel if light.baked else -1,
    )  # fmt: skip
    try:
        RECORD.pack_into(table, slot * RECORD.size, *values)
    except OverflowError:
        clamped = (min(max(value, -MAX_FLOAT), MAX_FLOAT) for value in values)
        RECORD.pack_into(table, slot * RECORD.size, *clamped)
