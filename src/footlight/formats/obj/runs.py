"""Reads runs of alike lines at once, as arrays. Nearly all of a large file is such runs."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.formats.obj.statements import statements

# A match holds the GIL, so the longest run is short enough for another thread not to notice.
_LINES = "{8,400}+"
_NUMBER = r" ++[-+]?+(?:[0-9]{1,9}+(?:\.[0-9]*+)?+|\.[0-9]++)(?:[eE](?:-[0-9]++|\+?0*[0-2]))?+"
"""Only those that are surely within `MAX_MAGNITUDE`."""
_N = "-?+[0-9]{1,9}+"
_CORNERS = {(0,): _N, (0, 1): f"{_N}/{_N}", (0, 2): f"{_N}//{_N}", (0, 1, 2): f"{_N}/{_N}/{_N}"}
_VECTORS = ("v", 3), ("v", 6), ("vt", 2), ("vt", 3), ("vn", 3)
_FORMS = (
    *((keyword, tuple(range(n)), rf"(?:{_NUMBER}){{{n}}}") for keyword, n in _VECTORS),
    *(("f", columns, rf"(?: ++{corner}){{3,}}+") for columns, corner in _CORNERS.items()),
)
_RUN = re.compile("|".join(rf"((?:{word}{rest} *+\n){_LINES})" for word, _, rest in _FORMS))
_OTHER = re.compile(r"(?:(?:[^\n\\]*+\\.*\n)*+.*\n){1,16}+")
"""A few lines, the last of which is not continued."""
_BLANKS = str.maketrans("vtnf/", "     ")


class Run(NamedTuple):
    line: int
    keyword: str
    rows: NDArray[Any]
    """Of numbers, one for each line; or for `f`, of position, uv and normal for each corner."""
    sizes: list[int]
    """For `f`: how many corners each line has."""


def runs_and_statements(text: str) -> Iterator[Run | tuple[int, str, str]]:
    """Yield what `statements` does, but a `Run` in place of many lines that have no fault."""
    text, at, line = text if text.endswith("\n") else f"{text}\n", 0, 1
    while match := _RUN.match(text, at) or _OTHER.match(text, at):
        if match.lastindex:
            yield _run(match[0], line, *_FORMS[match.lastindex - 1][:2])
        else:
            yield from statements(match[0], line)
        at, line = match.end(), line + match[0].count("\n")
    yield from statements(text[at:], line)


def _run(text: str, line: int, keyword: str, columns: tuple[int, ...]) -> Run:
    numbers = text.translate(_BLANKS)
    if keyword != "f":
        return Run(line, keyword, np.array(numbers.split(), float).reshape(-1, len(columns)), [])
    given = np.loadtxt([numbers.replace("\n", " ")], np.int64).reshape(-1, len(columns))
    corners = np.zeros((len(given), 3), np.int64)
    corners[:, columns] = given
    return Run(line, keyword, corners, [len(face.split()) - 1 for face in text.splitlines()])
