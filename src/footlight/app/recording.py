"""A run's seed, user data, frame times and input, as lines of JSON, so that it can be repeated."""

import errno
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from footlight.core.atomic_files import case_variants, check_writable
from footlight.core.diagnostics import ContentError, Location
from footlight.engine.engine import MAX_FRAME_SECONDS
from footlight.scene.controls import CONTROLS
from footlight.scene.input import InputEvent
from footlight.scripting.language import LANGUAGES
from footlight.user_data.store import UserData, is_user_file

FORMAT = 1
MAX_HEADER_BYTES = 4096
_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")
"""The surrogates that do not stand for a byte of a file that is not UTF-8."""
# An empty file is taken for a temporary one, unless its name shows it to be part of a project.
PROJECT_SUFFIXES = (".toml", ".yaml", ".yml", *LANGUAGES)


def _number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e9


def _text(value: object) -> bool:
    return isinstance(value, str)


def _side(value: object) -> bool:
    return type(value) is int and 0 < value < 1 << 16


SHAPES: dict[str, tuple[Callable[[Any], bool], ...]] = {
    "control": (lambda name: _text(name) and name in CONTROLS, _number, _number),
    "hold": (_text, _number, _number),
    "resize": (_side, _side),
    **dict.fromkeys(("cursor", "scroll", "pad", "preload"), (_number, _number)),
    **dict.fromkeys(("text", "key_repeat", "clipboard"), (_text,)),
    "key_label": (_text, _text),
    **dict.fromkeys(("mouse_enter", "mouse_leave", "pause", "resume"), ()),
}


@dataclass(frozen=True)
class Recording:
    seed: int
    size: tuple[int, int] | None
    """The view's, when the scripts started."""
    frames: list[tuple[float, list[InputEvent]]]
    user_data: Mapping[str, str] = field(default_factory=dict)
    """The settings and saved games that the run found, if it looked."""


class Recorder:
    """Writes each frame as it ends, so that a run which crashes can be replayed too.

    If the disk fills up the game goes on, and `close` raises the error.
    """

    def __init__(
        self, path: Path, seed: int, size: tuple[int, int], user_data: UserData | None = None
    ) -> None:
        check_destination(path)
        self._path, self._header = path, {"format": FORMAT, "seed": seed, "size": size}
        self._file: BinaryIO | None = None
        self._error: OSError | None = None
        self._user_data = user_data
        # Keep an earlier recording until the first frame, in case this run never reaches it.
        if not (path.is_file() and path.stat().st_size):
            self._open()

    def __call__(self, seconds: float, events: list[InputEvent]) -> None:
        if self._error is None:
            try:
                file = self._file or self._open()
                if self._user_data is not None and (found := self._user_data.found):
                    _write(file, {"user_data": found})
                    self._user_data = None
                _write(file, [seconds, *events])
            except OSError as error:
                self._error = error

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        if (error := self._error) is not None:
            message = f"The recording was cut short: {error.strerror}"
            raise OSError(error.errno, message, os.fspath(self._path))

    def _open(self) -> BinaryIO:
        self._file = self._path.open("wb", buffering=0)
        _write(self._file, self._header)
        return self._file


def _write(file: BinaryIO, row: object) -> None:
    data = f"{json.dumps(row)}\n".encode()
    while data:
        data = data[file.write(data) :]


def check_destination(path: Path, replay: Path | None = None) -> None:
    """Raise `OSError` if recording there would replace `replay`, or anything but a recording."""
    for file in filter(Path.is_file, case_variants(path)):
        if replay is not None and file.samefile(replay):
            raise FileExistsError(errno.EEXIST, "That is the run being replayed", os.fspath(file))
        if not _is_replaceable(file):
            raise FileExistsError(errno.EEXIST, "That file is not a recording", os.fspath(file))
        check_writable(file)


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        line = file.readline(MAX_HEADER_BYTES)
    if not line:
        return path.resolve().suffix.lower() not in PROJECT_SUFFIXES
    row = _parsed(line.decode("utf-8-sig", "replace"))
    return _is_header(row) and row.keys() <= {"format", "seed", "size"}


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def read_recording(path: Path) -> Recording:
    """Return a recording, up to its last whole frame, or raise `ContentError`."""
    # After a power cut, the part of a file that never reached the disk reads as zeros.
    text = path.read_text("utf-8-sig", "replace").partition("\0")[0]
    rows = list(map(_parsed, lines := text.rstrip().split("\n")))
    if len(rows) > 1 and rows[-1] is None and lines[-1].startswith(("[", "{")):
        rows.pop()
    for number, row in enumerate(rows, 1):
        if not (_is_frame(row) or _is_user_data(row) if number > 1 else _is_header(row)):
            message = f"this is no line of a recording in format {FORMAT}"
            fix = "record the run again with --record"
            raise ContentError(Location(str(path), number), "syntax", message, fix=fix)
    size = rows[0].get("size")
    frames = [(row[0], row[1:]) for row in rows if isinstance(row, list)]
    found = {k: v for row in rows[1:] if isinstance(row, dict) for k, v in row["user_data"].items()}
    return Recording(rows[0]["seed"], size and (size[0], size[1]), frames, found)


def _is_user_data(row: Any) -> bool:
    files = row.get("user_data") if isinstance(row, dict) else None
    return isinstance(files, dict) and all(
        is_user_file(name) and _text(text) and not _NO_BYTE.search(name + text)
        for name, text in files.items()
    )


def _is_header(row: Any) -> bool:
    if not isinstance(row, dict):
        return False
    size = row.get("size", [1, 1])
    sized = isinstance(size, list) and _is_event(["resize", *size])
    return row.get("format") == FORMAT and type(row.get("seed")) is int and sized


def _is_frame(row: Any) -> bool:
    timed = isinstance(row, list) and row and _number(row[0]) and 0 <= row[0] <= MAX_FRAME_SECONDS
    return bool(timed) and all(map(_is_event, row[1:]))


def _is_event(item: Any) -> bool:
    checks = SHAPES.get(item[0]) if isinstance(item, list) and item and _text(item[0]) else None
    if checks is None or len(checks) != len(item) - 1:
        return False
    return all(check(value) for check, value in zip(checks, item[1:], strict=True))
