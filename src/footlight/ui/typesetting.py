"""Breaking text into lines, and placing its letters. Lengths are shares of the text's size."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache

from PIL import ImageFont

from footlight.assets.font import Font
from footlight.core.classes import dataclass
from footlight.ui.glyphs import Face

MAX_CHARACTERS = 50_000
SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "segoeui.ttf", "Arial Unicode.ttf", "NotoSans-Regular.ttf"),
    *("NotoSansCJK-Regular.ttc", "msyh.ttc", "DroidSansFallbackFull.ttf", "seguisym.ttf"),
)
"""Tried in turn for characters that a font lacks."""
# A line may end after a space or a hyphen, or beside a character of Chinese or Japanese.
_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_CLOSING = "\u3001\u3002\u300d\uff01\uff09\uff0c\uff1f"
_WORD = re.compile(f"(?:[{_WIDE}][{_CLOSING}]*|[^ {_WIDE}-]+-*|-+) *| +")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufe0f\ufeff\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Line:
    """Each run is its distance from the line's start, its text, and its face if it has one."""

    runs: tuple[tuple[float, str, Face | None], ...]
    width: float


@dataclass(frozen=True, slots=True)
class Block:
    font: Font
    lines: tuple[Line, ...]
    baseline: float
    line_height: float
    missing: str
    """The characters that no face has."""

    @property
    def width(self) -> float:
        return max(line.width for line in self.lines)


class Typesetter:
    def __init__(self) -> None:
        self._face = lru_cache(32)(Face)
        self._installed: dict[str, Face | None] = {}
        self.set = lru_cache(1024)(self._set)

    @cached_property
    def _built_in(self) -> Face:
        font = ImageFont.load_default(12)
        assert isinstance(font, ImageFont.FreeTypeFont)
        return Face(font.font_bytes)

    def _system_faces(self) -> Iterator[Face]:
        for name in SYSTEM_FONTS:
            if name not in self._installed:
                try:
                    with open(ImageFont.truetype(name).path, "rb") as file:  # type: ignore[arg-type]
                        self._installed[name] = Face(file.read())
                except OSError:
                    self._installed[name] = None
            if face := self._installed[name]:
                yield face

    def _faces(self, font: Font, characters: set[str]) -> list[Face]:
        """Return the faces that it takes to show these characters, the main one first."""
        faces = [*map(self._face, font.faces)] or [self._built_in]
        lacking = {c for c in characters if not any(face.has(c) for face in faces)}
        for face in self._system_faces() if lacking else ():
            if not font.faces and all(map(face.has, characters)) and any(map(str.isalpha, lacking)):
                # A word in one face looks better than one with a borrowed letter.
                return [face]
            faces.append(face)
            if not (lacking := {c for c in lacking if not face.has(c)}):
                break
        return faces

    def _set(self, text: str, font: Font, limit: float | None, space: float | None) -> Block:
        """Return text in lines no wider than `limit`; `space` is the width of a space."""
        text = unicodedata.normalize("NFC", text[:MAX_CHARACTERS]).expandtabs(4) + "\n"
        paragraphs = [_UNSEEN.sub("", paragraph) for paragraph in text.splitlines()]
        characters = set("".join(paragraphs))
        faces = [] if font.image else self._faces(font, characters)
        setter = _LineSetter(font, faces, space)
        lines = tuple(line for each in paragraphs for line in setter.wrapped(each, limit))
        missing = "".join(sorted(c for c in characters if not setter.has(c)))
        if font.line or not faces:
            return Block(font, lines, *(font.line or (1.0, 1.0)), missing)
        main = faces[0] if font.faces else self._built_in
        return Block(font, lines, main.ascent, main.ascent + main.descent, missing)


@dataclass
class _LineSetter:
    font: Font
    faces: list[Face]
    space: float | None

    def has(self, character: str) -> bool:
        known = character.isspace() or character in self.font.cells
        return known or any(face.has(character) for face in self.faces)

    def wrapped(self, paragraph: str, limit: float | None) -> Iterator[Line]:
        if limit is None:
            yield self._line(paragraph)
            return
        held, width = "", 0.0
        for word in _WORD.findall(paragraph):
            too_long = self._line(word.rstrip(" ")).width > limit
            for piece in word if too_long else [word]:
                ink = self._line(piece.rstrip(" ")).width
                if held and ink and width + ink > limit:
                    yield self._line(held.rstrip(" "))
                    held, width = "", 0.0
                held, width = held + piece, width + self._line(piece).width
        yield self._line(held.rstrip(" "))

    def _line(self, text: str) -> Line:
        if self.faces and not text.isascii() and any(map(_needs_shaping, text)):
            best = max(self.faces, key=lambda face: sum(map(face.has, text)))
            return Line(((0.0, text, best),), best.length(text, True) * self.font.em)
        runs: list[tuple[float, str, Face | None]] = []
        pen, before = 0.0, ("", None)
        for character in text:
            face = next((f for f in self.faces if f.has(character)), (*self.faces, None)[0])
            if face is not None and before[1] is face:
                pair = face.length(before[0] + character)
                pen += (pair - face.length(before[0]) - face.length(character)) * self.font.em
            if not character.isspace():
                runs.append((pen, character, face))
            pen += self._advance(character, face)
            before = character, face  # type: ignore[assignment]
        return Line(tuple(runs), pen)

    def _advance(self, character: str, face: Face | None) -> float:
        if character == " " and self.space is not None:
            return self.space
        if face is not None:
            return face.length(character) * self.font.em
        return cell_width(self.font, character if character in self.font.cells else "0") or 0.5


def cell_width(font: Font, character: str) -> float:
    """Return how wide a letter of an image font is for its height."""
    left, top, right, bottom = font.cells.get(character, (0, 0, 0, 0))
    if font.image is None or bottom == top:
        return 0.0
    return abs((right - left) * font.image.width / ((bottom - top) * font.image.height))


def _needs_shaping(character: str) -> bool:
    """Tell whether it joins its neighbours, sits on one, or runs from right to left."""
    right_to_left = unicodedata.bidirectional(character) in ("R", "AL")
    return right_to_left or unicodedata.category(character)[0] == "M"
