"""Saved games by name. Each is a scene file, whose last line describes it.

That line is a YAML comment. A file that has been cut off may still parse, but lacks it.
"""

import json
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from footlight.core.atomic_files import case_variants, write_atomically
from footlight.core.diagnostics import ContentError, Location, suggest

SUFFIX = ".save"
FOOTER = b"# saved: "
MAX_LABEL = 1000
_NAME = re.compile(r'(?![. ])[^<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]{1,50}(?<![. ])')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.I)
_FOOTER_BYTES = 12 * MAX_LABEL + 200
_ABANDONED_SECONDS = 3600


class SavedGame(str):
    """A slot's name, which also describes what it holds."""

    time: datetime
    """When it was saved, in the local time zone."""
    play_time: float
    """Its `scene.time`."""
    label: str
    """What `save_game` was given."""
    damaged: bool
    """Whether its file is cut off, so that it cannot be loaded."""

    @classmethod
    def read(cls, path: Path) -> Self:
        slot = cls(path.name.removesuffix(SUFFIX))
        slot.time = datetime.fromtimestamp((status := path.stat()).st_mtime, UTC).astimezone()
        slot.play_time, slot.label, slot.damaged = 0.0, "", True
        with suppress(OSError, ValueError, LookupError, TypeError, OverflowError):
            with path.open("rb") as file:
                file.seek(max(status.st_size - _FOOTER_BYTES, 0))
                footer = json.loads(file.read().rsplit(b"\n" + FOOTER, 1)[1])
            slot.time = datetime.fromisoformat(footer["time"]).astimezone()
            slot.play_time, slot.label = float(footer["play_time"]), str(footer["label"])
            slot.damaged = False
        return slot

    @property
    def name(self) -> str:
        """The slot's name, as plain text."""
        return str(self)


def is_slot_name(name: str) -> bool:
    """Tell whether every system takes it as a file's name, so that saves can move between them."""
    return bool(_NAME.fullmatch(name)) and not _DEVICE.fullmatch(name)


class Slots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def list(self) -> list[SavedGame]:
        """Return them all: the newest first, and damaged ones last."""
        files = (f for f in sorted(self._folder.glob(f"*{SUFFIX}")) if is_slot_name(f.stem))
        slots = [SavedGame.read(file) for file in files if file.is_file()]
        return sorted(slots, key=lambda slot: (not slot.damaged, slot.time), reverse=True)

    def path(self, slot: str | int) -> Path:
        """Return a slot's file, in whatever letter case it was first saved."""
        if not (isinstance(slot, str | int) and is_slot_name(str(slot))):
            raise ValueError(
                f"{slot!r} cannot name a saved game: use up to 50 letters, digits and spaces, "
                "with no path, and no device's name such as CON"
            )
        path = self._folder / f"{slot}{SUFFIX}"
        return path if path.exists() else next(iter(case_variants(path)), path)

    def whole(self, slot: str | int) -> Path:
        """Return a slot's file, or raise an error if it cannot be loaded."""
        if not (path := self.path(slot)).is_file():
            fix = suggest(str(slot), map(str, self.list()), "check scene.saved_games() first")
            raise LookupError(f"no saved game is named {str(slot)!r}: {fix}")
        if SavedGame.read(path).damaged:
            where = Location(str(path), path.read_bytes().count(b"\n") + 1)
            fix = "load another, or restore the file from a backup"
            raise ContentError(where, "syntax", "this saved game is cut off", fix=fix)
        return path

    def write(self, slot: str | int, text: str, play_time: float, label: str) -> None:
        """Replace a slot, or raise `ContentError` and leave it as it was."""
        path = self.path(slot)
        footer = {"time": datetime.now(UTC).isoformat(), "play_time": play_time, "label": label}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._remove_abandoned()
            write_atomically(path, text.encode() + FOOTER + json.dumps(footer).encode() + b"\n")
        except OSError as error:
            message = f"the game was not saved: {error.strerror}"
            fix = "check that the disk has room and that the folder may be written"
            raise ContentError(Location(str(path)), "not-saved", message, fix=fix) from None

    def _remove_abandoned(self) -> None:
        """Remove the temporary files of saves that were killed half way."""
        for file in self._folder.glob(f".*{SUFFIX}.*.tmp"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _ABANDONED_SECONDS:
                    file.unlink()
