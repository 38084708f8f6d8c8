"""The system that gives a scene a canvas once it has an element."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.fields import Range
from footlight.core.libraries import missing_library
from footlight.scene.world import ROOT, SavedState, System, World
from footlight.ui.components import ELEMENTS, VALUED, has_text
from footlight.ui.theme import Theme
from footlight.ui.values import fault_of

if TYPE_CHECKING:
    from footlight.ui.canvas import Canvas

FocusCause = Literal["none", "clicked", "assigned", "tabbed"]


@dataclass(frozen=True)
class UiState(SavedState):
    key = "ui"
    frames_played: Annotated[float, Range(0)] = 0.0
    """How many frames a sprite has played."""
    focus: FocusCause = "none"
    """How a control got the focus, which decides what keys do."""
    selection: Annotated[tuple[int, ...], Range(0)] = ()
    """In the text input that has the focus: where the selection began, and the caret."""
    mouse_locked: bool = False
    """Scene-wide."""


class UiSystem(System):
    state, components = UiState, ELEMENTS
    modules = "footlight.ui.canvas", "uniseg.graphemecluster", "uniseg.linebreak"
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
        progress, focus = self._canvas.flipbooks.played, self._canvas.interaction.focus
        states |= {row: UiState(played) for row, played in progress.items() if played}
        next_focus = focus.next()
        if row := self.world.rows.get(focus.id if next_focus is None else next_focus):
            assigned = next_focus or (focus.navigating and not focus.by_player)
            cause: FocusCause = (
                "assigned" if assigned else "tabbed" if focus.by_player else "clicked"
            )
            field = None if next_focus else focus.field
            selection = (field.editor.anchor, field.editor.caret) if field else ()
            states[row] = UiState(progress.get(row, 0.0), cause, selection)
        return states

    def load_state(self, states: Mapping[int, UiState]) -> None:
        self.world.runtime.input.mouse_locked = ROOT in states and states[ROOT].mouse_locked
        if self._canvas is None:
            return
        for row in self._canvas.flipbooks.played:
            self._canvas.flipbooks.seek(row, states[row].frames_played if row in states else 0.0)
        self._canvas.values.settle()
        focus = self._canvas.interaction.focus
        focus.restore(0, navigating=False, by_player=False)
        for row, state in states.items():
            if state.focus != "none" and row != ROOT:
                navigating, by_player = state.focus != "clicked", state.focus == "tabbed"
                focus.restore(self.world.ids[row], navigating=navigating, by_player=by_player)
                if len(state.selection) == 2 and (field := focus.field):
                    field.editor.select(*state.selection)

    @staticmethod
    def faults_in(world: World) -> Iterator[Diagnostic]:
        elements = (each for kind in ELEMENTS for each in world.table(kind).rows.values())
        yield from missing_library("uharfbuzz", (it.where for it in filter(has_text, elements)))
        for kind in *VALUED, Theme:
            yield from filter(None, map(fault_of, world.table(kind).rows.values()))

    def close(self) -> None:
        self._stop_waiting()
        if self._canvas is not None:
            self._canvas.close()
            del self.world.render.overlays[UiSystem]

    def _stop_waiting(self) -> None:
        for kind in ELEMENTS:
            self.world.table(kind).changed.remove(self)
