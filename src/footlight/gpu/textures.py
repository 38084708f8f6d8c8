"""Textures, and the framebuffers that draw into them."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core.render_state import Sampler
from footlight.gpu import gl as G
from footlight.gpu.device import CLEAR_STATE, UPLOAD_UNIT, GpuDevice
from footlight.gpu.errors import GraphicsError

_DEPTH_FORMATS = {
    "depth_stencil": (G.DEPTH24_STENCIL8, G.DEPTH_STENCIL, G.UNSIGNED_INT_24_8),
    "depth": (G.DEPTH_COMPONENT24, G.DEPTH_COMPONENT, G.FLOAT),
}


class GpuTexture:
    """`size` is width, height and layers; `format` one of `gl.FORMATS`, depth or depth_stencil."""

    def __init__(
        self,
        device: GpuDevice,
        shape: str,
        size: tuple[int, int, int],
        format: str,
        pixels: NDArray[Any] | None = None,
    ) -> None:
        self._create(device, shape, size)
        self._allocate(format, pixels)

    def resize(
        self, size: tuple[int, int, int], format: str, pixels: NDArray[Any] | None = None
    ) -> None:
        """Give it new contents, by default undefined. What has it bound goes on reading it."""
        self.size = size
        self._bind_unit()
        self._allocate(format, pixels)

    def _allocate(self, format: str, pixels: NDArray[Any] | None) -> None:
        gl, shape, (width, height, layers) = self._device.gl, self.shape, self.size
        kind = G.FLOAT if pixels is not None and pixels.dtype == np.float32 else G.UNSIGNED_BYTE
        internal_format, *given = _DEPTH_FORMATS.get(format) or (G.FORMATS[format], G.RGBA, kind)
        self._internal_format = internal_format
        if shape in ("3d", "array"):
            data = None if pixels is None else pixels.tobytes()
            gl.TexImage3D(self._target, 0, internal_format, width, height, layers, 0, *given, data)
        for layer, face in enumerate(self._faces()):
            data = None if pixels is None else pixels[layer].tobytes()
            gl.TexImage2D(face, 0, internal_format, width, height, 0, *given, data)
        gl.TexParameteri(self._target, G.MAX_LEVEL, 0)

    def _create(self, device: GpuDevice, shape: str, size: tuple[int, int, int]) -> None:
        self.shape, self.size = shape, size
        self._device, self._target = device, G.TARGETS[shape]
        self.name, self._framebuffer = device.create("Texture", self), 0
        self._bind_unit()
        device.gl.TexParameteri(self._target, G.MIN_FILTER, G.LINEAR)

    def make_mipmaps(self, given: Sequence[NDArray[Any]] = ()) -> None:
        """Generate mipmaps. `given` replaces the first levels of a 2D or cube texture."""
        self._bind_unit()
        self._device.gl.TexParameteri(self._target, G.MAX_LEVEL, 16)
        if not given or max(given[-1].shape[1:3]) > 1:
            self._device.gl.GenerateMipmap(self._target)
        for level, pixels in enumerate(given, 1):
            kind = G.FLOAT if pixels.dtype == np.float32 else G.UNSIGNED_BYTE
            for layer, face in enumerate(self._faces()):
                size, data = (pixels.shape[2], pixels.shape[1]), pixels[layer].tobytes()
                self._device.gl.TexImage2D(
                    face, level, self._internal_format, *size, 0, G.RGBA, kind, data
                )

    def allocate_levels(self) -> None:
        """Give a 2D or cube texture all its mip levels, with undefined contents."""
        self._bind_unit()
        gl, last = self._device.gl, max(self.size[:2]).bit_length() - 1
        for level in range(1, last + 1):
            size = [max(side >> level, 1) for side in self.size[:2]]
            for face in self._faces():
                gl.TexImage2D(
                    face, level, self._internal_format, *size, 0, G.RGBA, G.UNSIGNED_BYTE, None
                )
        gl.TexParameteri(self._target, G.MAX_LEVEL, last)

    def write(self, level: int, layer: int, top: int, rows: NDArray[Any]) -> None:
        """Fill whole rows of a 2D or cube texture that nothing draws with yet."""
        self._bind_unit()
        rows = np.ascontiguousarray(rows)
        kind = G.FLOAT if rows.dtype == np.float32 else G.UNSIGNED_BYTE
        area = 0, top, rows.shape[1], rows.shape[0]
        face = self._faces()[layer]
        self._device.gl.TexSubImage2D(face, level, *area, G.RGBA, kind, rows.ctypes.data)

    def copy_faces(self, corners: Sequence[tuple[int, int]]) -> None:
        """Fill a cube from the bound framebuffer, given each face's lower left corner there."""
        self._bind_unit()
        for face, corner in zip(self._faces(), corners, strict=True):
            self._device.gl.CopyTexSubImage2D(face, 0, 0, 0, *corner, *self.size[:2])

    def bind_as_target(self) -> None:
        """Draw into the first level of a 2D colour texture from now on."""
        gl = self._device.gl
        self._framebuffer = self._framebuffer or self._device.create("Framebuffer", self)
        gl.BindFramebuffer(G.FRAMEBUFFER, self._framebuffer)
        gl.FramebufferTexture2D(G.FRAMEBUFFER, G.COLOR_ATTACHMENT0, self._target, self.name, 0)
        gl.Viewport(0, 0, *self.size[:2])

    def read_as_opaque(self, opaque: bool = True) -> None:
        self._bind_unit()
        self._device.gl.TexParameteri(self._target, G.SWIZZLE_ALPHA, 1 if opaque else G.ALPHA)

    def binding(self, unit: int, sampler: Sampler) -> bytes:
        """Return what the walker needs in order to bind it."""
        return struct.pack("4I", unit, self._target, self.name, self._device.sampler(sampler))

    def bind(self, unit: int, sampler: Sampler) -> None:
        self._bind_unit(unit)
        self._device.gl.BindSampler(unit, self._device.sampler(sampler))

    def keep_bound(self, unit: int, sampler: Sampler) -> None:
        """Keep the texture bound to a unit."""
        self._device.keep_bound(("unit", unit), lambda: self.bind(unit, sampler))

    def _faces(self) -> Sequence[int]:
        """Return the targets that glTexImage2D takes; none for a 3D or array texture."""
        if self.shape == "cube":
            return range(G.TEXTURE_CUBE_MAP_POSITIVE_X, G.TEXTURE_CUBE_MAP_POSITIVE_X + 6)
        return [self._target] if self.shape == "2d" else []

    def _bind_unit(self, unit: int = UPLOAD_UNIT) -> None:
        self._device.gl.ActiveTexture(G.TEXTURE0 + unit)
        self._device.gl.BindTexture(self._target, self.name)


