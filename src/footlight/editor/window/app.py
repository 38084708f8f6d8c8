"""The editor's window and its loop."""

import ctypes
import time
from contextlib import ExitStack, closing, suppress
from typing import Any, cast

# It must come first: it has `glfw` load the same GLFW library that it is linked with.
from imgui_bundle import imgui  # isort: skip

import glfw
import numpy as np
from imgui_bundle.imguizmo import im_guizmo
from numpy.typing import NDArray

from footlight.app.watcher import Watcher
from footlight.app.window import Window
from footlight.core.atomic_files import write_atomically
from footlight.editor.asset_index import AssetIndex
from footlight.editor.open_tabs import remember_tabs
from footlight.editor.private_files import FOLDER, private_folder
from footlight.editor.session import Editor
from footlight.editor.window import theme
from footlight.editor.window.shell import Shell
from footlight.editor.window.stall_prompt import StallPrompt
from footlight.editor.window.workspace import Workspace
from footlight.gpu.device import GpuDevice

DEFAULT_SIZE = 1440, 860
LAYOUT_FILE = "layout.ini"
# Tooltips and menus need a few frames after the last input; then the editor sleeps.
ACTIVE_SECONDS = 0.7
WAIT_SECONDS = 0.1
MIN_FRAME_SECONDS = 1 / 120
# As on the desktop; imgui's own is too short where frames come slowly.
DOUBLE_CLICK_SECONDS = 0.48
_FOCUS = glfw.FOCUSED, glfw.HOVERED


def _keep_chords_whole(window: Window) -> None:
    """Delay a modifier's release by a frame, or a slow frame sees Ctrl+S as plain S.

    So for Tab: the next field takes a frame or two to open, and would miss what is typed at once.
    imgui gets the key after this callback, and ends a frame's input once a key changes twice.
    """

    def on_key(handle: Any, code: int, scancode: int, action: int, modifiers: int) -> None:
        own(handle, code, scancode, action, modifiers)
        modifier = glfw.KEY_LEFT_SHIFT <= code <= glfw.KEY_RIGHT_SUPER
        if action == glfw.RELEASE and (modifier or code == glfw.KEY_TAB):
            for down in (True, False) * (1 if modifier else 2):
                imgui.get_io().add_key_event(imgui.Key.f24, down)

    own: Any = glfw.set_key_callback(window.handle, on_key)


