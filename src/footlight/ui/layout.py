"""Measuring and placing elements."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from footlight.ui.areas import WINDOW, Area
from footlight.ui.components import (
    ButtonComponent,
    Element,
    Key,
    PanelComponent,
    PictureComponent,
    SpriteComponent,
    TextComponent,
)
from footlight.ui.lengths import Length, Rect, Size, to_units
from footlight.ui.resources import Resources
from footlight.ui.typesetting import TextBlock

Affine = tuple[float, float, float, float, float, float]
"""(a, b, c, d, e, f): x' = a·x + b·y + c and y' = d·x + e·y + f."""
AvailableSize = tuple[float | None, float | None]
"""A parent's inner size; None on an axis where it depends on the children."""
MeasureCache = dict[Key, dict[object, tuple[Size, TextBlock | None, float]]]
"""Leaf elements' measurements by available size. The canvas drops an element's when it changes."""

MAX_CACHED_SIZES = 8
IDENTITY: Affine = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
NO_TRANSFORM = (0.0, 0.0, 0.0, 1.0, 1.0)
VIEW_MARGIN = 16.0
EMPTY_PANEL = (240.0, 160.0)
BUTTON_WIDTH = 180.0
ANCHOR_POINTS = {
    "_".join(filter(None, (vertical, horizontal))) or "center": (across / 2, down / 2)
    for down, vertical in enumerate(("top", "", "bottom"))
    for across, horizontal in enumerate(("left", "", "right"))
}


@dataclass(eq=False, slots=True)
class Box:
    """An element in one layout. The fields from `view` on are the layout's results."""

    key: Key
    element: Element
    parent: "Box | None"
    shown: bool
    transform: tuple[float, ...] = NO_TRANSFORM
    """What its transform adds: x, y, degrees counter-clockwise, and two factors of scale."""
    area: Area = WINDOW
    children: "list[Box]" = field(default_factory=list)
    view: Size = (0.0, 0.0)
    """The size of its area, which `vw` and `vh` measure."""
    size: Size = (0.0, 0.0)
    matrix: Affine = IDENTITY
    """From its own top left to the view."""
    opacity: float = 1.0
    block: TextBlock | None = None
    text_size: float = 0.0

    @property
    def rect(self) -> Rect:
        """Its axis-aligned bounding rectangle."""
        (a, b, c, d, e, f), (width, height) = self.matrix, self.size
        x = c + min(a * width, 0) + min(b * height, 0)
        y = f + min(d * width, 0) + min(e * height, 0)
        return Rect(x, y, abs(a) * width + abs(b) * height, abs(d) * width + abs(e) * height)

    def contains(self, x: float, y: float) -> bool:
        a, b, c, d, e, f = self.matrix
        if not (determinant := a * e - b * d):
            return False
        across = (e * (x - c) - b * (y - f)) / determinant
        down = (a * (y - f) - d * (x - c)) / determinant
        return 0 <= across < self.size[0] and 0 <= down < self.size[1]

    def path_to_root(self) -> "Iterator[Box]":
        """Yield it, and then each of its ancestors."""
        box: Box | None = self
        while box is not None:
            yield box
            box = box.parent


