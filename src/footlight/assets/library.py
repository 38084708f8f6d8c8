"""Assets by kind and name: the readers that make them, and reloading them."""

import os
import time
import traceback
import zlib
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar, TypeVarTuple, cast

from footlight.assets.decoders import Decoders
from footlight.assets.dependency_cache import CacheHandle, CycleError, DependencyCache
from footlight.assets.files import File, Files, escapes
from footlight.assets.image import Image
from footlight.assets.model import Model
from footlight.assets.unread_models import conversion
from footlight.assets.workers import Workers
from footlight.core.diagnostics import (
    NOWHERE,
    PACKAGE_FOLDER,
    ContentError,
    Diagnostic,
    Diagnostics,
    Location,
    Severity,
    display_name,
    is_built_in,
    suggest,
)
from footlight.core.events import Event

T = TypeVar("T")
R = TypeVar("R", bound="Reader")
Owner = TypeVar("Owner", bound="Library | _HasLibrary")
Arguments = TypeVarTuple("Arguments")

# A file written this recently may be written again without its time stamp moving.
RECENT_NS = 2_000_000_000
# A suggestion compares a name with all others, so none is made past this many diagnostics.
MAX_SUGGESTED = 50


def decode_text(data: bytes, file: str, *, strict: bool = False) -> str:
    """Return a file's bytes as UTF-8 text without a BOM and with every line ending as LF.

    Other bytes are replaced; with `strict`, for text that may be saved again, refused.
    """
    where = Location(file, 1)
    try:
        if b"\0" not in data[:4]:
            text = data.decode("utf-8-sig", "strict" if strict else "replace")
            return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    except UnicodeDecodeError as error:
        where = Location(file, error.object.count(b"\n", 0, error.start) + 1)
    raise ContentError(where, "encoding", "is not UTF-8 text", fix="save it as UTF-8")


class Contents(NamedTuple):
    """As a kind of asset: the kind and name of each asset that a name of a file stands for."""

    assets: tuple[tuple[type, str], ...]


class Reader:
    """Turns one family of files into assets. Subclass it and give it to `Library.register`.

    A reader reaches files and other assets through `self.library` alone, which is all it takes
    to reload. It reports to `library.report` and reads on, or raises `ContentError` to give up.
    """

    suffixes: ClassVar[tuple[str, ...]] = ()
    """Lower case. The reader with the longest suffix gets a file."""
    threaded: ClassVar[bool] = False
    """Whether a game in a window may have `read` run on worker threads, several at once."""

    def __init__(self, library: "Library") -> None:
        self.library: Library = library
        """Where it gets files and other assets."""

    def claims(self, file: File) -> bool:
        """Tell whether a file with no known suffix is this reader's."""
        return False

    def redirect(self, name: str) -> str:
        """Return the name to use instead of `name` in every look-up of an asset."""
        return name

    def read(self, kind: type, file: File, part: str) -> object | None:
        """Return the file as an asset of that kind; `part` follows `#` in the name."""
        return None

    def lookup(self, kind: type, name: str) -> object | None:
        """Return an asset whose name is not that of a file."""
        return None

    def names(self, kind: type) -> Iterable[str]:
        """Return the names that `lookup` knows."""
        return ()

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        """Return the kind and name of each asset in a file, the one to show first."""
        return ()

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        """Return what the files define, as JSON data by section and name."""
        return {}


