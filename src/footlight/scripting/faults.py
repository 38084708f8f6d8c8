"""Script errors: each is reported once, and withdrawn when its cause may have been fixed."""

import re
import sys
import traceback
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from footlight.api.entity import ScriptBase
from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.core.diagnostics import (
    NOWHERE,
    PACKAGE_FOLDER,
    ContentError,
    Diagnostic,
    Location,
    as_error,
    closest,
)

MAX_FRAMES = 8
MAX_ACTIVE = 1000
_MISSING_ARGUMENT = re.compile(r"\S+\.on_\w+\(\) missing \d+ required positional arguments?: (.+)")


class LimitError(Exception):
    """A script has asked for more than it may have."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}: {fix}")
        self.cause, self.fix = cause, fix


class ScriptErrors:
    def __init__(self, library: Library) -> None:
        self._library, self._report = library, library.report
        self._running: dict[Hashable, Diagnostic] = {}
        self._loading: dict[Hashable, list[Diagnostic]] = {}

    def __call__(self, error: Exception) -> None:
        """Report an exception from running code, once for its place and type."""
        where = _callee(error)
        key: Hashable = (_frames(error) or [where])[-1], type(error).__name__
        if isinstance(error, ContentError):
            self.once(error.diagnostic, error.diagnostic)
        elif key not in self._running:
            self.once(explain(error, self._library, where), key)

    def warn(self, warnings: Iterable[Diagnostic]) -> None:
        """Report warnings about running code, whose locations may be absolute paths."""
        for warning in warnings:
            if warning.where not in self._running:
                where = _shortened(warning.where, self._library)
                self.once(replace(warning, where=where), warning.where)

    def once(self, fault: Diagnostic, key: Hashable = None) -> None:
        """Report a fault of running code, unless one with that key or location is active."""
        key = fault.where if key is None else key
        if key not in self._running and len(self._running) < MAX_ACTIVE:
            self._running[key] = fault
            with self._report.capture():  # An enclosing capture must not withdraw it.
                self._report.add(fault)

    @contextmanager
    def of(self, owner: Hashable, where: Location = NOWHERE) -> Iterator[list[Diagnostic]]:
        """Replace an owner's earlier faults with those reported or raised in the block."""
        with self._report.capture() as found:
            try:
                yield found
            except Exception as error:
                self._report.add(explain(error, self._library, where))
        self._report.retract(self._loading.pop(owner, ()))
        if found:
            self._loading[owner] = found

    def disown(self, owner: Hashable) -> None:
        """Keep a removed owner's faults as faults of running code."""
        if outdated := self._loading.pop(owner, ()):
            for fault in outdated:
                self.once(fault, fault)
            self._report.retract(outdated)

    def withdraw_running(self) -> None:
        """Withdraw the faults of running code; those that remain will recur."""
        self._report.retract(self._running.values())
        self._running.clear()


def script_file(library: Library, name: str, where: Location) -> File:
    """Return a script's file, or raise `ContentError`."""
    if (file := library.find(name)) is None:
        fault = library.missing_file(name, where, what="script")
        raise as_error(fault)
    return file


def explain(error: Exception, library: Library, where: Location = NOWHERE) -> Diagnostic:
    """Return an exception as a diagnostic that shows only the user's own frames."""
    if isinstance(error, ContentError):
        return error.diagnostic
    *callers, place = (_shortened(f, library) for f in _frames(error)[-MAX_FRAMES:] or [where])
    text = error.msg if isinstance(error, SyntaxError) else error
    lines = [f"{type(error).__name__}: {text}", *(f"  called from {c}" for c in callers[::-1])]
    return Diagnostic("error", place, "script", "\n".join(lines), _fix(error))


def _frames(error: Exception) -> list[Location]:
    frames = [
        Location(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith((PACKAGE_FOLDER, "<frozen"))
    ]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append(Location(error.filename, error.lineno or 1, error.offset or 0))
    return [frame for frame in frames if not installed(frame.file)]


def _callee(error: Exception) -> Location:
    """Return where the last callback is defined. A call with bad arguments has no frame."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = (frame for frame in frames[::-1] if frame.f_code.co_filename.startswith(PACKAGE_FOLDER))
    places = (
        definition_of(frame.f_locals.get(name)) for frame in own for name in ("callback", "handler")
    )
    return next((p for p in places if p.file and not p.file.startswith(PACKAGE_FOLDER)), NOWHERE)


def definition_of(function: object) -> Location:
    """Return where a function is defined."""
    code = getattr(function.func if isinstance(function, partial) else function, "__code__", None)
    return NOWHERE if code is None else Location(code.co_filename, code.co_firstlineno)


def installed(path: str) -> bool:
    """Tell whether a file is part of Python or of an installed package."""
    if hasattr(sys, "frozen"):  # An exported game's bundled modules have no absolute path.
        return not Path(path).is_absolute()
    return path.startswith(str(Path(traceback.__file__).parent)) or "site-packages" in path


def _shortened(where: Location, library: Library) -> Location:
    file = library.files.on_disk(Path(where.file)) if Path(where.file).is_absolute() else None
    return where if file is None else where._replace(file=file.name)


def _fix(error: Exception) -> str:
    if isinstance(error, TypeError) and (extra := _MISSING_ARGUMENT.match(str(error))):
        return f"remove {extra[1]} from the handler: its event gives no more"
    if not (isinstance(error, AttributeError) and error.name):
        return ""
    if isinstance(error.obj, ScriptBase) and error.name in dir(vars(error.obj).get("_entity")):
        return f"write self.entity.{error.name}"
    meant = closest(error.name, dir(error.obj))
    return f"did you mean {meant!r}?" if meant else ""
