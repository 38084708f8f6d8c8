"""DirectDraw surfaces (.dds): flat, cube, volume and array; packed, float and block-compressed."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.image import CompressedPixels, Image, Shape
from footlight.assets.raster import SAVE_AGAIN, check_size
from footlight.core.diagnostics import ContentError, Location

HEADER = struct.Struct("<8xIII4xII48xI4sI4I4xI12x")
DX10_HEADER = struct.Struct("<4I4x")
ALPHA_PIXELS, ALPHA_ONLY, FOUR_CC, PALETTE, LUMINANCE, SIGNED = 1, 2, 4, 0x20, 0x20000, 0x80000
CUBE, ALL_FACES, VOLUME = 0x200, 0xFC00, 0x200000
DX10_VOLUME, DX10_CUBE = 4, 4
CONVERT = "save it as DXT1, DXT5, BC7, 8-bit RGBA or half-float RGBA"


@dataclass(frozen=True, slots=True)
class Blocks:
    """Compressed in blocks of 4×4, by the number and name that Pillow's decoder knows."""

    number: int
    name: str
    mode: str = "RGBA"

    def size(self, width: int, height: int) -> int:
        return -(-width // 4) * -(-height // 4) * (8 if self.number in (1, 4) else 16)

    def decode(self, data: bytes, width: int, height: int) -> NDArray[Any]:
        import PIL.Image

        picture = PIL.Image.frombytes(
            self.mode, (width, height), data, "bcn", self.number, self.name
        )
        return _rgba(np.asarray(picture).reshape(height, width, -1))


@dataclass(frozen=True, slots=True)
class Channels:
    """One number of a NumPy type for each channel."""

    type: str
    count: int

    def size(self, width: int, height: int) -> int:
        return width * height * self.count * np.dtype(self.type).itemsize

    def decode(self, data: bytes, width: int, height: int) -> NDArray[Any]:
        values = np.frombuffer(data, self.type).reshape(height, width, self.count)
        if self.type == "<u2":
            return _rgba((values >> 8).astype(np.uint8))
        return _rgba(values if self.type == "u1" else np.nan_to_num(values).astype(np.float32))


@dataclass(frozen=True, slots=True)
class Packed:
    """Red, green, blue and alpha as bit fields of one word."""

    bits: int
    masks: tuple[int, ...]

    def size(self, width: int, height: int) -> int:
        return width * height * self.bits // 8

    def decode(self, data: bytes, width: int, height: int) -> NDArray[Any]:
        padded = np.zeros((height, width, 4), np.uint8)
        padded[..., : self.bits // 8] = np.frombuffer(data, np.uint8).reshape(height, width, -1)
        words = padded.view("<u4")[..., 0]
        pixels = np.full((height, width, 4), (0, 0, 0, 255), np.uint8)
        for channel, mask in enumerate(self.masks):
            if mask:
                pixels[..., channel] = np.rint((words & mask) * (255 / mask))
        return pixels


Format = Blocks | Channels | Packed
BC1, BC2, BC3 = Blocks(1, "DXT1"), Blocks(2, "DXT3"), Blocks(3, "DXT5")
BC4, BC5, BC5_SIGNED = Blocks(4, "BC4", "L"), Blocks(5, "BC5", "RGB"), Blocks(5, "BC5S", "RGB")
BY_FOUR_CC: dict[bytes, Format] = {
    b"DXT1": BC1,
    **dict.fromkeys((b"DXT2", b"DXT3"), BC2),
    **dict.fromkeys((b"DXT4", b"DXT5"), BC3),
    **dict.fromkeys((b"ATI1", b"BC4U"), BC4),
    **dict.fromkeys((b"ATI2", b"BC5U"), BC5),
    b"BC5S": BC5_SIGNED,
    # Direct3D 9's format numbers stand in the place of four letters.
    **{
        number.to_bytes(4, "little"): Channels(kind, count)
        for number, kind, count in (
            (36, "<u2", 4),
            (111, "<f2", 1),
            (112, "<f2", 2),
            (113, "<f2", 4),
            (114, "<f4", 1),
            (115, "<f4", 2),
            (116, "<f4", 4),
        )
    },
}
BY_DXGI: dict[int, Format] = {
    2: Channels("<f4", 4),
    6: Channels("<f4", 3),
    10: Channels("<f2", 4),
    11: Channels("<u2", 4),
    16: Channels("<f4", 2),
    24: Packed(32, (0x3FF, 0xFFC00, 0x3FF00000, 0xC0000000)),
    **dict.fromkeys((27, 28, 29), Channels("u1", 4)),
    34: Channels("<f2", 2),
    35: Channels("<u2", 2),
    41: Channels("<f4", 1),
    49: Channels("u1", 2),
    54: Channels("<f2", 1),
    56: Channels("<u2", 1),
    61: Channels("u1", 1),
    65: Packed(8, (0, 0, 0, 0xFF)),
    **dict.fromkeys((70, 71, 72), BC1),
    **dict.fromkeys((73, 74, 75), BC2),
    **dict.fromkeys((76, 77, 78), BC3),
    **dict.fromkeys((79, 80), BC4),
    **dict.fromkeys((82, 83), BC5),
    84: BC5_SIGNED,
    85: Packed(16, (0xF800, 0x7E0, 0x1F, 0)),
    86: Packed(16, (0x7C00, 0x3E0, 0x1F, 0x8000)),
    **dict.fromkeys((87, 90, 91), Packed(32, (0xFF0000, 0xFF00, 0xFF, 0xFF000000))),
    **dict.fromkeys((88, 92, 93), Packed(32, (0xFF0000, 0xFF00, 0xFF, 0))),
    **dict.fromkeys((97, 98, 99), Blocks(7, "BC7")),
}


def decode_dds(data: bytes, where: Location) -> Image:
    """Return every layer with the smaller levels that the file holds, or raise `ContentError`."""
    _need(data, HEADER.size, where)
    _, height, width, depth, levels, flags, four_cc, bits, *masks, caps = HEADER.unpack_from(data)
    offset, count = HEADER.size, 1
    shape: Shape = "cube" if caps & CUBE else "3d" if caps & VOLUME else "2d"
    if flags & FOUR_CC and four_cc == b"DX10":
        _need(data, offset + DX10_HEADER.size, where)
        dxgi, dimension, options, count = DX10_HEADER.unpack_from(data, offset)
        offset += DX10_HEADER.size
        format, name = BY_DXGI.get(dxgi), f"DXGI {dxgi}"
        flat: Shape = "array" if count > 1 else "2d"
        shape = "cube" if options & DX10_CUBE else "3d" if dimension == DX10_VOLUME else flat
    elif shape == "cube" and caps & ALL_FACES != ALL_FACES:
        raise ContentError(where, "unsupported", "the cube lacks faces", fix="save all six faces")
    elif flags & FOUR_CC:
        format, name = BY_FOUR_CC.get(four_cc), repr(four_cc.decode("latin-1"))
    else:
        format, name = _packed(flags, bits, masks), f"{bits}-bit with flags {flags:#x}"
    if format is None:
        raise ContentError(where, "unsupported", f"the pixel format is {name}", fix=CONVERT)

    layers = {"2d": 1, "cube": 6, "3d": depth, "array": count}[shape]
    check_size(width, height, layers, where)
    if shape == "cube" and width != height:
        message = f"the cube's faces are {width}×{height}"
        raise ContentError(where, "bad-value", message, fix="make them square")
    # A volume keeps its slices together; other layers are each followed by their small levels.
    levels = 1 if shape == "3d" else max(min(levels, max(width, height).bit_length()), 1)
    sides = [(max(width >> level, 1), max(height >> level, 1)) for level in range(levels)]
    stride = sum(format.size(*side) for side in sides)
    _need(data, offset + stride * (layers - 1) + format.size(width, height), where)
    # Some writers count the faces of one cube, so only the file's length tells.
    if shape == "cube" and count > 1 and len(data) >= offset + stride * layers * 2:
        fix = "save each cube in a file of its own"
        raise ContentError(where, "unsupported", "it is an array of cubes", fix=fix)
    stored, decoded = [], []
    for side in sides:
        size, starts = format.size(*side), range(offset, offset + stride * layers, stride)
        if starts[-1] + size > len(data):
            break
        stored.append(tuple(data[start : start + size] for start in starts))
        decoded.append(np.stack([format.decode(layer, *side) for layer in stored[-1]]))
        offset += size
    compressed = None
    # Missing mipmaps can be generated only from decoded pixels, and decoding shifts signed ones.
    complete = len(stored) == max(width, height).bit_length()
    if isinstance(format, Blocks) and format != BC5_SIGNED and complete:
        compressed = CompressedPixels(f"BC{format.number}", tuple(stored))
    return Image(decoded[0], shape, tuple(decoded[1:]), compressed=compressed)


def _packed(flags: int, bits: int, masks: list[int]) -> Packed | None:
    if bits not in (8, 16, 24, 32) or flags & (PALETTE | SIGNED):
        return None
    red, green, blue, alpha = masks
    if flags & LUMINANCE:
        green = blue = red
    return Packed(bits, (red, green, blue, alpha if flags & (ALPHA_PIXELS | ALPHA_ONLY) else 0))


def _rgba(values: NDArray[Any]) -> NDArray[Any]:
    """Fill absent channels: one channel is grey; otherwise blue is 0 and alpha opaque."""
    pixels = np.zeros((*values.shape[:2], 4), values.dtype)
    pixels[..., 3] = 255 if values.dtype == np.uint8 else 1
    pixels[..., : 3 if values.shape[2] == 1 else values.shape[2]] = values
    return pixels


def _need(data: bytes, size: int, where: Location) -> None:
    if len(data) < size:
        message = f"the file ends after {len(data):,} of {size:,} bytes"
        raise ContentError(where, "truncated", message, fix=SAVE_AGAIN)
