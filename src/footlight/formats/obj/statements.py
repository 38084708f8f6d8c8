"""The lines that OBJ and MTL files are made of."""

import math
import re
from collections.abc import Iterator, Sequence

from footlight.assets.files import File
from footlight.assets.importing import MAX_MAGNITUDE
from footlight.core.diagnostics import ContentError

COMMENT = re.compile(r"(?:^|\s)#")


def statements(text: str, first_line: int = 1) -> Iterator[tuple[int, str, str]]:
    """Yield each statement's line, keyword and remaining text, without comments."""
    begun: list[str] = []
    for number, line in enumerate(f"{text}\n".split("\n"), first_line):
        if "#" in line:
            line = COMMENT.split(line, maxsplit=1)[0]
        if line.endswith("\\"):
            begun.append(line[:-1])
            continue
        if begun:
            number, line, begun = number - len(begun), " ".join([*begun, line]), []
        if words := line.split(None, 1):
            yield number, words[0], words[1].rstrip() if len(words) > 1 else ""


def read_numbers(words: Sequence[str], counts: Sequence[int], file: File, line: int) -> list[float]:
    """Return the words as numbers, or raise `ContentError` unless there are one of `counts`."""
    try:
        values = [*map(float, words)]
    except ValueError:
        values = [math.nan]
    if len(values) not in counts or not sum(map(abs, values)) <= MAX_MAGNITUDE:
        message = f"{' '.join(words)!r:.60} is not {' or '.join(map(str, counts))} numbers"
        fix = "write numbers such as -0.5, with spaces between them"
        raise ContentError(file.at(line), "bad-value", message, fix=fix)
    return values
