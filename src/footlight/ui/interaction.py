"""The pointer, the keyboard and gamepads, as events of elements.

It is the input's filter: input that an element consumes does not reach the game.
Elements are remembered by id, since any handler may destroy them.
"""

import math
from collections.abc import Callable, Iterable
from operator import attrgetter

from footlight.core.vectors import Vec2
from footlight.scene.controls import MOUSE_BUTTONS
from footlight.scene.world import World
from footlight.ui.boxes import Box
from footlight.ui.components import POINTER_EVENTS, ButtonComponent, Element, PanelComponent
from footlight.ui.layout import Layout

DOUBLE_CLICK_SECONDS = 0.4
DRAG_DISTANCE = 4.0
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_STICK_DIRECTIONS = {"pad_left_x": ("left", "right"), "pad_left_y": ("down", "up")}
_STICK_THRESHOLD = 0.6


class Interaction:
    def __init__(self, world: World, layout: Callable[[], Layout]) -> None:
        self._world, self._layout = world, layout
        self.hovered: tuple[int, ...] = ()
        """The element under the pointer, and its ancestors."""
        self.held = 0
        """The button that the pointer is holding down."""
        self.focus = 0
        self.navigating = False
        """Whether keys act on the focused button. A click alone does not turn this on."""
        self.tabbed = False
        """Whether the player turned `navigating` on with Tab, and so may turn it off."""
        self._input = world.runtime.input
        self._inside = bool(self._input.mouse_position)
        self._captured: tuple[int, ...] = ()
        self._captured_at, self._dragging = Vec2(), False
        self._last_click: tuple[int, float] = (0, 0.0)
        self._pressed_on: dict[str, tuple[int, ...]] = {}
        """For each mouse button that was pressed on the interface, what was hovered then."""
        self._axis_signs: dict[str, int] = {}
        self._last_version = 0
        self._autofocus_seen: set[int] = set()
        self._input.filter = self

    def close(self) -> None:
        self._input.filter = None

    def update(self) -> None:
        """Update the focus and hover for elements that have appeared, gone or moved."""
        if (layout := self._layout()).version == self._last_version:
            return
        self._last_version, autofocused = layout.version, self._autofocused(layout)
        focus = self._next_focus(layout, autofocused)
        self._autofocus_seen = set(autofocused)
        if focus is not None:
            self.set_focus(focus)
        self._update_hover()

    def next_focus(self) -> int | None:
        """Return the new focus if buttons appeared or went: 0 for none, None for no change."""
        layout = self._layout()
        return self._next_focus(layout, self._autofocused(layout))

    def _next_focus(self, layout: Layout, autofocused: list[int]) -> int | None:
        if fresh := [id for id in autofocused if id not in self._autofocus_seen]:
            return fresh[0]
        lost = self.focus and not self._enabled(layout, self.focus)
        return next(iter(autofocused), 0) if lost else None

    def under_pointer(self) -> Box | None:
        """Return the frontmost element that blocks the pointer. A locked pointer is on none."""
        if self._input.mouse_locked:
            return None
        boxes = self._layout().at(*self._input.mouse_position)
        return next((box for box in boxes if box.opacity and self._solid(box)), None)

    def set_focus(self, id: int, navigating: bool = True, *, tabbed: bool = False) -> None:
        old, self.focus, self.navigating = self.focus, id, navigating and bool(id)
        self.tabbed = tabbed and self.navigating
        if id != old:
            self._emit(old, "blur")
            self._emit(id, "focus")

    def restore_focus(self, id: int, *, navigating: bool, tabbed: bool) -> None:
        """Put the focus where a saved game had it, with no event and no new autofocus."""
        self.focus, self.navigating, self.tabbed = id, navigating, tabbed
        self._autofocus_seen = set(self._autofocused(self._layout()))

    def pointer_moved(self) -> None:
        x, y = self._input.mouse_position
        self._inside = True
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
        if consumed := self._has_pointer():
            self._bubble(self.hovered, "pointer_scroll", x, y)
        return consumed

    def pressed(self, name: str) -> bool:
        if name in MOUSE_BUTTONS:
            return self._mouse_down(name)
        self.update()
        if name == "tab":
            return self._tab()
        if not self._has_keys():
            return False
        if name in ("space", "pad_a") or self._bound(name, "confirm"):
            self._confirm()
            return True
        if self.tabbed and self._bound(name, "cancel"):
            self.set_focus(0)
        return self._navigate(name.removeprefix("pad_"))

    def repeated(self, key: str) -> bool:
        if not self._has_keys():
            return False
        return self._tab() if key == "tab" else self._navigate(key)

    def released(self, name: str) -> None:
        pressed_on = self._pressed_on.pop(name, ())
        if name == "mouse_left":
            self._left_up(*self._input.mouse_position)
        elif name == "mouse_right":
            self._update_hover()
            clicked = [id for id in pressed_on if id in self.hovered]
            self._bubble(clicked, "right_click", *self._input.mouse_position)

    def axis_moved(self, axis: str, value: float) -> bool:
        sign = int(math.copysign(abs(value) > _STICK_THRESHOLD, value))
        fresh, self._axis_signs[axis] = sign and sign != self._axis_signs.get(axis), sign
        self.update()
        if not (self._has_keys() and (axis in _STICK_DIRECTIONS or self._bound(axis, "confirm"))):
            return False
        if fresh and axis in _STICK_DIRECTIONS:
            self._navigate(_STICK_DIRECTIONS[axis][sign > 0])
        elif fresh:
            self._confirm()
        return True

    def _solid(self, box: Box) -> bool:
        element: Element = box.element
        if element.solid is not None:
            return element.solid
        if isinstance(element, PanelComponent) and (element.color is None or element.color.a):
            return True
        signals = self._world.signals(box.row)
        return isinstance(element, ButtonComponent) or any(map(signals.get, POINTER_EVENTS))

    def _button(self, id: int) -> ButtonComponent | None:
        return self._world.get(self._world.rows.get(id, 0), ButtonComponent)

    def _enabled(self, layout: Layout, id: int) -> Box | None:
        """Return the box of a button, if that is shown and not disabled."""
        box = layout.boxes[ButtonComponent].get(self._world.rows.get(id, 0))
        return box if box and box.shown and not box.element.disabled else None

    def _buttons(self, boxes: Iterable[Box]) -> dict[int, Box]:
        """Return those of some buttons that are shown and not disabled, from back to front."""
        enabled = (box for box in boxes if box.shown and not box.element.disabled)
        return {self._world.ids[box.row]: box for box in sorted(enabled, key=attrgetter("rank"))}

    def _autofocused(self, layout: Layout) -> list[int]:
        return list(self._buttons(layout.autofocused)) if layout.autofocused else []

    def _emit(self, id: int, name: str, *arguments: float) -> None:
        if row := self._world.rows.get(id):
            self._world.emit(row, name, *arguments)

    def _bubble(self, path: Iterable[int], name: str, x: float, y: float) -> None:
        """Bubble an event up to the first element that handles it, stopping at a button."""
        for id in path:
            button = self._button(id)
            if button or self._world.signals(self._world.rows.get(id, 0)).get(name):
                if not (button and button.disabled):
                    self._emit(id, name, x, y)
                return

    def _update_hover(self) -> None:
        if not (self._inside or self.hovered):
            return
        x, y = self._input.mouse_position
        top = self.under_pointer() if self._inside else None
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
        return bool(self.hovered or self._pressed_on)

    def _mouse_down(self, button: str) -> bool:
        self._inside = True
        consumed = self._has_pointer()
        if consumed:
            self._pressed_on[button] = self.hovered
        if button == "mouse_left":
            self._left_down(self.hovered if consumed else (), *self._input.mouse_position)
        return consumed

    def _left_down(self, path: tuple[int, ...], x: float, y: float) -> None:
        self._captured, self._captured_at, self._dragging = path, Vec2(x, y), False
        nearest = next((id for id in path if self._button(id)), 0)
        self.held = nearest if self._enabled(self._layout(), nearest) else 0
        if self.held or self.tabbed or not self.navigating:
            self.set_focus(self.held, self.navigating and not self.tabbed)
        self._bubble(path, "pointer_down", x, y)
        self._emit(self.held, "press")

    def _left_up(self, x: float, y: float) -> None:
        self._update_hover()
        captured, held, dragged = self._captured, self.held, self._dragging
        self._captured, self.held, self._dragging = (), 0, False
        self._bubble(captured or self.hovered, "pointer_up", x, y)
        self._emit(held, "release")
        if dragged:
            self._bubble(captured, "drag_end", x, y)
        # A button is clicked even if the pointer moved; any other dragged element is not.
        clicked = [id for id in captured if id in self.hovered]
        if not clicked or (held not in clicked if held else dragged):
            return
        now, (last, when) = self._input.clock, self._last_click
        double = last == clicked[0] and now - when <= DOUBLE_CLICK_SECONDS + 1e-6
        self._last_click = 0 if double else clicked[0], now
        self._bubble(clicked, "click", x, y)
        if double:
            self._bubble(clicked, "double_click", x, y)

    def _has_keys(self) -> bool:
        box = self._enabled(self._layout(), self.focus) if self.navigating else None
        return bool(box and box.opacity)

    def _visible_buttons(self) -> dict[int, Box]:
        return self._buttons(b for b in self._layout().boxes[ButtonComponent].values() if b.opacity)

    def _bound(self, name: str, action: str) -> bool:
        bound = self._input.actions[action]
        return name in (action, *bound.x, *bound.y)

    def _tab(self) -> bool:
        """Games use Tab too, so it is taken only in a menu that the game gave the focus."""
        in_menu, actions = self._has_keys() and not self.tabbed, self._input.actions
        reserved = self._input.mouse_locked or any(self._bound("tab", name) for name in actions)
        if (in_menu or not reserved) and (ids := list(self._visible_buttons())):
            step = -1 if self._input.down("left_shift") or self._input.down("right_shift") else 1
            place = ids.index(self.focus) + step if self.focus in ids else min(step, 0)
            self.set_focus(ids[place % len(ids)], tabbed=not in_menu)
        return in_menu

    def _navigate(self, direction: str) -> bool:
        """Focus the nearest button in a direction; return whether `direction` names one."""
        if direction not in _DIRECTIONS or self.focus not in (buttons := self._visible_buttons()):
            return False
        (across, down), here = _DIRECTIONS[direction], buttons[self.focus].rect.center
        costs = {}
        for id, box in buttons.items():
            x, y = box.rect.center - here
            if (ahead := x * across + y * down) > 1:
                costs[id] = ahead + 2 * abs(x * down - y * across)
        self.set_focus(min(costs, key=costs.__getitem__, default=self.focus), tabbed=self.tabbed)
        return True

    def _confirm(self) -> None:
        id = self.focus
        center = self._layout().boxes[ButtonComponent][self._world.rows[id]].rect.center
        self._emit(id, "press")
        self._emit(id, "release")
        self._emit(id, "click", *center)
