"""The boxes of scroll bars, open lists and tooltips. They are no entities, and are only drawn."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from footlight.scene.world import World
from footlight.ui.boxes import Box, Part
from footlight.ui.interaction import Interaction
from footlight.ui.layout import Layout
from footlight.ui.lengths import Rect
from footlight.ui.option_list import place_list
from footlight.ui.resources import Resources
from footlight.ui.scrolling import ScrollBar, scroll_bars
from footlight.ui.tooltips import FONT_SIZE

BARS_ORDER, LIST_ORDER, TOOLTIP_ORDER = 1e28, 1e29, 1e30


class BarsLook(NamedTuple):
    bars: tuple[ScrollBar, ...]
    active: bool
    """Whether the pointer or the keys are on them."""


class _Wanted(NamedTuple):
    owner: Box
    parent: Box
    rect: Rect
    order: float
    text_size: float
    look: Any


def show_parts(
    layout: Layout, world: World, interaction: Interaction, resources: Resources
) -> None:
    """Add, change and remove a layout's parts, as the interaction now has them."""
    tree, stale = layout.tree, {part for own in layout.parts.values() for part in own.values()}
    for wanted in _wanted(layout, world, interaction, resources):
        owner, parent, rect, order, text_size, look = wanted
        if (part := layout.parts.get(owner, {}).get(type(look))) is None:
            part = layout.parts.setdefault(owner, {})[type(look)] = Part(owner, parent, look)
            layout.by_number[part.number] = part
        stale.discard(part)
        if (state := (wanted, owner.style, owner.element)) != part.constraints:
            part.constraints, part.table, part.style = state, {0: look}, owner.style
            part.size, part.text_size = (rect.width, rect.height), text_size
            tree.set_placement(part.number, 0, 0, 0, 0, rect.x, rect.y, 0, 0, 0, order, 1)
            tree.set_size(part.number, part.size, True)
            tree.invalidate(part.number)
            tree.update(part.number)
    for part in sorted(stale, key=lambda part: part.number):
        layout.remove_part(part)


def _wanted(
    layout: Layout, world: World, interaction: Interaction, resources: Resources
) -> Iterator[_Wanted]:
    focus, tooltip = interaction.focus, interaction.tooltip
    for panel in layout.scrolling:
        if bars := scroll_bars(panel):
            active = world.ids[panel.row] in (interaction.on_bar, focus.navigating and focus.id)
            yield _Wanted(
                panel, panel, Rect(0, 0, *panel.size), BARS_ORDER, 0, BarsLook(bars, active)
            )
    if (options := focus.list) and (box := layout.by_row.get(options.box.row)):
        rect = _in_area(box, place_list(box).rect)
        yield _Wanted(box, box.area, rect, LIST_ORDER, box.text_size, options.look(box))
    box = layout.by_row.get(world.rows.get(tooltip.shown, 0))
    if box is not None and box.element.tooltip:
        (rect, look), size = tooltip.place(box, resources), box.style.size * FONT_SIZE
        yield _Wanted(box, box.area, _in_area(box, rect), TOOLTIP_ORDER, size, look)


def _in_area(box: Box, rect: Rect) -> Rect:
    view = box.area.bounds
    return rect._replace(x=rect.x - view.x, y=rect.y - view.y)
