"""Carrying an edit of a scene file into the running world, and nothing but the edit."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from footlight.assets.matching import TOP
from footlight.assets.prefab import Node, Prefab, renumber
from footlight.assets.scene_diff import NEW, Indices, SceneDiff
from footlight.assets.scene_file import STATE, compare, parse_scene, written_ids
from footlight.core.data import Scalar
from footlight.core.diagnostics import Diagnostics
from footlight.core.fields import Record, schema_of
from footlight.core.kinds import ReadContext
from footlight.scene.merging import script_entries, take_script
from footlight.scene.prefabs import reserve_ids, set_component, set_settings, settings_data
from footlight.scene.scripts import Scripts
from footlight.scene.world import ROOT, World

R = TypeVar("R", bound=Record)
Change = tuple[int, Node | None, Node]
"""An entity's number in the new version, what it was unless it is new, and what it is."""
_REFERENCE = re.compile(r"entity\W*:\W*(\w+)|overrides")


class WorldPatcher:
    """The prefab that a world was loaded from, and which entity each of its nodes became.

    With `under`, it is that entity's prefab, whose nodes have the world's ids.
    """

    def __init__(self, world: World, prefab: Prefab, *, under: int = ROOT) -> None:
        self._world, self._top, self._known = world, under, prefab
        self._saved: str | None = None
        if under:
            self.ids = written_ids(prefab)
            """The world's id for each node."""
        else:
            self.ids = np.array(world.ids, np.int64)[world.store.descendants(ROOT)]

    def saved(self, text: str, ids: list[int]) -> None:
        """Note that the world itself has written its file, with these entities. That is no edit."""
        self._saved, self.ids = text, np.array(ids, np.int64)

    def known(self, read: Prefab | None = None) -> Prefab:
        """Return what the file holds. `read` is a version of it that may save parsing."""
        if self._saved is not None:
            if read is None or read.text != self._saved:
                read = parse_scene(self._saved, self._known.where.file, read or self._known)
            self._known, self._saved = read, None
        return self._known

    def patch(self, edited: Prefab) -> bool:
        """Apply what differs, and tell whether anything did. What play destroyed stays gone.

        The caller calls `world.flush()` when scripts may start.
        """
        world, known, quiet = self._world, self.known(edited), Diagnostics()
        if known is edited:
            return False
        diff, old_ids, self._known = compare(known, edited), self.ids, edited
        if settings := known.settings != edited.settings and not self._top:
            self._patch_settings(known.settings, edited.settings, ReadContext(edited.where, quiet))
        if not (diff.changed or diff.removed or diff.reorderings):
            return settings
        self.ids = ids = self._new_ids(diff)
        olds, news = _targets(known, old_ids), _targets(edited, ids)
        changes: list[Change] = [(number, *diff.pairs[number]) for number in diff.changed]
        if retargeted := {id for id, _ in olds.items() ^ news.items()}:
            changes += _referring(edited, diff, retargeted)
        changes = [
            (n, was and _retargeted(was, olds), _retargeted(now, news)) for n, was, now in changes
        ]
        apply_changes(world, self._top, diff, ids.tolist(), changes, quiet)
        for id in old_ids[diff.removed].tolist():
            if id in world.rows and world.descends(world.rows[id], self._top):
                world.destroy(world.rows[id])
        return True

    def _new_ids(self, diff: SceneDiff) -> Indices:
        """Return every node's id in the world. A new one has its own, if that is free."""
        world, ids = self._world, np.append(self.ids, 0)[diff.sources]
        reserve_ids(world, (diff.pairs[number][1] for number in diff.changed))
        new = np.flatnonzero(diff.sources == NEW).tolist()
        used = set(self.ids.tolist()) if new else set()
        for number in new:
            node = diff.pairs[number][1]
            free = node.id not in world.rows and node.id not in used
            ids[number] = node.id if node.id and free else world.new_id(node.name)
        return ids

    def _patch_settings(
        self, was: Mapping[str, object], now: Mapping[str, object], at: ReadContext
    ) -> None:
        world, good = self._world, self._world.environment
        set_settings(world, _merged_keys(was, now, settings_data(world)), at)
        world.unknown.get(ROOT, {}).pop(STATE, None)  # Only loading goes back to a saved moment.
        world.environment = _last_good(good, world.environment)


