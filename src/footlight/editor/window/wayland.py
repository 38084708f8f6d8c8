"""Lets imgui-bundle, whose GLFW is built for X11 alone, use the `glfw` package's on Wayland."""

import ctypes
import importlib.util
import os
from pathlib import Path


def use_wayland_library() -> None:
    """Call it before either package is imported."""
    library = _folder("glfw") / "wayland/libglfw.so"
    if library.exists():
        # The first is what imgui links to, and supplies the X11 functions that it never calls.
        # The second, being global, wins for all the others.
        ctypes.CDLL(str(_folder("imgui_bundle") / "libglfw.so.3"))
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
        os.environ["PYGLFW_LIBRARY"] = str(library)


def _folder(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent
