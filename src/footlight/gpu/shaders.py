"""Linked GL programs and their uniforms."""

import ctypes
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from footlight.gpu import gl as G
from footlight.gpu.device import GpuDevice
from footlight.gpu.errors import ShaderError

LOG_BYTES = 1 << 14
_VECTORS = {
    code: (f"Uniform{width}{letter}v", dtype, 1, width)
    for scalar, letter, dtype in (
        ("float", "f", np.float32),
        ("int", "i", np.int32),
        ("bool", "i", np.int32),
        ("uint", "ui", np.uint32),
    )
    for width, code in enumerate(G.VECTOR_TYPES[scalar], 1)
}
_MATRICES = {
    code: (f"UniformMatrix{shape}fv", np.float32, int(shape[-1]), int(shape[0]))
    for code, shape in G.MATRIX_TYPES.items()
}


class ActiveUniform(NamedTuple):
    location: int
    type: int
    length: int

    @property
    def sampler_shape(self) -> str | None:
        """The shape of texture that it reads, or None if it is no sampler."""
        if self.type in _VECTORS or self.type in _MATRICES:
            return None
        return G.SAMPLER_SHAPES.get(self.type, "2d")


def link(gl: G.GlFunctions, stages: Mapping[str, str]) -> int:
    """Compile and link stages, given by name. Return the program's name, or raise `ShaderError`."""
    program: int = gl.CreateProgram()
    try:
        for stage, text in stages.items():
            _attach(gl, program, stage, text)
        gl.LinkProgram(program)
        if not gl.integer("GetProgramiv", program, G.LINK_STATUS):
            raise ShaderError("link", _log(gl, "GetProgramInfoLog", program))
    except ShaderError:
        gl.DeleteProgram(program)
        raise
    return program


def _attach(gl: G.GlFunctions, program: int, stage: str, text: str) -> None:
    shader = gl.CreateShader(G.STAGES[stage])
    # Some drivers refuse other characters even in a comment. Lines and columns do not move.
    source = ctypes.c_char_p(text.encode("ascii", "replace"))
    try:
        gl.ShaderSource(shader, 1, ctypes.byref(source), None)
        gl.CompileShader(shader)
        if not gl.integer("GetShaderiv", shader, G.COMPILE_STATUS):
            raise ShaderError(stage, _log(gl, "GetShaderInfoLog", shader))
        gl.AttachShader(program, shader)
    finally:
        gl.DeleteShader(shader)


def _log(gl: G.GlFunctions, getter: str, name: int) -> str:
    getattr(gl, getter)(name, LOG_BYTES, None, log := ctypes.create_string_buffer(LOG_BYTES))
    return log.value.decode(errors="replace")


class GpuProgram:
    """Owns a program, given as the stages to `link` or as what that returned."""

    def __init__(self, device: GpuDevice, program: Mapping[str, str] | int) -> None:
        self._device, self._gl = device, device.gl
        name = program if isinstance(program, int) else link(device.gl, program)
        self.name = device.adopt("Program", name, self)
        self.uniforms = {
            name: ActiveUniform(location, kind, length)
            for name, kind, length in self._active("Uniform", self._outside_blocks())
            if (location := self._gl.GetUniformLocation(self.name, name.encode())) >= 0
        }
        attributes = range(self._gl.integer("GetProgramiv", self.name, G.ACTIVE_ATTRIBUTES))
        self.attributes = {
            name: location
            for name, _, _ in self._active("Attrib", attributes)
            if (location := self._gl.GetAttribLocation(self.name, name.encode())) >= 0
        }
        self._values: dict[str, bytes] = {}

    @property
    def sampler_count(self) -> int:
        return sum(uniform.length for uniform in self.uniforms.values() if uniform.sampler_shape)

    def use(self) -> None:
        self._gl.UseProgram(self.name)
        self._device.walker.forget()

    def bind_blocks(self, buffers: Mapping[str, tuple[int, int]]) -> None:
        """Bind every uniform block, given the binding point and size of each name's buffer.

        A block with no buffer large enough reads zeros, since drawing would be undefined.
        """
        gl, name = self._gl, ctypes.create_string_buffer(256)
        for index in range(gl.integer("GetProgramiv", self.name, G.ACTIVE_UNIFORM_BLOCKS)):
            gl.GetActiveUniformBlockName(self.name, index, len(name), None, name)
            needed = gl.integer("GetActiveUniformBlockiv", self.name, index, G.BLOCK_DATA_SIZE)
            binding, size = buffers.get(name.value.decode(), (0, -1))
            if size < needed:
                binding = self._device.zero_block(needed)
            gl.UniformBlockBinding(self.name, index, binding)

    def set(self, name: str, value: ArrayLike) -> None:
        """Set a uniform of the program in use, if it has one of that name.

        A flat value is cut or padded with zeros. Of a shaped one, each vector or matrix (which
        goes row by row) is cut to the declared type.
        """
        uniform = self.uniforms.get(name)
        if uniform is None:
            return
        kind = _MATRICES.get(uniform.type) or _VECTORS.get(uniform.type) or _VECTORS[G.INT]
        function, dtype, rows, columns = kind
        array = np.asarray(value)
        if array.ndim > 1:
            array = array[..., :rows, :columns] if rows > 1 else array[..., :columns]
        size = 4 * rows * columns * uniform.length
        data = array.astype(dtype).tobytes()[:size].ljust(size, b"\0")
        if self._values.get(name) != data:
            self._values[name] = data
            transpose = (True,) if rows > 1 else ()
            getattr(self._gl, function)(uniform.location, uniform.length, *transpose, data)

    def _outside_blocks(self) -> list[int]:
        """Return the indices of the uniforms outside uniform blocks, which hold hundreds more."""
        count = self._gl.integer("GetProgramiv", self.name, G.ACTIVE_UNIFORMS)
        indices, blocks = np.arange(count, dtype=np.uint32), np.zeros(count, np.int32)
        self._gl.GetActiveUniformsiv(
            self.name, count, indices.ctypes.data, G.UNIFORM_BLOCK_INDEX, blocks.ctypes.data
        )
        return np.flatnonzero(blocks < 0).tolist()

    def _active(self, what: str, indices: Iterable[int]) -> Iterator[tuple[str, int, int]]:
        name, length, kind = ctypes.create_string_buffer(256), ctypes.c_int(), ctypes.c_int()
        for index in indices:
            describe = getattr(self._gl, f"GetActive{what}")
            describe(self.name, index, 256, None, ctypes.byref(length), ctypes.byref(kind), name)
            yield name.value.decode().removesuffix("[0]"), kind.value, length.value
