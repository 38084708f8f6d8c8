"""Copies of unsaved work, which outlive a crash."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from footlight.core.saving import write_atomically

_HEADER = "# Unsaved work on "


def private_folder(root: Path) -> Path:
    """Return the folder for the editor's own files in a project, making it if need be."""
    folder = root / ".footlight"
    folder.mkdir(exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder


@dataclass(frozen=True)
class Leftover:
    """What an editor that did not close in order left behind."""

    file: Path
    scene: str
    """Within the project; empty if it was never saved."""
    text: str
    time: float


class Recovery:
    """Each editor has a file of its own, so none overwrites what another left."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._file = root / ".footlight" / f"recovery-{secrets.token_hex(4)}.yaml"

    def write(self, scene: str, text: str) -> None:
        private_folder(self._root)
        write_atomically(self._file, f"{_HEADER}{json.dumps(scene)}\n{text}".encode())

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)

    def leftovers(self) -> list[Leftover]:
        """Return other editors' files, the newest first."""
        found = []
        for file in set(self._file.parent.glob("recovery-*.yaml")) - {self._file}:
            try:
                header, _, text = file.read_text("utf-8").partition("\n")
                scene = str(json.loads(header.removeprefix(_HEADER)))
                found.append(Leftover(file, scene, text, file.stat().st_mtime))
            except (OSError, ValueError):
                continue
        return sorted(found, key=lambda leftover: -leftover.time)
