"""Files that are open for editing as text, here or in the user's own editor."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from footlight.assets.scene_source import spelled_like
from footlight.core.atomic_files import write_atomically
from footlight.core.command_lines import launch, split_command
from footlight.editor.files import digest_of
from footlight.editor.recovery import Drafts
from footlight.editor.tree import ChangedOnDisk, CommandError
from footlight.engine.engine import Engine

COMMAND_VARIABLE = "FOOTLIGHT_EDITOR"
MAX_TEXT_BYTES = 4 << 20


def open_elsewhere(path: Path, line: int) -> bool:
    """Run the command in FOOTLIGHT_EDITOR, such as `code -g {file}:{line}`, if it is set."""
    if not (command := os.environ.get(COMMAND_VARIABLE, "").strip()):
        return False
    try:
        words = split_command(command if "{file}" in command else command + " {file}")
    except ValueError as error:
        raise CommandError(f"{COMMAND_VARIABLE} cannot be read: {error}") from None
    launch([w.replace("{line}", str(line)).replace("{file}", str(path)) for w in words])
    return True


class TextFile:
    """Set `text` to edit it. Saving keeps BOM and line endings, and spares a newer file."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self.text = ""
        self.digest = ""
        """The hash of the file as it was last read or written."""
        self._saved: str | None = None

    @property
    def dirty(self) -> bool:
        return self.text != self._saved

    @property
    def changed_on_disk(self) -> bool:
        return self.path.is_file() and digest_of(self.path.read_bytes()) != self.digest

    def read(self) -> None:
        with self.path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
        try:
            if len(data) > MAX_TEXT_BYTES or b"\0" in data:
                raise UnicodeError
            self.text = self._saved = data.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeError:
            raise CommandError(f"{self.path.name} is not UTF-8 text of at most 4 MB") from None
        self.digest = digest_of(data)

    def save(self, *, overwrite: bool = False) -> None:
        if self.changed_on_disk and not overwrite:
            raise ChangedOnDisk(f"{self.path.name} has changed on disk")
        data = spelled_like(self.path.read_bytes() if self.path.is_file() else b"", self.text)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, data)
        self._saved, self.digest = self.text, digest_of(data)


class TextFiles:
    """The open files, by the names that diagnostics and script entries give them."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.files: dict[Path, TextFile] = {}

    def locate(self, name: str) -> Path:
        library, lua_root = self.engine.library, self.engine.settings.lua_root
        file = library.find(name) or library.find(f"{lua_root}/{name}")
        if file is None or file.member:
            raise CommandError(f"{name} is {'inside a zip' if file else 'no file of this project'}")
        return file.path

    def open(self, name: str) -> TextFile:
        if (path := self.locate(name)) not in self.files:
            (file := TextFile(path, name)).read()
            self.files[path] = file
        return self.files[path]

    def unsaved(self) -> list[TextFile]:
        return [file for file in self.files.values() if file.dirty]

    def reload(self) -> None:
        for file in self.files.values():
            if not file.dirty and file.changed_on_disk:
                with suppress(CommandError):
                    file.read()

    def retarget(self, moved: Callable[[Path], Path]) -> None:
        """Follow files that have been renamed or moved."""
        for file in self.files.values():
            if (path := moved(file.path)) != file.path:
                file.path, file.name = path, path.relative_to(self.engine.root).as_posix()
        self.files = {file.path: file for file in self.files.values()}

    def drafts(self) -> Drafts:
        return {file.name: (file.digest, file.text) for file in self.unsaved()}

    def restore(self, drafts: Drafts) -> None:
        """Open drafts as unsaved text. One whose file is gone is for a new file in the project."""
        root = self.engine.root
        for name, (digest, text) in drafts.items():
            try:
                path = self.locate(name)
            except CommandError:
                path = (root / name).resolve()
                path = path if path.is_relative_to(root) else root / path.name
            file = self.files[path] = TextFile(path, name)
            file.digest, file.text = digest, text
