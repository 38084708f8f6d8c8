"""What lets a frame go ahead without files, uploads and programs that are not ready."""

import weakref
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Generic, Protocol, TypeVar

from footlight.assets.library import Library
from footlight.assets.workers import Workers

T = TypeVar("T")
A = TypeVar("A")

BUDGET_SECONDS = 0.002
"""How long a frame works on what it can do without."""
SLOW_FRAME_SECONDS, MAX_BUDGETS = 0.05, 50
"""A slower frame gets that much for each such time that the last took, up to so many times."""
STEP_BYTES = 1 << 19
"""How much is sent to the GPU between two looks at the clock."""

Steps = Generator[Callable[[], Any] | None, Any, T]
"""Work that yields between its steps. A function that it yields is run on a worker thread, and
the result is sent back."""


class Job(Protocol):
    def done(self) -> bool: ...


class NotReady(Exception):
    """Try again when the jobs are done.

    Hold it until then: its jobs and its traceback keep alive what has been made so far.
    """

    def __init__(self, *jobs: Job) -> None:
        self.jobs = jobs

    def done(self) -> bool:
        return all(job.done() for job in self.jobs)


def gather(make: Callable[[A], T], items: Iterable[A]) -> list[T]:
    """Return `make` of each item. All are begun, even if one is not ready."""
    made, waits = [], []
    for item in items:
        try:
            made.append(make(item))
        except NotReady as wait:
            waits.append(wait)
    if waits:
        raise NotReady(*waits)
    return made


class Upload(Generic[T]):
    """Runs `Steps`. It is abandoned if nothing holds it."""

    value: T

    def __init__(self, steps: Steps[T], workers: Workers) -> None:
        self._steps: Steps[T] | None = steps
        self._workers = workers
        self._job: Future[Any] | None = None
        self.step()

    def done(self) -> bool:
        return self._steps is None

    @property
    def can_step(self) -> bool:
        """Whether a step is left that would not wait for a worker."""
        return self._steps is not None and (self._job is None or self._job.done())

    def step(self) -> None:
        assert self._steps is not None
        try:
            work = self._steps.send(self._job and self._job.result())
            self._job = work and self._workers.submit(work)
        except StopIteration as end:
            self.value, self._steps, self._job = end.value, None, None


class Streaming:
    def __init__(self, library: Library) -> None:
        self.enabled = False
        """Whether this frame may do without what is not ready."""
        self.deferring = False
        """Whether the caller handles `NotReady`. Any other gets what it asks for, and waits."""
        self._library = library
        self._uploads = weakref.WeakValueDictionary[Hashable, Upload[Any]]()
        self._left, self._deadline, self._began = BUDGET_SECONDS, 0.0, perf_counter()

    @property
    def has_time(self) -> bool:
        """Within `deferred`: whether any of the frame's budget is left."""
        return perf_counter() < self._deadline

    @contextmanager
    def deferred(self, *, counted: bool = True) -> Iterator[None]:
        """Have what is not ready raise `NotReady`. The time is `counted` against the budget."""
        self.deferring, self._deadline = self.enabled, perf_counter() + self._left
        try:
            yield
        finally:
            self.deferring = False
            if counted:
                self._left = self._deadline - perf_counter()

    def prefetch(self, kind: type, names: Iterable[object]) -> None:
        """Raise `NotReady` while deferring, if any of these is the name of a file to be read."""
        if self.deferring:
            jobs = [self._library.prefetch(kind, n) for n in names if isinstance(n, str)]
            if any(jobs):
                raise NotReady(*filter(None, jobs))

    def upload(self, key: Hashable, steps: Callable[[], Steps[T]] | None) -> T | None:
        """Return the result of the upload with that key, or None if there is none.

        While deferring, `steps` starts one.
        """
        upload: Upload[T] | None = self._uploads.get(key) if self._uploads else None
        if upload is None:
            if steps is None or not self.deferring:
                return None
            upload = self._uploads[key] = Upload(steps(), self._library.workers)
        if self.deferring and not upload.done():
            raise NotReady(upload)
        while not upload.done():
            upload.step()
        return upload.value

    def continue_uploads(self) -> None:
        """Spend what is left of the budget on uploads; one step at least."""
        if self._uploads:
            with self.deferred():
                for upload in list(self._uploads.values()):
                    while upload.can_step:
                        upload.step()
                        if not self.has_time:
                            return

    def begin_frame(self, enabled: bool) -> None:
        began, self._began = self._began, perf_counter()
        # A frame that waited for everything, as a scene's first does, is no sign of a slow game.
        last = self._began - began if self.enabled else 0
        budgets = min(max(last / SLOW_FRAME_SECONDS, 1), MAX_BUDGETS)
        self.enabled, self._left = enabled, BUDGET_SECONDS * budgets
