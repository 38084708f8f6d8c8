"""The threads that decode files and simplify meshes while a game goes on."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from footlight.core.diagnostics import Diagnostics

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

SWITCH_SECONDS = 0.0002


class Workers:
    def __init__(self, report: Diagnostics) -> None:
        self.real_time = False
        """Whether frames go ahead without what is not ready, as those of a window must."""
        self.loads = WeakValueDictionary[Hashable, Future[Any]]()
        """The jobs that use the library, while they run or someone holds them."""
        self._report = report
        self._pool: ThreadPoolExecutor | None = None

    def submit(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> Future[T]:
        """Start work that does not use the library."""
        if self._pool is None:
            count = min(max(os.cpu_count() or 1, 2), 4)
            self._pool = ThreadPoolExecutor(count, "footlight", self._report.hold_back)
        return self._pool.submit(work, *arguments)

    def load(self, key: Hashable, work: Callable[[], T]) -> Future[T]:
        """Start work that uses the library."""
        job = self.loads[key] = self.submit(work)
        return job

    def import_ahead(self, modules: Iterable[str]) -> Future[None] | None:
        """In real time, start importing those that are not loaded, and return that job."""
        missing = [name for name in modules if name not in sys.modules]
        return self.submit(_import, missing) if missing and self.real_time else None

    def pause(self) -> None:
        """Have the library to oneself. Loads that have not begun are cancelled."""
        wait([job for job in list(self.loads.values()) if not job.cancel()])
        self._report.announce()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None
        self._report.announce()


def _import(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(ImportError):  # The feature reports it, once it is used.
            import_module(name)


@contextmanager
def short_time_slices() -> Iterator[None]:
    """Have threads hand over the GIL sooner than Python's 5 ms.

    A frame releases it many times, and each time may have to wait that long for a worker.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, SWITCH_SECONDS))
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
