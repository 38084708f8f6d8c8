"""The editor as a window. It holds no rules of its own: every change is one of the commands."""

from footlight.editor.window.wayland import use_wayland_library
from footlight.gpu.window_system import on_wayland

if on_wayland():
    use_wayland_library()
