"""Times Python's garbage collections."""

import gc
from collections import deque
from time import perf_counter

from footlight.profiling.timeline import Label

MAX_PAUSES = 4096


class CollectionTimer:
    """A collection on any thread stops the game, so it counts them all."""

    def __init__(self) -> None:
        self._pauses: deque[tuple[float, float, Label]] = deque(maxlen=MAX_PAUSES)
        self._start = perf_counter()
        gc.callbacks.append(self._notice)

    def take(self, start: float, end: float) -> list[tuple[float, float, Label]]:
        """Return the collections between two times, and forget all up to the second."""
        taken = []
        while self._pauses and self._pauses[0][1] <= end:
            taken.append(self._pauses.popleft())
        return [pause for pause in taken if pause[0] >= start]

    def close(self) -> None:
        gc.callbacks.remove(self._notice)

    def _notice(self, phase: str, details: dict[str, int]) -> None:
        if phase == "start":
            self._start = perf_counter()
        else:
            label: Label = "gc", f"generation {details['generation']}"
            self._pauses.append((self._start, perf_counter(), label))
