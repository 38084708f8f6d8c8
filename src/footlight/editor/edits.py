"""The few changes that all commands are made of. Making one returns the one that takes it back.

During Play a script may destroy an entity at any time, so an edit of one that is gone does nothing.
"""

from abc import ABC, abstractmethod
from pathlib import Path

from footlight.assets.prefab import Node
from footlight.core.classes import dataclass
from footlight.core.saving import write_atomically
from footlight.editor.tree import Components, Tree


class Edit(ABC):
    @abstractmethod
    def apply(self, tree: Tree) -> "Edit": ...


@dataclass(frozen=True)
class Rename(Edit):
    id: int
    name: str

    def apply(self, tree: Tree) -> Edit:
        if self.id not in tree:
            return self
        inverse = Rename(self.id, tree.name(self.id))
        tree.rename(self.id, self.name)
        return inverse


@dataclass(frozen=True)
class Put(Edit):
    id: int
    components: Components

    def apply(self, tree: Tree) -> Edit:
        if self.id not in tree:
            return self
        inverse = Put(self.id, tree.components(self.id))
        tree.set_components(self.id, self.components)
        return inverse


@dataclass(frozen=True)
class Insert(Edit):
    node: Node
    parent: int
    index: int

    def apply(self, tree: Tree) -> Edit:
        assert self.node.id is not None
        if self.parent not in tree or self.node.id in tree:
            return self
        tree.insert(self.node, self.parent, self.index)
        return Remove(self.node.id)


@dataclass(frozen=True)
class Remove(Edit):
    id: int

    def apply(self, tree: Tree) -> Edit:
        if self.id not in tree:
            return self
        inverse = Insert(tree.node(self.id), *tree.place(self.id))
        tree.remove(self.id)
        return inverse


@dataclass(frozen=True)
class Move(Edit):
    id: int
    parent: int
    index: int

    def apply(self, tree: Tree) -> Edit:
        if self.id not in tree or self.parent not in tree or self.id in tree.ancestors(self.parent):
            return self
        inverse = Move(self.id, *tree.place(self.id))
        tree.move(self.id, self.parent, self.index)
        return inverse


@dataclass(frozen=True)
class CreateFile(Edit):
    """Never replaces a file."""

    path: Path
    data: bytes

    def apply(self, tree: Tree) -> Edit:
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, self.data)
        return DeleteFile(self.path, self.data)


@dataclass(frozen=True)
class DeleteFile(Edit):
    """Leaves a file that no longer holds exactly these bytes."""

    path: Path
    data: bytes

    def apply(self, tree: Tree) -> Edit:
        if self.path.is_file() and self.path.read_bytes() == self.data:
            self.path.unlink()
        return CreateFile(self.path, self.data)