def apply_changes(
    world: World,
    top: int,
    diff: SceneDiff,
    ids: Sequence[int],
    changes: Sequence[Change],
    report: Diagnostics,
) -> None:
    """Create, move and change the entities under `top`. `ids` has each one's, by its number."""
    rows = world.rows
    for number, was, now in changes:
        if was is None:
            above = diff.parents[number]
            if (parent := top if above == TOP else rows.get(ids[above])) is not None:
                world.create(now.name, parent, ids[number])
    for above, children, misplaced in diff.reorderings:
        if (parent := top if above == TOP else rows.get(ids[above])) is None:
            continue
        following, searched = ROOT, len(children)
        for index in reversed(misplaced):
            later = (rows.get(ids[children[n]]) for n in range(index + 1, searched))
            following = next((r for r in later if r and world.store.parent(r) == parent), following)
            row, searched = rows.get(ids[children[index]]), index + 1
            if row is None or parent == row or world.descends(parent, row):
                continue
            if world.store.parent(row) == parent or diff.reparented(children[index]):
                world.set_parent(row, parent, following)
    change_entities(world, ids, changes, report)


def change_entities(
    world: World, ids: Sequence[int], changes: Sequence[Change], report: Diagnostics
) -> None:
    """Like `apply_changes`, for names and components only."""
    rows = world.rows
    for number, was, now in changes:
        if was is not None and was.name != now.name and ids[number] in rows:
            world.rename(rows[ids[number]], now.name)
        old, new = {} if was is None else was.components, now.components
        reading = ReadContext(now.where, report)
        for key in {**old, **new}:
            # Looked up each time: a script that an edit stops may destroy its entity.
            if old.get(key) == new.get(key) or (row := rows.get(ids[number])) is None:
                continue
            if was is None:
                set_component(world, row, key, new[key], reading.at(key))
            else:
                _patch_component(world, row, key, old, new, reading)


def _patch_component(
    world: World,
    row: int,
    key: str,
    was: Mapping[str, object],
    now: Mapping[str, object],
    at: ReadContext,
) -> None:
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
    written, faults = next(word for word in now if word == key), at.report.reports
    set_component(world, row, key, merge(was.get(key), now[key], live), at.at(written))
    edited = good and at.report.reports > faults and world.get(row, type(good))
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


def _targets(prefab: Prefab, ids: Indices) -> dict[int, int]:
    """Return the world's id for each of the file's that it could not keep."""
    written = written_ids(prefab)
    differ = (written != 0) & (written != ids)
    return dict(zip(written[differ].tolist(), ids[differ].tolist(), strict=True))


def _referring(prefab: Prefab, diff: SceneDiff, ids: set[int]) -> Iterable[Change]:
    """Return the unchanged entities, unless the text shows that none refers to these."""
    found = (Scalar(each[1] or "").resolve() for each in _REFERENCE.finditer(prefab.text))
    if prefab.text and not any(type(id) is not int or id in ids for id in found):
        return ()
    changed = set(diff.changed)
    return ((n, node, node) for n, node in enumerate(prefab.walk()) if n not in changed)


def _retargeted(node: Node, targets: Mapping[int, int]) -> Node:
    if not targets:
        return node
    return replace(node, components=renumber(node.components, lambda id: targets.get(id, id)))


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
    values = left | changed
    # The keys of `new` know their lines, and a record is located at its first.
    keys = [*(key for key in new if key in values), *(key for key in values if key not in new)]
    if keys and isinstance(first := next(iter(new), None), Scalar) and first != keys[0]:
        keys[0] = first.respelled(keys[0])
    return {key: values[key] for key in keys}


def _merged_scripts(old: object, new: object, live: object) -> object:
    """Like `_merged`, for a list whose entries are told apart by the script that they name."""
    if not (isinstance(old, list) and isinstance(new, list) and isinstance(live, list)):
        return new
    olds, lives, merged = script_entries(old), script_entries(live), []
    for entry in script_entries(new):
        was, now = take_script(olds, entry), take_script(lives, entry)
        merged.append(entry if was is None else _merged(was, entry, now))
    return merged
