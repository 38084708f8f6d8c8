"""Carrying an edit of a scene file into the running world, and nothing but the edit."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from footlight.assets.prefab import Node, Prefab, renumber
from footlight.assets.scene_file import STATE, parse_scene
from footlight.core.diagnostics import Diagnostics
from footlight.core.fields import Record, schema_of
from footlight.core.kinds import ReadContext
from footlight.scene.matching import TOP, FlatTree, match
from footlight.scene.merging import script_entries, take_script
from footlight.scene.prefabs import reserve_ids, set_component, set_settings, settings_data
from footlight.scene.scripts import Scripts
from footlight.scene.world import ROOT, World

R = TypeVar("R", bound=Record)


class WorldPatcher:
    """The prefab that a world was loaded from, and which entity each of its nodes became.

    With `under`, it is that entity's prefab, whose nodes have the world's ids.
    """

    def __init__(self, world: World, prefab: Prefab, *, under: int = ROOT) -> None:
        self._world, self._top = world, under
        self._known: Prefab | str = prefab
        loaded = (world.ids[row] for row in world.store.descendants(ROOT)) if not under else ()
        self._ids = [node.id or 0 for node in prefab.walk()] if under else list(loaded)

    def saved(self, text: str, ids: list[int]) -> None:
        """Note that the world itself has written its file, with these entities. That is no edit."""
        self._known, self._ids = text, ids

    def source(self) -> tuple[Prefab, Prefab]:
        """Return what the file holds, and the same with the world's id for each node."""
        known, ids = self._read(""), iter(self._ids)

        def numbered(node: Node) -> Node:
            return replace(node, id=next(ids), children=tuple(map(numbered, node.children)))

        return known, replace(known, entities=tuple(map(numbered, known.entities)))

    def _read(self, file: str) -> Prefab:
        if isinstance(self._known, str):
            self._known = parse_scene(self._known, file)
        return self._known

    def patch(self, edited: Prefab) -> bool:
        """Apply what differs, and tell whether anything did. What play destroyed stays gone.

        The caller calls `world.flush()` when scripts may start.
        """
        world, known, quiet = self._world, self._read(edited.where.file), Diagnostics()
        self._known = edited
        if (known.settings, known.entities) == (edited.settings, edited.entities):
            return False
        if known.settings != edited.settings and not self._top:
            self._patch_settings(known.settings, edited.settings, ReadContext(edited.where, quiet))
        old, new, old_ids = FlatTree(known), FlatTree(edited), self._ids
        matches = match(old, new)
        self._ids = ids = self._create(new, {n: old_ids[was] for n, was in matches.items()})
        self._arrange(old, new, matches)
        old_targets, new_targets = _targets(old, old_ids), _targets(new, ids)
        for number, node in enumerate(new.nodes):
            before = old.nodes[matches[number]] if number in matches else Node(node.name)
            if (row := self._row(number)) is not None and before.name != node.name:
                world.rename(row, node.name)
            was, now = _components(before, old_targets), _components(node, new_targets)
            for key in {**was, **now} if was != now else ():
                # Looked up each time: a script that an edit stops may destroy its entity.
                if was.get(key) != now.get(key) and (row := self._row(number)) is not None:
                    self._patch_component(row, key, was, now, ReadContext(node.where, quiet))
        kept = set(ids)
        for id in old_ids:
            if id not in kept and id in world.rows and world.descends(world.rows[id], self._top):
                world.destroy(world.rows[id])
        return True

    def _row(self, number: int) -> int | None:
        return self._top if number == TOP else self._world.rows.get(self._ids[number])

    def _create(self, new: FlatTree, matched: Mapping[int, int]) -> list[int]:
        """Create the nodes that are new, and return every node's id in the world."""
        world, ids, used = self._world, list[int](), set(self._ids)
        reserve_ids(world, new.nodes)
        for number, (node, above) in enumerate(zip(new.nodes, new.parents, strict=True)):
            parent = self._top if above == TOP else world.rows.get(ids[above])
            if number in matched or parent is None:
                ids.append(matched.get(number, 0))
            else:
                free = node.id not in world.rows and node.id not in used
                ids.append(world.ids[world.create(node.name, parent, node.id if free else None)])
        return ids

    def _arrange(self, old: FlatTree, new: FlatTree, matches: Mapping[int, int]) -> None:
        """Move the entities that the edit has moved, to another parent or among their siblings."""
        world = self._world
        for above, numbers in new.children.items():
            before = TOP if above == TOP else matches.get(above)
            siblings = [] if before is None else old.children.get(before, [])
            parent = self._row(above)
            if parent is None or siblings == [matches.get(number) for number in numbers]:
                continue
            following = ROOT
            for number in reversed(numbers):
                if (row := self._row(number)) is None:
                    continue
                moved = number in matches and old.parents[matches[number]] != before
                possible = parent != row and not world.descends(parent, row)
                if possible and (moved or world.store.parent(row) == parent):
                    world.set_parent(row, parent, following)
                    following = row

    def _patch_settings(
        self, was: Mapping[str, object], now: Mapping[str, object], at: ReadContext
    ) -> None:
        world, good = self._world, self._world.environment
        set_settings(world, _merged_keys(was, now, settings_data(world)), at)
        world.unknown.get(ROOT, {}).pop(STATE, None)  # Only loading goes back to a saved moment.
        world.environment = _last_good(good, world.environment)

    def _patch_component(
        self,
        row: int,
        key: str,
        was: Mapping[str, object],
        now: Mapping[str, object],
        at: ReadContext,
    ) -> None:
        world = self._world
        kind = world.component_types.get(key)
        if key not in now:
            world.unknown.get(row, {}).pop(key, None)
            if kind is not None:
                world.tables[kind].remove(row)
            return
        good = live = None
        with suppress(ValueError):  # A script holds what its field cannot: use the file's value.
            if kind is not None and (good := world.get(row, kind)) is not None:
                live = kind.kind().encode(good)
        merge = _merged_scripts if key == Scripts.key else _merged
        written = next(word for word in now if word == key)
        set_component(world, row, key, merge(was.get(key), now[key], live), at.at(written))
        edited = good and world.get(row, type(good))
        if good and edited and (mended := _last_good(good, edited)) is not edited:
            world.set(row, mended)