class CompressedTexture(GpuTexture):
    """A 2D or cube texture in one of `device.compressed_formats`, from all its levels' layers."""

    def __init__(
        self,
        device: GpuDevice,
        shape: str,
        size: tuple[int, int, int],
        format: str,
        levels: Sequence[Sequence[bytes]],
    ) -> None:
        self._create(device, shape, size)
        gl, (internal_format, _) = device.gl, G.COMPRESSED_FORMATS[format]
        for level, layers in enumerate(levels):
            sides = [max(side >> level, 1) for side in size[:2]]
            for face, data in zip(self._faces(), layers, strict=False):
                gl.CompressedTexImage2D(face, level, internal_format, *sides, 0, len(data), data)
        if format == "BC4":
            for channel in (G.SWIZZLE_GREEN, G.SWIZZLE_BLUE):
                gl.TexParameteri(self._target, channel, G.RED)


class Framebuffer:
    """Colour buffers and a depth-stencil buffer, which can all be read as textures.

    Making one, `resolve`, `copy_to` and `read` each leave another framebuffer bound.
    """

    def __init__(
        self,
        device: GpuDevice,
        size: tuple[int, int],
        colors: Sequence[str] = ("RGBA8",),
        depth: bool | GpuTexture = True,
        samples: int = 0,
    ) -> None:
        if max(size) > device.max_side:
            raise GraphicsError(f"this GPU draws at most {device.max_side} pixels on a side")
        self._device, self._gl, self.size = device, device.gl, size
        self.colors = [GpuTexture(device, "2d", (*size, 1), format) for format in colors]
        self.depth = (
            GpuTexture(device, "2d", (*size, 1), "depth_stencil")
            if depth is True
            else depth or None
        )
        buffers = {G.COLOR_ATTACHMENT0 + n: G.FORMATS[format] for n, format in enumerate(colors)}
        buffers |= {G.DEPTH_STENCIL_ATTACHMENT: G.DEPTH24_STENCIL8} if depth else {}
        self.name = self._resolved = self._create()
        for point, texture in zip(buffers, filter(None, [*self.colors, self.depth]), strict=True):
            self._gl.FramebufferTexture2D(G.FRAMEBUFFER, point, G.TARGETS["2d"], texture.name, 0)
        if (samples := min(samples, device.max_samples)) > 1:
            self.name = self._create()
            for point, format in buffers.items():
                self._gl.BindRenderbuffer(
                    G.RENDERBUFFER, name := device.create("Renderbuffer", self)
                )
                self._gl.RenderbufferStorageMultisample(G.RENDERBUFFER, samples, format, *size)
                self._gl.FramebufferRenderbuffer(G.FRAMEBUFFER, point, G.RENDERBUFFER, name)
        if buffers and self._gl.CheckFramebufferStatus(G.FRAMEBUFFER) != G.FRAMEBUFFER_COMPLETE:
            raise GraphicsError(f"the GPU has no room for a target of {size[0]}x{size[1]}")
        self.samples = self._gl.integer("GetIntegerv", G.SAMPLES) if samples > 1 and buffers else 1
        """In each pixel. A driver may give more than were asked for."""
        self._unresolved: set[int | None] = set()
        self.bind()
        self.clear(range(len(colors)), (0.0, 0.0, 0.0, 0.0), 1.0, 0)

    def _create(self) -> int:
        self._gl.BindFramebuffer(G.FRAMEBUFFER, name := self._device.create("Framebuffer", self))
        self._draw_buffers(range(len(self.colors)))
        self._gl.ReadBuffer(G.COLOR_ATTACHMENT0 if self.colors else 0)
        return name

    def _draw_buffers(self, numbers: Sequence[int]) -> None:
        points = [G.COLOR_ATTACHMENT0 + number for number in numbers] or [0]
        self._gl.DrawBuffers(len(points), struct.pack(f"{len(points)}I", *points))

    def bind(self, viewport: tuple[int, int, int, int] | None = None) -> None:
        """Bind it for drawing, optionally with a viewport (x, y, width, height)."""
        self._gl.BindFramebuffer(G.FRAMEBUFFER, self.name)
        self._gl.Viewport(*viewport or (0, 0, *self.size))
        if self.name != self._resolved:
            self._unresolved = {None, *range(len(self.colors))}

    def clear(
        self,
        buffers: Sequence[int],
        color: Sequence[float],
        depth: float | None,
        stencil: int | None,
    ) -> None:
        """Clear attachments. The framebuffer must be bound."""
        self._device.walker.apply(CLEAR_STATE)
        for number in buffers:
            if number < len(self.colors):
                self._gl.ClearBufferfv(G.COLOR, number, G.floats(*color))
        if self.depth is None:
            return
        if depth is not None and stencil is not None:
            self._gl.ClearBufferfi(G.DEPTH_STENCIL, 0, depth, stencil)
        elif depth is not None:
            self._gl.ClearBufferfv(G.DEPTH, 0, G.floats(depth))
        elif stencil is not None:
            self._gl.ClearBufferiv(G.STENCIL, 0, struct.pack("i", stencil))

    def resolve(self, number: int | None = 0) -> GpuTexture | None:
        """Return a colour buffer, or for None the depth, as last drawn; None if absent."""
        if number in self._unresolved:
            self._unresolved.remove(number)
            self._gl.BindFramebuffer(G.READ_FRAMEBUFFER, self.name)
            self._gl.BindFramebuffer(G.DRAW_FRAMEBUFFER, self._resolved)
            if number is not None:
                self._gl.ReadBuffer(G.COLOR_ATTACHMENT0 + number)
                self._draw_buffers([number])
            mask = G.DEPTH_BUFFER_BIT if number is None else G.COLOR_BUFFER_BIT
            self._gl.BlitFramebuffer(0, 0, *self.size, 0, 0, *self.size, mask, G.NEAREST)
        if number is None:
            return self.depth
        return self.colors[number] if 0 <= number < len(self.colors) else None

    def copy_to(
        self, target: "Framebuffer", *, flip: bool = False, color: bool = True, depth: bool = False
    ) -> None:
        """Copy its first colour buffer, its depth or both, to a target of its size."""
        if color:
            self.resolve(0)
        if depth:
            self.resolve(None)
        self._gl.BindFramebuffer(G.READ_FRAMEBUFFER, self._resolved)
        self._gl.BindFramebuffer(G.DRAW_FRAMEBUFFER, target.name)
        width, height = self.size
        area = (0, height, width, 0) if flip else (0, 0, width, height)
        mask = G.COLOR_BUFFER_BIT * color | G.DEPTH_BUFFER_BIT * depth
        self._gl.BlitFramebuffer(0, 0, width, height, *area, mask, G.NEAREST)

    def read_floats(self) -> NDArray[np.float32]:
        """Return the first colour buffer as `read` does, but unclamped."""
        self.resolve(0)
        pixels = np.zeros((self.size[1], self.size[0], 4), np.float32)
        self._gl.BindFramebuffer(G.READ_FRAMEBUFFER, self._resolved)
        self._gl.ReadPixels(0, 0, *self.size, G.RGBA, G.FLOAT, pixels.ctypes.data)
        return pixels[::-1].copy()

    def read(self) -> NDArray[np.uint8]:
        """Return the first colour buffer as (height, width, 4), top row first."""
        self.resolve(0)
        return self._device.read(self.size, self._resolved)


