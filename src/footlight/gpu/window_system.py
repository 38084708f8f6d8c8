"""Which of X11 and Wayland to open windows on."""

import ctypes
import os
import sys
from pathlib import Path

VARIANT = "PYGLFW_LIBRARY_VARIANT"


def on_wayland() -> bool:
    """X11 comes first, XWayland included: there, windows have frames on every desktop."""
    if sys.platform != "linux":
        return False
    if chosen := os.environ.get(VARIANT):
        return chosen.lower() == "wayland"
    folder, name = os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("WAYLAND_DISPLAY")
    return Path(folder, name or "wayland-0").is_socket() and not _x11_reachable()


def _x11_reachable() -> bool:
    try:
        x11 = ctypes.CDLL("libX11.so.6")
    except OSError:
        return False
    x11.XOpenDisplay.restype = ctypes.c_void_p
    if display := x11.XOpenDisplay(None):
        x11.XCloseDisplay(ctypes.c_void_p(display))
    return bool(display)
