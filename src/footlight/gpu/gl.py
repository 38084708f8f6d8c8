"""The GL functions in use, in a table for each context, and the GL and EGL constants."""

import ctypes
import struct
from collections.abc import Callable
from functools import cache
from typing import Any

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
    BufferData:uzpu CheckFramebufferStatus:u:u ClearBufferfv:uip
    ClearBufferfi:uifi ClearBufferiv:uip CompileShader:u CompressedTexImage2D:uiuiiiip
    CopyBufferSubData:uuzzz CreateProgram::u
    CreateShader:u:u DebugMessageCallback:pp DeleteProgram:u DeleteShader:u Disable:u
    DrawArrays:uii DrawBuffers:ip
    Enable:u EnableVertexAttribArray:u Finish: FramebufferRenderbuffer:uuuu
    FramebufferTexture2D:uuuui FramebufferTextureLayer:uuuii GenerateMipmap:u
    GetActiveAttrib:uuipppp GetActiveUniform:uuipppp GetActiveUniformsiv:uipup
    GetActiveUniformBlockName:uuipp GetActiveUniformBlockiv:uuup GetAttribLocation:us:i GetError::u
    GetIntegerv:up GetProgramInfoLog:uipp GetProgramiv:uup GetShaderInfoLog:uipp GetShaderiv:uup
    GetString:u:s GetStringi:uu:s GetUniformLocation:us:i LinkProgram:u
    ReadBuffer:u ReadPixels:iiiiuup RenderbufferStorageMultisample:uiuii SamplerParameterf:uuf
    SamplerParameterfv:uup SamplerParameteri:uui ShaderSource:uipp TexBuffer:uuu
    TexSubImage2D:uiiiiiuup TexImage3DMultisample:uiuiiib GetMultisamplefv:uup Scissor:iiii
    BeginConditionalRender:uu EndConditionalRender: CopyTexSubImage2D:uiiiiiii
    TexImage2D:uiiiiiuup TexImage3D:uiiiiiiuup TexParameteri:uui UniformBlockBinding:uuu
    UseProgram:u VertexAttribDivisor:uu VertexAttribIPointer:uiuip VertexAttribPointer:uiubip
    Viewport:iiii BeginQuery:uu EndQuery:u GetQueryObjectiv:uup GetQueryObjectui64v:uup
