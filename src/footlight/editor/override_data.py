"""Overrides as plain data: the one that makes a part what it should be, and where it is written."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from footlight.assets.prefab import Node, overrides_of
from footlight.core.data import resolved
from footlight.core.fields import Nested, Schema, schema_of
from footlight.core.kinds import SILENT, ValidationError
from footlight.core.settings import Form
from footlight.editor.references import source_of
from footlight.editor.tree import CommandError, Components
from footlight.scene.components import Component, Enabled, PrefabComponent
from footlight.scene.instances import overridden
from footlight.scene.merging import (
    changed_fields,
    fields_of,
    merge,
    respelled,
    same_script,
    script_entries,
    script_name,
    take_script,
)
from footlight.scene.properties import Properties, fill, packed
from footlight.scene.property import VERSION
from footlight.scene.scripts import ScriptEntry, Scripts
from footlight.scene.world import World
from footlight.scripting.catalog import Catalog

Override = Mapping[str, Any]
OverrideChange = tuple[Sequence[str], Callable[[Override], Override]]
"""The keys that lead to an override, and what makes the new one of the old."""
PREFAB = PrefabComponent.key


def override_at(components: Components, keys: Sequence[str]) -> Override:
    """Return the override that a use's components have under these keys, or an empty one."""
    for key in keys:
        use = components.get(PREFAB)
        overrides = use.get("overrides") if isinstance(use, Mapping) else None
        found = overrides.get(key) if isinstance(overrides, Mapping) else None
        components = found if isinstance(found, Mapping) else {}
    return components


def with_override(components: Components, keys: Sequence[str], override: Override) -> Components:
    """Return a use's components with one override replaced. What that leaves empty is dropped."""
    return with_overrides(components, [(keys, lambda _: override)])


def with_overrides(components: Components, changes: Iterable[OverrideChange]) -> Components:
    """Like `with_override` for many, in turn. A run of them copies each mapping only once."""
    for own, run in groupby(changes, lambda change: not change[0]):
        if own:
            for _, change in run:
                components = change(components)
            continue
        by_key: dict[str, list[OverrideChange]] = {}
        for keys, change in run:
            by_key.setdefault(keys[0], []).append((keys[1:], change))
        changed = {}
        for key, inner in by_key.items():
            if (new := with_overrides(old := override_at(components, [key]), inner)) != old:
                changed[key] = new
        if changed:
            use = fields_of(PrefabComponent, components.get(PREFAB)) or {}
            written = use["overrides"] if isinstance(use.get("overrides"), Mapping) else {}
            kept = {k: v for k, v in {**written, **changed}.items() if changed.get(k, True)}
            components = put(components, PREFAB, put(use, "overrides", kept))
    return components


def put(data: Override, key: str, value: object) -> dict[str, Any]:
    """Return data with a value under a key, or without the key if the value is None or empty."""
    result = {**data, key: value}
    if value is None or value in ({}, []):
        del result[key]
    return result


def own_changes(override: Override) -> dict[str, Any]:
    """Return what an override changes in its own part: not its id, its children or its parts."""
    changes = {key: item for key, item in override.items() if key not in ("id", "children")}
    if isinstance(use := changes.get(PREFAB), Mapping) and use.keys() == {"overrides"}:
        del changes[PREFAB]
    return changes


def all_overrides(components: Components) -> Iterator[tuple[tuple[str, ...], Override]]:
    """Yield a use's overrides at any depth, with the keys that lead to each. Outer ones first."""
    for key, override in overrides_of(components).items():
        yield (key,), override
        yield from (((key, *keys), inner) for keys, inner in all_overrides(override))


