"""Formatting diagnostics for a terminal: the place, the line itself with a caret, and the fix."""

import os
import unicodedata
from pathlib import Path

import click

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.core.spans import span_in_line

MAX_EXCERPT = 100
_COLOURS = {"error": "red", "warning": "yellow"}


def printable(text: str) -> str:
    """Return text that cannot move a terminal's cursor or change its colours."""
    return "".join(c if c.isprintable() or c == "\n" else " " if c.isspace() else "?" for c in text)


def echo(text: str, *, err: bool = False) -> None:
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


class Excerpts:
    """Formats diagnostics in colour, with paths that lead to their files from here."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._file: File | None = None
        self._lines: list[str] = []

    def format(self, diagnostic: Diagnostic) -> str:
        file = self._library.find(diagnostic.file, exact=True) if diagnostic.file else None
        where = diagnostic.where._replace(file=_path(file)) if file else diagnostic.where
        colour = _COLOURS[diagnostic.severity]
        place = click.style(printable(f"{where}: "), bold=True) if where.file else ""
        severity = click.style(diagnostic.severity, colour, bold=True)
        lines = [f"{place}{severity}: {printable(diagnostic.message)} [{diagnostic.code}]"]
        if file and (written := self._line(file, where.line)).strip():
            text, carets = _marked(written, *span_in_line(written, diagnostic))
            number = f"{where.line:>5}"
            lines += f"{number} | {text}", f"{'':{len(number)}} | {click.style(carets, colour)}"
        if diagnostic.fix:
            lines.append(f"  {click.style('fix:', 'green')} {printable(diagnostic.fix)}")
        return "\n".join(lines)

    def _line(self, file: File, number: int) -> str:
        if number and file != self._file:
            try:
                self._file, self._lines = file, self._library.text(file).split("\n")
            except ContentError:
                self._file, self._lines = file, []
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""


def _path(file: File) -> str:
    path, here = file.path / file.member, Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _marked(line: str, start: int, end: int) -> tuple[str, str]:
    """Return the line, cut to fit around the span, and the carets to go under it."""
    first = min(len(line) - len(line.lstrip()), start)
    cut = len(line) - first > MAX_EXCERPT and start - first > MAX_EXCERPT // 2
    first = start - MAX_EXCERPT // 2 if cut else first
    last = first + MAX_EXCERPT
    before = "..." * cut + printable(line[first:start])
    marked = printable(line[start : min(end, last)])
    after = printable(line[end:last]) + "..." * (len(line) > last)
    return (before + marked + after).rstrip(), " " * _cells(before) + "^" * (_cells(marked) or 1)


def _cells(text: str) -> int:
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)
