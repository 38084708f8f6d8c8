"""How panels, controls and their parts are drawn. Rectangles are in pixels."""

from footlight.core.vectors import BLACK, WHITE, Color, Vec2
from footlight.ui import option_list, tooltips
from footlight.ui.boxes import Box, Part
from footlight.ui.components import (
    ANCHOR_POINTS,
    ButtonComponent,
    CheckboxComponent,
    DropdownComponent,
    Frame,
    PanelComponent,
    ProgressBarComponent,
    SliderComponent,
    TextComponent,
    TextInputComponent,
)
from footlight.ui.control_metrics import (
    ARROW_WIDTH,
    CHECKBOX_GAP,
    CHECKBOX_SIDE,
    edited_line,
    text_start,
    typeset,
)
from footlight.ui.lengths import Rect
from footlight.ui.option_list import ListLook
from footlight.ui.parts import BarsLook
from footlight.ui.scrolling import ScrollBar
from footlight.ui.tessellation import Skin, Tessellator
from footlight.ui.text_editor import one_line
from footlight.ui.text_field import Caret
from footlight.ui.theme import faded, highlighted, is_light, mixed
from footlight.ui.tooltips import TooltipLook

DISABLED_COLOR = Color(0.33, 0.35, 0.4, 0.75)
SHADOW = Color(0.0, 0.0, 0.0, 0.35)
_CHECK_MARK = Vec2(0.27, 0.52), Vec2(0.44, 0.69), Vec2(0.74, 0.33)


def _panel(pen: Tessellator, box: Box, panel: PanelComponent) -> None:
    pen.frame(box, frame_color(panel, box.style.panel_color))


def _button(pen: Tessellator, box: Box, button: ButtonComponent) -> None:
    state, color, field = pen.visual(box).state, frame_color(button, box.style.accent), "image"
    if getattr(button, f"{state}_image", None):
        color, field = getattr(button, f"{state}_color") or color, f"{state}_image"
    elif state == "hover":
        color = button.hover_color or highlighted(color)
    elif state == "pressed":
        color = button.pressed_color or mixed(color, BLACK, 0.25)
    elif state == "disabled":
        color = button.disabled_color or DISABLED_COLOR
    pen.frame(box, color, field, shadow=state not in ("pressed", "disabled"))
    _focus_ring(pen, box, _whole(pen), box.style.of(button, "radius"))
    if box.block is not None:
        # The theme's colour is meant for its accent, and a dark one is lost on the grey.
        greyed = color is DISABLED_COLOR and button.text_color is None
        text_color = faded(WHITE, 0.5) if greyed else _text_color(box)
        if field == "disabled_image":
            text_color = box.style.of(button, "text_color")
        across, down = ANCHOR_POINTS[button.text_anchor]
        (width, height), padding = pen.size, button.padding * pen.unit
        text_height = box.block.line_height * len(box.block.lines) * box.text_size * pen.unit
        left, top = button.text_offset * pen.unit
        left += (1 - 2 * across) * padding
        top += (down - 0.5) * (height - 2 * padding - text_height)
        align = ("left", "center", "right")[int(2 * across)]
        pen.label(box, box.block, text_color, Rect(left, top, width, height), align)
        pen.warn(box, box.block.missing, button.text)


def _slider(pen: Tessellator, box: Box, slider: SliderComponent) -> None:
    length, side = pen.size[::-1] if slider.vertical else pen.size
    radius, state = box.style.of(slider, "radius"), pen.visual(box).state
    thick, knob = (_centred(side, side * share) for share in (0.25, 0.78))
    middle, start = side / 2 + slider.fraction() * (length - side), (side - knob) / 2

    def rect(along: float, extent: float, thickness: float) -> Rect:
        across = (side - thickness) / 2
        if slider.vertical:
            return Rect(across, length - along - extent, thickness, extent)
        return Rect(along, across, extent, thickness)

    accent, thumb = _accent(pen, box), rect(round(middle - knob / 2), knob, knob)
    pen.rounded(box, rect(start, length - 2 * start, thick), radius, _track_color(box))
    pen.rounded(box, rect(start, middle - start, thick), radius, accent)
    radius *= 2 * knob / (22 * pen.unit)  # Round, unless the theme is nearly square.
    if state in ("hover", "pressed"):
        pen.stroke(box, thumb, radius, 5, faded(accent, 0.4), -5)
    pen.shadow(box, thumb, radius, SHADOW)
    color = WHITE if box.style.dark else accent._replace(a=1.0)
    pen.rounded(box, thumb, radius, mixed(color, DISABLED_COLOR, 0.7 * slider.disabled))
    _focus_ring(pen, box, thumb, radius)


