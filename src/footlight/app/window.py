"""A window that turns keyboard, mouse and gamepads into an engine's input."""

from collections.abc import Mapping
from typing import Any

import glfw

from footlight.core.vectors import Vec2
from footlight.gpu.glfw_context import GlfwContext
from footlight.scene.controls import KEYS, MOUSE_BUTTONS, PAD_AXES, PAD_BUTTONS
from footlight.scene.input import Input, InputEvent

MAX_PASTE = 100_000
KEY_NAMES = {code: name for name, code in KEYS.items()}
BUTTON_NAMES = {code: name for name, code in MOUSE_BUTTONS.items()}
CURSOR_SHAPES = {
    "hand": glfw.HAND_CURSOR,
    "text": glfw.IBEAM_CURSOR,
    "crosshair": glfw.CROSSHAIR_CURSOR,
    "resize_x": glfw.HRESIZE_CURSOR,
    "resize_y": glfw.VRESIZE_CURSOR,
    "move": glfw.RESIZE_ALL_CURSOR,
    "not_allowed": glfw.NOT_ALLOWED_CURSOR,
}


class Window:
    def __init__(self, title: str, size: tuple[int, int], *, fullscreen: bool = False) -> None:
        self.context = GlfwContext(title, size, visible=True, fullscreen=fullscreen)
        self.handle = handle = self.context.window
        self._events: list[InputEvent] = []
        self._pads: dict[int, tuple[int, dict[str, float]]] = {}
        """By GLFW's joystick: the gamepad's number, and its controls."""
        self._size = (0, 0)
        self._locked = self._hidden = False
        self._vsync = True
        self._windowed_size = size
        self._windowed_position: tuple[int, int] | None = None
        self._shapes: dict[str, Any] = {}
        self._cursor: Vec2 | None = None
        self._cursor_offset = Vec2()
        post = self._post
        glfw.set_key_callback(handle, self._key)
        glfw.set_mouse_button_callback(handle, self._button)
        glfw.set_char_callback(handle, lambda _, code: post("text", chr(code)))
        glfw.set_cursor_pos_callback(handle, lambda _, x, y: self._move(x, y))
        glfw.set_scroll_callback(handle, lambda _, x, y: post("scroll", x, y))
        glfw.set_cursor_enter_callback(
            handle, lambda _, i: post("mouse_enter" if i else "mouse_leave")
        )
        glfw.set_window_iconify_callback(handle, lambda _, i: post("pause" if i else "resume"))

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self.handle))

    @property
    def pixels(self) -> tuple[int, int]:
        """The size to draw at; zero while it is minimised."""
        width, height = glfw.get_framebuffer_size(self.handle)
        return width, height

    def poll(self) -> list[InputEvent]:
        """Return what the user has done since the last call."""
        glfw.poll_events()
        self._poll_gamepads()
        size = glfw.get_window_size(self.handle)
        if size != self._size and all(size):
            self._size = size
            self._post("resize", *size)
        events, self._events = self._events, []
        return events

    def apply(self, changes: Mapping[str, Any]) -> None:
        """Take what scripts have set on `scene.window`."""
        handle, covering = self.handle, bool(glfw.get_window_monitor(self.handle))
        if "title" in changes:
            glfw.set_window_title(handle, changes["title"])
        if "cursor" in changes:
            self._set_cursor(changes["cursor"])
        fullscreen = changes.get("fullscreen", covering)
        if fullscreen and not covering:
            self._enter_fullscreen()
        self._windowed_size = changes.get("size", self._windowed_size)
        if covering and not fullscreen:
            self._leave_fullscreen()
        elif "size" in changes and not fullscreen:
            glfw.set_window_size(handle, *self._windowed_size)
        if "size" in changes:
            self._size = (0, 0)  # The system may choose another, which the game must then hear.
        if changes.get("vsync", self._vsync) != self._vsync or fullscreen != covering:
            self._vsync = changes.get("vsync", self._vsync)
            self.context.make_current()
            glfw.swap_interval(int(self._vsync))

    def _enter_fullscreen(self) -> None:
        self._windowed_position = x, y = glfw.get_window_pos(self.handle)
        self._windowed_size = width, height = glfw.get_window_size(self.handle)
        if monitor := _monitor_at(x + width // 2, y + height // 2):
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(self.handle, monitor, 0, 0, *mode.size, mode.refresh_rate)

    def _leave_fullscreen(self) -> None:
        left, top, across, down = glfw.get_monitor_workarea(glfw.get_window_monitor(self.handle))
        width, height = self._windowed_size
        centred = left + max(across - width, 0) // 2, top + max(down - height, 0) // 2
        x, y = self._windowed_position or centred
        no_monitor: Any = None
        glfw.set_window_monitor(self.handle, no_monitor, x, y, width, height, glfw.DONT_CARE)

    def _set_cursor(self, name: str) -> None:
        if name in CURSOR_SHAPES and name not in self._shapes:
            # A shape that the system lacks is null, and gives the arrow.
            self._shapes[name] = glfw.create_standard_cursor(CURSOR_SHAPES[name])
        shape: Any = self._shapes.get(name)
        glfw.set_cursor(self.handle, shape)
        self._hidden = name == "hidden"
        self._set_cursor_mode()

    def _set_cursor_mode(self) -> None:
        free = glfw.CURSOR_HIDDEN if self._hidden else glfw.CURSOR_NORMAL
        glfw.set_input_mode(
            self.handle, glfw.CURSOR, glfw.CURSOR_DISABLED if self._locked else free
        )

    def lock_mouse(self, locked: bool) -> None:
        if locked == self._locked:
            return
        self._locked = locked
        self._set_cursor_mode()
        # GLFW changes between the real position and an unbounded one, and sends no event.
        position, self._cursor_offset = Vec2(*glfw.get_cursor_pos(self.handle)), Vec2()
        if not locked or self._cursor is None:
            self._move(*position)
        else:
            self._cursor_offset = self._cursor - position

    def share_clipboard(self, input: Input) -> None:
        """Give the system what the game has copied."""
        if input.copied is not None:
            glfw.set_clipboard_string(self.handle, input.copied.encode(errors="replace").decode())
            input.copied = None

    def swap(self) -> None:
        glfw.swap_buffers(self.handle)

    def close(self) -> None:
        for shape in filter(None, self._shapes.values()):
            glfw.destroy_cursor(shape)
        self.context.close()

    def _post(self, *event: object) -> None:
        self._events.append(event)

    def _move(self, x: float, y: float) -> None:
        self._cursor = self._cursor_offset + (x, y)
        self._post("cursor", *self._cursor)

    def _key(self, window: Any, code: int, scancode: int, action: int, modifiers: int) -> None:
        if code in KEY_NAMES and action == glfw.PRESS:
            self._prepare_shortcut(code, modifiers)
        if code in KEY_NAMES and action == glfw.REPEAT:
            self._post("key_repeat", KEY_NAMES[code])
        elif code in KEY_NAMES:
            self._post("control", KEY_NAMES[code], float(action == glfw.PRESS), 0)

    def _prepare_shortcut(self, code: int, modifiers: int) -> None:
        """Post what a key's press depends on, so that a recording has that too."""
        name = KEY_NAMES[code]
        command = modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER)
        if command and code < glfw.KEY_ESCAPE and code != glfw.KEY_SPACE:
            # Ctrl+Z is the key that is marked Z. With no Latin letter on it, its place counts.
            label = glfw.get_key_name(code, 0) or name
            self._post("key_label", name, name := label if label.isascii() else name)
        if (command and name == "v") or (name == "insert" and modifiers & glfw.MOD_SHIFT):
            data: Any = glfw.get_clipboard_string(self.handle) or b""
            self._post("clipboard", data.decode(errors="replace")[:MAX_PASTE])

    def _button(self, window: Any, code: int, action: int, modifiers: int) -> None:
        if code in BUTTON_NAMES:
            self._post("control", BUTTON_NAMES[code], float(action == glfw.PRESS), 0)

    def _poll_gamepads(self) -> None:
        """A gamepad takes the lowest free number. GLFW's own count other devices too."""
        for joystick in range(glfw.JOYSTICK_LAST + 1):
            state = glfw.get_gamepad_state(joystick) if glfw.joystick_is_gamepad(joystick) else None
            if state is None:
                if joystick in self._pads:
                    self._post("pad", self._pads.pop(joystick)[0], False)
                continue
            if joystick not in self._pads:
                taken = {pad for pad, _ in self._pads.values()}
                self._pads[joystick] = min({*range(len(taken) + 1)} - taken), {}
                self._post("pad", self._pads[joystick][0], True)
            pad, values = self._pads[joystick]
            for name, value in pad_values(state.buttons, state.axes).items():
                if value != values.get(name, 0.0):
                    values[name] = value
                    self._post("control", name, value, pad)


def _monitor_at(x: int, y: int) -> Any:
    """Return the monitor that shows a point of the desktop, or else the primary one."""
    for monitor in glfw.get_monitors():
        (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
        if 0 <= x - left < size.width and 0 <= y - top < size.height:
            return monitor
    return glfw.get_primary_monitor()


def pad_values(buttons: list[int], axes: list[float]) -> dict[str, float]:
    """Return a gamepad's controls. GLFW's sticks count downward, and its triggers from -1."""
    left_x, left_y, right_x, right_y, left, right = axes
    moved = left_x, -left_y, right_x, -right_y, (left + 1) / 2, (right + 1) / 2
    values = dict(zip(PAD_AXES, (round(value, 3) for value in moved), strict=True))
    return values | {name: float(buttons[code]) for name, code in PAD_BUTTONS.items()}
