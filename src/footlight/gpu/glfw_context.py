"""A GL 3.3 core context that belongs to a window."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import cast

from footlight.gpu.errors import INSTALL_HINT, GraphicsError
from footlight.gpu.glfw_binding import glfw
from footlight.gpu.ownership import ContextOwner


def _set_hints(visible: bool) -> None:
    glfw.default_window_hints()
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
    glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, sys.platform == "darwin")
    glfw.window_hint(glfw.VISIBLE, visible)
    glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
    glfw.window_hint(glfw.ALPHA_BITS, 0)
    if sys.platform == "linux":
        # A thread cannot switch between GLX and EGL, which engines without a window use.
        glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API)


class GlfwContext:
    def __init__(
        self, title: str, size: tuple[int, int], *, visible: bool, fullscreen: bool = False
    ) -> None:
        if sys.platform == "darwin" and threading.current_thread() is not threading.main_thread():
            raise GraphicsError("macOS makes windows only on the main thread; draw on that one")
        self._owner = ContextOwner()
        glfw.ERROR_REPORTING = "ignore"
        if not glfw.init():
            raise GraphicsError(
                "there is no display to open a window on; without one, use `footlight render`, "
                "`footlight run --headless` or fl.Engine"
            )
        _set_hints(visible)
        monitor = glfw.get_primary_monitor() if fullscreen else None
        width, height = glfw.get_video_mode(monitor).size if monitor else size
        self.window = glfw.create_window(width, height, title, monitor, None)
        if not self.window:
            cause = os.fsdecode(glfw.get_error()[1] or "")
            raise GraphicsError(
                f"no window with OpenGL 3.3 can be opened ({cause}); {INSTALL_HINT}"
            )
        self.make_current()

    def make_current(self) -> None:
        self._owner.check()
        glfw.make_context_current(self.window)

    def share(self) -> "GlfwContext | None":
        _set_hints(visible=False)
        shared = copy(self)
        shared.window = glfw.create_window(16, 16, "", None, self.window)
        return shared if shared.window else None

    @contextmanager
    def current(self) -> Iterator[None]:
        glfw.make_context_current(self.window)
        if not glfw.get_current_context():
            raise GraphicsError("the driver gives a second thread no OpenGL context")
        try:
            yield
        finally:
            glfw.make_context_current(None)  # type: ignore[arg-type]

    def address(self, function: str) -> int:
        return cast("int", glfw.get_proc_address(function) or 0)

    def close(self) -> None:
        if self._owner.forked:
            return
        glfw.destroy_window(self.window)
        glfw.poll_events()
