"""The framebuffers of pipelines, made on first use and dropped when frames stop using them."""

from dataclasses import replace
from weakref import WeakValueDictionary

from footlight.assets.pipeline import MAX_TARGET_SIDE, Target
from footlight.gpu.device import Device
from footlight.gpu.textures import Framebuffer, GpuTexture

# Views of several sizes may take turns, as a viewport and its thumbnails do.
IDLE_FRAMES = 8


class Targets:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._frame = 0
        self._buffers: dict[object, tuple[Framebuffer, int]] = {}
        self._pools: WeakValueDictionary[object, GpuTexture] = WeakValueDictionary()
        self.used: dict[str, Framebuffer] = {}
        """Those of the last frame, by `pipeline/target`."""
        self.max_samples = 0
        """The frame's camera's."""
        self.made = False
        """Set whenever one is made."""

    def begin_frame(self, max_samples: int) -> None:
        self.max_samples = max_samples
        self._frame += 1
        self.used = {}
        if not self._frame % IDLE_FRAMES:
            recent = self._frame - IDLE_FRAMES
            self._buffers = {key: kept for key, kept in self._buffers.items() if kept[1] >= recent}

    def get(self, owner: str, name: str, target: Target, view_size: tuple[int, int]) -> Framebuffer:
        """Return a target's buffers. Making them leaves them bound."""
        if target.samples > self.max_samples:
            target = replace(target, samples=self.max_samples)
        if target.shared:
            # The first to use it in a frame says what it is like.
            owner = "shared"
            if (known := self.used.get(f"{owner}/{name}")) is not None:
                return known
        width, height = target.sides(view_size)
        size = min(width, MAX_TARGET_SIDE), min(height, MAX_TARGET_SIDE)
        key = owner, name, target.colors, target.depth, target.samples, target.depth_pool, size
        if key in self._buffers:
            buffers = self._buffers[key][0]
        else:
            depth = self._pools.get((target.depth_pool, size), target.depth)
            buffers = Framebuffer(self._device, size, target.colors, depth, target.samples)
            if target.depth_pool and buffers.depth is not None:
                self._pools[target.depth_pool, size] = buffers.depth
            self.made = True
        self._buffers[key] = buffers, self._frame
        self.used[f"{owner}/{name}"] = buffers
        return buffers
