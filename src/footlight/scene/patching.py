"""Carrying an edit of a scene file into the running world, and nothing but the edit."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from footlight.assets.prefab import Node, Prefab
from footlight.core.data import resolved
from footlight.core.diagnostics import Diagnostics
from footlight.core.kinds import Reading
from footlight.scene.prefabs import component_data, set_component, set_settings
from footlight.scene.world import ROOT, World

Identity = int | tuple[object, str, int] | None
"""A node's id, or else its parent's identity, its name, and how many namesakes precede it."""


class _Placed(NamedTuple):
    node: Node
    parent: Identity


def _identified(nodes: tuple[Node, ...], parent: Identity) -> Iterator[tuple[Identity, _Placed]]:
    seen: dict[str, int] = {}
    for node in nodes:
        seen[node.name] = seen.get(node.name, 0) + (node.id is None)
        identity = node.id or (parent, node.name, seen[node.name])
        yield identity, _Placed(node, parent)
        yield from _identified(node.children, identity)


class Origin:
    """The prefab that a world was loaded from, and which entity each of its nodes became."""

    def __init__(self, world: World, prefab: Prefab) -> None:
        self.prefab = prefab
        self._world = world
        ids = (world.ids[row] for row in world.store.descendants(ROOT))
        self._ids = dict(zip(dict(_identified(prefab.entities, None)), ids, strict=True))

    def patch(self, edited: Prefab, report: Diagnostics) -> None:
        """Apply what differs between the two versions. Entities destroyed in play stay gone."""
        world = self._world
        old, new = (dict(_identified(p.entities, None)) for p in (self.prefab, edited))
        if resolved(edited.settings) != resolved(self.prefab.settings):
            set_settings(world, edited.settings, Reading(edited.where, report))
        self.prefab = edited
        for identity, (node, above) in new.items():
            parent = ROOT if above is None else self._row(above)
            if identity not in old and parent is not None:
                row = world.create(node.name, parent, None if node.id in world.rows else node.id)
                self._ids[identity] = world.ids[row]
            if (found := self._row(identity)) is None:
                continue
            before = old.get(identity, _Placed(Node(node.name), above))
            if before.node.name != node.name:
                world.rename(found, node.name)
            movable = parent is not None and parent != found and not world.descends(parent, found)
            if before.parent != above and parent is not None and movable:
                world.set_parent(found, parent)
            self._patch_components(found, before.node, node, report)
        for identity in old.keys() - new.keys():
            if (found := self._row(identity)) is not None:
                world.destroy(found)
            self._ids.pop(identity, None)
        world.settled()

    def _row(self, identity: Identity) -> int | None:
        return self._world.rows.get(self._ids.get(identity, 0))

    def _patch_components(self, row: int, old: Node, new: Node, report: Diagnostics) -> None:
        world = self._world
        for key in old.components.keys() - new.components.keys():
            world.unknown.get(row, {}).pop(key, None)
            if key in world.component_types:
                world.tables[world.component_types[key]].remove(row)
        for key, data in new.components.items():
            if key not in old.components or old.components[key] != data:
                merged = _merged(old.components.get(key), data, component_data(world, row).get(key))
                set_component(world, row, key, merged, Reading(new.where, report).at(key))


def _merged(old: object, new: object, live: object) -> object:
    """Return the live data with the changes from `old` to `new` made in it."""
    if isinstance(old, Mapping) and isinstance(new, Mapping) and isinstance(live, Mapping):
        changed = {
            k: _merged(old.get(k), v, live.get(k)) for k, v in new.items() if old.get(k) != v
        }
        left = {k: v for k, v in live.items() if k not in changed and (k in new or k not in old)}
        return left | changed
    if isinstance(old, list) and isinstance(new, list) and isinstance(live, list):
        records = len(old) == len(new) == len(live) and all(isinstance(i, Mapping) for i in new)
        return list(map(_merged, old, new, live)) if records else new
    return new
