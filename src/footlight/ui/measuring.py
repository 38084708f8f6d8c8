"""The sizes of boxes. Only those are measured again that have changed, or whose room has."""

import math
from collections.abc import Iterable
from typing import Any

from footlight.core._native import BoxTree
from footlight.ui.boxes import NO_SIZE, AreaBox, AvailableSize, Box, Container
from footlight.ui.components import (
    ButtonComponent,
    Labelled,
    PanelComponent,
    PictureComponent,
    SpriteComponent,
    TextComponent,
)
from footlight.ui.control_metrics import natural_size
from footlight.ui.lengths import Size, to_units
from footlight.ui.resources import Resources

VIEW_MARGIN = 16.0
EMPTY_PANEL = (240.0, 160.0)
BUTTON_WIDTH = 180.0
_FLOWS = {"free": 0, "row": 1, "column": 2, "grid": 3}


class Measurer:
    def __init__(self, tree: BoxTree, resources: Resources) -> None:
        self._tree, self._resources = tree, resources

    def measure_area(self, area: AreaBox) -> None:
        area.stale = False
        if area.container is not None:
            self._measure_children(area.container, area.size)

    def _measure(self, box: Box, available: AvailableSize) -> Size:
        element = box.table[box.row]
        limit: Any = None
        width, height = element.width, element.height
        if isinstance(width, str):
            width = _length(width, available[0], box)
        if isinstance(height, str):
            height = _length(height, available[1], box)
        if (kind := box.kind) is TextComponent and element.wrap:
            limit = width
            if width is None and available[0] is not None:
                limit = available[0] - 2 * VIEW_MARGIN if box.depth == 1 else available[0]
        elif kind is PanelComponent and element.scroll:
            limit = _most_room(box, available)
        constraints = width, height, limit
        if not box.stale and constraints == box.constraints:
            return box.size
        box.stale, box.constraints = False, constraints
        if kind is TextComponent:
            across, down = self._typeset(box, element, limit)
            self._tree.set_overhang(box.number, across + down)
        elif isinstance(element, PanelComponent):
            return self._measure_panel(box, element, width, height, limit)
        elif isinstance(element, PictureComponent):
            across, down = self._picture_size(box, element, width, height)
        else:
            self._tree.set_overhang(box.number, math.inf)
            box.text_size = _font_size(box, element) if isinstance(element, Labelled) else 0.0
            across, down = (round(side, 6) for side in natural_size(box, self._resources))
        box.size = across if width is None else width, down if height is None else height
        if box.container is not None:
            self._measure_children(box.container, box.size)
        return box.size

    def _measure_children(self, container: Container, available: AvailableSize) -> Iterable[Box]:
        """Measure the children that need it, and return them."""
        pending = container.stale if available == container.available else container.children
        container.available, container.stale = available, {}
        set_size, measure = self._tree.set_size, self._measure
        for child in pending:
            set_size(child.number, measure(child, available), True)
        return pending

    def _typeset(
        self, box: Box, element: TextComponent | ButtonComponent, limit: float | None
    ) -> Size:
        if not isinstance(size := element.size, float):
            size = _font_size(box, element)
        box.text_size = size
        if size < 0.01:
            box.block = None
            return NO_SIZE
        space, spacing = None, 1.0
        if isinstance(element, TextComponent):
            spacing = element.line_spacing
            if element.space_width is not None:
                space = to_units(element.space_width, size, box.area.size) / size
        layout = self._resources.typesetter.layout
        if (block := box.unwrapped) is None:
            font = self._resources.font(box.key, element, box.style.font)
            block = box.unwrapped = layout(element.text, font, None, space)
        if limit is not None and block.width * size > limit + 0.01:
            block = layout(element.text, block.font, limit / size, space)
        if block is not box.block:
            box.block = block
            self._tree.invalidate(box.number)
        return block.width * size, (1 + (len(block.lines) - 1) * spacing) * block.line_height * size

    def _picture_size(
        self, box: Box, element: PictureComponent, width: float | None, height: float | None
    ) -> Size:
        if width is not None and height is not None:
            return width, height
        image = self._resources.image(box.key, element, "source")
        left, top, right, bottom = element.region
        across = abs(right - left) * (image.width if image else 64)
        down = abs(bottom - top) * (image.height if image else 64)
        if isinstance(element, SpriteComponent):
            across, down = across / element.columns, down / element.rows
        if width is not None:
            return width, down * width / (across or 1)
        return (across, down) if height is None else (across * height / (down or 1), height)

    def _measure_panel(
        self,
        box: Box,
        panel: PanelComponent,
        width: float | None,
        height: float | None,
        most: Size | None,
    ) -> Size:
        edges, container, fits = 2 * panel.padding, box.container, width is None or height is None
        available = width and max(width - edges, 0), height and max(height - edges, 0)
        label = None
        if isinstance(panel, ButtonComponent):
            if panel.text or not (container and container.children):
                across, down = self._typeset(box, panel, available[0])
                label = max(across + edges, BUTTON_WIDTH - edges), down
            elif box.block is not None:
                box.block = None
                self._tree.invalidate(box.number)
        # A game's own material may move vertices anywhere.
        overhang = math.inf if panel.material or panel.slice_material else sum(label or ())
        self._tree.set_overhang(box.number, overhang)
        if grid := panel.layout == "grid":
            room_across, share = available[0], _column_width(panel, available[0])
            available, fits = (share, None), True
        measured = self._measure_children(container, available) if container else ()
        if grid:
            across, down = self._arrange_grid(box, panel, label, room_across)
        else:
            across, down = self._content_size(box, panel, label) if fits else NO_SIZE
        if most is not None:
            across, down = min(across, most[0]), min(down, most[1])
        size = box.size = across if width is None else width, down if height is None else height
        if container is not None:
            self._tree.set_container(
                box.number, _FLOWS[panel.layout], panel.padding, panel.gap, fits
            )
            container.flows = fits or panel.scroll or panel.layout != "free"
            room = max(size[0] - edges, 0.0), max(size[1] - edges, 0.0)
            if grid:
                self._measure_in_cells(container)
            else:
                self._measure_relative(container, measured, room)
        return size

    def _arrange_grid(
        self, box: Box, panel: PanelComponent, label: Size | None, room: float | None
    ) -> Size:
        """Give the children their cells, and return the size that fits them."""
        count, _, (widest, _) = self._tree.extent(box.number)
        if not count:
            return self._content_size(box, panel, label)
        if (columns := panel.columns) is None and room is None:
            columns = math.ceil(math.sqrt(count))
        elif columns is None:
            columns = int(min(((room or 0) + panel.gap + 0.01) / (widest + panel.gap or 1), count))
        across, down = self._tree.arrange_grid(box.number, columns, panel.gap)
        return across + 2 * panel.padding, down + 2 * panel.padding

    def _measure_in_cells(self, container: Container) -> None:
        """Give children their percentages of their cells."""
        tree, (share, _) = self._tree, container.available
        for child in container.relative[1] | (container.relative[0] if share is None else {}):
            across, down = tree.cell_size(child.number)
            tree.set_size(child.number, self._measure(child, (share or across, down)), False)

    def _content_size(self, box: Box, panel: PanelComponent, label: Size | None) -> Size:
        count, (width, height), (widest, tallest) = self._tree.extent(box.number)
        if label is not None:
            count, width, height = count + 1, width + label[0], height + label[1]
            widest, tallest = max(widest, label[0]), max(tallest, label[1])
        if not count:
            return EMPTY_PANEL
        gaps, edges = panel.gap * (count - 1), 2 * panel.padding
        across = width + gaps if panel.layout == "row" else widest
        return across + edges, (height + gaps if panel.layout == "column" else tallest) + edges

    def _measure_relative(self, container: Container, measured: Iterable[Box], room: Size) -> None:
        """Give children their percentages of the sides that were fitted to them."""
        before, container.room = container.room, room
        for axis, relative in enumerate(container.relative):
            if relative and container.available[axis] is None:
                same = room[axis] == before[axis]
                for child in [c for c in measured if c in relative] if same else relative:
                    self._tree.set_size(child.number, self._measure(child, room), False)


def _font_size(box: Box, element: TextComponent | Labelled) -> float:
    size = box.style.size if element.size is None else element.size
    return to_units(size, box.area.size[1], box.area.size)


def _column_width(grid: PanelComponent, room: float | None) -> float | None:
    """Return an equal share of a grid's width, if that and its columns are given."""
    if room is None or grid.columns is None:
        return None
    return max((room + grid.gap) / grid.columns - grid.gap, 0.0)


def _most_room(box: Box, available: AvailableSize) -> Size:
    """Return the size up to which a scrolling panel grows with its children."""
    if (margin := box.element.margin) is None:
        margin = VIEW_MARGIN if box.depth == 1 else 0.0
    across, down = (
        max((view - 2 * VIEW_MARGIN if side is None else side) - 2 * margin, 0.0)
        for side, view in zip(available, box.area.size, strict=True)
    )
    return across, down


def _length(length: str, whole: float | None, box: Box) -> float | None:
    if whole is None and length[-1] == "%":
        return None
    return to_units(length, whole or 0.0, box.area.size)
