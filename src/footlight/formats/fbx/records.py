"""The tree of records that binary and text FBX files both hold."""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.importing import COPY_AGAIN, EXPORT_AGAIN
from footlight.assets.repairs import to_float, to_floats
from footlight.core.diagnostics import ContentError, Location

MAGIC = b"Kaydara FBX Binary"
SCALARS = {"Y": "h", "C": "B", "B": "B", "Z": "b", "I": "i", "L": "q", "F": "f", "D": "d"}
ARRAYS = {"b": "u1", "c": "u1", "i": "i4", "l": "i8", "f": "f4", "d": "f8"}
MAX_DEPTH = 64
MAX_UNPACKED_BYTES = 1 << 31
_TOKEN = re.compile(
    r"""(?:[\s,]++|;[^\n]*+)*+
    (?: a:(?P<array>[^}]*+) | (?P<name>[\w|-]++): | "(?P<text>[^"]*+)" | (?P<word>[^\s,{}]++)
    | (?P<brace>[{}]) | \Z )""",
    re.VERBOSE,
)


@dataclass(eq=False)
class Record:
    name: str
    where: Location
    values: list[Any] = field(default_factory=list)
    """Numbers, text, bytes and arrays."""
    children: list["Record"] = field(default_factory=list)

    def each(self, *names: str) -> Iterator["Record"]:
        return (child for child in self.children if child.name in names)

    def __getitem__(self, name: str) -> "Record":
        """Return the first child of that name, or an empty record."""
        return next(self.each(name), None) or Record(name, self.where)

    def text(self, index: int = 0) -> str:
        value = self.values[index] if index < len(self.values) else ""
        return value if isinstance(value, str) else ""

    def numbers(self) -> NDArray[Any]:
        """Return its array, or those of its values that are numbers."""
        if self.values and isinstance(self.values[-1], np.ndarray):
            return self.values[-1]
        return np.array([v for v in self.values if isinstance(v, int | float)], np.float64)


def parse_records(data: bytes, file: File) -> Record:
    """Return a record that holds the file's top ones, or raise `ContentError`."""
    if data.startswith(MAGIC):
        return _BinaryParser(data, file.at()).parse()
    return _parse_text(data.decode("utf-8-sig", "replace"), file)


class _BinaryParser:
    def __init__(self, data: bytes, where: Location) -> None:
        self._data, self._where, self._room = data, where, MAX_UNPACKED_BYTES
        self._order, self._offset = ">" if data[22:23] == b"\1" else "<", 23

    def parse(self) -> Record:
        root = Record("", self._where)
        header = "QQQB" if self._read("I")[0] >= 7500 else "IIIB"
        unfinished = [(root, len(self._data) + 1)]
        while unfinished:
            parent, parent_end = unfinished[-1]
            if self._offset >= parent_end:
                unfinished.pop()
                continue
            end, count, _, length = self._read(header)
            if not end:  # An empty record closes a list.
                unfinished.pop()
                continue
            record = Record(self._take(length).decode(errors="replace"), self._where)
            record.values = [self._value() for _ in range(count)]
            parent.children.append(record)
            unfinished.append((record, end))
            if len(unfinished) > MAX_DEPTH:
                raise self._fault("records nest too deeply", "limit")
        return root

    def _value(self) -> Any:
        code = self._take(1).decode("latin-1")
        if code in SCALARS:
            return self._read(SCALARS[code])[0]
        if code in "SR":
            data = self._take(self._read("I")[0])
            # Text files write the name "Box\0\1Model" as "Model::Box".
            return (
                data
                if code == "R"
                else "::".join(data.decode(errors="replace").split("\0\1")[::-1])
            )
        if code not in ARRAYS:
            raise self._fault(f"a value has the unknown type {code!a}", "syntax")
        (count, packed, length), dtype = self._read("III"), np.dtype(self._order + ARRAYS[code])
        data, size = self._take(length), count * dtype.itemsize
        self._room -= size
        if self._room < 0:
            raise self._fault(f"its arrays hold over {MAX_UNPACKED_BYTES:,} bytes", "limit")
        try:
            data = zlib.decompressobj().decompress(data, size + 1) if packed else data
            return np.frombuffer(data, dtype, count)
        except (zlib.error, ValueError):
            raise self._fault("an array is damaged", "truncated") from None

    def _read(self, layout: str) -> tuple[Any, ...]:
        layout = self._order + layout
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _take(self, size: int) -> bytes:
        if size > len(self._data) - self._offset:
            raise self._fault(f"the next {size:,} bytes are missing", "truncated")
        self._offset += size
        return self._data[self._offset - size : self._offset]

    def _fault(self, fact: str, code: str) -> ContentError:
        message = f"at byte {self._offset:,} of {len(self._data):,}: {fact}"
        return ContentError(self._where, code, message, fix=COPY_AGAIN)


def _parse_text(text: str, file: File) -> Record:
    unfinished = [last := Record("", file.at())]
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        if (kind := token.lastgroup) is None:
            break
        word = token[kind]
        if kind == "name":
            line, counted = line + text.count("\n", counted, token.end()), token.end()
            unfinished[-1].children.append(last := Record(word, file.at(line)))
        elif kind == "array":
            unfinished[-1].values.append(
                to_floats(re.sub(";.*", "", word).replace(",", " ").split())
            )
        elif kind == "text":
            last.values.append(word.replace("&quot;", '"'))
        elif kind == "word":
            # Ids have more digits than a float.
            last.values.append(int(word) if re.fullmatch("-?[0-9]{1,20}", word) else to_float(word))
        elif word == "{" and len(unfinished) < MAX_DEPTH:
            unfinished.append(last)
        elif word == "}" and unfinished[1:]:
            unfinished.pop()
        else:
            raise ContentError(
                file.at(line), "syntax", f"a {word} is out of place", fix=EXPORT_AGAIN
            )
    if unfinished[1:]:
        message, fix = "the file ends inside this record", COPY_AGAIN
        raise ContentError(unfinished[-1].where, "truncated", message, fix=fix)
    return unfinished[0]
