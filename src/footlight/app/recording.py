"""A run's seed, frame times and input, as lines of JSON, so that it can be repeated exactly."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from footlight.core.classes import dataclass
from footlight.core.diagnostics import ContentError, Location
from footlight.scene.controls import CONTROLS
from footlight.scene.input import Happening

FORMAT = 1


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
    **dict.fromkeys(("cursor", "scroll", "pad"), (_number, _number)),
    **dict.fromkeys(("text", "key_repeat"), (_text,)),
    **dict.fromkeys(("mouse_enter", "mouse_leave", "pause", "resume"), ()),
}


@dataclass(frozen=True)
class Recording:
    seed: int
    size: tuple[int, int] | None
    """The view's, when the scripts started."""
    frames: list[tuple[float, list[Happening]]]


class Recorder:
    """Writes each frame as it ends, so that a run which crashes can be replayed too."""

    def __init__(self, path: Path, seed: int, size: tuple[int, int]) -> None:
        self._file = path.open("w", encoding="utf-8", buffering=1)
        print(json.dumps({"format": FORMAT, "seed": seed, "size": size}), file=self._file)

    def __call__(self, seconds: float, happenings: list[Happening]) -> None:
        print(json.dumps([seconds, *happenings]), file=self._file)

    def close(self) -> None:
        self._file.close()


def read_recording(path: Path) -> Recording:
    """Return a recording, or raise `ContentError`."""
    lines = path.read_text("utf-8-sig", "replace").splitlines() or [""]
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not (_is_frame(row) if number > 1 else _is_header(row)):
            message = f"this is no line of a recording in format {FORMAT}"
            fix = "record the run again with --record"
            raise ContentError(Location(str(path), number), "syntax", message, fix=fix)
        rows.append(row)
    size = rows[0].get("size")
    return Recording(
        rows[0]["seed"], size and (size[0], size[1]), [(row[0], row[1:]) for row in rows[1:]]
    )


def _is_header(row: Any) -> bool:
    if not isinstance(row, dict):
        return False
    size = row.get("size", [1, 1])
    sized = isinstance(size, list) and _is_happening(["resize", *size])
    return row.get("format") == FORMAT and type(row.get("seed")) is int and sized


def _is_frame(row: Any) -> bool:
    timed = isinstance(row, list) and row and _number(row[0]) and row[0] >= 0
    return bool(timed) and all(map(_is_happening, row[1:]))


def _is_happening(item: Any) -> bool:
    checks = SHAPES.get(item[0]) if isinstance(item, list) and item and _text(item[0]) else None
    if checks is None or len(checks) != len(item) - 1:
        return False
    return all(check(value) for check, value in zip(checks, item[1:], strict=True))
