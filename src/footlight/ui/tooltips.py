"""Which tooltip is shown, and where."""

from typing import NamedTuple

from footlight.core.vectors import Vec2
from footlight.text.typesetting import TextBlock
from footlight.ui.boxes import Box
from footlight.ui.lengths import Rect
from footlight.ui.resources import Resources

DELAY = 0.5
# In font sizes.
FONT_SIZE, MAX_WIDTH, PADDING = 0.8, 20.0, Vec2(0.6, 0.4)
POINTER_HEIGHT, GAP = 20.0, 8.0


class TooltipLook(NamedTuple):
    block: TextBlock


class Tooltip:
    """The element that the pointer or the focus last came to, and for how long it has rested."""

    def __init__(self) -> None:
        self._id, self._since, self._dismissed = 0, 0.0, False
        self.shown = 0
        """The id of the element whose tooltip is shown."""
        self.pointer: Vec2 | None = None
        """Where the pointer was when that appeared; None if it is the focus's."""

    def update(self, id: int, pointer: Vec2 | None, now: float) -> None:
        if id != self._id:
            self._id, self._since, self._dismissed, self.shown = id, now, False, 0
        if not (self.shown or self._dismissed) and now - self._since >= DELAY - 1e-9:
            self.shown, self.pointer = id, pointer

    def dismiss(self) -> None:
        """Hide it until another element's turn."""
        self.shown, self._dismissed = 0, True

    def place(self, box: Box, resources: Resources) -> tuple[Rect, TooltipLook]:
        """Return its rectangle, in the layout's units: below what it explains, or else above."""
        view, size, own = box.area.bounds, max(box.style.size * FONT_SIZE, 1), box.bounds
        if self.pointer is not None:
            own = Rect(*self.pointer / box.area.zoom, 0, POINTER_HEIGHT - GAP)
        limit = max(min(MAX_WIDTH, view.width / size - 2 * PADDING.x), 1)
        block = resources.typesetter.layout(box.element.tooltip, box.style.font, limit, None)
        width, height = (PADDING * 2 + (block.width, len(block.lines) * block.line_height)) * size
        fits = own.bottom + GAP + height <= view.bottom
        x, y = (
            min(own.x, view.right - width - GAP / 2),
            own.bottom + GAP if fits else own.y - GAP - height,
        )
        return Rect(max(x, view.x), max(y, view.y), width, height), TooltipLook(block)
