"""The reader of .ply files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.imported_materials import find_near, phong_material, point_material
from footlight.assets.importing import EXPORT_AGAIN, assemble
from footlight.assets.material import MaterialAsset, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.assets.polygons import Indices
from footlight.assets.repairs import FIX, Locator, to_indices
from footlight.assets.static_models import (
    Arrays,
    StaticModelReader,
    indexed,
    polygon_triangles,
    repaired_mesh,
    weld,
)
from footlight.assets.texture import Texture
from footlight.core.diagnostics import ContentError, Location
from footlight.formats.ply.elements import Element, PlyFile

POSITIONS, NORMALS = ["x y z"], ["nx ny nz", "normal_x normal_y normal_z"]
UVS = ["s t", "u v", "texture_u texture_v", "texture_s texture_t"]
COLORS = ["red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b"]
SPLAT_COLORS = ["f_dc_0 f_dc_1 f_dc_2"]
SPHERICAL_HARMONIC_0 = 0.28209479


class PlyReader(StaticModelReader):
    suffixes = (".ply",)

    def model(self, file: File) -> Model:
        ply, report = PlyFile(self.library.read(file), file), self.library.report
        elements = {name: element for name, element in ply.elements.items() if element.columns}
        if (vertices := elements.get("vertex")) is None:
            return Model(())
        for element in elements.values():
            if element.short_row is not None:
                where = file.at(element.first_line + element.short_row)
                message = "this line has fewer numbers than the header, or its own count, says"
                report.warning(where, "bad-value", message, fix=FIX)
        arrays, faces = self._vertex_arrays(vertices), elements.get("face")

        def locate(name: str, row: int) -> Location:
            if name == "index":
                return (faces or vertices).where
            return file.at(vertices.first_line and vertices.first_line + row)

        if faces is not None:
            mesh = self._faces(arrays, faces, locate)
        else:
            mesh = repaired_mesh(arrays, _without_faces(elements, vertices.count), report, locate)
        return Model((Part(mesh, self._material(file, ply, mesh), where=file.at()),))

    def _vertex_arrays(self, vertices: Element) -> Arrays:
        found = {
            "position": _columns(vertices, POSITIONS),
            "normal": _columns(vertices, NORMALS),
            "uv": _upright(_columns(vertices, UVS)),
            "color": _colors(vertices),
        }
        if found["position"] is None:
            message, fix = "the vertices have no x, y and z", "declare those three properties"
            raise ContentError(vertices.where, "missing-key", message, fix=fix)
        if found["color"] is None and (splats := _columns(vertices, SPLAT_COLORS)) is not None:
            found["color"] = np.clip(0.5 + SPHERICAL_HARMONIC_0 * splats, 0, 1)
            message, fix = "Gaussian splats are drawn as points", "convert them to a mesh"
            self.library.report.warning(vertices.where, "ignored", message, fix=fix)
        return {name: values for name, values in found.items() if values is not None}

    def _faces(self, arrays: Arrays, faces: Element, locate: Locator) -> MeshData:
        report = self.library.report
        key = next((k for k in ("vertex_indices", "vertex_index") if k in faces.columns), None)
        if key is None:
            message = "the faces have no vertex_indices"
            raise ContentError(faces.where, "missing-key", message, fix=EXPORT_AGAIN)
        vertices, sizes = to_indices(faces.columns[key]), faces.lengths[key]
        corners = polygon_triangles(arrays["position"], vertices, sizes, faces.where)
        own: Arrays = {}  # Arrays with a row for each corner.
        if (colors := _colors(faces)) is not None:
            own["color"] = colors.repeat(sizes, axis=0)
        if len(uvs := faces.columns.get("texcoord", ())) == 2 * len(vertices) > 0:
            own["uv"] = _upright(np.reshape(uvs, (-1, 2)))
        if not own:
            return repaired_mesh(arrays, vertices[corners], report, locate)
        arrays, rows = weld({name: indexed(a, vertices) for name, a in arrays.items()} | own)
        return repaired_mesh(arrays, rows[corners], report, faces.where)

    def _material(self, file: File, ply: PlyFile, mesh: MeshData) -> MaterialAsset | None:
        if mesh.primitive != "triangles":
            return point_material(mesh)
        if ply.texture is None or mesh.uvs is None:
            return None
        name, where = ply.texture
        texture = Texture(find_near(self.library, file, name), where=where)
        # MeshLab writes the texture's colours to the vertices too.
        surface = Surface(vertex_color=frozenset())
        return phong_material(self.library, surface, "", where, diffuse=texture)


def _without_faces(elements: dict[str, Element], count: int) -> Indices:
    """Return the corners of triangle strips, or else of edges, or else of points."""
    if (strips := elements.get("tristrips")) and "vertex_indices" in strips.columns:
        indices = to_indices(strips.columns["vertex_indices"])
        ends = np.union1d(np.flatnonzero(indices < 0), strips.lengths["vertex_indices"].cumsum())
        runs = (run[run >= 0] for run in np.split(indices, ends))
        return np.vstack([assemble("triangle_strip", run)[1] for run in runs])
    if (edges := elements.get("edge")) and (
        pairs := _columns(edges, ["vertex1 vertex2"])
    ) is not None:
        return to_indices(pairs)
    return np.arange(count)[:, None]


def _columns(element: Element, spellings: Sequence[str]) -> NDArray[np.float64] | None:
    """Return the first of these sets of properties that the element has."""
    for names in map(str.split, spellings):
        if all(len(element.columns.get(name, ())) == element.count for name in names):
            with np.errstate(invalid="ignore"):
                return np.column_stack([element.columns[name].astype(np.float64) for name in names])
    return None


def _colors(element: Element) -> NDArray[np.float64] | None:
    if (colors := _columns(element, COLORS)) is None:
        return None
    reds = {names.split()[0] for names in COLORS}
    code = next(each.type for each in element.properties if each.name in reds)
    # Some writers keep a byte's range in wider types.
    most = np.median(colors.max(axis=1)) if code[0] == "f" else 255
    full = 65535 if code == "u2" and colors.max() > 255 else 255 if most > 2 else 1
    return colors / full


def _upright(uvs: Any) -> Any:
    """PLY's v runs upward."""
    return None if uvs is None else np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])
