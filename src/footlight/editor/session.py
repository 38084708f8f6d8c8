"""One open project: its scene, selection, history, game and files. It needs no window."""

import time
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Self

from footlight.api.gizmos import Gizmos
from footlight.api.scene import Scene
from footlight.assets.library import decode_text
from footlight.assets.prefab import Prefab
from footlight.assets.project import project_root
from footlight.assets.scene_file import MAX_ID, SceneReader
from footlight.assets.scene_source import spelled_like
from footlight.core.atomic_files import write_atomically
from footlight.core.diagnostics import NOWHERE, ContentError, Diagnostic, Diagnostics
from footlight.editor import gizmos
from footlight.editor.document import SceneDocument
from footlight.editor.edits import (
    CreateFile,
    DeleteFile,
    Edit,
    SetComponents,
    SetSource,
    SetToken,
)
from footlight.editor.file_edits import file_edits, whole_file_edits
from footlight.editor.history import History, UndoStep
from footlight.editor.live import LiveTree
from footlight.editor.playing import Game, Output
from footlight.editor.recovery import Recovery, RecoveryFile
from footlight.editor.texts import TextFiles, digest_of
from footlight.editor.tree import TOP, ChangedOnDisk, CommandError, EntityTree, new_token
from footlight.engine.engine import Engine
from footlight.scene.property import Property
from footlight.scene.runtime import STEP_SECONDS
from footlight.scripting.catalog import Catalog
from footlight.scripting.faults import explain

EMPTY = "format: 1\nentities: []\n"
RECOVERY_SECONDS = 3.0
# A large scene takes a while to write; this keeps that to a small share of the user's time.
RECOVERY_PAUSE_FACTOR = 50


