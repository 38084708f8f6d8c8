"""COLLADA's <geometry> as meshes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.importing import assemble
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
from footlight.assets.xml import Element
from footlight.core.diagnostics import ContentError
from footlight.formats.collada.document import ColladaDocument, numbers

TOPOLOGIES = {
    "triangles": "triangle_list",
    "tristrips": "triangle_strip",
    "trifans": "triangle_fan",
    "lines": "line_list",
    "linestrips": "line_strip",
}
ATTRIBUTES = {
    "POSITION": ("position", 3),
    "NORMAL": ("normal", 3),
    "TEXCOORD": ("uv", 2),
    "COLOR": ("color", 3),
}


class ColladaMesh(NamedTuple):
    data: MeshData
    element: Element
    uv_sets: dict[str, str]
    """The attribute for each `set` of UVs."""
    symbol: str
    """Of its material."""


class GeometryReader:
    def __init__(self, document: ColladaDocument) -> None:
        self._document = document
        self._arrays: dict[Element, NDArray[Any]] = {}

    def meshes(self, geometry: Element) -> Iterator[ColladaMesh]:
        """Yield a mesh for each list of primitives. One that is wrong is reported and left out."""
        document = self._document
        if (mesh := geometry.find("mesh")) is None:
            document.ignore(geometry, "a geometry that is no <mesh> is", "convert it to polygons")
            return
        for element in mesh.iterchildren("polylist", "polygons", *TOPOLOGIES):
            try:
                if found := self._mesh(element):
                    yield found
            except ContentError as error:
                document.library.report.add(error.diagnostic)

    def _mesh(self, element: Element) -> ColladaMesh | None:
        document, inputs = self._document, list(self._inputs(element))
        width = 1 + max((offset for _, offset in inputs), default=0)
        lists = [to_indices(numbers(each)) for each in element.iter("p")]
        lists = [each[: len(each) // width * width].reshape(-1, width) for each in lists]
        if not sum(map(len, lists)):
            return None
        for hole in element.findall("ph")[:1]:
            document.ignore(hole, "holes in polygons are", "export the model as triangles")
        rows, arrays, uv_sets = np.vstack(lists), Arrays(), dict[str, str]()
        for each, offset in inputs:
            name, size = ATTRIBUTES.get(each.get("semantic", ""), ("", 0))
            if name == "uv" and len(uv_sets) < MAX_UV_SETS:
                name = uv_sets.setdefault(each.get("set", "0"), f"uv{len(uv_sets) or ''}")
            if name and name not in arrays:
                values = self._source(document.follow(each, "source", "source"), size)
                arrays[name] = indexed(values, rows[:, offset])
        if "position" not in arrays:
            raise document.fault(element, "has no input of positions", "missing-key")
        for name in uv_sets.values():
            arrays[name][:, 1] = 1 - arrays[name][:, 1]
        arrays, vertices = weld(arrays)
        sizes = np.array([*map(len, lists)], np.intp)
        corners = self._corners(element, arrays["position"], vertices, sizes)
        mesh = repaired_mesh(arrays, corners, document.library.report, document.at(element))
        return ColladaMesh(mesh, element, uv_sets, element.get("material", ""))

    def _corners(
        self, element: Element, positions: NDArray[Any], vertices: Indices, sizes: Indices
    ) -> Indices:
        if topology := TOPOLOGIES.get(str(element.tag)):
            spans = pairwise([0, *sizes.cumsum()])
            return np.vstack([assemble(topology, vertices[a:b])[1] for a, b in spans])
        if (counts := element.find("vcount")) is not None:
            sizes = to_indices(numbers(counts))
            if sizes.min(initial=0) < 0 or sizes.sum() > len(vertices):
                raise self._document.fault(counts, f"does not fit the {len(vertices):,} corners")
        return vertices[polygon_triangles(positions, vertices, sizes, self._document.at(element))]

    def _inputs(self, element: Element) -> Iterator[tuple[Element, int]]:
        """Yield each input with the column of its indices."""
        for each in element.iterfind("input"):
            offset = self._document.integer(each, "offset", 0)
            yield each, offset
            if each.get("semantic") == "VERTEX":
                shared = self._document.follow(each, "source", "vertices")
                yield from ((inner, offset) for inner in shared.iterfind("input"))

    def _source(self, source: Element, width: int) -> NDArray[Any]:
        document = self._document
        if (accessor := source.find("technique_common/accessor")) is None:
            raise document.fault(source, "has no <accessor>", "missing-key")
        if (array := source.find("float_array")) is None:
            array = document.follow(accessor, "source", "float_array", "int_array")
        if array not in self._arrays:
            self._arrays[array] = numbers(array)
        values = self._arrays[array][document.integer(accessor, "offset", 0) :]
        if (stride := document.integer(accessor, "stride", 1)) < width:
            raise document.fault(accessor, f"has a stride of {stride} for {width} numbers")
        return values[: len(values) // stride * stride].reshape(-1, stride)[:, :width]
