"""Lets several threads build a cache's entries, each entry on only one of them."""

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

E = TypeVar("E", bound=Hashable)


class _ThreadState(threading.local, Generic[E]):
    def __init__(self) -> None:
        self.stack: dict[E, None] = {}


class BuildLocks(Generic[E]):
    def __init__(self) -> None:
        self.local = _ThreadState[E]()
        """Its `stack` has the entries that the calling thread is building, outermost first."""
        self._owners: dict[E, int] = {}
        self._awaited: dict[int, E] = {}
        self._released = threading.Condition()

    def acquire(self, entry: E) -> bool:
        """Take an entry once no other thread has it. Return False if that would be never."""
        me = threading.get_ident()
        if self._owners.setdefault(entry, me) != me and not self._wait(entry, me):
            return False
        self.local.stack[entry] = None
        return True

    def release(self, entry: E) -> None:
        del self.local.stack[entry], self._owners[entry]
        if self._awaited:
            with self._released:
                self._released.notify_all()

    def _wait(self, entry: E, me: int) -> bool:
        with self._released:
            self._awaited[me] = entry
            try:
                while self._owners.setdefault(entry, me) != me:
                    if self._deadlocked(me):
                        return False
                    self._released.wait()
                return True
            finally:
                del self._awaited[me]

    def _deadlocked(self, me: int) -> bool:
        thread: int | None = me
        for _ in self._awaited:
            if thread not in self._awaited:
                break
            if (thread := self._owners.get(self._awaited[thread])) == me:
                return True
        return False
