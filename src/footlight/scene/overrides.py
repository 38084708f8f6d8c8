"""Reading back what has become of the parts of prefabs, as overrides."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

from footlight.assets.matching import TOP
from footlight.assets.prefab import Node
from footlight.core.data import references
from footlight.core.fields import Record
from footlight.core.kinds import SILENT, ValidationError
from footlight.scene.components import Component, Enabled, PrefabComponent
from footlight.scene.instances import PrefabInstance
from footlight.scene.merging import (
    changed_fields,
    merge_overrides,
    script_entries,
    script_name,
    take_script,
)
from footlight.scene.properties import Properties
from footlight.scene.scripts import Attachment, Scripts
from footlight.scene.tables import Table
from footlight.scene.world import ROOT, World


class PrefabUses:
    """Tells which of some entities are parts of the prefab uses among them. Parents come first.

    A part that was moved out of its use is an entity of its own.
    """

    def __init__(self, world: World, rows: Iterable[int]) -> None:
        self._world = world
        self.use_of: dict[int, int] = {}
        """For the row of each part, that of the entity whose prefab made it."""
        self._moved: set[int] = set()
        """The parts that lie under another part than in their prefab."""
        self._tables = [(k, t) for k, t in world.tables.items() if t.rows or type(t) is not Table]
        """Those that may hold anything."""
        self._keys = {kind.key for kind, _ in self._tables}
        self._read: dict[int, tuple[object, Record]] = {}
        """Data of the prefabs, which their uses share, and its component; by its identity."""
        homes: dict[int, tuple[int, int]] = {}
        for row in rows if world.instances else ():
            if (home := homes.get(world.ids[row])) is not None:
                self._place(row, *home)
            if (instance := world.instances.get(row)) is not None:
                ids, gone = instance.ids, instance.parts.removed(instance.overrides)
                for number, parent in enumerate(instance.parts.parents):
                    if number not in gone:
                        homes[ids[number]] = row, world.ids[row] if parent == TOP else ids[parent]

    def _place(self, row: int, use: int, parent_id: int) -> None:
        above = parent = self._world.store.parent(row)
        while self._world.ids[above] != parent_id and above in self.use_of:
            above = self.use_of[above]
        if self._world.ids[above] == parent_id and use in (above, self.use_of.get(above)):
            self.use_of[row] = use
            if above != parent:
                self._moved.add(row)

    def holder(self, row: int) -> int:
        """Return an entity's parent in a file: for one under a part, the outermost use."""
        row = self._world.store.parent(row)
        while row in self.use_of:
            row = self.use_of[row]
        return row

    def component(self, row: int, changes: Mapping[str, Any]) -> dict[str, object]:
        """Return a use's `prefab` component as data, with these further overrides."""
        use = self._world.table(PrefabComponent).rows[row]
        overrides = merge_overrides(self._world.component_types, use.overrides, changes)
        data: Any = PrefabComponent.kind().encode(use)
        return {**data, "overrides": overrides} if overrides else data

    def changes(self, use: int) -> dict[str, dict[str, Any]]:
        """Return the overrides that would make a use's parts what they are now, beyond its own."""
        world, instance = self._world, self._world.instances[use]
        numbers = {id: number for number, id in enumerate(instance.ids)}
        found: dict[str, dict[str, Any]] = {}
        pending = list(reversed(instance.expected().entities))
        while pending:
            node = pending.pop()
            number, row = numbers[node.id or 0], world.rows.get(node.id or 0, 0)
            override: dict[str, Any] = {"removed": True}
            if self.use_of.get(row) == use:
                pending += reversed(node.children)
                override = self._override(row, node, instance.overrides.get(number, {}))
            if override:
                found[self._key(use, number)] = override
        return found

    def give_ids(self, use: int, changes: dict[str, Any], wanted: Container[int]) -> None:
        """Add to a use's `changes` the ids of those parts that must have them again on loading."""
        world, instance = self._world, self._world.instances[use]
        for number, id in enumerate(instance.ids):
            key, row = self._key(use, number), world.rows.get(id, 0)
            if id in wanted and "id" not in instance.overrides.get(number, {}):
                changes[key] = {"id": id, **changes.get(key, {})}
            if self.use_of.get(row) == use and row in world.instances:
                nested = changes.get(key, {}).get("prefab", {})
                self.give_ids(row, inner := dict(nested.get("overrides", {})), wanted)
                if inner:
                    changes.setdefault(key, {})["prefab"] = {**nested, "overrides": inner}

    def _key(self, use: int, number: int) -> str:
        """Return the key of a part: the one that its overrides have for it, if they have one."""
        instance = self._world.instances[use]
        key, written = instance.parts.keys[number], self._world.table(PrefabComponent).rows[use]
        if number not in instance.overrides or key in written.overrides:
            return key
        return next((k for k in written.overrides if instance.parts.numbers.get(k) == number), key)

    def _override(self, row: int, node: Node, given: Mapping[str, Any]) -> dict[str, Any]:
        world = self._world
        override: dict[str, Any] = (
            {} if world.names[row] == node.name else {"name": world.names[row]}
        )
        for kind, table in (
            self._tables if node.components.keys() <= self._keys else world.tables.items()
        ):
            data, now = node.components.get(kind.key), table.get(row)
            if now is None and kind.key not in node.components:
                continue
            if kind is Scripts:
                change: object = self._script_changes(row, script_entries(data)) or None
            elif kind is Properties:
                change = world.properties.changes(row, data) or None
            elif kind is Enabled and kind.key in node.components:
                change = self._enabled_change(row, data)
            elif kind.key not in node.components:
                change = kind.kind().encode(now)
            elif now is None:
                change = None if kind.key in world.unknown.get(row, ()) else False
            else:
                change = self._field_changes(data, now) or None
            if change is not None:
                override[kind.key] = change
        if row in world.instances and (inner := self.changes(row)):
            use = override.get("prefab")
            override["prefab"] = {"overrides": inner} if use is None else self.component(row, inner)
        children = world.store.children(row)
        added = [world.ids[c] for c in children if c not in self.use_of or c in self._moved]
        if added or "children" in given:
            override["children"] = [{"entity": id} for id in added]
        return override

    def _enabled_change(self, row: int, data: object) -> bool | None:
        enabled = self._world.is_enabled(row)
        try:
            return None if Enabled.kind().convert(data, SILENT).value == enabled else enabled
        except ValidationError:
            return None

    def _field_changes(self, data: object, now: Component) -> object:
        known = self._read.get(id(data))
        if known is None or type(known[1]) is not type(now):
            try:
                known = self._read[id(data)] = data, now.kind().convert(data, SILENT)
            except ValidationError:
                return now.kind().encode(now)
        was = known[1]
        changes = {} if was == now else changed_fields(was, now)
        return now.kind().encode(now) if changes and isinstance(now, PrefabComponent) else changes

    def _script_changes(self, row: int, entries: list[Mapping[str, Any]]) -> list[object]:
        """Return every script that the part has or had, if any of them has changed."""
        listed: list[object] = []
        changed = False
        for attachment in self._world.scripts.attached.get(row, ()):
            [now] = script_entries(Scripts.kind().encode(Scripts((attachment.current(),))))
            if (was := take_script(entries, now)) is None:
                listed.append(now)
                changed = True
                continue
            fields = self._entry_changes(attachment, was)
            listed.append(script_name(was) | fields)
            changed |= bool(fields)
        listed += (script_name(entry) | {"removed": True} for entry in entries)
        return listed if changed or entries else []

    def _entry_changes(self, attachment: Attachment, data: Mapping[str, Any]) -> dict[str, object]:
        [was], now = Scripts.kind().convert([data], SILENT).entries, attachment.current()
        before = was.properties
        if attachment.running is not None:
            schema = attachment.running.schema(attachment)
            values, kept = schema.decode(before, SILENT)
            values = schema.defaults | values
            before = schema.encode(values, kept, defaults=True)
        changes: dict[str, object] = {} if was.enabled == now.enabled else {"enabled": now.enabled}
        if fields := {k: v for k, v in now.properties.items() if k not in before or before[k] != v}:
            changes["properties"] = fields
        return changes