class Editor:
    """Opens a project folder or a scene file. Commands are in `commands`, `sections`, `scripts`."""

    document: SceneDocument
    path: Path | None
    changed_on_disk: bool
    _history: History
    _lines_moved: bool
    """Whether the drawn world was read from an older text than the file's."""
    _saved: UndoStep | None
    """The history's state at the last save."""
    _file_bytes: bytes | None
    """The file as it was last read or written, for its line endings."""

    def __init__(self, target: Path, assets: Iterable[Path] = (), *, recurse: bool = True) -> None:
        self.root = project_root(target)
        self.editing = Engine(
            root=self.root,
            assets=assets,
            recurse=recurse,
            scripts=False,
            modules=True,
            on_diagnostic=None,
        )
        """Draws the document. It knows the project's components, but runs no script or system."""
        gizmos.setup(self.editing)
        self.library = self.editing.library
        self.catalog = Catalog(self.library, self.editing.settings)
        self.output, self.texts = Output(), TextFiles(self.editing)
        self.game: Game | None = None
        self.game_report = Diagnostics()
        """The faults of the game that runs, or of the last one."""
        self.selection: tuple[int, ...] = ()
        """The transform gizmo is on the last one."""
        self.notice = ""
        """What was last done, for the status bar."""
        self._recovery = Recovery(self.root)
        self._recovery_due = 0.0
        self._autosaved: object = None
        """Identifies the state that was last autosaved."""
        self.holds_recovered = False
        """True from `restore` until nothing is unsaved. Meanwhile closing drops no work."""
        self._mirror: LiveTree | None = None
        self._played: LiveTree | None = None
        self._faults: tuple[list[Diagnostic], list[Diagnostic]] = [], []
        self._collected: Hashable = None
        try:
            if target.is_dir():
                found = self.library.find(self.editing.settings.scene)
                target = found.path if found else self.root / self.editing.settings.scene
            self.open(target)
        except BaseException:
            self._release()
            raise
        self._selection_before_play: Sequence[int] = ()
        """The selection when Play began."""
        self.leftovers = self._recovery.leftovers()

    @property
    def tree(self) -> EntityTree:
        """What commands change: the document, or during Play the game."""
        return self.history.tree

    @property
    def history(self) -> History:
        return self._history if self.game is None else self.game.history

    @property
    def engine(self) -> Engine:
        return self.editing if self.game is None else self.game.engine

    @property
    def live(self) -> LiveTree:
        """The world that is drawn."""
        assert self._mirror is not None
        return self._mirror if self.game is None else self.game.tree

    @property
    def running(self) -> bool:
        """Whether a game is playing and not paused."""
        return self.game is not None and not self.game.paused

    @property
    def shows_document(self) -> bool:
        """False once the game has switched to another scene."""
        return self.game is None or self.game.tree is self._played

    @property
    def version(self) -> Hashable:
        """Differs whenever what the panels show may differ."""
        frame = self.game and self.game.engine.runtime.frame
        return self.history, self.history.revision, self.library.version, frame

    @property
    def name(self) -> str:
        """The scene file's path within the project; empty until a new scene is saved."""
        return "" if self.path is None else self.path.relative_to(self.root).as_posix()

    @property
    def dirty(self) -> bool:
        return self._history.state is not self._saved

    @property
    def diagnostics(self) -> list[Diagnostic]:
        if self._scripts_changed:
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
        tree = self.tree
        self.selection = tuple(id for id in dict.fromkeys(ids) if id != TOP and id in tree)

    def do(
        self,
        name: str,
        edits: Iterable[Edit],
        select: Sequence[int] | None = None,
        merge: Hashable = None,
    ) -> None:
        """Apply edits as one undo step. See `History.record` for `merge`."""
        tree = self.tree
        real = [
            e
            for e in edits
            if not (isinstance(e, SetComponents) and e.components == tree.components(e.id))
        ]
        if real:
            step = UndoStep(
                name, real, self.selection, self.selection if select is None else select
            )
            self.history.record(step, None if merge is None else (merge, self.selection))
            self.select(step.after)

    def undo(self) -> None:
        if step := self.history.undo():
            self._after_history(step, step.before, "Undid")

    def redo(self) -> None:
        if step := self.history.redo():
            self._after_history(step, step.after, "Redid")

    def _after_history(self, step: UndoStep, selection: Sequence[int], verb: str) -> None:
        self.select(selection)
        self.notice = f"{verb} {step.name}"
        if any(isinstance(edit, CreateFile | DeleteFile) for edit in step.edits):
            self.editing.reload()
        if any(isinstance(edit, SetSource) for edit in step.edits):
            self._compare_with_disk()

    def new(self, text: str = EMPTY) -> None:
        """Begin a scene that has no file yet."""
        self._begin(SceneDocument(text, ""), None, None)

    def open(self, path: Path) -> None:
        """Edit a scene file of the project, which need not exist yet. Unsaved work is dropped."""
        path = self._inside(path)
        data = _read(path)
        text = EMPTY if data is None else decode_text(data, path.name, strict=True)
        self._begin(SceneDocument(text, path.relative_to(self.root).as_posix()), path, data)

    def save(self, path: Path | None = None, *, overwrite: bool = False) -> None:
        """Write the scene, or raise `ChangedOnDisk` if that would replace someone else's work."""
        target = self.path if path is None else self._inside(path)
        if target is None:
            raise CommandError("This scene has no file yet: use Save As")
        ancestor = self.document.digest if target == self.path else ""
        if not overwrite and digest_of(_read(target)) not in ("", ancestor):
            problem = "has changed on disk" if target == self.path else "exists already"
            raise ChangedOnDisk(f"{target.name} {problem}")
        text = self.document.text()
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, data := spelled_like(self._file_bytes or b"", text))
        self._history.keep_files()
        self.path = target
        self._mark_saved(data)
        self.notice = f"Saved {self.name}"
        self._lines_moved = True
        self._relocate_faults()

    def reload(self) -> None:
        """Reload changed files. The scene file is reloaded only if nothing is unsaved."""
        self.editing.reload()
        if self._component_types != self.editing.components:
            self._show(self.document.reread(self.name))
        self._relocate_faults()
        self.texts.reload()
        self._read_scripts()
        if self.game is not None:
            self.game.reload()
        self._compare_with_disk()
        if self.changed_on_disk and not self.dirty and self.game is None:
            try:
                self.revert()
            except ContentError as error:
                self.notice = str(error).partition("\n")[0]

    def _compare_with_disk(self) -> None:
        digest = digest_of(None if self.path is None else _read(self.path))
        self.changed_on_disk = digest not in ("", self.document.digest)

    def revert(self) -> None:
        """Reload the scene from disk, as a step that can be undone."""
        if self.path is None or (data := _read(self.path)) is None:
            raise CommandError("This scene has no file")
        self.stop()
        self._replace(
            "Reload from Disk", decode_text(data, self.path.name, strict=True), digest_of(data)
        )
        self._mark_saved(data)
        self.notice = f"{self.name} changed on disk and was reloaded"

    def keep_mine(self) -> None:
        """Let the next save replace what is on disk now."""
        self._file_bytes = None if self.path is None else _read(self.path)
        self.document.digest, self.changed_on_disk = digest_of(self._file_bytes), False
        self._saved = _NEVER

    def restore(self, recovery: RecoveryFile) -> None:
        """Open the scene that a crash interrupted, with the unsaved work as one step.

        If its file has changed since, `changed_on_disk` is set and saving asks first.
        """
        if (recovery.text and self.dirty) or recovery.drafts.keys() & self.texts.drafts():
            raise CommandError("Save first: recovering would replace your unsaved work")
        if recovery.text:
            try:
                self.open(self.root / recovery.scene) if recovery.scene else self.new()
            except (CommandError, ContentError):
                self.new()
            self._replace("Recover", recovery.text, recovery.digest)
            self._compare_with_disk()
        self.texts.restore(recovery.drafts)
        self.holds_recovered = True
        self.autosave()
        self.discard(recovery)

    def discard(self, recovery: RecoveryFile) -> None:
        recovery.file.unlink(missing_ok=True)
        self.leftovers.remove(recovery)

    def autosave(self) -> None:
        """Bring the recovery file up to date now."""
        drafts = self.texts.drafts()
        digest = self.document.digest
        work = self.dirty and (self._history, self._history.revision, digest), drafts
        if work == self._autosaved:
            return
        if self.dirty or drafts:
            text = self.document.text() if self.dirty else ""
            self._recovery.write(self.name, text, digest, drafts)
        else:
            self._recovery.clear()
            self.holds_recovered = False
        self._autosaved = work

    def tick(self) -> None:
        """Call often: it retracts unused assets' diagnostics, and autosaves."""
        if self._collected != (edited := (self._history, self._history.revision)):
            self._collected = edited
            if len(self.editing.report):
                self.editing.reload()
        if (now := time.monotonic()) >= self._recovery_due:
            before, self._recovery_due = self._autosaved, now + RECOVERY_SECONDS
            self.autosave()
            waiting = RECOVERY_SECONDS + (time.monotonic() - now) * RECOVERY_PAUSE_FACTOR
            self._recovery_due = now if self._autosaved is before else now + waiting

    def play(self, *, audible: bool = False) -> None:
        """Start the game, or go on with it after a pause."""
        if self.game is not None:
            self.game.paused = False
            return
        self._history.end_merge()
        self.autosave()
        self.output.lines.clear()
        try:
            self.game = Game(self.document.reread(self.name), self.editing, self.output, audible)
        except SystemExit:
            raise CommandError("A script ended the game as it began") from None
        self.game_report, self._selection_before_play = self.game.engine.report, self.selection
        self._played = self.game.tree
        self.select(self.selection)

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

    def stop(self) -> None:
        if (game := self.game) is not None:
            self.game, self._played, self.game_report = None, None, Diagnostics()
            before_close, known = list(game.engine.report), set(self.editing.report)
            game.close()
            for fault in dict.fromkeys([*before_close, *game.engine.report]):
                if fault not in known:
                    self.game_report.add(fault)
            self.select(self._selection_before_play)

    def close(self) -> None:
        """Close, discarding unsaved work. Recovered work is offered again until saved."""
        try:
            if self.holds_recovered:
                self.autosave()
            else:
                self._recovery.clear()
        finally:
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        """After an exception, unsaved work stays in the recovery file."""
        if kind is None:
            self.close()
        else:
            self.autosave()
            self._release()

    def _release(self) -> None:
        self._recovery.release()
        self.stop()
        self.editing.close()
        self.output.close()

    def _inside(self, path: Path) -> Path:
        path = (self.root / path).parent.resolve() / path.name
        if not path.is_relative_to(self.root):
            raise CommandError(f"{path} lies outside the project, {self.root}")
        if not path.name.lower().endswith(SceneReader.suffixes):
            raise CommandError(f"{path.name} is not a scene: its name must end in .scene.yaml")
        return path

    def _begin(self, document: SceneDocument, path: Path | None, data: bytes | None) -> None:
        self.stop()
        self.document, self.path, self.selection = document, path, ()
        self._history = History(document)
        self._mark_saved(data)
        self._show(document.prefab())

    def _mark_saved(self, data: bytes | None) -> None:
        self._history.end_merge()
        self._file_bytes, self._saved = data, self._history.state
        self.document.digest, self.changed_on_disk = digest_of(data), False
        self.autosave()

    def _show(self, prefab: Prefab) -> None:
        self._lines_moved = False
        if self._mirror is not None:
            self._mirror.close()
            self._mirror.world.properties.register((), Diagnostics())
        self.editing.load(scene := Scene.with_registry(self.editing))
        self._component_types = dict(self.editing.components)
        # What prefabs expand to must never take an id that the document may give out.
        scene.world.next_id = MAX_ID + 1
        self._mirror = self.document.mirror = LiveTree(scene.world, self.editing.report, self.name)
        self._mirror.change(TOP, {}, prefab.settings)
        self._mirror.fill(prefab)
        for event in scene.world.scripts.added, scene.world.scripts.removed:
            event.add(lambda _: setattr(self, "_scripts_changed", True))
        self._read_scripts()

    def _read_scripts(self) -> None:
        """Have the catalog read the scene's scripts, for their faults and their property types."""
        assert self._mirror is not None
        self._scripts_changed = False
        self.catalog.forget()
        attached = self._mirror.world.scripts.attached.values()
        entries = (item.entry for items in attached for item in items if item.entry.path)
        for entry in {(e.path, e.header, e.class_name): e for e in entries}.values():
            self.catalog.schema(entry)
        self.property_types()

    def _replace(self, name: str, text: str, digest: str) -> None:
        document = self.document
        if self.dirty or self._file_bytes is None:
            edits, source = whole_file_edits(document, text, self.name)
        else:
            held = decode_text(self._file_bytes, self.name)
            edits, source = file_edits(document, held, text, self.name)
            self._lines_moved = True
        edits.append(SetSource(source, None if digest == document.digest else digest))
        self.do(name, [*edits, SetToken(new_token())])
        self._read_scripts()
        self._relocate_faults()

    def _relocate_faults(self) -> None:
        """Read the scene again if its lines have moved, but only once a fault names one."""
        if self._lines_moved and any(f.file in (self.name, "") for f in self.editing.report):
            self._show(self.document.reread(self.name))


_NEVER = UndoStep("", [], (), ())


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
