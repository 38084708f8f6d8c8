"""The reader of .stl files."""

import re
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.importing import COPY_AGAIN, EXPORT_AGAIN, face_normals
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.assets.repairs import Locator, MeshRepair, to_floats
from footlight.assets.static_models import Arrays, StaticModelReader
from footlight.core.diagnostics import ContentError, Location

HEADER_BYTES = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])
_VERTEX = r"\bvertex[ \t]++(\S*+)[ \t]*+(\S*+)[ \t]*+(\S*+)"
_NEXT_VERTEX = rf"\s++{_VERTEX}"
LOOP = re.compile(rf"\bouter\s++loop(?:{_NEXT_VERTEX * 3}\s++endloop)?", re.IGNORECASE)


class StlReader(StaticModelReader):
    suffixes = (".stl",)

    def model(self, file: File) -> Model:
        data, where = self.library.read(file), file.at()
        # Binary files often begin with "solid" too, but their count of facets has a zero byte.
        if b"\0" in data[: HEADER_BYTES + FACET.itemsize]:
            repair = MeshRepair(_binary(data, where), self.library.report, where)
        else:
            positions, locate = self._text(file)
            repair = MeshRepair({"position": positions}, self.library.report, locate)
        rows = repair.primitives(np.arange(len(repair.arrays["position"])).reshape(-1, 3)).ravel()
        positions, colors = repair.arrays["position"][rows], repair.arrays.get("color")
        # The stored normals are often zero or wrong; the order of the corners decides.
        normals, colors = face_normals(positions), None if colors is None else colors[rows]
        return Model((Part(MeshData(positions, normals=normals, colors=colors), where=where),))

    def _text(self, file: File) -> tuple[NDArray[Any], Locator]:
        text = self.library.text(file)
        if not re.match(r"\s*solid", text, re.IGNORECASE):
            message = "this is not an STL model: it is not binary, and does not begin with solid"
            raise ContentError(file.at(1), "syntax", message, fix=EXPORT_AGAIN)
        if not re.search(r"(?i)end\s?solid", text[-4096:]):
            where, fix = file.at(text.count("\n") + 1), COPY_AGAIN
            self.library.report.warning(where, "truncated", "it has no endsolid", fix=fix)

        def locate(name: str, row: int) -> Location:
            loop = next(islice(LOOP.finditer(text), row // 3, None))
            start = max(loop.start(), loop.start(row % 3 * 3 + 1))
            return file.at(text.count("\n", 0, start) + 1)

        # A loop that is not three vertices has empty words, and so bad numbers.
        words = (word for loop in LOOP.findall(text) for word in loop)
        return to_floats(words).reshape(-1, 3), locate


def _binary(data: bytes, where: Location) -> Arrays:
    count = int.from_bytes(data[HEADER_BYTES - 4 : HEADER_BYTES], "little")
    if len(data) < (size := HEADER_BYTES + count * FACET.itemsize):
        message = f"the file ends after {len(data):,} of {size:,} bytes"
        raise ContentError(where, "truncated", message, fix=COPY_AGAIN)
    # Writers that stream their facets leave the count at 0.
    count = count or (len(data) - HEADER_BYTES) // FACET.itemsize
    facets = np.frombuffer(data, FACET, count, HEADER_BYTES)
    arrays: Arrays = {"position": facets["corners"].reshape(-1, 3)}
    if (colors := _colors(data[: HEADER_BYTES - 4], facets["color"])) is not None:
        arrays["color"] = colors.repeat(3, axis=0)
    return arrays


def _colors(header: bytes, words: NDArray[np.uint16]) -> NDArray[Any] | None:
    """Return the facets' colours by Materialise's convention or VisCAM's, if they have any."""
    channels, flagged = (words[:, None] >> np.array([0, 5, 10]) & 31) / 31, words[:, None] >= 0x8000
    if whole := re.search(rb"COLOR=(...)", header, re.DOTALL):
        plain = flagged | (not words.any())
        return np.asarray(np.where(plain, np.array([*whole[1]]) / 255, channels))
    return np.where(flagged, channels[:, ::-1], 1.0) if flagged.any() else None
