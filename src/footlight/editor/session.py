"""One open project: its tabs, game and text files. It needs no window."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from footlight.api.gizmos import Gizmos
from footlight.assets.project import PROJECT_FILE, project_root
from footlight.core.diagnostics import NOWHERE, ContentError, Diagnostic, Diagnostics
from footlight.editor import gizmos
from footlight.editor.autosave import Autosaver
from footlight.editor.document import SceneDocument
from footlight.editor.edits import (
    CreateFile,
    DeleteFile,
    Edit,
    ReplaceFile,
    SetComponents,
    SetSource,
)
from footlight.editor.history import History, UndoStep
from footlight.editor.live import LiveTree
from footlight.editor.lowering import Lowering
from footlight.editor.mirror import Mirror
from footlight.editor.nesting import check_edits
from footlight.editor.override_data import Differ
from footlight.editor.playing import Game, Output
from footlight.editor.recovery import RecoveryFile, leftovers
from footlight.editor.tab import EMPTY, Tab, read_if_present, scene_path
from footlight.editor.texts import TextFiles
from footlight.editor.tree import TOP, CommandError, TreeView
from footlight.editor.watchdog import StallHandler, Watchdog
from footlight.engine.engine import Engine
from footlight.scene.property import Property
from footlight.scene.runtime import STEP_SECONDS
from footlight.scripting.catalog import Catalog
from footlight.scripting.faults import explain


class Editor:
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
        self.root, self._assets, self._recurse = project_root(target), list(assets), recurse
        self._watchdog = Watchdog(on_stall)
        try:
            self._start_engine()
        except BaseException:
            self._watchdog.close()
            raise
        self.output, self.texts = Output(), TextFiles(self.editing)
        self.game: Game | None = None
        self.game_report = Diagnostics()
        """The faults of the game that runs, or of the last one."""
        self.notice = ""
        """What was last done, for the status bar."""
        self.drag_step = 0
        """Counts a `TransformDrag`'s changes, which only `live` has so far. It is 0 otherwise."""
        self.tabs: list[Tab] = []
        """Never empty. Reorder it in place."""
        self.project_history = History(SceneDocument(EMPTY, ""))
        """The changes to files, which belong to no tab and outlast them all."""
        self.autosaver = Autosaver(self.root, self.tabs, self.texts)
        self._faults: tuple[list[Diagnostic], list[Diagnostic]] = [], []
        self._collected: Hashable = None
        try:
            if target.is_dir():
                found = self.library.find(self.editing.settings.scene)
                target = found.path if found else self.root / self.editing.settings.scene
            self.tab = Tab(self.root, target)
            """The current one. Change it with `switch`."""
            self.tabs.append(self.tab)
            self._mirror = Mirror(self.editing, self.catalog, self.tab)
            self._refresh()
        except BaseException:
            self._release()
            raise
        self.leftovers = leftovers(self.root)

    @property
    def document(self) -> SceneDocument:
        return self.tab.document

    @property
    def path(self) -> Path | None:
        return self.tab.path

    @property
    def changed_on_disk(self) -> bool:
        return self.tab.changed_on_disk

    @property
    def selection(self) -> tuple[int, ...]:
        """The transform gizmo is on the last one. A game has its own."""
        return (self.game or self.tab).selection

    @property
    def tree(self) -> TreeView:
        """What commands work on: the document with its prefabs' parts, or during Play the game."""
        return self._mirror.expanded if self.game is None else self.game.history.tree

    @property
    def differ(self) -> Differ:
        return Differ(self.live.world, self.catalog)

    @property
    def history(self) -> History:
        return self.tab.history if self.game is None else self.game.history

    @property
    def engine(self) -> Engine:
        return self.editing if self.game is None else self.game.engine

    @property
    def live(self) -> LiveTree:
        """The world that is drawn."""
        return self._mirror.tree if self.game is None else self.game.tree

    @property
    def running(self) -> bool:
        """Whether a game is playing and not paused."""
        return self.game is not None and not self.game.paused

    @property
    def shows_document(self) -> bool:
        """False once the game has switched to another scene."""
        return self.game is None or not self.game.switched

    @property
    def version(self) -> Hashable:
        """Differs whenever what the panels show may differ."""
        frame = self.game and self.game.engine.runtime.frame
        assets = self.library, self.library.version
        return self.history, self.history.revision, assets, frame, self.drag_step

    @property
    def name(self) -> str:
        """The scene file's path within the project; empty until a new scene is saved."""
        return self.tab.name

    @property
    def dirty(self) -> bool:
        return self.tab.dirty

    @property
    def diagnostics(self) -> list[Diagnostic]:
        if self._mirror.scripts_changed:
            self._read_scripts()
        # Comparing is much quicker than hashing, and this is asked in every frame.
        if (both := [*self.editing.report, *self.game_report]) != self._faults[0]:
            self._faults = both, list(dict.fromkeys(both))
        return self._faults[1]

    def property_types(self) -> dict[str, type[Property]]:
        """Return the project's classes by id."""
        table = self.live.world.properties
        if self.game is None:
            try:
                table.register(self.catalog.property_types(), self.editing.report)
            except ValueError as clash:
                self.report_hook(clash)
        return table.types

    def report_hook(self, error: Exception) -> None:
        """Show, once, what a class of the project raised while the editor used it."""
        if (fault := explain(error, self.library, NOWHERE)) not in list(self.game_report):
            self.game_report.add(fault)

    def gizmos(self, id: int) -> Gizmos:
        """Return the lines that an entity's components draw."""
        try:
            return self.engine.draw_gizmos(self.engine.scene.wrap(self.live.row(id)))
        except Exception as error:
            self.report_hook(error)
            return Gizmos()

    def preview(self, seconds: float) -> bool:
        """Advance the effects that run while editing, and tell whether there are any."""
        systems = self.editing.scene.world.systems.values()
        return any([s.update_preview(seconds) for s in systems])  # noqa: C419

    def select(self, ids: Iterable[int]) -> None:
        tree, owner = self.tree, self.game or self.tab
        owner.selection = tuple(id for id in dict.fromkeys(ids) if id != TOP and id in tree)

    def do(
        self,
        name: str,
        edits: Iterable[Edit],
        select: Sequence[int] | None = None,
        merge: Hashable = None,
    ) -> None:
        """Apply edits as one undo step; parts get overrides. See `History.record` for `merge`."""
        tree = self.tree
        real = [
            e
            for e in edits
            if not (isinstance(e, SetComponents) and e.components == tree.components(e.id))
        ]
        after = self.selection if select is None else select
        if self.game is None:
            check_edits(self.library, self.path, self._mirror.expanded, real)
            lowered = Lowering(self._mirror.expanded, self.differ, real)
            real, after = lowered.edits, [lowered.new_ids.get(id, id) for id in after]
            for old, new in lowered.new_ids.items():
                self.tab.part_ids.renumber(old, new)
        if real:
            step = UndoStep(name, real, self.selection, after)
            self.history.record(step, None if merge is None else (merge, self.selection))
            self.select(step.after)
            if self.game is None:
                self.project_history.end_merge()
                self.project_history.undone.clear()

    def do_in_project(self, name: str, edits: Iterable[Edit], merge: Hashable = None) -> None:
        """Apply edits of files as one undo step."""
        self.tab.history.end_merge()
        self.project_history.record(UndoStep(name, list(edits), (), ()), merge)
        self.tab.history.undone.clear()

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
        if step := self.to_undo.undo():
            self._after_history(step, step.before, "Undid")

    def redo(self) -> None:
        if step := self.to_redo.redo():
            self._after_history(step, step.after, "Redid")

    def _after_history(self, step: UndoStep, selection: Sequence[int], verb: str) -> None:
        self.notice = f"{verb} {step.name}"
        if any(isinstance(edit, CreateFile | DeleteFile | ReplaceFile) for edit in step.edits):
            self.editing.reload()
            self._refresh()
        if any(isinstance(edit, SetSource) for edit in step.edits):
            self.tab.compare_with_disk()
        of_files = step in (*self.project_history.done[-1:], *self.project_history.undone[-1:])
        self.select(self.selection if of_files else selection)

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
        self.editing.reload()
        self._refresh()

    def reload(self) -> None:
        """Reload changed files. A tab's file is reloaded only if it has nothing unsaved."""
        self._settings_changed = self._settings_bytes != read_if_present(self.root / PROJECT_FILE)
        self._apply_settings()
        self.editing.reload()
        self.texts.reload()
        self._refresh()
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
        """Call often: it retracts unused assets' diagnostics, and autosaves."""
        self._end_stalled_game()
        self._apply_settings()
        if self._collected != (edited := (self.tab, self.tab.history.revision)):
            self._collected = edited
            if len(self.editing.report):
                self.editing.reload()
                self.select(self.selection)
        self.autosaver.tick()

    def play(self, *, audible: bool = False) -> None:
        """Start the game, or go on with it after a pause."""
        if self.game is not None:
            self.game.paused = False
            return
        self.tab.history.end_merge()
        self.autosave()
        self._apply_settings()
        self._watchdog.forget()
        self.output.lines.clear()
        try:
            self.game = Game(self.document.reread(self.name), self.editing, self.output, audible)
        except SystemExit:
            raise CommandError("A script ended the game as it began") from None
        self.game_report = self.game.engine.report
        self.select(self.tab.selection)
        self._end_stalled_game()

    def pause(self) -> None:
        if self.game is not None:
            self.game.paused = True

    def step(self, *, audible: bool = False) -> None:
        """Run one frame and pause, starting the game if need be."""
        self.play(audible=audible)
        self.advance(STEP_SECONDS)
        self.pause()

    def advance(self, seconds: float) -> None:
        """Run a frame of the game, unless there is none or it is paused."""
        if self.game is not None and not self.game.paused:
            self.game.advance(seconds)
            self.select(self.selection)
            if self.game.engine.runtime.quit:
                self.stop()
            self._end_stalled_game()

    def stop(self) -> None:
        if (game := self.game) is not None:
            self.game, self.game_report = None, Diagnostics()
            before_close, known = list(game.engine.report), set(self.editing.report)
            game.close()
            for fault in dict.fromkeys([*before_close, *game.engine.report]):
                if fault not in known:
                    self.game_report.add(fault)
            self.select(self.selection)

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
        self.stop()
        self.editing.close()
        self.output.close()
        self._watchdog.close()

    def _start_engine(self) -> None:
        self._settings_bytes = read_if_present(self.root / PROJECT_FILE)
        self._settings_changed = False
        self.editing = Engine(
            root=self.root,
            assets=self._assets,
            recurse=self._recurse,
            scripts=False,
            modules=True,
            on_diagnostic=None,
        )
        """Draws the document. It knows the project's components, but runs no script or system."""
        gizmos.setup(self.editing)
        self.library = self.editing.library
        self.catalog = Catalog(self.library, self.editing.settings)

    def _apply_settings(self) -> None:
        """An engine reads `footlight.toml` once, so another takes its place when no game runs."""
        if self._settings_changed and self.game is None:
            former = self.editing
            self._start_engine()
            self._mirror.close()
            self.editing.context, self.texts.engine = former.context, self.editing
            former.close()
            self._show(self.tab)

    def _end_stalled_game(self) -> None:
        if (faults := self._watchdog.collect()) and self.game is not None:
            for fault in set(faults).difference(self.game_report):
                self.game_report.add(fault)
            self.stop()

    def _show(self, tab: Tab) -> None:
        self.tab, self._mirror = tab, Mirror(self.editing, self.catalog, tab)
        self.select(tab.selection)
        self._refresh()

    def _add(self, tab: Tab) -> Tab:
        self.tabs.append(tab)
        self.switch(tab)
        return tab

    def _refresh(self) -> None:
        self._mirror.refresh()
        self.select(self.selection)
        self._read_scripts()

    def _read_scripts(self) -> None:
        self._mirror.read_scripts()
        self.property_types()
