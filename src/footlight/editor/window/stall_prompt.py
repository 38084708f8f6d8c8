"""The small window that offers to stop a script which does not return.

It is drawn from within the script's call, perhaps halfway through a frame of the editor or before
the editor has a window. So it has GL and imgui contexts of its own, and disturbs no others.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import glfw
from imgui_bundle import imgui

from footlight.app.window import Window
from footlight.editor.watchdog import Stall
from footlight.editor.window import gui, theme
from footlight.scene.input import InputEvent

TITLE = "A script is still running"
SIZE = 480, 170
WAIT_SECONDS = 15.0
# Drawing takes its time from the script, which may just be slow.
REDRAW_SECONDS = 0.25
_STOP = "control", "f8", 1.0, 0


class StallPrompt:
    """A `StallHandler`. Call `close` when the editor runs again."""

    def __init__(self) -> None:
        self.editor_window: Window | None = None
        """F8 counts there too."""
        self._window: Window | None = None
        self._waiting_until = self._drawn = 0.0

    def __call__(self, stall: Stall) -> bool:
        now, answer = time.monotonic(), ""
        if self._window is None and now >= self._waiting_until:
            self._open()
        # Even while the user waits: the system would take the editor for dead.
        glfw.poll_events()
        if (window := self._window) is not None:
            if (events := window.poll()) or now > self._drawn + REDRAW_SECONDS:
                with _contexts_kept():
                    answer, self._drawn = self._draw(window, stall, events), now
            answer = "Wait" if window.closing else "Stop" if _STOP in events else answer
        if self.editor_window is not None and _STOP in self.editor_window.pending:
            answer = "Stop"
        if answer:
            self.close()
            self._waiting_until = now + WAIT_SECONDS * (answer == "Wait")
        return answer == "Stop"

    def close(self) -> None:
        window, self._window, self._waiting_until = self._window, None, 0.0
        if window is not None:
            with _contexts_kept():
                window.context.make_current()
                imgui.set_current_context(self._imgui)
                imgui.backends.opengl3_shutdown()
            imgui.destroy_context(self._imgui)
            window.close()

    def _open(self) -> None:
        with _contexts_kept():
            self._window = window = Window(TITLE, SIZE)
            glfw.swap_interval(0)
            self._imgui = imgui.create_context()
            imgui.set_current_context(self._imgui)
            imgui.get_io().set_ini_filename(None)
            imgui.backends.opengl3_init("#version 330 core")
            self._fonts = theme.install(glfw.get_window_size(window.handle)[0] / SIZE[0])

    def _draw(self, window: Window, stall: Stall, events: Sequence[InputEvent]) -> str:
        window.context.make_current()
        imgui.set_current_context(self._imgui)
        io, (width, height) = imgui.get_io(), glfw.get_window_size(window.handle)
        density = window.pixels[0] / max(width, 1)
        io.display_size = imgui.ImVec2(width, height)
        io.display_framebuffer_scale = imgui.ImVec2(density, density)
        for kind, *values in events:
            if kind == "cursor":
                io.add_mouse_pos_event(*values)
            elif kind == "control" and values[0] == "mouse_left":
                io.add_mouse_button_event(0, bool(values[1]))
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()
        imgui.set_next_window_pos((0, 0))
        imgui.set_next_window_size(io.display_size)
        imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
        imgui.push_style_var(imgui.StyleVar_.window_padding, (gui.em(1.3), gui.em(1.1)))
        imgui.begin(TITLE, None, imgui.WindowFlags_.no_decoration)
        imgui.pop_style_var(2)
        with gui.font(self._fonts.bold, 1.2):
            gui.write(f"A script has been running for {stall.seconds:.0f} s")
        with gui.font(self._fonts.code, 1.1):
            gui.write(str(stall.where), theme.ACCENT, wrap=True)
        note = "It may be in an endless loop. This window closes if it returns."
        gui.write(note, theme.FAINT, wrap=True)
        imgui.set_cursor_pos((width - gui.em(15.7), height - gui.em(2.7)))
        answer = "Stop" if gui.main_button("Stop it (F8)", gui.em(7)) else ""
        imgui.same_line()
        answer = "Wait" if imgui.button("Wait", (gui.em(7), 0)) else answer
        imgui.end()
        imgui.render()
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        window.swap()
        return answer


@contextmanager
def _contexts_kept() -> Iterator[None]:
    # GLFW cannot be asked before it has started.
    gl = glfw.get_current_context() if glfw.init() else None
    own = imgui.get_current_context()
    try:
        yield
    finally:
        glfw.make_context_current(gl)  # type: ignore[arg-type]
        if own is not None:
            imgui.set_current_context(own)
