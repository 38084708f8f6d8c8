"""What a tool of the viewport is given, and how it takes the mouse."""

from dataclasses import dataclass

from imgui_bundle import imgui

from footlight.core.vectors import Vec3
from footlight.scene.view import View

LEFT, RIGHT, MIDDLE = range(3)


def game_unit() -> float:
    """Return how many of the window's units make one of the game's: the desktop's scaling."""
    return imgui.get_style().font_scale_dpi


def game_size(size: imgui.ImVec2) -> tuple[int, int]:
    return round(size.x / game_unit()), round(size.y / game_unit())


def is_click(button: int = LEFT) -> bool:
    """Tell whether the mouse has stayed where a button last went down."""
    io = imgui.get_io()
    return bool(io.mouse_drag_max_distance_sqr[button] < io.mouse_drag_threshold**2)


def is_cancelled() -> bool:
    """Tell whether the user asks in this frame to abandon a drag."""
    return imgui.is_key_pressed(imgui.Key.escape) or imgui.is_mouse_clicked(RIGHT)


@dataclass(frozen=True)
class ViewportArea:
    """The viewport's picture in this frame. `corner` and `size` are in the window's units."""

    view: View
    corner: imgui.ImVec2
    size: imgui.ImVec2
    zoom: float
    """Pixels of the picture to each of the window's units."""
    hovered: bool

    @property
    def mouse(self) -> imgui.ImVec2:
        """Where the mouse is, in pixels of the picture."""
        return (imgui.get_mouse_pos() - self.corner) * self.zoom

    @property
    def game_mouse(self) -> imgui.ImVec2:
        """Where the mouse is, in the game's units."""
        return (imgui.get_mouse_pos() - self.corner) / game_unit()

    def point(self, place: Vec3) -> complex | None:
        """Return where in the window a point of the world shows, unless it is behind the eye."""
        pixel = self.view.project(place)
        return None if pixel is None else complex(*self.corner) + complex(*pixel) / self.zoom

    def mouse_ray(self) -> tuple[Vec3, Vec3]:
        return self.view.ray(self.mouse.x, self.mouse.y)


class Tool:
    """A user of the left mouse button. Those earlier in `Viewport.tools` are offered it first."""

    @property
    def exclusive(self) -> bool:
        """While true, as for a brush that is switched on, the tools after it are not drawn."""
        return False

    def draw_toolbar(self) -> None:
        """Draw its controls, each followed by `imgui.same_line`."""

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        """Draw its overlay, and tell whether it takes the mouse: on a handle, or in a drag.

        It may act on the mouse only if `has_mouse`. A tool that takes the mouse as the left button
        goes down has it, even outside the viewport, up to and including the frame of the release.
        """
        return False
