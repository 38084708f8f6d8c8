"""What the editor edits: entities by id, each with a name and its components as plain data."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, count

from footlight.assets.prefab import Node

TOP = 0
"""The scene itself. Its children are the top entities, and its components the file's settings."""

Components = Mapping[str, object]


class CommandError(Exception):
    """A command cannot be carried out, and has changed nothing. The message is for the user."""


class ChangedOnDisk(CommandError):
    """Saving would overwrite what another program wrote."""


def new_token() -> str:
    return secrets.token_hex(8)


class TreeView(ABC):
    """What commands read. Component data is never changed in place, so it may be shared."""

    @property
    @abstractmethod
    def structure(self) -> int:
        """Grows whenever an entity is created, renamed, moved or removed."""

    @abstractmethod
    def __contains__(self, id: int) -> bool: ...
    @abstractmethod
    def __len__(self) -> int: ...
    @abstractmethod
    def name(self, id: int) -> str: ...
    @abstractmethod
    def components(self, id: int) -> Components: ...
    @abstractmethod
    def parent(self, id: int) -> int: ...
    @abstractmethod
    def children(self, id: int) -> Sequence[int]: ...
    @abstractmethod
    def new_id(self) -> int: ...

    def is_part(self, id: int) -> bool:
        """Tell whether a prefab has made an entity, so that its changes are saved as overrides."""
        return False

    def has_children(self, id: int) -> bool:
        return bool(self.children(id))

    def node(self, id: int) -> Node:
        """Return an entity with its descendants."""
        return Node(
            self.name(id), self.components(id), tuple(map(self.node, self.children(id))), id
        )

    def place(self, id: int) -> tuple[int, int]:
        """Return an entity's parent, and its index there."""
        parent = self.parent(id)
        return parent, self.children(parent).index(id)

    def walk(self, id: int = TOP) -> Iterator[int]:
        """Yield the descendants, depth first."""
        pending = list(reversed(self.children(id)))
        while pending:
            yield (found := pending.pop())
            pending += reversed(self.children(found))

    def unfolded(self, branches: Container[int], id: int = TOP) -> list[int]:
        """Like `walk`, but only into these entities. No Python runs for the others."""
        children, found, start = self.children(id), list[int](), 0
        for end in compress(count(1), map(branches.__contains__, children)):
            found += children[start:end]
            found += self.unfolded(branches, children[end - 1])
            start = end
        return [*found, *children[start:]]

    def ancestors(self, id: int) -> Iterator[int]:
        while id != TOP and (id := self.parent(id)) != TOP:
            yield id

    def tops(self, ids: Iterable[int]) -> list[int]:
        """Return the entities that have no ancestor among `ids`, in tree order."""
        chosen = {id for id in ids if id != TOP and id in self}
        if len(chosen) < 2:
            return list(chosen)
        above = set(map(self.parent, chosen))
        above.update(*map(self.ancestors, above))
        return list(filter(chosen.__contains__, self.unfolded(above - chosen)))

    def labels(self) -> tuple[list[int], list[str]]:
        """Return all the entities, depth first, and the `label` of each."""
        return (ids := list(self.walk())), list(map(self.label, ids))

    def label(self, id: int) -> str:
        """Return a name that is never empty."""
        return (self.name(id) or f"Entity {id}") if id in self else f"Missing entity {id}"


class EntityTree(TreeView):
    """What edits change."""

    @cached_property
    def token(self) -> str:
        """A random string that changes whenever ids may be reused for other entities."""
        return new_token()

    @abstractmethod
    def rename(self, id: int, name: str) -> None: ...
    @abstractmethod
    def set_components(self, id: int, components: Components) -> None: ...
    @abstractmethod
    def insert(self, node: Node, parent: int, index: int) -> None:
        """Add a tree whose nodes all have unused ids."""

    @abstractmethod
    def remove(self, id: int) -> None: ...
    @abstractmethod
    def move(self, id: int, parent: int, index: int) -> None:
        """`index` counts the parent's other children."""
