"""One use of a prefab in a world: which entity each of its parts is, and what it should hold."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from footlight.assets.matching import TOP, FlatTree
from footlight.assets.prefab import Node, Prefab, part_ids, renumber
from footlight.assets.render_texture import private_outputs, with_private_outputs
from footlight.core.data import Scalar, references, with_file
from footlight.scene.merging import ComponentTypes, is_removed, merge

OWN_KEYS = ("name", "id", "removed", "children")
"""Those keys of an override that are no components."""


class PrefabParts(FlatTree):
    """A prefab's parts by number: its nodes, then those parts of nested prefabs that it gives ids.

    Overrides name a part by its id in the prefab's file, or by its path of names, as in
    `Raft/Mast`. The second of one name is `Mast#2`, and those with no name are `#1`, `#2`, ...
    """

    def __init__(self, prefab: Prefab) -> None:
        super().__init__(prefab)
        self.prefab = prefab
        paths = list(self._paths())
        nested = [id for node in self.nodes for id in part_ids(node.components)]
        own = {node.id for node in self.nodes}
        self.file_ids = [node.id for node in self.nodes]
        self.file_ids += [id for id in dict.fromkeys(nested) if id not in own]
        self.keys = [Scalar(id) if id else paths[n] for n, id in enumerate(self.file_ids)]
        """What saving calls each."""
        self.numbers = {key: n for keys in (paths, self.keys) for n, key in enumerate(keys)}
        self.names = [node.name for node in self.nodes] + [""] * (len(self.keys) - len(paths))
        self.by_file_id = {id: number for number, id in enumerate(self.file_ids) if id}
        self.private = private_outputs([node.components for node in self.nodes])
        self.referring = {
            number
            for number, node in enumerate(self.nodes if self.by_file_id else ())
            if any(references(dict(node.components))) or any(part_ids(node.components))
        }
        """The parts that hold ids, which differ from use to use."""

    def _paths(self) -> Iterator[str]:
        paths, counts = list[str](), Counter[str]()
        for node, parent in zip(self.nodes, self.parents, strict=True):
            name = node.name.replace("#", "##").replace("/", "//")
            counts[path := name if parent == TOP else f"{paths[parent]}/{name}"] += 1
            plain = counts[path] == 1 and name and not path.isdigit()
            paths.append(path if plain else f"{path}#{counts[path]}")
            yield paths[-1]

    def by_order(self, key: str) -> bool:
        """Tell whether a key is a path that tells a part from its namesakes only by their order."""
        number = TOP if key.isdecimal() else self.numbers.get(key, TOP)
        while number != TOP:
            if self._namesakes[(parent := self.parents[number]), self.names[number]] > 1:
                return True
            number = parent
        return False

    @cached_property
    def _namesakes(self) -> Counter[tuple[int, str]]:
        return Counter(zip(self.parents, self.names, strict=False))

    def overrides(self, by_key: Mapping[str, Any]) -> dict[int, Mapping[str, Any]]:
        """Return the overrides that name a part, by its number."""
        found: dict[int, Mapping[str, Any]] = {}
        for key, override in by_key.items():
            if (number := self.numbers.get(key)) is not None:
                found[number] = {**found.get(number, {}), **override}
        return found

    def removed(self, overrides: Mapping[int, Mapping[str, Any]]) -> set[int]:
        """Return the parts that overrides remove, with their descendants."""
        gone = {number for number, override in overrides.items() if is_removed(override)}
        for number, parent in enumerate(self.parents) if gone else ():
            if parent in gone:
                gone.add(number)
        return gone


@dataclass(frozen=True, slots=True)
class PrefabInstance:
    """What its parts should hold is worked out when it is needed, since uses are many."""

    parts: PrefabParts
    ids: Sequence[int]
    """The world's, by part, also for those that are removed."""
    overrides: Mapping[int, Mapping[str, Any]]
    types: ComponentTypes
    use_id: int

    def node(
        self,
        number: int,
        children: tuple[Node, ...] = (),
        overrides: Mapping[int, Mapping[str, Any]] | None = None,
    ) -> Node:
        """Return a part under the world's ids, changed by its own overrides or by these."""
        parts, node = self.parts, self.parts.nodes[number]
        data, name = with_private_outputs(node.components, parts.private, self.use_id), node.name
        if number in parts.referring:
            numbers = parts.by_file_id
            data = renumber(data, lambda id: self.ids[numbers[id]] if id in numbers else id)
        if override := (self.overrides if overrides is None else overrides).get(number):
            data = overridden(Node(name, data, where=node.where), override, self.types)
            name = str(override.get("name", name))
        return Node(name, data, children, self.ids[number], node.where)

    def expected(self) -> Prefab:
        """Return all the parts that are not removed, as `node` does."""
        parts, built = self.parts, dict[int, Node]()

        def children(number: int) -> tuple[Node, ...]:
            return tuple([built[n] for n in parts.children.get(number, ()) if n in built])

        removed = parts.removed(self.overrides)
        for number in reversed(range(len(parts.nodes))):
            if number not in removed:
                built[number] = self.node(number, children(number))
        return Prefab(children(TOP), parts.prefab.settings, parts.prefab.where)


def overridden(node: Node, override: Mapping[str, Any], types: ComponentTypes) -> Mapping[str, Any]:
    """Return a part's components with an override's changes."""
    if not (changes := {key: item for key, item in override.items() if key not in OWN_KEYS}):
        return node.components
    # What is merged mixes the keys of two files.
    base = {k: with_file(v, node.where) if k in changes else v for k, v in node.components.items()}
    return merge(types, base, changes)
