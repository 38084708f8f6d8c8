"""The reader of .dae files."""

from collections.abc import Iterator

import numpy as np

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model, Part
from footlight.assets.repairs import to_float
from footlight.assets.static_models import (
    Z_UP,
    Placement,
    StaticModelReader,
    axis_rotation,
    check_scene_graph,
    placed_model,
)
from footlight.assets.xml import Element
from footlight.core.diagnostics import ContentError
from footlight.core.matrices import Matrix, translation
from footlight.formats.collada.document import ColladaDocument
from footlight.formats.collada.geometry import ColladaMesh, GeometryReader
from footlight.formats.collada.materials import Effect, is_two_sided

X_UP = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], float)
IDENTITY = tuple(np.identity(4).ravel().tolist())
CONVERT = "import it in a modeller such as Blender, and export it as glTF (.glb)"


class ColladaReader(StaticModelReader):
    suffixes = (".dae",)

    def model(self, file: File) -> Model:
        with np.errstate(over="ignore", invalid="ignore"):
            return placed_model(_Scene(self.library, file).placements(), file.at())


class _Scene:
    def __init__(self, library: Library, file: File) -> None:
        self._report, self._document = library.report, ColladaDocument(library, file)
        self._geometry = GeometryReader(self._document)
        self._meshes: dict[Element, list[ColladaMesh]] = {}
        self._materials: dict[object, MaterialAsset | None] = {}

    def placements(self) -> Iterator[Placement]:
        document, root = self._document, self._document.root
        for channel in root.findall("library_animations//channel")[:1]:
            document.ignore(channel, "animations are", CONVERT)
        scene = root.find("library_visual_scenes/visual_scene")
        if (use := root.find("scene/instance_visual_scene")) is not None:
            scene = document.follow(use, "url", "visual_scene")
        if scene is None:
            for geometry in root.iterfind("library_geometries/geometry"):
                yield Placement(
                    geometry.get("name", ""), self._upright(), self._parts(geometry, geometry)
                )
            return
        check_scene_graph(scene, self._children, document.at)
        pending = [(scene, self._upright())]
        while pending:
            node, matrix = pending.pop()
            matrix, name = matrix @ self._matrix(node), node.get("name") or node.get("id", "")
            inner = []
            for child in node:
                try:
                    if child.tag == "node":
                        inner.append(child)
                    elif child.tag == "instance_node":
                        inner.append(document.follow(child, "url", "node"))
                    elif child.tag == "instance_geometry":
                        geometry = document.follow(child, "url", "geometry")
                        yield Placement(name, matrix, self._parts(geometry, child))
                    elif child.tag == "instance_controller":
                        yield self._at_rest(name, matrix, child)
                except ContentError as error:
                    self._report.add(error.diagnostic)
            pending += ((child, matrix) for child in reversed(inner))

    def _children(self, element: Element) -> list[Element]:
        if element.tag == "instance_node":
            node = self._document.find(element.get("url"), "node")
            return [] if node is None else [node]
        return list(element) if element.tag in ("visual_scene", "node") else []

    def _upright(self) -> Matrix:
        """Return the matrix to metres, with Y up."""
        root = self._document.root
        axis, given = root.findtext("asset/up_axis", "").strip(), root.find("asset/unit")
        metres = 1.0 if given is None else to_float(given.get("meter", "1").replace(",", "."))
        if given is not None and not 1e-12 < metres < 1e12:
            self._document.ignore(given, "a unit that is no length is", 'write meter="1"')
            metres = 1.0
        turn = {"Z_UP": Z_UP, "X_UP": X_UP}.get(axis, np.identity(4))
        return np.asarray(turn @ np.diag([metres, metres, metres, 1]))

    def _matrix(self, node: Element) -> Matrix:
        matrix, vector = np.identity(4), self._document.vector
        for step in node:
            if step.tag == "matrix":
                matrix = matrix @ np.vstack(
                    [vector(step, *IDENTITY).reshape(4, 4)[:3], IDENTITY[12:]]
                )
            elif step.tag == "translate":
                matrix = matrix @ translation(vector(step, 0, 0, 0).tolist())
            elif step.tag == "scale":
                matrix = matrix @ np.diag([*vector(step, 1, 1, 1), 1])
            elif step.tag == "rotate" and (turn := vector(step, 0, 0, 0, 0))[:3].any():
                matrix = matrix @ axis_rotation(turn[:3], turn[3])
            elif step.tag in ("skew", "lookat") and node.find(".//instance_geometry") is not None:
                self._document.ignore(step, f"<{step.tag}> is", "export with matrices")
        return matrix

    def _at_rest(self, name: str, matrix: Matrix, use: Element) -> Placement:
        """Return a skinned or morphed mesh in the shape in which it was bound."""
        document = self._document
        source = document.follow(use, "url", "controller")
        document.ignore(source, "skins and morphs are", CONVERT)
        for kind in "skin", "morph":  # A skin may deform a morph.
            if (deformer := source.find(kind)) is not None:
                if kind == "skin":  # Its joints alone place it.
                    bound = document.vector(deformer.find("bind_shape_matrix"), *IDENTITY)
                    matrix = self._upright() @ bound.reshape(4, 4)
                source = document.follow(deformer, "source", "geometry", "controller")
        return Placement(name, matrix, self._parts(source, use))

    def _parts(self, geometry: Element, use: Element) -> list[Part]:
        if geometry not in self._meshes:
            self._meshes[geometry] = list(self._geometry.meshes(geometry))
        two_sided = is_two_sided(geometry)
        bindings = {each.get("symbol"): each for each in use.iter("instance_material")}
        return [
            Part(
                mesh.data,
                self._material(mesh, bindings.get(mesh.symbol), two_sided),
                name=geometry.get("name", ""),
                where=self._document.at(mesh.element),
            )
            for mesh in self._meshes[geometry]
        ]

    def _material(
        self, mesh: ColladaMesh, binding: Element | None, two_sided: bool
    ) -> MaterialAsset | None:
        document = self._document
        material = document.find(
            mesh.symbol if binding is None else binding.get("target"), "material"
        )
        if material is None:
            if binding is not None:
                document.ignore(binding, f"the missing material {binding.get('target')!r:.60} is")
            return None
        uv_sets = {
            each.get("semantic", ""): mesh.uv_sets.get(each.get("input_set", "0"), "uv")
            for each in (() if binding is None else binding.iterfind("bind_vertex_input"))
        }
        if (key := (material, two_sided, *uv_sets.items())) not in self._materials:
            self._materials[key] = None
            try:
                self._materials[key] = Effect(document, material, uv_sets).material(two_sided)
            except ContentError as error:
                self._report.add(error.diagnostic)
        return self._materials[key]
