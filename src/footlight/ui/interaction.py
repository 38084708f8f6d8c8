"""The pointer, the keyboard and gamepads, as events of elements.

It is the input's filter: what works an element does not reach the game.
Elements are remembered by id, since any handler may destroy them.
"""

import math
from collections.abc import Callable, Iterable

from footlight.core.vectors import Vec2
from footlight.scene.controls import MOUSE_BUTTONS
from footlight.scene.world import World
from footlight.ui.components import POINTER_EVENTS, ButtonComponent, PanelComponent
from footlight.ui.layout import Box, Layout

DOUBLE_CLICK_SECONDS = 0.4
DRAG_DISTANCE = 4.0
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_STICK_WAYS = {"pad_left_x": ("left", "right"), "pad_left_y": ("down", "up")}
_STICK_PUSHED = 0.6


class Interaction:
    def __init__(self, world: World, layout: Callable[[], Layout]) -> None:
        self._world, self._layout = world, layout
        self.hovered: tuple[int, ...] = ()
        """The element under the pointer, and those that it is in."""
        self.held = 0
        """The button that the pointer has gone down on."""
        self.focus = 0
        self.steering = False
        """Whether keys act on the focus, which a click alone does not bring about."""
        self.tabbed = False
        """Whether the player began that, by Tab, and so may end it."""
        self._input = world.runtime.input
        self._inside = bool(self._input.mouse_position)
        self._grabbed: tuple[int, ...] = ()
        self._grabbed_at, self._dragging = Vec2(), False
        self._last_click: tuple[int, float] = (0, 0.0)
        self._pressed_on: dict[str, tuple[int, ...]] = {}
        """By each mouse button that is down on the interface: what it went down on."""
        self._pushed: dict[str, int] = {}
        self._seen: Layout | None = None
        self._offered: set[int] = set()
        self._input.filter = self

    def close(self) -> None:
        self._input.filter = None

    def update(self) -> None:
        """Follow elements that have appeared, gone or moved."""
        if (layout := self._layout()) is self._seen:
            return
        focus, self._seen, self._offered = self.next_focus(), layout, set(self._autofocused())
        if focus is not None:
            self.set_focus(focus)
        self._hover()

    def next_focus(self) -> int | None:
        """Return where the focus is due to go, as buttons have appeared or gone; 0 is nowhere."""
        offered = self._autofocused()
        if fresh := [id for id in offered if id not in self._offered]:
            return fresh[0]
        return next(iter(offered), 0) if self.focus and self.focus not in self._buttons() else None

    def under_pointer(self) -> Box | None:
        """Return the frontmost element that stops the pointer. A locked pointer is on none."""
        if self._input.mouse_locked:
            return None
        (x, y), boxes = self._input.mouse_position, reversed(self._layout().drawn)
        return next((b for b in boxes if b.contains(x, y) and b.opacity and self._solid(b)), None)

    def set_focus(self, id: int, steering: bool = True, *, tabbed: bool = False) -> None:
        old, self.focus, self.steering = self.focus, id, steering and bool(id)
        self.tabbed = tabbed and self.steering
        if id != old:
            self._emit(old, "blur")
            self._emit(id, "focus")

    def restore_focus(self, id: int, *, steering: bool, tabbed: bool) -> None:
        """Put the focus where a saved game had it, with no event and no new autofocus."""
        self.focus, self.steering, self.tabbed = id, steering, tabbed
        self._offered = set(self._autofocused())

    def pointer_moved(self) -> None:
        x, y = self._input.mouse_position
        self._inside = True
        self._hover()
        self._send(self.hovered, "pointer_move", x, y)
        if self._grabbed and not self._dragging:
            self._dragging = (self._grabbed_at - (x, y)).length() > DRAG_DISTANCE
            if self._dragging:
                self._send(self._grabbed, "drag_start", *self._grabbed_at)
        if self._dragging:
            self._send(self._grabbed, "drag", x, y)

    def pointer_left(self) -> None:
        self._inside = False
        self._hover()

    def scrolled(self, x: float, y: float) -> bool:
        if taken := self._has_pointer():
            self._send(self.hovered, "pointer_scroll", x, y)
        return taken

    def pressed(self, name: str) -> bool:
        if name in MOUSE_BUTTONS:
            return self._mouse_down(name)
        self.update()
        if name == "tab":
            return self._tab()
        if not self._keys_act():
            return False
        if name in ("space", "pad_a") or self._bound(name, "confirm"):
            self._confirm()
            return True
        if self.tabbed and self._bound(name, "cancel"):
            self.set_focus(0)
        return self._navigate(name.removeprefix("pad_"))

    def repeated(self, key: str) -> bool:
        if not self._keys_act():
            return False
        return self._tab() if key == "tab" else self._navigate(key)

    def released(self, name: str) -> None:
        pressed_on = self._pressed_on.pop(name, ())
        if name == "mouse_left":
            self._left_up(*self._input.mouse_position)
        elif name == "mouse_right":
            self._hover()
            clicked = [id for id in pressed_on if id in self.hovered]
            self._send(clicked, "right_click", *self._input.mouse_position)

    def axis_moved(self, axis: str, value: float) -> bool:
        pushed = int(math.copysign(abs(value) > _STICK_PUSHED, value))
        fresh, self._pushed[axis] = pushed and pushed != self._pushed.get(axis), pushed
        self.update()
        if not (self._keys_act() and (axis in _STICK_WAYS or self._bound(axis, "confirm"))):
            return False
        if fresh and axis in _STICK_WAYS:
            self._navigate(_STICK_WAYS[axis][pushed > 0])
        elif fresh:
            self._confirm()
        return True

    def _solid(self, box: Box) -> bool:
        element = box.element
        if element.solid is not None:
            return element.solid
        if isinstance(element, PanelComponent) and (element.color is None or element.color.a):
            return True
        signals = self._world.signals(box.key[0])
        return isinstance(element, ButtonComponent) or any(map(signals.get, POINTER_EVENTS))

    def _button(self, id: int) -> ButtonComponent | None:
        return self._world.get(self._world.rows.get(id, 0), ButtonComponent)

    def _buttons(self) -> dict[int, Box]:
        """Return those that can be used now, from back to front."""
        return {
            self._world.ids[box.key[0]]: box
            for box in self._layout().drawn
            if isinstance(box.element, ButtonComponent) and not box.element.disabled
        }

    def _autofocused(self) -> list[int]:
        buttons = self._buttons().items()
        return [id for id, box in buttons if getattr(box.element, "autofocus", False)]

    def _emit(self, id: int, name: str, *arguments: float) -> None:
        if row := self._world.rows.get(id):
            self._world.emit(row, name, *arguments)

    def _send(self, lineage: Iterable[int], name: str, x: float, y: float) -> None:
        """Give an event to the innermost element that handles it; none passes a button."""
        for id in lineage:
            button = self._button(id)
            if button or self._world.signals(self._world.rows.get(id, 0)).get(name):
                if not (button and button.disabled):
                    self._emit(id, name, x, y)
                return

    def _hover(self) -> None:
        x, y = self._input.mouse_position
        top = self.under_pointer() if self._inside else None
        ids = (self._world.ids[box.key[0]] for box in (top.lineage() if top else ()))
        old, self.hovered = self.hovered, tuple(dict.fromkeys(ids))
        for id in old:
            if id not in self.hovered:
                self._emit(id, "pointer_leave", x, y)
        for id in reversed(self.hovered):
            if id not in old:
                self._emit(id, "pointer_enter", x, y)

    def _has_pointer(self) -> bool:
        """Tell whether the mouse works the interface now. A drag stays with where it began."""
        self._hover()
        if self._input.dragging or self._input.mouse_locked:
            return False
        return bool(self.hovered or self._pressed_on)

    def _mouse_down(self, button: str) -> bool:
        self._inside = True
        taken = self._has_pointer()
        if taken:
            self._pressed_on[button] = self.hovered
        if button == "mouse_left":
            self._left_down(self.hovered if taken else (), *self._input.mouse_position)
        return taken

    def _left_down(self, lineage: tuple[int, ...], x: float, y: float) -> None:
        self._grabbed, self._grabbed_at, self._dragging = lineage, Vec2(x, y), False
        nearest = next((id for id in lineage if self._button(id)), 0)
        self.held = nearest if nearest in self._buttons() else 0
        if self.held or self.tabbed or not self.steering:
            self.set_focus(self.held, self.steering and not self.tabbed)
        self._send(lineage, "pointer_down", x, y)
        self._emit(self.held, "press")

    def _left_up(self, x: float, y: float) -> None:
        self._hover()
        grabbed, held, dragged = self._grabbed, self.held, self._dragging
        self._grabbed, self.held, self._dragging = (), 0, False
        self._send(grabbed or self.hovered, "pointer_up", x, y)
        self._emit(held, "release")
        if dragged:
            self._send(grabbed, "drag_end", x, y)
        # A hand that wobbles still clicks a button; anything else that was dragged is not clicked.
        clicked = [id for id in grabbed if id in self.hovered]
        if not clicked or (held not in clicked if held else dragged):
            return
        now, (last, when) = self._input.clock, self._last_click
        double = last == clicked[0] and now - when <= DOUBLE_CLICK_SECONDS + 1e-6
        self._last_click = 0 if double else clicked[0], now
        self._send(clicked, "click", x, y)
        if double:
            self._send(clicked, "double_click", x, y)

    def _keys_act(self) -> bool:
        return self.steering and self.focus in self._showing()

    def _showing(self) -> dict[int, Box]:
        return {id: box for id, box in self._buttons().items() if box.opacity}

    def _bound(self, name: str, action: str) -> bool:
        bound = self._input.actions[action]
        return name in (action, *bound.x, *bound.y)

    def _tab(self) -> bool:
        """Games use Tab too, so it is taken only in a menu that the game gave the focus."""
        in_menu, actions = self._keys_act() and not self.tabbed, self._input.actions
        reserved = self._input.mouse_locked or any(self._bound("tab", name) for name in actions)
        if (in_menu or not reserved) and (ids := list(self._showing())):
            step = -1 if self._input.down("left_shift") or self._input.down("right_shift") else 1
            place = ids.index(self.focus) + step if self.focus in ids else min(step, 0)
            self.set_focus(ids[place % len(ids)], tabbed=not in_menu)
        return in_menu

    def _navigate(self, way: str) -> bool:
        """Move the focus to the nearest button that way; tell whether `way` names a direction."""
        if way not in _WAYS or self.focus not in (buttons := self._showing()):
            return False
        (across, down), here = _WAYS[way], buttons[self.focus].rect.center
        costs = {}
        for id, box in buttons.items():
            x, y = box.rect.center - here
            if (ahead := x * across + y * down) > 1:
                costs[id] = ahead + 2 * abs(x * down - y * across)
        self.set_focus(min(costs, key=costs.__getitem__, default=self.focus), tabbed=self.tabbed)
        return True

    def _confirm(self) -> None:
        id = self.focus
        center = self._buttons()[id].rect.center
        self._emit(id, "press")
        self._emit(id, "release")
        self._emit(id, "click", *center)
