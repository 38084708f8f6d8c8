"""The textures and queries of depth peeling."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from footlight.core.render_state import Sampler
from footlight.gpu import gl as G
from footlight.gpu.device import UPLOAD_UNIT, GpuDevice
from footlight.gpu.textures import Framebuffer

_EXACT = Sampler(minify="nearest", magnify="nearest", mipmap=None)


class DepthLayers:
    """An array of depth buffers with the size and samples of a framebuffer, numbered from 1.

    Making one, or `store`, leaves another framebuffer bound.
    """

    def __init__(self, device: GpuDevice, like: Framebuffer, count: int) -> None:
        self._device, self._gl, self.count = device, device.gl, count
        gl, format, size = device.gl, G.DEPTH24_STENCIL8, (*like.size, count)
        self._target = G.MULTISAMPLE_ARRAY if like.samples > 1 else G.TARGETS["array"]
        self._texture = device.create("Texture", self)
        self._queries = [device.create("Query", self) for _ in range(count)]
        self.bind(UPLOAD_UNIT)
        self.sample_positions = [(0.5, 0.5)]
        """Within a pixel, from 0 to 1."""
        if like.samples > 1:
            gl.TexImage3DMultisample(self._target, like.samples, format, *size, True)
            like.bind()
            self.sample_positions = [self._position(index) for index in range(like.samples)]
        else:
            given = G.DEPTH_STENCIL, G.UNSIGNED_INT_24_8
            gl.TexImage3D(self._target, 0, format, *size, 0, *given, None)
            gl.TexParameteri(self._target, G.MAX_LEVEL, 0)
        self._framebuffers = [device.create("Framebuffer", self) for _ in range(count)]
        for layer, name in enumerate(self._framebuffers):
            gl.BindFramebuffer(G.FRAMEBUFFER, name)
            point = G.DEPTH_STENCIL_ATTACHMENT
            gl.FramebufferTextureLayer(G.FRAMEBUFFER, point, self._texture, 0, layer)
            gl.DrawBuffers(1, bytes(4))
            gl.ReadBuffer(0)
        self.complete: bool = gl.CheckFramebufferStatus(G.FRAMEBUFFER) == G.FRAMEBUFFER_COMPLETE
        """False if the GPU has no room for it."""

    def _position(self, index: int) -> tuple[float, float]:
        self._gl.GetMultisamplefv(G.SAMPLE_POSITION, index, found := (ctypes.c_float * 2)())
        return found[0], found[1]

    def bind(self, unit: int) -> None:
        self._gl.ActiveTexture(G.TEXTURE0 + unit)
        self._gl.BindTexture(self._target, self._texture)
        self._gl.BindSampler(unit, self._device.sampler(_EXACT))

    def store(self, source: Framebuffer, layer: int) -> None:
        """Copy every sample of a framebuffer's depth into a layer."""
        copy_depth(self._device, source, self._framebuffers[layer - 1])

    @contextmanager
    def finding(self, layer: int) -> Iterator[None]:
        """Note whether what is drawn meanwhile gives the layer any sample."""
        self._gl.BeginQuery(G.ANY_SAMPLES_PASSED, self._queries[layer - 1])
        try:
            yield
        finally:
            self._gl.EndQuery(G.ANY_SAMPLES_PASSED)

    @contextmanager
    def if_found(self, layer: int) -> Iterator[None]:
        """Have the GPU skip what is drawn meanwhile if the layer is empty. Layer 0 never is."""
        if layer:
            self._gl.BeginConditionalRender(self._queries[layer - 1], G.QUERY_WAIT)
        try:
            yield
        finally:
            if layer:
                self._gl.EndConditionalRender()


def copy_depth(device: GpuDevice, source: Framebuffer, target: int) -> None:
    """Copy depth, unresolved, to the framebuffer of that name, which has as many samples."""
    gl, area = device.gl, (0, 0, *source.size)
    gl.BindFramebuffer(G.READ_FRAMEBUFFER, source.name)
    gl.BindFramebuffer(G.DRAW_FRAMEBUFFER, target)
    # With the stencil that shares its texels, drivers can copy plain memory.
    gl.BlitFramebuffer(*area, *area, G.DEPTH_BUFFER_BIT | G.STENCIL_BUFFER_BIT, G.NEAREST)


@contextmanager
def scissor(device: GpuDevice, left: int, bottom: int, right: int, top: int) -> Iterator[None]:
    """Limit draws and copies to a rectangle of pixels."""
    device.gl.Enable(G.SCISSOR_TEST)
    device.gl.Scissor(left, bottom, right - left, top - bottom)
    try:
        yield
    finally:
        device.gl.Disable(G.SCISSOR_TEST)
