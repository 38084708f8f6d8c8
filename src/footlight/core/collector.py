"""Keeping Python's garbage collector from searching what is known to live on."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused() -> Iterator[bool]:
    """Wrap work that makes many objects and little garbage. Yields whether it was collecting."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield collecting
    finally:
        if collecting:
            gc.enable()


@contextmanager
def lasting() -> Iterator[None]:
    """Like `paused`, for work that is done only once: what it makes is not searched after it."""
    with paused() as collecting:
        yield
        # Together these make every object old, unsearched; but what a program froze must stay so.
        if collecting and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
