"""The folder `.footlight` of a project, in which the editor keeps files of its own."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from footlight.core.atomic_files import write_atomically

FOLDER = ".footlight"


def private_folder(root: Path) -> Path:
    """Return the folder, making it if need be."""
    folder = root / FOLDER
    folder.mkdir(exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder


def read_private(root: Path, name: str) -> dict[str, Any]:
    """Return what `write_private` wrote, or nothing if that is missing or damaged."""
    try:
        data = json.loads((root / FOLDER / name).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def write_private(root: Path, name: str, data: Mapping[str, object]) -> None:
    """Remember a convenience, unless the project is read-only."""
    with suppress(OSError):
        write_atomically(private_folder(root) / name, json.dumps(data).encode())
