"""What the brushes have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from imgui_bundle import imgui

from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.editor.window import gui, theme
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import LEFT, ViewportArea, is_cancelled

LABEL_EM = 4.4
MIN_RADIUS, MAX_RADIUS = 0.1, 500.0
RESIZING = 1.2
MAX_FRAME_SECONDS = 0.5
"""A frame that stalls counts as no longer, or it would leave a spike."""


class Stroke(Protocol):
    def move(self, to: Numbers, seconds: float = 0.0) -> None: ...
    def lift(self) -> None: ...


class Brush(ABC):
    def __init__(self, shell: Shell) -> None:
        self.shell, self.editor = shell, shell.editor

    @abstractmethod
    def draw_options(self) -> None: ...

    @abstractmethod
    def draw(self, area: ViewportArea) -> None:
        """Draw its cursor, and act on the mouse, which it has."""


class RoundBrush(Brush):
    """One that is dragged over a surface."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.radius = 10.0
        self._stroke: Stroke | None = None
        self._ray: tuple[Vec3, Vec3] | None = None
        self._point: Vec3 | None = None

    @abstractmethod
    def raycast(self, start: Vec3, direction: Vec3) -> Vec3 | None: ...

    @abstractmethod
    def draw_cursor(self, area: ViewportArea, center: Vec3) -> None: ...

    @abstractmethod
    def new_stroke(self) -> Callable[[], Stroke]:
        """Return what begins a stroke with the present options and keys."""

    @property
    def stroking(self) -> bool:
        return self._stroke is not None and is_held()

    def draw(self, area: ViewportArea) -> None:
        keys = imgui.Key.right_bracket, imgui.Key.left_bracket
        if notches := imgui.is_key_pressed(keys[0]) - imgui.is_key_pressed(keys[1]):
            self.radius = min(max(self.radius * RESIZING**notches, MIN_RADIUS), MAX_RADIUS)
        if imgui.is_mouse_clicked(LEFT) or not is_held():
            self._stroke = None
        if self._stroke is not None and is_cancelled():
            self._stroke = None
            self.shell.defer(self.editor.history.cancel_merge)
        # Ground that rises under a still mouse must not carry the brush toward the eye.
        if (ray := area.mouse_ray()) != self._ray or not self.stroking:
            self._ray, self._point = ray, self.raycast(*ray)
        if self._point is not None:
            self.draw_cursor(area, self._point)
        if self._stroke is not None and self._point is None:
            self._stroke.lift()
        elif self._stroke is not None and self._point is not None:
            seconds = min(imgui.get_io().delta_time, MAX_FRAME_SECONDS)
            self.shell.defer(self._stroke.move, self._point, seconds)
        elif self._point is not None and imgui.is_mouse_clicked(LEFT):
            self.shell.defer(self._begin, self.new_stroke(), self._point)

    def size_slider(self) -> None:
        self.radius = slider("Radius", self.radius, MIN_RADIUS, MAX_RADIUS, logarithmic=True)
        gui.tip("[ and ] change it")

    def _begin(self, new: Callable[[], Stroke], point: Vec3) -> None:
        self._stroke = new()
        self._stroke.move(point)


def is_held() -> bool:
    """Tell whether the left button is down, or has just come up at the end of a last move."""
    return imgui.is_mouse_down(LEFT) or imgui.is_mouse_released(LEFT)


def label(text: str) -> None:
    imgui.align_text_to_frame_padding()
    gui.write(text, theme.FAINT)
    imgui.same_line(gui.em(LABEL_EM + 0.7))
    imgui.set_next_item_width(-1)


def slider(name: str, value: float, low: float, high: float, *, logarithmic: bool = False) -> float:
    label(name)
    flags = imgui.SliderFlags_.always_clamp | imgui.SliderFlags_.logarithmic * logarithmic
    shape = "%.3f" if 0 < low < 0.01 else "%.0f" if value >= 20 else "%.2f"
    # A knob would cover the number, so the slider fills up instead.
    with gui.colored(slider_grab=theme.CLEAR, slider_grab_active=theme.CLEAR):
        value = imgui.slider_float(f"##{name}", value, low, high, shape, flags)[1]
    share = math.log(value / low, high / low) if logarithmic else (value - low) / (high - low)
    start, end = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    end.x = start.x + (end.x - start.x) * share
    imgui.get_window_draw_list().add_rect_filled(
        start, end, theme.packed((*theme.ACCENT[:3], 0.25)), imgui.get_style().frame_rounding
    )
    return value


def icon_choice(chosen: str, icons: dict[str, str]) -> str:
    """Draw a row of buttons by name, with the chosen one's name after them."""
    for name, icon in icons.items():
        chosen = name if gui.icon_button(icon, name, on=name == chosen) else chosen
        imgui.same_line(0, 2)
    imgui.same_line(0, gui.em(0.5))
    gui.write(chosen)
    return chosen


def hint(text: str) -> None:
    gui.write(text, theme.FAINT, wrap=True)


def on_screen(area: ViewportArea, points: Matrix) -> Sequence[imgui.ImVec2]:
    """Return where points of the world show in the window; nothing if any is behind the eye."""
    view = area.view
    clipped = points @ view.view_projection[:, :3].T + view.view_projection[:, 3]
    if (clipped[:, 3] < 1e-6).any():
        return []
    pixels = (clipped[:, :2] / clipped[:, 3:] * (1, -1) + 1) * view.size / 2 + np.array(view.corner)
    return [area.corner + imgui.ImVec2(x, y) for x, y in (pixels / area.zoom).tolist()]


def outline(area: ViewportArea, points: Matrix, color: theme.Rgba = theme.ACCENT) -> None:
    """Draw a line with a dark edge, which shows on any ground."""
    line, canvas = on_screen(area, points), imgui.get_window_draw_list()
    for tint, width in ((0, 0, 0, 0.45 * color[3]), 4.0), (color, 1.8):
        canvas.add_polyline([*line], theme.packed(tint), thickness=width, flags=0)
