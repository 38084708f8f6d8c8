"""The rows of the Structure panel, rebuilt only when the tree or the search changes."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from footlight.editor.tree import TOP, TreeView

# When throttled, the wait before a rebuild is this multiple of the last rebuild's time.
THROTTLE_FACTOR = 50


class Row(NamedTuple):
    id: int
    depth: int
    branch: bool
    """Whether it has children that can be shown or hidden."""


class Outliner:
    def __init__(self) -> None:
        self.search = ""
        self._expanded: set[int] = set()
        self._rows: list[Row] = []
        self._places: dict[int, int] = {}
        self._shown: object = None
        self._structure, self._due = 0, 0.0

    def rows(self, tree: TreeView, *, throttle: bool = False) -> list[Row]:
        """Return the open part of the tree, or while searching every match, as a flat list.

        A game may add and destroy entities in every frame. With `throttle` the rows lag behind a
        little, and so may name entities that are gone.
        """
        start = time.perf_counter()
        moved = tree.structure != self._structure and not (throttle and start < self._due)
        if moved or (tree, self.search) != self._shown:
            self._shown, self._structure = (tree, self.search), tree.structure
            self._rows = self._matches(tree) if self.search.strip() else self._unfolded(tree)
            self._places = {row.id: place for place, row in enumerate(self._rows)}
            self._due = start + (time.perf_counter() - start) * THROTTLE_FACTOR
        return self._rows

    def place(self, id: int) -> int | None:
        """Return an entity's index among the last `rows`."""
        return self._places.get(id)

    def between(self, first: int, last: int) -> list[int]:
        """Return the entities from one row to another, ending with the latter."""
        end = self._places[last]
        start = self._places.get(first, end)
        way = 1 if start <= end else -1
        return [self._rows[place].id for place in range(start, end + way, way)]

    def is_open(self, id: int) -> bool:
        return id in self._expanded

    def set_open(self, ids: Iterable[int], open: bool) -> None:
        if changed := {id for id in ids if (id in self._expanded) != open}:
            self._expanded ^= changed
            self._shown = None

    def _matches(self, tree: TreeView) -> list[Row]:
        words = self.search.casefold().split()
        named = ((id, tree.label(id).casefold()) for id in tree.walk())
        return [Row(id, 0, False) for id, name in named if all(word in name for word in words)]

    def _unfolded(self, tree: TreeView) -> list[Row]:
        rows = []
        pending = [(id, 0) for id in reversed(tree.children(TOP))]
        while pending:
            id, depth = pending.pop()
            children = tree.children(id)
            rows.append(Row(id, depth, bool(children)))
            if children and id in self._expanded:
                pending += ((child, depth + 1) for child in reversed(children))
        return rows
