"""Telling materials and cubemitters from other JSON files, whatever they are named."""

import re
from collections.abc import Iterator

from footlight.assets.files import File
from footlight.core.diagnostics import ContentError
from footlight.formats.horde.located_json import TOKEN

HEAD_BYTES = 1 << 16
_LIKELY = re.compile(rb'"(?:shaders?|materials|samplers|surface|emission)"')
_PATH = r'"[^"]*\.(?i:json|xml)"'
# Each matches a scalar with the keys that lead to it. An item of a list has the key [.
_SIGNS = {
    ".material.json": re.compile(
        rf'"shaders"/"[^"]*"/"(?:shader|state)"/.*|"materials"/"[^"]*"/"name"/{_PATH}'
        r'|"samplers"/\[/"map"/.*|"surface"/"(?:shading|hook|depth_first|state)"/.*'
    ),
    ".cubemitter.json": re.compile(r'"emission"/"rate"/"kind"/.*'),
}
_DEEPEST_SIGN = 3


class JsonSniffer:
    """Its reads are no build's sources: a mod has thousands of such files to watch for nothing.

    A file that is named as a material is read as one whatever this says.
    """

    def __init__(self) -> None:
        self._known: dict[File, tuple[object, str]] = {}

    def suffix_of(self, file: File) -> str:
        """Return the usual suffix for what a `.json` file holds, or nothing."""
        if not file.name.lower().endswith(".json"):
            return ""
        try:
            stamp: object = file.overlay
            if stamp is None:
                stamp = (status := file.path.stat()).st_mtime_ns, status.st_size
            if (known := self._known.get(file)) is None or known[0] != stamp:
                known = self._known[file] = stamp, sniff(file.read_untracked())
        except (OSError, ContentError):
            return ""
        return known[1]


def sniff(data: bytes) -> str:
    """Return the usual suffix for what some JSON holds, or nothing."""
    head = data[:HEAD_BYTES]
    for entry in _entries(head.decode("utf-8-sig", "replace")) if _LIKELY.search(head) else ():
        for suffix, sign in _SIGNS.items():
            if sign.fullmatch(entry):
                return suffix
    return ""


def _entries(text: str) -> Iterator[str]:
    """Yield the scalars near the top, as `"key"/"key"/value`. The JSON may be broken."""
    keys: list[str] = []  # one for each open bracket; empty where a key comes next
    for token in TOKEN.findall(text):
        if token in "[{":
            keys.append(token.strip("{"))
        elif token == "\n" or not keys:
            continue
        elif token not in "]}" and not keys[-1]:
            keys[-1] = token if token[0] == '"' else ""
        else:
            if token in "]}":
                keys.pop()
            elif len(keys) <= _DEEPEST_SIGN:
                yield "/".join((*keys, token))
            if keys and keys[-1] != "[":
                keys[-1] = ""
