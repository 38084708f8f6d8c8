"""The material file: the fields of an `fl.Material` as YAML."""

from dataclasses import replace
from typing import cast

from footlight.assets.files import File
from footlight.assets.inline import Material
from footlight.assets.library import Reader
from footlight.assets.material import MaterialAsset
from footlight.assets.yaml_data import parse_yaml
from footlight.core.data import resolved
from footlight.core.diagnostics import ContentError, Location
from footlight.core.fields import Nested
from footlight.core.kinds import ReadContext


class MaterialReader(Reader):
    suffixes = (".material.yaml",)

    def read(self, kind: type, file: File, part: str) -> object | None:
        if kind is MaterialAsset:
            material = self.library.get(Material, file.name)
            return material and replace(material.lower(), name=file.name)
        if kind is not Material:
            return None
        data = material_data(self.library.text(file, strict=True), file.name)
        reading = ReadContext(file.at(1), self.library.report)
        return cast("Material", Nested(Material).convert(data, reading))

    def contents(self, file: File) -> list[tuple[type, str]]:
        return [(MaterialAsset, file.name)]


def material_data(text: str, file: str) -> dict[str, object]:
    """Return a material file's fields as they are written, or raise `ContentError`."""
    data = parse_yaml(text, file)
    if not isinstance(data, dict) and resolved(data) is not None:
        fix = "write a field on each line, such as `color: gold`"
        raise ContentError(Location(file, 1), "syntax", "this is not a material", fix=fix)
    return data if isinstance(data, dict) else {}
