"""The open list of a dropdown."""

from typing import NamedTuple

from footlight.ui.boxes import Box
from footlight.ui.lengths import Rect
from footlight.ui.scrolling import Drag, ScrollBar

MAX_ROWS = 8
ROW_HEIGHT = 1.75
"""In font sizes."""
GAP, PADDING = 6.0, 5.0


class ListLook(NamedTuple):
    """All that decides how the list is drawn."""

    options: tuple[str, ...]
    """Those in view."""
    highlighted: int
    chosen: int
    bar: ScrollBar | None


class Placement(NamedTuple):
    rect: Rect
    """In the layout's units."""
    rows: int
    row_height: float


def place_list(box: Box) -> Placement:
    """Return where a dropdown's list is: below it, or above where there is more room."""
    own, view, row = box.bounds, box.area.bounds, max(box.text_size * ROW_HEIGHT, 1)
    wanted, edges = min(len(box.element.options), MAX_ROWS), 2 * PADDING
    below, above = view.bottom - own.bottom - 2 * GAP - edges, own.y - view.y - 2 * GAP - edges
    down = below >= min(wanted * row, above)
    rows = max(min(wanted, int((below if down else above) / row)), 1)
    width, height = min(own.width, view.width), rows * row + edges
    y = own.bottom + GAP if down else own.y - GAP - height
    x, y = max(min(own.x, view.right - width), view.x), max(min(y, view.bottom - height), view.y)
    return Placement(Rect(x, y, width, height), rows, row)


class OptionList:
    """Points are the window's. Its owner closes it before the dropdown's box goes."""

    def __init__(self, box: Box) -> None:
        self.box, self._first = box, 0.0
        self._typed, self._typed_at = "", 0.0
        self.highlighted = 0
        self.highlight(self._chosen(box))

    @property
    def options(self) -> tuple[str, ...]:
        options: tuple[str, ...] = self.box.element.options
        return options

    def look(self, box: Box) -> ListLook:
        """Return how it is drawn for the dropdown's box in any layout."""
        first, rows = self._first_row(place := place_list(box)), place.rows
        shown = self.options[first : first + rows]
        return ListLook(
            shown, self.highlighted - first, self._chosen(box) - first, self._bar(place)
        )

    def highlight(self, index: int) -> None:
        """Move to an option, and scroll it into view."""
        self.highlighted = index = min(max(index, 0), len(self.options) - 1)
        self._first = max(min(self._first, index), index + 1 - place_list(self.box).rows)

    def key(self, key: str) -> bool:
        """Move by a key; tell whether it is one that does."""
        page, every = place_list(self.box).rows, len(self.options)
        steps = {"up": -1, "down": 1, "page_up": -page, "page_down": page}
        if step := (steps | {"home": -every, "end": every}).get(key):
            self.highlight(self.highlighted + step)
        return bool(step)

    def search(self, text: str, now: float) -> None:
        """Move to the next option that begins with what has been typed within a second."""
        self._typed = self._typed * (now - self._typed_at < 1) + text.casefold()
        self._typed_at, again = now, len(set(self._typed)) == 1
        for step in range(len(self.options)):
            index = (self.highlighted + again + step) % len(self.options)
            if self.options[index].casefold().startswith(self._typed[0] if again else self._typed):
                self.highlight(index)
                return

    def scroll(self, rows: float) -> None:
        self._first = max(min(self._first + rows, len(self.options) - place_list(self.box).rows), 0)

    def contains(self, x: float, y: float) -> bool:
        return place_list(self.box).rect.scaled(self.box.area.zoom).contains(x, y)

    def rect(self, index: int) -> Rect:
        """Return where an option is, which may be out of view."""
        place = place_list(self.box)
        y = place.rect.y + PADDING + (index - self._first_row(place)) * place.row_height
        return place.rect._replace(y=y, height=place.row_height).scaled(self.box.area.zoom)

    def at(self, x: float, y: float) -> int | None:
        first = self._first_row(place := place_list(self.box))
        rows = range(first, min(first + place.rows, len(self.options)))
        return next((index for index in rows if self.rect(index).contains(x, y)), None)

    def grab(self, x: float, y: float) -> Drag | None:
        """Begin to drag its scroll bar, if that is at a point."""
        place, zoom = place_list(self.box), self.box.area.zoom

        def local(x: float, y: float) -> tuple[float, float]:
            return x / zoom - place.rect.x, y / zoom - place.rect.y

        def drag(x: float, y: float) -> None:
            self._first = offset_at(local(x, y)) / place.row_height

        if (bar := self._bar(place)) is None or not bar.track.contains(*local(x, y)):
            return None
        offset_at = bar.grab(local(x, y))
        return drag

    def _chosen(self, box: Box) -> int:
        value = box.element.current()
        return self.options.index(value) if value in self.options else -1

    def _first_row(self, place: Placement) -> int:
        return max(min(round(self._first), len(self.options) - place.rows), 0)

    def _bar(self, place: Placement) -> ScrollBar | None:
        hidden, row = len(self.options) - place.rows, place.row_height
        size = place.rect.width, place.rect.height
        return (
            ScrollBar(1, size, self._first_row(place) * row, hidden * row) if hidden > 0 else None
        )
