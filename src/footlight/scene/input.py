"""Keyboard, mouse and gamepads, and the actions that they are bound to.

Devices, tests and replays all post the same input events, which take effect at the next frame.
The interface is offered each first, and the game never sees what it takes.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from footlight.core.vectors import Vec2
from footlight.scene.controls import (
    CONTROL_NAMES,
    KEYS,
    MOUSE_BUTTONS,
    ONE_PAD_CONTROLS,
    PAD_AXES,
    PAD_BUTTONS,
    suggest_control,
)

InputEvent = Sequence[Any]
"""A kind and its values, all fit for JSON: `control` name value pad; `hold` action x y; `cursor`
x y; `scroll` x y; `pad` number connected; `clipboard` text; `key_label` key letter; or the name of
an event, to pass on."""

DEAD_ZONE = 0.15
PRESSED = 0.5
HIDEABLE_KEYS = ("pause", "menu")
"""Rare keys with the names of common actions. Asked for by name, such an action wins."""
_ONE_PAD_NAMES = {control: name for name, control in ONE_PAD_CONTROLS.items()}
_AXES = {*PAD_AXES, *(name for (axis, _), name in _ONE_PAD_NAMES.items() if axis in PAD_AXES)}


@dataclass(frozen=True, slots=True)
class Action:
    """The controls that add to each axis of an action; `-name` subtracts."""

    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()


DEFAULT_ACTIONS = {
    "move": Action(
        ("d", "-a", "right", "-left", "pad_left_x", "pad_right", "-pad_left"),
        ("w", "-s", "up", "-down", "pad_left_y", "pad_up", "-pad_down"),
    ),
    "look": Action(("pad_right_x",), ("pad_right_y",)),
    "jump": Action(("space", "pad_a")),
    "fire": Action(("mouse_left", "pad_right_trigger")),
    "run": Action(("left_shift", "right_shift", "pad_left_thumb")),
    "confirm": Action(("enter", "kp_enter", "pad_start")),
    "cancel": Action(("escape", "pad_b")),
}


class InputFilter(Protocol):
    """Sees input before the game does. A method that returns true has taken it from the game."""

    def pointer_moved(self) -> None: ...
    def pointer_left(self) -> None: ...
    def under_pointer(self) -> object:
        """Return what it has under the pointer, or None."""

    def scrolled(self, x: float, y: float) -> bool: ...
    def pressed(self, name: str) -> bool:
        """A key, a button, or an action that a test holds, has gone down."""

    def repeated(self, key: str) -> bool: ...
    def typed(self, text: str) -> bool: ...
    def released(self, name: str) -> None: ...
    def axis_moved(self, axis: str, value: float) -> bool: ...


class Input:
    """Scripts ask it by the name of an action or of a control; tests drive it the same way."""

    def __init__(self) -> None:
        self.actions = dict(DEFAULT_ACTIONS)
        self.mouse_position: Vec2 = Vec2()
        """From the top left of the view."""
        self.mouse_motion: Vec2 = Vec2()
        """How far the pointer moved in this frame."""
        self.mouse_scroll: Vec2 = Vec2()
        """How many notches the wheel turned in this frame."""
        self.mouse_inside: bool = False
        """Whether the pointer has been seen in the window, and has not left it since."""
        self.mouse_locked: bool = False
        """Set it to hide the pointer and keep it in the window, for looking around."""
        self.gamepads: dict[int, dict[str, float]] = {}
        """The controls of each connected gamepad that are off zero."""
        self.clock: float = 0.0
        """Real seconds, which go on while the game's time stands still."""
        self.queue: list[InputEvent] = []
        self.filter: InputFilter | None = None
        self.keys_held: set[str] = set()
        """With those that the filter has taken."""
        self.key_labels: dict[str, str] = {}
        """The letters on keys, where the layout differs from the one that names them."""
        self.copied: str | None = None
        """What was put on the clipboard that no real window has taken yet."""
        self._clipboard, self._just_copied = "", False
        self.asked: set[str] = set()
        """The names that the game has used. A tool leaves those keys to it."""
        self._taken: set[tuple[str, int]] = set()
        """Each name, with its pad, whose press the filter took. Its release is hidden too."""
        self._later: list[InputEvent] = []
        self._values: dict[str, float] = {}
        self._held: dict[str, Vec2] = {}
        self._pressed: set[str] = set()
        self._released: set[str] = set()
        self._down: set[str] = set()
        self._step_edges: set[tuple[str, bool]] = set()
        """What has gone down or up since the last fixed step, which a frame may not have."""
        self._down_at_step: set[str] = set()
        self._in_step = False
        self._cursor_known = False
        self._before_lock: tuple[Vec2, bool] | None = None
        """While the pointer is locked: where it was, and whether that was known."""

    @property
    def dragging(self) -> bool:
        """Whether a mouse button that the game saw go down is still held."""
        return not self._down.isdisjoint(MOUSE_BUTTONS)

    @property
    def clipboard(self) -> str:
        """The text last copied or pasted. In a window, setting it sets the system's clipboard."""
        return self._clipboard

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"clipboard needs text, not {text!r}")
        self._clipboard = self.copied = text
        self._just_copied = True

    def bind(
        self, action: str, *controls: str, x: Iterable[str] = (), y: Iterable[str] = ()
    ) -> None:
        """Define an action: `bind("dash", "q", "pad_x")`, `bind("aim", x=("l", "-j"), y=...)`."""
        x, y = ([axis] if isinstance(axis, str) else axis for axis in (x, y))
        bound = Action((*controls, *x), tuple(y))
        if _text(action) in CONTROL_NAMES and action not in HIDEABLE_KEYS:
            raise ValueError(
                f"{action!r} is the name of a key or button: call the action otherwise"
            )
        for control in (*bound.x, *bound.y):
            if (name := _text(control).removeprefix("-")) not in CONTROL_NAMES:
                fix = suggest_control(name, CONTROL_NAMES, "use one such as 'q' or 'pad_x'")
                raise ValueError(f"no key or button is named {name!r}: {fix}")
        self.actions[action] = bound

    def down(self, name: str) -> bool:
        """Tell whether it is held now."""
        return self._check(name) in self._down

    def pressed(self, name: str) -> bool:
        """Tell whether it went down since the last frame or, in a fixed step, the last step."""
        if self._in_step:
            return (self._check(name), True) in self._step_edges
        return self._check(name) in self._pressed

    def released(self, name: str) -> bool:
        """Tell whether it went up since the last frame or, in a fixed step, the last step."""
        if self._in_step:
            return (self._check(name), False) in self._step_edges
        return self._check(name) in self._released

    def axis(self, name: str) -> float:
        """Return its value, from -1 to 1."""
        return self.vector(name).x

    def vector(self, name: str) -> Vec2:
        """Return its direction, at most 1 long."""
        action = self.actions.get(self._check(name))
        if action is None:
            return Vec2(self._value(name), 0.0)
        if name in self._held:
            return self._held[name]
        vector = Vec2(
            *(min(max(sum(map(self._value, c)), -1.0), 1.0) for c in (action.x, action.y))
        )
        return vector.normalized() if vector.length() > 1 else vector

    def hold(self, name: str, value: float | Sequence[float] = 1.0) -> None:
        """Keep an action or control at a value until `release`."""
        self.queue.append(self._setting(name, value))

    def release(self, name: str) -> None:
        """Let go of what `hold` is holding."""
        self.hold(name, 0.0)

    def tap(self, name: str) -> None:
        """Hold it for one frame."""
        self.hold(name)
        self._later.append(self._setting(name, 0.0))

    def move_mouse(self, x: float, y: float) -> None:
        """Move the pointer to a point of the view, from the next frame."""
        self.queue.append(("cursor", float(x), float(y)))

    def click(self, x: float, y: float, button: str = "mouse_left") -> None:
        """Move the mouse there, and press and release a button within one frame."""
        if _text(button) not in MOUSE_BUTTONS and button not in self.actions:
            fix = suggest_control(button, MOUSE_BUTTONS, f"use {', '.join(MOUSE_BUTTONS)}")
            raise ValueError(f"no mouse button is named {button!r}: {fix}")
        self.move_mouse(x, y)
        self.hold(button)
        self.release(button)

    def scroll(self, y: float, x: float = 0.0) -> None:
        """Turn the mouse wheel by so many notches, in the next frame."""
        self.queue.append(("scroll", float(x), float(y)))

    def type(self, text: str) -> None:
        """Enter text, in the next frame."""
        self.queue += (("text", character) for character in text)

    def begin_frame(
        self, events: Mapping[str, Callable[..., None]], seconds: float
    ) -> list[InputEvent]:
        """Apply what was posted, sending the scene's events; return what was applied."""
        self.clock += seconds
        input_events, self.queue, self._later = self.queue, self._later, []
        self._pressed.clear()
        self._released.clear()
        self.mouse_motion = self.mouse_scroll = _ZERO
        self._follow_lock()
        self._just_copied = False
        for kind, *values in input_events:
            if kind == "control":
                self._offer_control(events, *values)
            elif kind == "hold":
                self._hold_action(events, values[0], Vec2(*values[1:]))
            elif kind == "cursor":
                self._move_cursor(events, Vec2(*values))
            elif kind == "pad":
                self._connect(events, *values)
            elif kind == "clipboard":
                # What was copied earlier in this frame has not reached the system yet.
                self._clipboard = self._clipboard if self._just_copied else values[0]
            elif kind == "key_label":
                self.key_labels[values[0]] = values[1]
            elif not self._filtered(kind, *values):
                if kind == "scroll":
                    self.mouse_scroll += values
                events["mouse_scroll" if kind == "scroll" else kind](*values)
        return input_events

    def begin_step(self) -> None:
        self._in_step = True

    def end_step(self) -> None:
        """Forget the presses so far. With no step begun, keep the releases that no step saw."""
        if self._in_step:
            self._down_at_step = set(self._down)
            self._step_edges.clear()
        else:
            self._step_edges &= {(name, False) for name in self._down_at_step - self._down}
        self._in_step = False

    def forget_cursor(self) -> None:
        """Count no motion from where the pointer was last seen to where it is seen next."""
        self._cursor_known = False

    def begin_scene(self, prepared: "Input") -> None:
        """Take what was set on a scene's own input before it ran."""
        self.adopt_bindings(prepared)
        self.mouse_locked |= prepared.mouse_locked

    def end_scene(self) -> None:
        """Free the pointer, and keep the last frame's presses from acting in the next scene."""
        self.mouse_locked = False
        self.mouse_motion = self.mouse_scroll = _ZERO
        self._pressed.clear()
        self._released.clear()
        self._step_edges.clear()

    def reset(self) -> None:
        """Let go of everything, with no events, and drop the input that is still to come."""
        for state in self.queue, self._later, self._values, self._held, self._taken:
            state.clear()
        for controls in self.gamepads.values():
            controls.clear()
        self._down.clear()
        self._down_at_step.clear()
        self.mouse_position, self._cursor_known, self._before_lock = _ZERO, False, None

    def adopt_bindings(self, other: "Input") -> None:
        """Take another's actions, but for those that have been bound here."""
        for name, action in other.actions.items():
            if self.actions.get(name) is DEFAULT_ACTIONS.get(name):
                self.actions[name] = action

    def _check(self, name: str) -> str:
        if _text(name) not in CONTROL_NAMES and name not in self.actions:
            known = [*self.actions, *CONTROL_NAMES]
            fix = suggest_control(name, known, "define it with input.bind()")
            raise ValueError(f"no key, button or action is named {name!r}: {fix}")
        self.asked.add(name)
        return name

    def _setting(self, name: str, value: float | Sequence[float]) -> InputEvent:
        numbers = tuple(value) if isinstance(value, Iterable) else (value, 0.0)
        if len(numbers) != 2 or isinstance(value, str) or not all(map(math.isfinite, numbers)):
            raise ValueError(f"{name!r} can be held at a number or a pair of them, not {value!r}")
        x, y = numbers
        if self._check(name) in self.actions:
            length = max(math.hypot(x, y), 1.0)
            return "hold", name, float(x) / length, float(y) / length
        control, pad = ONE_PAD_CONTROLS.get(name, (name, 0))
        return "control", control, float(x), pad

    def _value(self, control: str) -> float:
        if control[0] == "-":
            return -self._value(control[1:])
        if control not in _AXES:
            return self._values.get(control, 0.0)
        value = self._values.get(control, 0.0)
        return max(abs(value) - DEAD_ZONE, 0.0) / (1 - DEAD_ZONE) * (1 if value > 0 else -1)

    def _mark(self, name: str, down: bool) -> bool:
        """Record whether it is down; tell whether that is a change."""
        if down == (name in self._down):
            return False
        self._down ^= {name}
        self._step_edges.add((name, down))
        (self._pressed if down else self._released).add(name)
        return True

    def _follow_lock(self) -> None:
        """A locked pointer's position runs on without bound; freed, it is back where it was."""
        if self.mouse_locked:
            self._before_lock = self._before_lock or (self.mouse_position, self._cursor_known)
        elif self._before_lock:
            (self.mouse_position, self._cursor_known), self._before_lock = self._before_lock, None

    def _move_cursor(self, events: Mapping[str, Callable[..., None]], position: Vec2) -> None:
        motion = position - self.mouse_position if self._cursor_known else _ZERO
        self.mouse_position, self._cursor_known = position, True
        self.mouse_inside = True
        if self.filter:
            self.filter.pointer_moved()
        if self.mouse_locked or not self._drag_taken():
            self.mouse_motion += motion
            events["mouse_move"](*position)

    def _drag_taken(self) -> bool:
        return any(name in MOUSE_BUTTONS for name, _ in self._taken) and not self.dragging

    def _filtered(self, kind: str, *values: Any) -> bool:
        """Offer the filter an input event that holds nothing down; tell whether it is taken."""
        if kind == "scroll":
            return bool(self.filter and self.filter.scrolled(*values))
        if kind == "key_repeat" and values[0] not in self._down:
            taken = self.filter and self.filter.repeated(*values)
            return taken or (values[0], 0) in self._taken
        self.mouse_inside &= kind != "mouse_leave"
        if kind == "mouse_leave" and self.filter:
            self.filter.pointer_left()
        elif kind == "mouse_enter":
            self.forget_cursor()
        elif kind == "text":
            taken = self.filter and self.filter.typed(*values)
            return taken or (values[0] == " " and ("space", 0) in self._taken)
        return False

    def _takes(self, name: str, pad: int, down: bool, was_down: bool) -> bool:
        """Offer the filter a press or a release; whoever got a press gets its release."""
        taken = (name, pad) in self._taken
        if not down:
            self._taken.discard((name, pad))
            if self.filter and (taken or was_down):
                self.filter.released(name)
        elif not (taken or was_down) and self.filter and self.filter.pressed(name):
            self._taken.add((name, pad))
            return True
        return taken

    def _hold_action(
        self, events: Mapping[str, Callable[..., None]], name: str, value: Vec2
    ) -> None:
        if not self._takes(name, 0, value.length() > PRESSED, name in self._down):
            self._held[name] = value
            self._held = {name: value for name, value in self._held.items() if value}
            self._update_actions(events, name)

    def _offer_control(
        self, events: Mapping[str, Callable[..., None]], name: str, value: float, pad: int
    ) -> None:
        values = self._values
        if name in KEYS:
            (self.keys_held.add if value else self.keys_held.discard)(name)
        elif name not in MOUSE_BUTTONS:
            self._connect(events, pad, True)
            values = self.gamepads[pad]
        if name not in PAD_AXES:
            if not self._takes(name, pad, bool(value), bool(values.get(name))):
                self._set_control(events, name, value, pad)
        elif not (self.filter and self.filter.axis_moved(name, value)):
            self._set_control(events, name, value, pad)
        elif values.get(name):
            self._set_control(events, name, 0.0, pad)

    def _set_control(
        self, events: Mapping[str, Callable[..., None]], name: str, value: float, pad: int
    ) -> None:
        way = "down" if value else "up"
        if name in KEYS or name in MOUSE_BUTTONS:
            changed = bool(value) != bool(self._values.get(name))
            self._values[name] = value
            if name not in self.actions:
                self._mark(name, bool(value))
            if changed:
                where = self.mouse_position if name in MOUSE_BUTTONS else ()
                events[f"{'key' if name in KEYS else 'mouse'}_{way}"](name, *where)
        else:
            self.gamepads[pad][name] = value
            self._values[name] = max((p.get(name, 0.0) for p in self.gamepads.values()), key=abs)
            self._mark(name, abs(self._values[name]) > PRESSED)
            if own := _ONE_PAD_NAMES.get((name, pad)):
                self._values[own] = value
                self._mark(own, abs(value) > PRESSED)
            if name in PAD_AXES:
                events["gamepad_move"](pad, name, value)
            else:
                events[f"gamepad_{way}"](pad, name)
        self._update_actions(events, name, _ONE_PAD_NAMES.get((name, pad), name))

    def _connect(
        self, events: Mapping[str, Callable[..., None]], pad: int, connected: bool
    ) -> None:
        if connected and pad not in self.gamepads:
            self.gamepads[pad] = {}
            events["gamepad_connect"](pad)
        elif not connected and pad in self.gamepads:
            for name in [name for name, value in self.gamepads[pad].items() if value]:
                self._set_control(events, name, 0.0, pad)
            del self.gamepads[pad]
            for name in PAD_BUTTONS:
                self._takes(name, pad, False, False)
            if self.filter:
                for name in PAD_AXES:
                    self.filter.axis_moved(name, 0.0)
            events["gamepad_disconnect"](pad)

    def _update_actions(self, events: Mapping[str, Callable[..., None]], *changed: str) -> None:
        """Look at the actions that are down, or that these names concern. Sticks move often."""
        names = {*changed, *(f"-{name}" for name in changed)}
        for name, action in list(self.actions.items()):
            if name in self._down or not names.isdisjoint((name, *action.x, *action.y)):
                down = self.vector(name).length() > PRESSED
                if self._mark(name, down) and down:
                    events["action"](name)


def _text(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a key, button or action is named by text, such as 'space', not {name!r}")
    return name


_ZERO = Vec2()
