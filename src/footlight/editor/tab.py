"""One open scene or prefab file, with its own history, selection and viewport camera."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from footlight.assets.library import decode_text
from footlight.assets.scene_file import SceneReader
from footlight.assets.scene_source import spelled_like
from footlight.core.atomic_files import write_atomically
from footlight.editor.camera import ViewportCamera
from footlight.editor.document import SceneDocument
from footlight.editor.edits import Edit, SetSource, SetToken
from footlight.editor.files import digest_of, read_if_present
from footlight.editor.history import History, Turn, UndoStep
from footlight.editor.part_ids import PartIds
from footlight.editor.text_edits import replacing_edits, updating_edits
from footlight.editor.tree import ChangedOnDisk, CommandError, new_token

EMPTY = "format: 1\nentities: []\n"
_NEVER = UndoStep("", [], (), ())


def scene_path(root: Path, path: Path) -> Path:
    """Return the full path of a scene or prefab file, which must lie in the project."""
    path = (root / path).parent.resolve() / path.name
    if not path.is_relative_to(root):
        raise CommandError(f"{path} lies outside the project, {root}")
    if not path.name.lower().endswith(SceneReader.suffixes):
        raise CommandError(f"{path.name} is not a scene: its name must end in .scene.yaml")
    return path


class _Checkpoint(NamedTuple):
    """A tab's place in its history, and what it knows of its file."""

    state: UndoStep | None
    saved: UndoStep | None
    file_bytes: bytes | None
    digest: str


class _Following(NamedTuple):
    """How a tab last took a change that a step of another history made to the files."""

    before: _Checkpoint
    step: UndoStep | None
    after: _Checkpoint


