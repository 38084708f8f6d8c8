"""KTX 2 images: Basis Universal (ETC1S and UASTC), and plain 8-bit ones."""

import math
import struct

import numpy as np

from footlight.assets.decoders import Decoders
from footlight.assets.image import Image
from footlight.assets.raster import SAVE_AGAIN, check_size
from footlight.core.diagnostics import ContentError, Location

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
# The format, sizes and counts; then where the largest level lies.
_HEADER = struct.Struct("<12xI4x5I4xI32x2Q")
BASIS = 0
CHANNELS = {23: 3, 29: 3, 37: 4, 43: 4}
"""By Vulkan's format number: RGB and RGBA, each linear and sRGB."""


def decode_ktx2(data: bytes, where: Location, decoders: Decoders, what: str = "the file") -> Image:
    """Return the largest level of each face or layer, or raise `ContentError`."""
    cut_short = ContentError(where, "truncated", f"{what} is a damaged image", fix=SAVE_AGAIN)
    if len(data) < _HEADER.size:
        raise cut_short
    format, width, height, depth, layers, faces, packing, start, size = _HEADER.unpack_from(data)
    cube = faces == 6 and not layers and width == height
    if depth or not (faces == 1 or cube) or not (format == BASIS or format in CHANNELS):
        message = f"{what} is a KTX 2 image of a format or shape that is not read"
        fix = "encode it as ETC1S or UASTC, or save it as PNG or DDS"
        raise ContentError(where, "unsupported", message, fix=fix)
    count, height = faces * max(layers, 1), max(height, 1)
    check_size(width, height, count, where)
    if format == BASIS:
        pixels = np.stack(decoders.decode("opengl_basisu", f"{what}, a KTX 2 image,", where, data))
    elif packing:
        message = f"{what} is a supercompressed KTX 2 image, but neither ETC1S nor UASTC"
        raise ContentError(where, "unsupported", message, fix="encode it as one of those")
    else:
        shape = count, height, width, CHANNELS[format]
        if len(stored := data[start : start + size]) != math.prod(shape):
            raise cut_short
        pixels = np.full((*shape[:3], 4), 255, np.uint8)
        pixels[..., : shape[3]] = np.frombuffer(stored, np.uint8).reshape(shape)
    return Image(pixels, "cube" if cube else "array" if layers > 1 else "2d")
