"""A file's text, and the conversion between its offsets and the protocol's positions."""

import re
from bisect import bisect_right
from functools import cached_property

from lsprotocol.types import Position, Range

from footlight.assets.files import File

_BOM = "\ufeff"
_CODE_UNIT_BYTES = {"utf-8": 1, "utf-16": 2, "utf-32": 4}


class Document:
    """`text` is as the readers see it: without a BOM, and with lines that end in LF."""

    def __init__(
        self, file: File, written: str, encoding: str, uri: str = "", version: int | None = None
    ) -> None:
        """`encoding` gives the code units in which the client counts columns."""
        self.file, self.version = file, version
        self.uri = uri or file.path.as_uri()
        self.newline = "\r\n" if "\r\n" in written else "\n"
        self.text = written.removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n")
        self._unit = _CODE_UNIT_BYTES[encoding]
        self._codec = encoding if self._unit == 1 else f"{encoding}-le"
        self._bom_units = self._units(_BOM) * written.startswith(_BOM)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_span(self, line: int) -> tuple[int, int]:
        """Return the offsets of a line without its end. It counts from 0, and is clamped."""
        start = self._starts[max(0, min(line, len(self._starts) - 1))]
        end = self.text.find("\n", start)
        return start, len(self.text) if end < 0 else end

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def position(self, offset: int) -> Position:
        line = self.line_of(offset)
        column = self._units(self.text[self._starts[line] : offset])
        return Position(line, column + self._bom_units * (line == 0))

    def range(self, start: int, end: int) -> Range:
        return Range(self.position(start), self.position(end))

    def offset(self, position: Position) -> int:
        """Return the offset of a position; one past the end of a line or of the text is clamped."""
        if position.line >= len(self._starts):
            return len(self.text)
        start, end = self.line_span(position.line)
        units = max(0, position.character - self._bom_units * (position.line == 0))
        before = self.text[start:end].encode(self._codec, "replace")[: units * self._unit]
        return start + len(before.decode(self._codec, "ignore"))

    def _units(self, text: str) -> int:
        return (
            len(text) if text.isascii() else len(text.encode(self._codec, "replace")) // self._unit
        )
