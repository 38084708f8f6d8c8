"""A window that turns keyboard, mouse and gamepads into an engine's input."""

from typing import Any

import glfw

from footlight.core.vectors import Vec2
from footlight.gpu.glfw_context import GlfwContext
from footlight.scene.controls import KEYS, MOUSE_BUTTONS, PAD_AXES, PAD_BUTTONS
from footlight.scene.input import InputEvent

KEY_NAMES = {code: name for name, code in KEYS.items()}
BUTTON_NAMES = {code: name for name, code in MOUSE_BUTTONS.items()}


class Window:
    def __init__(self, title: str, size: tuple[int, int], *, fullscreen: bool = False) -> None:
        self.context = GlfwContext(title, size, visible=True, fullscreen=fullscreen)
        self.handle = handle = self.context.window
        self._events: list[InputEvent] = []
        self._pads: dict[int, dict[str, float]] = {}
        self._size = (0, 0)
        self._locked = False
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

    def lock_mouse(self, locked: bool) -> None:
        if locked == self._locked:
            return
        self._locked = locked
        mode = glfw.CURSOR_DISABLED if locked else glfw.CURSOR_NORMAL
        glfw.set_input_mode(self.handle, glfw.CURSOR, mode)
        # GLFW changes between the real position and an unbounded one, and sends no event.
        position, self._cursor_offset = Vec2(*glfw.get_cursor_pos(self.handle)), Vec2()
        if not locked or self._cursor is None:
            self._move(*position)
        else:
            self._cursor_offset = self._cursor - position

    def swap(self) -> None:
        glfw.swap_buffers(self.handle)

    def close(self) -> None:
        self.context.close()

    def _post(self, *event: object) -> None:
        self._events.append(event)

    def _move(self, x: float, y: float) -> None:
        self._cursor = self._cursor_offset + (x, y)
        self._post("cursor", *self._cursor)

    def _key(self, window: Any, code: int, scancode: int, action: int, modifiers: int) -> None:
        if code in KEY_NAMES and action == glfw.REPEAT:
            self._post("key_repeat", KEY_NAMES[code])
        elif code in KEY_NAMES:
            self._post("control", KEY_NAMES[code], float(action == glfw.PRESS), 0)

    def _button(self, window: Any, code: int, action: int, modifiers: int) -> None:
        if code in BUTTON_NAMES:
            self._post("control", BUTTON_NAMES[code], float(action == glfw.PRESS), 0)

    def _poll_gamepads(self) -> None:
        for pad in range(4):
            state = glfw.get_gamepad_state(pad) if glfw.joystick_is_gamepad(pad) else None
            if (state is None) == (pad in self._pads):
                self._post("pad", pad, state is not None)
            old = self._pads.pop(pad, {})
            if state is not None:
                self._pads[pad] = values = pad_values(state.buttons, state.axes)
                for name, value in values.items():
                    if value != old.get(name, 0.0):
                        self._post("control", name, value, pad)


def pad_values(buttons: list[int], axes: list[float]) -> dict[str, float]:
    """Return a gamepad's controls. GLFW's sticks count downward, and its triggers from -1."""
    left_x, left_y, right_x, right_y, left, right = axes
    moved = left_x, -left_y, right_x, -right_y, (left + 1) / 2, (right + 1) / 2
    values = dict(zip(PAD_AXES, (round(value, 3) for value in moved), strict=True))
    return values | {name: float(buttons[code]) for name, code in PAD_BUTTONS.items()}
