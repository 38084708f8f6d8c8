"""One GL context, and the objects that live in it."""

import ctypes
import struct
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import GL_FUNCTIONS, Walker
from footlight.core.render_state import RenderState, Sampler
from footlight.gpu import gl as G
from footlight.gpu.context import GlContext, SharedContext, headless_context, is_software
from footlight.gpu.drawlist import pack_state
from footlight.gpu.errors import GraphicsError

_OPTIONAL = {
    "glDrawElementsInstancedBaseVertexBaseInstance": {b"GL_ARB_base_instance"},
    "glMultiDrawElementsIndirect": {b"GL_ARB_base_instance", b"GL_ARB_multi_draw_indirect"},
}
"""The functions that the walker can do without, and the extensions that each needs."""
CLEAR_STATE = pack_state(RenderState(depth_test="always", cull="none"))
UPLOAD_UNIT = 31
ZERO_BLOCK_BINDING = 23


def _plural(kind: str) -> str:
    return "Queries" if kind == "Query" else f"{kind}s"


class GpuDevice:
    """Owns GL objects. Each is deleted at the first `begin` after its Python owner is collected."""

    def __init__(self, context: GlContext | None = None, *, extensions: bool = True) -> None:
        self._context = context or headless_context()
        self._release = None if context else weakref.finalize(self, self._context.close)
        self._context.make_current()
        self.gl = gl = G.GlFunctions(self._context.address)
        self.objects: set[tuple[str, int]] = set()
        """The kind and GL name of every live object."""
        self._kept_bindings: dict[object, Callable[[], object]] = {}
        self._garbage: list[tuple[str, int]] = []
        self._samplers: dict[Sampler, int] = {}
        self.name: str = gl.GetString(G.RENDERER).decode()
        self.software = is_software(self.name)
        count = gl.integer("GetIntegerv", G.NUM_EXTENSIONS) if extensions else 0
        supported = {gl.GetStringi(G.EXTENSIONS, index) for index in range(count)}
        self._anisotropic = b"GL_EXT_texture_filter_anisotropic" in supported and not self.software
        # A software driver decodes a block for each sample, which is up to 20 times as slow.
        self.compressed_formats = {
            format
            for format, (_, needed) in G.COMPRESSED_FORMATS.items()
            if needed <= supported and not self.software
        }
        self.max_samples = gl.integer("GetIntegerv", G.MAX_SAMPLES)
        self.max_depth_samples = gl.integer("GetIntegerv", G.MAX_DEPTH_SAMPLES)
        self.max_side = gl.integer("GetIntegerv", G.MAX_TEXTURE_SIZE)
        self.max_buffer_texels = gl.integer("GetIntegerv", G.MAX_TEXTURE_BUFFER_SIZE)
        self.instance_buffer = self.create("Buffer")
        self.row_buffer = self.create("Buffer")
        self.staging_buffer = self.create("Buffer")
        self._zero_buffer, self._zero_bytes = self.create("Buffer"), 0
        self._empty_array = self.create("VertexArray")
        absent = [name for name, needed in _OPTIONAL.items() if not needed <= supported]
        addresses = [0 if n in absent else self._context.address(n) for n in GL_FUNCTIONS.split()]
        table = struct.pack(f"{len(addresses)}P", *addresses)
        self.walker = Walker(table, self.instance_buffer, self.row_buffer, self.create("Buffer"))
        for capability in (G.PROGRAM_POINT_SIZE, G.TEXTURE_CUBE_MAP_SEAMLESS):
            gl.Enable(capability)
        gl.Disable(G.DITHER)

    def begin(self) -> None:
        """Make the context current, restore state that others may have changed, delete garbage."""
        self._context.make_current()
        self.walker.forget()
        self.gl.Enable(G.DEPTH_TEST)
        if self._release is None:
            self.gl.Disable(G.SCISSOR_TEST)
            for bind in self._kept_bindings.values():
                bind()
        while self._garbage:
            self._delete(*self._garbage.pop())

    def keep_bound(self, place: object, bind: Callable[[], object]) -> None:
        """Bind something now, and again each frame if others share the context."""
        self._kept_bindings[place] = bind
        bind()

    def zero_block(self, size: int) -> int:
        """Return a uniform block binding point that holds at least this many zero bytes."""
        if size > self._zero_bytes:
            gl, name, self._zero_bytes = self.gl, self._zero_buffer, size
            gl.BindBuffer(G.COPY_WRITE_BUFFER, name)
            gl.BufferData(G.COPY_WRITE_BUFFER, size, bytes(size), G.STATIC_DRAW)
            bind = partial(gl.BindBufferBase, G.UNIFORM_BUFFER, ZERO_BLOCK_BINDING, name)
            self.keep_bound(("block", ZERO_BLOCK_BINDING), bind)
        return ZERO_BLOCK_BINDING

    def _delete(self, kind: str, name: int) -> None:
        self.objects.remove((kind, name))
        if kind == "Program":
            self.gl.DeleteProgram(name)
        else:
            getattr(self.gl, f"Delete{_plural(kind)}")(1, ctypes.byref(ctypes.c_uint(name)))

    def create(self, kind: str, owner: object = None) -> int:
        """Return a new Buffer, Texture, ...; without an owner it lasts as the device does."""
        name: int = (
            self.gl.CreateProgram()
            if kind == "Program"
            else self.gl.integer(f"Gen{_plural(kind)}", 1)
        )
        return self.adopt(kind, name, owner)

    def adopt(self, kind: str, name: int, owner: object = None) -> int:
        """Own an object that was created elsewhere, and return its name."""
        self.objects.add((kind, name))
        if owner is not None:
            weakref.finalize(owner, self._garbage.append, (kind, name))
        return name

    def shared_context(self) -> SharedContext | None:
        """Return a new context that has this one's objects, if the driver gives one."""
        return self._context.share()

    def sampler(self, sampler: Sampler) -> int:
        if known := self._samplers.get(sampler):
            return known
        gl, name = self.gl, self._samplers.setdefault(sampler, self.create("Sampler"))
        minify = (
            G.NEAREST_MIPMAP_NEAREST + 2 * (sampler.mipmap == "linear")
            if sampler.mipmap
            else G.NEAREST
        )
        gl.SamplerParameteri(name, G.MIN_FILTER, minify + (sampler.minify == "linear"))
        gl.SamplerParameteri(name, G.MAG_FILTER, G.NEAREST + (sampler.magnify == "linear"))
        for axis, wrap in zip(G.WRAP_AXES, sampler.wrap, strict=True):
            gl.SamplerParameteri(name, axis, G.WRAPS[wrap])
        gl.SamplerParameterfv(name, G.BORDER_COLOR, G.floats(*sampler.border))
        gl.SamplerParameterf(name, G.LOD_BIAS, sampler.mip_bias)
        # With anisotropy, many drivers filter linearly whatever the filters say.
        if self._anisotropic and sampler.minify == sampler.magnify == "linear":
            gl.SamplerParameterf(name, G.MAX_ANISOTROPY, min(max(sampler.anisotropy, 1.0), 16.0))
        if sampler.compare:
            gl.SamplerParameteri(name, G.COMPARE_MODE, G.COMPARE_REF_TO_TEXTURE)
            gl.SamplerParameteri(name, G.COMPARE_FUNC, G.COMPARE_FUNCS[sampler.compare])
        return name

    def set_state(self, state: RenderState) -> None:
        self.walker.apply(pack_state(state))

    def clamp_depth(self, clamp: bool) -> None:
        """Turn depth clamping, which replaces near and far plane clipping, on or off."""
        (self.gl.Enable if clamp else self.gl.Disable)(G.DEPTH_CLAMP)

    def draw_fullscreen_triangle(self) -> None:
        self.draw_triangles(1)

    def draw_triangles(self, count: int) -> None:
        """Draw triangles with no attributes; their program places the corners."""
        self.gl.BindVertexArray(self._empty_array)
        self.gl.DrawArrays(G.PRIMITIVES["triangles"], 0, 3 * count)

    def finish(self) -> None:
        self._context.make_current()
        self.gl.Finish()

    def error(self) -> int:
        """Return and clear GL's error code, which is 0 unless Footlight has misused it."""
        self._context.make_current()
        return int(self.gl.GetError())

    def bind_window(self, size: tuple[int, int], corner: tuple[int, int] = (0, 0)) -> None:
        """Bind the window's default framebuffer. `corner` is the viewport's bottom left."""
        self.gl.BindFramebuffer(G.FRAMEBUFFER, 0)
        self.gl.Viewport(*corner, *size)

    def clear_window(self, size: tuple[int, int], color: Sequence[float]) -> None:
        self.bind_window(size)
        self.walker.apply(CLEAR_STATE)
        self.gl.ClearBufferfv(G.COLOR, 0, G.floats(*color))

    def read(self, size: tuple[int, int], framebuffer: int = 0) -> NDArray[np.uint8]:
        """Return the window's pixels, or a framebuffer's, as (height, width, 4), top row first."""
        pixels = np.zeros((size[1], size[0], 4), np.uint8)
        self.gl.BindFramebuffer(G.READ_FRAMEBUFFER, framebuffer)
        self.gl.ReadPixels(0, 0, *size, G.RGBA, G.UNSIGNED_BYTE, pixels.ctypes.data)
        return pixels[::-1].copy()

    def close(self) -> None:
        """Delete its objects, and the context unless that belongs to a window."""
        with suppress(GraphicsError):  # On another thread or in a fork, they go with the context.
            self._context.make_current()
            for kind, name in list(self.objects):
                self._delete(kind, name)
        if self._release is not None:
            self._release()
