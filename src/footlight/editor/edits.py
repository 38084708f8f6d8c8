"""The primitive edits that all commands are made of. Applying one returns its inverse.

During Play a script may destroy an entity at any time, so an edit of one that is gone does nothing.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from footlight.assets.prefab import Node
from footlight.assets.scene_source import SceneText
from footlight.editor.document import SceneDocument
from footlight.editor.poses import Poses
from footlight.editor.tree import Components, EntityTree


class Edit:
    """Never changed. It is no ABC and not frozen, since a command may make many thousands."""

    __slots__ = ()

    def apply(self, tree: EntityTree) -> "Edit":
        raise NotImplementedError


@dataclass(slots=True)
class Rename(Edit):
    id: int
    name: str

    def apply(self, tree: EntityTree) -> Edit:
        if self.id not in tree:
            return self
        inverse = Rename(self.id, tree.name(self.id))
        tree.rename(self.id, self.name)
        return inverse


@dataclass(slots=True)
class SetComponents(Edit):
    id: int
    components: Components

    def apply(self, tree: EntityTree) -> Edit:
        if self.id not in tree:
            return self
        inverse = SetComponents(self.id, tree.components(self.id))
        tree.set_components(self.id, self.components)
        return inverse


@dataclass(slots=True, eq=False)
class SetTransforms(Edit):
    """Like a `SetComponents` for each of many `plain_transforms`, and many times as quick."""

    components: Mapping[int, Components]
    """Only their transforms' poses differ."""
    poses: Poses
    old_poses: Poses

    def apply(self, tree: EntityTree) -> Edit:
        assert isinstance(tree, SceneDocument)
        old = dict(zip(self.components, map(tree.components, self.components), strict=True))
        tree.set_transforms(self.components, self.poses)
        return SetTransforms(old, self.old_poses, self.poses)


@dataclass(slots=True)
class Insert(Edit):
    node: Node
    parent: int
    index: int

    def apply(self, tree: EntityTree) -> Edit:
        assert self.node.id is not None
        if self.parent not in tree or self.node.id in tree:
            return self
        tree.insert(self.node, self.parent, self.index)
        return Remove(self.node.id)


@dataclass(slots=True)
class Remove(Edit):
    id: int

    def apply(self, tree: EntityTree) -> Edit:
        if self.id not in tree:
            return self
        inverse = Insert(tree.node(self.id), *tree.place(self.id))
        tree.remove(self.id)
        return inverse


@dataclass(slots=True)
class Move(Edit):
    id: int
    parent: int
    index: int

    def apply(self, tree: EntityTree) -> Edit:
        if self.id not in tree or self.parent not in tree or self.id in tree.ancestors(self.parent):
            return self
        inverse = Move(self.id, *tree.place(self.id))
        tree.move(self.id, self.parent, self.index)
        return inverse


@dataclass(slots=True)
class SetToken(Edit):
    """Accompanies edits that may reuse ids, so that the clipboard stops trusting them."""

    token: str

    def apply(self, tree: EntityTree) -> Edit:
        inverse, tree.token = SetToken(tree.token), self.token
        return inverse


@dataclass(slots=True)
class SetSource(Edit):
    """Bases the document on another version of its file."""

    source: SceneText
    digest: str | None
    """None if it is the same version."""

    def apply(self, tree: EntityTree) -> Edit:
        assert isinstance(tree, SceneDocument)
        inverse = SetSource(tree.source, None if self.digest is None else tree.digest)
        tree.source = self.source
        if self.digest is not None:
            tree.digest = self.digest
        return inverse


def written_components(edits: Iterable[Edit]) -> Iterator[Components]:
    """Yield the components of each entity that edits set or insert."""
    for edit in edits:
        if isinstance(edit, SetComponents):
            yield edit.components
        elif isinstance(edit, Insert):
            yield from (node.components for node in edit.node.walk())
