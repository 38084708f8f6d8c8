"""Putting an export in its place. Only files that an earlier export wrote are ever replaced."""

import json
import os
from contextlib import suppress
from pathlib import Path

from footlight.assets.files import EXPORT_MARK
from footlight.core.atomic_files import write_atomically
from footlight.export.errors import OutputError


def earlier_export(folder: Path) -> set[str]:
    """Return the files that an export has put in a folder; refuse one that is someone else's."""
    if not folder.exists() or not any(folder.iterdir()):
        return set()
    try:
        listed = set(json.loads((folder / EXPORT_MARK).read_bytes())["files"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        message = f"{folder} is not empty, and no export made it; name a new or empty folder"
        raise OutputError(message) from None
    return listed & _files(folder)


def deliver(built: Path, folder: Path) -> int:
    """Move the files of `built` to a folder on the same disk, and return their size in bytes."""
    old, new = earlier_export(folder), _files(built)
    folder.mkdir(exist_ok=True)
    for name in sorted(new - old):
        path = folder / name
        if os.path.lexists(path) and name.casefold() not in map(str.casefold, old):
            raise OutputError(f"{path} was not made by an export; move it out of the way")
    # If this is interrupted, the manifest still lists every file that was written.
    _write_manifest(folder, old | new)
    for name in old:
        (folder / name).unlink()
        with suppress(OSError):
            os.removedirs((folder / name).parent)
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (built / name).replace(folder / name)
    for inner, _, _ in os.walk(built):
        (folder / Path(inner).relative_to(built)).mkdir(exist_ok=True)
    _write_manifest(folder, new)
    return sum((folder / name).lstat().st_size for name in new)


def _files(folder: Path) -> set[str]:
    """Links count as files, and are not followed."""
    paths = (Path(inner, n) for inner, folders, names in os.walk(folder) for n in folders + names)
    return {p.relative_to(folder).as_posix() for p in paths if p.is_symlink() or not p.is_dir()}


def _write_manifest(folder: Path, files: set[str]) -> None:
    write_atomically(folder / EXPORT_MARK, json.dumps({"files": sorted(files)}, indent=0).encode())
