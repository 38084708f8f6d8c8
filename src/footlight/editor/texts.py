"""Files that are open for editing as text, here or in the user's own editor."""

import codecs
import os
import shlex
import subprocess
from pathlib import Path

from footlight.core.saving import write_atomically
from footlight.editor.session import ChangedOnDisk, Editor
from footlight.editor.tree import Refused

COMMAND_VARIABLE = "FOOTLIGHT_EDITOR"
MAX_TEXT_BYTES = 4 << 20


def locate(editor: Editor, name: str) -> Path:
    """Return where on disk the file is that a diagnostic or a script entry names."""
    lua_root = editor.editing.settings.lua_root
    file = editor.library.find(name) or editor.library.find(f"{lua_root}/{name}")
    if file is None or file.member:
        raise Refused(f"{name} is {'inside a zip' if file else 'no file of this project'}")
    return file.path


def open_elsewhere(path: Path, line: int) -> bool:
    """Run the command in FOOTLIGHT_EDITOR, such as `code -g {file}:{line}`, if it is set."""
    if not (command := os.environ.get(COMMAND_VARIABLE, "").strip()):
        return False
    try:
        words = shlex.split(
            command if "{file}" in command else command + " {file}", posix=os.name == "posix"
        )
    except ValueError as error:
        raise Refused(f"{COMMAND_VARIABLE} cannot be read: {error}") from None
    filled = [w.strip('"').replace("{line}", str(line)).replace("{file}", str(path)) for w in words]
    subprocess.Popen(filled, stdin=subprocess.DEVNULL)
    return True


class TextFile:
    """Saving keeps its byte order mark and its line endings, and never replaces a newer file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._known = b""
        self.text = ""
        self.read()

    @property
    def changed_on_disk(self) -> bool:
        return self.path.is_file() and self.path.read_bytes() != self._known

    def read(self) -> None:
        try:
            if self.path.stat().st_size > MAX_TEXT_BYTES or b"\0" in (
                data := self.path.read_bytes()
            ):
                raise UnicodeError
            self.text, self._known = data.decode("utf-8-sig").replace("\r\n", "\n"), data
        except UnicodeError:
            raise Refused(f"{self.path.name} is not UTF-8 text of at most 4 MB") from None

    def save(self, text: str, *, overwrite: bool = False) -> None:
        if self.changed_on_disk and not overwrite:
            raise ChangedOnDisk(f"{self.path.name} has changed on disk")
        mark = codecs.BOM_UTF8 if self._known.startswith(codecs.BOM_UTF8) else b""
        data = mark + (text.replace("\n", "\r\n") if b"\r\n" in self._known else text).encode()
        write_atomically(self.path, data)
        self.text, self._known = text, data
