"""Folding the unchanged entities of a scene file away, so that saving works only on the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from footlight.assets.matching import TOP, FlatTree
from footlight.assets.prefab import Node, Prefab


class Folding:
    """A file and the scene that it is to hold, with a stand-in for each run of unchanged siblings.

    `ids` has the id of each of the file's entities. `same` is given one's number, and the entity
    of that id in the scene.
    """

    def __init__(
        self, read: Prefab, ids: Sequence[int], scene: Prefab, same: Callable[[int, Node], bool]
    ) -> None:
        self._old, self._new, self._ids = FlatTree(read), FlatTree(scene), ids
        self._source, self._outline = read.text.encode(), read.outline
        self._mark = next(m for n in count() if (m := f"folded{n}_") not in read.text)
        numbers = {id: number for number, id in enumerate(ids)}
        self._was = [numbers.get(node.id or 0, -2) for node in self._new.nodes]
        self._runs: dict[int, list[int]] = {}
        """The old numbers of siblings, by the first of them."""
        self.sources = np.full(len(self._was), -1)
        """For each entity of the scene that is folded away, its number in the file; else -1."""
        self._unchanged = self._find_unchanged(same)
        self.scene = Prefab(tuple(self._folded_scene(TOP, True)), scene.settings)
        self.read = Prefab(tuple(self._folded_file(TOP)), read.settings)
        """What `text` holds, with an id for each entity."""
        pieces, place = list[bytes](), 0
        for first in sorted(self._runs):
            start, end = self._span(first)
            pieces += self._source[place:start], f"{{name: {self._mark}{first}}}".encode()
            place = end
        self.text = b"".join([*pieces, self._source[place:]]).decode()

    @property
    def stand_ins(self) -> set[int]:
        """Their ids, which `text` leaves out."""
        return {self._ids[first] for first in self._runs}

    def unfolded(self, text: str) -> str:
        """Return a text with the entities in place of their stand-ins."""

        def run(found: re.Match[str]) -> str:
            known = int(found[1]) in self._runs
            return self._source[slice(*self._span(int(found[1])))].decode() if known else found[0]

        return re.sub(rf"\{{name: {self._mark}(\d+)\}}", run, text)

    def _span(self, first: int) -> tuple[int, int]:
        assert self._outline is not None
        return self._outline["start"][first], self._outline["end"][self._runs[first][-1]]

    def _find_unchanged(self, same: Callable[[int, Node], bool]) -> list[bool]:
        """Tell of each entity of the scene whether it is as in the file, with its descendants."""
        old, new, was = self._old, self._new, self._was
        unchanged = [self._outline is not None and number >= 0 for number in was]
        for number in reversed(range(len(was))):
            if unchanged[number] and (number in new.children or was[number] in old.children):
                children = [was[child] for child in new.children.get(number, ())]
                unchanged[number] = children == old.children.get(was[number])
            if not (unchanged[number] and same(was[number], new.nodes[number])):
                unchanged[number] = False
                if new.parents[number] != TOP:
                    unchanged[new.parents[number]] = False
        return unchanged

    def _folded_scene(self, parent: int, in_place: bool) -> Iterator[Node]:
        """What has another parent is not folded, since it may need other indentation."""
        above, following, run = TOP if parent == TOP else self._was[parent], -1, list[int]()
        sizes = np.empty(0) if self._outline is None else self._outline["size"]
        for number in self._new.children.get(parent, ()):
            node, was = self._new.nodes[number], self._was[number]
            stays = in_place and was >= 0 and self._old.parents[was] == above
            if not (stays and self._unchanged[number]):
                yield replace(node, children=tuple(self._folded_scene(number, stays)))
                following = -1
                continue
            if was != following:
                run = self._runs[was] = []
                yield Node(f"{self._mark}{was}", id=node.id)
            run.append(was)
            following = was + (size := sizes.item(was))
            self.sources[number if size == 1 else slice(number, number + size)] = (
                was if size == 1 else range(was, following)
            )

    def _folded_file(self, parent: int) -> Iterator[Node]:
        children, index = self._old.children.get(parent, ()), 0
        while index < len(children):
            number = children[index]
            if number in self._runs:
                yield Node(f"{self._mark}{number}", id=self._ids[number])
            else:
                below = tuple(self._folded_file(number))
                yield replace(self._old.nodes[number], id=self._ids[number], children=below)
            index += len(self._runs.get(number, [number]))