class App:
    """Shows an editor until `finished`. Closing it stops the game and releases GL."""

    def __init__(
        self, editor: Editor, size: tuple[int, int] | None = None, prompt: StallPrompt | None = None
    ) -> None:
        """`prompt` is the editor's `on_stall`, if it has one."""
        self.editor, self._prompt = editor, prompt or StallPrompt()
        self._prompt.close()
        with ExitStack() as stack:
            self.window = stack.enter_context(closing(Window("Footlight", size or DEFAULT_SIZE)))
            if size is None:
                self._fit_screen()
            editor.editing.context = self.window.context
            self._prompt.editor_window = self.window
            stack.callback(setattr, self._prompt, "editor_window", None)
            stack.callback(lambda: editor.editing.close())
            stack.callback(editor.stop)
            self._device = GpuDevice(self.window.context)
            self._of_engine = stack.enter_context(ExitStack())
            self.shell = Shell(editor, self._index_and_watch(), self._start_imgui(stack))
            self.workspace = Workspace(self.shell, self._device)
            glfw.set_drop_callback(self.window.handle, cast("Any", self._on_drop))
            self._resources = stack.pop_all()
        self._shown = False
        self._title = ""
        self._last = self._active = time.perf_counter()

    def run(self, frames: int | None = None) -> None:
        """Draw frames until the user quits, or so many. The user's tabs are remembered."""
        editor, remembered = self.editor, None
        while not self.workspace.finished and frames != 0:
            self.frame()
            if frames is not None:
                frames -= 1
                continue
            tabs = editor.name, [tab.name for tab in editor.tabs]
            if tabs != remembered or self.workspace.finished:
                remembered = tabs
                remember_tabs(editor)
            time.sleep(max(self._last + MIN_FRAME_SECONDS - time.perf_counter(), 0))
            deadline = time.perf_counter() + 5 * WAIT_SECONDS
            while self._active + ACTIVE_SECONDS < (start := time.perf_counter()) < deadline:
                glfw.wait_events_timeout(WAIT_SECONDS)
                if time.perf_counter() - start < WAIT_SECONDS * 0.9 or self._reload_changed():
                    break

    def frame(self) -> None:
        editor, shell, workspace = self.editor, self.shell, self.workspace
        events = shell.input_events = self.window.poll()
        now = time.perf_counter()
        seconds, self._last = now - self._last, now
        shell.busy = False
        shell.has_focus = any(glfw.get_window_attrib(self.window.handle, a) for a in _FOCUS)
        self._reload_changed()
        if editor.game is not None:
            workspace.viewport.forward_input(events)
            editor.game.profiler.follow(events, editor.engine.scene)
            editor.advance(seconds)
        viewport = workspace.viewport
        self.window.share_clipboard(editor.engine.input)
        self._lock_mouse(viewport.playing and viewport.focused and editor.engine.input.mouse_locked)
        if all(self.window.pixels):
            with editor.engine.runtime.span("tools", "editor"):
                self._draw()
            with editor.engine.runtime.span("waiting", "display"):
                self.window.swap()
        if self.window.closing:
            glfw.set_window_should_close(self.window.handle, False)
            shell.defer(workspace.quit)
        shell.run_deferred()
        held = any(imgui.is_mouse_down(button) for button in range(3))
        if not (held or imgui.is_any_item_active()):
            editor.history.end_merge()
            editor.project_history.end_merge()
        if not held:
            shell.attempt(editor.tick)
        self._follow_engine()
        self._prompt.close()
        shell.attempt(workspace.assets.work)
        if events or held or shell.busy or editor.running:
            self._active = time.perf_counter()
        title = f"{'*' * editor.dirty}{editor.tab.title} - {editor.root.name} - Footlight"
        if title != self._title:
            self._title = title
            glfw.set_window_title(self.window.handle, title)

    def pixels(self) -> NDArray[np.uint8]:
        """Return what the window shows as RGB, top row first."""
        # The back buffer is undefined after a swap, so it is drawn once more.
        self._draw()
        return self._device.read(self.window.pixels)[..., :3]

    def close(self) -> None:
        with suppress(OSError):
            if self._shown:
                layout = imgui.save_ini_settings_to_memory().encode()
                write_atomically(private_folder(self.editor.root) / LAYOUT_FILE, layout)
        self._resources.close()

    def _on_drop(self, handle: object, paths: list[str]) -> None:
        self.workspace.assets.folders.take_dropped(paths)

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
            layout = self.editor.root / FOLDER / LAYOUT_FILE
            imgui.load_ini_settings_from_memory(layout.read_text("utf-8"))
        _keep_chords_whole(self.window)
        address = ctypes.cast(self.window.handle, ctypes.c_void_p).value or 0
        imgui.backends.glfw_init_for_opengl(address, True)
        stack.callback(imgui.backends.glfw_shutdown)
        imgui.backends.opengl3_init("#version 330 core")
        stack.callback(imgui.backends.opengl3_shutdown)
        return theme.install(self.window.scale)

    def _index_and_watch(self) -> AssetIndex:
        self._of_engine.close()
        self._engine = engine = self.editor.editing
        roots = (root.path for root in engine.library.files.roots)
        self._watcher = self._of_engine.enter_context(closing(Watcher(roots)))
        return self._of_engine.enter_context(closing(AssetIndex(engine)))

    def _follow_engine(self) -> None:
        """New project settings bring a new engine, perhaps with other asset folders."""
        if self._engine is not self.editor.editing:
            self.shell.asset_index, self.shell.busy = self._index_and_watch(), True

    def _reload_changed(self) -> bool:
        if changed := self._watcher.changed():
            for reload in self.editor.reload, self.workspace.assets.reload:
                self.shell.attempt(reload)
            self._follow_engine()
            self.shell.busy = True
            self._active = time.perf_counter()
        return changed

    def _lock_mouse(self, locked: bool) -> None:
        self.window.lock_mouse(locked)
        io, no_mouse = imgui.get_io(), imgui.ConfigFlags_.no_mouse
        io.config_flags = io.config_flags | no_mouse if locked else io.config_flags & ~no_mouse

    def _draw(self) -> None:
        imgui.backends.opengl3_new_frame()
        imgui.backends.glfw_new_frame()
        imgui.new_frame()
        im_guizmo.begin_frame()
        self.workspace.draw()
        imgui.render()
        self._paint()
        self._shown = True

    def _paint(self) -> None:
        self._device.begin()
        self._device.clear_window(self.window.pixels, theme.DARKEST)
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
