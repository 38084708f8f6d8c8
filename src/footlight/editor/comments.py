"""Carrying a scene file's comments over to the text that is saved in its place."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from footlight.assets.prefab import Prefab
from footlight.core.data import Scalar

Anchor = tuple[int | None, str]
"""An entity's id and a component's key, or "" for its first line; None is the file itself."""
_HEAD: Anchor = None, ""
_FOOT: Anchor = None, "\n"


class Comments:
    """Each comment stays above, or at the end of the line of, the entity or component it is at."""

    def __init__(self, text: str = "", prefab: Prefab = Prefab()) -> None:  # noqa: B008
        self._above: dict[Anchor, list[str]] = {}
        self._beside: dict[Anchor, list[str]] = {}
        if "#" not in text:
            return
        anchors = _anchors(prefab)
        lines = sorted(anchors)
        for line, comment, alone, first in _comments(text):
            at = bisect_left(lines, line) if alone else bisect_right(lines, line) - 1
            anchor = _HEAD if first or at < 0 else anchors[lines[at]] if at < len(lines) else _FOOT
            kept = self._above if alone or anchor == _HEAD else self._beside
            kept.setdefault(anchor, []).append(comment)

    def __bool__(self) -> bool:
        return bool(self._above or self._beside)

    def restore(self, text: str, prefab: Prefab) -> str:
        """Return a scene's text with the comments in it; `prefab` is that text as read."""
        anchors, lines = _anchors(prefab), list(self._above.get(_HEAD, ()))
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            anchor = anchors.get(number, (None, "none"))
            indent = line[: len(line) - len(line.lstrip())]
            lines += (indent + comment for comment in self._above.get(anchor, ()))
            lines.append("  ".join([line, *self._beside.get(anchor, ())]))
        return "\n".join([*lines, *self._above.get(_FOOT, ()), ""])


def _anchors(prefab: Prefab) -> dict[int, Anchor]:
    found: dict[int, Anchor] = {k.line: (None, k) for k in prefab.settings if isinstance(k, Scalar)}
    for node in prefab.walk():
        found.setdefault(node.where.line, (node.id, ""))
        for key in node.components:
            if isinstance(key, Scalar):
                found.setdefault(key.line, (node.id, key))
    return found


def _comments(text: str) -> Iterator[tuple[int, str, bool, bool]]:
    """Yield each comment's line and text, whether it is alone there, and whether it leads all."""
    import yaml

    tokens = (t for t in yaml.scan(text, yaml.CSafeLoader) if isinstance(t, yaml.ScalarToken))
    spans = [(t.start_mark.index, t.end_mark.index) for t in tokens]
    line, counted, start = 1, 0, 0
    for end, following in [*spans, (len(text), 0)]:
        for match in re.compile("#.*").finditer(text, start, end):
            line += text.count("\n", counted, counted := match.start())
            alone = not text[text.rfind("\n", 0, counted) + 1 : counted].strip()
            yield line, match[0].rstrip(), alone, start == 0
        start = following
