"""Faults in content, each with its place, its cause and its fix."""

import re
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from inspect import currentframe
from pathlib import Path
from types import FrameType
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Revision:
    """One version of a file. It lets lines that were read from it follow later edits."""

    __slots__ = ("successor",)

    def __init__(self) -> None:
        self.successor: tuple[Revision, Callable[[int], int]] | None = None
        """The next version, and what gives each line's place there."""

    def __lt__(self, other: object) -> bool:
        return False

    __gt__ = __lt__

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Revision, ()


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means unknown."""

    file: str = ""
    line: int = 0
    column: int = 0
    revision: Revision | None = None
    """The version of the file that `line` counts in, if edits of it are followed."""

    def current(self) -> "Location":
        """Return the place that it has become in the latest version, with no `revision`."""
        line, revision = self.line, self.revision
        while line and revision is not None and revision.successor is not None:
            revision, moved = revision.successor
            line = moved(line)
        return Location(self.file, line, self.column)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


NOWHERE = Location()


def stack() -> Iterator[FrameType]:
    """Yield the caller's frame, and then the outer ones."""
    frame = currentframe()
    while frame is not None and (frame := frame.f_back) is not None:
        yield frame


# As tracebacks spell it, which in an exported game is not as __file__ does.
PACKAGE_FOLDER = str(Path(stack.__code__.co_filename).parent.parent)


def caller(own: int = 0) -> Location:
    """Return the innermost line being run that is not Footlight's own.

    `own` is how many of the calling frames are known to be, which saves looking at them.
    """
    frame: FrameType | None = sys._getframe(own + 1)  # noqa: SLF001
    while frame:
        file = frame.f_code.co_filename
        if not (_is_own(frame) if file == "<string>" else file.startswith(PACKAGE_FOLDER)):
            return Location(file, frame.f_lineno)
        frame = frame.f_back
    return NOWHERE


def calling_file() -> Path:
    """Return the file of `caller`, or the working folder for a prompt or a notebook's cell."""
    frame = next((frame for frame in stack() if not _is_own(frame)), None)
    in_file = frame is not None and "__file__" in frame.f_globals
    return Path(frame.f_code.co_filename) if frame and in_file else Path.cwd()


def is_built_in(definition: object) -> bool:
    """Tell whether a class or function is Footlight's own."""
    return str(getattr(definition, "__module__", "")).startswith("footlight.")


def defining_frame(kind: type) -> FrameType | None:
    """Return the frame that is running a class's `class` statement."""
    return next((f for f in stack() if f.f_globals.get("__name__") == kind.__module__), None)