class Library:
    """Finds, builds, caches and hot-reloads assets. A kind is the asset's class."""

    def __init__(self, report: Diagnostics | None = None) -> None:
        self.report: Diagnostics = Diagnostics() if report is None else report
        """Where faults in content are reported."""
        self.files: Files = Files(self.report)
        """The folders and archives that it searches."""
        self.readers: list[Reader] = []
        self.version = 0
        """Grows whenever a reload changes something."""
        self.on_read: Event[[File]] = Event()
        """Called with each file that `read` is asked for."""
        self.workers = Workers(self.report)
        self.decoders: Decoders = Decoders()
        """Runs the native decoders of compressed meshes and textures."""
        self._cache = DependencyCache(self.report)
        self._unannounced = False
        self._digests: dict[File, tuple[object, int]] = {}

    def register(self, reader: Callable[["Library"], R]) -> R:
        """Add a reader. Among equals, the one registered last is asked first."""
        instance = reader(self)
        self.readers.insert(0, instance)
        return instance

    def reader(self, kind: type[R]) -> R:
        """Return the registered reader of that class."""
        return next(reader for reader in self.readers if isinstance(reader, kind))

    def reader_of(self, file: File) -> Reader | None:
        name = file.name.lower()
        matches = [(len(s), r) for r in self.readers for s in r.suffixes if name.endswith(s)]
        if matches:
            return max(matches, key=lambda match: match[0])[1]
        return next((reader for reader in self.readers if reader.claims(file)), None)

    def derive(self, key: Hashable, build: Callable[[], T], *, probe: bool = False) -> T | None:
        """Cache a reader's intermediate result; see `DependencyCache.derive`.

        It is None if the build raised `ContentError`. Raises `CycleError` if `key` is being built.
        """
        return self._cache.derive(key, build, probe=probe)

    def derive_handle(self, key: Hashable, build: Callable[[], T]) -> CacheHandle[T | None]:
        """Like `derive`, but the result and its faults are kept only while the handle lives."""
        return self._cache.handle(key, build)

    def find(self, name: str, *, exact: bool = False) -> File | None:
        """Return the one file that a reference means; see `Files.candidates`."""
        files = self._candidates(name, exact)
        return files[0] if len(files) == 1 else None

    def listing(self, *suffixes: str) -> tuple[File, ...]:
        """Return the users' files with one of these lower-case endings, or all of them."""
        key = "listing", suffixes
        return self._cache.derive(key, lambda: tuple(self.files.ending_in(suffixes)), probe=True)

    def read(self, file: File) -> bytes:
        """Return a file's bytes, or raise `ContentError`."""
        self.on_read(file)
        stamp = self._stamp(file)
        try:
            data = file.read_untracked()
            self._digests[file] = stamp, zlib.crc32(data)
            return data
        finally:
            self._cache.derive(("digest", file), lambda: self._digest(file), probe=True)

    def text(self, file: File, *, strict: bool = False) -> str:
        """Return a file as text; see `decode_text`."""
        return decode_text(self.read(file), file.name, strict=strict)

    def get(self, kind: type[T], name: str) -> T | None:
        """Return an asset, or None if nothing has that name. That is not reported."""
        return cast("T | None", self._cache.derive((kind, name), lambda: self._load(kind, name)))

    def peek(self, kind: type[T], name: str) -> T | None:
        """Like `get`, but without keeping the asset, and its faults, past the next reload."""
        return self.peek_handle(kind, name).value

    def peek_handle(self, kind: type[T], name: str) -> CacheHandle[T | None]:
        """Like `get`, but the asset is kept and reloaded only while the handle lives."""
        handle = self._cache.handle((kind, name), lambda: self._load(kind, name))
        return cast("CacheHandle[T | None]", handle)

    def hold(self, *kinds: type) -> list[CacheHandle[Any]]:
        """Return handles to the assets of these kinds that are loaded now."""
        return self._cache.handles_to(lambda key: type(key) is tuple and key[0] in kinds)

    def prefetch(self, kind: type, name: str) -> "Future[Any] | None":
        """In real time, have a worker thread read an asset, and return that job until it is done.

        The asset is kept while the job is held. Asking for it sooner waits for it.
        """
        workers, key = self.workers, (kind, name)
        if not workers.real_time:
            return None
        if (job := workers.loads.get(key)) is not None and not job.cancelled():
            return None if job.done() else job
        if self._cache.has(key):
            return None
        reader = self._cache.handle(("reader", name), lambda: self._reader_named(name)).value
        if reader is None or not reader.threaded:
            return None
        return workers.load(key, lambda: self._read_ahead(kind, name))

    def require(
        self, kind: type[T], name: str, where: Location = NOWHERE, severity: Severity = "error"
    ) -> T | None:
        """Return an asset, or report at `where` why there is none."""
        key = "require", kind, name, where, severity
        return self._cache.derive(key, lambda: self._require(kind, name, where, severity))

    def handle(
        self, kind: type[T], name: str, where: Location = NOWHERE, severity: Severity = "error"
    ) -> CacheHandle[T | None]:
        """Like `require`, but the asset is kept and reloaded only while the handle lives."""
        key = "require", kind, name, where, severity
        return self._cache.handle(key, lambda: self._require(kind, name, where, severity))

    def hold_fault(self, fault: Diagnostic) -> CacheHandle[None]:
        """Report a fault for as long as the handle lives."""
        return self._cache.handle(("fault", fault), lambda: self.report.add(fault))

    def names(self, kind: type) -> list[str]:
        """Return the names of that kind which are not those of files."""
        return [name for reader in self.readers for name in reader.names(kind)]

    def reload(self) -> bool:
        """Pick up changed, new and deleted files; tell whether anything in use changed."""
        self.workers.pause()
        self.files.forget()
        changed, self._unannounced = self._cache.refresh() or self._unannounced, False
        self.version += changed
        return changed

    def reload_file(self, path: Path) -> None:
        """Reload one file only. The next `reload` counts that as a change."""
        name = path.name.casefold()

        def concerns(key: Any) -> bool:
            if key[0] == "digest":
                return bool(key[1].path == path)
            return bool(key[0] == "find" and key[1].casefold().endswith(name))

        self.workers.pause()
        self.files.forget()
        self._unannounced |= self._cache.refresh(concerns)

    def overlay(self, path: Path, data: bytes | None) -> None:
        """Read `data` in place of the file at a resolved path; with None, the file again.

        What depends on it is rebuilt. Folders are listed again only if a file comes or goes.
        """
        roots = [root for root in self.files.roots if path.is_relative_to(root.path)]
        held = any(path in root.overlays for root in roots)
        for root in roots:
            if data is None:
                root.overlays.pop(path, None)
            else:
                root.overlays[path] = data
        if held != (data is not None) and not path.is_file():
            self.reload()
        else:
            self.reload_contents({path})

    def reload_contents(self, paths: Collection[Path]) -> None:
        """Take up changes within these files, and look at nothing else on disk."""

        def concerns(key: Any) -> bool:
            return type(key) is tuple and type(key[-1]) is File and key[-1].path in paths

        self.workers.pause()
        self._unannounced |= self._cache.refresh(concerns)

    @property
    def keep_good(self) -> bool:
        """Whether an asset keeps its last good state through an edit that breaks it."""
        return self._cache.keep_good

    @keep_good.setter
    def keep_good(self, keep: bool) -> None:
        self._cache.keep_good = keep

    def collect(self, *, keep_faults: bool = False) -> None:
        """Evict unused assets, and their diagnostics unless `keep_faults`."""
        self.workers.pause()
        self._cache.collect(keep_faults=keep_faults)

    def close(self) -> None:
        """Stop loading, and forget the files that it has found."""
        self.workers.close()
        self.decoders.close()
        self.files.forget()

    def missing_file(
        self, name: str, where: Location, severity: Severity = "error", what: str = "file"
    ) -> Diagnostic:
        """Return the diagnostic that explains why `find` gives None for a reference."""
        return self._missing(what, name, where, severity, None)

    def _candidates(self, name: str, exact: bool) -> list[File]:
        key = "find", name, exact
        return self._cache.derive(key, lambda: self.files.candidates(name, exact=exact), probe=True)

    def _stamp(self, file: File) -> object:
        if file.overlay is not None:
            return None
        try:
            status = file.path.stat()
        except OSError:
            return None
        recent = abs(time.time_ns() - status.st_mtime_ns) < RECENT_NS
        return None if recent else (status.st_mtime_ns, status.st_ctime_ns, status.st_size)

    def _digest(self, file: File) -> int | None:
        stamp = self._stamp(file)
        if stamp is None or self._digests.get(file, (None,))[0] != stamp:
            try:
                self._digests[file] = stamp, zlib.crc32(file.read_untracked())
            except ContentError:
                return None
        return self._digests[file][1]

    def _locate(self, name: str) -> tuple[File | None, str]:
        """Return the file that a name means and the part after its `#`."""
        if name.startswith("builtin:"):
            return None, ""
        for reader in self.readers:
            name = reader.redirect(name)
        if (file := self.find(name)) is not None or "#" not in name:
            return file, ""
        path, _, part = name.rpartition("#")
        return self.find(path), part

    def _reader_named(self, name: str) -> Reader | None:
        file, _ = self._locate(name)
        return self.reader_of(file) if file else None

    def _read_ahead(self, kind: type, name: str) -> CacheHandle[object]:
        handle: CacheHandle[object] = self.peek_handle(kind, name)
        if isinstance(handle.value, Model):
            handle.value.sphere()  # It keeps the answer, which takes a pass over every vertex.
        return handle

    def _load(self, kind: type, name: str) -> object | None:
        file, part = self._locate(name)
        reader = file and self.reader_of(file)
        if kind is Contents:
            return _contents(reader, file, part) if file and reader else None
        if file and reader and (asset := _read(reader, kind, file, part)) is not None:
            return asset
        for reader in self.readers:
            if (asset := reader.lookup(kind, name)) is not None:
                return asset
        return None

    def _require(self, kind: type[T], name: str, where: Location, severity: Severity) -> T | None:
        what = display_name(kind)
        try:
            asset = self.get(kind, name)
        except CycleError:
            message = f"{what} {name!r} contains itself"
            self.report.error(where, "cycle", message, fix="remove this reference")
            return None
        if asset is not None:
            return asset
        file, _ = self._locate(name)
        if file is None:
            self.report.add(self._missing(what, name, where, severity, kind))
        elif not self.report.has_errors_in(file.name):
            reader = self.reader_of(file)
            held = [n for k, n in (reader.contents(file) if reader else ()) if k is kind]
            fix = suggest(name, held) if held else f"name a file that holds the {what}"
            if reader is None:
                fix = f"check the name, or convert the {what} to a format that Footlight reads"
                fix = conversion(file.name) or fix
            elif what == "material" and any(k is Image for k, _ in reader.contents(file)):
                fix = f"make it a material's texture: {{texture: {name}}}, fl.Material(texture=...)"
            message = f"{file.name} gives no {what} {name!r}"
            self.report.add(Diagnostic(severity, where, "wrong-kind", message, fix))
        return None

    def _missing(
        self, what: str, name: str, where: Location, severity: Severity, kind: type | None
    ) -> Diagnostic:
        if len(files := self._candidates(name, False)) > 1:
            message = f"{what} {name!r} could be any of {len(files)} files"
            fix = f"write {' or '.join(repr(file.name) for file in files[:4])}"
            return Diagnostic(severity, where, "ambiguous-name", message, fix)
        if escapes(name) or (os.path.isabs(name) and os.path.exists(name)):
            fix = "move it inside, or add its folder as a location (--assets, or assets=[...])"
            message = f"{what} {name!r} lies outside every asset location"
            return Diagnostic(severity, where, "outside-location", message, fix)
        fix = "create it, or add its folder as a location (--assets, or assets=[...])"
        if len(self.report) < MAX_SUGGESTED:
            if name in (known := [] if kind is None else self.names(kind)):
                message, fix = f"{what} {name!r} cannot be built", "correct its definition's errors"
                return Diagnostic(severity, where, "missing-asset", message, fix)
            fix = self._suggestion(name, known, kind, fix)
        return Diagnostic(severity, where, "missing-asset", f"no {what} is named {name!r}", fix)

    def _suggestion(self, name: str, known: list[str], kind: type | None, otherwise: str) -> str:
        if f"builtin:{name}" in known:
            return f"did you mean 'builtin:{name}'?"
        if "." in name:
            alike = self.listing(name[name.rindex(".") :].lower())
            known += [f.name if "/" in name else f.name.rpartition("/")[2] for f in alike]
        elif kind is not None:
            for file in self.listing():
                if f"/{name.lower()}." in f"/{file.name.lower()}" and (r := self.reader_of(file)):
                    with suppress(ContentError, CycleError):
                        if (kind, file.name) in r.contents(file):
                            return f"did you mean {file.name!r}?"
        return suggest(name, known, otherwise)


