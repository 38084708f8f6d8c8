"""The profiler in a window: its key, and its panel over the game."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from footlight.api.scene import Scene
from footlight.profiling.api import profile_of
from footlight.profiling.hotkey import Hotkey
from footlight.scene.input import InputEvent
from footlight.scene.runtime import Runtime

if TYPE_CHECKING:
    from footlight.gpu.textures import GpuTexture
    from footlight.profiling.painter import PanelPainter
    from footlight.render.renderer import Renderer


class ProfilerOverlay:
    """One for each running game. It loads nothing until the panel is first shown."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._profile, self._hotkey = runtime, profile_of(runtime), Hotkey()
        self._painter: PanelPainter | None = None

    def follow(self, events: Iterable[InputEvent], scene: Scene) -> None:
        """Show or hide the panel, if a window's events have its key."""
        if events:
            self._hotkey.follow(events, scene)

    def picture(
        self, renderer: "Renderer", size: tuple[int, int], top: int = 0
    ) -> "tuple[GpuTexture, tuple[int, int]] | None":
        """Return the panel and its top left in a view of that many pixels; None if it is hidden.

        It keeps clear of so many pixels at the `top`.
        """
        if not self._profile.visible:
            return None
        with self._runtime.span("tools", "panel"):
            if self._painter is None:
                from footlight.profiling.painter import PanelPainter

                self._painter = PanelPainter(renderer)
            room, density = (size[0], max(size[1] - top, 1)), size[1] / self._runtime.size[1]
            picture = self._painter.paint(self._profile, room, density)
            left, margin = self._painter.corner(room)
            return picture, (left, top + margin)

    def present(self, renderer: "Renderer", size: tuple[int, int], top: int = 0) -> None:
        """Draw the panel, if it is shown, over the picture that has been presented."""
        # A software driver puts off its work, which would then count for whatever comes next.
        in_software = self._profile.visible and renderer.device.software
        if in_software:
            with self._runtime.span("engine", "present"):
                renderer.finish()
        if (shown := self.picture(renderer, size, top)) and self._painter is not None:
            with self._runtime.span("tools", "panel"):
                self._painter.present(*shown, size)
                if in_software:
                    renderer.finish()
