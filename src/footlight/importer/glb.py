"""Writing one primitive as a glTF file, and reading the colours of a model's materials."""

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
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = b"".join(
        struct.pack("<I4s", len(data), kind) + data
        for kind, data in ((b"JSON", text), (b"BIN", binary))
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def base_colors(path: Path) -> list[list[float]] | None:
    """Return each material's linear colour, or None if the file is not readable glTF."""
    data = path.read_bytes()
    try:
        if data.startswith(b"glTF"):
            data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
        surfaces = (
            m.get("pbrMetallicRoughness", {}) for m in json.loads(data).get("materials", ())
        )
        return [list(map(float, s.get("baseColorFactor", (1, 1, 1, 1)))) for s in surfaces]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
