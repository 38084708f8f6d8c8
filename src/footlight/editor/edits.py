"""The primitive edits that all commands are made of. Applying one returns its inverse.

During Play a script may destroy an entity at any time, so an edit of one that is gone does nothing.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from footlight.assets.prefab import Node
from footlight.assets.scene_source import SceneText
from footlight.core.atomic_files import case_variants, check_writable, write_atomically
from footlight.editor.document import SceneDocument
from footlight.editor.poses import Poses
from footlight.editor.tree import CommandError, Components, EntityTree


class Edit(ABC):
    @abstractmethod
    def apply(self, tree: EntityTree) -> "Edit": ...


@dataclass(frozen=True)
class Rename(Edit):
    id: int
    name: str

    def apply(self, tree: EntityTree) -> Edit:
        if self.id not in tree:
            return self
        inverse = Rename(self.id, tree.name(self.id))
        tree.rename(self.id, self.name)
        return inverse


@dataclass(frozen=True)
class SetComponents(Edit):
    id: int
    components: Components

    def apply(self, tree: EntityTree) -> Edit:
        if self.id not in tree:
            return self
        inverse = SetComponents(self.id, tree.components(self.id))
        tree.set_components(self.id, self.components)
        return inverse


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Remove(Edit):
    id: int

    def apply(self, tree: EntityTree) -> Edit:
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

    def apply(self, tree: EntityTree) -> Edit:
        if self.id not in tree or self.parent not in tree or self.id in tree.ancestors(self.parent):
            return self
        inverse = Move(self.id, *tree.place(self.id))
        tree.move(self.id, self.parent, self.index)
        return inverse


@dataclass(frozen=True)
class SetToken(Edit):
    """Accompanies edits that may reuse ids, so that the clipboard stops trusting them."""

    token: str

    def apply(self, tree: EntityTree) -> Edit:
        inverse, tree.token = SetToken(tree.token), self.token
        return inverse


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class CreateFile(Edit):
    """Never replaces a file. Raises `CommandError` if one has the name, unless `kept`."""

    path: Path
    data: bytes
    kept: bool = False
    """Whether an undo left the file in place, as it had been edited."""

    def apply(self, tree: EntityTree) -> Edit:
        if not case_variants(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, self.data)
            return DeleteFile(self.path, self.data)
        if not (self.kept or _holds(self.path, self.data)):
            raise CommandError(f"Another {self.path.name} exists now: move it out of the way")
        return DeleteFile(self.path, self.data, created=False)


@dataclass(frozen=True)
class DeleteFile(Edit):
    """Leaves a file that is read-only, or no longer holds exactly these bytes."""

    path: Path
    data: bytes
    created: bool = True
    """False if the file was there already, and so stays."""

    def apply(self, tree: EntityTree) -> Edit:
        if self.created and _holds(self.path, self.data):
            with suppress(PermissionError):
                check_writable(self.path)
                self.path.unlink()
        return CreateFile(self.path, self.data, kept=self.path.exists())


@dataclass(frozen=True)
class ReplaceFile(Edit):
    """Raises `CommandError` if the file holds neither `old` nor `new`, so no one's work is lost."""

    path: Path
    old: bytes
    new: bytes

    def apply(self, tree: EntityTree) -> Edit:
        if not self.path.is_file() or self.path.read_bytes() not in (self.old, self.new):
            raise CommandError(f"{self.path.name} has changed since: undo that change first")
        write_atomically(self.path, self.new)
        return ReplaceFile(self.path, self.new, self.old)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == data
