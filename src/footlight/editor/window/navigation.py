"""Moving the editor's camera with the mouse and keys."""

from imgui_bundle import imgui

from footlight.editor.camera import ViewportCamera
from footlight.editor.window.tools import LEFT, MIDDLE, RIGHT, ViewportArea, is_click

MAX_STEP_SECONDS = 0.15
NOTCHES_PER_PIXEL = 0.05


class Navigation:
    def __init__(self) -> None:
        self.button: int | None = None
        """The mouse button that went down in the viewport, and moves the camera."""
        self._flown = False

    @property
    def flying(self) -> bool:
        return self.button == RIGHT

    def update(self, camera: ViewportCamera, area: ViewportArea) -> bool:
        """Move the camera. Tell whether the right button has come up without moving it."""
        io, key = imgui.get_io(), imgui.Key
        if area.hovered and io.mouse_wheel:
            off_centre = (imgui.get_mouse_pos() - area.corner - area.size / 2) / area.size.y
            camera.zoom(io.mouse_wheel, (off_centre.x, off_centre.y))
        if self.button is not None and not imgui.is_mouse_down(self.button):
            clicked, self.button = self.flying and is_click(RIGHT) and not self._flown, None
            return clicked
        if self.button is None:
            for button in [RIGHT, MIDDLE, *[LEFT] * io.key_alt] * area.hovered:
                if imgui.is_mouse_clicked(button):
                    self.button, self._flown = button, False
                    imgui.set_window_focus()
            return False
        across, down = io.mouse_delta.x, io.mouse_delta.y
        if self.button == RIGHT and not camera.orthographic:
            camera.look(across, down)
            pace = min(io.delta_time, MAX_STEP_SECONDS) * (2.5 if io.key_shift else 0.8)
            pairs = (key.d, key.a), (key.e, key.q), (key.w, key.s)
            ways = [imgui.is_key_down(a) - imgui.is_key_down(b) for a, b in pairs]
            camera.fly(*(way * pace for way in ways))
            self._flown |= any(ways)
        elif io.key_ctrl:
            camera.zoom(-down * NOTCHES_PER_PIXEL)
        elif io.key_shift or camera.flat or self.button == RIGHT:
            camera.pan(across, down, area.size.y)
        else:
            camera.orbit(across, down)
        return False
