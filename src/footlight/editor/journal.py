"""Changing several files as one: after a failure or a kill, all are as they were before."""

import base64
import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from footlight.core.atomic_files import case_variants, write_atomically
from footlight.editor.files import digest_of, missing_folders, read_if_present, remove_if_empty
from footlight.editor.private_files import FOLDER, locked, private_folder

Moves = Mapping[Path, Path]
Rewrites = Mapping[Path, tuple[bytes, bytes]]
"""By the path that a file has before any move: its bytes before and after."""


@contextmanager
def transaction(
    root: Path, rewrites: Rewrites, moves: Moves, recovery_files: Iterable[Path]
) -> Iterator[None]:
    """Rewrite and move files, or raise and change none. A kill within the block undoes it too.

    The block is for bringing the recovery files up to date, as they must match the saved ones.
    """

    def name(path: Path) -> str:
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    def backup(path: Path, old: bytes, new: bytes | None) -> tuple[str, str, str]:
        return name(path), base64.b64encode(old).decode(), digest_of(new)

    files = [backup(path, *versions) for path, versions in rewrites.items()]
    files += (backup(path, path.read_bytes(), None) for path in recovery_files)
    plan = {
        "files": files,
        "moves": [(name(source), name(target)) for source, target in moves.items()],
        "folders": [*map(name, missing_folders(moves.values()))],
    }
    journal = private_folder(root) / f"journal-{secrets.token_hex(4)}.json"
    with locked(journal):
        write_atomically(journal, json.dumps(plan).encode())
        try:
            for path, (_, new) in rewrites.items():
                write_atomically(path, new)
            for source, target in moves.items():
                _move(source, target)
        except BaseException:
            _roll_back(root, plan)
            journal.unlink()
            raise
        try:
            yield
        finally:
            journal.unlink()


def roll_back_interrupted(root: Path) -> bool:
    """Take back what a killed editor left half done, and tell whether there was any."""
    found = False
    for journal in (root / FOLDER).glob("journal-*.json"):
        # A running editor holds the lock of its own.
        with suppress(OSError, ValueError, LookupError, TypeError), locked(journal):
            _roll_back(root, json.loads(journal.read_bytes()))
            journal.unlink()
            found = True
    return found


def _roll_back(root: Path, plan: Mapping[str, Any]) -> None:
    """It may be repeated, and spares whatever someone else has changed meanwhile."""
    for names in reversed(plan["moves"]):
        source, target = (root / name for name in names)
        if os.path.lexists(target) and source not in case_variants(source):
            _move(target, source)
    for name, old, digest in plan["files"]:
        path = root / name
        if not digest or digest_of(read_if_present(path)) == digest:
            write_atomically(path, base64.b64decode(old))
    remove_if_empty(root / name for name in plan["folders"])


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)
