"""Telling letters that grow or shrink from frame to frame, which are not worth rasterizing anew."""

from collections.abc import Callable

from footlight.ui.components import Element, Key


class Resizing:
    """`repaint` is called with the kind and row of each element whose letters come to rest."""

    def __init__(self, repaint: Callable[[type[Element], int], None]) -> None:
        self._repaint = repaint
        self.animated: set[Key] = set()
        """The elements whose letters have changed size in two frames in a row."""
        self._now: set[Key] = set()
        self._before: set[Key] = set()

    def note(self, key: Key) -> None:
        self._now.add(key)
        if key in self._before:
            self.animated.add(key)

    def next_frame(self) -> None:
        for row, kind in self.animated - self._now:
            self._repaint(kind, row)
        self.animated &= self._now
        self._before, self._now = self._now, set()
