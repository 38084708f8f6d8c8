"""The editor's window and its loop."""

import ctypes
import time
from contextlib import ExitStack, closing, suppress
from typing import Any

# It must come first: it has `glfw` load the same GLFW library that it is linked with.
from imgui_bundle import imgui  # isort: skip

import glfw
import numpy as np
from imgui_bundle.imguizmo import im_guizmo
from numpy.typing import NDArray

from footlight.app.watcher import Watcher
from footlight.app.window import Window
from footlight.core.saving import write_atomically
from footlight.editor.recovery import private_folder
from footlight.editor.session import Editor
from footlight.editor.shelf import Shelf
from footlight.editor.window import theme
from footlight.editor.window.desk import Desk
from footlight.editor.window.shell import Shell
from footlight.gpu.device import Device

DEFAULT_SIZE = 1440, 860
LAYOUT_FILE = "layout.ini"
# Tooltips and menus need a few frames after the last input; then the editor sleeps.
AWAKE_SECONDS = 0.7
NAP_SECONDS = 0.1
MIN_FRAME_SECONDS = 1 / 120
# As on the desktop; imgui's own is too short where frames come slowly.
DOUBLE_CLICK_SECONDS = 0.48
_ATTENTION = glfw.FOCUSED, glfw.HOVERED


def _keep_chords_whole(window: Window) -> None:
    """Put a modifier's release off to the next frame, or a slow one sees Ctrl+S as plain S.

    imgui hears of a key after this, and takes no more events in a frame once one changes twice.
    """

    def on_key(handle: Any, code: int, scancode: int, action: int, modifiers: int) -> None:
        own(handle, code, scancode, action, modifiers)
        if action == glfw.RELEASE and glfw.KEY_LEFT_SHIFT <= code <= glfw.KEY_RIGHT_SUPER:
            for down in True, False:
                imgui.get_io().add_key_event(imgui.Key.f24, down)

    own: Any = glfw.set_key_callback(window.handle, on_key)


