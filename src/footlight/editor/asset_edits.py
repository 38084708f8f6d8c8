"""Edits of the project's files. Creating and deleting are moves out of and into the trash."""

import errno
import os
import shutil
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from footlight.assets.files import File
from footlight.core.atomic_files import case_variants, check_writable, write_atomically
from footlight.editor.edits import Edit
from footlight.editor.private_files import FOLDER, private_folder
from footlight.editor.session import Editor
from footlight.editor.tab import Checkpoint, Tab
from footlight.editor.tree import CommandError, EntityTree
from footlight.engine.references import Outcome, Renaming, files_at

TRASH = "trash"


def trash_folder(root: Path) -> Path:
    """Return a folder in the project's trash that does not exist yet."""
    return (
        private_folder(root) / TRASH / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(3).hex()}"
    )


def tab_texts(editor: Editor, renaming: Renaming, outcome: Outcome) -> dict[Tab, str]:
    """Return the new text of each tab that a plan changes, and add its references to an outcome."""
    texts, root = {}, editor.library.files.roots[0]
    for tab in editor.tabs:
        name = tab.name or "New scene.scene.yaml"
        old, holder = tab.document.text(), File(name, root, root.path / name)
        if (new := renaming.rewritten(holder, old, outcome)) != old:
            texts[tab] = new
    return texts


@dataclass(frozen=True)
class MoveFiles(Edit):
    """Moves files and folders, and keeps the references to them; or raises, and changes nothing.

    Its inverse is planned anew, since files may be saved meanwhile. Those that were not get their
    very bytes back.
    """

    editor: Editor
    moves: Mapping[Path, Path]
    creates: bool = False
    """Whether the files are new, so that an undo takes them away only if unchanged and unused."""
    sums: Mapping[Path, int] = field(default_factory=dict)
    """Of an inverse: the checksum of each file, as the edit that it undoes left it."""
    restores: Mapping[Path, bytes] = field(default_factory=dict)
    tabs: Mapping[Tab, tuple[Checkpoint, Checkpoint]] = field(default_factory=dict)
    """Each tab as that edit left it, and as it was before."""
    folders: tuple[Path, ...] = ()
    """Those that it made on the way, which go again if they are empty."""
    withdraws: bool = False
    """Whether it is the inverse of one that `creates`."""

    def apply(self, tree: EntityTree) -> Edit:
        editor = self.editor
        moves = {old: new for old, new in self.moves.items() if os.path.lexists(old)}
        renaming = Renaming(editor.editing, moves)
        outcome = renaming.on_disk()
        if self.withdraws and self._in_use(moves, outcome):
            return MoveFiles(editor, {})
        texts = tab_texts(editor, renaming, Outcome())
        files = self._files(outcome)
        self._check(moves, files)
        folders = _carry_out(moves, files)
        for folder in self.folders:
            with suppress(OSError):
                folder.rmdir()
        editor.editing.reload()
        tabs = {tab: self._follow(tab, renaming, files, texts.get(tab)) for tab in editor.tabs}
        editor.texts.retarget(lambda path: _kept(editor, path, renaming))
        editor.reload()
        editor.autosave()
        sums = {renaming.moved(path): sum for path, sum in outcome.sums.items()}
        sums |= {renaming.moved(path): zlib.crc32(new) for path, (_, new) in files.items()}
        sums |= _sums(moves.values()) if self.creates else {}
        return MoveFiles(
            editor,
            {new: old for old, new in moves.items()},
            creates=self.withdraws,
            sums=sums,
            restores={renaming.moved(path): old for path, (old, _) in files.items()},
            tabs=tabs,
            folders=folders,
            withdraws=self.creates,
        )

    def _in_use(self, moves: Iterable[Path], outcome: Outcome) -> bool:
        sums, editor = _sums(moves), self.editor
        unsaved = [tab.path for tab in editor.tabs if tab.dirty]
        unsaved += (file.path for file in editor.texts.unsaved())
        users = {reference.holder.path for reference in outcome.broken}
        return any(
            self.sums.get(path) != sum or path in unsaved for path, sum in sums.items()
        ) or any(self.sums.get(path) != outcome.sums[path] for path in users)

    def _files(self, outcome: Outcome) -> dict[Path, tuple[bytes, bytes]]:
        unchanged = {path for path, sum in outcome.sums.items() if self.sums.get(path) == sum}
        files = {path: pair for path, pair in outcome.files.items() if path not in unchanged}
        restored = unchanged & self.restores.keys()
        return files | {path: (path.read_bytes(), self.restores[path]) for path in restored}

    def _check(self, moves: Mapping[Path, Path], files: Iterable[Path]) -> None:
        for old, new in moves.items():
            if set(case_variants(new)) - {old}:
                raise CommandError(f"{new.name} exists already in {new.parent.name}")
        for path in files:
            check_writable(path)
            if (draft := self.editor.texts.files.get(path)) and draft.dirty:
                raise CommandError(f"Save {draft.name} first: its references must change")

    def _follow(
        self,
        tab: Tab,
        renaming: Renaming,
        files: Mapping[Path, tuple[bytes, bytes]],
        text: str | None,
    ) -> tuple[Checkpoint, Checkpoint]:
        before, rewritten = tab.checkpoint(), tab.path and files.get(tab.path)
        if tab.path is not None and (path := _kept(self.editor, tab.path, renaming)) != tab.path:
            tab.retarget(path)
        left, earlier = self.tabs.get(tab, (None, None))
        if not (earlier and left == before and tab.return_to(earlier)):
            tab.follow(
                "Update References", self.editor.project_history.number, text, rewritten or None
            )
        return tab.checkpoint(), before


def _kept(editor: Editor, path: Path, renaming: Renaming) -> Path:
    """Return where an open file goes. One that is deleted stays open under its name."""
    moved = renaming.moved(path)
    return path if moved.is_relative_to(editor.root / FOLDER) else moved


def _sums(paths: Iterable[Path]) -> dict[Path, int]:
    files = (file for path in paths for file in files_at(path) if file.is_file())
    return {file: zlib.crc32(file.read_bytes()) for file in files}


def _carry_out(
    moves: Mapping[Path, Path], files: Mapping[Path, tuple[bytes, bytes]]
) -> tuple[Path, ...]:
    """Return the folders that had to be made, the deepest first."""
    made: list[Path] = []
    with ExitStack() as rollback:
        for path, (old, new) in files.items():
            write_atomically(path, new)
            rollback.callback(write_atomically, path, old)
        for source, target in moves.items():
            for folder in reversed([each for each in target.parents if not each.exists()]):
                folder.mkdir()
                made.insert(0, folder)
                rollback.callback(folder.rmdir)
            _rename(source, target)
            rollback.callback(_rename, target, source)
        rollback.pop_all()
    return tuple(made)


def _rename(source: Path, target: Path) -> None:
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)


@dataclass(frozen=True)
class WriteFile(Edit):
    """Leaves a file that no longer holds `expected`, so that no undo replaces another's work."""

    editor: Editor
    path: Path
    expected: bytes
    data: bytes

    def apply(self, tree: EntityTree) -> Edit:
        if self.path.is_file() and self.path.read_bytes() == self.expected:
            write_atomically(self.path, self.data)
            self.editor.editing.reload()
            self.editor.texts.reload()
            if self.editor.game is not None:
                self.editor.game.reload()
        return WriteFile(self.editor, self.path, self.data, self.expected)
