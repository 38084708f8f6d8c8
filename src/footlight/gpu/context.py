"""A GL 3.3 core context with no window."""

import ctypes
import os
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


def is_software(renderer: str) -> bool:
    """Tell from its GL_RENDERER whether a driver rasterises on the CPU."""
    return any(
        word in renderer.lower() for word in ("llvmpipe", "softpipe", "software", "basic render")
    )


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
        devices = self._devices()
        # Mesa's own choice comes first, since it follows DRI_PRIME. But beside another maker's
        # driver, that choice is software.
        platforms = [
            (G.EGL_PLATFORM_SURFACELESS, 0),
            *((G.EGL_PLATFORM_DEVICE, d) for d in devices),
        ]
        seek_gpu = any(map(self._is_gpu, devices)) and not os.environ.get("LIBGL_ALWAYS_SOFTWARE")
        for gpu_only in (True, False) if seek_gpu else (False,):
            for platform, device in platforms:
                if self._open(platform, device):
                    if not (gpu_only and is_software(self._renderer())):
                        return
                    self.close()
        raise GraphicsError(f"no driver offers OpenGL 3.3; {INSTALL_HINT}")

    def _devices(self) -> list[int]:
        devices, count = (c_void_p * 16)(), c_int()
        if address := self.address("eglQueryDevicesEXT"):
            ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_void_p)(address)(16, devices, byref(count))
        return list(filter(None, devices))

    def _is_gpu(self, device: int) -> bool:
        query = ctypes.CFUNCTYPE(c_char_p, c_void_p, c_int)(self.address("eglQueryDeviceStringEXT"))
        return b"EGL_MESA_device_software" not in (query(device, G.EGL_EXTENSIONS) or b"")

    def _open(self, platform: int, device: int) -> bool:
        # A display is shared by every context of the process, so none is ever terminated.
        self._display = self._egl.eglGetPlatformDisplay(platform, device, None)
        usable = self._display and self._egl.eglInitialize(self._display, None, None)
        self.handle = self._create(None) if usable else None
        return bool(self.handle)

    def _renderer(self) -> str:
        self._bind()
        name: bytes = ctypes.CFUNCTYPE(c_char_p, c_int)(self.address("glGetString"))(G.RENDERER)
        return name.decode()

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
