"""Rows of the store that draw for an entity and are not entities, such as a terrain's chunks."""

from footlight.core._native import Store
from footlight.scene.renderables import Renderable


class InternalRows:
    """They move and hide with their entity, and are picked as it. No listing of children has them.

    Unlike an `InstanceBatch`'s instances, each is culled by itself and costs nothing in a frame.
    """

    def __init__(self, store: Store, ids: list[int], names: list[str]) -> None:
        self._store, self._ids, self._names = store, ids, names
        self._holders: dict[int, int] = {}
        """By entity, the one internal child that all its others lie under."""

    def add(self, owner: int, renderable: Renderable, count: int = 1) -> list[int]:
        """Return new rows at the entity's origin. The caller keeps its hold on the renderable."""
        store = self._store
        if (holder := self._holders.get(owner)) is None:
            holder = self._holders[owner] = self._create(owner)
            store.mark_internal(holder)
        rows = [self._create(holder) for _ in range(count)]
        for row in rows:
            store.set_renderable(row, renderable.id)
        return rows

    def remove(self, rows: list[int]) -> None:
        for row in reversed(rows):  # So that the next ones get these numbers in this order.
            self._store.destroy(row)

    def forget(self, owner: int) -> None:
        """Remove all of an entity's."""
        if (holder := self._holders.pop(owner, None)) is not None:
            self.remove([holder, *self._store.children(holder)])

    def _create(self, parent: int) -> int:
        row = self._store.create(parent)
        if row == len(self._ids):
            self._ids.append(0)
            self._names.append("")
        self._ids[row] = self._ids[parent]
        return row
