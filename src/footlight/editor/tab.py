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
from footlight.editor.file_edits import file_edits, whole_file_edits
from footlight.editor.history import History, UndoStep
from footlight.editor.part_ids import PartIds
from footlight.editor.texts import digest_of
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


class Checkpoint(NamedTuple):
    """A tab's place in its history, and what it knows of its file."""

    state: UndoStep | None
    saved: UndoStep | None
    file_bytes: bytes | None
    digest: str


class Tab:
    """Holds the file at `path`, or `text` if there is none. It works whether it is shown or not."""

    _saved: UndoStep | None
    _file_bytes: bytes | None

    def __init__(self, root: Path, path: Path | None = None, text: str = EMPTY) -> None:
        self._root = root
        self.path = path and scene_path(root, path)
        data = read_if_present(self.path)
        if self.path is not None and data is not None:
            text = decode_text(data, self.path.name, strict=True)
        self.document = SceneDocument(text, self.name)
        self.history = History(self.document)
        self.part_ids = PartIds()
        self.selection: tuple[int, ...] = ()
        self.camera: ViewportCamera | None = None
        """None until a viewport has shown it."""
        self.relocations = 0
        """Grows whenever the lines or the file name that its data was read from go out of date."""
        self._mark_saved(data)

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
        self.selection = tuple(id for id in self.selection if id in self.document)

    def retarget(self, path: Path) -> None:
        """Follow its file, which has been renamed or moved. Nothing is written."""
        self.path = scene_path(self._root, path)
        self.relocations += 1
        self.compare_with_disk()

    def save(self, path: Path | None = None, *, overwrite: bool = False) -> None:
        """Write the file, or raise `ChangedOnDisk` if that would replace someone else's work."""
        target = self.path if path is None else scene_path(self._root, path)
        if target is None:
            raise CommandError("This scene has no file yet: use Save As")
        ancestor = self.document.digest if target == self.path else ""
        if not overwrite and digest_of(read_if_present(target)) not in ("", ancestor):
            problem = "has changed on disk" if target == self.path else "exists already"
            raise ChangedOnDisk(f"{target.name} {problem}")
        text = self.document.text()
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, data := spelled_like(self._file_bytes or b"", text))
        self.path = target
        self._mark_saved(data)
        self.relocations += 1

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
        self._mark_saved(data)

    def keep_mine(self) -> None:
        """Let the next save replace what is on disk now."""
        self._mark_saved(read_if_present(self.path))
        self._saved = _NEVER

    def replace(self, name: str, text: str, digest: str) -> None:
        """Take another text as one step. `digest` is of the file version that it derives from."""
        document = self.document
        if self.dirty or self._file_bytes is None:
            edits, source = whole_file_edits(document, text, self.name)
        else:
            held = decode_text(self._file_bytes, self.name)
            edits, source = file_edits(document, held, text, self.name)
            self.relocations += 1
        edits.append(SetSource(source, None if digest == document.digest else digest))
        self.do(name, [*edits, SetToken(new_token())])
        self.compare_with_disk()

    def follow(
        self, name: str, number: int, text: str | None, file: tuple[bytes, bytes] | None
    ) -> None:
        """Take a change that was made alike to its text and to its file, from and to these bytes.

        Unsaved work stays unsaved. None stands for no change. The step takes the `number` of the
        project's step that it is undone with.
        """
        document, dirty = self.document, self.dirty
        digest = digest_of(file[1]) if file and digest_of(file[0]) == document.digest else None
        if file and digest and not dirty:
            text = decode_text(file[1], self.name)
        if text is not None:
            edits, source = file_edits(document, document.text(), text, self.name)
            self.do(name, [*edits, SetSource(source, None), SetToken(new_token())])
            self.history.done[-1].number = number
            self.relocations += 1
        if file and digest:
            self._file_bytes, document.digest = file[1], digest
        if text is not None and not dirty:
            self._saved = self.history.state

    def checkpoint(self) -> Checkpoint:
        self.history.end_merge()
        return Checkpoint(self.history.state, self._saved, self._file_bytes, self.document.digest)

    def return_to(self, checkpoint: Checkpoint) -> bool:
        """Go to a checkpoint that is at most a step away, if its file is as it was then."""
        history = self.history
        if (
            checkpoint.digest != self.document.digest
            and read_if_present(self.path) != checkpoint.file_bytes
        ):
            return False
        if history.undone and history.undone[-1] is checkpoint.state:
            history.redo()
        elif history.done and [None, *history.done][-2] is checkpoint.state:
            history.undo()
        elif history.state is not checkpoint.state:
            return False
        _, self._saved, self._file_bytes, self.document.digest = checkpoint
        self.selection = tuple(id for id in self.selection if id in self.document)
        self.relocations += 1
        return True

    def _mark_saved(self, data: bytes | None) -> None:
        self.history.end_merge()
        self._file_bytes = data
        """The file as it was last read or written, for its line endings."""
        self._saved = self.history.state
        self.document.digest, self.changed_on_disk = digest_of(data), False


def read_if_present(path: Path | None) -> bytes | None:
    return path.read_bytes() if path is not None and path.is_file() else None
