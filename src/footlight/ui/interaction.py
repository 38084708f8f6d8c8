"""The pointer, the keyboard and gamepads, as events of elements.

Elements are remembered by id, since any handler may destroy them.
"""

import math
from collections.abc import Callable, Iterable

from footlight.core.vectors import Vec2
from footlight.scene.world import World
from footlight.ui.components import POINTER_EVENTS, ButtonComponent, PanelComponent
from footlight.ui.layout import Box, Layout

DOUBLE_CLICK_FRAMES = 24
DRAG_DISTANCE = 4.0
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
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
        self._input = world.runtime.input
        self._inside = bool(self._input.mouse_position)
        self._grabbed: tuple[int, ...] = ()
        self._grabbed_at, self._dragging = Vec2(), False
        self._last_click: tuple[int, int] = (0, 0)
        self._pushed: dict[str, int] = {}
        self._seen: Layout | None = None
        self._offered: set[int] = set()
        self._handlers: dict[str, Callable[..., None]] = {
            "mouse_move": self._move,
            "mouse_down": self._down,
            "mouse_up": self._up,
            "mouse_leave": self._leave,
            "key_down": self._key,
            "key_repeat": lambda key: self._key(key) if key != "space" else None,
            "gamepad_down": lambda pad, control: self._key(control.removeprefix("pad_"), control),
            "gamepad_move": self._stick,
            "action": lambda action: self._confirm() if action == "confirm" else None,
        }
        for name, handler in self._handlers.items():
            world.events.by_name()[name].add(handler, self)

    def close(self) -> None:
        for name in self._handlers:
            self._world.events.by_name()[name].remove(self)

    def update(self) -> None:
        """Follow elements that have appeared, gone or moved."""
        if (layout := self._layout()) is self._seen:
            return
        self._seen, buttons = layout, self._buttons()
        offered = [id for id, box in buttons.items() if getattr(box.element, "autofocus", False)]
        fresh, self._offered = [id for id in offered if id not in self._offered], set(offered)
        if fresh:
            self.set_focus(fresh[0])
        elif self.focus and self.focus not in buttons:
            self.set_focus(next(iter(offered), 0))
        self._hover()

    def at(self, x: float, y: float) -> Box | None:
        """Return the frontmost element that stops the pointer there."""
        boxes = reversed(self._layout().drawn)
        return next((b for b in boxes if b.contains(x, y) and b.opacity and self._solid(b)), None)

    def set_focus(self, id: int, steering: bool = True) -> None:
        old, self.focus, self.steering = self.focus, id, steering and bool(id)
        if id != old:
            self._emit(old, "blur")
            self._emit(id, "focus")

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
        top = self.at(x, y) if self._inside and not self._input.mouse_locked else None
        ids = (self._world.ids[box.key[0]] for box in (top.lineage() if top else ()))
        old, self.hovered = self.hovered, tuple(dict.fromkeys(ids))
        for id in old:
            if id not in self.hovered:
                self._emit(id, "pointer_leave", x, y)
        for id in reversed(self.hovered):
            if id not in old:
                self._emit(id, "pointer_enter", x, y)

    def _move(self, x: float, y: float) -> None:
        self._inside = True
        self._hover()
        self._send(self.hovered, "pointer_move", x, y)
        if self._grabbed and not self._dragging:
            self._dragging = (self._grabbed_at - (x, y)).length() > DRAG_DISTANCE
            if self._dragging:
                self._send(self._grabbed, "drag_start", *self._grabbed_at)
        if self._dragging:
            self._send(self._grabbed, "drag", x, y)

    def _leave(self) -> None:
        self._inside = False
        self._hover()

    def _down(self, control: str, x: float, y: float) -> None:
        if control != "mouse_left":
            return
        self._inside = True
        self._hover()
        self._grabbed, self._grabbed_at, self._dragging = self.hovered, Vec2(x, y), False
        nearest = next((id for id in self.hovered if self._button(id)), 0)
        self.held = nearest if nearest in self._buttons() else 0
        if self.held or not self.steering:
            self.set_focus(self.held, self.steering)
        self._send(self._grabbed, "pointer_down", x, y)
        self._emit(self.held, "press")

    def _up(self, control: str, x: float, y: float) -> None:
        if control != "mouse_left":
            return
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
        frame, (last, when) = self._world.runtime.frame, self._last_click
        double = last == clicked[0] and frame - when <= DOUBLE_CLICK_FRAMES
        self._last_click = 0 if double else clicked[0], frame
        self._send(clicked, "click", x, y)
        if double:
            self._send(clicked, "double_click", x, y)

    def _stick(self, pad: int, axis: str, value: float) -> None:
        ways = {"pad_left_x": ("left", "right"), "pad_left_y": ("down", "up")}.get(axis)
        pushed = int(math.copysign(abs(value) > _STICK_PUSHED, value))
        if ways and pushed and pushed != self._pushed.get(axis):
            self._key(ways[pushed > 0])
        self._pushed[axis] = pushed

    def _key(self, key: str, pad_control: str = "") -> None:
        if key == "space" or pad_control == "pad_a":
            self._confirm()
        elif key == "tab" and (ids := list(self._buttons())):
            step = -1 if self._input.down("left_shift") or self._input.down("right_shift") else 1
            place = ids.index(self.focus) + step if self.focus in ids else min(step, 0)
            self.set_focus(ids[place % len(ids)])
        elif key in _WAYS and self.steering and self.focus in (buttons := self._buttons()):
            (across, down), here = _WAYS[key], buttons[self.focus].rect.center
            costs = {}
            for id, box in buttons.items():
                x, y = box.rect.center - here
                if (ahead := x * across + y * down) > 1:
                    costs[id] = ahead + 2 * abs(x * down - y * across)
            self.set_focus(min(costs, key=costs.__getitem__, default=self.focus))

    def _confirm(self) -> None:
        if self.steering and (box := self._buttons().get(id := self.focus)):
            self._emit(id, "press")
            self._emit(id, "release")
            self._emit(id, "click", *box.rect.center)
