"""Partial component data: the fields in which two components differ, and laying such over others.

`false` in place of a component or a custom property removes it, as `removed: true` does a script.
For `enabled` it is the value.
"""

from collections.abc import Mapping
from typing import Any

from footlight.core._native import plainly_equal
from footlight.core.data import Scalar, referenced_id, resolved
from footlight.core.fields import Nested, Record, schema_of
from footlight.core.kinds import Asset, Kind, Nullable, ReadContext, ValidationError
from footlight.scene.components import Component, Enabled, PrefabComponent
from footlight.scene.properties import Properties
from footlight.scene.property import VERSION
from footlight.scene.scripts import Scripts

ComponentTypes = Mapping[str, type[Component]]


def merge(
    types: ComponentTypes,
    base: Mapping[str, Any],
    changes: Mapping[str, Any],
    *,
    keep_removals: bool = False,
) -> dict[str, Any]:
    """Return an entity's data with changes made in it.

    With `keep_removals`, `base` holds changes too, and the result does the work of both.
    """
    result = dict(base)
    for key, change in changes.items():
        old, kind = base.get(key), types.get(key)
        if kind is Enabled:
            result[key] = change
        elif kind is None or _is_false(change):
            _put(result, key, change, keep=keep_removals or not _is_false(change))
        elif kind is Scripts:
            result[key] = _merge_scripts(old, change, keep_removals)
        elif kind is Properties:
            result[key] = _merge_properties(old, change, keep_removals)
        elif key not in base or _is_false(old):
            _put(result, key, change)
        elif kind is PrefabComponent:
            result[key] = _merge_use(types, old, change)
        else:
            result[key] = _merge_value(kind.kind(), old, change)
    return result


def changed_fields(old: Record, new: Record) -> dict[str, object]:
    """Return the data that `merge` needs to turn one record into another."""
    changes = {key: item for key, item in new.kept.items() if old.kept.get(key) != item}
    for field in schema_of(type(new)):
        was, now = getattr(old, field.name), getattr(new, field.name)
        if was is now or was == now:
            continue
        if isinstance(now, Record) and type(was) is type(now):
            changes[field.key] = changed_fields(was, now)
        elif (data := field.kind.encode(now)) != field.kind.encode(was):
            changes[field.key] = data
    return changes


def respelled(
    kinds: Mapping[str, Kind], old: Mapping[str, Any], new: Mapping[str, Any], reading: ReadContext
) -> Mapping[str, Any]:
    """Return new data, with what has not changed in the order and spelling of the old."""
    if plainly_equal(old, new, Scalar):
        return old
    result = {key: new[key] for key in old if key in new} | dict(new)
    for key in result.keys() & old.keys() & kinds.keys():
        was, now, kind = old[key], new[key], kinds[key]
        if plainly_equal(was, now, Scalar):
            result[key] = was
            continue
        try:
            usual: Any = kind.encode(kind.convert(was, reading))
        except ValidationError:
            continue
        if usual == now:
            result[key] = was
        elif isinstance(kind, Nested) and isinstance(was, dict) and referenced_id(was) is None:
            fields = {field.key: field.kind for field in schema_of(kind.type)}
            defaults = {k: v for k, v in was.items() if k not in usual and k not in now}
            merged = {**respelled(fields, was, now, reading), **defaults}
            result[key] = {k: merged[k] for k in was if k in merged} | merged
    return result


def fields_of(record: type[Record], data: object) -> Mapping[str, Any] | None:
    """Return a record's data by key, also where that is written as its shorthand; else None."""
    if isinstance(data, record):
        return schema_of(record).encode(data, data.kept)
    if isinstance(data, Mapping) and referenced_id(data) is None:
        return data
    return {record.shorthand: data} if record.shorthand and resolved(data) is not None else None


def script_entries(data: object) -> list[Mapping[str, Any]]:
    """Return the entries of a `scripts` component, each as a mapping."""
    items = data if isinstance(data, list | tuple) else [] if resolved(data) is None else [data]
    return [item if isinstance(item, Mapping) else {"path": item} for item in items]