class Tab:
    """Holds the file at `path`, or `text` if there is none. It works whether it is shown or not."""

    _saved: UndoStep | None
    _file_bytes: bytes | None
    """The file as it was last read or written, for its line endings."""
    _file_ids: list[int] | None

    def __init__(
        self, root: Path, path: Path | None = None, text: str = EMPTY, reserved: Iterable[int] = ()
    ) -> None:
        self._root = root
        self.path = path and scene_path(root, path)
        data = read_if_present(self.path)
        if self.path is not None and data is not None:
            text = decode_text(data, self.path.name, strict=True)
        self.document = SceneDocument(text, self.name, reserved)
        self.document.prepare_text()  # Or the first autosave would interrupt the user.
        self.history = History(self.document)
        self.part_ids = PartIds()
        self.selection: tuple[int, ...] = ()
        self.camera: ViewportCamera | None = None
        """None until a viewport has shown it."""
        self.relocations = 0
        """Grows whenever the lines or the file name that its data was read from go out of date."""
        self._followed: dict[int, _Following] = {}
        """By the number of another history's step."""
        self.mark_saved(data)

    @property
    def name(self) -> str:
        """The file's path within the project; empty until a new scene is saved."""
        return "" if self.path is None else self.path.relative_to(self._root).as_posix()

    @property
    def title(self) -> str:
        return self.name or "New scene"

    @property
    def dirty(self) -> bool:
        return self.history.state is not self._saved

    @property
    def needs_saving(self) -> bool:
        return self.dirty or self.path is None or not self.path.exists()

    def holds(self, path: Path) -> bool:
        """Tell whether a full path is of its file, also through a link or in another case."""
        if self.path is None or self.path == path:
            return self.path == path
        return self.path.exists() and path.exists() and self.path.samefile(path)

    def do(self, name: str, edits: Iterable[Edit]) -> None:
        """Apply edits to its document as one step of its own history, also during Play."""
        self.history.record(UndoStep(name, list(edits), self.selection, self.selection))
        self._drop_lost_selection()

    def retarget(self, path: Path) -> None:
        """Follow its file, which has been renamed or moved. Nothing is written."""
        self.path = scene_path(self._root, path)
        self.relocations += 1
        self.compare_with_disk()

    def saving_to(self, path: Path | None, overwrite: bool) -> Path:
        """Return the file to `write`, or raise `ChangedOnDisk` if it has someone else's work."""
        target = self.path if path is None else scene_path(self._root, path)
        if target is None:
            raise CommandError("This scene has no file yet: use Save As")
        ancestor = self.document.digest if target == self.path else ""
        if not overwrite and digest_of(read_if_present(target)) not in ("", ancestor):
            problem = "has changed on disk" if target == self.path else "exists already"
            raise ChangedOnDisk(f"{target.name} {problem}")
        return target

    def encoded(self) -> bytes:
        """Return what saving writes."""
        return spelled_like(self._file_bytes or b"", self.document.text())

    def write(self, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, data := self.encoded())
        self.path = target
        self.mark_saved(data)
        self.relocations += 1

    def mark_saved(self, data: bytes | None) -> None:
        """Note that its file has these bytes, which say what the document does."""
        self.history.end_merge()
        self._saved, self._file_bytes = self.history.state, data
        self.document.digest, self.changed_on_disk = digest_of(data), False
        self._file_ids = [*self.document.walk()]

    def ids_in_file(self, data: bytes) -> list[int] | None:
        """Return the document's id for each entity of its file, depth first, if that is known."""
        return self._file_ids if data == self._file_bytes else None

    def file_rewritten(self, old: bytes, new: bytes) -> bool:
        """Take another version of its file as the one it derives from, if it did from the old."""
        if digest_of(old) != self.document.digest:
            return False
        self._file_bytes, self.document.digest = new, digest_of(new)
        return True

    def compare_with_disk(self) -> None:
        """Bring `changed_on_disk` up to date."""
        self.changed_on_disk = digest_of(read_if_present(self.path)) not in (
            "",
            self.document.digest,
        )

    def revert(self) -> None:
        """Reload the file, as a step that can be undone."""
        if self.path is None or (data := read_if_present(self.path)) is None:
            raise CommandError("This scene has no file")
        text = decode_text(data, self.path.name, strict=True)
        self.replace("Reload from Disk", text, digest_of(data))
        self.mark_saved(data)

    def keep_mine(self) -> None:
        """Let the next save replace what is on disk now."""
        self.mark_saved(read_if_present(self.path))
        self._saved, self._file_ids = _NEVER, None

    def replace(self, name: str, text: str, digest: str) -> None:
        """Take another text as one step. `digest` is of the file version that it derives from."""
        document = self.document
        if self.dirty or self._file_bytes is None:
            edits, source = replacing_edits(document, text, self.name)
        else:
            held = decode_text(self._file_bytes, self.name)
            edits, source = updating_edits(document, held, text, self.name)
            self.relocations += 1
        self._file_ids = None
        edits.append(SetSource(source, None if digest == document.digest else digest))
        self.do(name, [*edits, SetToken(new_token())])
        self.compare_with_disk()

    def follow(
        self, name: str, turn: Turn, text: str | None, file: tuple[bytes, bytes] | None
    ) -> None:
        """Take a change that another history's step made alike to its text and to its file.

        The file went from and to these bytes; None stands for no change. Unsaved work stays
        unsaved. The change is undone and redone with that step, unless the tab has later ones.
        """
        history, before = self.history, self._checkpoint()
        in_order = not history.done or history.done[-1].number <= turn.number
        if not turn.undoing and history.undone and history.undone[-1].number < turn.number:
            history.undone.clear()
        last, revision = self._followed.get(turn.number), history.revision
        if not (in_order and last and self._retrace(turn, last)):
            self._take(name, turn if in_order else None, text, file)
        steps = history.undone if turn.undoing and in_order else history.done
        step = None if history.revision == revision else steps[-1]
        self._followed[turn.number] = _Following(before, step, self._checkpoint())

    def _take(
        self, name: str, turn: Turn | None, text: str | None, file: tuple[bytes, bytes] | None
    ) -> None:
        document, dirty = self.document, self.dirty
        if file and self.file_rewritten(*file) and not dirty:
            text = decode_text(file[1], self.name)
        if text is None:
            return
        edits, source = updating_edits(document, document.text(), text, self.name)
        edits += SetSource(source, None), SetToken(new_token())
        if turn is None:
            self.do(name, edits)
        else:
            self.history.follow(turn, UndoStep(name, edits, self.selection, self.selection))
            self._drop_lost_selection()
        self.relocations += 1
        if not dirty:
            self.mark_saved(self._file_bytes)
        elif file or self._saved is self.history.state:
            self._saved = _NEVER

    def _drop_lost_selection(self) -> None:
        self.selection = tuple(id for id in self.selection if id in self.document)

    def _checkpoint(self) -> _Checkpoint:
        self.history.end_merge()
        return _Checkpoint(self.history.state, self._saved, self._file_bytes, self.document.digest)

    def _retrace(self, turn: Turn, last: _Following) -> bool:
        """Go back exactly, unless the tab or its file has changed since it last followed."""
        history, (_, saved, data, digest) = self.history, last.before
        steps = history.done if turn.undoing else history.undone
        if (
            last.after != self._checkpoint()
            or (last.step and steps[-1:] != [last.step])
            or (digest != self.document.digest and read_if_present(self.path) != data)
        ):
            return False
        if last.step:
            history.undo() if turn.undoing else history.redo()
        self._saved = history.state if saved is last.before.state else saved
        self._file_bytes, self.document.digest = data, digest
        if not self.dirty:
            self.mark_saved(data)
        self._drop_lost_selection()
        self.relocations += 1
        return True
