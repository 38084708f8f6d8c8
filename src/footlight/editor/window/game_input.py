"""Passing the window's input to the game that plays in the viewport."""

from collections.abc import Iterable

from footlight.editor.window.tools import ViewportArea, game_size, game_unit
from footlight.scene.input import InputEvent
from footlight.scene.runtime import Runtime


class GameInput:
    def __init__(self) -> None:
        self._held: set[str] = set()

    def forward(
        self,
        events: Iterable[InputEvent],
        runtime: Runtime,
        area: ViewportArea,
        *,
        playing: bool,
        focused: bool,
    ) -> None:
        """Queue the game's input events, with the cursor relative to the viewport."""
        queue, listening = runtime.input.queue, playing and focused
        size, corner = game_size(area.size), area.corner / game_unit()
        if size != runtime.size:
            queue.append(("resize", *size))
        if not listening:
            queue += (("control", name, 0.0, 0) for name in self._held)
            self._held.clear()
        inside = area.hovered or runtime.input.mouse_locked
        for kind, *values in events:
            if kind == "cursor" and runtime.input.mouse_locked and not listening:
                runtime.input.forget_cursor()  # The pointer is the editor's for now.
            elif kind == "cursor" and playing:
                queue.append((kind, values[0] - corner.x, values[1] - corner.y))
            elif kind == "control" and listening:
                name, value, _ = values
                if inside or not (value and name.startswith("mouse")):
                    (self._held.add if value else self._held.discard)(name)
                    queue.append((kind, *values))
            elif kind == "pad" or (
                listening
                and kind in ("text", "key_repeat", "clipboard", "key_label", *["scroll"] * inside)
            ):
                queue.append((kind, *values))