class _HasLibrary(Protocol):
    library: Library


def derived(build: Callable[[Owner, *Arguments], T]) -> Callable[[Owner, *Arguments], T | None]:
    """Cache a function's results by its arguments, with `Library.derive`.

    Its first argument is the library, or has it as `library`.
    """

    @wraps(build)
    def cached(owner: Owner, *arguments: *Arguments) -> T | None:
        library = owner if isinstance(owner, Library) else owner.library
        return library.derive((build, owner, *arguments), lambda: build(owner, *arguments))

    return cached


def _contents(reader: Reader, file: File, part: str) -> Contents:
    listed = tuple(reader.contents(file))
    named = tuple(pair for pair in listed if pair[1].partition("#")[2] == part)
    if part and not named:  # Such as a glTF's mesh, which is not listed.
        return Contents(tuple((kind, f"{file.name}#{part}") for kind, _ in listed[:1]))
    return Contents(named or listed)


def _read(reader: Reader, kind: type, file: File, part: str) -> object | None:
    """Read a file. An exception from a user's reader becomes a diagnostic, so the game goes on."""
    try:
        return reader.read(kind, file, part)
    except (ContentError, CycleError):
        raise
    except Exception as error:
        if is_built_in(type(reader)):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        last = ([f for f in frames if not f.filename.startswith(PACKAGE_FOLDER)] or frames)[-1]
        message = f"{type(reader).__name__} raised {error!r}"
        fix = f"correct the file, or {os.path.basename(last.filename)}:{last.lineno}"
        raise ContentError(file.at(), "script", message, fix=fix) from error
