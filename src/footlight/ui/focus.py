"""The focus, and what the keyboard and gamepads do to the element that has it."""

import math
from collections.abc import Callable

from footlight.scene.controls import KEYS
from footlight.scene.world import World
from footlight.ui.boxes import Box
from footlight.ui.components import (
    CONTROLS,
    CheckboxComponent,
    DropdownComponent,
    SliderComponent,
    TextInputComponent,
)
from footlight.ui.layout import Layout
from footlight.ui.navigation import DIRECTIONS, focusable, in_order, is_usable, neighbour
from footlight.ui.option_list import OptionList
from footlight.ui.resources import Resources
from footlight.ui.scrolling import NOTCH, Scrolling
from footlight.ui.text_field import TextField
from footlight.ui.values import Values

REPEAT_DELAY, REPEAT_INTERVAL = 0.4, 0.08
STICK_THRESHOLD = 0.6
STICK_SCROLL = 900.0
"""Units a second, for the right stick."""
_STICK_BUTTONS = {"pad_left_x": ("pad_left", "pad_right"), "pad_left_y": ("pad_down", "pad_up")}
_BUMPERS = {"pad_left_bumper": "page_up", "pad_right_bumper": "page_down"}
_REPEATING = {*DIRECTIONS, "page_up", "page_down", "tab", "backspace", "delete"}
_MODIFIERS = "shift", "control", "alt", "super"
_GAME_KEYS = {*(f"f{number}" for number in range(1, 26)), "print_screen", "pause"}
"""Those that reach the game even while the player types."""