class Layout:
    """Trees of boxes placed in a window. `drawn` holds those that show, from back to front."""

    def __init__(
        self, roots: list[Box], window: Size, resources: Resources, measured: MeasureCache
    ) -> None:
        self.window, self._resources, self._measured = window, resources, measured
        self.by_row: dict[int, Box] = {}
        self.drawn: list[Box] = []
        for box in roots:
            x, y, width, height = box.area.rect(window)
            self._view = view = width, height
            self._measure(box, view)
            self._place(
                box, self._anchored(box, view, VIEW_MARGIN), (1.0, 0.0, x, 0.0, 1.0, y), 1.0
            )
        pending = sorted(_front_first(roots), key=lambda box: -box.area.depth)
        while pending:
            if (box := pending.pop()).shown:
                self.drawn.append(box)
                pending += _front_first(box.children)

    def at(self, x: float, y: float) -> Iterator[Box]:
        """Yield the boxes that show at a point of the window, from front to back."""
        boxes = (box for box in reversed(self.drawn) if box.contains(x, y))
        return (box for box in boxes if box.area.has_pointer(self.window, x, y))

    def _length(self, length: Length | None, whole: float | None) -> float | None:
        if length is None or (whole is None and isinstance(length, str) and length[-1] == "%"):
            return None
        return to_units(length, whole or 0.0, self._view)

    def _measure(self, box: Box, available: AvailableSize) -> None:
        if box.children:
            self._measure_uncached(box, available)
            return
        cache, key = self._measured.setdefault(box.key, {}), (available, self._view, not box.parent)
        if key not in cache:
            if len(cache) > MAX_CACHED_SIZES:
                cache.clear()
            self._measure_uncached(box, available)
            cache[key] = box.size, box.block, box.text_size
        box.size, box.block, box.text_size = cache[key]

    def _measure_uncached(self, box: Box, available: AvailableSize) -> None:
        element = box.element
        width = self._length(element.width, available[0])
        height = self._length(element.height, available[1])
        if isinstance(element, TextComponent):
            limit = width
            if width is None and available[0] is not None:
                limit = available[0] - (0 if box.parent else 2 * VIEW_MARGIN)
            natural = self._typeset(box, element, limit if element.wrap else None)
        elif isinstance(element, PictureComponent):
            natural = self._picture_size(box, element, width, height)
        else:
            assert isinstance(element, PanelComponent)
            natural = self._panel_size(box, element, width, height)
        box.size = natural[0] if width is None else width, natural[1] if height is None else height

    def _typeset(
        self, box: Box, element: TextComponent | ButtonComponent, limit: float | None
    ) -> Size:
        size = box.text_size = to_units(element.size, self._view[1], self._view)
        if size < 0.01:
            return 0.0, 0.0
        font, typesetter = self._resources.font(box.key, element), self._resources.typesetter
        space = self._length(getattr(element, "space_width", None), size)
        block = typesetter.layout(element.text, font, None, space and space / size)
        if limit is not None and block.width * size > limit + 0.01:
            block = typesetter.layout(element.text, font, limit / size, space and space / size)
        box.block = block
        lines = 1 + (len(block.lines) - 1) * getattr(element, "line_spacing", 1.0)
        return block.width * size, lines * block.line_height * size

    def _picture_size(
        self, box: Box, element: PictureComponent, width: float | None, height: float | None
    ) -> Size:
        image = self._resources.image(box.key, element, "source")
        left, top, right, bottom = element.region
        across = abs(right - left) * (image.width if image else 64)
        down = abs(bottom - top) * (image.height if image else 64)
        if isinstance(element, SpriteComponent):
            across, down = across / element.columns, down / element.rows
        if width is not None:
            return width, down * width / (across or 1)
        return (across, down) if height is None else (across * height / (down or 1), height)

    def _panel_size(
        self, box: Box, panel: PanelComponent, width: float | None, height: float | None
    ) -> Size:
        edges = 2 * panel.padding
        available = width and max(width - edges, 0), height and max(height - edges, 0)
        sizes = []
        if isinstance(panel, ButtonComponent) and (panel.text or not box.children):
            across, down = self._typeset(box, panel, available[0])
            sizes.append((max(across + edges, BUTTON_WIDTH - edges), down))
        if width is not None and height is not None:
            return width, height
        for child in box.children:
            if child.shown:
                self._measure(child, available)
                margins = 2 * (child.element.margin or 0.0)
                sizes.append((child.size[0] + margins, child.size[1] + margins))
        if not sizes:
            return EMPTY_PANEL
        across, down = (
            sum(sides) + panel.gap * (len(sides) - 1) if panel.layout == flow else max(sides)
            for sides, flow in zip(zip(*sizes, strict=True), ("row", "column"), strict=True)
        )
        return across + edges, down + edges

    def _anchored(self, box: Box, available: Size, default_margin: float = 0.0) -> Size:
        """Return its top left within a parent's inner rectangle."""
        element = box.element
        anchor = ANCHOR_POINTS[element.anchor]
        pivot = ANCHOR_POINTS[element.pivot or element.anchor]
        margin = default_margin if element.margin is None else element.margin
        x, y = (
            anchor[axis] * available[axis]
            - pivot[axis] * box.size[axis]
            # A margin shrinks rather than push the element out at the other side.
            + (1 - 2 * anchor[axis]) * min(margin, max(available[axis] - box.size[axis], 0) / 2)
            + to_units(element.offset[axis], available[axis], self._view)
            for axis in (0, 1)
        )
        return x, y

    def _place(self, box: Box, corner: Size, outer: Affine, opacity: float) -> None:
        element = box.element
        self.by_row.setdefault(box.key[0], box)
        box.view = self._view
        box.matrix, box.opacity = _box_matrix(box, corner, outer), opacity * element.opacity
        if not box.children:
            return
        panel = element if isinstance(element, PanelComponent) else None
        padding = panel.padding if panel else 0.0
        available = max(box.size[0] - 2 * padding, 0.0), max(box.size[1] - 2 * padding, 0.0)
        for child in box.children:
            self._measure(child, available)
        corners = [list(self._anchored(child, available)) for child in box.children]
        if panel and panel.layout != "free":
            axis, cursor = int(panel.layout == "column"), 0.0
            for child, place in zip(box.children, corners, strict=True):
                margin = child.element.margin or 0.0
                offset = to_units(child.element.offset[axis], available[axis], self._view)
                place[axis] = cursor + margin + offset
                cursor += (child.size[axis] + 2 * margin + panel.gap) * child.shown
        for child, (x, y) in zip(box.children, corners, strict=True):
            self._place(child, (x + padding, y + padding), box.matrix, box.opacity)


def _front_first(boxes: list[Box]) -> list[Box]:
    return sorted(boxes, key=lambda box: box.element.order)[::-1]


def _box_matrix(box: Box, corner: Size, outer: Affine) -> Affine:
    """Return a box's matrix; its transform rotates and scales it about its centre."""
    (x, y), (a, b, c, d, e, f) = corner, outer
    if box.transform == NO_TRANSFORM:
        return a, b, a * x + b * y + c, d, e, d * x + e * y + f
    right, down, degrees, scale_x, scale_y = box.transform
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    p, q, r, s = cos * scale_x, sin * scale_y, -sin * scale_x, cos * scale_y
    half_x, half_y = box.size[0] / 2, box.size[1] / 2
    x += right + half_x - p * half_x - q * half_y
    y += down + half_y - r * half_x - s * half_y
    across = a * p + b * r, a * q + b * s, a * x + b * y + c
    return *across, d * p + e * r, d * q + e * s, d * x + e * y + f
