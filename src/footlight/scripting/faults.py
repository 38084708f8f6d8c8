"""Exceptions from users' Python, as diagnostics that show only their own frames."""

import traceback
from pathlib import Path

from footlight.assets.library import Library
from footlight.core.diagnostics import NOWHERE, PACKAGE_FOLDER, ContentError, Location, closest

MAX_FRAMES = 8


class Faults:
    """Reports each exception once for its place and type, however often it is raised."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._seen: set[tuple[Location, type]] = set()

    def __call__(self, error: Exception, where: Location = NOWHERE) -> None:
        if isinstance(error, ContentError):
            self._library.report.add(error.diagnostic)
            return
        frames = [
            Location(frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if not frame.f_code.co_filename.startswith((PACKAGE_FOLDER, "<frozen"))
        ]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append(Location(error.filename, error.lineno or 1, error.offset or 0))
        innermost = frames[-1] if frames else where
        if (innermost, type(error)) in self._seen:
            return
        self._seen.add((innermost, type(error)))
        *callers, place = map(self._shortened, frames[-MAX_FRAMES:] or [where])
        text = error.msg if isinstance(error, SyntaxError) else error
        lines = [f"{type(error).__name__}: {text}", *(f"  called from {c}" for c in callers[::-1])]
        self._library.report.error(place, "script", "\n".join(lines), fix=_fix(error))

    def _shortened(self, where: Location) -> Location:
        file = self._library.files.on_disk(Path(where.file))
        return where if file is None else where._replace(file=file.name)


def _fix(error: Exception) -> str:
    meant = isinstance(error, AttributeError) and error.name and closest(error.name, dir(error.obj))
    return f"did you mean {meant!r}?" if meant else ""
