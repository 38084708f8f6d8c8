"""`UserSettings`: their file, and the id that keeps each project's apart.

The user's settings folder has `projects/ID.json` for each project, and beside it a note of the
folder in which that project was last played.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from footlight.assets.project import ProjectSettings
from footlight.core.atomic_files import write_atomically
from footlight.core.diagnostics import ContentError, Location
from footlight.scripting.faults import LimitError

ID_FILE = ".footlight-id"
MAX_BYTES = 4 << 20


class UserSettings:
    def __init__(self, path: Path | None, inherited: Path | None = None) -> None:
        """Until `path` exists, the values are those of `inherited`, which is never written."""
        self._path = path
        source = inherited if path and inherited and not path.exists() else path
        self.values = _read(source) if source else {}
        self._bytes = sum(_size(key, value) for key, value in self.values.items())
        self._changes: dict[str, object] = {}

    def set(self, key: str, value: object) -> bool:
        """Change a value, or remove it if None; tell whether there is something to write."""
        old = self.values.get(key)
        if old != value or type(old) is not type(value):
            more = _size(key, value) - _size(key, old)
            if more > 0 and self._bytes + more > MAX_BYTES:
                cause = f"UserSettings would take more than {MAX_BYTES >> 20} MB"
                raise LimitError(cause, "keep less, or remove old keys with removeKey")
            self._bytes += more
            _put(self.values, key, value)
            if self._path is not None:
                self._changes[key] = value
        return bool(self._changes)

    def write(self) -> None:
        """Add the changes to the file, which another copy of the game may have changed too."""
        if (path := self._path) is None or not self._changes:
            return
        values = _read(path) if path.exists() else dict(self.values)
        for key, value in self._changes.items():
            _put(values, key, value)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps(values, indent=1).encode())
        except OSError as error:
            message = f"the user settings cannot be written: {error.strerror}"
            fix = "check that the disk has room and that the file may be written"
            raise ContentError(Location(str(path)), "unwritable-file", message, fix=fix) from None
        self._changes.clear()


def open_settings(settings: ProjectSettings, root: Path) -> UserSettings:
    """Return the user settings of the project or exported game in a folder."""
    id, stamped = project_id(settings, root), _stamp(root) is not None
    path, suffix = _folder() / f"{id}.json", ".installed" if stamped else ".folder"
    # A game that was exported again from elsewhere has a new id, but lies where the old one did.
    older = [n.with_suffix(".json") for n, folder in _notes(".installed") if folder == root]
    by_name = _folder().parent / f"{_slug(settings, root)}.json"
    candidates = [*(older if stamped else ()), by_name]
    opened = UserSettings(path, next((file for file in candidates if file.exists()), None))
    if (note := path.with_suffix(suffix), root) not in _notes(suffix):
        with suppress(OSError):  # The settings can be read without it.
            note.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(note, os.fsencode(root))
    return opened


def project_id(settings: ProjectSettings, root: Path) -> str:
    """Return the name under which a project's user settings are kept, even once it has moved."""
    if stamp := _stamp(root):
        return stamp
    slug, notes = _slug(settings, root)[:60], list(_notes(".folder"))
    here = [note.stem for note, folder in notes if folder == root]
    moved = [n.stem for n, old in notes if n.stem.rpartition("-")[0] == slug and not old.exists()]
    if here or moved:
        return (here or moved)[0]
    # A project that has moved away from this folder has taken the folder's first id with it.
    taken, digest = {note.stem for note, _ in notes}, hashlib.sha256(os.fsencode(root))
    while (id := f"{slug}-{digest.hexdigest()[:12]}") in taken:
        digest.update(b"/")
    return id


def stamp_export(settings: ProjectSettings, root: Path, exported: Path) -> None:
    """Give the exported copy of a project the project's id."""
    (exported / ID_FILE).write_text(project_id(settings, root) + "\n", "utf-8")


def _stamp(root: Path) -> str | None:
    if not (file := root / ID_FILE).is_file():
        return None
    return re.sub(r"\W+", "-", file.read_text("utf-8-sig", "replace").strip())[:80] or None


def _slug(settings: ProjectSettings, root: Path) -> str:
    return re.sub(r"\W+", "-", settings.name or root.name)


def _folder() -> Path:
    from click import get_app_dir

    return Path(get_app_dir("footlight"), "projects")


def _notes(suffix: str) -> Iterator[tuple[Path, Path]]:
    """Yield each note and the folder that it names, the newest first."""
    for note in sorted(_folder().glob(f"*{suffix}"), key=os.path.getmtime, reverse=True):
        yield note, Path(os.fsdecode(note.read_bytes()))


def _read(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        message, fix = f"cannot be read: {error.strerror}", "check that it may be read"
        raise ContentError(Location(str(path)), "unreadable-file", message, fix=fix) from None
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        message, fix = "the user settings are damaged", "mend or delete the file"
        raise ContentError(Location(str(path)), "syntax", message, fix=fix)
    return values


def _put(values: dict[str, object], key: str, value: object) -> None:
    if value is None:
        values.pop(key, None)
    else:
        values[key] = value


def _size(key: str, value: object) -> int:
    return 0 if value is None else len(json.dumps({key: value})) + 1
