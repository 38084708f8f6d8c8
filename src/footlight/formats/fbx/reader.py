"""The reader of .fbx files."""

from collections.abc import Iterator

import numpy as np

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.model import Model, Part
from footlight.assets.static_models import Placement, StaticModelReader, placed_model
from footlight.core.diagnostics import ContentError
from footlight.core.matrices import Matrix
from footlight.formats.fbx import transforms
from footlight.formats.fbx.geometry import FbxGeometry, read_geometry
from footlight.formats.fbx.materials import FbxMaterials
from footlight.formats.fbx.objects import FbxObject, FbxScene
from footlight.formats.fbx.records import parse_records

CONVERT = "convert it to glTF: import it in Blender and export a .glb, or run FBX2glTF"


class FbxReader(StaticModelReader):
    suffixes = (".fbx",)

    def model(self, file: File) -> Model:
        root = parse_records(self.library.read(file), file)
        if not root["Objects"].children:
            message = "this is not an FBX scene of version 6 or 7: it has no objects"
            raise ContentError(file.at(), "unsupported", message, fix=CONVERT)
        scene = FbxScene(root, self.library.report)
        self._report_motion(scene)
        with np.errstate(over="ignore", invalid="ignore"):
            return placed_model(_Placer(self.library, file, scene).placements(), file.at())

    def _report_motion(self, scene: FbxScene) -> None:
        report, found = self.library.report, dict[str, FbxObject]()
        for item in scene.objects:
            keys = item.record["KeyValueFloat"].numbers()
            if item.record.name == "AnimationCurve" and (keys[1:] != keys[:1]).any():
                found.setdefault("animations", item)
            elif item.subclass == "BlendShape":
                found.setdefault("blend shapes", item)
            elif item.subclass.startswith("Nurb"):
                found.setdefault("NURBS", item)
            elif item.subclass == "Skin":
                message = "the model is skinned, and FBX is read only as static meshes"
                report.error(item.record.where, "unsupported", message, fix=CONVERT)
                return
        for what, item in found.items():
            report.warning(item.record.where, "ignored", f"its {what} are ignored", fix=CONVERT)


class _Placer:
    def __init__(self, library: Library, file: File, scene: FbxScene) -> None:
        self._report, self._scene = library.report, scene
        self._materials = FbxMaterials(library, file, scene)
        self._geometries: dict[FbxObject, FbxGeometry] = {}

    def placements(self) -> Iterator[Placement]:
        root, upright = self._scene.root, transforms.upright(self._scene.settings)
        pending: list[tuple[FbxObject, FbxObject, Matrix]] = [(root, root, np.identity(4))]
        seen = set()
        while pending:
            node, parent, outer = pending.pop()
            if node not in seen:
                seen.add(node)
                matrix = transforms.in_scene(node, parent, outer)
                pending += ((child, node, matrix) for child in [*node.connected("Model")][::-1])
                if node.number("Visibility", 1) and (parts := self._parts(node)):
                    yield Placement(node.name, upright @ matrix @ transforms.geometric(node), parts)

    def _parts(self, node: FbxObject) -> list[Part]:
        # In version 6 a model is its own geometry.
        source = next(node.connected("Geometry"), node)
        if not len(source.record["PolygonVertexIndex"].numbers()):
            return []
        if source not in self._geometries:
            self._geometries[source] = FbxGeometry({}, {})
            try:
                self._geometries[source] = read_geometry(source.record, self._report)
            except ContentError as error:
                self._report.add(error.diagnostic)
        geometry, parts = self._geometries[source], []
        materials, textures = ([*node.connected(kind)] for kind in ("Material", "Texture"))
        for slot, mesh in geometry.meshes.items():
            own = textures[min(slot, len(textures) - 1)] if textures else None
            item = materials[min(slot, len(materials) - 1)] if materials else None
            material = self._materials.material(item, geometry.uv_sets, own) if item else None
            parts.append(Part(mesh, material, name=node.name, where=source.record.where))
        return parts
