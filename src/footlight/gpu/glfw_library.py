"""The `glfw` package, imported without its two slowest steps."""

import os
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

__all__ = ["glfw"]


def _bundled() -> Path | None:
    """Return the library in its Linux wheel that it would choose."""
    spec = find_spec("glfw")
    session = os.environ.get("PYGLFW_LIBRARY_VARIANT") or os.environ.get("XDG_SESSION_TYPE", "")
    variant = "wayland" if session.lower() == "wayland" else "x11"
    path = Path(spec.origin).parent / variant / "libglfw.so" if spec and spec.origin else None
    return path if path and path.is_file() else None


with ExitStack() as _undoing:
    # Unless it is told, it starts a Python for each GLFW on the machine, to ask its version.
    if "PYGLFW_LIBRARY" not in os.environ and (_library := _bundled()):
        os.environ["PYGLFW_LIBRARY"] = str(_library)
        _undoing.callback(os.environ.pop, "PYGLFW_LIBRARY")
    # If it finds cffi, it loads a C parser, which only its Vulkan functions use.
    if "cffi" not in sys.modules:
        sys.modules["cffi"] = None  # type: ignore[assignment]
        _undoing.callback(sys.modules.pop, "cffi")
    import glfw
