"""The fonts installed on this machine, as a fallback for characters that a text's font lacks."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from footlight.assets.system_fonts import font_paths
from footlight.text.faces import Face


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
        from uharfbuzz import HarfBuzzError  # type: ignore[import-untyped]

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
        return font_paths()