def script_name(entry: Mapping[str, Any]) -> dict[str, object]:
    """Return the keys of an entry that say which script it is."""
    return {key: entry[key] for key in ("path", "header", "class") if key in entry}


def same_script(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Tell whether two entries name one script. One that leaves out the class means any."""
    classes = {one.get("class"), other.get("class")} - {None}
    return len(classes) < 2 and all(one.get(key) == other.get(key) for key in ("path", "header"))


def take_script(
    entries: list[Mapping[str, Any]], entry: Mapping[str, Any]
) -> Mapping[str, Any] | None:
    """Remove the first of `entries` that names the same script, and return it."""
    number = next((n for n, other in enumerate(entries) if same_script(other, entry)), None)
    return None if number is None else entries.pop(number)


def is_removed(data: Mapping[str, object]) -> bool:
    return resolved(data.get("removed")) is True


def _is_false(data: object) -> bool:
    return isinstance(data, str | bool) and resolved(data) is False


def _put(data: dict[str, Any], key: str, value: object, *, keep: bool = True) -> None:
    """Replace the key as well as the value, since the key knows where it was written."""
    data.pop(key, None)
    if keep:
        data[key] = value


def _merge_value(kind: Kind | None, old: object, change: object) -> object:
    if isinstance(kind, Nullable):
        kind = kind.item
    if isinstance(kind, Asset):
        kind = kind.inline
    if not isinstance(kind, Nested):
        return change
    was, changes = fields_of(kind.type, old), fields_of(kind.type, change)
    if was is None or changes is None:
        return change
    kinds, result = {field.key: field.kind for field in schema_of(kind.type)}, dict(was)
    for key, item in changes.items():
        if (value := _merge_value(kinds.get(key), was.get(key), item)) is not item:
            result[key] = value
        elif isinstance(kinds.get(key), Asset):  # A missing one is reported at the first key.
            result = {key: item} | {k: v for k, v in result.items() if k != key}
        else:
            _put(result, key, item)
    return result


def _merge_use(types: ComponentTypes, old: object, change: object) -> object:
    was, changes = (fields_of(PrefabComponent, data) for data in (old, change))
    if was is None or changes is None:
        return change
    if "source" in changes and changes["source"] != was.get("source"):
        return change
    first, second = was.get("overrides"), changes.get("overrides")
    if not (isinstance(first, Mapping) and isinstance(second, Mapping)):
        return {**was, **changes}
    return {**was, **changes, "overrides": merge_overrides(types, first, second)}


def merge_overrides(
    types: ComponentTypes, first: Mapping[str, Any], second: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the overrides of a prefab that do what these two do, one after the other."""
    result = dict(first)
    for key, override in second.items():
        both = isinstance(result.get(key), Mapping) and isinstance(override, Mapping)
        result[key] = merge(types, result[key], override, keep_removals=True) if both else override
    return result


def _merge_scripts(old: object, change: object, keep_removals: bool) -> list[Mapping[str, Any]]:
    entries = [] if _is_false(old) else script_entries(old)
    unmatched = [number for number, entry in enumerate(entries) if not is_removed(entry)]
    for entry in script_entries(change):
        number = next((n for n in unmatched if same_script(entries[n], entry)), None)
        if number is None:
            entries.append(entry)
            continue
        unmatched.remove(number)
        was, now = entries[number].get("properties"), entry.get("properties")
        entries[number] = merged = {**entries[number], **entry}
        if isinstance(was, Mapping) and isinstance(now, Mapping):
            merged["properties"] = _updated(was, now)
    return [entry for entry in entries if keep_removals or not is_removed(entry)]


def _merge_properties(old: object, change: object, keep_removals: bool) -> object:
    if not isinstance(change, Mapping):
        return change
    result = dict(old) if isinstance(old, Mapping) else {}
    for id, data in change.items():
        was = result.get(id)
        if isinstance(was, Mapping) and isinstance(data, Mapping):
            mixable = resolved(data.get(VERSION, was.get(VERSION))) == resolved(was.get(VERSION))
            result[id] = _updated(was, data) if mixable else data
        else:
            _put(result, id, data, keep=keep_removals or not _is_false(data))
    return result


def _updated(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in old.items() if key not in new} | dict(new)
