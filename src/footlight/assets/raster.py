"""Decoding the common image formats, from files of their own or embedded in models."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from footlight.assets.image import MAX_IMAGE_SIDE, Image
from footlight.core.diagnostics import ContentError, Location

if TYPE_CHECKING:
    import PIL.Image

MAX_PIXELS = 1 << 27
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TGA")
SAVE_AGAIN = "save or copy the image again"


def check_size(width: int, height: int, layers: int, where: Location) -> None:
    """Raise `ContentError` for an image that is empty or too large to decode."""
    size = f"{width}×{height}" + (f"×{layers}" if layers != 1 else "")
    if min(width, height, layers) < 1:
        raise ContentError(where, "bad-value", f"the image has the size {size}", fix=SAVE_AGAIN)
    if max(width, height, layers) > MAX_IMAGE_SIDE or width * height * layers > MAX_PIXELS:
        raise _too_large(f"the image has {size} pixels", where)


def decode_raster(data: bytes, where: Location, what: str = "the file") -> Image:
    """Return the first frame of a PNG, JPEG, GIF, BMP, WebP or TGA, or raise `ContentError`."""
    import PIL.Image

    if data[8:12] == b"WEBP":
        _require_webp(where)
    try:
        with _without_warnings():
            picture = PIL.Image.open(io.BytesIO(data), formats=FORMATS)
            check_size(*picture.size, 1, where)
            if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
                return Image.from_array(np.asarray(picture) >> 8)
            stored = picture.convert("RGBA")
            shown = _upright(picture, _in_srgb(picture, stored))
            image = Image(np.asarray(stored)[None])
            if shown is not stored:
                image = Image(np.asarray(shown)[None], original=image)
            # Cached now, since this may be a worker thread and drawing will ask.
            _ = image.opaque, image.as_stored.opaque
            return image
    except PIL.Image.DecompressionBombError:
        raise _too_large(f"{what} has too many pixels", where) from None
    except PIL.UnidentifiedImageError:
        message = f"{what} is not a PNG, JPEG, TGA, BMP, GIF or WebP image"
        raise ContentError(where, "syntax", message, fix="save the image as PNG") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        message = f"{what} is a damaged image: {error}"
        raise ContentError(where, "truncated", message, fix=SAVE_AGAIN) from None


def _require_webp(where: Location) -> None:
    """An exported game may lack the decoder, and Pillow would then blame the file."""
    try:
        import_module("PIL._webp")
    except ImportError as error:
        fix = "save the image as PNG"
        raise ContentError(where, "missing-module", str(error), fix=fix) from None


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Ignore Pillow's warnings. `warnings.catch_warnings` is not safe on several threads."""
    filters: Any = warnings.filters
    filters.insert(0, rule := ("ignore", None, Warning, re.compile(r"PIL\b"), 0))
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(rule)


def _in_srgb(picture: "PIL.Image.Image", rgba: "PIL.Image.Image") -> "PIL.Image.Image":
    """Return `rgba`, or the picture in sRGB if it has a valid ICC profile of another space."""
    if not (data := picture.info.get("icc_profile")):
        return rgba
    from PIL import ImageCms

    with suppress(OSError, ImageCms.PyCMSError):
        profile = ImageCms.ImageCmsProfile(io.BytesIO(data))
        if "srgb" not in (profile.profile.profile_description or "").lower():
            mode = {"GRAY": "L", "CMYK": "CMYK"}.get(profile.profile.xcolor_space.strip(), "RGB")
            srgb = ImageCms.createProfile("sRGB")
            colors = ImageCms.profileToProfile(
                picture.convert(mode), profile, srgb, outputMode="RGB"
            )
            assert colors is not None
            colors.putalpha(rgba.getchannel("A"))
            return colors
    return rgba


def _upright(picture: "PIL.Image.Image", rgba: "PIL.Image.Image") -> "PIL.Image.Image":
    """Return `rgba`, turned as the picture's EXIF orientation asks, if that can be read."""
    from PIL import ExifTags, ImageOps

    tag = ExifTags.Base.Orientation
    with suppress(OSError, ValueError, SyntaxError, struct.error):
        if (orientation := picture.getexif().get(tag)) in range(2, 9):
            turned = rgba.copy()
            turned.info = {}
            turned.getexif()[tag] = orientation
            return ImageOps.exif_transpose(turned)
    return rgba


def _too_large(fact: str, where: Location) -> ContentError:
    message = f"{fact}; the limit is {MAX_IMAGE_SIDE} on a side and {MAX_PIXELS:,} in all"
    return ContentError(where, "limit", message, fix="scale it down")
