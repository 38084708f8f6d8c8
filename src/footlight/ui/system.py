"""The system that gives a scene a canvas once it has an element."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from footlight.assets.library import Library
from footlight.core.fields import Range
from footlight.scene.world import ROOT, SavedState, System, World
from footlight.ui.components import ELEMENTS, ButtonComponent

if TYPE_CHECKING:
    from footlight.ui.canvas import Canvas

FocusCause = Literal["none", "clicked", "assigned", "tabbed"]


@dataclass(frozen=True)
class UiState(SavedState):
    key = "ui"
    frames_played: Annotated[float, Range(0)] = 0.0
    """How many frames a sprite has played."""
    focus: FocusCause = "none"
    """How a button got the focus, which decides what keys do."""
    mouse_locked: bool = False
    """Scene-wide."""


class UiSystem(System):
    state, components = UiState, ELEMENTS
    while_paused = True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._canvas: Canvas | None = None
        for kind in ELEMENTS:
            world.table(kind).changed.add(lambda row: self.canvas, self)
        if any(world.table(kind).rows for kind in ELEMENTS):
            self._canvas = self.canvas

    @property
    def canvas(self) -> "Canvas":
        if self._canvas is None:
            from footlight.ui.canvas import Canvas  # It loads HarfBuzz and Pillow.

            self._stop_waiting()
            self._canvas = Canvas(self.world, self.library)
            self.world.render.overlays[UiSystem] = self._canvas.overlays
        return self._canvas

    def update(self, dt: float) -> None:
        if self._canvas is not None:
            self._canvas.update(dt)

    def reloaded(self) -> None:
        if self._canvas is not None:
            self._canvas.reloaded()

    def save_state(self) -> Mapping[int, SavedState]:
        states = {}
        if self.world.runtime.input.mouse_locked:
            states[ROOT] = UiState(mouse_locked=True)
        if self._canvas is None:
            return states
        progress, interaction = self._canvas.flipbooks.played, self._canvas.interaction
        states |= {row: UiState(played) for row, played in progress.items() if played}
        next_focus = interaction.next_focus()
        if row := self.world.rows.get(interaction.focus if next_focus is None else next_focus):
            assigned = next_focus or (interaction.navigating and not interaction.tabbed)
            focus: FocusCause = (
                "assigned" if assigned else "tabbed" if interaction.tabbed else "clicked"
            )
            states[row] = UiState(progress.get(row, 0.0), focus)
        return states

    def load_state(self, states: Mapping[int, UiState]) -> None:
        self.world.runtime.input.mouse_locked = ROOT in states and states[ROOT].mouse_locked
        if self._canvas is None:
            return
        for row in self._canvas.flipbooks.played:
            self._canvas.flipbooks.seek(row, states[row].frames_played if row in states else 0.0)
        interaction = self._canvas.interaction
        interaction.restore_focus(0, navigating=False, tabbed=False)
        for row, state in states.items():
            if state.focus != "none" and self.world.get(row, ButtonComponent):
                navigating, tabbed = state.focus != "clicked", state.focus == "tabbed"
                interaction.restore_focus(self.world.ids[row], navigating=navigating, tabbed=tabbed)

    def close(self) -> None:
        self._stop_waiting()
        if self._canvas is not None:
            self._canvas.close()
            del self.world.render.overlays[UiSystem]

    def _stop_waiting(self) -> None:
        for kind in ELEMENTS:
            self.world.table(kind).changed.remove(self)
