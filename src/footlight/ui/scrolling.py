"""Scrolling panels: their offsets and their bars."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from footlight.core.vectors import Vec2
from footlight.scene.world import World
from footlight.ui.boxes import Box
from footlight.ui.layout import Layout
from footlight.ui.lengths import Rect, Size

NOTCH = 60.0
"""How far one notch of the wheel, or one press of an arrow, scrolls."""
BAR_WIDTH, BAR_MARGIN, MIN_THUMB = 12.0, 6.0, 28.0
Drag = Callable[[float, float], None]
"""Takes each position of the pointer while its button is held."""


class ScrollBar(NamedTuple):
    """Along the bottom (axis 0) or the right side (axis 1) of a box, in that one's units."""

    axis: int
    size: Size
    offset: float
    range: float

    @property
    def track(self) -> Rect:
        return self._rect(BAR_MARGIN, self.size[self.axis] - 2 * BAR_MARGIN)

    @property
    def thumb(self) -> Rect:
        track, view = self.track[2 + self.axis], self.size[self.axis]
        length = max(track * view / (view + self.range), min(MIN_THUMB, track / 2))
        return self._rect(BAR_MARGIN + (track - length) * self.offset / self.range, length)

    def grab(self, point: Size) -> Callable[[Size], float]:
        """Return the offset for each place of a pointer that has gone down at a point."""
        start, length = self.thumb[self.axis :: 2]
        held = point[self.axis] - start if self.thumb.contains(*point) else length / 2
        travel = max(self.track[2 + self.axis] - length, 1)
        return lambda to: min(max((to[self.axis] - held - BAR_MARGIN) / travel, 0), 1) * self.range

    def _rect(self, start: float, length: float) -> Rect:
        if self.axis:
            return Rect(self.size[0] - BAR_WIDTH, start, BAR_WIDTH, length)
        return Rect(start, self.size[1] - BAR_WIDTH, length, BAR_WIDTH)


def scroll_bars(box: Box) -> tuple[ScrollBar, ...]:
    offset, range = box.tree.scroll(box.number)
    return tuple(ScrollBar(n, box.size, offset[n], range[n]) for n in (0, 1) if range[n])


def bar_at(box: Box, x: float, y: float) -> ScrollBar | None:
    return next((bar for bar in scroll_bars(box) if bar.track.contains(*box.local(x, y))), None)


class Scrolling:
    def __init__(self, world: World, layout: Callable[[], Layout]) -> None:
        self._world, self._layout = world, layout

    def around(self, box: Box) -> Iterator[Box]:
        """Yield the scrolling panels that a box is or lies in, the innermost first."""
        return filter(self._layout().scrolling.__contains__, box.path_to_root())

    def by(self, panels: Iterable[Box], x: float, y: float) -> bool:
        """Scroll the first of some panels that can go that way; tell whether one could."""
        for panel in panels:
            offset, range = panel.tree.scroll(panel.number)
            new = Vec2(*(min(max(offset[n] + (x, y)[n], 0), range[n]) for n in (0, 1)))
            if tuple(new) != offset:
                self._world.table(panel.kind).write(panel.row, "scroll_offset", new)
                return True
        return False

    def wheel(self, panels: Iterable[Box], x: float, y: float) -> None:
        """Turn the wheel. A panel that scrolls only sideways takes the usual wheel for that."""
        for panel in panels:
            sideways = not panel.tree.scroll(panel.number)[1][1]
            if self.by([panel], -NOTCH * (x or y * sideways), -NOTCH * y):
                return

    def reveal(self, box: Box) -> None:
        """Scroll as little as brings a box into view."""
        for panel in list(self.around(box.parent)) if box.parent else ():
            self._layout()
            rect, ways = box.rect, []
            corners = [
                panel.local(x, y) for x in (rect.x, rect.right) for y in (rect.y, rect.bottom)
            ]
            for places, side in zip(zip(*corners, strict=True), panel.size, strict=True):
                low, high = min(places), max(places)
                margin = min(panel.element.padding, max(side - high + low, 0) / 2)
                ways.append(min(low - margin, max(high + margin - side, 0)))
            self.by([panel], *ways)

    def grab(self, panel: Box, x: float, y: float) -> Drag | None:
        """Begin to drag the bar at a point of the window, if there is one."""
        if (bar := bar_at(panel, x, y)) is None:
            return None
        offset_at, axis = bar.grab(panel.local(x, y)), bar.axis

        def drag(x: float, y: float) -> None:
            if panel in self._layout().scrolling:
                way = offset_at(panel.local(x, y)) - panel.tree.scroll(panel.number)[0][axis]
                self.by([panel], way * (1 - axis), way * axis)

        return drag
