"""The pointer, as events of elements and changes of controls. Keys go on to the focus.

It is the input's filter: input that an element consumes does not reach the game.
Elements are remembered by id, since any handler may destroy them.
"""

from collections.abc import Callable, Iterable

from footlight.core.vectors import Vec2
from footlight.scene.controls import MOUSE_BUTTONS
from footlight.scene.world import World
from footlight.ui.boxes import Box
from footlight.ui.components import (
    CONTROLS,
    POINTER_EVENTS,
    ControlComponent,
    Element,
    PanelComponent,
    SliderComponent,
    TextInputComponent,
)
from footlight.ui.control_metrics import slider_fraction
from footlight.ui.focus import Focus
from footlight.ui.layout import Layout
from footlight.ui.resources import Resources
from footlight.ui.scrolling import Drag, Scrolling, bar_at
from footlight.ui.tooltips import Tooltip
from footlight.ui.values import Values

DOUBLE_CLICK_SECONDS = 0.4
DRAG_DISTANCE = 4.0


class Interaction:
    def __init__(
        self, world: World, layout: Callable[[], Layout], resources: Resources, values: Values
    ) -> None:
        self._world, self._layout, self._values = world, layout, values
        self.focus = Focus(world, layout, resources, values)
        self.scrolling, self.tooltip = Scrolling(world, layout), Tooltip()
        self.hovered: tuple[int, ...] = ()
        """The element under the pointer, and its ancestors."""
        self.held = 0
        """The control that the pointer is holding down."""
        self.on_bar = 0
        """The panel whose scroll bar the pointer is on, or is dragging."""
        self._input = world.runtime.input
        self._inside = bool(self._input.mouse_position)
        self._captured: tuple[int, ...] = ()
        self._captured_at, self._dragging = Vec2(), False
        self._drag: Drag | None = None
        self._last_click: tuple[int, float] = (0, 0.0)
        self._last_press: tuple[int, float] = (0, 0.0)
        """How many presses have come in quick succession at one place, and the time of the last."""
        self._pressed_on: dict[str, tuple[int, ...]] = {}
        """For each mouse button that was pressed on the interface, what was hovered then."""
        self._pressed_in_list = False
        self._explained, self._by_keys = 0, False
        """The element with a tooltip under the pointer, and whether keys were used since."""
        self._last_version = 0
        self._input.filter = self

    def close(self) -> None:
        self._input.filter = None

    def update(self, seconds: float) -> None:
        """Let real time pass."""
        layout = self._follow_layout()
        self.focus.update(seconds)
        if not (layout.with_tooltip or self.tooltip.shown):
            return
        id, pointer = (0 if self._pressed_on else self._explained), self._input.mouse_position
        if by_keys := self._by_keys and self.focus.navigating:
            box = self.focus.usable(self.focus.id)
            id = self._with_tooltip(box.path_to_root() if box else ())
        id = 0 if self.focus.list else id
        self.tooltip.update(id, None if by_keys else pointer, self._input.clock)

    def under_pointer(self) -> Box | None:
        """Return the frontmost element that blocks the pointer. A locked pointer is on none."""
        return self._hit()[0]

    def pointer_moved(self) -> None:
        x, y = self._input.mouse_position
        self._inside, self._by_keys = True, False
        if self._drag is not None:
            self._drag(x, y)
        else:
            self._point_in_list()
        self._update_hover()
        self._bubble(self.hovered, "pointer_move", x, y)
        if self._captured and not self._dragging:
            self._dragging = (self._captured_at - (x, y)).length() > DRAG_DISTANCE
            if self._dragging:
                self._bubble(self._captured, "drag_start", *self._captured_at)
        if self._dragging:
            self._bubble(self._captured, "drag", x, y)

    def pointer_left(self) -> None:
        self._inside = False
        self._update_hover()

    def scrolled(self, x: float, y: float) -> bool:
        if not self._has_pointer():
            return False
        if options := self.focus.list:
            options.scroll(-y)
            self._point_in_list()
            return True
        panels, layout = [], self._layout()
        for box in filter(None, (layout.by_row.get(self._row(id)) for id in self.hovered)):
            if box in layout.scrolling:
                panels.append(box)
            elif self._world.signals(box.row).get("pointer_scroll"):
                break  # It has a use of its own for the wheel.
        self.scrolling.wheel(panels, *((y, x) if "shift" in self.focus.modifiers else (x, y)))
        self._bubble(self.hovered, "pointer_scroll", x, y)
        return True

    def pressed(self, name: str) -> bool:
        if name in MOUSE_BUTTONS:
            self.tooltip.dismiss()
            return self._mouse_down(name)
        self._follow_layout()
        self._by_keys = True
        return self.focus.pressed(name)

    def repeated(self, key: str) -> bool:
        return self.focus.repeated(key)

    def typed(self, text: str) -> bool:
        self._follow_layout()
        return self.focus.typed(text)

    def released(self, name: str) -> None:
        pressed_on = self._pressed_on.pop(name, ())
        self.focus.released(name)
        if name == "mouse_left":
            self._left_up(*self._input.mouse_position)
        elif name == "mouse_right":
            self._update_hover()
            clicked = [id for id in pressed_on if id in self.hovered]
            self._bubble(clicked, "right_click", *self._input.mouse_position)

    def axis_moved(self, axis: str, value: float) -> bool:
        self._follow_layout()
        before, taken = self.focus.id, self.focus.axis_moved(axis, value)
        self._by_keys |= self.focus.id != before
        return taken

    def _follow_layout(self) -> Layout:
        """Update the focus and hover for elements that have appeared, gone or moved."""
        if (layout := self._layout()).version != self._last_version:
            self._last_version = layout.version
            self.focus.follow_layout(layout)
            self._update_hover()
        return layout

    def _hit(self) -> tuple[Box | None, int, int]:
        """Return the solid element under the pointer, the id of the one whose tooltip applies
        there, and that of the panel whose scroll bar is there."""
        if self._input.mouse_locked:
            return None, 0, 0
        layout, (x, y) = self._layout(), self._input.mouse_position
        if options := self.focus.list:
            return options.box if options.contains(x, y) else None, 0, 0
        explained = 0
        for box in (box for box in layout.at(x, y) if box.opacity):
            if layout.with_tooltip and not explained:
                explained = self._with_tooltip(box.path_to_root())
            if self._solid(box):
                for panel in self.scrolling.around(box) if layout.scrolling else ():
                    if bar_at(panel, x, y):
                        return panel, 0, self._world.ids[panel.row]
                return box, explained, 0
        return None, explained, 0

    def _with_tooltip(self, path: Iterable[Box]) -> int:
        return next((self._world.ids[box.row] for box in path if box.element.tooltip), 0)

    def _solid(self, box: Box) -> bool:
        element: Element = box.element
        if element.solid is not None:
            return element.solid
        panel = element if isinstance(element, PanelComponent) else None
        if panel and (panel.color is None or panel.color.a or panel.scroll):
            return True
        signals = self._world.signals(box.row)
        return isinstance(element, ControlComponent) or any(map(signals.get, POINTER_EVENTS))

    def _row(self, id: int) -> int:
        return self._world.rows.get(id, 0)

    def _control(self, id: int) -> ControlComponent | None:
        return next(filter(None, (self._world.get(self._row(id), kind) for kind in CONTROLS)), None)

    def _emit(self, id: int, name: str, *arguments: float) -> None:
        if row := self._row(id):
            self._world.emit(row, name, *arguments)

    def _bubble(self, path: Iterable[int], name: str, x: float, y: float) -> None:
        """Bubble an event up to the first element that handles it, stopping at a control."""
        for id in path:
            control = self._control(id)
            if control or self._world.signals(self._row(id)).get(name):
                if not (control and control.disabled):
                    self._emit(id, name, x, y)
                return

    def _update_hover(self) -> None:
        if not (self._inside or self.hovered or self._explained):
            return
        x, y = self._input.mouse_position
        top, self._explained, on_bar = self._hit() if self._inside else (None, 0, 0)
        self.on_bar = on_bar if self._drag is None else self.on_bar
        ids = (self._world.ids[box.row] for box in (top.path_to_root() if top else ()))
        old, self.hovered = self.hovered, tuple(dict.fromkeys(ids))
        for id in old:
            if id not in self.hovered:
                self._emit(id, "pointer_leave", x, y)
        for id in reversed(self.hovered):
            if id not in old:
                self._emit(id, "pointer_enter", x, y)

    def _has_pointer(self) -> bool:
        """Return whether the interface has the mouse. A drag belongs to where it began."""
        self._update_hover()
        if self._input.dragging or self._input.mouse_locked:
            return False
        return bool(self.hovered or self._pressed_on or self.focus.list)

    def _point_in_list(self) -> None:
        options, position = self.focus.list, self._input.mouse_position
        if options and not self._input.mouse_locked:
            index = options.at(*position)
            options.highlighted = options.highlighted if index is None else index

    def _mouse_down(self, button: str) -> bool:
        self._inside, (x, y) = True, self._input.mouse_position
        consumed, options = self._has_pointer(), self.focus.list
        if consumed:
            self._pressed_on[button] = () if options else self.hovered
        if button != "mouse_left":
            return consumed
        if options and consumed:
            self._pressed_in_list, self._drag = True, options.grab(x, y)
            if not options.contains(x, y):
                self.focus.close_list()
        elif self.on_bar and consumed:
            self._drag = self.scrolling.grab(self._layout().by_row[self._row(self.on_bar)], x, y)
        else:
            self._left_down(self.hovered if consumed else (), x, y)
        if self._drag is not None:
            self._drag(x, y)
        return consumed

    def _left_down(self, path: tuple[int, ...], x: float, y: float) -> None:
        (count, when), now, focus = self._last_press, self._input.clock, self.focus
        near = (self._captured_at - (x, y)).length() <= DRAG_DISTANCE
        self._last_press = count + 1 if near and _is_quick(now - when) else 1, now
        self._captured, self._captured_at, self._dragging = path, Vec2(x, y), False
        nearest = next((id for id in path if self._control(id)), 0)
        box, in_menu = focus.usable(nearest), focus.navigating and not focus.by_player
        self.held = nearest if box else 0
        if box and box.kind is TextInputComponent:
            focus.set(nearest, by_player=not in_menu)
        elif box or not in_menu:
            focus.set(self.held, in_menu)
        elif focus.field:
            focus.end_typing()
        self._bubble(path, "pointer_down", x, y)
        self._emit(self.held, "press")
        self._drag = self._grab(self.held, x, y)

    def _grab(self, id: int, x: float, y: float) -> Drag | None:
        """Begin to drag a slider's thumb, or to select text."""
        focus, box = self.focus, self.focus.usable(id)
        if id == focus.id and (field := focus.field):
            select = field.grab(x, y, self._last_press[0], extend="shift" in focus.modifiers)
            return select and (lambda x, y: select(x, y) if focus.field is field else None)
        if box is None or box.kind is not SliderComponent:
            return None
        # A thumb that is taken off its centre does not jump.
        off_centre = slider_fraction(box, x, y) - box.element.fraction()
        on_thumb = abs(off_centre) * abs(box.size[0] - box.size[1]) <= 0.4 * min(box.size)

        def slide(to_x: float, to_y: float) -> None:
            box, moved = focus.usable(id), self._dragging or (to_x, to_y) != (x, y)
            if box and box.kind is SliderComponent and (moved or not on_thumb):
                slider = box.element
                fraction = slider_fraction(box, to_x, to_y) - off_centre * on_thumb
                value = slider.min + fraction * (slider.max - slider.min)
                self._values.set(box, slider.constrained(value))

        return slide

    def _left_up(self, x: float, y: float) -> None:
        in_list, drag = self._pressed_in_list, self._drag
        self._pressed_in_list, self._drag = False, None
        self._update_hover()
        if in_list:
            options = self.focus.list
            if options and drag is None and (index := options.at(x, y)) is not None:
                self.focus.close_list(index)
            return
        captured, held, dragged = self._captured, self.held, self._dragging
        self._captured, self.held, self._dragging = (), 0, False
        self._bubble(captured or self.hovered, "pointer_up", x, y)
        self._emit(held, "release")
        if dragged:
            self._bubble(captured, "drag_end", x, y)
        # A control is clicked even if the pointer moved; any other dragged element is not.
        clicked = [id for id in captured if id in self.hovered]
        if not clicked or (held not in clicked if held else dragged):
            return
        now, (last, when) = self._input.clock, self._last_click
        double = last == clicked[0] and _is_quick(now - when)
        self._last_click = 0 if double else clicked[0], now
        if box := self.focus.usable(held):
            self.focus.activate(box)
        self._bubble(clicked, "click", x, y)
        if double:
            self._bubble(clicked, "double_click", x, y)


def _is_quick(seconds: float) -> bool:
    return seconds <= DOUBLE_CLICK_SECONDS + 1e-6
