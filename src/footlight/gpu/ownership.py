"""The one process and thread that may use a GL context."""

import os
import threading
from functools import cache

from footlight.gpu.errors import GraphicsError


@cache
def _process() -> int:
    """Return this process's id, without a system call in each frame."""
    return os.getpid()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.cache_clear)


@cache
def _driver_process() -> int:
    """Return the id of the process that loaded the driver. A fork inherits the cached value."""
    return os.getpid()


def _check_not_forked() -> None:
    # A fork copies the driver without its threads, and any call may wait for them for ever.
    if _driver_process() != _process():
        raise GraphicsError(
            "this process was forked from one that had already drawn, and OpenGL does not survive "
            'a fork; start workers with multiprocessing.get_context("spawn"), or before the first '
            "drawing, and make an engine in each"
        )


class ContextOwner:
    """Ties a context to the calling thread. Create it before the first call into the driver."""

    def __init__(self) -> None:
        _check_not_forked()
        self._thread = threading.current_thread()

    @property
    def forked(self) -> bool:
        """Whether this process has only a copy of the context, which it must leave alone."""
        return _driver_process() != os.getpid()

    def check(self) -> None:
        """Raise `GraphicsError` unless the owner is the caller."""
        _check_not_forked()
        if (thread := threading.current_thread()) is not self._thread:
            raise GraphicsError(
                f"the thread {thread.name!r} cannot draw with an OpenGL context that belongs to "
                f"the thread {self._thread.name!r}; draw on that one, or give each thread an engine"
            )
