"""The folder `.footlight` of a project, in which the editor keeps files of its own."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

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


def acquire(file: Path) -> BinaryIO:
    """Return the open lock of one of these files, or raise `OSError` if an editor holds it."""
    lock = file.with_suffix(".lock").open("wb")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        lock.close()
        raise
    except OSError:
        # Some network drives have no locks. Go on there anyway.
        pass
    return lock


def release(lock: BinaryIO | None) -> None:
    if lock is not None:
        lock.close()
        Path(lock.name).unlink(missing_ok=True)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    lock = acquire(file)
    try:
        yield
    finally:
        release(lock)
