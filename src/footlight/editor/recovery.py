"""Autosave files, for recovering unsaved work after a crash."""

import json
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from footlight.assets.scene_source import spelled_like
from footlight.core.atomic_files import write_atomically
from footlight.editor.private_files import FOLDER, acquire, private_folder, release

_HEADER = "# Unsaved work: "

Drafts = Mapping[str, tuple[str, str]]
"""By a text file's name: the digest of the version that was edited, and the text."""


@dataclass(frozen=True)
class RecoveryFile:
    """The autosave of an editor that did not exit cleanly."""

    file: Path
    scene: str
    """Within the project; empty if it was never saved."""
    text: str
    """Empty if the scene had nothing unsaved."""
    digest: str
    """The hash of the scene file version that was edited; empty if unknown."""
    drafts: Drafts
    time: float

    @property
    def names(self) -> list[str]:
        """The files that it has work on."""
        return [*[self.scene] * bool(self.text), *self.drafts]


class Recovery:
    """An autosave file, with a lock that is released when its editor exits."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.file = root / FOLDER / f"recovery-{secrets.token_hex(4)}.yaml"
        self._lock: BinaryIO | None = None

    def write(self, scene: str, text: str, digest: str, drafts: Drafts) -> None:
        private_folder(self._root)
        self._lock = self._lock or acquire(self.file)
        header = json.dumps({"scene": scene, "digest": digest, "drafts": drafts})
        write_atomically(self.file, f"{_HEADER}{header}\n{text}".encode())

    def clear(self) -> None:
        self.file.unlink(missing_ok=True)
        self.release()

    def release(self) -> None:
        """Leave the file, if there is one, to the next editor."""
        release(self._lock)
        self._lock = None


def leftovers(root: Path) -> list[RecoveryFile]:
    """Return the files of editors that no longer run, the newest first."""
    found = []
    for file in (root / FOLDER).glob("recovery-*.yaml"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            release(acquire(file))
            line, _, text = file.read_text("utf-8").partition("\n")
            header = json.loads(line.removeprefix(_HEADER))
            drafts = {name: (str(a), str(b)) for name, (a, b) in header["drafts"].items()}
            scene, digest = str(header["scene"]), str(header.get("digest", ""))
            if not drafts and _is_saved(root / scene, text):
                file.unlink()
            else:
                found.append(RecoveryFile(file, scene, text, digest, drafts, file.stat().st_mtime))
    return sorted(found, key=lambda recovery: -recovery.time)


def newest_of_each(recoveries: Iterable[RecoveryFile]) -> list[RecoveryFile]:
    """Return those that have work on no file that an earlier one in the list has."""
    chosen, taken = [], set[str]()
    for recovery in recoveries:
        if taken.isdisjoint(recovery.names):
            chosen.append(recovery)
            taken.update(filter(None, recovery.names))
    return chosen


def _is_saved(path: Path, text: str) -> bool:
    """An editor may be killed between saving a file and deleting its recovery file."""
    return path.is_file() and (data := path.read_bytes()) == spelled_like(data, text)
