"""What each view keeps from frame to frame, and for how long."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from footlight.gpu.depth_layers import DepthLayers
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer
from footlight.render.targets import IDLE_FRAMES, RenderTargetPool
from footlight.scene.view import View
from footlight.scene.world import World

MAX_SHOTS = 8
_UNLIMITED_SAMPLES = 64


@dataclass(eq=False)
class ViewHistory:
    targets: RenderTargetPool
    set_inputs: dict[str, dict[str, tuple[float, ...]]] = field(default_factory=dict)
    """What its pipelines' SetUniform has set, by material name."""
    state: dict[str, Any] = field(default_factory=dict)
    """For added passes and commands."""
    peeling: bool = False
    """Whether its translucent things last needed depth peeling."""
    depth_layers: WeakKeyDictionary[Framebuffer, DepthLayers] = field(
        default_factory=WeakKeyDictionary
    )
    previous: View | None = None
    frames: int = 0
    drawn_at: int = 0


class Histories:
    """The histories of one world's views.

    A shot is a picture from one camera alone, taken between the game's frames. It has histories of
    its own, and the game's do not age while shots are taken.
    """

    def __init__(self, device: GpuDevice) -> None:
        self._device = device
        self.common = RenderTargetPool(device)
        """The targets that belong to no one view."""
        self._histories: dict[tuple[int | None, int, int], ViewHistory] = {}
        """By the ids of the shot, the camera and the viewer."""
        self._shots: list[int] = []
        self._shot: int | None = None
        self._clock = 0

    def begin_frame(self, world: World, shot: int | None) -> None:
        """Drop the histories of views that are gone. `shot` is the id of a shot's camera."""
        self._shot = shot
        if shot is None:
            self._clock += 1
            self.common.begin_frame(_UNLIMITED_SAMPLES)
        else:
            self.common.max_samples, self.common.used = _UNLIMITED_SAMPLES, {}
            self.common.created.clear()
            self._shots = [*(other for other in self._shots if other != shot), shot][-MAX_SHOTS:]
        for key, history in list(self._histories.items()):
            taken_by, camera, _ = key
            if (
                history.drawn_at < self._clock - IDLE_FRAMES
                or (camera and camera not in world.rows)
                or (taken_by is not None and taken_by not in self._shots)
            ):
                del self._histories[key]

    def begin_view(self, view: View, viewer: int = 0) -> ViewHistory:
        """Return a view's history. A mirror has one for each camera that looks into it."""
        key = self._shot, view.id, viewer
        history = self._histories.get(key)
        if history is None:
            pool = RenderTargetPool(self._device, self.common)
            history = self._histories[key] = ViewHistory(pool)
        history.drawn_at = self._clock
        history.targets.begin_frame(view.camera.max_samples)
        return history
