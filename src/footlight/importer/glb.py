"""Writing one primitive as a glTF file, and reading and rewriting a model's JSON."""

import json
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_UNSIGNED_INT, _FLOAT = 5125, 5126
MODES = {"triangles": 4, "triangle_strip": 5, "points": 0, "lines": 1}
"""glTF's numbers for Doriax's primitives."""
MALFORMED = ValueError, TypeError, AttributeError, LookupError, RecursionError


def glb(
    attributes: Mapping[str, NDArray[np.float32]],
    indices: NDArray[Any],
    mode: int = 4,
    materials: Mapping[str, Any] | None = None,
) -> bytes:
    """`materials` holds glTF's lists of materials, textures and images, for one material."""
    binary, views, accessors = b"", [], []
    for array in (*attributes.values(), indices.astype("<u4")):
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": array.nbytes})
        accessor: dict[str, Any] = {"componentType": _UNSIGNED_INT, "type": "SCALAR"}
        if array.ndim == 2:
            accessor = {"componentType": _FLOAT, "type": f"VEC{array.shape[1]}"}
            accessor |= {"min": array.min(axis=0).tolist(), "max": array.max(axis=0).tolist()}
        accessors.append({**accessor, "bufferView": len(views) - 1, "count": len(array)})
        binary += array.tobytes()
    numbers = {name: number for number, name in enumerate(attributes)}
    primitive = {"attributes": numbers, "indices": len(numbers), "mode": mode}
    document = {
        "asset": {"version": "2.0", "generator": "footlight import"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive | ({"material": 0} if materials else {})]}],
        "buffers": [{"byteLength": len(binary)}],
        "bufferViews": views,
        "accessors": accessors,
        **(materials or {}),
    }
    return pack(document, struct.pack("<I4s", len(binary), b"BIN") + binary)


def pack(document: Mapping[str, Any], further_chunks: bytes) -> bytes:
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + further_chunks
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def unpack(path: Path) -> tuple[Any, bytes]:
    """Return a file's JSON, and the chunks after it. Using it may raise one of `MALFORMED`."""
    if not (data := path.read_bytes()).startswith(b"glTF"):
        return json.loads(data), b""
    end = 20 + int.from_bytes(data[12:16], "little")
    return json.loads(data[20:end]), data[end:]


def base_colors(path: Path) -> list[list[float]] | None:
    """Return each material's linear colour, or None if the file is not readable glTF."""
    try:
        surfaces = (m.get("pbrMetallicRoughness", {}) for m in unpack(path)[0].get("materials", ()))
        return [list(map(float, s.get("baseColorFactor", (1, 1, 1, 1)))) for s in surfaces]
    except MALFORMED:
        return None
