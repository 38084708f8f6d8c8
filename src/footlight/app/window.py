"""A window that turns keyboard, mouse and gamepads into an engine's input."""

from collections.abc import Callable, Mapping
from typing import Any

from footlight.app.gamepads import Gamepads
from footlight.core.vectors import Vec2
from footlight.gpu.glfw_binding import glfw
from footlight.gpu.glfw_context import GlfwContext
from footlight.scene.controls import KEYS, MOUSE_BUTTONS
from footlight.scene.input import Input, InputEvent

ICON_SIDES = 16, 32, 64
MAX_PASTE = 100_000
# Without vsync, this keeps the loop from spinning.
MIN_FRAME_SECONDS = 1 / 240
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
        self._gamepads = Gamepads()
        self._size = (0, 0)
        self._locked = self._hidden = False
        self._vsync = True
        self._windowed_size = size
        """In the game's units."""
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
        # Wayland never tears, and a swap that waits for it never ends while the window is hidden.
        self._swap_waits = glfw.get_platform() != glfw.PLATFORM_WAYLAND
        glfw.swap_interval(int(self._swap_waits))
        if self.scale != 1 and not fullscreen:
            self._resize(size)

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self.handle))

    @property
    def pixels(self) -> tuple[int, int]:
        """The size to draw at; zero while it is minimised."""
        width, height = glfw.get_framebuffer_size(self.handle)
        return (0, 0) if glfw.get_window_attrib(self.handle, glfw.ICONIFIED) else (width, height)

    @property
    def scale(self) -> float:
        """Screen coordinates to each of the game's units.

        On Windows and X11 they are pixels, so this is the desktop's scaling. macOS and Wayland
        scale the coordinates themselves.
        """
        if glfw.get_platform() in (glfw.PLATFORM_COCOA, glfw.PLATFORM_WAYLAND):
            return 1.0
        return float(glfw.get_window_content_scale(self.handle)[0]) or 1.0

    @property
    def frame_seconds(self) -> float:
        """The least time that a frame should take, since `swap` may not wait."""
        if all(self.pixels) and (self._swap_waits or not self._vsync):
            return MIN_FRAME_SECONDS
        rates = (glfw.get_video_mode(monitor).refresh_rate for monitor in glfw.get_monitors())
        return 1 / max([60, *rates])

    @property
    def pending(self) -> list[InputEvent]:
        """What has come in that `poll` has yet to return."""
        return self._events

    def poll(self) -> list[InputEvent]:
        """Return what the user has done since the last call."""
        glfw.poll_events()
        self._events += self._gamepads.poll()
        size = self._units()
        if size != self._size and all(size):
            self._size = size
            self._post("resize", *size)
        events, self._events = self._events, []
        return events

    def set_icon(self, draw: Callable[[int], Any]) -> None:
        """`draw` returns RGBA pixels with that side. On macOS and Wayland a window has none."""
        if glfw.get_platform() not in (glfw.PLATFORM_COCOA, glfw.PLATFORM_WAYLAND):
            images: list[Any] = [(side, side, draw(side).tolist()) for side in ICON_SIDES]
            glfw.set_window_icon(self.handle, len(images), images)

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
            self._resize(self._windowed_size)
        if "size" in changes:
            self._size = (0, 0)  # The system may choose another, which the game must then hear.
        if changes.get("vsync", self._vsync) != self._vsync or fullscreen != covering:
            self._vsync = changes.get("vsync", self._vsync)
            self.context.make_current()
            glfw.swap_interval(int(self._vsync and self._swap_waits))

    def _units(self) -> tuple[int, int]:
        (width, height), scale = glfw.get_window_size(self.handle), self.scale
        return round(width / scale), round(height / scale)

    def _scaled(self, size: tuple[int, int]) -> tuple[int, int]:
        """Return a size in screen coordinates. Scaling takes no window past the desktop's edge."""
        scale = self.scale
        if scale > 1 and (monitor := _monitor_of(self.handle)):
            _, _, across, down = glfw.get_monitor_workarea(monitor)
            title_bar = glfw.get_window_frame_size(self.handle)[1]
            scale = max(min(scale, across / size[0], (down - title_bar) / size[1]), 1)
        return round(size[0] * scale), round(size[1] * scale)

    def _resize(self, size: tuple[int, int]) -> None:
        glfw.set_window_size(self.handle, *self._scaled(size))

    def _enter_fullscreen(self) -> None:
        self._windowed_position = glfw.get_window_pos(self.handle)
        self._windowed_size = self._units()
        if monitor := _monitor_of(self.handle):
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(self.handle, monitor, 0, 0, *mode.size, mode.refresh_rate)

    def _leave_fullscreen(self) -> None:
        left, top, across, down = glfw.get_monitor_workarea(glfw.get_window_monitor(self.handle))
        width, height = self._scaled(self._windowed_size)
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
            self._cursor_offset = self._cursor - position / self.scale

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
        self._cursor = self._cursor_offset + Vec2(x, y) / self.scale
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


def _monitor_of(window: Any) -> Any:
    """Return the monitor that shows a window's centre, or else the primary one."""
    x, y = Vec2(*glfw.get_window_pos(window)) + Vec2(*glfw.get_window_size(window)) / 2
    for monitor in glfw.get_monitors():
        (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
        if 0 <= x - left < size.width and 0 <= y - top < size.height:
            return monitor
    return glfw.get_primary_monitor()
