"""Results that remember what they were made from, and are rebuilt when that changes."""

import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from footlight.core.diagnostics import ContentError, Diagnostic, Diagnostics

T = TypeVar("T")


class CycleError(Exception):
    """A result was asked for while it was being built."""


class CacheEntry(Generic[T]):
    """One remembered result."""

    __slots__ = ("_faults", "build", "changed", "checked", "probe", "reports", "sources", "value")
    value: T

    def __init__(self, build: Callable[[], T], probe: bool) -> None:
        self.build = build
        self.probe = probe
        self.sources: dict[CacheEntry[Any], None] = {}
        self.reports: list[Diagnostic] = []
        self.checked = self.changed = -1
        self._faults = 0

    def offer(self, value: T, revision: int, gave_up: bool) -> None:
        """Take a newly built value, unless it is the same, or worse than the old one."""
        faults = len({(d.code, d.message) for d in self.reports if d.severity == "error"})
        if self.changed >= 0 and not self.probe and (gave_up or faults > self._faults):
            return
        self._faults = faults
        if self.changed < 0 or not _same(self.value, value):
            self.value, self.changed = value, revision


def _same(old: object, new: object) -> bool:
    try:
        return bool(old == new)
    except ValueError:  # Arrays inside: they do not compare to one truth value.
        return False


class CacheHandle(Generic[T]):
    """Keeps a result up to date for as long as the handle lives."""

    __slots__ = ("__weakref__", "slot")

    def __init__(self, slot: CacheEntry[T]) -> None:
        self.slot = slot

    @property
    def value(self) -> T:
        return self.slot.value


class DependencyCache:
    """Slots by key. Whatever a build asks of the memo becomes one of its sources."""

    def __init__(self, report: Diagnostics) -> None:
        self.report = report
        self._revision = 0
        self._slots: dict[object, CacheEntry[Any]] = {}
        self._building: dict[CacheEntry[Any], None] = {}
        self._pinned: dict[CacheEntry[Any], None] = {}
        self._handles: weakref.WeakSet[CacheHandle[Any]] = weakref.WeakSet()

    def derive(self, key: object, build: Callable[[], T], *, probe: bool = False) -> T:
        """Return the result for `key`, built on first use and again after a source changes.

        What the build reports is withdrawn when it is rebuilt. A rebuild that gives up, or has
        more errors, leaves the last good value in place; an equal one does not disturb dependants.
        A `probe` looks at the outside world, and so is rebuilt by every `refresh`.
        """
        slot = self._slot(key, build, probe)
        users = next(reversed(self._building)).sources if self._building else self._pinned
        users[slot] = None
        return slot.value

    def handle(self, key: object, build: Callable[[], T]) -> CacheHandle[T]:
        """Return a result like `derive`, but one that is forgotten once its handles are gone."""
        handle = CacheHandle(self._slot(key, build, False))
        self._handles.add(handle)
        return handle

    def refresh(self, only: Callable[[Any], bool] | None = None) -> bool:
        """Rebuild what is out of date, drop what is unused, and tell whether a result changed.

        `only` chooses, by their keys, the probes that look again. Nothing is dropped then.
        """
        self._revision += 1
        for key, slot in self._slots.items() if only else ():
            if only and slot.probe and not only(key):
                slot.checked = self._revision
        roots = self._roots()
        for slot in roots:
            self._verify(slot)
        if only is None:
            self.collect()
        return any(slot.changed == self._revision for slot in roots)

    def collect(self, *, keep_faults: bool = False) -> None:
        """Drop the results that nothing uses, and withdraw what they reported."""
        used = set(self._roots())
        used.update(slot for slot in self._slots.values() if keep_faults and slot.reports)
        pending = list(used)
        while pending:
            fresh = pending.pop().sources.keys() - used
            used |= fresh
            pending += fresh
        for key in [key for key, slot in self._slots.items() if slot not in used]:
            self.report.retract(self._slots.pop(key).reports)

    def _roots(self) -> list[CacheEntry[Any]]:
        return [*self._pinned, *(handle.slot for handle in self._handles)]

    def _slot(self, key: object, build: Callable[[], T], probe: bool) -> CacheEntry[T]:
        slot = self._slots.get(key)
        if slot is None:
            slot = self._slots[key] = CacheEntry(build, probe)
        if slot in self._building:
            raise CycleError(key)
        self._verify(slot)
        return slot

    def _verify(self, slot: CacheEntry[Any]) -> None:
        if slot.checked == self._revision:
            return
        self._building[slot] = None
        try:
            if slot.changed < 0 or slot.probe or self._outdated(slot):
                self._rebuild(slot)
            slot.checked = self._revision
        finally:
            del self._building[slot]

    def _outdated(self, slot: CacheEntry[Any]) -> bool:
        # In order of use: a source that the new build would not ask for must not be rebuilt.
        for source in slot.sources:
            if source in self._building:
                return True
            self._verify(source)
            if source.changed > slot.checked:
                return True
        return False

    def _rebuild(self, slot: CacheEntry[Any]) -> None:
        slot.sources, outdated = {}, slot.reports
        try:
            with self.report.capture() as slot.reports:
                try:
                    value, gave_up = slot.build(), False
                except ContentError as error:
                    self.report.add(error.diagnostic)
                    value, gave_up = None, True
        finally:
            self.report.retract(outdated)
        slot.offer(value, self._revision, gave_up)