@contextmanager
def keeping_target(device: GpuDevice) -> Iterator[None]:
    """Bind the present framebuffer and viewport again when the block ends."""
    gl, viewport = device.gl, np.zeros(4, np.int32)
    name = gl.integer("GetIntegerv", G.DRAW_FRAMEBUFFER_BINDING)
    gl.GetIntegerv(G.VIEWPORT, viewport.ctypes.data)
    try:
        yield
    finally:
        gl.BindFramebuffer(G.FRAMEBUFFER, name)
        gl.Viewport(*viewport.tolist())


class LayeredTarget:
    """An array texture that is drawn into a layer at a time."""

    def __init__(self, device: GpuDevice, size: tuple[int, int, int], format: str) -> None:
        self.texture = GpuTexture(device, "array", size, format)
        self._device, self._depth = device, format == "depth"
        self._name = device.create("Framebuffer", self)

    def begin(self, layer: int) -> None:
        """Bind a layer for drawing. A depth layer is also cleared."""
        gl = self._device.gl
        gl.BindFramebuffer(G.FRAMEBUFFER, self._name)
        point = G.DEPTH_ATTACHMENT if self._depth else G.COLOR_ATTACHMENT0
        gl.FramebufferTextureLayer(G.FRAMEBUFFER, point, self.texture.name, 0, layer)
        gl.Viewport(0, 0, *self.texture.size[:2])
        if self._depth:
            gl.DrawBuffers(1, bytes(4))
            gl.ReadBuffer(0)
            self._device.walker.apply(CLEAR_STATE)
            gl.ClearBufferfv(G.DEPTH, 0, G.floats(1.0))
