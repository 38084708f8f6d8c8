"""FBX geometry as a mesh for each material."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.importing import EXPORT_AGAIN
from footlight.assets.mesh import MeshData
from footlight.assets.polygons import Indices
from footlight.assets.repairs import to_indices
from footlight.assets.static_models import (
    MAX_UV_SETS,
    Arrays,
    indexed,
    polygon_triangles,
    repaired_mesh,
    weld,
)
from footlight.core.diagnostics import Diagnostics
from footlight.formats.fbx.records import Record


@dataclass(frozen=True)
class FbxGeometry:
    meshes: dict[int, MeshData]
    """By the place of the material among its model's."""
    uv_sets: dict[str, str]
    """The attribute for each set's name."""


def read_geometry(record: Record, report: Diagnostics) -> FbxGeometry:
    # The last corner of each polygon has its bits inverted.
    stored = record["PolygonVertexIndex"].numbers()
    with np.errstate(invalid="ignore"):
        last, vertices = (
            stored < 0,
            to_indices(np.where(stored < 0, -1 - stored.astype(float), stored)),
        )
    last[-1:] = True
    sizes = np.diff(np.flatnonzero(last), prepend=-1)
    rows = {
        "ByPolygonVertex": np.arange(len(vertices)),
        "ByPolygon": np.arange(len(sizes)).repeat(sizes),
        "AllSame": np.zeros_like(vertices),
        **dict.fromkeys(("ByVertex", "ByVertice", "ByControlPoint"), vertices),
    }

    def layer(element: Record, key: str, width: int, index_key: str = "") -> NDArray[Any] | None:
        """Return a layer element's values for each corner."""
        values, mapping = _rows(element[key], width), element["MappingInformationType"].text()
        if not len(values) or mapping == "NoMappingInformation":
            return None
        if (places := rows.get(mapping)) is None:
            message = f"{element.name} is mapped {mapping!r:.40}, and is ignored"
            report.warning(element.where, "ignored", message, fix=EXPORT_AGAIN)
            return None
        indices = element[index_key].numbers()
        if element["ReferenceInformationType"].text() != "Direct" and len(indices):
            # -1 is a corner that has no value.
            places = to_indices(indexed(indices[:, None], places)[:, 0])
            return np.where(places[:, None] == -1, float(width == 4), indexed(values, places))
        return indexed(values, places)

    arrays: Arrays = {"position": indexed(_rows(record["Vertices"], 3), vertices)}
    if (normals := layer(record["LayerElementNormal"], "Normals", 3, "NormalsIndex")) is not None:
        arrays["normal"] = normals
    if (colors := layer(record["LayerElementColor"], "Colors", 4, "ColorIndex")) is not None:
        arrays["color"] = colors[:, :3]
    uv_sets: dict[str, str] = {}
    for element in list(record.each("LayerElementUV"))[:MAX_UV_SETS]:
        if (uvs := layer(element, "UV", 2, "UVIndex")) is not None:
            name = uv_sets.setdefault(element["Name"].text(), f"uv{len(uv_sets) or ''}")
            arrays.setdefault(name, uvs * (1, -1) + (0, 1))
    given = layer(record["LayerElementMaterial"], "Materials", 1)
    slots = np.zeros_like(vertices) if given is None else to_indices(given[:, 0]).clip(min=0)
    triangles = polygon_triangles(arrays["position"], rows["ByPolygonVertex"], sizes, record.where)
    return FbxGeometry(
        _by_material(arrays, triangles, slots[triangles[:, 0]], record, report), uv_sets
    )


def _by_material(
    arrays: Arrays, triangles: Indices, slots: Indices, record: Record, report: Diagnostics
) -> dict[int, MeshData]:
    order = np.argsort(slots, kind="stable")
    numbers, starts = np.unique(slots[order], return_index=True)
    meshes = {}
    for slot, own in zip(numbers.tolist(), np.split(triangles[order], starts)[1:], strict=True):
        welded, corners = weld({name: values[own.ravel()] for name, values in arrays.items()})
        meshes[slot] = repaired_mesh(welded, corners.reshape(-1, 3), report, record.where)
    return meshes


def _rows(record: Record, width: int) -> NDArray[Any]:
    values = record.numbers()
    return values[: len(values) // width * width].reshape(-1, width)
