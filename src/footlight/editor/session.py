"""One open project: its tabs, their files, and recovery. It needs no window."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from footlight.assets.project import project_root
from footlight.core.diagnostics import ContentError
from footlight.editor.autosave import Autosaver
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
        super().__init__(project_root(target), assets, recurse, on_stall)
        self.tabs: list[Tab] = []
        """Never empty. Reorder it in place."""
        self.autosaver = Autosaver(self.root, self.tabs, self.texts)
        try:
            if target.is_dir():
                found = self.library.find(self.editing.settings.scene)
                target = found.path if found else self.root / self.editing.settings.scene
            self.tabs.append(Tab(self.root, target))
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
            return self._add(Tab(self.root, path))
        self.switch(tab)
        return tab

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

    def save(
        self, path: Path | None = None, *, overwrite: bool = False, tab: Tab | None = None
    ) -> None:
        """Write a tab's file, or raise `ChangedOnDisk` if that would replace another's work."""
        tab = tab or self.tab
        other = path and self.find_tab(scene_path(self.root, path))
        if other and other is not tab:
            raise CommandError(f"{other.name} is open in another tab: close that first")
        with suppress(OSError):  # So that no kill leaves a recovery file older than the saved one.
            self.autosave()
        tab.save(path, overwrite=overwrite)
        for each in self.tabs:  # It may use a prefab or script that any tab's step has made.
            each.history.keep_files()
        self.notice = f"Saved {tab.name}"
        self.autosave()
        self._reload_assets()

    def reload(self) -> None:
        """Reload changed files. A tab's file is reloaded only if it has nothing unsaved."""
        self._reload_assets()
        self.texts.reload()
        if self.game is not None:
            self.game.reload()
        for tab in self.tabs:
            tab.compare_with_disk()
            if tab.changed_on_disk and not tab.dirty and not (self.game and tab is self.tab):
                try:
                    self.revert(tab)
                except ContentError as error:
                    self.notice = str(error).partition("\n")[0]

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

    def _release(self) -> None:
        self.autosaver.release()
        super()._release()

    def _add(self, tab: Tab) -> Tab:
        self.tabs.append(tab)
        self.switch(tab)
        return tab
