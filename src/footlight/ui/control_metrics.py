"""The proportions of controls, which measuring, drawing and the pointer must agree on."""

import heapq
from functools import lru_cache
from typing import NamedTuple

from footlight.assets.font import Font
from footlight.text.bidi import embedding_levels
from footlight.text.segmentation import graphemes
from footlight.text.typesetting import TextBlock, Typesetter
from footlight.ui.boxes import Box
from footlight.ui.components import (
    CheckboxComponent,
    DropdownComponent,
    ProgressBarComponent,
    SliderComponent,
    TextInputComponent,
)
from footlight.ui.lengths import Size
from footlight.ui.resources import Resources
from footlight.ui.text_editor import one_line

# In font sizes.
WIDTH, SLIDER_HEIGHT, BAR_HEIGHT = 240 / 22, 28 / 22, 16 / 22
CHECKBOX_SIDE, CHECKBOX_GAP, ARROW_WIDTH = 26 / 22, 0.5, 1.2
BAR_TEXT = 0.75
MEASURED_OPTIONS = 64


class EditedLine(NamedTuple):
    """A text input's text as it is shown. Lengths are in font sizes."""

    block: TextBlock
    edges: list[tuple[float, float]]
    """Where each grapheme cluster begins and ends."""
    right_to_left: bool

    def caret_x(self, place: int) -> float:
        """Return where the caret is after so many clusters."""
        return self.edges[place - 1][1] if place else self.edges[0][0] if self.edges else 0.0


def typeset(box: Box, resources: Resources, text: str) -> TextBlock:
    """Return unwrapped text in an element's font."""
    font = resources.font(box.key, box.element, box.style.font)
    return resources.typesetter.layout(text, font, None, None)


def edited_line(box: Box, resources: Resources) -> EditedLine:
    field: TextInputComponent = box.element
    font = resources.font(box.key, field, box.style.font)
    return _edited_line(resources.typesetter, field.value, font, field.password)


@lru_cache(8)
def _edited_line(typesetter: Typesetter, text: str, font: Font, password: bool) -> EditedLine:
    dot = "*" if font.image else "•"
    clusters = [dot if password else one_line(cluster) or " " for cluster in graphemes(text)]
    shown = "".join(clusters)
    block, base = typesetter.layout(shown, font, None, None), embedding_levels(shown)[0]
    return EditedLine(block, typesetter.edges(clusters, font), bool(base % 2))


def text_start(box: Box, line: EditedLine, scroll: float) -> float:
    """Return the X of a text input's text, which is scrolled so far from where it begins."""
    padding = float(box.element.padding)
    if line.right_to_left:
        return box.size[0] - padding - line.block.width * box.text_size + scroll
    return padding - scroll


def slider_fraction(box: Box, x: float, y: float) -> float:
    """Return how far along a slider's travel a point of the window is; it may pass 0 and 1."""
    (x, y), (width, height) = box.local(x, y), box.size
    along, length, side = (height - y, height, width) if box.element.vertical else (x, *box.size)
    return (along - side / 2) / max(length - side, 1)


def natural_size(box: Box, resources: Resources) -> Size:
    """Return the size of a control or progress bar that is given none."""
    element, em = box.element, box.text_size
    if isinstance(element, SliderComponent):
        length, side = WIDTH * box.style.size, SLIDER_HEIGHT * box.style.size
        return (side, length) if element.vertical else (length, side)
    line = typeset(box, resources, "").line_height * em
    if isinstance(element, ProgressBarComponent):
        if element.size is None:
            box.text_size *= BAR_TEXT
        side = line * box.text_size / (em or 1) + 6 if element.text else BAR_HEIGHT * em
        return (side, WIDTH * em) if element.vertical else (WIDTH * em, side)
    if isinstance(element, CheckboxComponent):
        label = typeset(box, resources, element.text)
        width = CHECKBOX_SIDE + (CHECKBOX_GAP + label.width if element.text else 0)
        return width * em, max(CHECKBOX_SIDE * em, line * len(label.lines))
    width, edges = WIDTH * em, 2 * element.padding
    if isinstance(element, DropdownComponent):
        texts = element.placeholder, *heapq.nlargest(MEASURED_OPTIONS, element.options, key=len)
        widest = max(typeset(box, resources, one_line(text)).width for text in texts)
        width = max(width, (widest + ARROW_WIDTH) * em + edges)
    return width, line + edges
