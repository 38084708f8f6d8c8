"""Edits of the project's files. Creating and deleting are moves out of and into the trash."""

import os
import time
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from footlight.assets.files import File
from footlight.core.atomic_files import case_variants, check_writable
from footlight.editor.edits import Edit
from footlight.editor.file_edits import FileEdit
from footlight.editor.files import missing_folders, remove_if_empty
from footlight.editor.journal import Moves, Rewrites
from footlight.editor.private_files import FOLDER, private_folder
from footlight.editor.session import Editor
from footlight.editor.tab import Tab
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
class MoveFiles(FileEdit):
    """Moves files and folders, and keeps the references to them; or raises, and changes nothing.

    Its inverse is planned anew, since files may be saved meanwhile. Those that were not get their
    very bytes back.
    """

    editor: Editor
    moves: Moves
    creates: bool = False
    """Whether the files are new, so that an undo takes them away only if unchanged and unused."""
    sums: Mapping[Path, int] = field(default_factory=dict)
    """Of an inverse: the checksum of each file, as the edit that it undoes left it."""
    restores: Mapping[Path, bytes] = field(default_factory=dict)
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
        folders = missing_folders(moves.values())
        with editor.changing_files(files, moves):
            self._follow(renaming, files, texts)
        remove_if_empty(self.folders)
        sums = {renaming.moved(path): sum for path, sum in outcome.sums.items()}
        sums |= {renaming.moved(path): zlib.crc32(new) for path, (_, new) in files.items()}
        sums |= _sums(moves.values()) if self.creates else {}
        return MoveFiles(
            editor,
            {new: old for old, new in moves.items()},
            creates=self.withdraws,
            sums=sums,
            restores={renaming.moved(path): old for path, (old, _) in files.items()},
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

    def _files(self, outcome: Outcome) -> Rewrites:
        unchanged = {path for path, sum in outcome.sums.items() if self.sums.get(path) == sum}
        files = {path: pair for path, pair in outcome.files.items() if path not in unchanged}
        restored = unchanged & self.restores.keys()
        return files | {path: (path.read_bytes(), self.restores[path]) for path in restored}

    def _check(self, moves: Moves, files: Iterable[Path]) -> None:
        for old, new in moves.items():
            if set(case_variants(new)) - {old}:
                raise CommandError(f"{new.name} exists already in {new.parent.name}")
        for path in files:
            check_writable(path)
            if (draft := self.editor.texts.files.get(path)) and draft.dirty:
                raise CommandError(f"Save {draft.name} first: its references must change")

    def _follow(self, renaming: Renaming, files: Rewrites, texts: Mapping[Tab, str]) -> None:
        editor = self.editor
        # A file that was deleted on purpose must not go on showing as it last was.
        editor.library.keep_good = False
        try:
            editor.editing.reload()
        finally:
            editor.library.keep_good = True
        for tab in editor.tabs:
            rewritten = files.get(tab.path) if tab.path else None
            if tab.path and (path := _kept(editor, tab.path, renaming)) != tab.path:
                tab.retarget(path)
            tab.follow("Update References", editor.project_history.turn, texts.get(tab), rewritten)
        editor.texts.retarget(lambda path: _kept(editor, path, renaming))


def _kept(editor: Editor, path: Path, renaming: Renaming) -> Path:
    """Return where an open file goes. One that is deleted stays open under its name."""
    moved = renaming.moved(path)
    return path if moved.is_relative_to(editor.root / FOLDER) else moved


def _sums(paths: Iterable[Path]) -> dict[Path, int]:
    files = (file for path in paths for file in files_at(path) if file.is_file())
    return {file: zlib.crc32(file.read_bytes()) for file in files}
