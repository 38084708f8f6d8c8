"""Which element the focus goes to."""

from collections.abc import Iterable
from operator import attrgetter

from footlight.ui.boxes import Box
from footlight.ui.components import CONTROLS
from footlight.ui.layout import Layout
from footlight.ui.lengths import Rect
from footlight.ui.scrolling import scroll_bars

DIRECTIONS = {"left": (0, -1), "right": (0, 1), "up": (1, -1), "down": (1, 1)}
"""Each one's axis and sign."""


def is_usable(box: Box) -> bool:
    return box.shown and not getattr(box.element, "disabled", False)


def in_order(boxes: Iterable[Box]) -> list[Box]:
    """Return those that are shown and not disabled, from back to front."""
    return sorted(filter(is_usable, boxes), key=attrgetter("rank"))


def focusable(layout: Layout) -> list[Box]:
    """Return the controls, and the scrolling panels that no control's focus would scroll."""
    controls = [box for kind in CONTROLS for box in layout.boxes[kind].values() if is_usable(box)]
    if panels := [panel for panel in layout.scrolling if scroll_bars(panel)]:
        reached = {above for box in controls for above in box.path_to_root()}
        controls += (panel for panel in panels if panel not in reached)
    return in_order(box for box in controls if box.opacity and layout.by_row[box.row] is box)


def neighbour(layout: Layout, start: Box, direction: str) -> Box | None:
    """Return the nearest in a direction. A scrolling panel is left only past its last."""
    (axis, sign), here = DIRECTIONS[direction], start.bounds
    around = [panel for panel in start.path_to_root() if panel in layout.scrolling]
    ranked = []
    for box in focusable(layout):
        if (cost := _cost(here, rect := box.bounds, axis, sign)) is None:
            continue
        panels = [panel for panel in box.path_to_root() if panel in layout.scrolling]
        if all(panel in around or _overlap(rect, panel.bounds) for panel in panels):
            ranked.append((sum(panel not in panels for panel in around), cost, box.rank, box))
    return min(ranked)[-1] if ranked else None


def _cost(here: Rect, there: Rect, axis: int, sign: int) -> float | None:
    (start, length), (other, other_length) = here[axis::2], there[axis::2]
    # Both its ends must lie further on, or a short control under a long one would be beside it.
    if min(sign * (other - start), sign * (other + other_length - start - length)) <= 1:
        return None
    ahead, aside = abs(there.center[axis] - here.center[axis]), 1 - axis
    off_centre = abs(there.center[aside] - here.center[aside])
    gap = max(off_centre - (here[2 + aside] + there[2 + aside]) / 2, 0)
    return ahead + 4 * gap + (0.5 if gap else 0.02) * off_centre


def _overlap(a: Rect, b: Rect) -> bool:
    return a.x < b.right and b.x < a.right and a.y < b.bottom and b.y < a.bottom
