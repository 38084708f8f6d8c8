"""Keeps a recovery file for each tab with unsaved work, and one for the Code panel's."""

import time
from collections.abc import Sequence
from pathlib import Path

from footlight.editor.recovery import Recovery
from footlight.editor.tab import Tab
from footlight.editor.texts import TextFiles

RECOVERY_SECONDS = 3.0
# A large scene takes a while to write; this keeps that to a small share of the user's time.
RECOVERY_PAUSE_FACTOR = 50


class Autosaver:
    def __init__(self, root: Path, tabs: Sequence[Tab], texts: TextFiles) -> None:
        self._root, self._tabs, self._texts = root, tabs, texts
        self._files: dict[Tab | None, Recovery] = {}
        self._written: dict[Tab | None, object] = {}
        """Identifies the state that each file holds."""
        self._due = 0.0
        self.holds_recovered = False
        """True from a recovery until nothing is unsaved. Meanwhile closing drops no work."""

    def tick(self) -> None:
        """Write the first change after a pause at once, and those that follow it in batches."""
        if (now := time.monotonic()) >= self._due:
            before, self._due = dict(self._written), now + RECOVERY_SECONDS
            self.write()
            waiting = RECOVERY_SECONDS + (time.monotonic() - now) * RECOVERY_PAUSE_FACTOR
            self._due = now if self._written == before else now + waiting

    def write(self) -> None:
        """Bring the files up to date now."""
        work: dict[Tab | None, object] = {
            tab: (tab.name, tab.history.revision, tab.document.digest)
            for tab in self._tabs
            if tab.dirty
        }
        if drafts := self._texts.drafts():
            work[None] = drafts
        for tab, state in work.items():
            if self._written.get(tab) != state:
                file = self._files.setdefault(tab, Recovery(self._root))
                if tab is None:
                    file.write("", "", "", drafts)
                else:
                    file.write(tab.name, tab.document.text(), tab.document.digest, {})
                self._written[tab] = state
        for tab in self._files.keys() - work.keys():
            self._drop(tab)
        self.holds_recovered &= bool(work)

    @property
    def paths(self) -> list[Path]:
        return [self._files[tab].file for tab in self._written]

    def clear(self) -> None:
        for tab in list(self._files):
            self._drop(tab)

    def release(self) -> None:
        """Leave the files to the next editor."""
        for file in self._files.values():
            file.release()

    def _drop(self, tab: Tab | None) -> None:
        self._written.pop(tab, None)
        self._files[tab].clear()
        del self._files[tab]
