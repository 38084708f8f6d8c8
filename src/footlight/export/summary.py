"""Reporting what an export left out, and what it holds only because the game uses it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from footlight.export.selection import SECRET, ExportSelection

MAX_NAMED_IN_FOLDER = 5


def summary(selection: ExportSelection) -> Iterator[str]:
    """Yield its lines. Every secret is named; other files are grouped by folder."""
    kept = {folder for file in selection.files for folder in _folders(file.name)}
    for reason, names in selection.left_out.items():
        listed = sorted(names) if reason == SECRET else _grouped(names, kept)
        yield f"Left out ({reason}): {', '.join(listed)}"
    for file, use in selection.missed:
        if use.by:
            yield f"Left out, though {use.by} uses it: {file.name}"
    groups: dict[tuple[str, str], list[str]] = {}
    for file, reason, use in selection.exceptions:
        groups.setdefault((reason, use.by or "the game"), []).append(file.name)
    for (reason, user), names in groups.items():
        yield f"Kept for {user} ({reason}): {', '.join(sorted(names))}"


def _folders(name: str) -> list[str]:
    """Return the folders above a file, the outermost first."""
    return [f"{folder}/" for folder in PurePosixPath(name).parents[-2::-1]]


def _grouped(names: Iterable[str], kept: set[str]) -> list[str]:
    tops = {name: next((f for f in _folders(name) if f not in kept), name) for name in names}
    counts = Counter(tops.values())
    many = {top: f"{top} ({n:,} files)" for top, n in counts.items() if n > MAX_NAMED_IN_FOLDER}
    return sorted({many.get(top, name) for name, top in tops.items()})
