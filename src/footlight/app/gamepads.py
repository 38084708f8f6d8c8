"""GLFW's gamepads as input events."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from footlight.gpu.glfw_binding import glfw
from footlight.scene.controls import PAD_AXES, PAD_BUTTONS
from footlight.scene.input import InputEvent


@dataclass
class Gamepad:
    number: int
    values: dict[str, float] = field(default_factory=dict)
    triggers: set[str] = field(default_factory=set)
    """Those that it is known to have. GLFW gives 0, which is half pulled, for a missing one."""

    def changes(self, state: Any) -> Iterator[InputEvent]:
        """GLFW's sticks count downward, and its triggers from -1."""
        now = {name: float(state.buttons[code]) for name, code in PAD_BUTTONS.items()}
        for name, code in PAD_AXES.items():
            value = state.axes[code]
            if not name.endswith("trigger"):
                now[name] = round(-value if name.endswith("y") else value, 3)
            elif value or name in self.triggers:
                self.triggers.add(name)
                now[name] = round((value + 1) / 2, 3)
        for name, value in now.items():
            if value != self.values.get(name, 0.0):
                yield "control", name, value, self.number
        self.values = now


class Gamepads:
    def __init__(self) -> None:
        self._by_joystick: dict[int, Gamepad] = {}

    def poll(self) -> Iterator[InputEvent]:
        """A gamepad takes the lowest free number. GLFW's own count other devices too."""
        pads = self._by_joystick
        for joystick in range(glfw.JOYSTICK_LAST + 1):
            state = glfw.get_gamepad_state(joystick) if glfw.joystick_is_gamepad(joystick) else None
            if state is None:
                if joystick in pads:
                    yield "pad", pads.pop(joystick).number, False
                continue
            if joystick not in pads:
                taken = {pad.number for pad in pads.values()}
                pads[joystick] = Gamepad(min({*range(len(taken) + 1)} - taken))
                yield "pad", pads[joystick].number, True
            yield from pads[joystick].changes(state)
