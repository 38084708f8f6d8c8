"""The font files that are installed on this machine."""

import os
import re
import sys
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from footlight.core.libraries import has_library

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

PREFERRED = (
    *("dejavusans.ttf", "segoeui.ttf", "arial unicode.ttf", "notosans-regular.ttf"),
    *("notosanscjk-regular.ttc", "msyh.ttc", "droidsansfallbackfull.ttf", "seguisym.ttf"),
)
"""Tried before all others."""
_STYLED = re.compile("bold|italic|oblique|light|thin|black|medium|condensed|mono|serif")


def font_paths() -> list[Path]:
    """Return them in the order in which to try them."""
    paths = (
        Path(parent, name)
        for folder in font_folders()
        for parent, _, names in os.walk(folder)
        for name in names
        # macOS's LastResort claims every character, and draws a box for each.
        if name.lower().endswith((".ttf", ".otf", ".ttc")) and "LastResort" not in name
    )
    return sorted(paths, key=_rank)


def font_folders() -> list[str]:
    variables, home = os.environ, os.path.expanduser("~")
    if sys.platform == "win32":
        own = os.path.join(variables.get("LOCALAPPDATA", home), "Microsoft", "Windows", "Fonts")
        return [os.path.join(variables.get("WINDIR", "C:\\Windows"), "Fonts"), own]
    if sys.platform == "darwin":
        return ["/System/Library/Fonts", "/Library/Fonts", f"{home}/Library/Fonts"]
    shared = (variables.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    own = variables.get("XDG_DATA_HOME") or f"{home}/.local/share"
    return [*(f"{folder}/fonts" for folder in (own, *shared) if folder), f"{home}/.fonts"]


def _rank(path: Path) -> tuple[int, int, bool, str]:
    name = path.name.lower()
    place = PREFERRED.index(name) if name in PREFERRED else len(PREFERRED)
    return place, len(_STYLED.findall(name)), "sans" not in name, name


def tool_font(text: str, pixels: int) -> "tuple[FreeTypeFont, str]":
    """Return a font for a line of the engine's own, such as an error, and the text to draw in it.

    That is the built-in font, or else an installed one. With neither, letters lose their accents.
    """
    path = None if text.isascii() else _font_with(frozenset(c for c in text if not c.isascii()))
    if path is None and not text.isascii():
        letters = unicodedata.normalize("NFD", text)
        text = "".join(c for c in letters if not unicodedata.combining(c))
    return _open(path, pixels), text


@lru_cache(256)
def _font_with(characters: frozenset[str]) -> Path | None:
    if not has_library("uharfbuzz"):
        return None
    import uharfbuzz as hb  # type: ignore[import-untyped]

    for path in font_paths():
        with suppress(hb.HarfBuzzError, UnicodeError, OSError):
            font = hb.Font(hb.Face(hb.Blob.from_file_path(str(path))))
            if all(font.get_nominal_glyph(ord(c)) for c in (*characters, "a")):
                _open(path, 13)  # One that has only bitmaps cannot be scaled.
                return path
    return None


@lru_cache(32)
def _open(path: Path | None, pixels: int) -> "FreeTypeFont":
    from PIL import ImageFont

    font = ImageFont.truetype(path, pixels) if path else ImageFont.load_default(pixels)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font
