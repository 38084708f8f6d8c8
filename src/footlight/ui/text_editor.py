"""One line of text with a selection and a history. Places count grapheme clusters."""

import re
import unicodedata
from collections import deque

from footlight.text.segmentation import graphemes

MAX_UNDO = 200
_BREAKS = re.compile("\r\n|[\t-\r\x1c-\x1e\x85\u2028\u2029]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_State = tuple[list[str], int, int]
_Edit = tuple[_State, _State]
"""The clusters, caret and anchor before it, and after."""


def one_line(text: str) -> str:
    """Return text with spaces for its line breaks and tabs, and no other control character."""
    return _CONTROLS.sub("", _BREAKS.sub(" ", text))


class TextEditor:
    def __init__(self, text: str) -> None:
        self.clusters = graphemes(text)
        self.caret = self.anchor = len(self.clusters)
        """The selection lies between the two."""
        self._undo: deque[_Edit] = deque(maxlen=MAX_UNDO)
        self._redo: list[_Edit] = []
        self._last_edit = ""
        """Edits of one kind in a row are undone together."""

    @property
    def text(self) -> str:
        return "".join(self.clusters)

    @property
    def span(self) -> tuple[int, int]:
        return min(self.caret, self.anchor), max(self.caret, self.anchor)

    @property
    def selected(self) -> str:
        return "".join(self.clusters[slice(*self.span)])

    def follow(self, text: str, *, keep_history: bool) -> None:
        """Take a text that a script has set. The caret keeps its distance from the end."""
        if text != self.text:
            after, self.clusters = len(self.clusters) - self.caret, graphemes(text)
            self.caret = self.anchor = max(len(self.clusters) - after * keep_history, 0)
            if not keep_history:
                self._undo.clear()
                self._redo.clear()
                self._last_edit = ""

    def select(self, anchor: int, caret: int) -> None:
        self.anchor, self.caret = (min(max(n, 0), len(self.clusters)) for n in (anchor, caret))
        self._last_edit = ""

    def move(self, place: int, *, extend: bool) -> None:
        self.select(self.anchor if extend else place, place)

    def next_word(self, step: int) -> int:
        """Return the far end of the word before (-1) or after (1) the caret."""
        at = self.caret - (step < 0)
        while 0 <= at < len(self.clusters) and self.clusters[at].isspace():
            at += step
        if not 0 <= at < len(self.clusters):
            return 0 if step < 0 else len(self.clusters)
        return self.word_at(at)[step > 0]

    def word_at(self, at: int) -> tuple[int, int]:
        """Return the word, or the run of spaces or punctuation, that has a cluster."""
        kinds, start, end = list(map(_kind, self.clusters)), at, min(at + 1, len(self.clusters))
        while start > 0 and kinds[start - 1] == kinds[at]:
            start -= 1
        while end < len(kinds) and kinds[end] == kinds[at]:
            end += 1
        return start, end

    def insert(self, text: str, max_length: int, kind: str = "") -> None:
        """Put as much of a text as fits in place of the selection."""
        start, end = self.span
        before, after = "".join(self.clusters[:start]), "".join(self.clusters[end:])
        room = max(max_length - len(self.clusters) + end - start, 0)
        # No cluster that means anything is longer, and a clipboard may hold a whole book.
        new = graphemes(one_line(text[: 32 * (room + 1)]))[: room + 1]
        # An accent joins the letter before it, and so needs no room.
        if len(graphemes(before + "".join(new) + after)) > max_length:
            del new[room:]
        if new:
            self._replace(before + "".join(new), after, kind if start == end else "")
            self._last_edit = "" if text.isspace() else kind

    def delete(self, to: int) -> None:
        """Remove the selection, or with none, all from the caret to a place."""
        selected = self.caret != self.anchor
        start, end = self.span if selected else sorted((self.caret, max(to, 0)))
        if self.clusters[start:end]:
            before, after = "".join(self.clusters[:start]), "".join(self.clusters[end:])
            self._replace(before, after, "" if selected else "deleting")

    def undo(self) -> None:
        if self._undo:
            self._redo.append(edit := self._undo.pop())
            (self.clusters, self.caret, self.anchor), self._last_edit = edit[0], ""

    def redo(self) -> None:
        if self._redo:
            self._undo.append(edit := self._redo.pop())
            (self.clusters, self.caret, self.anchor), self._last_edit = edit[1], ""

    def _replace(self, before: str, after: str, kind: str) -> None:
        joins = kind and kind == self._last_edit
        old = self._undo.pop()[0] if joins else (self.clusters, self.caret, self.anchor)
        self.clusters, self._last_edit = graphemes(before + after), kind
        self.caret = self.anchor = min(len(graphemes(before)), len(self.clusters))
        self._undo.append((old, (self.clusters, self.caret, self.anchor)))
        self._redo.clear()


def _kind(cluster: str) -> str:
    if cluster[0].isalnum() or cluster[0] in "_'\u2019":
        # Chinese and Japanese have no spaces; a change of script is the nearest thing.
        wide = unicodedata.east_asian_width(cluster[0]) == "W"
        return unicodedata.name(cluster[0], "").partition(" ")[0] if wide else "word"
    return "space" if cluster.isspace() else "punctuation"
