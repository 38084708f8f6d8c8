"""The framebuffers of pipelines, made on first use and dropped when frames stop using them."""

from dataclasses import replace
from weakref import WeakValueDictionary

from footlight.assets.pipeline import MAX_TARGET_SIDE, Target
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture

# Views of different sizes may alternate, as a viewport and its thumbnails do.
IDLE_FRAMES = 8


class RenderTargetPool:
    def __init__(self, device: GpuDevice) -> None:
        self._device = device
        self._frame = 0
        self._buffers: dict[object, tuple[Framebuffer, int]] = {}
        self._pools: WeakValueDictionary[object, GpuTexture] = WeakValueDictionary()
        self.used: dict[str, Framebuffer] = {}
        """Those of the last frame, by `pipeline/target`."""
        self.max_samples = 0
        """The multisampling limit of this frame's camera."""
        self.created = False
        """Set whenever a framebuffer is created."""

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
            # Its first user in a frame decides its format and size.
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
            self.created = True
        self._buffers[key] = buffers, self._frame
        self.used[f"{owner}/{name}"] = buffers
        return buffers
