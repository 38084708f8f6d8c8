"""What differs between two versions of a prefab. Of a scene file, only that much is parsed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.matching import TOP, FlatTree, match
from footlight.assets.prefab import Node, Prefab
from footlight.core.data import Scalar

Indices = NDArray[np.int64]
NEW = -1


class Reordering(NamedTuple):
    """An entity's children, and the indices of those that are new there or out of their order."""

    parent: int
    children: list[int]
    misplaced: list[int]


class SceneDiff:
    """Entities are numbered depth first, in each version."""

    def __init__(self, old: Prefab, new: Prefab) -> None:
        self._settings = old.settings, new.settings
        self._shifts = np.zeros((2, 0), np.int64)
        if old.outline is None or new.outline is None:
            before, after = FlatTree(old), FlatTree(new)
            old_parents, parents = (np.array(t.parents, np.int64) for t in (before, after))
            sources = np.full(len(parents), NEW)
            olds, news = list(range(len(old_parents))), list(range(len(parents)))
        else:
            old_parents, parents = old.outline["parent"].copy(), new.outline["parent"].copy()
            sources = _equal_trees(old.outline, new.outline)
            equal = np.flatnonzero(sources != NEW)
            lines = old.outline["line"][sources[equal]]
            self._shifts = np.stack([lines, new.outline["line"][equal] - lines])
            olds = np.flatnonzero(~_mask(sources[equal], len(old_parents))).tolist()
            news = np.flatnonzero(sources == NEW).tolist()
            after, before = FlatTree(new.subset(news)), FlatTree(old.subset(olds))
        matches = match(before, after)
        sources[[news[n] for n in matches]] = [olds[was] for was in matches.values()]
        self.sources: Indices = sources
        """For each entity its old number, or NEW."""
        self.parents, self._old_parents = parents, old_parents
        self.pairs: dict[int, tuple[Node | None, Node]] = {
            news[n]: (before.nodes[matches[n]] if n in matches else None, node)
            for n, node in enumerate(after.nodes)
        }
        """Each entity that may differ, as it was and as it is, whatever their children."""
        kept = set(matches.values())
        self.removed = [number for was, number in enumerate(olds) if was not in kept]
        """Old numbers."""

    @cached_property
    def changed(self) -> list[int]:
        """The entities that are new, or have another name, id or component."""
        return [
            number
            for number, (was, now) in self.pairs.items()
            if was is None
            or (was.name, was.id, was.components) != (now.name, now.id, now.components)
        ]

    def reparented(self, number: int) -> bool:
        parent, was = self.parents[number], self.sources[number]
        before = TOP if parent == TOP else self.sources[parent]
        return bool(was != NEW and (self._old_parents[was] != before or parent != TOP == before))

    @cached_property
    def reorderings(self) -> list[Reordering]:
        """The fewest moves, or nearly, that put all entities in place. Parents come first."""
        count = len(self.parents)
        children = np.flatnonzero(_mask([*self.pairs, TOP], count + 1)[self.parents])
        children = children[np.argsort(self.parents[children], kind="stable")]
        if not len(children):
            return []
        parents, was = self.parents[children], self.sources[children]
        # One more element in each stands for NEW or for TOP.
        former = np.append(self._old_parents, -3)[was]
        stayed = former == np.append(np.where(self.sources == NEW, -2, self.sources), TOP)[parents]
        ranks = np.zeros(len(self._old_parents) + 1, np.int64)
        ranks[np.argsort(self._old_parents, kind="stable")] = np.arange(len(self._old_parents))
        ranks = np.where(stayed, ranks[was], -2)
        starts = np.flatnonzero(np.append(True, (np.diff(ranks) != 1) | (np.diff(parents) != 0)))
        ends = np.append(starts[1:], len(children))
        runs = np.stack([parents[starts], starts, ends, ranks[starts]], axis=1).tolist()
        found = []
        for parent, group in groupby(runs, lambda run: run[0]):
            own = list(group)
            first, last = own[0][1], own[-1][2]
            if misplaced := sorted(index - first for index in _out_of_order(own)):
                found.append(Reordering(parent, children[first:last].tolist(), misplaced))
        return found

    def line_map(self) -> "LineMap":
        lines, shifts = self._shifts[:, np.argsort(self._shifts[0], kind="stable")]
        differs = np.diff(shifts, prepend=0) != 0
        moved = LineMap(lines[differs].tolist(), [0, *shifts[differs].tolist()], {})
        keys = list(_key_lines(*self._settings))
        for was, now in self.pairs.values():
            if was is not None:
                keys.append((was.where.line, now.where.line))
                keys += _key_lines(was.components, now.components)
        moved.exact.update((old, new) for old, new in dict(keys).items() if moved(old) != new)
        return moved


