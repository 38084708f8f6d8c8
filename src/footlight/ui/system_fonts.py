"""The fonts installed on this machine, as a fallback for characters that a text's font lacks."""

import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from uharfbuzz import HarfBuzzError  # type: ignore[import-untyped]

from footlight.ui.faces import Face

PREFERRED = (
    *("dejavusans.ttf", "segoeui.ttf", "arial unicode.ttf", "notosans-regular.ttf"),
    *("notosanscjk-regular.ttc", "msyh.ttc", "droidsansfallbackfull.ttf", "seguisym.ttf"),
)
"""Tried before all others."""
_STYLED = re.compile("bold|italic|oblique|light|thin|black|medium|condensed|mono|serif")


class SystemFonts:
    """Files are listed at the first search, and each is mapped when a search first reaches it."""

    def __init__(self) -> None:
        self._opened: dict[Path, Face | None] = {}
        self.find = lru_cache(8192)(self._find)

    def _find(self, text: str, colored: bool) -> Face | None:
        """Return the best face that has all these characters, in colour or not if there is one."""
        other = None
        for face in self._faces():
            if face.has(text):
                if face.colored == colored:
                    return face
                other = other or face
        return other

    def _faces(self) -> Iterator[Face]:
        for path in self._paths:
            if path not in self._opened:
                try:
                    self._opened[path] = Face(str(path))
                except (HarfBuzzError, UnicodeError):
                    self._opened[path] = None
            if face := self._opened[path]:
                yield face

    @cached_property
    def _paths(self) -> list[Path]:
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
