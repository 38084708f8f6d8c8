"""Radiance RGBE pictures (.hdr)."""

import re

import numpy as np

from footlight.assets.image import Image
from footlight.assets.raster import SAVE_AGAIN, check_size
from footlight.core.diagnostics import ContentError, Location

SIZE = re.compile(rb"\r?\n\r?\n([-+])Y +(\d{1,9}) +([-+])X +(\d{1,9}) *\r?\n")


def decode_radiance(data: bytes, where: Location) -> Image:
    """Return the picture as linear floats, or raise `ContentError`."""
    size = SIZE.search(data)
    if size is None:
        message = "the header does not end with a blank line and a size such as '-Y 512 +X 1024'"
        raise ContentError(where, "syntax", message, fix=SAVE_AGAIN)
    if b"FORMAT=32-bit_rle_xyze" in data[: size.start()]:
        raise ContentError(where, "unsupported", "the colours are XYZE", fix="save it as RGBE")
    height, width = int(size[2]), int(size[4])
    check_size(width, height, 1, where)

    planes, offset = bytearray(), size.end()
    for row in range(height):
        line, offset = _scan_line(data, offset, width)
        if len(line) != 4 * width:
            message = f"row {row + 1} of {height} is damaged or missing"
            raise ContentError(where, "truncated", message, fix=SAVE_AGAIN)
        planes += line
    rgbe = np.frombuffer(planes, np.uint8).reshape(height, 4, width).transpose(0, 2, 1)
    rgbe = rgbe[:: 1 if size[1] == b"-" else -1, :: 1 if size[3] == b"+" else -1]
    units = np.ldexp(np.float32(1), np.arange(-136, 120, dtype=np.int32))
    units[0] = 0
    pixels = np.ones((1, height, width, 4), np.float32)
    pixels[0, ..., :3] = rgbe[..., :3] * units[rgbe[..., 3:]]
    return Image(pixels)


def _scan_line(data: bytes, offset: int, width: int) -> tuple[bytes | bytearray, int]:
    """Return a row as its R, G, B and E planes, and where the next row starts."""
    if data[offset : offset + 4] != b"\2\2" + width.to_bytes(2):
        flat = data[offset : offset + 4 * width]
        return b"".join(flat[channel::4] for channel in range(4)), offset + len(flat)
    line = bytearray()
    offset += 4
    while len(line) < 4 * width and offset < len(data) and (count := data[offset]):
        if count > 128:
            line += data[offset + 1 : offset + 2] * (count - 128)
            offset += 2
        else:
            line += data[offset + 1 : offset + 1 + count]
            offset += 1 + count
    return line, offset
