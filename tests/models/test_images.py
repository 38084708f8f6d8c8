import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models.support import assert_read_or_refused, damaged, faults, library_of, picture

from footlight.assets.image import Image

CORNERS = [[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]]
RED_565, BLUE_565 = 0xF800, 0x001F


def read(folder, name, data):
    library = library_of(folder, {name: data})
    return library.require(Image, name), library


def dds(size, data, four_cc=b"", bits=0, masks=(0, 0, 0, 0), flags=0, levels=1, caps=0):
    width, height, depth = (*size, 0)[:3]
    head = struct.pack("<4s7I44x", b"DDS ", 124, 0, height, width, 0, depth, levels)
    pixel_format = struct.pack("<II4s5I", 32, flags or 4, four_cc, bits, *masks)
    return head + pixel_format + struct.pack("<II12x", 0, caps) + data


def block(color):
    return struct.pack("<HHI", color, 0, 0)


def radiance(size, data):
    return b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n" + size + b"\n" + bytes(data)


CUBE = dds(
    (4, 4),
    b"".join(block(RED_565 if face == 4 else BLUE_565) + block(0) * 2 for face in range(6)),
    b"DXT1",
    levels=3,
    caps=0xFE00,
)
RUNS = radiance(b"-Y 1 +X 8", [2, 2, 0, 8, 136, 128, 8, *range(8), 136, 0, 132, 129, 132, 131])


@pytest.mark.parametrize("format", ["PNG", "TGA", "BMP", "GIF", "WEBP"])
def test_the_top_row_comes_first(tmp_path, format):
    image, _ = read(tmp_path, f"a.{format}", picture(CORNERS, format, lossless=True))
    assert np.array_equal(image.pixels[0, ..., :3], CORNERS)
    assert (image.pixels[..., 3] == 255).all()


def test_the_content_decides_the_format(tmp_path):
    image, _ = read(tmp_path, "a.png", picture(np.full((8, 8, 3), (200, 90, 10)), "JPEG"))
    assert np.allclose(image.pixels, (200, 90, 10, 255), atol=3)


def test_sixteen_bit_grey_is_scaled(tmp_path):
    stream = io.BytesIO()
    PIL.Image.fromarray(np.array([[0x4000, 0xFFFF]], np.uint16)).save(stream, "PNG")
    image, _ = read(tmp_path, "a.png", stream.getvalue())
    assert image.pixels[0, 0, :, 0].tolist() == [64, 255]


def test_cube_faces_are_found_between_their_small_levels(tmp_path):
    image, _ = read(tmp_path, "a.dds", CUBE)
    assert image.shape == "cube"
    assert image.pixels[:, 0, 0, 0].tolist() == [0, 0, 0, 0, 255, 0]
    assert image.pixels[:, 3, 3, 2].tolist() == [255, 255, 255, 255, 0, 255]


def test_a_volume_of_luminance(tmp_path):
    data = dds((1, 1, 3), b"\1\2\3", bits=8, masks=(255, 0, 0, 0), flags=0x20000, caps=0x200000)
    image, _ = read(tmp_path, "a.dds", data)
    assert image.shape == "3d"
    assert image.pixels[:, 0, 0].tolist() == [[n, n, n, 255] for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("four_cc", "extra"), [(b"q\0\0\0", b""), (b"DX10", struct.pack("<5I", 10, 3, 0, 1, 0))]
)
def test_half_floats_keep_their_range(tmp_path, four_cc, extra):
    data = extra + np.array([8, 0.5, -1, 1], "<f2").tobytes()
    image, _ = read(tmp_path, "a.dds", dds((1, 1), data, four_cc))
    assert image.pixels.ravel().tolist() == [8, 0.5, -1, 1]


def test_bit_fields_fill_the_range(tmp_path):
    data = dds((1, 1), b"\x1f\xf8", bits=16, masks=(RED_565, 0x7E0, BLUE_565, 0), flags=0x40)
    assert read(tmp_path, "a.dds", data)[0].pixels.ravel().tolist() == [255, 0, 255, 255]


def test_radiance_runs_and_literals(tmp_path):
    image, _ = read(tmp_path, "a.hdr", RUNS)
    assert image.pixels[0, 0, :, 0].tolist() == [1] * 4 + [4] * 4
    assert image.pixels[0, 0, :, 1].tolist() == [n / (128 if n < 4 else 32) for n in range(8)]


def test_flat_radiance_stored_bottom_up(tmp_path):
    image, _ = read(tmp_path, "a.hdr", radiance(b"+Y 2 +X 1", [128, 0, 0, 130, 9, 9, 9, 0]))
    assert image.pixels[0, :, 0, 0].tolist() == [0, 2]


def png_of_size(side):
    data = bytearray(picture(CORNERS))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "syntax"),
        (picture(np.arange(3072).reshape(32, 32, 3) ** 2 % 251)[:200], "truncated"),
        (png_of_size(12_000), "limit"),
        (png_of_size(1_000_000), "limit"),
        (CUBE[:200], "truncated"),
        (dds((1 << 30, 4), b"", b"DXT1"), "limit"),
        (dds((4, 4), b"", b"UYVY"), "unsupported"),
        (dds((4, 4), struct.pack("<5I", 71, 3, 4, 2, 0) + block(0) * 12, b"DX10"), "unsupported"),
        (RUNS[:-2], "truncated"),
        (radiance(b"-Y 999999999 +X 8", []), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_image_is_one_error_in_its_file(tmp_path, data, code):
    image, library = read(tmp_path, "a.png", data)
    assert (image, faults(library)) == (None, [(code, "a.png")])


@pytest.mark.parametrize("whole", ["PNG", "JPEG", "TGA", "BMP", "GIF", "WEBP", "cube", "runs"])
@given(data=st.data())
def test_damaged_images(tmp_path, whole, data):
    whole = {"cube": CUBE, "runs": RUNS}.get(whole) or picture(CORNERS, whole)
    assert_read_or_refused(tmp_path, {"a.png": data.draw(damaged(whole))}, "a.png")
