"""Which entity of an edited scene file is which of the version before."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable

from footlight.assets.prefab import Node, Prefab

TOP = -1


class FlatTree:
    """A prefab's nodes, numbered depth first."""

    def __init__(self, prefab: Prefab) -> None:
        self.nodes: list[Node] = []
        self.parents: list[int] = []
        self.children: dict[int, list[int]] = {}
        pending = [(node, TOP) for node in reversed(prefab.entities)]
        while pending:
            node, parent = pending.pop()
            number = len(self.nodes)
            self.nodes.append(node)
            self.parents.append(parent)
            self.children.setdefault(parent, []).append(number)
            if node.children:
                pending += [(child, number) for child in reversed(node.children)]


def _place(node: Node) -> str:
    return repr(node.components.get("transform"))


def match(old: FlatTree, new: FlatTree) -> dict[int, int]:
    """Return the old number of each new node that has one; two different ids never match."""
    by_id = {node.id: number for number, node in enumerate(old.nodes) if node.id}
    found = {number: by_id[node.id] for number, node in enumerate(new.nodes) if node.id in by_id}
    taken = set(found.values())

    def pair(
        olds: Iterable[int],
        news: Iterable[int],
        likeness: Callable[[Node], Hashable],
        whole: bool = False,
    ) -> None:
        waiting: dict[Hashable, deque[int]] = {}
        for number in olds:
            if number not in taken:
                waiting.setdefault(likeness(old.nodes[number]), deque()).append(number)
        for number in news if waiting else ():
            if number not in found and (alike := waiting.get(likeness(now := new.nodes[number]))):
                was = old.nodes[alike[0]]
                if not (was.id and now.id) and not (whole and was.components != now.components):
                    found[number] = alike.popleft()
                    taken.add(found[number])

    def pair_siblings() -> None:
        # Parents come first, so each has been matched by the time that its children are.
        for parent, news in new.children.items():
            if parent == TOP or parent in found:
                olds = old.children.get(found.get(parent, TOP), ())
                pair(olds, news, lambda node: (node.name, _place(node)))
                pair(olds, news, lambda node: node.name)
                pair(olds, news, _place, whole=True)  # Renamed.

    pair_siblings()
    # What is left over has moved, if anything, and its children with it.
    pair(range(len(old.nodes)), range(len(new.nodes)), lambda node: (node.name, _place(node)), True)
    pair_siblings()
    return found