def destroy_parts(world: World, top: int, ids: Container[int]) -> None:
    """Destroy these of a prefab use's parts, or under ROOT these entities that are no parts.

    Other entities that were put under them move to `top`.
    """
    rows, doomed = world.store.descendants(top), dict[int, None]()
    use_of = PrefabUses(world, [top, *rows]).use_of
    for row in rows:
        owner = use_of.get(row, ROOT)
        if owner in doomed or (owner == top and world.ids[row] in ids):
            doomed[row] = None
        elif world.store.parent(row) in doomed:
            world.set_parent(row, top)
    with world.deferring_destruction():
        for row in doomed:
            world.destroy(row)


def place_children(world: World, use: int, old: PrefabInstance | None = None) -> None:
    """Put the entities that a use's overrides list as `children` under their parts.

    Those that only its `old` version lists go back under the use.
    """
    wanted = _placed(world, world.instances[use])
    for child, part in _placed(world, old).items() if old else ():
        if child not in wanted and world.store.parent(child) == part:
            world.set_parent(child, use)
    for child, part in wanted.items():
        if child != part and not world.descends(part, child):
            world.set_parent(child, part)


def _placed(world: World, instance: PrefabInstance) -> dict[int, int]:
    """Return the rows that overrides list as `children`, each with that of its part."""
    return {
        child: part
        for number, override in instance.overrides.items()
        if "children" in override and (part := world.rows.get(instance.ids[number]))
        for child in map(world.rows.get, references(override["children"]))
        if child
    }
