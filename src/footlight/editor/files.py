"""Small operations on files and folders that the editor's modules share."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def read_if_present(path: Path | None) -> bytes | None:
    return path.read_bytes() if path is not None and path.is_file() else None


def digest_of(data: bytes | None) -> str:
    """Return a file's SHA-256, or an empty string for no file."""
    return "" if data is None else hashlib.sha256(data).hexdigest()


def missing_folders(paths: Iterable[Path]) -> tuple[Path, ...]:
    """Return the folders that must be made for these paths, the deepest first."""
    folders = {folder for path in paths for folder in path.parents}
    return tuple(sorted((each for each in folders if not each.exists()), reverse=True))


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