def _is_own(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    if file == "<string>":  # A dataclass's constructor, or the user's `python -c`.
        return str(frame.f_globals.get("__name__")).startswith("footlight.")
    return file.startswith(PACKAGE_FOLDER)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One fault. `code` is a stable word for its kind, such as `unknown-value`."""

    severity: Severity
    """How serious it is."""
    where: Location
    """Its file and line."""
    code: str
    """A stable word for its kind."""
    message: str
    """What is wrong."""
    fix: str = ""
    """How to correct it, or empty."""

    @property
    def file(self) -> str:
        """The file that it is in."""
        return self.where.file

    @property
    def line(self) -> int:
        """The line that it is on, from 1; 0 if it has none."""
        return self.where.line

    def __str__(self) -> str:
        place = f"{self.where}: " if self.file else ""
        fix = f"\n  fix: {self.fix}" if self.fix else ""
        return f"{place}{self.severity}: {self.message} [{self.code}]{fix}"

    def to_json(self) -> dict[str, str | int]:
        """Return it as plain data."""
        return {
            "severity": self.severity,
            "file": self.file,
            "line": self.line,
            "message": self.message,
            "code": self.code,
            "fix": self.fix,
        }


class ContentError(Exception):
    """A fault that ends the reading of one item; whoever catches it reports `diagnostic`."""

    def __init__(self, where: Location, code: str, message: str, *, fix: str = "") -> None:
        self.diagnostic: Diagnostic = Diagnostic("error", where, code, message, fix)
        """What is wrong, and where."""
        super().__init__(str(_current(self.diagnostic)))


def as_error(fault: Diagnostic) -> ContentError:
    """Return the exception that carries a fault."""
    return ContentError(fault.where, fault.code, fault.message, fix=fault.fix)


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.captures: list[list[Diagnostic]] = []
        self.holds_back = False


class Diagnostics:
    """The current faults, oldest first. One that is reported again is listed once."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Diagnostic], object]] = []
        self.reports = 0
        """How many have been made in all."""
        self._claims: dict[Diagnostic, int] = {}
        self._listed: dict[Diagnostic, int] = {}
        """The claims at their current places."""
        self._listed_as: dict[Diagnostic, Diagnostic] = {}
        self._errors_by_file: Counter[str] = Counter()
        self._faults_by_file: Counter[str] = Counter()
        self._local, self._lock = _ThreadState(), threading.RLock()
        self._unannounced: deque[Diagnostic] = deque()

    def error(self, where: Location, code: str, message: str, *, fix: str = "") -> None:
        self.add(Diagnostic("error", where, code, message, fix))

    def warning(self, where: Location, code: str, message: str, *, fix: str = "") -> None:
        self.add(Diagnostic("warning", where, code, message, fix))

    def add(self, diagnostic: Diagnostic) -> None:
        with self._lock:
            claims = self._claims.get(diagnostic, 0)
            self._claims[diagnostic] = claims + 1
            self.reports += 1
            if not claims:
                self._errors_by_file[diagnostic.file] += diagnostic.severity == "error"
                self._faults_by_file[diagnostic.file] += 1
                if self._listed[listed := self._list(diagnostic)] == 1:
                    self._unannounced.append(listed)
        if captures := self._local.captures:
            captures[-1].append(diagnostic)
        self.announce()

    def add_uncaptured(self, diagnostic: Diagnostic) -> None:
        """Report a fault that the caller will retract, so that no capture around it does too."""
        with self.capture():
            self.add(diagnostic)

    def add_once(self, diagnostic: Diagnostic) -> None:
        """Report a fault whose one cause shows in many places, unless it is listed at any."""
        if all(listed.message != diagnostic.message for listed in self):
            self.add(diagnostic)

    def relocate(self) -> None:
        """Move the faults with their lines, after a `Revision` has been given a successor."""
        with self._lock:
            self._listed = {}
            for diagnostic in self._claims:
                self._list(diagnostic)

    def _list(self, claim: Diagnostic) -> Diagnostic:
        listed = self._listed_as[claim] = _current(claim)
        self._listed[listed] = self._listed.get(listed, 0) + 1
        return listed

    def hold_back(self) -> None:
        """Leave it to other threads to tell the listeners what the calling thread reports."""
        self._local.holds_back = True

    def announce(self) -> None:
        """Tell the listeners of the faults that have been held back."""
        while self._unannounced and not self._local.holds_back:
            diagnostic = self._unannounced.popleft()
            for listener in self.listeners:
                listener(diagnostic)

    def capture(self) -> "Capture":
        """Return a context that yields the list of what is reported inside it, for `retract`."""
        return Capture(self._local.captures)

    def retract(self, diagnostics: Iterable[Diagnostic]) -> None:
        """Withdraw reports. Reports are counted, and a fault goes with its last one."""
        for diagnostic in diagnostics:
            with self._lock:
                self._claims[diagnostic] -= 1
                if not self._claims[diagnostic]:
                    del self._claims[diagnostic]
                    self._listed[listed := self._listed_as.pop(diagnostic)] -= 1
                    if not self._listed[listed]:
                        del self._listed[listed]
                    self._errors_by_file[diagnostic.file] -= diagnostic.severity == "error"
                    self._faults_by_file[diagnostic.file] -= 1

    def places(self) -> list[Location]:
        """Return the faults' places as they were reported, with their revisions."""
        with self._lock:
            return [claim.where for claim in self._claims]

    def has_faults_in(self, file: str) -> bool:
        return self._faults_by_file[file] > 0

    def has_errors_in(self, file: str) -> bool:
        return self._errors_by_file[file] > 0

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self if diagnostic.severity == "error"]

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(list(self._listed))

    def __len__(self) -> int:
        return len(self._listed)


class Unheard(Diagnostics):
    """Discards what is reported, so that one serves all who need no faults."""

    def add(self, diagnostic: Diagnostic) -> None:
        pass


def _current(fault: Diagnostic) -> Diagnostic:
    if fault.where.revision is None:
        return fault
    return Diagnostic(fault.severity, fault.where.current(), fault.code, fault.message, fault.fix)


class Capture:
    """Collects reports; of nested captures only the innermost receives one."""

    def __init__(self, stack: list[list[Diagnostic]]) -> None:
        self._stack = stack

    def __enter__(self) -> list[Diagnostic]:
        self._stack.append([])
        return self._stack[-1]

    def __exit__(self, *exception: object) -> None:
        self._stack.pop()


def display_name(kind: type) -> str:
    """Return a class's name as messages use it: `particle effect`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind.__name__).lower().removesuffix(" asset")


def closest(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    """Return the choice that `word` probably misspells, whatever its letter case."""
    folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word[:200].casefold(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """Return a fix for an unknown word: its near miss, else `otherwise`, else the choices."""
    known = sorted(set(choices))
    if (match := closest(word, known)) is not None:
        return f"did you mean {match!r}?"
    if otherwise or not known:
        return otherwise or "remove it"
    return f"use one of {', '.join(known[:16])}{', ...' if len(known) > 16 else ''}"
