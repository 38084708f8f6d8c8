"""The ids that the parts of prefabs have while a scene is edited."""

from collections.abc import Sequence

from footlight.assets.scene_file import MAX_ID
from footlight.scene.world import World


class PartIds:
    """Gives a part the same id whenever it is made, so that selections outlast undo and tabs.

    These ids lie above `MAX_ID`: the document never gives one out, and no file holds one.
    """

    def __init__(self) -> None:
        self.highest = MAX_ID
        self._by_use: dict[int, dict[str, int]] = {}

    def assign(
        self, world: World, use_id: int, keys: Sequence[str], kept: dict[int, int]
    ) -> dict[int, int]:
        """Return an id for each part of a use, by number. `kept` has those that they have now."""
        known = self._by_use.setdefault(use_id, {})
        given = set(known.values())
        ids = {number: id for number, id in kept.items() if id in given}
        free = given.difference(ids.values())
        for number, key in enumerate(keys):
            if number not in ids:
                ids[number] = known[key] if known.get(key) in free else world.new_id()
                free.discard(ids[number])
            known[key] = ids[number]
        self.highest = world.next_id - 1
        return ids

    def renumber(self, old: int, new: int) -> None:
        """Let the parts of a use keep their ids when the use gets another."""
        self._by_use[new] = self._by_use.setdefault(old, {})
