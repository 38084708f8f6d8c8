"""The Unicode bidirectional algorithm (UAX #9). Comments give the numbers of its rules."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby

MAX_DEPTH = 125
MAX_OPEN_BRACKETS = 63
_ISOLATES = {"LRI", "RLI", "FSI"}
_EMBEDDINGS = {"LRE", "RLE", "LRO", "RLO"}
_REMOVED = {*_EMBEDDINGS, "PDF", "BN"}
_NEUTRAL = {*_ISOLATES, "PDI", "B", "S", "WS", "ON"}
_DIRECTION = {"L": "L", "R": "R", "EN": "R", "AN": "R"}


def embedding_levels(paragraph: str) -> tuple[int, list[int]]:
    """Return the paragraph's level and each character's. An odd one runs from right to left."""
    if paragraph.isascii():
        return 0, [0] * len(paragraph)
    types = [unicodedata.bidirectional(character) or "L" for character in paragraph]
    if {"R", "AL", "AN", *_ISOLATES, *_EMBEDDINGS}.isdisjoint(types):
        return 0, [0] * len(paragraph)
    closers = _matching_isolates(types)
    base = _first_strong(types, closers, 0, len(types))
    kept = [index for index, kind in enumerate(types) if kind not in _REMOVED]
    explicit = _explicit_levels(types, closers, base)
    levels, places = explicit.copy(), {index: place for place, index in enumerate(kept)}
    around = [base, *(explicit[index] for index in kept), base]
    for run in _isolating_runs(kept, explicit, closers):
        level, kinds = explicit[run[0]], [types[index] for index in run]
        after = base if kinds[-1] in _ISOLATES else around[places[run[-1]] + 2]
        first, last = ("LR"[max(level, other) % 2] for other in (around[places[run[0]]], after))
        _resolve_weak(kinds, first)
        _resolve_brackets(kinds, "".join(paragraph[i] for i in run), first, "LR"[level % 2])
        _resolve_neutral(kinds, first, last, "LR"[level % 2])
        for index, kind in zip(run, kinds, strict=True):  # I1, I2
            levels[index] += kind != "R" if level % 2 else {"L": 0, "R": 1}.get(kind, 2)
    for index in range(len(levels)):
        if index not in places:
            levels[index] = levels[index - 1] if index else base
    return base, levels


def visual_order(levels: Sequence[int]) -> list[int]:
    """Return the indices of a line's runs from left to right, given their levels (L2)."""
    order = list(range(len(levels)))
    for least in range(max(levels, default=0), 0, -1):
        groups = [list(g) for _, g in groupby(order, lambda index: levels[index] >= least)]  # noqa: B023
        order = [i for g in groups for i in (reversed(g) if levels[g[0]] >= least else g)]
    return order


def _matching_isolates(types: list[str]) -> dict[int, int]:
    """Return, by the index of each isolate, that of its PDI or else the length (BD9)."""
    closers, pending = {}, []
    for index, kind in enumerate(types):
        if kind in _ISOLATES:
            closers[index] = len(types)
            pending.append(index)
        elif kind == "PDI" and pending:
            closers[pending.pop()] = index
    return closers


def _first_strong(types: list[str], closers: dict[int, int], index: int, end: int) -> int:
    """Return 1 if the first letter outside isolates runs from right to left (P2, P3)."""
    while index < end and types[index] not in ("L", "R", "AL"):
        index = closers.get(index, index) + 1
    return int(index < end and types[index] != "L")


def _explicit_levels(types: list[str], closers: dict[int, int], base: int) -> list[int]:
    """Return the levels that format characters set, and apply overrides to `types` (X1 to X8)."""
    levels, ends = [], set(closers.values())
    stack = [(base, "", False)]  # The level, its override, and whether it is an isolate.
    for index, kind in enumerate(types):
        if kind == "PDI" and index in ends:
            while not stack.pop()[2]:
                pass
        elif kind == "PDF" and len(stack) > 1 and not stack[-1][2]:
            stack.pop()
        level, override, _ = stack[-1]
        levels.append(level)
        if override:
            types[index] = override
        if kind in _ISOLATES or kind in _EMBEDDINGS:
            odd = kind[0] == "R" or (
                kind == "FSI" and _first_strong(types, closers, index + 1, closers[index])
            )
            deeper = (level + 1) | 1 if odd else (level + 2) & ~1
            if deeper <= MAX_DEPTH:
                level, override = deeper, kind[0] * (kind[2] == "O")
            stack.append((level, override, kind in _ISOLATES))
    return levels


