"""Number fields: drag one, or click it and type a number or arithmetic."""

import math

from imgui_bundle import imgui

from footlight.core.arithmetic import calculate
from footlight.editor.tree import CommandError
from footlight.editor.window.shell import Shell

MIXED = "—"
MAX_INT = 2**30


class NumberFields:
    """Each method draws a field, and returns its new value or None."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._unrounded = 0
        self._typing: dict[int, tuple[float, str, str]] = {}
        """By id: the value and the text when typing began, and the text now."""

    def real(self, name: str, value: float, speed: float, mixed: bool) -> float | None:
        shape, flags = f"{MIXED}##%g" if mixed else "%g", imgui.SliderFlags_.no_round_to_format
        changed, new = imgui.drag_float(name, value, speed, 0, 0, shape, flags)
        if self._is_typed_in(name):
            return self._typed(name, value, mixed)
        if not (changed and math.isfinite(new)):
            return None
        # The control uses float32, whose rounding error must not reach the file.
        return round(new, max(1 - math.floor(math.log10(speed)), 0))

    def whole(
        self, name: str, value: int, speed: float, limits: tuple[int, int], mixed: bool
    ) -> float | None:
        # A drag must add up what the field's step rounds away.
        held = imgui.internal.get_active_id() == imgui.get_id(name)
        start = self._unrounded if held else min(max(value, limits[0]), limits[1])
        shape = MIXED if mixed else "%d" if abs(value) <= MAX_INT else str(value)
        changed, new = imgui.drag_int(name, start, speed, *limits, shape)
        if imgui.is_item_active():
            self._unrounded = new
        if self._is_typed_in(name):
            return self._typed(name, value, mixed)
        return new if changed else None

    def _is_typed_in(self, name: str) -> bool:
        id = imgui.get_id(name)
        if imgui.internal.temp_input_is_active(id):
            return True
        if not imgui.is_item_deactivated():
            self._typing.pop(id, None)
        return id in self._typing

    def _typed(self, name: str, value: float, mixed: bool) -> float | None:
        """Work out the text, of which imgui itself would read only the first number."""
        id = imgui.get_id(name)
        active, state = imgui.is_item_active(), imgui.internal.get_input_text_state(id)
        now = self._typing.get(id, (0, "", ""))[2] if state is None else state.get_text()
        start, first, last = self._typing.pop(id, (value, now, now))
        if active:
            self._typing[id] = start, first, now
        # In a mixed field, Enter applies even an unchanged value.
        confirmed = mixed and not active and imgui.is_key_pressed(imgui.Key.enter)
        if now == first:
            return start if now != last or confirmed else None
        try:
            # Twelve digits drop the error of binary fractions, as in 0.1+0.2.
            result = float(f"{calculate(now):.12g}")
        except ValueError as error:
            if active:
                return None
            self._shell.defer(_refuse, f"{now[:40]!r} gives no number: {error}")
            return None if start == value else start
        return result if now != last or confirmed else None


def _refuse(message: str) -> None:
    raise CommandError(message)
