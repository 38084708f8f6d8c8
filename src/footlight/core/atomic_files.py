"""Replacing a file so that a crash at any step leaves the old one or the new one whole."""

import errno
import os
import shutil
import stat
import time
import unicodedata
from pathlib import Path

REPLACE_TRIES, REPLACE_WAIT_SECONDS = 10, 0.03


def case_variants(path: Path) -> list[Path]:
    """Return what exists under that name in any letter case, broken links included.

    Assets are found in any case, and on many disks such names are one file.
    """
    if not path.parent.is_dir():
        return []
    wanted = folded_name(path.name)
    return [path.parent / name for name in os.listdir(path.parent) if folded_name(name) == wanted]


def folded_name(name: str) -> str:
    """Return what all spellings of a file's name have in common."""
    return unicodedata.normalize("NFC", name).casefold()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise `PermissionError` if something is there that is read-only, or no regular file."""
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return
    # A rename ignores the file's own permissions, and `access` lets root write anything.
    if not (mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only", os.fspath(path))
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise PermissionError(errno.EACCES, "It is not a regular file", os.fspath(path))


def _replace(source: Path, target: Path) -> None:
    """Move a file over another, which Windows refuses while any program has that open."""
    for _ in range(REPLACE_TRIES):
        try:
            os.replace(source, target)
            return
        except PermissionError:
            if os.name != "nt":
                raise
            time.sleep(REPLACE_WAIT_SECONDS)  # A virus scanner or an indexer soon lets go.
    # A reader that stays still allows writing. Until that has ended, the source is a whole copy.
    with target.open("r+b") as file:
        kept = source.rename(source.with_name(f"{target.name}.{os.urandom(4).hex()}.new"))
        file.write(kept.read_bytes())
        file.truncate()
        os.fsync(file.fileno())
    kept.unlink()


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Write a file, through any link to it. Raises `PermissionError` for a read-only one."""
    check_writable(path)
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        _replace(temporary, target)
    except OSError as error:
        if error.filename is not None:
            error.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
