"""An FBX file's objects, with their properties and connections."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from footlight.assets.repairs import finite
from footlight.core.diagnostics import Diagnostics
from footlight.formats.fbx.records import Record


@dataclass(eq=False)
class FbxObject:
    record: Record
    properties: dict[str, Record]
    report: Diagnostics
    name: str = ""
    subclass: str = ""
    """Such as a model's Mesh, or a deformer's Skin."""
    sources: list[tuple["FbxObject", str]] = field(default_factory=list)
    """What is connected to it, each with the property that it feeds, if any."""

    def connected(self, kind: str) -> Iterator["FbxObject"]:
        return (source for source, _ in self.sources if source.record.name == kind)

    def vector(self, name: str, *default: float) -> NDArray[np.float64]:
        """Return a property as so many numbers as `default` has."""
        given = self.properties.get(name)
        if given is None or len(values := given.numbers()) < len(default):
            return np.array(default, np.float64)
        values = values[: len(default)].astype(np.float64)
        return finite(values, default, f"{name} of {self.name!r:.60}", given.where, self.report)

    def number(self, name: str, default: float) -> float:
        return float(self.vector(name, default)[0])

    def text(self, name: str) -> str:
        given = self.properties.get(name)
        return given.text(len(given.values) - 1) if given and given.values else ""


class FbxScene:
    """Version 7 knows an object by a number, and version 6 by its name."""

    def __init__(self, root: Record, report: Diagnostics) -> None:
        templates = {
            kind.text(): _properties(kind["PropertyTemplate"])
            for kind in root["Definitions"].each("ObjectType")
        }
        self.root = FbxObject(Record("Model", root.where), {}, report)
        settings = _properties(root["Objects"]["GlobalSettings"]) | _properties(
            root["GlobalSettings"]
        )
        self.settings = FbxObject(root["GlobalSettings"], settings, report, "GlobalSettings")
        self.objects: list[FbxObject] = []
        by_key: dict[object, FbxObject] = {0: self.root, "Model::Scene": self.root}
        for record in root["Objects"].children:
            if record.values and isinstance(key := record.values[0], int | str):
                first = 0 if isinstance(key, str) else 1
                name, subclass = record.text(first).split("::", 1)[-1], record.text(first + 1)
                properties = templates.get(record.name, {}) | _properties(record)
                self.objects.append(FbxObject(record, properties, report, name, subclass))
                by_key.setdefault(key, self.objects[-1])
        for link in root["Connections"].each("C", "Connect"):
            ends = [by_key.get(key) for key in link.values[1:3] if isinstance(key, int | str)]
            if len(ends) == 2 and ends[0] and ends[1]:
                ends[1].sources.append((ends[0], link.text(3)))


def _properties(record: Record) -> dict[str, Record]:
    lists = record.each("Properties70", "Properties60")
    return {each.text(): each for properties in lists for each in properties.children}
