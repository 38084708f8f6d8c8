"""The faults in a scene's file, kept by entity so that only what is edited is checked again."""

import numpy as np

from footlight.assets.prefab import Prefab
from footlight.assets.scene_file import compare, follow_edit
from footlight.core.diagnostics import Diagnostics
from footlight.scene import prefabs
from footlight.scene.world import World


class FileFaults:
    """Fills an empty world with a file's entities, and reports their faults."""

    def __init__(self, world: World, prefab: Prefab, report: Diagnostics) -> None:
        self._world = world
        self.checked = prefab
        """The version whose faults were last reported."""
        self._types = dict(world.component_types)
        self._faults = prefabs.load(world, prefab, report)

    def check(self, edited: Prefab, report: Diagnostics, *, afresh: bool = False) -> None:
        """Report all the faults in another version. Unless `afresh`, the known ones are reused."""
        world, faults = self._world, {}
        follow_edit(self.checked, edited, report)
        if afresh:
            suspects = set(range(sum(1 for _ in edited.walk())))
        else:
            diff = compare(self.checked, edited)
            faulty = np.flatnonzero(np.isin(diff.sources, list(self._faults))).tolist()
            suspects = {*diff.pairs, *(faulty if self._types != world.component_types else ())}
            faults = {n: self._faults[diff.sources[n]] for n in faulty if n not in suspects}
        for fault in (fault for own in faults.values() for fault in own):
            report.add(fault)
        numbers = sorted(suspects)
        found = prefabs.load(World(world.tables), edited.subset(numbers), report)
        self._faults = faults | {numbers[index]: own for index, own in found.items()}
        self.checked, self._types = edited, dict(world.component_types)
