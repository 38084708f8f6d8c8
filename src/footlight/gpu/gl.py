"""The GL functions and constants in use. Each context has a function table of its own."""

import ctypes
import struct
from collections.abc import Callable
from typing import Any

from footlight.gpu.context import GlContext

# Each is name:arguments or name:arguments:result, in these letters.
_TYPES: dict[str, Any] = {
    "i": ctypes.c_int,
    "u": ctypes.c_uint,
    "f": ctypes.c_float,
    "d": ctypes.c_double,
    "b": ctypes.c_ubyte,
    "z": ctypes.c_ssize_t,
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
}
_FUNCTIONS = """
    ActiveTexture:u AttachShader:uu BindBuffer:uu BindBufferBase:uuu BindFramebuffer:uu
    BindRenderbuffer:uu BindSampler:uu BindTexture:uu BindVertexArray:u BlitFramebuffer:iiiiiiiiuu
    BufferData:uzpu BufferSubData:uzzp CheckFramebufferStatus:u:u ClearBufferfv:uip
    ClearBufferfi:uifi ClearBufferiv:uip CompileShader:u CopyBufferSubData:uuzzz CreateProgram::u
    CreateShader:u:u DeleteProgram:u DeleteShader:u Disable:u DrawArrays:uii DrawBuffers:ip
    Enable:u EnableVertexAttribArray:u Finish: FramebufferRenderbuffer:uuuu
    FramebufferTexture2D:uuuui FramebufferTextureLayer:uuuii GenerateMipmap:u
    GetActiveAttrib:uuipppp GetActiveUniform:uuipppp GetActiveUniformsiv:uipup
    GetAttribLocation:us:i GetError::u
    GetIntegerv:up GetProgramInfoLog:uipp GetProgramiv:uup GetShaderInfoLog:uipp GetShaderiv:uup
    GetString:u:s GetStringi:uu:s GetUniformBlockIndex:us:i GetUniformLocation:us:i LinkProgram:u
    ReadBuffer:u ReadPixels:iiiiuup RenderbufferStorageMultisample:uiuii SamplerParameterf:uuf
    SamplerParameterfv:uup SamplerParameteri:uui ShaderSource:uipp TexBuffer:uuu
    TexImage2D:uiiiiiuup TexImage3D:uiiiiiiuup TexParameteri:uui UniformBlockBinding:uuu
    UseProgram:u VertexAttribDivisor:uu VertexAttribIPointer:uiuip VertexAttribPointer:uiubip
    Viewport:iiii
"""
_SIGNATURES = {name: rest for name, *rest in (entry.split(":") for entry in _FUNCTIONS.split())}
_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)


def floats(*values: float) -> bytes:
    """Return numbers as GL takes them, held to what a float can be."""
    try:
        return struct.pack(f"={len(values)}f", *values)
    except OverflowError:
        return floats(*(min(max(value, -3e38), 3e38) for value in values))


class Functions:
    """`gl.Viewport(...)` calls glViewport."""

    def __init__(self, context: GlContext) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name in _SIGNATURES:
            arguments, *result = _SIGNATURES[name]
        else:  # Gen*, Delete* and Uniform* come in families.
            matrix = name.startswith("UniformMatrix")
            arguments, result = "iibp" if matrix else "iip" if "Uniform" in name else "ip", []
        prototype = _PROTOTYPE(
            _TYPES[result[0]] if result else None, *map(_TYPES.__getitem__, arguments)
        )
        function = vars(self)[name] = prototype(self._context.address(f"gl{name}"))
        return function

    def integer(self, getter: str, *arguments: int) -> int:
        """Return the one number that a function writes through its last argument."""
        value = ctypes.c_int()
        getattr(self, getter)(*arguments, ctypes.byref(value))
        return value.value


BYTE, FLOAT, INT, UNSIGNED_INT_24_8 = 0x1401, 0x1406, 0x1404, 0x84FA
RGBA, DEPTH_STENCIL, DEPTH_COMPONENT = 0x1908, 0x84F9, 0x1902
FORMATS = {"RGBA8": 0x8058, "SRGB8": 0x8C43, "RGBA16F": 0x881A, "RGBA32F": 0x8814}
DEPTH24_STENCIL8, DEPTH_COMPONENT24 = 0x88F0, 0x81A6
TARGETS = {"2d": 0xDE1, "3d": 0x806F, "cube": 0x8513, "array": 0x8C1A, "buffer": 0x8C2A}
TEXTURE0, FIRST_CUBE_FACE, MAX_LEVEL, SWIZZLE_ALPHA = 0x84C0, 0x8515, 0x813D, 0x8E45
MAG_FILTER, MIN_FILTER, WRAP_AXES = 0x2800, 0x2801, (0x2802, 0x2803, 0x8072)
BORDER_COLOR, LOD_BIAS, ANISOTROPY = 0x1004, 0x8501, 0x84FE
COMPARE_MODE, COMPARE_FUNCTION, COMPARE_TO_TEXTURE = 0x884C, 0x884D, 0x884E
NEAREST, LINEAR, NEAREST_MIPMAP_NEAREST = 0x2600, 0x2601, 0x2700
WRAPS = {"repeat": 0x2901, "mirror": 0x8370, "clamp": 0x812F, "border": 0x812D}
ARRAY_BUFFER, ELEMENT_BUFFER, UNIFORM_BUFFER = 0x8892, 0x8893, 0x8A11
COPY_READ_BUFFER, COPY_WRITE_BUFFER = 0x8F36, 0x8F37
STREAM_DRAW, STATIC_DRAW = 0x88E0, 0x88E4
FRAMEBUFFER, READ_FRAMEBUFFER, DRAW_FRAMEBUFFER, RENDERBUFFER = 0x8D40, 0x8CA8, 0x8CA9, 0x8D41
COLOR_ATTACHMENT0, DEPTH_ATTACHMENT, DEPTH_STENCIL_ATTACHMENT = 0x8CE0, 0x8D00, 0x821A
FRAMEBUFFER_COMPLETE, MAX_SAMPLES, MAX_TEXTURE_SIZE = 0x8CD5, 0x8D57, 0xD33
COLOR, DEPTH, STENCIL = 0x1800, 0x1801, 0x1802
COLOR_BIT, DEPTH_BIT = 0x4000, 0x100
DEPTH_TEST, DEPTH_CLAMP, PROGRAM_POINT_SIZE, SEAMLESS_CUBES, DITHER = (
    0xB71,
    0x864F,
    0x8642,
    0x884F,
    0xBD0,
)
SCISSOR_TEST = 0xC11
RENDERER, EXTENSIONS, EXTENSION_COUNT = 0x1F01, 0x1F03, 0x821D
STAGES = {"vertex": 0x8B31, "geometry": 0x8DD9, "fragment": 0x8B30}
COMPILE_STATUS, LINK_STATUS, ACTIVE_UNIFORMS, ACTIVE_ATTRIBUTES = 0x8B81, 0x8B82, 0x8B86, 0x8B89
UNIFORM_BLOCK_INDEX = 0x8A3A
PRIMITIVES = {"points": 0, "lines": 1, "triangles": 4}
COMPARES = {
    name: 0x200 + number
    for number, name in enumerate(
        ("never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always")
    )
}
