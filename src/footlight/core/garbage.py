"""Keeping the garbage collector from walking a whole scene."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_frozen = False
"""Whether `freeze_survivors` has frozen objects. A process has only one collector."""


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
    """Collect now, and leave what survives out of all collections until `unfreeze`.

    Walking the modules and a scene stops every thread for 40 ms or more. If the program has
    called `gc.freeze` itself, this only collects: its objects could not be told from ours later.
    """
    global _frozen
    unfreeze()
    gc.collect()
    # Python 3.12 counts its immortal objects as frozen, so `gc.get_freeze_count` cannot tell.
    if _frozen := any(each is sys.modules for each in gc.get_objects()):
        gc.freeze()


def unfreeze() -> None:
    """Undo `freeze_survivors`."""
    global _frozen
    if _frozen:
        _frozen = False
        gc.unfreeze()


def referrers(*objects: object) -> list[Any]:
    """Return what `gc.get_referrers` does, with the frozen objects that it would miss."""
    gc.unfreeze()
    return gc.get_referrers(*objects)