class Focus:
    """Elements are remembered by id, since any handler may destroy them."""

    def __init__(
        self, world: World, layout: Callable[[], Layout], resources: Resources, values: Values
    ) -> None:
        self._world, self._layout, self._input = world, layout, world.runtime.input
        self._resources, self._values = resources, values
        self._scrolling = Scrolling(world, layout)
        self.id = 0
        self.navigating = False
        """Whether keys act on it. A click turns this on only for a text input."""
        self.by_player = False
        """Whether the player turned `navigating` on, and so may turn it off."""
        self._list: OptionList | None = None
        self._field: TextField | None = None
        self._autofocus_seen: set[int] = set()
        self._axis_signs: dict[str, int] = {}
        self._right_stick: dict[str, float] = {}
        self._repeating: tuple[str, float] | None = None
        self._system_repeats = False
        """Whether the keyboard repeats its keys by itself, as a real one does."""
        self._stray_text = False
        """Whether the next character is that of a key which was pressed before the typing began."""

    def usable(self, id: int) -> Box | None:
        """Return the box of an element that can have the focus now."""
        layout = self._layout()
        box = layout.by_row.get(self._world.rows.get(id, 0))
        able = box and (box.kind in CONTROLS or box in layout.scrolling) and is_usable(box)
        return box if able else None

    @property
    def field(self) -> TextField | None:
        """The text input that the player is typing into."""
        row = self._world.rows.get(self.id, 0)
        box = self._keyed() if self._world.get(row, TextInputComponent) else None
        if box is None or box.kind is not TextInputComponent:
            return None
        if self._field is None:
            self._field = TextField(box, self._resources, self._values, self._input)
        self._field.box = box
        return self._field

    @property
    def list(self) -> OptionList | None:
        """The list of the dropdown that is open."""
        if self._list and not (self.usable(self.id) is self._list.box and self._list.options):
            self._list = None
        return self._list

    @property
    def modifiers(self) -> set[str]:
        held = self._input.keys_held
        return {name for name in _MODIFIERS if f"left_{name}" in held or f"right_{name}" in held}

    def set(self, id: int, navigating: bool = True, *, by_player: bool = False) -> None:
        old, self.id, self.navigating = self.id, id, navigating and bool(id)
        self.by_player = by_player and self.navigating
        if id != old:
            self._list = self._field = None
            self._emit(old, "blur")
            self._emit(id, "focus")

    def move_to(self, id: int, *, by_player: bool = False) -> None:
        """Give an element the keys, and scroll it into view."""
        self.set(id, by_player=by_player)
        if box := self.id and self.usable(self.id):
            self._scrolling.reveal(box)

    def restore(self, id: int, *, navigating: bool, by_player: bool) -> None:
        """Put it where a saved game had it, with no event and no new autofocus."""
        self.id, self.navigating, self.by_player = id, navigating, by_player
        self._list = self._field = None
        self._autofocus_seen = {*self._autofocused()}

    def next(self) -> int | None:
        """Return the new focus if controls appeared or went: 0 for none, None for no change."""
        autofocused = self._autofocused()
        if fresh := [id for id in autofocused if id not in self._autofocus_seen]:
            return fresh[0]
        return next(iter(autofocused), 0) if self.id and not self.usable(self.id) else None

    def follow_layout(self, layout: Layout) -> None:
        if self.id or self._autofocus_seen or layout.autofocused:
            id, self._autofocus_seen = self.next(), {*self._autofocused()}
            if id is not None:
                self.move_to(id)

    def end_typing(self) -> None:
        """Leave a text input. A menu's focus goes back to where it began."""
        others = (id for id in self._autofocused() if id != self.id and not self.by_player)
        self.set(next(others, 0))

    def activate(self, box: Box) -> None:
        """Do what a click on a control does, apart from its events."""
        if box.kind is CheckboxComponent:
            self._values.set(box, not box.element.value)
        elif box.kind is DropdownComponent and self._world.ids[box.row] == self.id:
            self._list = OptionList(box)

    def close_list(self, chosen: int | None = None) -> None:
        options, self._list = self.list, None
        if options and chosen is not None and chosen < len(options.options):
            self._values.set(options.box, options.options[chosen])

    def update(self, seconds: float) -> None:
        """Repeat what is held, and scroll by the right stick."""
        self._stray_text = False
        while self._repeating and self._repeating[1] <= self._input.clock + 1e-9:
            name, due = self._repeating
            self._repeating = (name, due + REPEAT_INTERVAL) if self._key(name) else None
        if any(self._right_stick.values()) and (box := self._keyed()):
            x, y = (self._right_stick.get(f"pad_right_{n}", 0) * STICK_SCROLL for n in "xy")
            self._scrolling.by(self._scrolling.around(box), x * seconds, -y * seconds)

    def pressed(self, name: str) -> bool:
        self._stray_text = KEYS.get(name, 256) < 256 and not (self.field or self.list)
        taken = self._key(name)
        if name not in KEYS or not self._system_repeats:
            repeats = taken and _as_key(name) in _REPEATING
            self._repeating = (name, self._input.clock + REPEAT_DELAY) if repeats else None
        return taken

    def repeated(self, key: str) -> bool:
        self._system_repeats, self._repeating = True, None
        if (field := self.field) and field.key(key, self.modifiers):
            return True
        return key in _REPEATING and bool(self._keyed() or self.list) and self._key(key)

    def released(self, name: str) -> None:
        if self._repeating and self._repeating[0] == name:
            self._repeating = None

    def typed(self, text: str) -> bool:
        stray, self._stray_text = self._stray_text, False
        if stray:
            return False
        if options := self.list:
            options.search(text, self._input.clock)
        elif field := self.field:
            field.type(text)
        else:
            return False
        return True

    def axis_moved(self, axis: str, value: float) -> bool:
        sign, old = int(math.copysign(abs(value) > STICK_THRESHOLD, value)), self._axis_signs
        before, old[axis], box = old.get(axis, 0), sign, self._keyed()
        if axis in ("pad_right_x", "pad_right_y"):
            scrolls = bool(box and any(self._scrolling.around(box)))
            self._right_stick[axis] = value if scrolls and abs(value) > 0.2 else 0.0
            return scrolls
        names = _STICK_BUTTONS.get(axis, (axis, axis))
        if before and sign != before:
            self.released(names[before > 0])
        if not ((box or self.list) and (axis in _STICK_BUTTONS or self._bound(axis, "confirm"))):
            return False
        if sign and sign != before:
            self.pressed(names[sign > 0])
        return True

    def _key(self, name: str) -> bool:
        """Act on a key or button; tell whether the interface takes it."""
        if name == "tab":
            return self._tab()
        confirms = name in ("space", "pad_a") or self._bound(name, "confirm")
        if options := self.list:
            if confirms or self._bound(name, "cancel"):
                self.close_list(options.highlighted if confirms else None)
                return True
            return options.key(_as_key(name)) or (name in KEYS and name not in _GAME_KEYS)
        if (box := self._keyed()) is None:
            return False
        if field := self.field:
            return self._edit(field, name, confirms)
        if confirms:
            self._confirm(box)
            return True
        if self.by_player and self._bound(name, "cancel"):
            self.set(0)
            return False
        return self._adjust(box, _as_key(name)) or self._navigate(box, _as_key(name))

    def _edit(self, field: TextField, name: str, confirms: bool) -> bool:
        if (field.picking and field.pick(name)) or field.key(name, self.modifiers):
            return True
        if KEYS.get(name, 256) < 256:  # It types a character, whatever action it is bound to.
            return True
        if name == "pad_a" and not field.picking:
            field.begin_picking()
        elif confirms or name in ("enter", "kp_enter"):
            field.picking = False
            self._emit(self.id, "submit", field.box.element.value)
        elif not (name == "escape" or self._bound(name, "cancel")):
            moved = not field.picking and self._navigate(field.box, _as_key(name))
            return moved or (name in KEYS and name not in _GAME_KEYS)
        elif field.picking:
            field.picking = False
        else:
            # The game hears this if it gave the focus, so that it can close its menu.
            by_player = self.by_player
            if by_player or name != "pad_b":
                self.end_typing()
            return by_player
        return True

    def _adjust(self, box: Box, key: str) -> bool:
        if not isinstance(slider := box.element, SliderComponent):
            return False
        less, more = ("down", "up") if slider.vertical else ("left", "right")
        step, value = slider.step or (slider.max - slider.min) / 20, slider.current()
        # A `max` that lies between two steps goes back to the last of them.
        lower = slider.constrained(value - step / 2 - step / 1e6) if slider.step else value - step
        values = {less: lower, more: value + step, "home": slider.min, "end": slider.max}
        if key in values:
            self._values.set(box, slider.constrained(float(f"{values[key]:.14g}")))
        return key in values

    def _navigate(self, box: Box, key: str) -> bool:
        """Move the focus or scroll; tell whether the key is one that does."""
        panels = [*self._scrolling.around(box)]
        if key in DIRECTIONS:
            (axis, sign), target = DIRECTIONS[key], neighbour(self._layout(), box, key)
            # What lies beyond the last control, such as text, is scrolled to before leaving.
            left = [panel for panel in panels if not (target and panel in target.path_to_root())]
            way = sign * NOTCH
            if not self._scrolling.by(left, way * (1 - axis), way * axis) and target:
                self.move_to(self._world.ids[target.row], by_player=self.by_player)
            return True
        if not panels or key not in ("page_up", "page_down", "home", "end"):
            return False
        way = 0.9 * panels[0].size[1] if "page" in key else 1e12
        way *= -1 if key in ("page_up", "home") else 1
        goal = box.bounds.center + (0, way)
        inside = [each for each in focusable(self._layout()) if panels[0] in each.path_to_root()]
        target = min(inside, key=lambda each: math.dist(each.bounds.center, goal), default=box)
        self._scrolling.by(panels[:1], 0, way)
        self.move_to(self._world.ids[target.row], by_player=self.by_player)
        return True

    def _tab(self) -> bool:
        """Games use Tab too, so it is taken only in a menu that the game gave the focus."""
        in_menu, busy = bool(self._keyed()) and not self.by_player, bool(self.field or self.list)
        bound = any(self._bound("tab", action) for action in self._input.actions)
        self.close_list()
        if in_menu or busy or not (self._input.mouse_locked or bound):
            ids = [self._world.ids[box.row] for box in focusable(self._layout())]
            step = -1 if "shift" in self.modifiers else 1
            place = ids.index(self.id) + step if self.id in ids else min(step, 0)
            if ids:
                self.move_to(ids[place % len(ids)], by_player=not in_menu)
            if field := self.field:
                field.select_all()
        return in_menu or busy

    def _confirm(self, box: Box) -> None:
        id, center = self.id, box.rect.center
        self._emit(id, "press")
        self._emit(id, "release")
        if still := self.usable(id):
            self.activate(still)
        self._emit(id, "click", *center)

    def _keyed(self) -> Box | None:
        """Return the box that keys act on."""
        box = self.usable(self.id) if self.navigating else None
        return box if box and box.opacity else None

    def _autofocused(self) -> tuple[int, ...]:
        return tuple(self._world.ids[box.row] for box in in_order(self._layout().autofocused))

    def _bound(self, name: str, action: str) -> bool:
        bound = self._input.actions[action]
        return name in (action, *bound.x, *bound.y)

    def _emit(self, id: int, name: str, *arguments: object) -> None:
        if row := self._world.rows.get(id):
            self._world.emit(row, name, *arguments)


def _as_key(name: str) -> str:
    """Return the key that does what a gamepad's button does."""
    return _BUMPERS.get(name) or name.removeprefix("pad_")
