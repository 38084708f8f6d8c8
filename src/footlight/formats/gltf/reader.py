"""The reader of .gltf and .glb files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import Reader, derived
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.formats.gltf.source import GltfAssets


class GltfReader(Reader):
    suffixes = (".gltf", ".glb")
    threaded = True

    def read(self, kind: type, file: File, part: str) -> object | None:
        source = self._source(file)
        return source and source.read(kind, part)

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return [(Model, file.name), (Prefab, file.name), *(self._parts(file) or ())]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        return {"models": {file.name: found for file in files if (found := self._summary(file))}}

    @derived
    def _summary(self, file: File) -> dict[str, Any] | None:
        source, model = self._source(file), self.library.get(Model, file.name)
        return source.describe(model) if source and model else None

    @derived
    def _parts(self, file: File) -> list[tuple[type, str]]:
        return list(source.contents()) if (source := self._source(file)) else []

    @derived
    def _source(self, file: File) -> GltfAssets:
        return GltfAssets(self.library, file)
