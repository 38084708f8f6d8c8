"""What the components of a scene or prefab name, found without running it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from footlight.assets.prefab import Prefab, overrides_of
from footlight.core import kinds
from footlight.core.diagnostics import Diagnostics, Location
from footlight.core.fields import Record, schema_of
from footlight.engine.mentions import strings_in
from footlight.scene import prefabs
from footlight.scene.components import (
    CameraComponent,
    Environment,
    LightComponent,
    MeshComponent,
    Transform,
)
from footlight.scene.renderables import Renderable
from footlight.scene.world import World

_FILE = re.compile(r"\.[A-Za-z]\w*$")


class AssetName(NamedTuple):
    kind: type
    name: str


@dataclass
class NamedAssets:
    renderables: list[Renderable]
    lights: list[LightComponent]
    environment: Environment | None
    """Only of what looks like a whole scene."""
    others: dict[AssetName, Location] = field(default_factory=dict)
    """Those that no mesh names, each with one place that does."""
    overriding: dict[str, Location] = field(default_factory=dict)
    """The texts in prefab uses' overrides that may be the names of files."""


def named_assets(prefab: Prefab, world: World) -> NamedAssets:
    """Return what a prefab names itself. It fills `world`, an empty one, and reads no file."""
    prefabs.load(world, prefab, Diagnostics())
    whole = "environment" in prefab.settings or world.table(CameraComponent).rows
    found = NamedAssets(
        list(world.renderables.by_id.values()),
        list(world.table(LightComponent).rows.values()),
        world.environment if whole else None,
    )
    tables = (
        table for kind, table in world.tables.items() if kind not in (Transform, MeshComponent)
    )
    for record in world.environment, *(each for table in tables for each in table.rows.values()):
        for name in _in_record(record):
            found.others.setdefault(name, record.where)
    for node in prefab.walk():
        texts = strings_in(overrides_of(node.components))
        found.overriding |= {str(text): node.where for text in texts if _FILE.search(text)}
    return found


def _in_record(record: Record) -> Iterator[AssetName]:
    for declared in schema_of(type(record)):
        yield from _in_value(declared.kind, getattr(record, declared.name))


def _in_value(kind: kinds.Kind, value: Any) -> Iterator[AssetName]:
    if isinstance(value, Record):
        yield from _in_record(value)
    elif isinstance(kind, kinds.Asset) and isinstance(value, str):
        yield AssetName(kind.type, value)
    elif isinstance(kind, kinds.Nullable) and value is not None:
        yield from _in_value(kind.item, value)
    elif isinstance(kind, kinds.ListOf | kinds.DictOf):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _in_value(kind.item, item)
