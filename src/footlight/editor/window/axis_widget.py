"""The axes in the viewport's corner: a click looks along one, and a drag orbits."""

import math
from collections.abc import Callable

from imgui_bundle import imgui

from footlight.editor.camera import SIDES, ViewportCamera, side_direction
from footlight.editor.window import gui, theme
from footlight.editor.window.scene_picture import ScenePicture
from footlight.editor.window.tools import LEFT, Tool, ViewportArea, is_click

REACH_EM, DOT_EM, MARGIN_EM = 2.1, 0.56, 0.7
_PROJECTION = "projection"


class AxisWidget(Tool):
    def __init__(self, camera: Callable[[], ViewportCamera], picture: ScenePicture) -> None:
        self._camera, self._picture = camera, picture
        self.places: dict[str, imgui.ImVec2] = {}
        """Where each side's dot is, from back to front."""
        self._pressed = False

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        camera, canvas = self._camera(), imgui.get_window_draw_list()
        if camera.flat or self._picture.through_camera:
            return False
        radius, margin = gui.em(REACH_EM + DOT_EM + 0.15), gui.em(MARGIN_EM + 0.6)
        centre = area.corner + imgui.ImVec2(area.size.x - radius - margin, radius + margin / 2)
        seen = {side: camera.rotation.inverse() * side_direction(side) for side in SIDES}
        self.places = {
            side: centre + imgui.ImVec2(seen[side].x, -seen[side].y) * gui.em(REACH_EM)
            for side in sorted(seen, key=lambda side: seen[side].z)
        }
        over = has_mouse and (self._pressed or _mouse_distance(centre) < radius)
        near = [side for side, at in self.places.items() if _mouse_distance(at) < gui.em(DOT_EM)]
        under = near[-1] if near and over else ""
        canvas.add_circle_filled(centre, radius, _shade(0.55 if over else 0.25))
        for side, place in self.places.items():
            _draw_dot(side, centre, place, lit=side == under)
        if _draw_caption(camera, centre + imgui.ImVec2(0, radius + gui.em(0.9)), has_mouse):
            over, under = True, _PROJECTION
        self._follow_mouse(camera, over, under)
        return over

    def _follow_mouse(self, camera: ViewportCamera, over: bool, under: str) -> None:
        if self._pressed and not is_click():
            camera.orbit(imgui.get_io().mouse_delta.x * 2, imgui.get_io().mouse_delta.y * 2)
        elif self._pressed and under and imgui.is_mouse_released(LEFT):
            if under == _PROJECTION:
                camera.switch_projection()
            elif under == camera.side and camera.orthographic:
                camera.view_opposite()
            else:
                camera.view_side(under)
        held = self._pressed or imgui.is_mouse_clicked(LEFT)
        self._pressed = over and held and imgui.is_mouse_down(LEFT)


def _draw_dot(side: str, centre: imgui.ImVec2, place: imgui.ImVec2, *, lit: bool) -> None:
    canvas, direction, size = imgui.get_window_draw_list(), side_direction(side), gui.em(DOT_EM)
    axis = max(range(3), key=lambda axis: abs(direction[axis]))
    color, positive = theme.packed(theme.AXES[axis]), direction[axis] > 0
    if positive:
        canvas.add_line(centre, place, color, 2)
    canvas.add_circle_filled(place, size, color if positive else _shade(0.85))
    canvas.add_circle(place, size, theme.packed(theme.TEXT) if lit else color, 0, 1.5)
    if positive or lit:
        letter, ink = "XYZ"[axis], _shade(1) if positive else color
        canvas.add_text(place - imgui.calc_text_size(letter) * 0.5, ink, letter)
    if lit:
        imgui.set_tooltip(f"{side} view")


def _draw_caption(camera: ViewportCamera, middle: imgui.ImVec2, has_mouse: bool) -> bool:
    """Name the view, and tell whether the mouse is on the name."""
    canvas, projection = imgui.get_window_draw_list(), camera.orthographic
    text = (camera.side or "Orthographic") if projection else "Perspective"
    half, padding = imgui.calc_text_size(text) * 0.5, imgui.ImVec2(gui.em(0.4), gui.em(0.1))
    low, high = middle - half - padding, middle + half + padding
    over = has_mouse and imgui.is_mouse_hovering_rect(low, high)
    canvas.add_rect_filled(low, high, _shade(0.85 if over else 0.55), gui.em(0.3))
    canvas.add_text(middle - half, theme.packed(theme.TEXT), text)
    if over:
        imgui.set_tooltip("Switch between perspective and orthographic")
    return over


def _shade(alpha: float) -> int:
    return theme.packed((*theme.DARKEST[:3], alpha))


def _mouse_distance(point: imgui.ImVec2) -> float:
    mouse = imgui.get_mouse_pos()
    return math.hypot(mouse.x - point.x, mouse.y - point.y)