"""
_SIGNATURES = {name: rest for name, *rest in (entry.split(":") for entry in _FUNCTIONS.split())}
_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)


@cache
def _float_packer(count: int) -> Callable[..., bytes]:
    return struct.Struct(f"={count}f").pack


def floats(*values: float) -> bytes:
    """Pack numbers as 32-bit floats, clamping any that would overflow."""
    try:
        return _float_packer(len(values))(*values)
    except OverflowError:
        return floats(*(min(max(value, -3e38), 3e38) for value in values))


class GlFunctions:
    """`gl.Viewport(...)` calls glViewport."""

    def __init__(self, get_proc_address: Callable[[str], int]) -> None:
        self._get_proc_address = get_proc_address

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name in _SIGNATURES:
            arguments, *result = _SIGNATURES[name]
        else:  # Gen*, Delete* and Uniform* come in families.
            matrix = name.startswith("UniformMatrix")
            arguments, result = "iibp" if matrix else "iip" if "Uniform" in name else "ip", []
        prototype = _PROTOTYPE(
            _TYPES[result[0]] if result else None, *map(_TYPES.__getitem__, arguments)
        )
        function = vars(self)[name] = prototype(self._get_proc_address(f"gl{name}"))
        return function

    def integer(self, getter: str, *arguments: int) -> int:
        """Return the one number that a function writes through its last argument."""
        value = ctypes.c_int()
        getattr(self, getter)(*arguments, ctypes.byref(value))
        return value.value


UNSIGNED_BYTE, FLOAT, INT, UNSIGNED_INT_24_8 = 0x1401, 0x1406, 0x1404, 0x84FA
RGBA, DEPTH_STENCIL, DEPTH_COMPONENT, RGBA32I = 0x1908, 0x84F9, 0x1902, 0x8D82
FORMATS = {"RGBA8": 0x8058, "SRGB8": 0x8C43, "RGBA16F": 0x881A, "RGBA32F": 0x8814, "R32F": 0x822E}
_S3TC, _BPTC = {b"GL_EXT_texture_compression_s3tc"}, {b"GL_ARB_texture_compression_bptc"}
_S3TC_SRGB = _S3TC | {b"GL_EXT_texture_sRGB"}
COMPRESSED_FORMATS: dict[str, tuple[int, set[bytes]]] = {
    "BC1": (0x83F1, _S3TC),
    "BC2": (0x83F2, _S3TC),
    "BC3": (0x83F3, _S3TC),
    "BC4": (0x8DBB, set()),
    "BC5": (0x8DBD, set()),
    "BC7": (0x8E8C, _BPTC),
    "BC1_SRGB": (0x8C4D, _S3TC_SRGB),
    "BC2_SRGB": (0x8C4E, _S3TC_SRGB),
    "BC3_SRGB": (0x8C4F, _S3TC_SRGB),
    "BC7_SRGB": (0x8E8D, _BPTC),
}
"""Each with the extensions that it needs."""
RED, SWIZZLE_GREEN, SWIZZLE_BLUE = 0x1903, 0x8E43, 0x8E44
DEPTH24_STENCIL8, DEPTH_COMPONENT24 = 0x88F0, 0x81A6
TARGETS = {"2d": 0xDE1, "3d": 0x806F, "cube": 0x8513, "array": 0x8C1A, "buffer": 0x8C2A}
TEXTURE0, TEXTURE_CUBE_MAP_POSITIVE_X, MAX_LEVEL, SWIZZLE_ALPHA = 0x84C0, 0x8515, 0x813D, 0x8E45
MAG_FILTER, MIN_FILTER, WRAP_AXES = 0x2800, 0x2801, (0x2802, 0x2803, 0x8072)
BORDER_COLOR, LOD_BIAS, MAX_ANISOTROPY = 0x1004, 0x8501, 0x84FE
COMPARE_MODE, COMPARE_FUNC, COMPARE_REF_TO_TEXTURE = 0x884C, 0x884D, 0x884E
NEAREST, LINEAR, NEAREST_MIPMAP_NEAREST = 0x2600, 0x2601, 0x2700
WRAPS = {"repeat": 0x2901, "mirror": 0x8370, "clamp": 0x812F, "border": 0x812D}
ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, UNIFORM_BUFFER = 0x8892, 0x8893, 0x8A11
COPY_READ_BUFFER, COPY_WRITE_BUFFER = 0x8F36, 0x8F37
STREAM_DRAW, STATIC_DRAW, MAX_TEXTURE_BUFFER_SIZE = 0x88E0, 0x88E4, 0x8C2B
FRAMEBUFFER, READ_FRAMEBUFFER, DRAW_FRAMEBUFFER, RENDERBUFFER = 0x8D40, 0x8CA8, 0x8CA9, 0x8D41
COLOR_ATTACHMENT0, DEPTH_ATTACHMENT, DEPTH_STENCIL_ATTACHMENT = 0x8CE0, 0x8D00, 0x821A
DRAW_FRAMEBUFFER_BINDING, VIEWPORT = 0x8CA6, 0xBA2
FRAMEBUFFER_COMPLETE, MAX_SAMPLES, MAX_TEXTURE_SIZE = 0x8CD5, 0x8D57, 0xD33
COLOR, DEPTH, STENCIL = 0x1800, 0x1801, 0x1802
COLOR_BUFFER_BIT, DEPTH_BUFFER_BIT = 0x4000, 0x100
DEPTH_TEST, DEPTH_CLAMP, SCISSOR_TEST, DITHER = 0xB71, 0x864F, 0xC11, 0xBD0
ALPHA = 0x1906
PROGRAM_POINT_SIZE, TEXTURE_CUBE_MAP_SEAMLESS = 0x8642, 0x884F
RENDERER, EXTENSIONS, NUM_EXTENSIONS = 0x1F01, 0x1F03, 0x821D
STAGES = {"vertex": 0x8B31, "geometry": 0x8DD9, "fragment": 0x8B30}
COMPILE_STATUS, LINK_STATUS, ACTIVE_UNIFORMS, ACTIVE_ATTRIBUTES = 0x8B81, 0x8B82, 0x8B86, 0x8B89
ACTIVE_UNIFORM_BLOCKS, UNIFORM_BLOCK_INDEX, BLOCK_DATA_SIZE = 0x8A36, 0x8A3A, 0x8A40
TIME_ELAPSED, QUERY_RESULT, QUERY_RESULT_AVAILABLE = 0x88BF, 0x8866, 0x8867
ANY_SAMPLES_PASSED, QUERY_WAIT, STENCIL_BUFFER_BIT = 0x8C2F, 0x8E13, 0x400
MULTISAMPLE_ARRAY, SAMPLES, SAMPLE_POSITION, MAX_DEPTH_SAMPLES = 0x9102, 0x80A9, 0x8E50, 0x910F
PRIMITIVES = {"points": 0, "lines": 1, "triangles": 4}
COMPARE_FUNCS = {
    name: 0x200 + number
    for number, name in enumerate(
        ("never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always")
    )
}
BLEND_FACTORS = {"zero": 0, "one": 1, "src1_color": 0x88F9} | {
    f"{sense}{term}": 0x300 + 2 * number + bool(sense)
    for number, term in enumerate(("src_color", "src_alpha", "dst_alpha", "dst_color"))
    for sense in ("", "one_minus_")
}
BLEND_EQUATIONS = {
    "add": 0x8006,
    "min": 0x8007,
    "max": 0x8008,
    "subtract": 0x800A,
    "reverse_subtract": 0x800B,
}
STENCIL_OPS = {
    "zero": 0,
    "invert": 0x150A,
    "keep": 0x1E00,
    "replace": 0x1E01,
    "increment": 0x1E02,
    "decrement": 0x1E03,
    "increment_wrap": 0x8507,
    "decrement_wrap": 0x8508,
}
CULL_FACES = {"none": 0, "front": 0x404, "back": 0x405}
POLYGON_MODES = {"points": 0x1B00, "wireframe": 0x1B01, "solid": 0x1B02}
VECTOR_TYPES = {
    "float": (FLOAT, 0x8B50, 0x8B51, 0x8B52),
    "int": (INT, 0x8B53, 0x8B54, 0x8B55),
    "bool": (0x8B56, 0x8B57, 0x8B58, 0x8B59),
    "uint": (0x1405, 0x8DC6, 0x8DC7, 0x8DC8),
}
"""Uniform types of one to four components."""
MATRIX_TYPES = {
    **dict(enumerate(("2", "3", "4"), 0x8B5A)),
    **dict(enumerate(("2x3", "2x4", "3x2", "3x4", "4x2", "4x3"), 0x8B65)),
}
SAMPLER_SHAPES = {0x8B5F: "3d", 0x8B60: "cube", 0x8DC5: "cube", 0x8DC1: "array", 0x8DC4: "array"}

EGL_OPENGL_API, EGL_PLATFORM_SURFACELESS, EGL_PLATFORM_DEVICE = 0x30A2, 0x31DD, 0x313F
EGL_EXTENSIONS = 0x3055
EGL_CORE_3_3 = (0x3098, 3, 0x30FB, 3, 0x30FD, 1, 0x3038)
"""Context attributes: major version, minor version, profile mask, EGL_NONE."""
