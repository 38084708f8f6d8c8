"""The reader of OGRE's meshes and skeletons, binary and XML."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from footlight.assets.files import File
from footlight.assets.importing import describe_model, describe_skeleton
from footlight.assets.library import Reader, derived
from footlight.assets.model import Level, Model, Skeleton
from footlight.core.diagnostics import ContentError, Location
from footlight.formats.ogre.mesh_binary import parse_mesh
from footlight.formats.ogre.mesh_definition import (
    LevelDefinition,
    MeshDefinition,
    SkeletonDefinition,
)
from footlight.formats.ogre.mesh_levels import lower_levels, manual_level
from footlight.formats.ogre.mesh_lowering import MeshLowering
from footlight.formats.ogre.mesh_xml import MeshXml
from footlight.formats.ogre.skeleton import MappedSkeleton, lower_skeleton, parse_skeleton

SKELETONS = (".skeleton", ".skeleton.xml")


class MeshReader(Reader):
    suffixes = (".mesh", ".mesh.xml", *SKELETONS)
    threaded = True

    def read(self, kind: type, file: File, part: str) -> object | None:
        if part or kind is not _kind(file):
            return None
        if kind is Skeleton:
            return rig.skeleton if (rig := self._rig(file)) else None
        mesh = self._mesh(file)
        self._report_ignored(mesh.ignored)
        bones = self._find(file, *mesh.skeleton, "skeleton") if mesh.skeleton else None
        return self._model(file, mesh, self._rig(bones) if bones else None)

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return [(_kind(file), file.name)]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        for file in files:
            asset: object = self.library.get(_kind(file), file.name)
            if isinstance(asset, Model):
                found.setdefault("models", {})[file.name] = describe_model(asset)
            elif isinstance(asset, Skeleton):
                found.setdefault("skeletons", {})[file.name] = describe_skeleton(asset)
        return found

    def _model(self, file: File, mesh: MeshDefinition, rig: MappedSkeleton | None) -> Model:
        lowering, report = MeshLowering(mesh, rig, self.library.report), self.library.report
        model = lowering.model()

        def content(level: LevelDefinition) -> Level | None:
            try:
                if level.manual is None:
                    return lowering.generated_level(level)
                if other := self._find(file, level.manual, level.where, "mesh"):
                    return manual_level(model, MeshLowering(self._mesh(other), rig, report).model())
            except ContentError as error:
                report.add(error.diagnostic)  # The finer level is drawn in its place.
            return None

        return replace(model, levels=lower_levels(mesh, model, content, report))

    def _mesh(self, file: File) -> MeshDefinition:
        xml = self._xml(file)
        return xml.mesh() if xml else parse_mesh(self.library.read(file), file.at())

    def _skeleton(self, file: File) -> SkeletonDefinition:
        xml = self._xml(file)
        skeleton = xml.skeleton() if xml else parse_skeleton(self.library.read(file), file.at())
        self._report_ignored(skeleton.ignored)
        return skeleton

    def _xml(self, file: File) -> MeshXml | None:
        if not file.name.lower().endswith(".xml"):
            return None
        return MeshXml(self.library.read(file), file, self.library.report)

    @derived
    def _rig(self, file: File) -> MappedSkeleton:
        files, sources = [file], [(self._skeleton(file), 1.0)]
        for linker, (source, _) in zip(files, sources, strict=True):  # Both grow.
            for name, scale, where in source.links:
                if (other := self._find(linker, name, where, "skeleton")) and other not in files:
                    files.append(other)
                    sources.append((self._skeleton(other), scale))
        return lower_skeleton(sources[0][0], sources[1:], self.library.report)

    def _find(self, user: File, name: str, where: Location, what: str) -> File | None:
        # Exporters of XML name the binary file that a converter would make.
        forms = [name, f"{name}.xml"][:: -1 if user.name.lower().endswith(".xml") else 1]
        for candidate in (*map(user.sibling, forms), *forms):
            if file := self.library.find(candidate):
                return file
        self.library.report.add(self.library.missing_file(name, where, what=what))
        return None

    def _report_ignored(self, ignored: Mapping[str, Location]) -> None:
        for what, where in ignored.items():
            fix = "export without them to see what Footlight draws"
            self.library.report.warning(where, "ignored", f"{what} are ignored", fix=fix)


def _kind(file: File) -> type:
    return Skeleton if file.name.lower().endswith(SKELETONS) else Model