class App:
    """Shows an editor until `finished`. Closing it stops the game and releases GL."""

    def __init__(self, editor: Editor, size: tuple[int, int] | None = None) -> None:
        self.editor = editor
        with ExitStack() as stack:
            self.window = stack.enter_context(closing(Window("Footlight", size or DEFAULT_SIZE)))
            if size is None:
                self._fit_screen()
            editor.editing.context = self.window.context
            stack.callback(editor.editing.close)
            stack.callback(editor.stop)
            self._device = Device(self.window.context)
            shelf = stack.enter_context(closing(Shelf(editor.editing)))
            self.shell = Shell(editor, shelf, self._start_imgui(stack))
            roots = (root.path for root in editor.library.files.roots)
            self._watcher = stack.enter_context(closing(Watcher(roots)))
            self.desk = Desk(self.shell, self._device)
            self._resources = stack.pop_all()
        self._shown = False
        self._title = ""
        self._last = self._active = time.perf_counter()

    def run(self, frames: int | None = None) -> None:
        """Draw frames until the user quits, or so many."""
        while not self.desk.finished and frames != 0:
            self.frame()
            if frames is not None:
                frames -= 1
                continue
            time.sleep(max(self._last + MIN_FRAME_SECONDS - time.perf_counter(), 0))
            deadline = time.perf_counter() + 5 * NAP_SECONDS
            while self._active + AWAKE_SECONDS < (start := time.perf_counter()) < deadline:
                glfw.wait_events_timeout(NAP_SECONDS)
                if time.perf_counter() - start < NAP_SECONDS * 0.9 or self._take_files():
                    break

    def frame(self) -> None:
        editor, shell, desk = self.editor, self.shell, self.desk
        happenings = self.window.poll()
        now = time.perf_counter()
        seconds, self._last = now - self._last, now
        shell.busy = False
        shell.attended = any(glfw.get_window_attrib(self.window.handle, a) for a in _ATTENTION)
        self._take_files()
        if editor.game is not None:
            desk.viewport.pass_on(happenings)
            editor.advance(seconds)
        self._lock_mouse(
            desk.viewport.playing and desk.viewport.focused and editor.engine.input.mouse_locked
        )
        if all(self.window.pixels):
            self._draw()
            self.window.swap()
        if self.window.closing:
            glfw.set_window_should_close(self.window.handle, False)
            shell.later(desk.quit)
        shell.settle()
        held = any(imgui.is_mouse_down(button) for button in range(3))
        if not (held or imgui.is_any_item_active()):
            editor.history.seal()
        if not held:
            shell.attempt(editor.tick)
        shell.attempt(desk.assets.work)
        if happenings or held or shell.busy or (editor.game is not None and not editor.game.paused):
            self._active = time.perf_counter()
        title = f"{'*' * editor.dirty}{editor.name or 'New scene'} - {editor.root.name} - Footlight"
        if title != self._title:
            self._title = title
            glfw.set_window_title(self.window.handle, title)

    def pixels(self) -> NDArray[np.uint8]:
        """Return what the window shows as RGB, top row first."""
        # That cannot be read back once it is swapped, so it is drawn once more.
        self._draw()
        return self._device.read(self.window.pixels)[..., :3]

    def close(self) -> None:
        with suppress(OSError):
            if self._shown:
                layout = imgui.save_ini_settings_to_memory().encode()
                write_atomically(private_folder(self.editor.root) / LAYOUT_FILE, layout)
        self._resources.close()

    def _fit_screen(self) -> None:
        if monitor := glfw.get_primary_monitor():
            _, _, width, height = glfw.get_monitor_workarea(monitor)
            across, down = glfw.get_window_size(self.window.handle)
            if 0 < width < across or 0 < height < down:
                glfw.set_window_size(self.window.handle, min(across, width), min(down, height))
                glfw.maximize_window(self.window.handle)

    def _start_imgui(self, stack: ExitStack) -> theme.Fonts:
        stack.callback(imgui.destroy_context, imgui.create_context())
        io = imgui.get_io()
        io.set_ini_filename(None)
        io.mouse_double_click_time = DOUBLE_CLICK_SECONDS
        io.config_flags |= imgui.ConfigFlags_.docking_enable
        io.config_windows_move_from_title_bar_only = io.config_drag_click_to_input_text = True
        with suppress(OSError, UnicodeError):
            layout = self.editor.root / ".footlight" / LAYOUT_FILE
            imgui.load_ini_settings_from_memory(layout.read_text("utf-8"))
        _keep_chords_whole(self.window)
        address = ctypes.cast(self.window.handle, ctypes.c_void_p).value or 0
        imgui.backends.glfw_init_for_opengl(address, True)
        stack.callback(imgui.backends.glfw_shutdown)
        imgui.backends.opengl3_init("#version 330 core")
        stack.callback(imgui.backends.opengl3_shutdown)
        # Where the framebuffer has more pixels than the window has units, it does the scaling.
        density = self.window.pixels[0] / max(glfw.get_window_size(self.window.handle)[0], 1)
        return theme.install(glfw.get_window_content_scale(self.window.handle)[0] / (density or 1))

    def _take_files(self) -> bool:
        if changed := self._watcher.changed():
            for reload in self.editor.reload, self.desk.assets.reload:
                self.shell.attempt(reload)
            self.shell.busy = True
            self._active = time.perf_counter()
        return changed

    def _lock_mouse(self, locked: bool) -> None:
        self.window.lock_mouse(locked)
        io, deaf = imgui.get_io(), imgui.ConfigFlags_.no_mouse
        io.config_flags = io.config_flags | deaf if locked else io.config_flags & ~deaf

    def _draw(self) -> None:
        imgui.backends.opengl3_new_frame()
        imgui.backends.glfw_new_frame()
        imgui.new_frame()
        im_guizmo.begin_frame()
        self.desk.draw()
        imgui.render()
        self._paint()
        self._shown = True

    def _paint(self) -> None:
        self._device.begin()
        self._device.clear_window(self.window.pixels, theme.DARKEST)
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
