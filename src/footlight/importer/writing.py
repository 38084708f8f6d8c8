"""Scene files from converted entities: checked against the schemas, and without defaults."""

from collections.abc import Mapping
from typing import Any

from footlight.api.scene import Scene
from footlight.assets.inline import Material
from footlight.assets.prefab import Node, Prefab
from footlight.assets.scene_file import scene_text
from footlight.core.diagnostics import Diagnostics, Location
from footlight.core.fields import Record, schema_of
from footlight.core.kinds import ValidationError
from footlight.importer.model import Data, Document, Entity
from footlight.scene.components import Environment


def _rounded(value: Any) -> Any:
    """Drop the digits that Doriax's 32-bit floats do not have."""
    if isinstance(value, float):
        return float(f"{value:.7g}")
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return {k: _rounded(v) for k, v in value.items()} if isinstance(value, dict) else value


class Writer:
    def __init__(self, report: Diagnostics) -> None:
        self._report, self._types = report, Scene().world.component_types

    def text(self, document: Document) -> str:
        where = document.fields.at("scene")
        environment = self._record(Environment, document.environment, where, False)
        settings = {"environment": environment} if environment and not document.is_bundle else {}
        return scene_text(Prefab(self._nodes(document.root), settings))

    def _nodes(self, parent: Entity) -> tuple[Node, ...]:
        nodes: list[Node] = []
        for entity in parent.children:
            children = self._nodes(entity)
            if entity.absorbed_by is not None:
                nodes += children
            else:
                made = self._components(entity.made, entity.where, False)
                nodes.append(Node(entity.name, made, children, entity.id))
        return tuple(nodes)

    def _components(self, made: Data, where: Location, override: bool) -> Data:
        """An override keeps its defaults, since the prefab has other values there."""
        tidy: Data = {}
        for key, value in made.items():
            if key == "prefab":
                parts = value.get("overrides", {}).items()
                overrides = {id: self._components(part, where, True) for id, part in parts if part}
                value = {**value, "overrides": overrides} if overrides else value.get("source", {})
            elif key == "scripts" and not override:
                plain = ("enabled", True), ("properties", Data()), ("class", "")
                value = [dict(item for item in e.items() if item not in plain) for e in value]
            elif isinstance(value, dict):
                value = self._record(self._types[key], value, where, override)
            tidy[key] = value
        return tidy

    def _record(
        self, kind: type[Record], given: Mapping[str, Any], where: Location, keep: bool
    ) -> Data:
        fields, tidy = schema_of(kind).fields, {}
        for name, value in _rounded(given).items():
            if name == "material" and value:
                value = self._record(Material, value, where, keep)
            try:
                if fields[name].kind.convert(value) != fields[name].default or keep:
                    tidy[name] = value
            except (ValidationError, ValueError) as error:
                message = f"{name} is left at its default: {error}"
                self._report.warning(where, "not-imported", message, fix="set it in the new scene")
        return tidy
