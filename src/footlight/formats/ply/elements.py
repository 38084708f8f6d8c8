"""A PLY file's header, and the columns of its elements."""

import re
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.importing import COPY_AGAIN, EXPORT_AGAIN
from footlight.assets.repairs import to_floats
from footlight.core.diagnostics import ContentError, Location, suggest

_CODES = "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"
TYPES = {
    **dict(
        zip(
            ("char", "uchar", "short", "ushort", "int", "uint", "float", "double"),
            _CODES,
            strict=True,
        )
    ),
    **{np.dtype(code).name: code for code in (*_CODES, "i8", "u8", "f2")},
}
BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
MAX_PROPERTIES = 1024


@dataclass(frozen=True)
class Property:
    name: str
    type: str
    length_type: str | None = None
    """Only a list has one."""


@dataclass
class Element:
    name: str
    count: int
    where: Location
    properties: list[Property] = field(default_factory=list)
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    """By property; a list's values run on from row to row."""
    lengths: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    """Of each row's list."""
    first_line: int = 0
    """Of its rows; 0 in a binary file."""
    short_row: int | None = None
    """The first whose line has too few numbers."""


class PlyFile:
    """A parsed file. Raises `ContentError` if its header is wrong or its data ends early."""

    def __init__(self, data: bytes, file: File) -> None:
        self._file, self._order, self._offset = file, "", 0
        self.elements: dict[str, Element] = {}
        self.texture: tuple[str, Location] | None = None
        data = data.removeprefix(b"\xef\xbb\xbf")
        # Binary data may begin with the byte of a line feed.
        line_end = re.match(rb"(?i)ply[ \t]*(\r\n|\r|\n)", data)
        end = line_end and re.search(rb"end_header[ \t]*(?:%s|\n)" % line_end[1], data)
        if not end:
            message = "this is not a PLY model: it has no header from ply to end_header"
            raise ContentError(file.at(1), "syntax", message, fix=EXPORT_AGAIN)
        lines = data[: end.start()].decode(errors="replace").splitlines()
        for number, text in enumerate(lines, 1):
            self._declare(text, file.at(number))
        self._data, line = data[end.end() :], len(lines) + 2
        widths = None if self._order else self._parse_text()
        for element in self.elements.values():
            element.first_line, line = 0 if self._order else line, line + element.count
            own, widths = (None, None) if widths is None else np.split(widths, [element.count])
            if element.count and element.properties:
                self._read(element, own)

    def _parse_text(self) -> NDArray[np.intp] | None:
        """Turn text into doubles, so that both forms are read alike.

        Return the bytes that each row then has, if each is a line, so that a slip costs only that.
        """
        lines = self._data.splitlines()
        counts = np.fromiter(filter(None, (len(line.split()) for line in lines)), int)
        self._data = to_floats(chain.from_iterable(map(bytes.split, lines))).tobytes()
        return counts * 8 if len(counts) == sum(e.count for e in self.elements.values()) else None

    def _declare(self, text: str, where: Location) -> None:
        last = next(reversed(self.elements.values()), None)
        match text.split():
            case ["format", name, *_]:
                self._order = _choice(name, BYTE_ORDERS, where)
            case ["element", name, count] if (
                re.fullmatch("[0-9]{1,12}", count) and name not in self.elements
            ):
                self.elements[name] = Element(name, int(count), where)
            case ["property", "list", length, kind, name] if (
                last and len(last.properties) < MAX_PROPERTIES
            ):
                types = _choice(kind, TYPES, where), _choice(length, TYPES, where)
                last.properties.append(Property(name, *types))
            case ["property", kind, name] if last and len(last.properties) < MAX_PROPERTIES:
                last.properties.append(Property(name, _choice(kind, TYPES, where)))
            case ["comment", key, _, *_] if key.lower() == "texturefile":
                self.texture = self.texture or (text.split(None, 2)[2].strip(), where)
            case ["element" | "property", *_]:
                fix = "write element NAME COUNT once, and below it property TYPE NAME"
                raise ContentError(where, "syntax", f"{text!r:.60} declares nothing", fix=fix)

    def _dtype(self, code: str) -> np.dtype[Any]:
        return np.dtype(self._order + code if self._order else "f8")

    def _read(self, element: Element, widths: NDArray[np.intp] | None) -> None:
        """Read all rows at once if their lists are as long as those of the first, else singly."""
        # A slip costs its row, but rows that are mostly missing would take long to fill in.
        if widths is not None and 2 * widths.sum() < 8 * element.count * len(element.properties):
            raise _cut_short(element)
        start = self._offset
        lengths = [*map(len, self._row(element, 0, widths))]
        self._offset, fields = start, []
        for n, (each, length) in enumerate(zip(element.properties, lengths, strict=True)):
            stated = (1,) if each.length_type else (0,)
            fields.append((f"length{n}", self._dtype(each.length_type or "u1"), stated))
            fields.append((f"values{n}", self._dtype(each.type), (length,)))
        dtype = np.dtype(fields)
        end = start + element.count * dtype.itemsize
        if end <= len(self._data) and (widths is None or (widths == dtype.itemsize).all()):
            rows = np.frombuffer(self._data, dtype, element.count, start)
            if all((rows[f"length{n}"] == length).all() for n, length in enumerate(lengths)):
                for n, each in enumerate(element.properties):
                    element.columns[each.name] = rows[f"values{n}"].ravel()
                    element.lengths[each.name] = np.broadcast_to(lengths[n], element.count)
                self._offset = end
                return
        elif widths is None and not any(each.length_type for each in element.properties):
            raise _cut_short(element)
        singles = [self._row(element, number, widths) for number in range(element.count)]
        for each, column in zip(element.properties, zip(*singles, strict=True), strict=True):
            element.columns[each.name] = np.concatenate(column)
            element.lengths[each.name] = np.array([*map(len, column)], np.intp)

    def _row(
        self, element: Element, number: int, widths: NDArray[np.intp] | None
    ) -> list[NDArray[Any]]:
        """Return the values of each property of the next row. What its line lacks is NaN."""
        end = len(self._data) if widths is None else self._offset + int(widths[number])

        def take(code: str, count: float) -> NDArray[Any] | None:
            dtype, start = self._dtype(code), self._offset
            if 0 <= count <= (end - start) // dtype.itemsize and not count % 1:
                self._offset += int(count) * dtype.itemsize
                return np.frombuffer(self._data, dtype, int(count), start)
            if widths is None:
                raise _cut_short(element)
            if element.short_row is None:
                element.short_row = number
            self._offset = end
            return None

        row = []
        for each in element.properties:
            length = take(each.length_type, 1) if each.length_type else (1,)
            values = None if length is None else take(each.type, float(length[0]))
            row.append(np.full(int(not each.length_type), np.nan) if values is None else values)
        self._offset = self._offset if widths is None else end
        return row


def _cut_short(element: Element) -> ContentError:
    message = f"the file does not hold all {element.count:,} of the element {element.name!r:.40}"
    return ContentError(element.where, "truncated", message, fix=COPY_AGAIN)


def _choice(word: str, choices: dict[str, str], where: Location) -> str:
    if word not in choices:
        message = f"PLY has no {word!r:.40}"
        raise ContentError(where, "unknown-value", message, fix=suggest(word, choices))
    return choices[word]
