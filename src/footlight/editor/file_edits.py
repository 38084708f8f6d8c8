"""Edits that create, delete and rewrite one file. None of them loses another's work."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from footlight.core.atomic_files import case_variants, check_writable, write_atomically
from footlight.editor.edits import Edit
from footlight.editor.files import missing_folders, read_if_present, remove_if_empty
from footlight.editor.tree import CommandError, EntityTree


class FileEdit(Edit):
    """After a step that has one, the editor reloads."""


@dataclass(frozen=True)
class CreateFile(FileEdit):
    """Never replaces a file. Raises `CommandError` if one has the name, unless `kept`."""

    path: Path
    data: bytes
    kept: bool = False
    """Whether an undo left the file in place, as it had been edited."""

    def apply(self, tree: EntityTree) -> Edit:
        if not case_variants(self.path):
            folders = missing_folders([self.path])
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, self.data)
            return DeleteFile(self.path, self.data, folders)
        if not (self.kept or _holds(self.path, self.data)):
            raise CommandError(f"Another {self.path.name} exists now: move it out of the way")
        return DeleteFile(self.path, self.data, created=False)


@dataclass(frozen=True)
class DeleteFile(FileEdit):
    """Leaves a file that is read-only, or no longer holds exactly these bytes."""

    path: Path
    data: bytes
    folders: tuple[Path, ...] = ()
    """Those that were made for it, which go too if they are empty."""
    created: bool = True
    """False if the file was there already, and so stays."""

    def apply(self, tree: EntityTree) -> Edit:
        if self.created and _holds(self.path, self.data):
            with suppress(PermissionError):
                check_writable(self.path)
                self.path.unlink()
            remove_if_empty(self.folders)
        return CreateFile(self.path, self.data, kept=self.path.exists())


@dataclass(frozen=True)
class WriteFile(FileEdit):
    """Leaves a file that holds neither `old` nor `new`, and then raises `CommandError`."""

    path: Path
    old: bytes
    new: bytes
    optional: bool = False
    """Whether the step goes on without it instead."""

    def apply(self, tree: EntityTree) -> Edit:
        if read_if_present(self.path) in (self.old, self.new):
            write_atomically(self.path, self.new)
        elif not self.optional:
            raise CommandError(f"{self.path.name} has changed since: undo that change first")
        return replace(self, old=self.new, new=self.old)


def _holds(path: Path, data: bytes) -> bool:
    return not path.is_symlink() and read_if_present(path) == data
