"""A GL 3.3 core context with no window."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from ctypes import byref, c_char_p, c_int, c_void_p
from functools import cache
from typing import Protocol

from footlight.gpu import gl as G
from footlight.gpu.errors import INSTALL_HINT, GraphicsError
from footlight.gpu.ownership import ContextOwner

EGL_LIBRARY = "libEGL.so.1"
_SIGNATURES = {
    "eglGetProcAddress": (c_void_p, [c_char_p]),
    "eglGetPlatformDisplay": (c_void_p, [c_int, c_void_p, c_void_p]),
    "eglInitialize": (c_int, [c_void_p] * 3),
    "eglCreateContext": (c_void_p, [c_void_p] * 4),
    "eglMakeCurrent": (c_int, [c_void_p] * 4),
    "eglGetCurrentContext": (c_void_p, []),
    "eglDestroyContext": (c_int, [c_void_p] * 2),
}


class SharedContext(Protocol):
    """Has another context's objects, for use on another thread than the one that closes it."""

    def current(self) -> AbstractContextManager[None]: ...
    def address(self, function: str) -> int: ...
    def close(self) -> None: ...


class GlContext(Protocol):
    def share(self) -> SharedContext | None: ...
    def make_current(self) -> None: ...
    def address(self, function: str) -> int: ...
    def close(self) -> None: ...


def headless_context() -> GlContext:
    if sys.platform == "linux":
        return EglContext()
    from footlight.gpu.glfw_context import GlfwContext

    return GlfwContext("Footlight", (16, 16), visible=False)


@cache
def _library(name: str) -> ctypes.CDLL:
    egl = ctypes.CDLL(name)
    for function, (result, arguments) in _SIGNATURES.items():
        getattr(egl, function).restype, getattr(egl, function).argtypes = result, arguments
    return egl


class EglContext:
    def __init__(self) -> None:
        try:
            self._egl = egl = _library(EGL_LIBRARY)
        except (OSError, AttributeError):
            raise GraphicsError(f"drawing needs {EGL_LIBRARY}; {INSTALL_HINT}") from None
        self._owner = ContextOwner()
        egl.eglBindAPI(G.EGL_OPENGL_API)
        # A display is shared by every context of the process, so none is ever terminated.
        for platform, device in self._platforms():
            self._display = egl.eglGetPlatformDisplay(platform, device, None)
            if self._display and egl.eglInitialize(self._display, None, None):
                self.handle = self._create(None)
                if self.handle:
                    return
        raise GraphicsError(f"no driver offers OpenGL 3.3; {INSTALL_HINT}")

    def share(self) -> "EglContext | None":
        shared = copy(self)
        shared.handle = self._create(self.handle)
        return shared if shared.handle else None

    @contextmanager
    def current(self) -> Iterator[None]:
        self._bind()
        try:
            yield
        finally:
            self._egl.eglMakeCurrent(self._display, None, None, None)

    def _create(self, shared: int | None) -> int | None:
        attributes = (c_int * len(G.EGL_CORE_3_3))(*G.EGL_CORE_3_3)
        context: int | None = self._egl.eglCreateContext(self._display, None, shared, attributes)
        return context

    def _platforms(self) -> Iterator[tuple[int, int | None]]:
        yield G.EGL_PLATFORM_SURFACELESS, None
        if address := self.address("eglQueryDevicesEXT"):
            devices, count = (c_void_p * 16)(), c_int()
            ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_void_p)(address)(16, devices, byref(count))
            yield from ((G.EGL_PLATFORM_DEVICE, device) for device in devices[: count.value])

    def make_current(self) -> None:
        self._owner.check()
        self._bind()

    def _bind(self) -> None:
        egl = self._egl
        if egl.eglGetCurrentContext() != self.handle:
            egl.eglBindAPI(G.EGL_OPENGL_API)
            if not egl.eglMakeCurrent(self._display, None, None, self.handle):
                raise GraphicsError(
                    "another library has OpenGL in use on this thread; give the engine its own"
                )

    def address(self, function: str) -> int:
        return self._egl.eglGetProcAddress(function.encode()) or 0

    def close(self) -> None:
        if self._owner.forked:
            return
        if self._egl.eglGetCurrentContext() == self.handle:
            self._egl.eglMakeCurrent(self._display, None, None, None)
        self._egl.eglDestroyContext(self._display, self.handle)
