"""Fonts: TrueType or OpenType outlines, or bitmap glyphs in an image atlas."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from typing import TYPE_CHECKING

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.library import Reader
from footlight.core.diagnostics import ContentError, Location

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

_SIGNATURES = (b"\0\1\0\0", b"true", b"OTTO", b"ttcf")


@dataclass(frozen=True, eq=False)
class Font:
    """Metrics are fractions of the text size. With no faces or image, it is the built-in font."""

    faces: tuple[bytes, ...] = ()
    """Font files. A character comes from the first that has it."""
    em: float = 1.0
    line: tuple[float, float] | None = None
    """The ascent and the line height. None: the face's own."""
    image: Image | None = None
    cells: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By character: its left, top, right and bottom in the image, from 0 to 1."""


def open_face(data: bytes, size: float, where: Location) -> "FreeTypeFont":
    """Return a font file opened at `size` pixels per em, or raise `ContentError`."""
    from PIL import ImageFont

    try:
        if data[:4] not in _SIGNATURES:
            raise ValueError("it is neither TrueType nor OpenType")
        face = ImageFont.truetype(BytesIO(data), size)
        face.getmask("Ag")
    except (OSError, ValueError) as error:
        message = f"is not a scalable font that can be read: {error}"
        raise ContentError(where, "syntax", message, fix="use a .ttf or .otf file") from None
    return face


class FontReader(Reader):
    suffixes = (".ttf", ".otf", ".ttc")

    def read(self, kind: type, file: File, part: str) -> Font | None:
        if kind is not Font or part:
            return None
        open_face(data := self.library.read(file), 16, file.at())
        return Font((data,))

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return [(Font, file.name)]
