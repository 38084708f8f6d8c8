"""A game's folder in the user's data folder, and the id that keeps each game's apart.

The user's settings folder has a note for each id, of where that game was last played.
"""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from footlight.assets.project import ProjectSettings
from footlight.core.atomic_files import write_atomically

ID_FILE = ".footlight-id"
SETTINGS_FILE = "settings.json"


def game_folder(settings: ProjectSettings, root: Path) -> Path:
    """Return the folder of the project or exported game at `root`. It may not exist yet."""
    id, stamped = project_id(settings, root), _stamp(root) is not None
    folder, suffix = _data_folder() / id, ".installed" if stamped else ".folder"
    # A game that was exported again from elsewhere has a new id, but lies where the old one did.
    older = [note.stem for note, place in _notes(".installed") if stamped and place == root]
    with suppress(OSError):  # A write to the folder will say what is wrong.
        if not folder.exists():
            _inherit(folder, [id, *older], _slug(settings, root))
        if (note := _notes_folder() / f"{id}{suffix}", root) not in _notes(suffix):
            note.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(note, os.fsencode(root))
    return folder


@cache
def temporary_folder(root: Path) -> Path:
    """Return the folder that stands in for a project's until this process ends."""
    folder, process = tempfile.mkdtemp(prefix="footlight-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == process:  # And not a fork of it.
            shutil.rmtree(folder, ignore_errors=True)

    return Path(folder)


def _inherit(folder: Path, ids: list[str], slug: str) -> None:
    """Start a folder as a copy of a former id's, or with settings from beside the notes."""
    notes = _notes_folder()
    former = (path for id in ids for path in (_data_folder() / id, notes / f"{id}.json"))
    source = next(filter(Path.exists, (*former, notes.parent / f"{slug}.json")), None)
    if source is None:
        return
    partial = folder.with_name(f"{folder.name}.partial")  # So that a kill leaves no half copy.
    partial.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, partial, dirs_exist_ok=True)
    else:
        shutil.copy(source, partial / SETTINGS_FILE)
    partial.rename(folder)


def project_id(settings: ProjectSettings, root: Path) -> str:
    """Return the name of a project's folder, which stays the same when the project moves."""
    if given := _stamp(root) or _as_id(settings.id):
        return given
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
    return _as_id(file.read_text("utf-8-sig", "replace")) or None


def _as_id(text: str) -> str:
    return re.sub(r"\W+", "-", text.strip())[:80]


def _slug(settings: ProjectSettings, root: Path) -> str:
    return re.sub(r"\W+", "-", settings.name or root.name)


def _data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("footlight", appauthor=False, roaming=True) / "games"


def _notes_folder() -> Path:
    from click import get_app_dir

    return Path(get_app_dir("footlight"), "projects")


def _notes(suffix: str) -> Iterator[tuple[Path, Path]]:
    """Yield each note and the folder that it names, the newest first."""
    for note in sorted(_notes_folder().glob(f"*{suffix}"), key=os.path.getmtime, reverse=True):
        yield note, Path(os.fsdecode(note.read_bytes()))
