"""Choosing which of a project's files an export holds."""

import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from footlight.assets.files import File, Root, normalise
from footlight.assets.project import PROJECT_FILE
from footlight.core.diagnostics import ContentError
from footlight.engine.engine import Engine
from footlight.engine.usage import Certainty, FileUse, entry_points, find_usage
from footlight.export.credentials import has_secret_name, holds_secret
from footlight.export.ignoring import GitIgnore

DEVELOPMENT_FILES = ("test_*.py", "conftest.py", "*.pyc", "*.egg-info", "Thumbs.db", "desktop.ini")
EXCLUDED = "matched by --exclude"
SECRET = "keys and environment files"
OUTSIDE = "links that lead out of the project"
IGNORED = "ignored by git"
DEVELOPMENT = "tests, caches and hidden files"


@dataclass
class ExportSelection:
    folders: set[str]
    """Those that the game names, which it gets even if they are empty."""
    files: list[File] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """Names by the reason. One that ends in `/` is a whole folder."""
    exceptions: list[tuple[File, str, FileUse]] = field(default_factory=list)
    """Files kept only because the game uses them, each with the rule that it matched."""
    missed: list[tuple[File, FileUse]] = field(default_factory=list)
    """What the game uses, but `--exclude` matches."""


def select(
    engine: Engine, program: File | None, excluded: Sequence[str], included: Sequence[str]
) -> ExportSelection:
    """Return the files to ship. A pattern matches a file or a folder, by its path or its name."""
    rules = _FileFilter(engine, excluded, included)
    reasons = {file: rules.reason(file) for file in engine.library.files}
    starts = entry_points(engine, (file for file, reason in reasons.items() if not reason))
    modules = filter(None, map(engine.library.find, engine.settings.modules))
    used, folders = find_usage(engine, [*starts, *modules, *filter(None, [program])])
    # The same file has another name in a location that lies within another.
    uses = {_place(file): use for file, use in sorted(used.items(), key=lambda pair: pair[1])}
    listed = set(map(_place, reasons))
    unlisted = {_place(file): file for file in (*_unlisted(engine), *used)}
    reasons |= {f: rules.reason(f, hidden=True) for at, f in unlisted.items() if at not in listed}
    selection = ExportSelection(folders)
    for file, reason in reasons.items():
        use = uses.get(_place(file))
        if reason == EXCLUDED and use:
            selection.missed.append((file, use))
        elif reason and use and file.path.is_file():
            reason = SECRET if _holds_secret(file) else reason
            if reason != SECRET or use.certainty > Certainty.GUESSED:
                selection.exceptions.append((file, reason, use))
                reason = ""
        if reason:
            selection.left_out.setdefault(reason, []).append(file.name)
        else:
            selection.files.append(file)
    return selection


def _place(file: File) -> tuple[Path, str]:
    return file.path, file.member


def _unlisted(engine: Engine) -> Iterator[File]:
    """Yield what lies beside the listed files but is never searched. A folder's name ends in /."""
    for root in engine.library.files.roots:
        paths = {file.path for file in root.files.values()}
        folders = {up for path in paths for up in path.parents if up.is_relative_to(root.path)}
        for path in sorted(entry for folder in folders for entry in folder.iterdir()):
            if path not in paths and path not in folders:
                name = path.relative_to(root.path).as_posix()
                # A zip that is not listed is broken, which the check reports.
                if path.name[0] == "." or path.suffix.lower() != ".zip":
                    yield File(name + "/" * path.is_dir(), root, path)
        for path in sorted({file.path for file in root.files.values() if file.member}):
            prefix = "" if path == root.path else f"{path.relative_to(root.path).as_posix()}/"
            for member in root.archive(path).namelist():
                if not member.endswith(("/", "\\")):
                    yield File(prefix + normalise(member), root, path, member)


class _FileFilter:
    """The reasons to leave a file out, whether or not the game uses it."""

    def __init__(self, engine: Engine, excluded: Sequence[str], included: Sequence[str]) -> None:
        self._engine, self._excluded, self._included = engine, excluded, included
        roots = engine.library.files.roots
        self._git = {root: GitIgnore(root.path, engine.root) for root in roots}

    def reason(self, file: File, *, hidden: bool = False) -> str:
        """Return the highest-priority reason, or an empty string."""
        if file.path == self._engine.root / PROJECT_FILE:
            return ""
        if _matches(file.name, self._excluded):
            return EXCLUDED
        if _matches(file.name, self._included) and file.path.is_file():
            return ""
        real = Path(os.path.realpath(file.path))
        roots = (root for root in reversed(self._git) if real.is_relative_to(root.path))
        home = next(roots, None)
        if any(map(has_secret_name, (file.name, real.name))) and not self._is_content(file):
            return SECRET
        if home is None:
            return OUTSIDE
        # A link exposes its target, so the rules apply to the target too.
        inner = real.relative_to(home.path)
        if self._ignored(home, file.path, file) or self._ignored(home, real, file):
            return IGNORED
        hidden = hidden or not real.is_file() or any(part[0] == "." for part in inner.parts)
        if hidden or _matches(file.name, DEVELOPMENT_FILES):
            return DEVELOPMENT
        return SECRET if _holds_secret(file) else ""

    def _ignored(self, home: Root, path: Path, file: File) -> bool:
        root = home if path.is_relative_to(home.path) else file.root
        return self._git[root].ignores(path / _inner_name(file.member))

    def _is_content(self, file: File) -> bool:
        """Tell whether it is an asset, such as `secret.png`, whatever its name."""
        with suppress(ContentError):
            return self._engine.library.reader_of(file) is not None
        return False


def _inner_name(member: str) -> str:
    return normalise(f"/{member}").lstrip("/")


def _holds_secret(file: File) -> bool:
    # One that cannot be read is reported when it is checked or copied.
    with suppress(OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        archive = file.root.archive(file.path) if file.member else None
        with archive.open(file.member) if archive else file.path.open("rb") as stream:
            return holds_secret(file.name, stream)
    return False


def _matches(name: str, patterns: Sequence[str]) -> bool:
    path = PurePosixPath(name)
    names = (*path.parts, str(path), *map(str, path.parents[:-1]))
    patterns = [pattern.replace("\\", "/").strip("/") for pattern in patterns]
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
