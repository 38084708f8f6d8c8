"""One open project: its tabs, their files, and recovery. It needs no window."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from footlight.assets.project import project_root
from footlight.core.diagnostics import ContentError
from footlight.editor.autosave import Autosaver
from footlight.editor.document import SceneDocument
from footlight.editor.edits import Edit, SetSource
from footlight.editor.file_edits import FileEdit, WriteFile
from footlight.editor.history import History, Turn, UndoStep
from footlight.editor.journal import Moves, Rewrites, roll_back_interrupted, transaction
from footlight.editor.part_keys import Rekeying, overridden_ids
from footlight.editor.recovery import RecoveryFile, leftovers
from footlight.editor.scene_editor import SceneEditor
from footlight.editor.tab import EMPTY, Tab, scene_path
from footlight.editor.tree import CommandError
from footlight.editor.watchdog import StallHandler


class Editor(SceneEditor):
    """Opens a project folder or a scene file. Commands are in `commands`, `sections`, `scripts`.

    `document`, `history`, `selection`, `path` and the like are those of the current `tab`.
    """

    def __init__(
        self,
        target: Path,
        assets: Iterable[Path] = (),
        *,
        recurse: bool = True,
        on_stall: StallHandler | None = None,
    ) -> None:
        interrupted = roll_back_interrupted(root := project_root(target))
        super().__init__(root, assets, recurse, on_stall)
        if interrupted:
            self.notice = "A change to several files was interrupted, and has been taken back"
        self.project_history = History(SceneDocument(EMPTY, ""))
        """The changes to files, which belong to no tab and outlast them all."""
        self.tabs: list[Tab] = []
        """Never empty. Reorder it in place."""
        self.autosaver = Autosaver(self.root, self.tabs, self.texts)
        try:
            if target.is_dir():
                found = self.library.find(self.editing.settings.scene)
                target = found.path if found else self.root / self.editing.settings.scene
            self.tabs.append(self.read_tab(target))
            self._show(self.tabs[0])
        except BaseException:
            self._release()
            raise
        self.leftovers = leftovers(self.root)

    def new(self, text: str = EMPTY) -> Tab:
        """Begin a scene that has no file yet, in a new tab."""
        return self._add(Tab(self.root, None, text))

    def open(self, path: Path) -> Tab:
        """Switch to a file's tab, opening one if need be. The file need not exist yet."""
        if (tab := self.find_tab(path := scene_path(self.root, path))) is None:
            return self._add(self.read_tab(path))
        self.switch(tab)
        return tab

    def read_tab(self, path: Path) -> Tab:
        """Return a tab for a file, without adding it."""
        return Tab(
            self.root, path, reserved=overridden_ids(self.library, self.tabs, self.root / path)
        )

    def find_tab(self, path: Path) -> Tab | None:
        return next((tab for tab in self.tabs if tab.holds(self.root / path)), None)

    def switch(self, tab: Tab) -> None:
        """Make a tab the current one, stopping the game."""
        if tab is not self.tab:
            self.stop()
            self.tab.history.end_merge()
            self._mirror.close()
            self._show(tab)

    def close_tab(self, tab: Tab | None = None) -> None:
        """Close a tab, discarding its unsaved work. An empty scene takes the last one's place."""
        tab = tab or self.tab
        if self.tabs == [tab]:
            self.new()
        if tab is self.tab:
            index = self.tabs.index(tab)
            self.switch(self.tabs[index + 1 if tab is not self.tabs[-1] else index - 1])
        self.tabs.remove(tab)
        self.autosave()

    def do(
        self,
        name: str,
        edits: Iterable[Edit],
        select: Sequence[int] | None = None,
        merge: Hashable = None,
    ) -> None:
        history, edits = self.history, list(edits)
        revision = history.revision
        super().do(name, edits, select, merge)
        if self.game is None and history.revision != revision:
            self.project_history.end_merge()
            if undone := self.project_history.undone:
                self._discard_redo(undone[-1].number)
            if any(isinstance(edit, FileEdit) for edit in edits):
                self._follow_files(history.done[-1], history.turn)

    def do_in_project(self, name: str, edits: Iterable[Edit], merge: Hashable = None) -> None:
        """Apply edits of files as one undo step. Reload after it."""
        self.tab.history.end_merge()
        self.project_history.record(UndoStep(name, list(edits), (), ()), merge)
        self._discard_redo(0)

    @property
    def to_undo(self) -> History:
        """The history with the latest step: the tab's, or the project's."""
        own, project = self.history, self.project_history
        if self.game or not project.done:
            return own
        return own if own.done and own.done[-1].number > project.done[-1].number else project

    @property
    def to_redo(self) -> History:
        """The history whose step was undone last."""
        own, project = self.history, self.project_history
        if self.game or not project.undone:
            return own
        return own if own.undone and own.undone[-1].number < project.undone[-1].number else project

    def undo(self) -> None:
        if step := (history := self.to_undo).undo():
            self._after_turn(history, step)

    def redo(self) -> None:
        if step := (history := self.to_redo).redo():
            self._after_turn(history, step)

    @contextmanager
    def changing_files(self, rewrites: Rewrites, moves: Moves) -> Iterator[None]:
        """Change all of these files or none, also if killed. Have the tabs follow in the block."""
        self._try_autosave()
        with transaction(self.root, rewrites, moves, self.autosaver.paths):
            yield
            self._try_autosave()

    def save(
        self, path: Path | None = None, *, overwrite: bool = False, tab: Tab | None = None
    ) -> None:
        """Write a tab's file, or raise `ChangedOnDisk` if that would replace another's work."""
        tab = tab or self.tab
        other = path and self.find_tab(scene_path(self.root, path))
        if other and other is not tab:
            raise CommandError(f"{other.name} is open in another tab: close that first")
        self._try_autosave()  # So that no kill leaves a recovery file older than the saved one.
        target = tab.saving_to(path, overwrite)
        rekeying = Rekeying(self.library, self.tabs, tab) if target == tab.path else None
        if rekeying and (rewrites := rekeying.rewrites()):
            with self.changing_files(rewrites, {}):
                rekeying.update_tabs(rewrites)
        else:
            tab.write(target)
        for each in self.tabs:  # It may use a prefab or script that any tab's step has made.
            each.history.keep_files()
        self.notice = f"Saved {tab.name}"
        self.autosave()
        self._reload_library()

    def reload(self) -> None:
        """Reload changed files. A tab's file is reloaded only if it has nothing unsaved."""
        self._reload_library()
        self._reload_others()
        for tab in self.tabs:
            tab.compare_with_disk()
            if tab.changed_on_disk and not tab.dirty and not (self.game and tab is self.tab):
                try:
                    self.revert(tab)
                except ContentError as error:
                    self.notice = str(error).partition("\n")[0]

    def reload_assets(self) -> None:
        """Like `reload`, and quicker, for files that are no scenes, scripts or settings."""
        self.editing.reload()
        self._reload_others()

    def revert(self, tab: Tab | None = None) -> None:
        """Reload a tab from disk, as a step that can be undone."""
        if (tab := tab or self.tab) is self.tab:
            self.stop()
        tab.revert()
        self.notice = f"{tab.name} changed on disk and was reloaded"
        self._refresh()
        self.autosave()

    def keep_mine(self) -> None:
        """Let the next save replace what is on disk now."""
        self.tab.keep_mine()

    def restore(self, recovery: RecoveryFile) -> None:
        """Open the scene that a crash interrupted, with the unsaved work as one step.

        If its file has changed since, `changed_on_disk` is set and saving asks first.
        """
        tab = self.find_tab(Path(recovery.scene)) if recovery.scene else None
        if (recovery.text and tab and tab.dirty) or recovery.drafts.keys() & self.texts.drafts():
            raise CommandError("Save first: recovering would replace your unsaved work")
        if recovery.text:
            self.stop()
            try:
                self.open(Path(recovery.scene)) if recovery.scene else self.new()
            except (CommandError, ContentError):
                self.new()
            self.tab.replace("Recover", recovery.text, recovery.digest)
            self._refresh()
        self.texts.restore(recovery.drafts)
        self.autosaver.holds_recovered = True
        self.autosave()
        self.discard(recovery)

    def discard(self, recovery: RecoveryFile) -> None:
        recovery.file.unlink(missing_ok=True)
        self.leftovers.remove(recovery)

    def autosave(self) -> None:
        """Bring the recovery files up to date now."""
        self.autosaver.write()

    def tick(self) -> None:
        """Call often: it also autosaves."""
        super().tick()
        self.autosaver.tick()

    def play(self, *, audible: bool = False) -> None:
        if self.game is None:
            self.autosave()
        super().play(audible=audible)

    def close(self, *, keep_unsaved: bool = False) -> None:
        """Close, discarding unsaved work. Recovered work is offered again until saved."""
        try:
            if keep_unsaved or self.autosaver.holds_recovered:
                self.autosave()
            else:
                self.autosaver.clear()
        finally:
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        """After an exception, unsaved work stays in the recovery files."""
        self.close(keep_unsaved=kind is not None)

    def _reload_others(self) -> None:
        self.texts.reload()
        if self.game is not None:
            self.game.reload()

    def _try_autosave(self) -> None:
        with suppress(OSError):
            self.autosave()

    def _discard_redo(self, first: int) -> None:
        """A step that was made after one of the project's may name the files as that left them."""
        for history in self.project_history, *(tab.history for tab in self.tabs):
            history.undone[:] = [step for step in history.undone if step.number < first]

    def _after_turn(self, history: History, step: UndoStep) -> None:
        if any(isinstance(edit, FileEdit) for edit in step.edits):
            self._follow_files(step, history.turn)
        if any(isinstance(edit, SetSource) for edit in step.edits):
            self.tab.compare_with_disk()
        own = step.before if history.turn.undoing else step.after
        self.select(self.selection if history is self.project_history else own)
        self.notice = f"{'Undid' if history.turn.undoing else 'Redid'} {step.name}"

    def _follow_files(self, step: UndoStep, turn: Turn) -> None:
        for inverse in step.edits:
            if (
                isinstance(inverse, WriteFile)
                and (tab := self.find_tab(inverse.path))
                and not tab.dirty
            ):
                tab.follow(step.name, turn, None, (inverse.new, inverse.old))
        self.reload()

    def _release(self) -> None:
        self.autosaver.release()
        super()._release()

    def _add(self, tab: Tab) -> Tab:
        self.tabs.append(tab)
        self.switch(tab)
        return tab
