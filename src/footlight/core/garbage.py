"""Keeping the garbage collector from walking a whole scene."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def collection_paused() -> Iterator[None]:
    """Collections would walk a large scene's plain data again and again, and free none of it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def freeze_survivors() -> None:
    """Collect now, and leave what survives out of all collections until `gc.unfreeze`.

    Walking the modules and a scene stops every thread for 50 ms or more.
    """
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def referrers(*objects: object) -> list[Any]:
    """Return what `gc.get_referrers` does, with the frozen objects that it would miss."""
    gc.unfreeze()
    return gc.get_referrers(*objects)
