"""Reading the chunks of OGRE's binary meshes and skeletons."""

import re
import struct
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.importing import COPY_AGAIN, EXPORT_AGAIN
from footlight.core.diagnostics import ContentError, Location

CHUNK_HEADER = 6
BYTE_ORDERS = {b"\x00\x10": "<", b"\x10\x00": ">"}


class ChunkStream:
    """A cursor in a file of either byte order. Reading past the end raises `ContentError`.

    Like OGRE, readers go by a chunk's id and fields, since exporters get its length wrong.
    """

    def __init__(self, data: bytes, where: Location, what: str, versions: Collection[str]) -> None:
        self._data, self.where = data, where
        header = re.match(rb"..\[\w*Serializer_v([\d.]{1,8})\]\n", data)
        if header is None or data[:2] not in BYTE_ORDERS:
            fix = f"{EXPORT_AGAIN}; if it is XML, end its name with .{what}.xml"
            raise ContentError(where, "syntax", f"this is not a binary OGRE {what}", fix=fix)
        self.order, self.version = BYTE_ORDERS[data[:2]], header[1].decode()
        self._offset = header.end()
        if self.version not in versions:
            message = f"serializer {self.version} is not read, only {', '.join(versions)}"
            fix = "convert it with OgreMeshUpgrader or OgreXMLConverter"
            raise ContentError(where, "unsupported", message, fix=fix)

    def chunks(self, *wanted: int) -> Iterator[tuple[int, int]]:
        """Yield the id and stated data size of each next chunk, while it is `wanted` (or any)."""
        while self._offset < len(self._data):
            kind, size = self.read("HI")
            if wanted and kind not in wanted:
                self._offset -= CHUNK_HEADER
                return
            yield kind, size - CHUNK_HEADER

    def read(self, layout: str) -> tuple[Any, ...]:
        layout = self.order + layout
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def array(self, kind: str, count: int) -> NDArray[Any]:
        dtype = np.dtype(self.order + kind)
        return np.frombuffer(self.take(count * dtype.itemsize), dtype)

    def rows(self, chunk: int, layout: str) -> Sequence[tuple[Any, ...]]:
        """Return the fields of a run of like chunks."""
        return [self.read(layout) for _ in self.chunks(chunk)]

    def text(self) -> str:
        end = self._data.find(b"\n", self._offset)
        line = self.take((len(self._data) if end < 0 else end) + 1 - self._offset)
        return line.decode("utf-8", "replace").rstrip("\r\n")

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self._data) - self._offset:
            raise self.error(f"the next {size:,} bytes are missing", "truncated")
        self._offset += size
        return self._data[self._offset - size : self._offset]

    def error(self, fact: str, code: str = "bad-value") -> ContentError:
        message = f"at byte {self._offset:,} of {len(self._data):,}: {fact}"
        return ContentError(self.where, code, message, fix=COPY_AGAIN)
