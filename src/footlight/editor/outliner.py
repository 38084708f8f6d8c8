"""The rows of the Structure panel, rebuilt only when the tree or the search changes."""

import time
from collections.abc import Iterable
from itertools import compress, repeat
from typing import NamedTuple

from footlight.editor.tree import TreeView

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
        self._rows: list[int] = []
        self._shown: object = None
        self._structure, self._due = 0, 0.0
        self._labels: tuple[object, list[int], list[str]] = None, [], []
        """What they were read from, all the entities, and their labels in lower case."""

    def rows(self, tree: TreeView, *, throttle: bool = False) -> list[int]:
        """Return the entities in the open part of the tree, or while searching every match.

        A game may add and destroy entities in every frame. With `throttle` the rows lag behind a
        little, and so may name entities that are gone.
        """
        start = time.perf_counter()
        moved = tree.structure != self._structure and not (throttle and start < self._due)
        if moved or (tree, self.search) != self._shown:
            self._shown, self._structure = (tree, self.search), tree.structure
            if self.search.strip():
                self._rows = self._matches(tree)
            else:
                self._rows, self._labels = tree.unfolded(self._expanded), (None, [], [])
            self._due = start + (time.perf_counter() - start) * THROTTLE_FACTOR
        return self._rows

    def row(self, tree: TreeView, id: int) -> Row:
        """Return how to show one of the `rows`. Matches are a flat list."""
        if self.search.strip() or id not in tree:
            return Row(id, 0, False)
        return Row(id, len([*tree.ancestors(id)]), tree.has_children(id))

    def place(self, id: int) -> int | None:
        """Return an entity's index among the last `rows`."""
        try:
            return self._rows.index(id)
        except ValueError:
            return None

    def between(self, first: int, last: int) -> list[int]:
        """Return the entities from one row to another, ending with the latter."""
        end, start = self._rows.index(last), self.place(first)
        if start is None:
            return [last]
        return self._rows[start : end + 1] if start <= end else self._rows[end : start + 1][::-1]

    def is_open(self, id: int) -> bool:
        return id in self._expanded

    def set_open(self, ids: Iterable[int], open: bool) -> None:
        if changed := {id for id in ids if (id in self._expanded) != open}:
            self._expanded ^= changed
            self._shown = None

    def _matches(self, tree: TreeView) -> list[int]:
        if self._labels[0] != (version := (tree, tree.structure)):
            ids, labels = tree.labels()
            self._labels = version, ids, list(map(str.casefold, labels))
        _, ids, labels = self._labels
        for word in self.search.casefold().split():
            found = list(map(str.__contains__, labels, repeat(word)))
            ids, labels = list(compress(ids, found)), list(compress(labels, found))
        return ids