def _isolating_runs(kept: list[int], levels: list[int], closers: dict[int, int]) -> list[list[int]]:
    """Return runs of one level, each continuing after the isolates that interrupt it (BD13)."""
    runs: list[list[int]] = []
    waiting: dict[int, list[int]] = {}
    for _, group in groupby(kept, levels.__getitem__):
        indices = list(group)
        if (run := waiting.pop(indices[0], None)) is None:
            runs.append(run := [])
        run += indices
        if run[-1] in closers:
            waiting[closers[run[-1]]] = run
    return runs


def _resolve_weak(kinds: list[str], first: str) -> None:
    strong = first
    for index, kind in enumerate(kinds):
        if kind == "NSM":  # W1
            before = kinds[index - 1] if index else first
            kinds[index] = "ON" if before in _ISOLATES or before == "PDI" else before
        elif kind in ("L", "R", "AL"):  # W3
            strong, kinds[index] = kind, kind.replace("AL", "R")
        elif kind == "EN" and strong == "AL":  # W2
            kinds[index] = "AN"
    for index in range(1, len(kinds) - 1):  # W4
        before, kind, after = kinds[index - 1 : index + 2]
        if before == after and (kind, before) in (("ES", "EN"), ("CS", "EN"), ("CS", "AN")):
            kinds[index] = before
    for start, end in _spans(kinds, {"ET"}):  # W5
        if "EN" in kinds[max(start - 1, 0) : end + 1]:
            kinds[start:end] = ["EN"] * (end - start)
    strong = first
    for index, kind in enumerate(kinds):
        if kind in ("ES", "ET", "CS"):  # W6
            kinds[index] = "ON"
        elif kind in ("L", "R"):
            strong = kind
        elif kind == "EN" and strong == "L":  # W7
            kinds[index] = "L"


def _resolve_brackets(kinds: list[str], text: str, first: str, embedding: str) -> None:
    """Give both brackets of a pair one direction (N0)."""
    for opening, closing in _bracket_pairs(kinds, text):
        inside = {_DIRECTION.get(kind) for kind in kinds[opening + 1 : closing]} - {None}
        if inside:
            before = (_DIRECTION.get(kinds[index]) for index in reversed(range(opening)))
            direction = embedding if embedding in inside else next(filter(None, before), first)
            for index in opening, closing:
                kinds[index] = direction
                while (index := index + 1) < len(text) and _is_mark(text[index]):
                    kinds[index] = direction


def _bracket_pairs(kinds: list[str], text: str) -> list[tuple[int, int]]:
    """Return the indices of each pair (BD16). Paired brackets have nearby code points."""
    pairs, opened = [], list[int]()
    for index, character in enumerate(text):
        if kinds[index] != "ON" or not unicodedata.mirrored(character):
            continue
        if (category := unicodedata.category(character)) == "Ps":
            if len(opened) == MAX_OPEN_BRACKETS:
                break
            opened.append(index)
        elif category == "Pe":
            for depth in reversed(range(len(opened))):
                if ord(character) - ord(text[opened[depth]]) in (1, 2):
                    pairs.append((opened[depth], index))
                    del opened[depth:]
                    break
    return sorted(pairs)


def _resolve_neutral(kinds: list[str], first: str, last: str, embedding: str) -> None:
    for start, end in _spans(kinds, _NEUTRAL):  # N1, N2
        before = _DIRECTION[kinds[start - 1]] if start else first
        after = _DIRECTION[kinds[end]] if end < len(kinds) else last
        kinds[start:end] = [before if before == after else embedding] * (end - start)


def _spans(kinds: list[str], wanted: set[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each maximal run of those types."""
    start = 0
    for among, group in groupby(kinds.copy(), wanted.__contains__):
        end = start + len(list(group))
        if among:
            yield start, end
        start = end


def _is_mark(character: str) -> bool:
    return unicodedata.bidirectional(character) == "NSM"
