"""The `glfw` package, with its library for the window system that can be reached.

Left alone it chooses at import by XDG_SESSION_TYPE, which is wrong or unset under ssh, in
containers and in nested sessions.
"""

import os

from footlight.gpu.errors import GraphicsError
from footlight.gpu.window_system import VARIANT, on_wayland

__all__ = ["glfw"]

_unset = VARIANT not in os.environ
os.environ.setdefault(VARIANT, "wayland" if on_wayland() else "x11")
try:
    import glfw
except ImportError as error:
    raise GraphicsError(
        f"windows need the library GLFW, which does not load: {error}\n"
        "  fix: run pip install --force-reinstall --only-binary glfw glfw"
    ) from None
finally:
    if _unset:
        del os.environ[VARIANT]
