"""A tree of boxes that follows a world's elements, redoing only what each change affects."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, repeat
from operator import attrgetter, contains
from typing import Any

from footlight.core._native import BoxTree
from footlight.scene.cameras import ancestors
from footlight.scene.world import ROOT, World
from footlight.ui.areas import WINDOW, Area
from footlight.ui.boxes import NO_SIZE, AreaBox, Box, Container, Part
from footlight.ui.changes import APPEARANCE, BEHAVIOUR, EVERYTHING, PLACEMENT, SIZE
from footlight.ui.components import (
    ANCHOR_POINTS,
    ELEMENTS,
    ControlComponent,
    Element,
    PanelComponent,
)
from footlight.ui.lengths import Size, to_units
from footlight.ui.measuring import VIEW_MARGIN, Measurer
from footlight.ui.resources import Resources
from footlight.ui.theme import Themes

MAX_DEPTH = 100


class Layout:
    """The boxes in a window of one size. Tell it what has changed, and then call `update`."""

    def __init__(self, world: World, resources: Resources, themes: Themes) -> None:
        self._world, self._resources, self._themes = world, resources, themes
        self._tables = {kind: world.table(kind).rows for kind in ELEMENTS}
        self.tree = BoxTree(world.store)
        self._measurer = Measurer(self.tree, resources)
        self.window: Size = NO_SIZE
        self.zoom = 1.0
        """The window's units for each of the layout's, by the theme's reference size."""
        self.boxes: dict[type[Element], dict[int, Box]] = {kind: {} for kind in ELEMENTS}
        self.by_row: dict[int, Box] = {}
        """Each entity's first box."""
        self.by_number: dict[int, Box] = {}
        self.autofocused: dict[Box, None] = {}
        self.scrolling: dict[Box, None] = {}
        self.with_tooltip: dict[Box, None] = {}
        self.parts: dict[Box, dict[type, Part]] = {}
        """By their owners and kinds."""
        self.changed: dict[type[Element], dict[int, int]] = {kind: {} for kind in ELEMENTS}
        """By the row of each element whose fields have changed: what to redo."""
        self.restructured = {row: None for table in self._tables.values() for row in table}
        """The rows that have gained or lost an element, or have another parent."""
        self.reordered: set[int] = set()
        """The rows that have moved among their siblings."""
        self._regions: Mapping[int, Area] = {}
        self._areas: dict[int, AreaBox] = {}

    @property
    def version(self) -> int:
        """Grows whenever anything about a box changes."""
        return self.tree.version

    def set_view(self, window: Size, regions: Mapping[int, Area]) -> None:
        """Take the window's size, and the cameras' areas by row."""
        if window != self.window or regions != self._regions:
            self.restructured |= dict.fromkeys(regions.keys() ^ self._regions.keys())
            self.window, self._regions = window, regions
            self._fit_areas()

    def apply_themes(self) -> None:
        """Give every box its style anew."""
        self._fit_areas()
        for box in sorted(self.by_number.values(), key=attrgetter("depth")):
            above = box.parent.style if box.parent else self._themes.of_scene
            if (style := self._themes.at(box.row, above)) != box.style:
                box.style = style
                self.reset([box])

    def remove_part(self, part: Part) -> None:
        own = self.parts[part.owner]
        del own[part.kind], self.by_number[part.number]
        if not own:
            del self.parts[part.owner]
        self.tree.remove(part.number)

    def reset(self, boxes: Iterable[Box]) -> None:
        """Have boxes measured and drawn again, although their elements are the same."""
        for box in boxes:
            if box.row:
                self.changed[box.kind][box.row] = EVERYTHING

    def update(self, row: int = ROOT) -> None:
        """Bring every box up to date, or at least that of one row."""
        if self.restructured or self.reordered:
            self._restructure()
        for kind, rows in self.changed.items():
            if rows:
                self._restyle(kind, rows)
                rows.clear()
        while True:
            for area in self._areas.values():
                if area.stale:
                    self._measurer.measure_area(area)
            if not (toggled := self.tree.update(row and self._scope(self.by_row[row]))):
                return
            for number in toggled:
                self.by_number[number].invalidate()

    def at(self, x: float, y: float) -> Iterator[Box]:
        """Yield the boxes that show at a point of the window, from front to back."""
        boxes = map(self.by_number.__getitem__, self.tree.at(x / self.zoom, y / self.zoom))
        return (box for box in boxes if box.area.region.has_pointer(self.window, x, y))

    def _scope(self, box: Box) -> int:
        """Return the number of the box whose tree holds all that decides a box's place."""
        number = box.number
        for each in box.path_to_root():
            if each.container is not None and each.container.flows:
                number = each.number
        return number

    def _restyle(self, kind: type[Element], changes: Mapping[int, int]) -> None:
        boxes, table = self.boxes[kind], self._tables[kind]
        for row, effects in changes.items():
            if (box := boxes.get(row)) is None:
                continue
            if effects & PLACEMENT:
                self._place(box, table[row])
            if effects & SIZE:
                self._resize(box, table[row])
            if effects & APPEARANCE:
                self.tree.invalidate(box.number)
            if effects & BEHAVIOUR:
                self._enlist(box, table[row])

    def _place(self, box: Box, element: Element) -> None:
        (x, y), percent_x, percent_y = element.offset, 0.0, 0.0
        if isinstance(x, str):
            x, percent_x = _split(x, box)
        if isinstance(y, str):
            y, percent_y = _split(y, box)
        if (margin := element.margin) is None:
            margin = VIEW_MARGIN if box.depth == 1 else 0.0
        anchor_x, anchor_y = anchor = ANCHOR_POINTS[element.anchor]
        pivot_x, pivot_y = ANCHOR_POINTS[element.pivot] if element.pivot else anchor
        self.tree.set_placement(
            box.number, anchor_x, anchor_y, pivot_x, pivot_y,
            x, y, percent_x, percent_y, margin, element.order, element.opacity,
        )  # fmt: skip

    def _resize(self, box: Box, element: Any) -> None:
        box.unwrapped = None
        box.invalidate()
        if box.depth > 1 and box.parent and (container := box.parent.container):
            widths, heights = container.relative
            _include(widths, box, isinstance(element.width, str) and element.width[-1] == "%")
            _include(heights, box, isinstance(element.height, str) and element.height[-1] == "%")

    def _enlist(self, box: Box, element: Element) -> None:
        _include(self.with_tooltip, box, bool(element.tooltip))
        self.tree.invalidate(box.number)  # So that `version` tells of it.
        if isinstance(element, ControlComponent):
            _include(self.autofocused, box, element.autofocus)
        if isinstance(element, PanelComponent):
            _include(self.scrolling, box, scrolls := element.scroll)
            clips = element.clip or scrolls
            inset = box.style.drawn_border(element) if clips else 0.0
            self.tree.set_scroll(box.number, clips, inset, scrolls, element.scroll_offset)

    def _fit_areas(self) -> None:
        self.zoom = self._themes.zoom(self.window)
        for area in self._areas.values():
            self._fit_area(area)

    def _fit_area(self, area: AreaBox) -> None:
        region = area.region = self._regions.get(area.host, WINDOW)
        area.zoom = 1.0 if region.texture else self.zoom
        x, y, width, height = region.rect(self.window).scaled(1 / area.zoom)
        self.tree.set_area(area.number, region.active, region.texture or NO_SIZE)
        self.tree.set_placement(area.number, 0, 0, 0, 0, x, y, 0, 0, 0, region.depth, 1)
        self.tree.set_size(area.number, (width, height), True)
        if area.size != (width, height):
            area.size = width, height
            self.reset(box for box in self.by_number.values() if box.area is area)

    def _restructure(self) -> None:
        """Make the boxes at and under the changed rows anew, and put siblings in order."""
        world, store = self._world, self._world.store
        rows, self.restructured = self.restructured, {}
        affected: dict[int, None] = {}
        for row in rows:
            if row not in affected:
                affected[row] = None
                if self._alive(row) and store.has_children(row):
                    affected |= dict.fromkeys(store.descendants(row))
        for row in list(affected):
            if (box := self.by_row.get(row)) is not None:
                self._remove(box, affected)
        added: dict[Box, list[Box]] = {}
        too_deep: set[int] = set()
        for row in affected:
            if row not in self.by_row and self._has_element(row):
                self._add_with_ancestors(row, added, too_deep)
        unordered = {parent for parent, new in added.items() if not self._are_last(parent, new)}
        for row in filter(self._alive, self.reordered):
            above = (self.by_row[each] for each in ancestors(world, row) if each in self.by_row)
            unordered.update(next(zip(above), ()))
        self.reordered = set()
        for parent in unordered:
            self._sort_children(parent)
        for host, area in list(self._areas.items()):
            if host and not (area.container and area.container.children):
                self.tree.remove(area.number)
                del self._areas[host], self.by_number[area.number]

    def _alive(self, row: int) -> bool:
        return self._world.rows.get(self._world.ids[row]) == row

    def _has_element(self, row: int) -> bool:
        return any(map(contains, self._tables.values(), repeat(row)))

    def _remove(self, box: Box, rows: dict[int, None]) -> None:
        """Remove a box and its descendants, and add their rows to `rows`."""
        for child in list(box.container.children) if box.container else ():
            self._remove(child, rows)
        assert box.parent is not None and box.parent.container is not None
        container = box.parent.container
        lists = self.autofocused, self.scrolling, self.with_tooltip
        for group in container.children, container.stale, *container.relative, *lists:
            group.pop(box, None)
        for part in list(self.parts.get(box, {}).values()):
            self.remove_part(part)
        box.parent.invalidate()
        self.tree.remove(box.number)
        del self.by_number[box.number], self.boxes[box.kind][box.row]
        self.by_row.pop(box.row, None)
        rows[box.row] = None

    def _add_with_ancestors(
        self, row: int, added: dict[Box, list[Box]], too_deep: set[int]
    ) -> None:
        missing, parent, host = [row], None, ROOT
        for above in ancestors(self._world, row):
            if (parent := self.by_row.get(above)) is not None:
                break
            if above in too_deep:
                too_deep.update(missing)
                return
            if self._has_element(above):
                missing.append(above)
                host = ROOT
            elif not host and above in self._regions:
                host = above
        parent = parent or self._area(host)
        while missing and parent.depth < MAX_DEPTH:
            added.setdefault(parent, []).append(parent := self._add(missing.pop(), parent))
        if missing:
            too_deep.update(missing)
            kind = next(kind for kind, table in self._tables.items() if missing[-1] in table)
            message = f"elements nested more than {MAX_DEPTH} deep are not shown"
            self._resources.warn((missing[-1], kind), "limit", message, "flatten them")

    def _area(self, host: int) -> AreaBox:
        if host not in self._areas:
            area = self._areas[host] = AreaBox(self.tree, host)
            self.by_number[area.number], area.style = area, self._themes.of_scene
            self._fit_area(area)
        return self._areas[host]

    def _add(self, row: int, parent: Box) -> Box:
        """Add an entity's boxes, and return the first, which is the parent of any others."""
        for kind, table in self._tables.items():
            if row in table:
                box = self.boxes[kind][row] = Box(self.tree, (row, kind), table, parent)
                self.by_number[box.number], box.style = box, self._themes.at(row, parent.style)
                if parent.container is None:
                    parent.container = Container()
                parent.container.children[box] = None
                self.changed[kind][row] = EVERYTHING
                parent = self.by_row.setdefault(row, box)
        return parent

    def _are_last(self, parent: Box, new: list[Box]) -> bool:
        """Tell whether new boxes belong after their siblings, and in this order."""
        assert parent.container is not None
        world, rows = self._world, [box.row for box in new]
        if not parent.row:
            last = islice(reversed(parent.container.children), len(new) + 1)
            ids = [world.ids[box.row] for box in last]
            return ids == sorted(ids, reverse=True)
        direct = all(world.store.parent(row) == parent.row for row in rows)
        return direct and [*map(world.store.next_sibling, rows)] == [*rows[1:], ROOT]

    def _sort_children(self, parent: Box) -> None:
        """Put top-level boxes in the order of their ids, and others in that of the hierarchy."""
        if (container := parent.container) is None:
            return
        places: Any = self._world.ids
        if parent.row:
            rows = parent.row, *self._world.store.descendants(parent.row)
            places = dict(zip(rows, range(len(rows)), strict=True))
        container.children = dict.fromkeys(sorted(container.children, key=lambda b: places[b.row]))
        for box in container.children:
            self.tree.move_to_end(box.number)
        parent.invalidate()  # A grid's cells follow the order.


def _split(length: str, box: Box) -> tuple[float, float]:
    """Return a length as units and a percentage of the parent."""
    return (
        (0.0, float(length[:-1])) if length[-1] == "%" else (to_units(length, 0, box.area.size), 0)
    )


def _include(group: dict[Box, None], box: Box, included: bool) -> None:
    if included:
        group[box] = None
    else:
        group.pop(box, None)
