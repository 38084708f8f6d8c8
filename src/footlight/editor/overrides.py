"""Finding the overrides of parts, whole or by section or setting, and reverting them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from footlight.assets.prefab import overrides_of
from footlight.core.data import resolved
from footlight.core.fields import Schema, schema_of
from footlight.editor.component_data import PROPERTIES, SCRIPTS
from footlight.editor.edits import SetComponents
from footlight.editor.expanded import Address, ExpandedTree
from footlight.editor.override_data import (
    PREFAB,
    Override,
    OverrideChange,
    all_overrides,
    override_at,
    own_changes,
    put,
    with_overrides,
)
from footlight.editor.sections import Part, title_of
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError, Components
from footlight.scene.components import Enabled
from footlight.scene.merging import (
    fields_of,
    is_removed,
    same_script,
    script_entries,
    script_name,
)


@dataclass(frozen=True)
class Change:
    """Some or all of the override of one part."""

    address: Address
    data: Override
    rest: Override
    """What the override holds besides."""


def expanded(editor: Editor) -> ExpandedTree:
    if not isinstance(tree := editor.tree, ExpandedTree):
        raise CommandError("Stop the game first")
    return tree


def override_of(editor: Editor, id: int) -> Override:
    """Return how this scene changes a part, shaped like an entity. Others have no override."""
    if not editor.tree.is_part(id):
        return {}
    owner, keys = expanded(editor).address(id)
    return own_changes(override_at(editor.document.components(owner), keys))


def changes_within(editor: Editor, ids: Iterable[int]) -> list[Change]:
    """Return the overrides of these parts and uses, and of all the parts under them."""
    tree, found = expanded(editor), dict[Address, Change]()
    for id in ids:
        owner, keys = tree.address(id)
        link = tree.links(id)[-1] if keys else None
        for path, override in all_overrides(tree.document.components(owner)):
            if link is not None:
                parts, depth = link.instance.parts, len(keys) - 1
                alongside = len(path) > depth and path[:depth] == keys[:depth]
                number = parts.numbers.get(path[depth], -1) if alongside else -1
                while link.number < number < len(parts.parents):
                    number = parts.parents[number]
                if number != link.number:
                    continue
            if data := own_changes(override):
                found[Address(owner, path)] = Change(Address(owner, path), data, {})
    return list(found.values())


def changes_of(
    editor: Editor, ids: Iterable[int], part: Part | None = None, setting: str | None = None
) -> list[Change]:
    """Return these parts' own overrides; or those of one section; or of one of its settings."""
    found = []
    for id in ids:
        data, rest = override_of(editor, id), dict[str, Any]()
        if data and part is not None:
            data, rest = _split(editor, id, data, part, setting)
        if data:
            found.append(Change(expanded(editor).address(id), data, rest))
    return found


def without_section(editor: Editor, id: int) -> list[tuple[str, Change]]:
    """Return, each with a description, those of an entity's overrides that no section shows."""
    override, found = override_of(editor, id), []
    if "name" in override:
        found.append((f"Renamed from {expanded(editor).inherited(id)[0].name!r}", Part("name")))
    for key, data in override.items():
        if key == Enabled.key:
            found.append(("Enabled" if resolved(data) else "Disabled", Part(key)))
        elif key != "name" and resolved(data) is False:
            found.append((f"{title_of(key)} is removed", Part(key)))
        elif key == PROPERTIES and isinstance(data, Mapping):
            gone = (each for each, item in data.items() if resolved(item) is False)
            found += ((f"Property {each} is removed", Part(key, each)) for each in gone)
    listed = [(text, c) for text, part in found for c in changes_of(editor, [id], part)]
    entries = script_entries(override.get(SCRIPTS))
    for entry in filter(is_removed, entries):
        rest = put(override, SCRIPTS, [other for other in entries if other is not entry])
        change = Change(expanded(editor).address(id), {SCRIPTS: [entry]}, rest)
        listed.append((f"Script {entry.get('path', '')} is removed", change))
    return listed + [(f"{name} is deleted", change) for name, change in removed_parts(editor, id)]


def outwards(editor: Editor, id: int) -> int:
    """Return the use whose prefab has made a part. Any other entity stands for itself."""
    return expanded(editor).links(id)[-1].instance.use_id if editor.tree.is_part(id) else id


def removed_parts(editor: Editor, id: int) -> list[tuple[str, Change]]:
    """Return the names of an entity's children that this scene has removed from their prefab."""
    if not isinstance(tree := editor.tree, ExpandedTree) or not tree.holds_parts(id):
        return []
    (owner, keys), found = tree.address(id), []
    holders = [(link.instance, link.number, keys[:-1]) for link in tree.links(id)[-1:]]
    holders += [(instance, -1, keys) for instance in [tree.instance(id)] if instance]
    for instance, parent, path in holders:
        parts, use = instance.parts, override_at(tree.document.components(owner), path)
        for key, override in overrides_of(use).items():
            number = parts.numbers.get(key, -1)
            if is_removed(override) and number in parts.children.get(parent, ()):
                rest = put(own_changes(override), "removed", None)
                change = Change(Address(owner, (*path, key)), {"removed": True}, rest)
                found.append((parts.names[number] or str(key), change))
    return found


