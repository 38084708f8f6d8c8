"""A popup with a searchable list."""

from collections.abc import Callable, Sequence
from typing import Any

from imgui_bundle import imgui

from footlight.editor.window import gui

WIDTH_EM, MAX_LINES = 18, 14


class Chooser:
    """The arrows move through its matches. Enter takes the marked one, or else what was typed."""

    def __init__(self) -> None:
        self._words, self._marked = "", -1
        self._options: Sequence[tuple[str, Any]] = ()
        self._matches: Sequence[tuple[str, Any]] = ()

    def open(self, options: Sequence[tuple[str, Any]]) -> None:
        self._words, self._marked, self._options, self._matches = "", -1, options, options
        imgui.open_popup("choose")

    def draw(self, *, typed: bool = False) -> Callable[[Any], Any] | None:
        """Return the choice, if one is made, as a function of the old value."""
        if not gui.begin_popup("choose"):
            return None
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        way = imgui.is_key_pressed(imgui.Key.down_arrow) - imgui.is_key_pressed(imgui.Key.up_arrow)
        words = gui.search("Search", self._words, gui.em(WIDTH_EM))
        if searched := words != self._words:
            self._search(words)
        if way and self._matches:
            self._marked = min(max(self._marked + way, 0), len(self._matches) - 1)
        chosen = []
        if (words or self._marked >= 0) and imgui.is_key_pressed(imgui.Key.enter):
            # The same press must not also answer the dialog beneath.
            locked = imgui.internal.InputFlagsPrivate_.lock_this_frame
            imgui.internal.set_key_owner(imgui.Key.enter, imgui.get_id("options"), locked)
            chosen = [self._matches[self._marked][1]] if self._matches else [words] * typed
        line, lines = imgui.get_text_line_height_with_spacing(), min(len(self._options), MAX_LINES)
        imgui.begin_child("options", (gui.em(WIDTH_EM), line * (lines + 0.5)))
        if way or searched:
            lowest = (self._marked + 1 - lines) * line
            imgui.set_scroll_y(min(max(imgui.get_scroll_y(), lowest), max(self._marked, 0) * line))
        for index in gui.visible(len(self._matches)):
            text, value = self._matches[index]
            if imgui.selectable(f"{gui.plain(text)}##{index}", index == self._marked)[0]:
                chosen = [value]
        imgui.end_child()
        if chosen:
            imgui.close_current_popup()
        gui.end_popup()
        return (lambda old: chosen[0]) if chosen else None

    def _search(self, words: str) -> None:
        """The shortest match is first, so that a whole name finds itself: Body before Body 2D."""
        found = (pair for pair in self._options if words.casefold() in pair[0].casefold())
        self._matches = sorted(found, key=lambda pair: len(pair[0]) if words else 0)
        self._words, self._marked = words, 0 if words else -1
