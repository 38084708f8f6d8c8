"""A glTF file's JSON and buffers, and the arrays that its accessors describe."""

import base64
import re
import struct
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.files import File
from footlight.assets.importing import COPY_AGAIN, EXPORT_AGAIN, in_range
from footlight.assets.library import Library
from footlight.assets.repairs import finite
from footlight.core.diagnostics import ContentError, as_error
from footlight.core.matrices import Floats
from footlight.formats.gltf.compression import (
    DRACO,
    MESHOPT,
    decode_draco,
    decode_meshopt,
    meshopt_of,
)
from footlight.formats.gltf.items import JsonPath, JsonText, JsonValue

EXTENSIONS = frozenset(
    {
        DRACO,
        *MESHOPT,
        "EXT_mesh_gpu_instancing",
        "EXT_texture_webp",
        "KHR_lights_punctual",
        "KHR_materials_clearcoat",
        "KHR_materials_emissive_strength",
        "KHR_materials_ior",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_sheen",
        "KHR_materials_specular",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_materials_variants",
        "KHR_materials_volume",
        "KHR_mesh_quantization",
        "KHR_texture_basisu",
        "KHR_texture_transform",
    }
)
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
INDEX_COMPONENTS = {5121: "u1", 5123: "<u2", 5125: "<u4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# Accessors may share bytes or have none, so a small file could ask for any amount of memory.
FREE_VALUES = 1 << 24
VALUES_PER_BYTE = 64
VALUES_PER_DECODED_BYTE = 8


class GltfDocument:
    """A parsed file with its buffers read. Anything wrong raises `ContentError` when reached."""

    def __init__(self, library: Library, file: File) -> None:
        self.file, self.report, self.decoders = file, library.report, library.decoders
        data, embedded = library.read(file), None
        if data.startswith(b"glTF"):
            json, embedded = _chunks(memoryview(data), file)
            text, has_lines = str(json, "utf-8-sig", "replace"), False
        else:
            text, has_lines = library.text(file), True
        self.root = JsonText(file, text, has_lines, self.report).parse()
        self._check_support()
        self._buffers = [self._buffer(library, item, embedded) for item in self.root["buffers"]]
        stored = sum({id(buffer.obj): len(buffer) for buffer in self._buffers}.values())
        self._budget = FREE_VALUES + VALUES_PER_BYTE * stored
        self._charged: set[JsonPath] = set()
        self._decoded: dict[JsonPath, memoryview] = {}
        self._unpacked: dict[JsonPath, NDArray[Any]] = {}
        """The rows of Draco attributes, by the path of the reference to their accessor."""
        self._credited: set[int] = set()

    def follow(self, reference: JsonValue, collection: str) -> JsonValue:
        """Return the member of a top-level list that a number refers to."""
        members = self.root[collection]
        return members.at(reference.index(members))

    def resolve(self, uri: JsonValue) -> bytes | str:
        """Return the bytes of a data URI, or the name of the file that any other means."""
        text = uri.text()
        if text.startswith("data:"):
            try:
                return base64.b64decode(text.partition(",")[2])
            except ValueError:
                raise uri.fault("is not whole base64 data", "truncated") from None
        if re.match(r"\w\w+://", text):
            fix = "save the file beside the model and write its relative path"
            raise uri.fault("is a URL, and only local files are read", "unsupported", fix)
        return self.file.sibling(unquote(text))

    def view(self, reference: JsonValue) -> memoryview:
        view = self.follow(reference, "bufferViews")
        if (packing := meshopt_of(view)) is None:
            return self._span(view)
        if view.path not in self._decoded:
            data = decode_meshopt(packing, self._span(packing), self.decoders)
            self._decoded[view.path] = memoryview(data)
            self._budget += VALUES_PER_DECODED_BYTE * len(data)
        return self._decoded[view.path]

    def unpack(self, primitive: JsonValue) -> NDArray[np.intp] | None:
        """Decode a Draco primitive, so that its attributes can be read, and return its indices.

        One that has uncompressed data too is read from that.
        """
        packing, attributes = primitive["extensions"][DRACO], primitive["attributes"]
        if not packing or self.follow(attributes["POSITION"], "accessors")["bufferView"]:
            return None
        indices, arrays = decode_draco(packing, self.view(packing["bufferView"]), self.decoders)
        for name, rows in arrays.items():
            self._unpacked[attributes[name].path] = rows
        if (view := packing["bufferView"].integer()) not in self._credited:
            self._credited.add(view)
            self._budget += VALUES_PER_DECODED_BYTE * sum(rows.nbytes for rows in arrays.values())
        return indices

    def _span(self, item: JsonValue) -> memoryview:
        buffer = self._buffers[item["buffer"].index(self.root["buffers"])]
        start = item["byteOffset"].integer(0)
        if (end := start + item["byteLength"].integer()) > len(buffer):
            raise item.fault(f"ends at byte {end:,} of a buffer of {len(buffer):,}", "truncated")
        return buffer[start:end]

    def charge(self, user: JsonValue, values: int) -> None:
        """Charge numbers that are about to be unpacked to the file's budget."""
        if user.path not in self._charged:
            if values > self._budget:
                fact = f"makes the file unpack to over {VALUES_PER_BYTE} numbers for each byte"
                raise user.fault(fact, "limit")
            self._budget -= values
            self._charged.add(user.path)

    def count(self, reference: JsonValue) -> int:
        if reference.path in self._unpacked:
            return len(self._unpacked[reference.path])
        return self.follow(reference, "accessors")["count"].integer()

    def indices(self, reference: JsonValue) -> NDArray[np.intp]:
        self.follow(reference, "accessors")["componentType"].choice(INDEX_COMPONENTS)
        return self._values(reference, (1,), None)[:, 0].astype(np.intp)

    def floats(
        self, reference: JsonValue, *widths: int, rows: NDArray[np.intp] | None = None
    ) -> Floats:
        """Return an accessor, or some of its rows, with normalised integers scaled.

        It may hold NaN.
        """
        accessor = self.follow(reference, "accessors")
        stored = self._values(reference, widths, rows)
        with np.errstate(over="ignore", invalid="ignore"):
            values = stored.astype(np.float32)
        if stored.dtype.kind != "f" and accessor["normalized"].flag():
            np.maximum(values / np.iinfo(stored.dtype).max, -1, out=values)
        return values

    def finite(self, values: Floats, default: ArrayLike, reference: JsonValue) -> Floats:
        """Return what was read of an accessor with `default` in place of bad numbers, and warn."""
        if in_range(values):
            return values
        accessor = self.follow(reference, "accessors")
        return finite(values, default, str(accessor), accessor.where, self.report)

    def _values(
        self, reference: JsonValue, widths: tuple[int, ...], rows: NDArray[np.intp] | None
    ) -> NDArray[Any]:
        accessor = self.follow(reference, "accessors")
        kind, count = accessor["componentType"].choice(COMPONENTS), self.count(reference)
        if (width := accessor["type"].choice(WIDTHS)) not in widths:
            wanted = " or ".join(name for name, size in WIDTHS.items() if size in widths)
            raise reference.fault(f"needs a {wanted} accessor, not {accessor['type'].text()}")
        sparse = accessor["sparse"]
        if (values := self._unpacked.get(reference.path)) is not None:
            if values.shape[1] != width:
                raise reference.fault(f"has {values.shape[1]} numbers a vertex, not {width}")
        elif accessor["bufferView"]:
            values = self._array(accessor, kind, count, width)
        else:
            values = np.broadcast_to(np.zeros((), kind), (count, width))
        self.charge(reference, width * max(count if sparse or rows is None else 0, _length(rows)))
        if sparse:
            changes, at = sparse["count"].integer(), sparse["indices"]
            if changes > count:
                raise sparse.fault(f"changes {changes:,} of {count:,} rows")
            indices = self._array(at, at["componentType"].choice(INDEX_COMPONENTS), changes, 1)
            if changes and indices.max() >= count:
                raise at.fault(f"names row {indices.max()}, but there are {count}")
            values = values.copy()
            values[indices[:, 0]] = self._array(sparse["values"], kind, changes, width)
        return values if rows is None else values[rows]

    def _array(self, owner: JsonValue, kind: str, count: int, width: int) -> NDArray[Any]:
        data, start = self.view(owner["bufferView"]), owner["byteOffset"].integer(0)
        size = np.dtype(kind).itemsize
        spacing = self.follow(owner["bufferView"], "bufferViews")["byteStride"]
        if (stride := spacing.integer(0) or size * width) < size * width:
            raise spacing.fault(f"is less than the {size * width} bytes of a row of {owner}")
        if (end := start + stride * max(count - 1, 0) + size * width) > len(data):
            raise owner.fault(f"ends at byte {end:,} of a view of {len(data):,}", "truncated")
        return np.ndarray((count, width), kind, data, start, (stride, size))

    def _check_support(self) -> None:
        version, least = self.root["asset"]["version"], self.root["asset"]["minVersion"]
        fix = "export it as glTF 2.0"
        # In glTF 1 the version could be a number.
        if version.value == 1 or not version.text().startswith("2"):
            raise version.fault(f"is {version.value!a:.20}", "unsupported", fix)
        if least.text("2.0") != "2.0":
            raise least.fault(f"is {least.value!a:.20}", "unsupported", fix)
        for item in self.root["extensionsRequired"]:
            if (name := item.text()) not in EXTENSIONS:
                fix = "export it again without that extension"
                message = f"the model requires the extension {name}, which is not supported"
                raise ContentError(item.where, "unsupported", message, fix=fix)

    def _buffer(self, library: Library, item: JsonValue, embedded: memoryview | None) -> memoryview:
        # A meshopt fallback is never read, and need not exist.
        if (packing := meshopt_of(item)) and packing["fallback"].flag():
            return memoryview(b"")
        if embedded is not None and not item["uri"]:
            return embedded
        source = self.resolve(item["uri"])
        if isinstance(source, bytes):
            return memoryview(source)
        if (file := library.find(source)) is None:
            fault = library.missing_file(source, item["uri"].where, what="buffer")
            raise as_error(fault)
        data = library.derive(("gltf buffer", file), lambda: library.read(file))
        return memoryview(data or b"")


def _length(rows: NDArray[np.intp] | None) -> int:
    return 0 if rows is None else len(rows)


def _chunks(data: memoryview, file: File) -> tuple[memoryview, memoryview | None]:
    """Return a GLB's JSON and its binary chunk."""
    version, size = struct.unpack_from("<II", data, 4) if len(data) >= 12 else (2, 12)
    if version != 2:
        message = f"this is version {version} of GLB"
        raise ContentError(file.at(), "unsupported", message, fix="export it as glTF 2.0")
    if len(data) < size:
        message = f"the file ends after {len(data):,} of {size:,} bytes"
        raise ContentError(file.at(), "truncated", message, fix=COPY_AGAIN)
    chunks, offset = {}, 12
    for kind in (b"JSON", b"BIN\0"):
        if bytes(data[offset + 4 : offset + 8]) == kind:
            end = offset + 8 + int.from_bytes(data[offset : offset + 4], "little")
            chunks[kind], offset = data[offset + 8 : end], end
    if b"JSON" not in chunks:
        raise ContentError(file.at(), "syntax", "the GLB has no JSON chunk", fix=EXPORT_AGAIN)
    return chunks[b"JSON"], chunks.get(b"BIN\0")
