"""Render buffers and index buffers, written as elements or kept in binary files."""

import struct
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from footlight.assets.xml import Element
from footlight.core.diagnostics import ContentError
from footlight.core.matrices import Matrix
from footlight.formats.crystal.definitions import GenmeshData, Indices, RenderBuffer
from footlight.formats.crystal.source import XmlSource, fits_float32

# In the order of their numbers in a binary file.
TYPES: dict[str, np.dtype[Any]] = {
    "byte": np.dtype("i1"),
    "ubyte": np.dtype("u1"),
    "short": np.dtype("<i2"),
    "ushort": np.dtype("<u2"),
    "int": np.dtype("<i4"),
    "uint": np.dtype("<u4"),
    "float": np.dtype("<f4"),
    "double": np.dtype("<f8"),
}
SHORT_TYPES = dict(zip(("b", "ub", "s", "us", "i", "ui", "f", "d"), TYPES, strict=True))
TYPE_NAMES = {dtype: name for name, dtype in TYPES.items()}
MAX_COMPONENTS = 16
# The vertex array that a buffer replaces, and the defaults of the components that it lacks.
STANDARD_BUFFERS = {
    "position": ("positions", (0, 0, 0)),
    "normal": ("normals", (0, 0, 0)),
    "texture coordinate 0": ("uvs", (0, 0)),
    "color": ("colors", (0, 0, 0, 1)),
    "lit color": ("colors", (0, 0, 0, 1)),
}


def read_buffers(source: XmlSource, elements: Iterable[Element]) -> dict[str, RenderBuffer]:
    buffers: dict[str, RenderBuffer] = {}
    for element in elements:
        name = source.attribute(element, "name")
        if name in buffers:
            message = f"buffer {name!r} is already defined on line {buffers[name].where.line}"
            raise source.error(element, "duplicate-name", message, "rename or remove one")
        checked = source.boolean(element, "checkelementcount", default=True)
        buffers[name] = replace(_read(source, element, b"rb"), per_vertex=checked)
    return buffers


def read_index_buffer(source: XmlSource, element: Element, vertex_count: int) -> Indices:
    for implied in ("indices", "checkelementcount"):
        source.get(element, implied)
    values = _read(source, element, b"ib").values.astype(np.float64)
    if values.size % 3:
        message = f"<indexbuffer> holds {values.size} indices, not a multiple of 3"
        raise source.error(element, "bad-value", message, "give each triangle three")
    rows: Any = [element] if "file" in element.attrib else element
    return source.indices(values, vertex_count, rows).reshape(-1, 3)


def apply_buffers(geometry: GenmeshData, buffers: Mapping[str, RenderBuffer]) -> GenmeshData:
    """Return the geometry with the arrays that buffers supply, once their lengths are checked."""
    count = len(geometry.positions)
    arrays: dict[str, Any] = {}
    for name, buffer in buffers.items():
        if len(buffer.values) != count and (buffer.per_vertex or name in STANDARD_BUFFERS):
            message = f"buffer {name!r} has {len(buffer.values)} elements for {count} vertices"
            fix = "give it one for each vertex"
            fix += "" if name in STANDARD_BUFFERS else ', or add checkelementcount="no"'
            raise ContentError(buffer.where, "bad-value", message, fix=fix)
        if name in STANDARD_BUFFERS:
            array, padding = STANDARD_BUFFERS[name]
            arrays[array] = padded(buffer.floats(normalise=array == "colors"), padding)
    return replace(geometry, **arrays) if arrays else geometry


def padded(values: Matrix, padding: tuple[float, ...]) -> Matrix:
    """Return rows cut to the length of `padding`, or completed from it."""
    rows = np.tile(np.array(padding, np.float64), (len(values), 1))
    rows[:, : values.shape[1]] = values[:, : len(padding)]
    return rows


def _read(source: XmlSource, element: Element, magic: bytes) -> RenderBuffer:
    if source.get(element, "file") is not None:
        source.children(element)
        return _read_binary(source, element, magic)
    word = source.choice(element, source.attribute(element, "type"), TYPES | SHORT_TYPES)
    dtype = TYPES[SHORT_TYPES.get(word, word)]
    source.attribute(element, "components")
    components = source.integer(element, "components", 1, MAX_COMPONENTS)
    rows = list(element.iterchildren("e", "element"))
    if len(rows) != len(element):
        raise source.unknown(next(r for r in element if r.tag not in ("e", "element")), ["e"])
    values = source.table(rows, {f"c{index}": 0.0 for index in range(components)})
    if dtype.kind != "f":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        for row_index, column in np.argwhere((values < low) | (values > high) | (values % 1 != 0)):
            source.integer(rows[row_index], f"c{column}", low, high)
    normalised = source.boolean(element, "normalized")
    return RenderBuffer(values.astype(dtype), normalised, where=source.at(element))


def _read_binary(source: XmlSource, element: Element, magic: bytes) -> RenderBuffer:
    file = source.require(element, source.attribute(element, "file"))
    data = source.library.read(file)

    def fault(code: str, problem: str) -> ContentError:
        return source.error(element, code, f"{file.name} {problem}", "export the buffer again")

    start = 16 if data[:2] == b"ib" else 8
    if len(data) < start:
        raise fault("truncated", f"ends inside its header, after {len(data)} bytes")
    found, kind, components, count = struct.unpack_from("<2sBBI", data)
    if found not in (b"rb", b"ib"):
        raise fault("bad-value", f"is not a buffer: it does not start with {magic.decode()!r}")
    if kind >= 16 or not 1 <= components <= MAX_COMPONENTS:
        raise fault("bad-value", f"has type number {kind} and {components} components")
    dtype = list(TYPES.values())[kind & 7]
    size = start + count * components * dtype.itemsize
    if len(data) < size:
        raise fault("truncated", f"has {len(data):,} bytes; its {count:,} elements need {size:,}")
    values = np.frombuffer(data, dtype, count * components, start).reshape(-1, components)
    with np.errstate(invalid="ignore"):
        if dtype.kind == "f" and not fits_float32(values):
            raise fault("bad-value", "holds a number that is not finite")
    return RenderBuffer(values, bool(kind & 8), where=source.at(element))
