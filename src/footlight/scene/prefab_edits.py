"""Carrying an edit into a use: of its overrides, or of its prefab, which is worked out once."""

from collections.abc import Mapping
from typing import Any

from footlight.assets.prefab import Prefab
from footlight.assets.scene_diff import NEW
from footlight.assets.scene_file import compare
from footlight.core.diagnostics import Diagnostics
from footlight.scene.instances import PrefabInstance, PrefabParts
from footlight.scene.overrides import destroy_parts
from footlight.scene.patching import Change, apply_changes, change_entities
from footlight.scene.prefabs import create_nodes, load
from footlight.scene.world import World


def with_overrides(
    world: World, old: PrefabInstance, by_key: Mapping[str, Any], report: Diagnostics
) -> PrefabInstance | None:
    """Carry other overrides into a use, in the time of the parts that differ, and return it.

    Return None, with nothing changed, if that makes or removes a part, or one names no part.
    """
    if not by_key.keys() <= (parts := old.parts).numbers.keys():
        return None
    new = PrefabInstance(parts, old.ids, parts.overrides(by_key), old.types, old.use_id)
    changes: list[Change] = []
    for number in sorted({*old.overrides, *new.overrides}):
        was, now = old.overrides.get(number, {}), new.overrides.get(number, {})
        if was == now:
            continue
        if number >= len(parts.nodes) or any(was.get(k) != now.get(k) for k in ("id", "removed")):
            return None
        changes.append((number, old.node(number), new.node(number)))
    change_entities(world, new.ids, changes, faults := Diagnostics())
    # Faults are looked for apart from the use, in which play may have destroyed the part.
    if faults or not all(new.ids[number] in world.rows for number, _, _ in changes):
        create_nodes(World(world.tables), Prefab(tuple(now for _, _, now in changes)), report)
    return new


class PrefabEdit:
    def __init__(self, old: PrefabParts, new: PrefabParts, world: World) -> None:
        self._world, self._diff = world, (diff := compare(old.prefab, new.prefab))
        self._sources: list[int] = diff.sources.tolist()
        self.matches = {n: was for n, was in enumerate(self._sources) if was != NEW}
        """The old number of each part that has one."""
        for key in new.keys[len(new.nodes) :]:
            if key in old.numbers:
                self.matches[new.numbers[key]] = old.numbers[key]
        former = [
            old.file_ids[self.matches[n]] if n in self.matches else 0 for n in range(len(new.keys))
        ]
        renumbered = diff.removed or former != new.file_ids or len(old.keys) != len(new.keys)
        self._changed = sorted({*diff.changed, *(new.referring if renumbered else ())})
        self._faults = Diagnostics()
        # Looked for apart from any use, in which play may have destroyed the part.
        load(World(world.tables), new.prefab.subset(diff.changed), self._faults)
        self._faulty = bool(self._faults)

    def suffices(self, old: PrefabInstance, new: PrefabInstance) -> bool:
        """Tell whether this edit is all that differs between two versions of a use."""
        if old.parts.private != new.parts.private:
            return False
        if not (old.overrides or new.overrides):
            return True
        return (
            {self.matches.get(n): each for n, each in new.overrides.items()} == old.overrides
            and all(new.ids[n] == old.ids[was] for n, was in self.matches.items())
            and not (self._diff.reorderings and new.parts.removed(new.overrides))
        )

    def apply(
        self, row: int, old: PrefabInstance, new: PrefabInstance, report: Diagnostics
    ) -> None:
        """Change the parts of the use in that row, and report any faults that the edit brings."""
        world, sources, diff = self._world, self._sources, self._diff
        changes = [
            (n, None if sources[n] == NEW else old.node(sources[n]), new.node(n))
            for n in self._changed
        ]
        faults = self._faults.reports
        apply_changes(world, row, diff, new.ids, changes, self._faults)
        if diff.removed:
            destroy_parts(world, row, {old.ids[number] for number in diff.removed})
        if self._faulty or self._faults.reports > faults:
            create_nodes(World(world.tables), new.expected(), report)