@dataclass(frozen=True, slots=True)
class LineMap:
    """Gives the line that an old one has become."""

    starts: list[int]
    shifts: list[int]
    """That before the first of `starts`, and that from each on."""
    exact: dict[int, int]

    def __call__(self, line: int) -> int:
        return self.exact.get(line) or max(line + self.shifts[bisect_right(self.starts, line)], 1)


def _key_lines(old: object, new: object) -> Iterator[tuple[int, int]]:
    if isinstance(old, dict) and isinstance(new, dict):
        lines = {key: key.line for key in new if isinstance(key, Scalar)}
        for key, item in old.items():
            if isinstance(key, Scalar) and key in lines:
                yield key.line, lines[key]
                yield from _key_lines(item, new[key])
    elif isinstance(old, list) and isinstance(new, list):
        for was, now in zip(old, new, strict=False):
            if not isinstance(was, str):
                yield from _key_lines(was, now)


def _out_of_order(runs: list[list[int]]) -> Iterator[int]:
    """Yield the indices in the runs of siblings that must move. The longest runs stay."""
    starts, ranks = list[int](), list[int]()
    for _, start, end, rank in sorted(runs, key=lambda run: run[1] - run[2]):
        place = bisect_left(starts, start)
        if rank >= 0 and place == bisect_left(ranks, rank):
            starts.insert(place, start)
            ranks.insert(place, rank)
        else:
            yield from range(start, end)


def _mask(numbers: Indices | list[int], count: int) -> NDArray[np.bool_]:
    mask = np.zeros(count, bool)
    mask[numbers] = True
    return mask


def _equal_trees(old: NDArray[np.void], new: NDArray[np.void]) -> Indices:
    """Return the old number of each entity that is unchanged with all its descendants, or NEW."""
    sources = np.full(len(new), NEW)
    if not (len(old) and len(new)):
        return sources
    olds, news = _largest_shared(old, new), _largest_shared(new, old)
    # First under equal parents. Elsewhere, identical trees are left to be told apart by theirs.
    for way in "in place", "under equal parents", "anywhere":
        anywhere = way == "anywhere"
        keys = _keys(old, olds, anywhere), _keys(new, news, anywhere)
        if way == "in place":
            was, now = _pairs_in_place(old, new, olds, news, *keys)
        else:
            was, now = _pairs(*keys, anywhere)
        sizes = new["size"][news[now]]
        within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        sources[np.repeat(news[now], sizes) + within] = np.repeat(olds[was], sizes) + within
        olds, news = np.delete(olds, was), np.delete(news, now)
    return sources


def _largest_shared(outline: NDArray[np.void], other: NDArray[np.void]) -> Indices:
    """Return the trees that both have, and that are no part of a larger one."""
    known, digests = np.sort(other["tree_digest"]), outline["tree_digest"]
    shared = known[np.searchsorted(known, digests).clip(max=len(known) - 1)] == digests
    return np.flatnonzero(shared & ~np.append(shared, False)[outline["parent"]])


def _keys(outline: NDArray[np.void], numbers: Indices, anywhere: bool) -> NDArray[Any]:
    keys: NDArray[Any] = outline["tree_digest"][numbers]
    parents = np.append(outline["digest"], np.uint64(0))[outline["parent"][numbers]]
    return keys if anywhere else keys + parents


def _pairs_in_place(
    old: NDArray[np.void],
    new: NDArray[np.void],
    olds: Indices,
    news: Indices,
    old_keys: NDArray[Any],
    new_keys: NDArray[Any],
) -> tuple[Indices, Indices]:
    """Pair identical trees by their places, where one of them has been edited, added or removed.

    Those before the first difference count from the start of the file, and the others from its end.
    """
    if not (len(olds) and len(news)):
        return olds[:0], news[:0]
    count = min(len(old), len(new))
    first = np.append(old["digest"][:count] != new["digest"][:count], True).argmax()
    places = np.where(news < first, news, news + len(old) - len(new))
    was = np.searchsorted(olds, places).clip(max=len(olds) - 1)
    paired = (
        (olds[was] == places) & (old_keys[was] == new_keys) & ((news < first) == (places < first))
    )
    before, after = (
        np.searchsorted(known, new_keys, "right") - np.searchsorted(known, new_keys)
        for known in (np.sort(old_keys), np.sort(new_keys))
    )
    paired &= before != after
    return was[paired], np.flatnonzero(paired)


def _pairs(old: NDArray[Any], new: NDArray[Any], unique: bool) -> tuple[Indices, Indices]:
    """Return the indices of equal keys: the first of a value with the first, and so on."""
    olds, news = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    old, new = old[olds], new[news]
    first, end = np.searchsorted(old, new), np.searchsorted(old, new, "right")
    own_first = np.searchsorted(new, new)
    places = first + np.arange(len(new)) - own_first
    paired = places < end
    if unique:
        paired &= (end - first == 1) & (np.searchsorted(new, new, "right") - own_first == 1)
    return olds[places[paired]], news[paired]
