"""The current tab at work: its world, selection, undoable edits and Play."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from footlight.api.gizmos import Gizmos
from footlight.assets.project import PROJECT_FILE
from footlight.core.diagnostics import NOWHERE, Diagnostic, Diagnostics
from footlight.core.garbage import collection_paused
from footlight.editor import gizmos
from footlight.editor.document import SceneDocument
from footlight.editor.edits import Edit, SetComponents
from footlight.editor.files import read_if_present
from footlight.editor.history import History, UndoStep
from footlight.editor.live import LiveTree
from footlight.editor.lowering import Lowering
from footlight.editor.mirror import Mirror
from footlight.editor.nesting import check_edits
from footlight.editor.override_data import Differ
from footlight.editor.playing import Game, Output
from footlight.editor.tab import Tab
from footlight.editor.texts import TextFiles
from footlight.editor.tree import TOP, CommandError, TreeView
from footlight.editor.watchdog import StallHandler, Watchdog
from footlight.engine.engine import Engine
from footlight.scene.property import Property
from footlight.scene.runtime import STEP_SECONDS
from footlight.scripting.catalog import Catalog
from footlight.scripting.faults import explain


class SceneEditor:
    """The part of `Editor` that knows only the current tab."""

    tab: Tab
    """Change it with `Editor.switch`."""

    def __init__(
        self, root: Path, assets: Iterable[Path], recurse: bool, on_stall: StallHandler | None
    ) -> None:
        self.root, self._assets, self._recurse = root, list(assets), recurse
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
        self._faults: tuple[list[Diagnostic], list[Diagnostic]] = [], []
        self._collected: Hashable = None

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

    @collection_paused()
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

    def play(self, *, audible: bool = False) -> None:
        """Start the game, or go on with it after a pause."""
        if self.game is not None:
            self.game.paused = False
            return
        self.tab.history.end_merge()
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

    def tick(self) -> None:
        """Call often: it retracts unused assets' diagnostics, and does what had to wait."""
        self._end_stalled_game()
        self._apply_settings()
        if self._collected != (edited := (self.tab, self.tab.history.revision)):
            self._collected = edited
            if len(self.editing.report):
                self.editing.reload()
                self.select(self.selection)

    def _release(self) -> None:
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

    def _refresh(self) -> None:
        self._mirror.refresh()
        self.select(self.selection)
        self._read_scripts()

    def _read_scripts(self) -> None:
        self._mirror.read_scripts()
        self.property_types()

    def _reload_library(self) -> None:
        self._settings_changed = self._settings_bytes != read_if_present(self.root / PROJECT_FILE)
        self._apply_settings()
        self.editing.reload()
        self._refresh()