class Differ:
    """Finds overrides by comparing values, so that spelling and written defaults make none."""

    def __init__(self, world: World, catalog: Catalog) -> None:
        self._world, self._catalog = world, catalog

    def override(self, written: Override, base: Components, new: Components) -> Override:
        """Return `written`, changed so that it turns a prefab's components into these."""
        old = overridden(Node("", base), written, self._world.component_types)
        result = dict(written)
        for key in {**old, **new}:
            if key != PREFAB and (key not in new or key not in old or old[key] != new[key]):
                self._store(result, key, self.change(key, base, new), written.get(key))
        if (PREFAB in old, source_of(old)) != (PREFAB in new, source_of(new)):
            self._store(result, PREFAB, self.change(PREFAB, base, new), None)
        return result

    def change(self, key: str, base: Components, new: Components) -> object:
        """Return what an override needs for one component, or None if it needs nothing."""
        kind = self._world.component_types.get(key)
        if kind is Enabled:
            was, now = (resolved(each.get(key, True)) for each in (base, new))
            return None if was == now else now
        if key not in new:
            return False if key in base else None
        if kind is PrefabComponent:
            same = key in base and source_of(base) == source_of(new)
            return None if same else {"source": source_of(new)}
        if key not in base or kind is None:
            return None if base.get(key) == new[key] else new[key]
        if kind is Scripts:
            return self._scripts(script_entries(base[key]), script_entries(new[key])) or None
        if kind is Properties:
            return self._properties(base[key], new[key]) or None
        try:
            records = [kind.kind().convert(each[key], SILENT) for each in (base, new)]
        except ValidationError:
            return None if base[key] == new[key] else new[key]
        return changed_fields(*records) or None

    def script_schema(self, entry: Override) -> Schema:
        """Return a script's fields, or none if it cannot be read."""
        try:
            read = Nested(ScriptEntry).convert(entry, SILENT)
        except ValidationError:
            return Schema("", ())
        return (read.path and self._catalog.schema(read)) or Schema("", ())

    def _store(self, override: dict[str, Any], key: str, change: object, written: object) -> None:
        kind = self._world.component_types.get(key)
        if change is None:
            override.pop(key, None)
        elif kind is None or kind is Properties or not isinstance(change, Mapping):
            override[key] = change
        else:
            override[key] = self._respelled(kind, written, change)

    def _respelled(self, kind: type[Component], written: object, change: Override) -> Override:
        if not (written and isinstance(written, Mapping)):
            return change
        kinds = {f.key: f.kind for f in schema_of(kind) if not isinstance(f.kind, Nested)}
        return respelled(kinds, written, change, SILENT)

    def _scripts(self, base: list[Override], new: list[Override]) -> list[Override]:
        listed, waiting = list[Override](), list(base)
        for entry in new:
            was = take_script(waiting, entry)
            listed.append(entry if was is None else script_name(was) | self._entry(was, entry))
        listed += (script_name(entry) | {"removed": True} for entry in waiting)
        merged = merge(self._world.component_types, {Scripts.key: base}, {Scripts.key: listed})
        if not all(map(same_script, merged[Scripts.key], new)):
            raise CommandError("A prefab's scripts come first, in its order: use Open Prefab")
        return [entry for entry in listed if not _just_the_prefabs(entry, listed, base)]

    def _entry(self, was: Override, now: Override) -> dict[str, object]:
        schema = self.script_schema(now)
        values = (each.get("properties") for each in (was, now))
        before, after = (
            Form(schema, each if isinstance(each, Mapping) else {}, defaults=True).pack()
            for each in values
        )
        enabled = resolved(now.get("enabled", True))
        changes = {} if enabled == resolved(was.get("enabled", True)) else {"enabled": enabled}
        return put(changes, "properties", _differing(before, after))

    def _properties(self, base: object, new: object) -> object:
        if not (isinstance(base, Mapping) and isinstance(new, Mapping)):
            return None if base == new else new
        changes: dict[str, object] = {id: False for id in base if id not in new}
        for id, data in new.items():
            if id not in base:
                changes[id] = data
            elif data != base[id]:
                before, after = self._packed(id, base[id]), self._packed(id, data)
                if before is None or after is None:
                    changes[id] = data
                elif fields := _differing(before, after):
                    # Values of two versions cannot be mixed.
                    old = resolved(base[id].get(VERSION)) if isinstance(base[id], Mapping) else None
                    changes[id] = fields if old == after.get(VERSION) else data
        return changes

    def _packed(self, id: str, data: object) -> Override | None:
        try:
            fill(item := self._world.properties.types[id](), data, SILENT)
            return packed(item)
        except Exception:  # The type is unknown or its hooks fail, as the drawn world has reported.
            return None


def _just_the_prefabs(entry: Override, listed: list[Override], base: list[Override]) -> bool:
    """Tell whether the entries of one script are those of the prefab, with no changes."""
    alike = [other for other in listed if same_script(entry, other)]
    bare = all(other == script_name(other) for other in alike)
    return bare and len(alike) == sum(same_script(entry, other) for other in base)


def _differing(before: Override, after: Override) -> dict[str, object]:
    return {k: v for k, v in after.items() if k not in before or resolved(before[k]) != resolved(v)}
