"""The file watcher for hot reloading."""

import json
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from footlight.assets.files import is_hidden, walk_folders
from footlight.assets.library import Library
from footlight.core.diagnostics import ContentError

SETTINGS_FILE = "user_settings.json"
# A save is several writes and renames; this much quiet means that it is over.
QUIET_MS = 10
RETRY_SECONDS = 1.0
# Linux needs a watch for each folder, so a recursive one would spend thousands on `.venv`.
# Windows has one for a whole tree, and cannot rename a folder while one inside it is watched.
BY_FOLDER = sys.platform == "linux"


def watching_wanted(library: Library) -> bool:
    """Return `enable_renderer_file_watcher` of `user_settings.json`, which is on unless set."""
    if (file := library.find(SETTINGS_FILE, exact=True)) is None:
        return True
    try:
        settings = json.loads(library.text(file))
    except ContentError as error:
        library.report.add(error.diagnostic)
    except (ValueError, RecursionError) as error:
        message = f"broken JSON: {getattr(error, 'msg', 'too deep, or too long a number')}"
        library.report.error(
            file.at(getattr(error, "lineno", 1)), "syntax", message, fix="correct the JSON"
        )
    else:
        return not isinstance(settings, dict) or bool(
            settings.get("enable_renderer_file_watcher", True)
        )
    return True


class Watcher:
    """Watches folders and zips from a thread of its own."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._saved, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=[list(paths)], daemon=True)
        self._thread.start()

    def changed(self, wait_seconds: float = 0.0) -> bool:
        """Tell whether anything was saved since the last call."""
        if saved := self._saved.wait(wait_seconds):
            self._saved.clear()
        return saved

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self, paths: list[Path]) -> None:
        while not self._stop.is_set():
            try:
                self._watch(paths)
            except (OSError, RuntimeError, SystemError, ValueError):
                # A name that is not UTF-8, a folder that vanished, or no watches left. A reload
                # looks at the files itself, so for as long as this lasts it amounts to polling.
                # Python 3.11 may raise SystemError if the import parses while another thread does.
                self._saved.set()
                self._stop.wait(RETRY_SECONDS)

    def _watch(self, paths: list[Path]) -> None:
        """Watch until closed, or until there is a new folder to watch."""
        import watchfiles

        # A zip is replaced as a whole, which only its folder sees.
        folders = {path if path.is_dir() else path.parent for path in paths}
        inner = (here for path in paths if BY_FOLDER for here, _ in walk_folders(path))
        batches = watchfiles.watch(
            *folders.union(inner),
            recursive=not BY_FOLDER,
            watch_filter=lambda _, path: _matters(Path(path), folders),
            step=QUIET_MS,
            debounce=20 * QUIET_MS,
            stop_event=_StopCheck(self._stop, self._saved),
            rust_timeout=0,  # A change that arrives during a timeout is dropped.
            ignore_permission_denied=True,
        )
        for changes in batches:
            self._saved.set()
            added = (Path(path) for change, path in changes if change == watchfiles.Change.added)
            if BY_FOLDER and any(path.is_dir() for path in added):
                return


@dataclass
class _StopCheck:
    """Asked once watching has begun. It then reports a save, since any before that went unseen."""

    stop: threading.Event
    saved: threading.Event
    begun: bool = False

    def is_set(self) -> bool:
        if not self.begun:
            self.begun = True
            self.saved.set()
        return self.stop.is_set()


def _matters(path: Path, folders: set[Path]) -> bool:
    """Tell whether a location would list the file."""
    inside = (path.relative_to(folder).parts for folder in folders if path.is_relative_to(folder))
    return any(not is_hidden("/".join(parts)) for parts in inside)
