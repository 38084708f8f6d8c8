"""Folding the unchanged entities of a scene file away, so that saving works only on the rest."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from footlight.assets.matching import TOP, FlatTree
from footlight.assets.prefab import Node, Prefab

_FLOW_NAME = re.compile(rb'\{\s*"?name"?: *(?:"[^"\\\n]*"|\w[\w .\-]*)(?=[,}])')
_BLOCK_NAME = re.compile(rb"name: +[\w\"'].*")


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

    def unfolded(self, text: str, ids: Mapping[int, int]) -> str:
        """Return a text with the entities in place of their stand-ins.

        `ids` are written into those that had none, by their numbers in the file.
        """
        numbers, source = sorted(ids), self._source
        starts = [] if self._outline is None else self._outline["start"][numbers].tolist()

        def run(found: re.Match[str]) -> str:
            if int(found[1]) not in self._runs:
                return found[0]
            (place, end), pieces = self._span(int(found[1])), list[bytes]()
            for index in range(bisect_left(starts, place), bisect_left(starts, end)):
                at, entry = _id_entry(source, starts[index], ids[numbers[index]])
                pieces += source[place : min(at, end)], entry
                place = at
            return b"".join([*pieces, source[place:end]]).decode()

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
        sizes = np.empty(0, np.int64) if self._outline is None else self._outline["size"]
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
            following = was + (size := int(sizes[was]))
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


def _id_entry(source: bytes, start: int, id: int) -> tuple[int, bytes]:
    """Return where to put an id in the entity that starts there, and what: after any name."""
    if source[start] == ord("{"):
        name = _FLOW_NAME.match(source, start)
        return (name.end(), b", id: %d" % id) if name else (start + 1, b"id: %d, " % id)
    indent = b"\n" + b" " * (start - source.rfind(b"\n", 0, start) - 1)
    name = _BLOCK_NAME.match(source, start)
    # A comment after the last line lies outside the entity.
    if name and (b"#" not in name[0] or source.startswith(indent, name.end())):
        return name.end(), b"%sid: %d" % (indent, id)
    return start, b"id: %d%s" % (id, indent)
