"""Draco primitives and meshopt buffer views, decoded."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.decoders import Decoders
from footlight.formats.gltf.items import JsonValue

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
MODES = {name: name for name in ("ATTRIBUTES", "TRIANGLES", "INDICES")}
FILTERS = {name: name for name in ("NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR")}
MAX_MESHOPT_RATIO = 2048
"""Twice what its best case, a constant attribute, reaches."""


def meshopt_of(item: JsonValue) -> JsonValue | None:
    """Return a buffer's or view's meshopt extension, under either of its names."""
    return next(filter(None, (item["extensions"][name] for name in MESHOPT)), None)


def decode_meshopt(packing: JsonValue, data: memoryview, decoders: Decoders) -> bytes:
    count, stride = packing["count"].integer(), packing["byteStride"].integer()
    if count * stride > MAX_MESHOPT_RATIO * len(data):
        raise packing.fault(f"cannot hold {count:,} rows in {len(data):,} bytes", "truncated")
    how = packing["mode"].choice(MODES), packing["filter"].choice(FILTERS, "NONE")
    decoded: bytes = decoders.decode(
        "meshopt", str(packing), packing.where, bytes(data), count, stride, *how
    )
    return decoded


def decode_draco(
    packing: JsonValue, data: memoryview, decoders: Decoders
) -> tuple[NDArray[np.intp] | None, dict[str, NDArray[Any]]]:
    """Return the triangles' indices, or None for points, and the rows of each attribute."""
    faces, by_id = decoders.decode("DracoPy", str(packing), packing.where, bytes(data))
    arrays = {}
    for name in packing["attributes"].keys():  # noqa: SIM118
        given = packing["attributes"][name]
        if (rows := by_id.get(given.integer())) is None or not len(rows):
            raise given.fault("names an attribute that the Draco data lacks")
        arrays[name] = rows.reshape(len(rows), -1)
    return None if faces is None else np.asarray(faces, np.intp).ravel(), arrays
