"""The framebuffers of one view, made on first use and dropped when its frames stop using them."""

from dataclasses import replace
from functools import lru_cache
from weakref import WeakValueDictionary

from footlight.assets.pipeline import MAX_TARGET_SIDE, Target
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture

# A view may be drawn at several sizes in turn, as for a window and a screenshot.
IDLE_FRAMES = 8
DISPLAY = Target()
LINEAR = Target(("RGBA16F",))


@lru_cache(256)
def _size(
    size: tuple[int, int], scale: tuple[float, float], view_size: tuple[int, int]
) -> tuple[int, int]:
    width, height = Target(size=size, scale=scale).sides(view_size)
    return min(width, MAX_TARGET_SIDE), min(height, MAX_TARGET_SIDE)


class RenderTargetPool:
    """Targets that are shared across views come from the pool `common`."""

    def __init__(self, device: GpuDevice, common: "RenderTargetPool | None" = None) -> None:
        self._device, self._common = device, common
        self._frame = 0
        self._buffers: dict[tuple[object, ...], tuple[Framebuffer, int]] = {}
        self._pools: WeakValueDictionary[object, GpuTexture] = WeakValueDictionary()
        self.used: dict[str, Framebuffer] = {}
        """Those of the last frame, by `pipeline/target`."""
        self.max_samples = 0
        """The multisampling limit of the view's camera."""
        self.created: set[Framebuffer] = set()
        """Those that were made for this frame."""

    def begin_frame(self, max_samples: int) -> None:
        self.max_samples = max_samples
        self._frame += 1
        self.used, self.created = {}, set()
        if not self._frame % IDLE_FRAMES:
            recent = self._frame - IDLE_FRAMES
            self._buffers = {key: kept for key, kept in self._buffers.items() if kept[1] >= recent}

    def shared(self, name: str) -> Framebuffer | None:
        """Return the shared target of that name, if this frame has used it."""
        found = self.used.get(f"shared/{name}")
        return found or (self._common.shared(name) if self._common else None)

    def get(self, owner: str, name: str, target: Target, view_size: tuple[int, int]) -> Framebuffer:
        """Return a target's buffers. Making them leaves them bound."""
        if target.samples > self.max_samples:
            target = replace(target, samples=self.max_samples)
        if target.shared:
            # Its first user in a frame decides its format and size.
            owner = "shared"
            if (known := self.shared(name)) is not None:
                return known
            if target.across_views and all(target.size) and (common := self._common):
                buffers = self.used[f"{owner}/{name}"] = common.get(owner, name, target, view_size)
                self.created |= common.created & {buffers}
                return buffers
        size = _size(target.size, target.scale, view_size)
        key = owner, name, target.colors, target.depth, target.samples, target.depth_pool, size
        if key in self._buffers:
            buffers = self._buffers[key][0]
        else:
            self._drop_old_sizes(key)
            depth = self._pools.get((target.depth_pool, size), target.depth)
            buffers = Framebuffer(self._device, size, target.colors, depth, target.samples)
            if target.depth_pool and buffers.depth is not None:
                self._pools[target.depth_pool, size] = buffers.depth
            self.created.add(buffers)
        self._buffers[key] = buffers, self._frame
        self.used[f"{owner}/{name}"] = buffers
        return buffers

    def _drop_old_sizes(self, key: tuple[object, ...]) -> None:
        """Keep a target at only one other size, or a window that is dragged would leave many."""
        others = [other for other in self._buffers if other[:-1] == key[:-1]]
        for other in sorted(others, key=lambda other: self._buffers[other][1])[:-1]:
            del self._buffers[other]
