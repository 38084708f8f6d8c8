"""Grapheme clusters (UAX #29) and the places where a line may break (UAX #14)."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

# uniseg takes 0.1 ms a character, too long for text that changes in every frame. So a paragraph is
# cut where both algorithms always break and look no further back, and the pieces are cached:
# between a word and the next, and before an ideograph.
_CERTAIN_BREAK = re.compile(
    r"(?<=[\w.,!?:;] )(?=[^\W\d_\u0e33\u0eb3\uff9e\uff9f])"
    r"|(?<=[\u3001\u3002\u3041-\u3096\u30a1-\u30fa\u4e00-\u9fff])(?=[\u4e00-\u9fff])"
)
_PLAIN_WORD = re.compile(r"[A-Za-z0-9]+[.,!?:;]* *")
# uniseg's time grows with the square of a run of spaces or marks, so long pieces go in windows.
WINDOW, LOOKAHEAD = 64, 8


def graphemes(paragraph: str) -> list[str]:
    """Return the grapheme clusters: the user-perceived characters."""
    if paragraph.isascii():
        return list(paragraph)
    return [paragraph[a:b] for a, b in pairwise((0, *_boundaries(paragraph, _grapheme_ends)))]


def line_breaks(paragraph: str) -> Iterator[int]:
    """Yield each index before which a line may break, and last the paragraph's length."""
    return _boundaries(paragraph, _line_ends)


def is_emoji(grapheme: str) -> bool:
    """Tell whether it is meant to be drawn as a picture in colour."""
    if grapheme.isascii() or "\ufe0e" in grapheme:
        return False
    pictorial = any(
        unicodedata.east_asian_width(c) == "W" and unicodedata.category(c) in ("So", "Sk")
        for c in grapheme
        if not "\u2e80" <= c <= "\uffff"  # The symbols of Chinese, Japanese and Korean.
    )
    return pictorial or "\ufe0f" in grapheme or "\U0001f1e6" <= grapheme[0] <= "\U0001f1ff"


def _boundaries(paragraph: str, find: Callable[[str], tuple[int, ...]]) -> Iterator[int]:
    start = end = 0
    for piece in _CERTAIN_BREAK.split(paragraph):
        end += len(piece)
        while end - start > WINDOW:
            settled = WINDOW - LOOKAHEAD
            found = [i for i in find(paragraph[start : start + WINDOW]) if i <= settled]
            yield from (start + index for index in found)
            start += max(found, default=settled - 1)
        yield from (start + index for index in find(paragraph[start:end]))
        start = end


@lru_cache(4096)
def _grapheme_ends(piece: str) -> tuple[int, ...]:
    if piece.isascii():
        return tuple(range(1, len(piece) + 1))
    from uniseg import graphemecluster  # type: ignore[import-untyped]

    return tuple(graphemecluster.grapheme_cluster_boundaries(piece))[1:]


@lru_cache(4096)
def _line_ends(piece: str) -> tuple[int, ...]:
    if _PLAIN_WORD.fullmatch(piece):
        return (len(piece),)
    from uniseg import linebreak

    return tuple(i for i in linebreak.line_break_boundaries(piece) if i in _grapheme_ends(piece))
