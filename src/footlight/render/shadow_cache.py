"""The layers of an array of shadow maps, each kept until its light or its casters change."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from footlight.core.render_state import Sampler
from footlight.core.vectors import Vec3
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import LayeredTarget
from footlight.scene.view import View

_SAMPLER = Sampler(("clamp", "clamp", "clamp"), "nearest", "nearest", mipmap=None)


@dataclass(eq=False, slots=True)
class CachedMaps:
    """One cascade, or the one or six maps of a lamp."""

    layers: list[int]
    views: list[View] = field(default_factory=list)
    bounds: View | None = None
    """If there are several views: one whose volume holds them all."""
    digest: int | None = None
    """Of the casters that the layers show."""
    version: object = None
    """Of the scene, when that digest was taken."""
    records: list[bytes] = field(default_factory=list)
    """How each one's record in the Shadows block begins, for positions relative to `origin`."""
    origin: Vec3 | None = None


class ShadowCache:
    """Layers go to whichever maps are asked for, and are taken from the least recently used."""

    def __init__(
        self, device: GpuDevice, unit: int, side_for: Callable[[int], int], most_shared: int
    ) -> None:
        """`side_for` gives the side for a number of layers, and views share up to `most_shared`."""
        self._device, self._unit = device, unit
        self._side_for, self._most_shared = side_for, most_shared
        self._maps: dict[Hashable, CachedMaps] = {}
        self._in_frame: dict[Hashable, int] = {}
        self._allocate(0)

    def begin_frame(self, *, forget: bool) -> None:
        """With `forget`, which is for another world, give up all the layers."""
        self._in_frame = {}
        if forget and self._capacity:
            self._allocate(0)

    def get(self, counts: dict[Hashable, int]) -> dict[Hashable, CachedMaps]:
        """Return the maps of one view, given each one's key and count of layers."""
        # With room for all of a frame's views, they do not take each other's layers.
        self._in_frame |= counts
        needed = max(sum(counts.values()), min(sum(self._in_frame.values()), self._most_shared))
        if needed > self._capacity:
            self._allocate(needed)
        found = {key: self._maps.pop(key) for key in counts if key in self._maps}
        for key, count in counts.items():
            if key not in found:
                while len(self._free) < count:
                    self._free += self._maps.pop(next(iter(self._maps))).layers
                found[key] = CachedMaps([self._free.pop() for _ in range(count)])
        self._maps |= found
        return found

    def _allocate(self, count: int) -> None:
        self.side = self._side_for(count) if count else 1
        self.target = LayeredTarget(self._device, (self.side, self.side, max(count, 1)), "depth")
        self.target.texture.keep_bound(self._unit, _SAMPLER)
        self._capacity, self._free, self._maps = count, [*reversed(range(count))], {}
