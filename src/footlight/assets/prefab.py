"""Trees of entities as plain data: scene files, imported worlds, clipboards and snapshots."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core.data import references, resolved, retarget
from footlight.core.diagnostics import NOWHERE, Location

MAX_DEPTH = 100
_WITHOUT_REFERENCES = frozenset({"transform", "mesh", "light", "camera"})


@dataclass(slots=True)  # Never changed, but a frozen one takes three times as long to make.
class Node:
    """One entity. `components` is shaped as in a scene file: `{"mesh": {"source": ...}}`.

    An asset may be given by value in place of its name.
    """

    name: str = ""
    components: Mapping[str, object] = field(default_factory=dict)
    children: "tuple[Node, ...]" = ()
    id: int | None = None
    where: Location = field(default=NOWHERE, compare=False)

    def walk(self) -> "Iterable[Node]":
        """Return it and its descendants, depth first."""
        return Prefab((self,)).walk() if self.children else (self,)


@dataclass(frozen=True, eq=False)
class Prefab:
    """Entities, and a scene file's other top-level keys, such as `environment`.

    No two are equal, so an edit that only moves lines still reloads, and their faults move too.
    """

    entities: tuple[Node, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    where: Location = NOWHERE
    text: str = ""
    """The scene file that it was read from, if it was."""

    @property
    def outline(self) -> NDArray[np.void] | None:
        """Where each entity lies in `text`, if that is known: see `yaml_data.ITEM`."""
        return None

    def subset(self, numbers: Sequence[int]) -> "Prefab":
        """Return only these nodes, by their ascending places in `walk`.

        One whose parent is left out may be anywhere in the tree, but they keep their order.
        """
        nodes = list(self.walk())
        chosen = (replace(nodes[number], children=()) for number in numbers)
        return Prefab(tuple(chosen), self.settings, self.where)

    def release(self) -> None:
        """Let go of whatever can be parsed again, so that no garbage collection walks it."""

    def walk(self) -> Iterator[Node]:
        """Yield every node, depth first."""
        pending = list(reversed(self.entities))
        while pending:
            yield (node := pending.pop())
            if node.children:
                pending += reversed(node.children)


def overrides_of(components: Mapping[str, object]) -> dict[str, Any]:
    """Return the overrides of an entity's `prefab` component. Each is shaped like an entity."""
    if (use := components.get("prefab")) is None:
        return {}
    overrides = use.get("overrides") if isinstance(use, Mapping) else None
    items = overrides.items() if isinstance(overrides, Mapping) else ()
    return {key: each for key, each in items if type(each) is dict or isinstance(each, Mapping)}


def part_ids(components: Mapping[str, object]) -> Iterator[int]:
    """Yield the ids that an entity's overrides give to parts of its prefab, at any depth."""
    for override in overrides_of(components).values():
        if "id" in override and type(id := resolved(override["id"])) is int:
            yield id
        if "prefab" in override:
            yield from part_ids(override)


def referenced_ids(components: Mapping[str, object]) -> list[int]:
    """Return the ids in an entity's references."""
    if _WITHOUT_REFERENCES.issuperset(components):
        return []
    data = [item for key, item in components.items() if key not in _WITHOUT_REFERENCES]
    return list(references(data))


def mentioned_ids(components: Mapping[str, object]) -> list[int]:
    """Return an entity's `part_ids` and its `referenced_ids`."""
    ids = referenced_ids(components)
    return [*part_ids(components), *ids] if "prefab" in components else ids


def renumber(components: Mapping[str, object], new_id: Callable[[int], int]) -> dict[str, Any]:
    """Return an entity's components with its references, and its `part_ids`, mapped to new ids."""
    if not mentioned_ids(components):
        return dict(components)
    return _with_part_ids({k: retarget(data, new_id) for k, data in components.items()}, new_id)


def _with_part_ids(data: dict[str, Any], new_id: Callable[[int], int]) -> dict[str, Any]:
    for key, override in overrides_of(data).items():
        if type(id := resolved(override.get("id"))) is int:
            override = {**override, "id": new_id(id)}
        data["prefab"]["overrides"][key] = _with_part_ids(override, new_id)
    return data
