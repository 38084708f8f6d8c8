"""The part of its line that a diagnostic is about."""

import re

from footlight.core.diagnostics import Diagnostic

_NAMED = re.compile(r"""['"`]([^'"`]+)['"`]|<([\w:-]+)>""")
_WORD = re.compile(r"[\w.]+")


def span_in_line(line: str, diagnostic: Diagnostic) -> tuple[int, int]:
    """Return the part at fault: at the column, or the word that the message names, or all."""
    if diagnostic.where.column:
        start = min(diagnostic.where.column - 1, len(line))
        word = _WORD.match(line, start)
        return start, word.end() if word else start + 1
    names = [quoted or tag for quoted, tag in _NAMED.findall(diagnostic.message)]
    # Failing those, a message that begins `camera.fov needs` is about `fov`.
    if "/" not in (subject := diagnostic.message.partition(" ")[0]):
        names.append(subject.rpartition(".")[2])
    for name in filter(None, names):
        if found := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line, re.IGNORECASE):
            return found.span()
    return len(line) - len(line.lstrip()), len(line.rstrip())
