"""The text input that has the focus: what keys, the pointer and a gamepad do to its text."""

import string
from collections.abc import Collection
from typing import NamedTuple

from footlight.scene.input import Input
from footlight.ui.boxes import Box
from footlight.ui.control_metrics import edited_line, text_start
from footlight.ui.resources import Resources
from footlight.ui.scrolling import Drag
from footlight.ui.text_editor import TextEditor
from footlight.ui.values import Values

BLINK_SECONDS = 0.53
PAD_CHARACTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_. "
_SHORTCUTS_WITH_SHIFT = {"insert": "v", "delete": "x"}


class Caret(NamedTuple):
    """All that decides how a text input's editing is drawn."""

    place: int
    anchor: int
    scroll: float
    lit: bool


class TextField:
    def __init__(self, box: Box, resources: Resources, values: Values, input: Input) -> None:
        self.box, self._resources, self._values, self._input = box, resources, values, input
        self._editor = TextEditor(box.element.value)
        self._scroll, self._touched = 0.0, input.clock
        self.picking = False
        """Whether a gamepad is choosing its characters."""

    @property
    def editor(self) -> TextEditor:
        self._editor.follow(self.box.element.value, keep_history=False)
        return self._editor

    def caret(self) -> Caret:
        editor, lit = self.editor, (self._input.clock - self._touched) / BLINK_SECONDS % 2 < 1
        return Caret(editor.caret, editor.anchor, self._scrolled(), lit)

    def select_all(self) -> None:
        self.editor.select(0, len(self.editor.clusters))

    def type(self, text: str) -> None:
        self.editor.insert(text, self.box.element.max_length, "typing")
        self._commit()

    def key(self, key: str, held: Collection[str]) -> bool:
        """Edit by a key, given the modifiers that are held; tell whether it is one that edits."""
        editor, shift = self.editor, "shift" in held
        # Windows reports AltGr, which types characters, as Control and Alt.
        if "super" in held or ("control" in held and "alt" not in held):
            key = self._input.key_labels.get(key, key)
            if self._shortcut("c" if key == "insert" else key, shift):
                return True
        elif shift and self._shortcut(_SHORTCUTS_WITH_SHIFT.get(key, ""), False):
            return True
        if key in ("left", "right", "backspace", "delete"):
            backwards = edited_line(self.box, self._resources).right_to_left
            step = 1 if key in ("delete", "left" if backwards else "right") else -1
            place = self._place_beside(step, held)
            if key in ("backspace", "delete"):
                editor.delete(place)
            elif editor.selected and not held:
                editor.move(editor.span[step > 0], extend=False)
            else:
                editor.move(place, extend=shift)
        elif key in ("home", "end"):
            editor.move(0 if key == "home" else len(editor.clusters), extend=shift)
        else:
            return False
        self._commit()
        return True

    def begin_picking(self) -> None:
        self.picking, end = True, len(self.editor.clusters)
        self.editor.select(end - 1, end)

    def pick(self, button: str) -> bool:
        """Enter text as on an arcade machine; tell whether the button is one that does."""
        editor, most = self.editor, self.box.element.max_length
        place = editor.span[0]
        if button in ("pad_up", "pad_down"):
            old = PAD_CHARACTERS.find(editor.selected) if len(editor.selected) == 1 else -1
            new = (old + (1 if button == "pad_up" else -1)) % len(PAD_CHARACTERS) if old >= 0 else 0
            editor.insert(PAD_CHARACTERS[new], most)
        elif button == "pad_x":
            editor.delete(place - 1)
            place = min(editor.caret, len(editor.clusters) - 1)
        elif button in ("pad_left", "pad_right"):
            place = min(max(place + (1 if button == "pad_right" else -1), 0), most - 1)
        else:
            return False
        editor.select(place, place + 1)
        self._commit()
        return True

    def grab(self, x: float, y: float, clicks: int, *, extend: bool) -> Drag | None:
        """Put the caret at a point. A second click selects the word, and a third all."""
        editor, self.picking = self.editor, False
        if clicks == 1:
            editor.move(self._place_at(x, y), extend=extend)
        elif clicks == 2 and editor.clusters and not self.box.element.password:
            at, edges = self._in_text(x, y), edited_line(self.box, self._resources).edges
            gaps = [max(min(edge) - at, at - max(edge)) for edge in edges]
            editor.select(*editor.word_at(gaps.index(min(gaps))))
        else:
            self.select_all()
        self._commit()
        return self._drag if clicks == 1 else None

    def _drag(self, x: float, y: float) -> None:
        self.editor.move(self._place_at(x, y), extend=True)
        self._commit()

    def _in_text(self, x: float, y: float) -> float:
        box, line = self.box, edited_line(self.box, self._resources)
        return (box.local(x, y)[0] - text_start(box, line, self._scroll)) / (box.text_size or 1)

    def _place_at(self, x: float, y: float) -> int:
        line, at = edited_line(self.box, self._resources), self._in_text(x, y)
        return min(range(len(line.edges) + 1), key=lambda place: abs(line.caret_x(place) - at))

    def _place_beside(self, step: int, held: Collection[str]) -> int:
        by_word = "control" in held or "alt" in held
        if "super" in held or (by_word and self.box.element.password):
            return len(self.editor.clusters) if step > 0 else 0
        return self.editor.next_word(step) if by_word else self.editor.caret + step

    def _shortcut(self, letter: str, shift: bool) -> bool:
        editor = self.editor
        if letter == "a":
            self.select_all()
        elif letter in ("c", "x"):
            if editor.selected and not self.box.element.password:
                self._input.clipboard = editor.selected
                if letter == "x":
                    editor.delete(editor.caret)
        elif letter == "v":
            editor.insert(self._input.clipboard.rstrip("\r\n"), self.box.element.max_length)
        elif letter in ("y", "z"):
            (editor.redo if letter == "y" or shift else editor.undo)()
        else:
            return False
        self._commit()
        return True

    def _commit(self) -> None:
        self._touched = self._input.clock
        self._values.set(self.box, self._editor.text)
        # A handler of `change` may have corrected the text, or destroyed the element.
        if self.box.row in self.box.table:
            self._editor.follow(self.box.element.value, keep_history=True)
            self._scrolled()

    def _scrolled(self) -> float:
        """Scroll as little as keeps the caret in view, and return how far that is."""
        box, line = self.box, edited_line(self.box, self._resources)
        room, width = box.size[0] - 2 * box.element.padding, line.block.width * box.text_size
        caret = line.caret_x(self._editor.caret) * box.text_size
        caret = width - caret if line.right_to_left else caret
        self._scroll = max(min(max(self._scroll, caret - room), caret, width - room), 0)
        return self._scroll
