"""Asset locations (folders and zips), and finding a file in them by its path or base name."""

import os
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from footlight.assets.archives import open_archive
from footlight.core.atomic_files import folded_name
from footlight.core.diagnostics import ContentError, Diagnostics, Location

DEFAULT_GROUP = "General"
BUILTIN_GROUP = "Builtin"
BUILTIN_FOLDER = Path(__file__).parent.parent / "builtin"
MAX_FILE_BYTES = 1 << 30
ALWAYS_UNPACKED_BYTES = 64 << 20
MAX_PACKING = 200
MAX_FILES = 200_000
EXPORT_MARK = "footlight-export.json"
SKIPPED_FOLDERS = frozenset({"__pycache__", "__MACOSX", "node_modules"})


def normalise(name: str) -> str:
    """Return a reference with forward slashes and without `.` or inner `..` parts."""
    return posixpath.normpath(name.replace("\\", "/"))


def escapes(name: str) -> bool:
    """Tell whether a relative path leads out of its location through `..`."""
    return normalise(name).partition("/")[0] == ".."


def is_hidden(name: str) -> bool:
    """Tell whether a path within a location has a hidden part, or one that is a cache."""
    return any(part[:1] == "." or part in SKIPPED_FOLDERS for part in name.split("/"))


def walk_folders(top: Path, *, recurse: bool = True) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder that may hold assets, with its files' names.

    Hidden folders, caches, virtual environments and exports are left out.
    """
    seen = {os.path.realpath(top)}
    for folder, folders, names in os.walk(top, followlinks=True):
        here = Path(folder)
        if here != top and ("pyvenv.cfg" in names or EXPORT_MARK in names):
            folders.clear()
            continue
        wanted = sorted(f for f in folders if not is_hidden(f))
        folders.clear()
        for name in wanted if recurse else ():
            if (real := os.path.realpath(here / name)) not in seen:
                seen.add(real)
                folders.append(name)
        yield here, names


@dataclass(frozen=True, slots=True)
class File:
    """A file in a location. Read it with `Library.read`, so that changes are noticed."""

    name: str
    """The path within the location, with forward slashes. A zip counts as a folder."""
    root: "Root"
    path: Path = field(compare=False)
    """On disk: the file itself, or the zip that holds `member`."""
    member: str = field(default="", compare=False)

    def at(self, line: int = 0, column: int = 0) -> Location:
        return Location(self.name, line, column)

    def sibling(self, reference: str) -> str:
        """Return the name of a reference that starts at this file's folder."""
        return normalise(posixpath.join(posixpath.dirname(self.name), normalise(reference)))

    @property
    def overlay(self) -> bytes | None:
        """The unsaved contents that are read in place of those on disk, if any."""
        overlays = self.root.overlays
        return overlays.get(self.path) if overlays and not self.member else None

    def read_untracked(self) -> bytes:
        if (unsaved := self.overlay) is not None:
            return unsaved
        try:
            if not self.member:
                self._check_size(self.path.stat().st_size)
                return self.path.read_bytes()
            archive = self.root.archive(self.path)
            self._check_size((entry := archive.getinfo(self.member)).file_size)
            if entry.file_size > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING * entry.compress_size):
                message = f"unpacks to {entry.file_size:,} bytes, over {MAX_PACKING} times its size"
                raise ContentError(self.at(), "limit", message, fix="take it out of the zip")
            return archive.read(self.member)
        except (
            OSError,
            KeyError,
            ValueError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            message = f"cannot be read: {getattr(error, 'strerror', None) or error}"
            fix = "check that it exists, is whole and may be read"
            raise ContentError(self.at(), "unreadable-file", message, fix=fix) from None

    def _check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            message = f"has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}"
            raise ContentError(self.at(), "limit", message, fix="split it into smaller files")


class Root:
    """One location: a folder or a zip. It is listed only when a look-up needs that."""

    def __init__(self, path: Path, group: str, recurse: bool, report: Diagnostics) -> None:
        self.path, self.group, self.recurse = path, group, recurse
        self.overlays: dict[Path, bytes] = {}
        """Unsaved contents of its files, which need not be on disk; see `Library.overlay`."""
        self._report = report
        self._archives: dict[Path, zipfile.ZipFile] = {}
        self._listings: dict[str, dict[str, str]] = {}

    @cached_property
    def files(self) -> dict[str, File]:
        """Every file by name, sorted."""
        found: dict[str, File] = {}
        walk = self._walk() if self.path.is_dir() else self._members(self.path, "")
        for file in walk:
            if len(found) == MAX_FILES:
                message = f"holds more than {MAX_FILES:,} files; the rest are not searched"
                fix = "keep the project in a folder of its own"
                self._report.error(Location(str(self.path)), "limit", message, fix=fix)
                break
            found[file.name] = file
        for path in self.overlays:
            name = path.relative_to(self.path).as_posix()
            found.setdefault(name, File(name, self, path))
        return dict(sorted(found.items()))

    @cached_property
    def _by_base_name(self) -> dict[str, list[File]]:
        index: dict[str, list[File]] = {}
        for name, file in self.files.items():
            index.setdefault(folded_name(name.rpartition("/")[2]), []).append(file)
        return index

    @cached_property
    def _by_extension(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in self.files:
            index.setdefault(name.rpartition(".")[2].lower(), []).append(name)
        return index

    def ending_in(self, suffixes: tuple[str, ...]) -> Iterable[File]:
        """Return the files with one of these lower-case endings, sorted; with none, all."""
        names: Iterable[str] = self.files
        if suffixes and all("." in suffix for suffix in suffixes):
            extensions = {suffix.rpartition(".")[2] for suffix in suffixes}
            names = sorted(name for each in extensions for name in self._by_extension.get(each, ()))
        return (self.files[name] for name in names if name.lower().endswith(suffixes or ""))

    def at(self, name: str) -> File | None:
        """Return the file with that whole path, in any letter case."""
        if os.path.isfile(f"{self.path}/{name}"):
            # Where the disk ignores case, each spelling would otherwise be a file of its own.
            if os.path.isfile(f"{self.path}/{name.swapcase()}"):
                name = self._as_stored(name)
            return File(name, self, self.path / name)
        folded = folded_name(name)
        return next((file for file in self.ending(name) if folded_name(file.name) == folded), None)

    def _as_stored(self, name: str) -> str:
        stored = ""
        for part in name.split("/"):
            if (names := self._listings.get(stored)) is None:
                listed = os.listdir(self.path / stored)
                names = self._listings[stored] = {folded_name(n): n for n in listed} | {
                    n: n for n in listed
                }
            stored = posixpath.join(stored, names.get(part) or names.get(folded_name(part), part))
        return stored

    def ending(self, name: str) -> list[File]:
        """Return the files whose path ends with these parts, in any letter case."""
        tail = folded_name(f"/{name}")
        same_name = self._by_base_name.get(tail.rpartition("/")[2], ())
        return [file for file in same_name if folded_name(f"/{file.name}").endswith(tail)]

    def archive(self, path: Path) -> zipfile.ZipFile:
        if path not in self._archives:
            self._archives[path] = open_archive(path)
        return self._archives[path]

    def forget(self) -> None:
        """Discard the cached listings."""
        vars(self).pop("files", None)
        vars(self).pop("_by_base_name", None)
        vars(self).pop("_by_extension", None)
        self._archives, self._listings = {}, {}

    def _walk(self) -> Iterator[File]:
        for here, names in walk_folders(self.path, recurse=self.recurse):
            prefix = "" if here == self.path else f"{here.relative_to(self.path).as_posix()}/"
            for name in names:
                if name.lower().endswith(".zip") and self.recurse:
                    yield from self._members(here / name, f"{prefix}{name}/")
                elif name[0] != "." and name[-1] != "~":
                    yield File(prefix + name, self, here / name)

    def _members(self, path: Path, prefix: str) -> Iterator[File]:
        where = Location(prefix.rstrip("/") or path.name)
        try:
            members = self.archive(path).namelist()
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
            message = f"is not a readable zip: {error}"
            self._report.error(where, "unreadable-file", message, fix="pack or copy it again")
            return
        for member in members:
            name = normalise(member)
            parts = name.split("/")
            if escapes(name) or name.startswith("/"):
                message = f"member {member!r} leaves the zip"
                self._report.error(where, "outside-location", message, fix="repack it without '..'")
            elif not (
                member.endswith(("/", "\\", "~"))
                or is_hidden(name)
                or (len(parts) > 1 and not self.recurse)
            ):
                yield File(prefix + name, self, path, member)


class Files:
    """The locations, in search order. The built-in files are searched last."""

    def __init__(self, report: Diagnostics) -> None:
        self._report = report
        self.roots: list[Root] = []
        self.builtin = Root(BUILTIN_FOLDER, BUILTIN_GROUP, True, report)

    def add(
        self, path: str | os.PathLike[str], group: str = DEFAULT_GROUP, *, recurse: bool = True
    ) -> Root:
        """Add a folder or zip to a group. Adding one twice changes nothing."""
        place = Path(path).resolve()
        if not place.exists():
            raise FileNotFoundError(f"asset location {os.fspath(path)!r} does not exist")
        root = next((root for root in self.roots if root.path == place), None)
        if root is None:
            self.roots.append(root := Root(place, group, recurse, self._report))
        return root

    def candidates(self, name: str, *, exact: bool = False) -> list[File]:
        """Return what a reference may mean: one file, none, or several if it is ambiguous.

        A whole path wins. Unless `exact`, the end of one (a bare file name) is enough.
        """
        name = normalise(name)
        if "\0" in name:
            return []
        if os.path.isabs(name):
            return [file] if (file := self.on_disk(Path(name))) else []
        if escapes(name):
            return []
        for root in self.roots:
            if file := root.at(name):
                return [file]
        for root in () if exact else self.roots:
            if files := root.ending(name):
                return [file for file in files if not file.member] or files
        return [file] if (file := self.builtin.at(name)) else []

    def on_disk(self, path: Path) -> File | None:
        """Return the file at a path on disk, if a location holds it."""
        path = path.parent.resolve() / path.name
        for root in self.roots:
            if path.is_relative_to(root.path):
                return root.at(path.relative_to(root.path).as_posix())
        return None

    def __iter__(self) -> Iterator[File]:
        """Yield the users' files, each once even where one location lies inside another."""
        return self.ending_in(())

    def ending_in(self, suffixes: tuple[str, ...]) -> Iterator[File]:
        """Yield those of the users' files that have one of these lower-case endings."""
        seen: set[tuple[Path, str]] = set()
        for root in self.roots:
            for file in root.ending_in(suffixes):
                if len(self.roots) > 1:
                    if (file.path, file.member) in seen:
                        continue
                    seen.add((file.path, file.member))
                yield file

    def forget(self) -> None:
        for root in self.roots:
            root.forget()
