"""A progress bar for the terminal."""

import os
import shutil
import sys
import time
from typing import Self

from footlight.cli.excerpts import printable

DELAY_SECONDS = 0.5
REDRAW_SECONDS = 0.1
BAR_CELLS = 20


class Progress:
    """Shows on stderr if that is a terminal, after a short delay, and is erased at the end.

    With FOOTLIGHT_PROGRESS set, as by the editor, each slow item is a line for a program to read.
    """

    def __init__(self, verb: str, total: int) -> None:
        self._verb, self._total, self._done = verb, total, 0
        self._wanted, self._shown = sys.stderr.isatty(), False
        self._due = time.monotonic() + DELAY_SECONDS

    def advance(self, item: str = "", *, slow: bool = False) -> None:
        """Count the item that is next. One that is `slow` is shown at once."""
        self._done += 1
        if slow and os.environ.get("FOOTLIGHT_PROGRESS"):
            print(printable(f"progress: {self._done}/{self._total} {item}"), file=sys.stderr)
        elif self._wanted and (slow or time.monotonic() >= self._due):
            self._due = time.monotonic() + REDRAW_SECONDS
            bar = "#" * (BAR_CELLS * self._done // max(self._total, 1))
            line = f"{self._verb} [{bar:-<{BAR_CELLS}}] {self._done}/{self._total} {item}"
            self._write(printable(line))
            self._shown = True

    def clear(self) -> None:
        """Make room for a message."""
        if self._shown:
            self._write("")
            self._shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clear()

    def _write(self, line: str) -> None:
        width = shutil.get_terminal_size().columns - 1
        print(f"{line[:width]:<{width}}", end="\r", file=sys.stderr, flush=True)