def _last_good(good: R, edited: R) -> R:
    """Return the edited record, with the old value of each field whose new one does not fit."""
    values = {}
    for field in schema_of(type(edited)):
        was, now = getattr(good, field.name), getattr(edited, field.name)
        if field.key in edited.kept:
            values[field.name] = was
        elif isinstance(now, Record) and type(was) is type(now):
            values[field.name] = _last_good(was, now)
    changes = {name: value for name, value in values.items() if value != getattr(edited, name)}
    return replace(edited, **changes) if changes else edited


def _targets(outline: FlatTree, ids: list[int]) -> dict[int, int]:
    """Return the world's id for each of the file's that it could not keep."""
    pairs = zip(outline.nodes, ids, strict=True)
    return {node.id: id for node, id in pairs if node.id and node.id != id}


def _components(node: Node, targets: Mapping[int, int]) -> Mapping[str, object]:
    return renumber(node.components, lambda id: targets.get(id, id)) if targets else node.components


def _merged(old: object, new: object, live: object) -> object:
    """Return the live data with the changes from `old` to `new` made in it."""
    if isinstance(new, Mapping) and isinstance(live, Mapping) and isinstance(old, Mapping | None):
        return _merged_keys(old or {}, new, live)
    return new


def _merged_keys(
    old: Mapping[str, object], new: Mapping[str, object], live: Mapping[str, object]
) -> dict[str, object]:
    changed = {k: _merged(old.get(k), v, live.get(k)) for k, v in new.items() if old.get(k) != v}
    left = {k: v for k, v in live.items() if k not in changed and (k in new or k not in old)}
    return left | changed


def _merged_scripts(old: object, new: object, live: object) -> object:
    """Like `_merged`, for a list whose entries are told apart by the script that they name."""
    if not (isinstance(old, list) and isinstance(new, list) and isinstance(live, list)):
        return new
    olds, lives, merged = script_entries(old), script_entries(live), []
    for entry in script_entries(new):
        was, now = take_script(olds, entry), take_script(lives, entry)
        merged.append(entry if was is None else _merged(was, entry, now))
    return merged