def is_added(editor: Editor, id: int, part: Part) -> bool:
    """Tell whether a part has a section only through this scene's override."""
    base = expanded(editor).inherited(id)[0].components
    if isinstance(part.item, int):
        entry, earlier = _script(editor.tree.components(id), part.item)
        return len(_alike(script_entries(base.get(SCRIPTS)), entry)) <= earlier
    held = base.get(part.key)
    if part.item is not None:
        return not (isinstance(held, Mapping) and part.item in held)
    return part.key not in base


def revert(editor: Editor, changes: Sequence[Change]) -> None:
    """Drop overrides, so that the prefab shows again. Entities that were added stay."""
    editor.do("Revert Override" + "s" * (len(changes) > 1), edits_without(editor, changes))


def edits_without(editor: Editor, changes: Iterable[Change]) -> Iterator[SetComponents]:
    """Yield the edits that take changes out of the scene's overrides."""
    uses: dict[int, list[OverrideChange]] = {}
    for change in changes:
        owner, keys = change.address
        uses.setdefault(owner, []).append((keys, partial(_without, change=change)))
    for owner, dropped in uses.items():
        yield SetComponents(owner, with_overrides(editor.document.components(owner), dropped))


def _without(override: Override, change: Change) -> Override:
    own = own_changes(override)
    kept = {
        k: change.rest.get(k, v) for k, v in override.items() if k in change.rest or k not in own
    }
    # A part that gets its own prefab back loses the overrides of the other one's parts.
    return put(kept, PREFAB, None) if PREFAB in change.data else kept


def _split(
    editor: Editor, id: int, override: Override, part: Part, setting: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return what an override has for a section or one of its settings, and all else."""
    data: Any = override.get(part.key)
    if data is None or (setting is not None and is_added(editor, id, part)):
        return {}, dict(override)
    if isinstance(part.item, int):
        chosen, rest = _split_scripts(editor, id, script_entries(data), part.item, setting)
    elif part.item is not None:
        chosen, rest = _take(data, part.item)
        if chosen and setting is not None:
            kind = editor.live.world.properties.types.get(part.item)
            one, others = _take(data[part.item], _key(kind.schema if kind else None, setting))
            chosen, rest = put({}, part.item, one), put(data, part.item, others)
    elif setting is None or part.key == PREFAB:
        return {part.key: data}, {k: v for k, v in override.items() if k != part.key}
    elif (component := editor.live.world.component_types.get(part.key)) and part.key != PROPERTIES:
        chosen, rest = _take(fields_of(component, data), _key(schema_of(component), setting))
    else:
        return {}, dict(override)
    return put({}, part.key, chosen), put(override, part.key, rest)


def _split_scripts(
    editor: Editor, id: int, entries: list[Override], index: int, setting: str | None
) -> tuple[Any, Any]:
    entry, earlier = _script(editor.tree.components(id), index)
    alike = _alike(entries, entry)
    if earlier >= len(alike):
        return None, entries
    written = entries[number := alike[earlier]]
    chosen, rest = written, script_name(written)
    if setting is not None:
        key = _key(editor.differ.script_schema(entry), setting)
        one, others = _take(written.get("properties"), key)
        chosen, rest = put(rest, "properties", one), put(written, "properties", others)
    if is_added(editor, id, Part(SCRIPTS, index)):
        left = []
    elif chosen == script_name(written):
        return None, entries
    else:
        left = [rest] if len(alike) > 1 or rest != script_name(rest) else []
    # Entries of one script are told apart by their order.
    before = [script_name(entries[other]) for other in alike[:earlier]]
    return [*before, chosen], [*entries[:number], *left, *entries[number + 1 :]]


def _script(components: Components, index: int) -> tuple[Override, int]:
    """Return an entity's script, and how many of the same come before it."""
    entries = script_entries(components.get(SCRIPTS))
    return entries[index], len(_alike(entries[:index], entries[index]))


def _alike(entries: Sequence[Override], entry: Override) -> list[int]:
    return [
        n for n, each in enumerate(entries) if same_script(each, entry) and not is_removed(each)
    ]


def _key(schema: Schema | None, setting: str) -> str:
    return (
        schema.fields[setting].key if schema is not None and setting in schema.fields else setting
    )


def _take(data: object, key: str) -> tuple[Any, Any]:
    if not isinstance(data, Mapping) or key not in data:
        return None, data
    return {key: data[key]}, {k: v for k, v in data.items() if k != key}
