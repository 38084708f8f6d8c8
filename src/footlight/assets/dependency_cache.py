"""A cache that tracks each result's dependencies, and rebuilds it when one of them changes."""

import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from footlight.assets.build_locks import BuildLocks
from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import ContentError, Diagnostic, Diagnostics

T = TypeVar("T")


class CycleError(Exception):
    """A result was asked for while it was being built."""


class CacheEntry(Generic[T]):
    """One cached result, with its dependencies and the diagnostics that its build reported."""

    __slots__ = ("_errors", "build", "changed", "checked", "deps", "probe", "reports", "value")
    value: T

    def __init__(self, build: Callable[[], T], probe: bool) -> None:
        self.build = build
        self.probe = probe
        self.deps: dict[CacheEntry[Any], None] = {}
        self.reports: list[Diagnostic] = []
        self.checked = self.changed = -1
        self._errors = 0

    def update(self, value: T, revision: int, failed: bool, keep_good: bool) -> None:
        """Store a newly built value, unless it equals the old one or has more errors."""
        errors = len({(d.code, d.message) for d in self.reports if d.severity == "error"})
        if keep_good and self.changed >= 0 and not self.probe and (failed or errors > self._errors):
            return
        self._errors = errors
        if self.changed < 0 or not _same(self.value, value):
            self.value, self.changed = value, revision


def _same(old: object, new: object) -> bool:
    try:
        return bool(old == new) and _places(old) == _places(new)
    except ValueError:  # Arrays inside: they do not compare to one truth value.
        return False


def _places(value: object) -> object:
    """A material that has only moved counts as changed, so that its faults move with it."""
    if isinstance(value, dict):
        return [item.places() for item in value.values() if isinstance(item, MaterialAsset)]
    return value.places() if isinstance(value, MaterialAsset) else None


class CacheHandle(Generic[T]):
    """Keeps a result up to date for as long as the handle lives."""

    __slots__ = ("__weakref__", "entry")

    def __init__(self, entry: CacheEntry[T]) -> None:
        self.entry = entry

    @property
    def value(self) -> T:
        return self.entry.value


class DependencyCache:
    """Results by key. Whatever a build asks of the cache is recorded as one of its dependencies.

    Any thread may ask for results, but none while another runs `refresh` or `collect`.
    """

    def __init__(self, report: Diagnostics) -> None:
        self.report = report
        self.keep_good = True
        """Whether a rebuild that fails, or has more errors, leaves the last good value in place."""
        self._revision = 0
        self._entries: dict[object, CacheEntry[Any]] = {}
        self._locks = BuildLocks[CacheEntry[Any]]()
        self._pinned: dict[CacheEntry[Any], None] = {}
        self._handles: weakref.WeakSet[CacheHandle[Any]] = weakref.WeakSet()

    @property
    def _building(self) -> dict[CacheEntry[Any], None]:
        return self._locks.local.stack

    def has(self, key: object) -> bool:
        """Tell whether the result for `key` has been built."""
        return (entry := self._entries.get(key)) is not None and entry.changed >= 0

    def derive(self, key: object, build: Callable[[], T], *, probe: bool = False) -> T:
        """Return the result for `key`, built on first use and again after a dependency changes.

        What the build reports is withdrawn when it is rebuilt. A rebuild that fails, or has more
        errors, leaves the last good value in place; an equal result does not invalidate dependants.
        A `probe` reads external state, such as the disk, so every `refresh` rebuilds it.
        """
        entry = self._entry(key, build, probe)
        deps = next(reversed(self._building)).deps if self._building else self._pinned
        deps[entry] = None
        return entry.value

    def handle(self, key: object, build: Callable[[], T]) -> CacheHandle[T]:
        """Like `derive`, but the result is evicted once its handles are gone."""
        handle = CacheHandle(self._entry(key, build, False))
        self._handles.add(handle)
        return handle

    def handles_to(self, chosen: Callable[[Any], bool]) -> list[CacheHandle[Any]]:
        """Return a handle to each result, other than None, that has been built under such a key."""
        built = (
            entry for key, entry in self._entries.items() if entry.changed >= 0 and chosen(key)
        )
        handles = [CacheHandle(entry) for entry in built if entry.value is not None]
        self._handles.update(handles)
        return handles

    def refresh(self, only: Callable[[Any], bool] | None = None) -> bool:
        """Rebuild what is out of date, evict what is unused, and tell whether a result changed.

        `only` selects, by their keys, the probes to run again. Nothing is evicted then.
        """
        self._revision += 1
        for key, entry in self._entries.items() if only else ():
            if only and entry.probe and not only(key):
                entry.checked = self._revision
        roots = self._roots()
        for entry in roots:
            self._verify(entry)
        if only is None:
            self.collect()
        return any(entry.changed == self._revision for entry in roots)

    def collect(self, *, keep_faults: bool = False) -> None:
        """Drop the results that nothing uses, and withdraw what they reported."""
        used = set(self._roots())
        used.update(entry for entry in self._entries.values() if keep_faults and entry.reports)
        pending = list(used)
        while pending:
            fresh = pending.pop().deps.keys() - used
            used |= fresh
            pending += fresh
        for key in [key for key, entry in self._entries.items() if entry not in used]:
            self.report.retract(self._entries.pop(key).reports)

    def _roots(self) -> list[CacheEntry[Any]]:
        return [*self._pinned, *(handle.entry for handle in self._handles)]

    def _entry(self, key: object, build: Callable[[], T], probe: bool) -> CacheEntry[T]:
        entry = self._entries.get(key)
        if entry is None:
            entry = self._entries.setdefault(key, CacheEntry(build, probe))
        if entry in self._building:
            raise CycleError(key)
        self._verify(entry)
        return entry

    def _verify(self, entry: CacheEntry[Any]) -> None:
        if entry.checked == self._revision:
            return
        if not self._locks.acquire(entry):
            raise CycleError(entry)
        try:
            if entry.checked == self._revision:  # Another thread has just built it.
                return
            if entry.changed < 0 or entry.probe or self._outdated(entry):
                self._rebuild(entry)
            entry.checked = self._revision
        finally:
            self._locks.release(entry)

    def _outdated(self, entry: CacheEntry[Any]) -> bool:
        # In order of use: a dependency that the new build would not ask for must not be rebuilt.
        for dependency in entry.deps:
            if dependency in self._building:
                return True
            self._verify(dependency)
            if dependency.changed > entry.checked:
                return True
        return False

    def _rebuild(self, entry: CacheEntry[Any]) -> None:
        entry.deps, outdated = {}, entry.reports
        try:
            with self.report.capture() as entry.reports:
                try:
                    value, failed = entry.build(), False
                except ContentError as error:
                    self.report.add(error.diagnostic)
                    value, failed = None, True
        finally:
            self.report.retract(outdated)
        entry.update(value, self._revision, failed, self.keep_good)