def _progress_bar(pen: Tessellator, box: Box, bar: ProgressBarComponent) -> None:
    (width, height), radius, fraction = pen.size, box.style.of(bar, "radius"), bar.fraction()
    length, side = pen.size[::-1] if bar.vertical else pen.size
    pen.rounded(box, _whole(pen), radius, _track_color(box))
    # A short fill is thinner too, so that it stays within the round end of its track.
    filled = length * fraction
    inset = max(min(radius * pen.unit, side / 2) - filled / 2, 0)
    fill = Rect(0, inset, filled, height - 2 * inset)
    if bar.vertical:
        fill = Rect(inset, height - filled, width - 2 * inset, filled)
    pen.rounded(box, fill, radius, bar.color or box.style.accent)
    if bar.text:
        _caption(pen, box, _whole(pen), "center")


def _checkbox(pen: Tessellator, box: Box, checkbox: CheckboxComponent) -> None:
    (width, height), style, em = pen.size, box.style, box.text_size * pen.unit
    side, radius = min(round(CHECKBOX_SIDE * em), width, height), style.radius * 0.6
    square = Rect(0, (height - side) // 2, side, side)
    if checkbox.value:
        pen.rounded(box, square, radius, _accent(pen, box))
        mark = style.accent_text_color
        if checkbox.color is not None:
            mark = BLACK if is_light(checkbox.color) else WHITE
        points = [point * side + square[:2] for point in _CHECK_MARK]
        pen.polyline(
            box, points, side / 9 / pen.unit, mixed(mark, DISABLED_COLOR, checkbox.disabled / 2)
        )
    else:
        pen.rounded(box, square, radius, _field_color(pen, box, style.field_color))
        pen.stroke(box, square, radius, 1.5, faded(_text_color(box), 0.4))
    _focus_ring(pen, box, square, radius)
    left = side + CHECKBOX_GAP * em
    _caption(pen, box, Rect(left, 0, width - left, height), "left")


def _dropdown(pen: Tessellator, box: Box, dropdown: DropdownComponent) -> None:
    inner, em, color = _field(pen, box, dropdown), box.text_size * pen.unit, _text_color(box)
    _focus_ring(pen, box, _whole(pen), box.style.of(dropdown, "radius"))
    tip, rise = Vec2(inner.right - 0.4 * em, inner.center.y), 0.13 * em
    rise *= -1 if pen.visual(box).detail else 1
    points = [tip + (-0.26 * em, -rise), tip + (0, rise), tip + (0.26 * em, -rise)]
    pen.polyline(box, points, box.text_size / 10, color)
    text = dropdown.current()
    block = typeset(box, pen.resources, one_line(text or dropdown.placeholder))
    room = inner._replace(width=max(inner.width - ARROW_WIDTH * em, 0))
    pen.label(box, block, color if text else faded(color, 0.5), room, shift=0)
    pen.warn(box, block.missing, text)


def _text_input(pen: Tessellator, box: Box, field: TextInputComponent) -> None:
    inner, color, style = _field(pen, box, field), _text_color(box), box.style
    caret: Caret | None = pen.visual(box).detail
    line, em = edited_line(box, pen.resources), box.text_size * pen.unit
    start = text_start(box, line, caret.scroll if caret else 0) * pen.unit
    top, height = round(inner.center.y - 0.6 * em), round(1.2 * em)
    if caret is not None:
        pen.stroke(box, _whole(pen), style.of(field, "radius"), 2, highlighted(style.accent))
        for low, high in _joined(line.edges[slice(*sorted(caret[:2]))]):
            left, right = max(start + low * em, inner.x), min(start + high * em, inner.right)
            rect = Rect(round(left), top, round(right) - round(left), height)
            pen.rounded(box, rect, 0, faded(style.accent, 0.6))
    if field.value:
        pen.label(box, line.block, color, inner, shift=start - inner.x)
    else:
        block = typeset(box, pen.resources, one_line(field.placeholder))
        pen.label(box, block, faded(color, 0.45), inner, shift=0)
    if caret is not None and caret.lit and caret.place == caret.anchor:
        x, width = round(start + line.caret_x(caret.place) * em), max(round(em / 12), 1)
        pen.rounded(box, Rect(x - width // 2, top, width, height), 0, color)


def _bars(pen: Tessellator, box: Box, look: BarsLook) -> None:
    for bar in look.bars:
        _thumb(pen, box, bar, look.active)


def _list(pen: Tessellator, box: Box, look: ListLook) -> None:
    assert isinstance(box, Part)
    style, owner, padding = box.style, box.owner, option_list.PADDING * pen.unit
    _popup(pen, box, style.radius)
    height = (pen.size[1] - 2 * padding) / len(look.options)
    width = pen.size[0] - 2 * padding - 8 * pen.unit * bool(look.bar)
    rows = [Rect(padding, padding + n * height, width, height) for n in range(len(look.options))]
    for index, color in (look.chosen, style.field_color), (look.highlighted, style.accent):
        if 0 <= index < len(rows):
            pen.rounded(box, Rect(*map(round, rows[index])), style.radius * 0.6, color)
    if look.bar is not None:
        _thumb(pen, box, look.bar, False)
    indent = max(owner.element.padding * pen.unit - padding, 0)
    for index, (text, row) in enumerate(zip(look.options, rows, strict=True)):
        color = style.accent_text_color if index == look.highlighted else style.text_color
        room = row._replace(x=row.x + indent, width=row.width - indent)
        pen.label(box, typeset(owner, pen.resources, one_line(text)), color, room, shift=0)


def _tooltip(pen: Tessellator, box: Box, look: TooltipLook) -> None:
    _popup(pen, box, box.style.radius * 0.6)
    room = _whole(pen)._replace(x=tooltips.PADDING.x * box.text_size * pen.unit)
    pen.label(box, look.block, box.style.text_color, room)


def _caption(pen: Tessellator, box: Box, rect: Rect, align: str) -> None:
    """Add an element's `text`, with a shadow if it is light, since anything may lie behind it."""
    block, color = typeset(box, pen.resources, box.element.text), _text_color(box)
    if is_light(color):
        drop = round(box.text_size * pen.unit / 24) or 1
        below = rect._replace(x=rect.x + drop, y=rect.y + drop)
        pen.label(box, block, faded(TextComponent.shadow, color.a), below, align)
    pen.label(box, block, color, rect, align)
    pen.warn(box, block.missing, box.element.text)


def _popup(pen: Tessellator, box: Box, radius: float) -> None:
    style = box.style
    color = mixed(style.panel_color, WHITE, 0.08 if style.dark else 0.5)._replace(a=1.0)
    pen.shadow(box, _whole(pen), radius, SHADOW)
    pen.rounded(box, _whole(pen), radius, color)
    if style.border:
        pen.stroke(box, _whole(pen), radius, style.border, style.border_color)


def _thumb(pen: Tessellator, box: Box, bar: ScrollBar, active: bool) -> None:
    x, y, width, height = bar.thumb
    thin = Rect(x + 2, y, width - 6, height) if bar.axis else Rect(x, y + 2, width, height - 6)
    color = faded(box.style.text_color, 0.8 if active else 0.35)
    pen.rounded(box, Rect(*map(round, thin.scaled(pen.unit))), box.style.radius, color)


def _field(pen: Tessellator, box: Box, frame: Frame) -> Rect:
    """Add the box of a text input or dropdown, and return what lies within its padding."""
    color, padding = frame_color(frame, box.style.field_color), frame.padding * pen.unit
    pen.frame(box, _field_color(pen, box, color), shadow=False)
    return Rect(padding, 0, max(pen.size[0] - 2 * padding, 0), pen.size[1])


def _focus_ring(pen: Tessellator, box: Box, rect: Rect, radius: float) -> None:
    if pen.visual(box).focused:
        pen.stroke(box, rect, radius, 2, faded(box.style.text_color, 0.9), -4)


def frame_color(frame: Frame, themed: Color) -> Color:
    return frame.color or (
        WHITE if frame.image or frame.material or frame.slice_material else themed
    )


def _field_color(pen: Tessellator, box: Box, color: Color) -> Color:
    state = pen.visual(box).state
    if state in ("hover", "pressed"):
        return mixed(color, box.style.text_color, 0.07)
    return faded(color, 0.5) if state == "disabled" else color


def _track_color(box: Box) -> Color:
    color: Color = box.element.track_color or box.style.field_color
    return color


def _accent(pen: Tessellator, box: Box) -> Color:
    color, state = box.element.color or box.style.accent, pen.visual(box).state
    return {"disabled": DISABLED_COLOR, "normal": color}.get(state) or highlighted(color)


def _text_color(box: Box) -> Color:
    disabled = getattr(box.element, "disabled", False)
    return faded(box.style.of(box.element, "text_color"), 0.5 if disabled else 1)


def _whole(pen: Tessellator) -> Rect:
    return Rect(0, 0, *pen.size)


def _centred(whole: float, part: float) -> float:
    """Return about `part`, such that it lies on whole pixels in the middle of `whole`."""
    return whole - 2 * round((whole - part) / 2)


def _joined(edges: list[tuple[float, float]]) -> list[list[float]]:
    """Return the stretches that clusters cover: several, where the text changes direction."""
    spans: list[list[float]] = []
    for low, high in sorted(map(sorted, edges)):
        if spans and low <= spans[-1][1] + 1e-6:
            spans[-1][1] = high
        else:
            spans.append([low, high])
    return spans


SKINS: dict[type, Skin] = {
    PanelComponent: _panel,
    ButtonComponent: _button,
    SliderComponent: _slider,
    ProgressBarComponent: _progress_bar,
    CheckboxComponent: _checkbox,
    DropdownComponent: _dropdown,
    TextInputComponent: _text_input,
    BarsLook: _bars,
    ListLook: _list,
    TooltipLook: _tooltip,
}
