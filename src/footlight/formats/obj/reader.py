"""The reader of .obj and .mtl files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from footlight.assets.files import File
from footlight.assets.imported_materials import find_near, point_material
from footlight.assets.importing import EXPORT_AGAIN, describe_model
from footlight.assets.library import Reader, derived
from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.formats.obj.geometry import ObjFile
from footlight.formats.obj.materials import read_materials


@dataclass(frozen=True, eq=False)
class _Geometry:
    libraries: list[tuple[str, Location]]
    meshes: list[tuple[MeshData, str, Location]]
    """Each with the name of its material."""


class ObjReader(Reader):
    suffixes = (".obj", ".mtl")
    threaded = True

    def read(self, kind: type, file: File, part: str) -> object | None:
        if _holds_materials(file):
            return self._materials(file).get(part) if kind is MaterialAsset else None
        return self._model(file) if kind is Model and not part else None

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        if _holds_materials(file):
            return [
                (MaterialAsset, f"{file.name}#{name}")
                for name in self._materials(file)
                if "#" not in name
            ]
        return [(Model, file.name)]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        for file in files:
            if _holds_materials(file):
                found.setdefault("material_libraries", {})[file.name] = [*self._materials(file)]
            elif model := self.library.get(Model, file.name):
                found.setdefault("models", {})[file.name] = describe_model(model)
        return found

    def _materials(self, file: File) -> dict[str, MaterialAsset]:
        return self.library.derive(("mtl", file), lambda: read_materials(self.library, file)) or {}

    @derived
    def _geometry(self, file: File) -> "_Geometry":
        """Kept apart from the model, so that an edit of a material reads no vertex again."""
        geometry = ObjFile(self.library.text(file), file, self.library.report)
        if not (meshes := list(geometry.meshes())) and geometry.spoilt:
            message = "none of its faces can be drawn"
            raise ContentError(file.at(), "bad-value", message, fix=EXPORT_AGAIN)
        if not meshes:
            fix = "export it again with its meshes"
            self.library.report.warning(
                file.at(), "missing-asset", "holds no mesh to show", fix=fix
            )
        return _Geometry(list(geometry.libraries), meshes)

    def _model(self, file: File) -> Model | None:
        if (geometry := self._geometry(file)) is None:
            return None
        libraries = [
            self._library(file, reference, where)
            for text, where in geometry.libraries
            for reference in _references(text)
        ]
        materials = {k: v for found in reversed(libraries) for k, v in (found or {}).items()}
        parts, unknown = [], 0
        for mesh, name, where in geometry.meshes:
            # Blender writes these two for faces without a material.
            if (
                name not in ("", "None", "(null)")
                and name not in materials
                and None not in libraries
            ):
                fix = "define it with newmtl in a file that mtllib names"
                fix = suggest(name, materials, fix) if (unknown := unknown + 1) < 20 else fix
                message = f"no material is named {name!r}"
                self.library.report.warning(where, "missing-asset", message, fix=fix)
            plain = point_material(mesh) if mesh.primitive == "points" else None
            parts.append(Part(mesh, materials.get(name, plain), name=name, where=where))
        return Model(tuple(parts))

    def _library(
        self, user: File, reference: str, where: Location
    ) -> dict[str, MaterialAsset] | None:
        library = self.library
        if file := library.find(name := find_near(library, user, reference)):
            return self._materials(file)
        library.report.add(library.missing_file(name, where, "warning", "material library"))
        return None


def _references(text: str) -> list[str]:
    """Return what an mtllib names: one file, perhaps with spaces, or several."""
    words = text.split()
    several = len(words) > 1 and all(word.lower().endswith(".mtl") for word in words)
    return words if several else [text.strip('"')]


def _holds_materials(file: File) -> bool:
    return file.name.lower().endswith(".mtl")
