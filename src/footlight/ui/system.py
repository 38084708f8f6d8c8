"""The system that gives a scene a canvas once it has an element."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from footlight.assets.library import Library
from footlight.core.fields import Range
from footlight.scene.world import ROOT, SavedState, System, World
from footlight.ui.components import ELEMENTS, ButtonComponent, Element

if TYPE_CHECKING:
    from footlight.ui.canvas import Canvas


@dataclass(frozen=True)
class InterfaceState(SavedState):
    key = "interface"
    played: Annotated[float, Range(0)] = 0.0
    """How many frames a sprite has gone through."""
    focus: Literal["none", "clicked", "given", "tabbed"] = "none"
    """How a button came by the focus, which decides what keys do."""
    mouse_locked: bool = False
    """The scene's own."""


class UiSystem(System):
    state = InterfaceState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._canvas: Canvas | None = None
        for kind in ELEMENTS:
            world.table(kind).changed.add(partial(self._changed, kind), self)
            for row in world.table(kind).rows:
                self._changed(kind, row)

    @property
    def canvas(self) -> "Canvas":
        if self._canvas is None:
            from footlight.ui.canvas import Canvas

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
            states[ROOT] = InterfaceState(mouse_locked=True)
        if self._canvas is None:
            return states
        progress, user = self._canvas.progress(), self._canvas.interaction
        states |= {row: InterfaceState(played) for row, played in progress.items() if played}
        due = user.next_focus()
        if row := self.world.rows.get(user.focus if due is None else due):
            given = due or (user.steering and not user.tabbed)
            states[row] = InterfaceState(
                progress.get(row, 0.0), "given" if given else "tabbed" if user.tabbed else "clicked"
            )
        return states

    def load_state(self, states: Mapping[int, InterfaceState]) -> None:
        self.world.runtime.input.mouse_locked = ROOT in states and states[ROOT].mouse_locked
        if self._canvas is None:
            return
        for row in self._canvas.progress():
            self._canvas.seek(row, states[row].played if row in states else 0.0)
        user = self._canvas.interaction
        user.restore_focus(0, steering=False, tabbed=False)
        for row, state in states.items():
            if state.focus != "none" and self.world.get(row, ButtonComponent):
                steering, tabbed = state.focus != "clicked", state.focus == "tabbed"
                user.restore_focus(self.world.ids[row], steering=steering, tabbed=tabbed)

    def close(self) -> None:
        for kind in ELEMENTS:
            self.world.table(kind).changed.remove(self)
        if self._canvas is not None:
            self._canvas.close()
            del self.world.render.overlays[UiSystem]

    def _changed(self, kind: type[Element], row: int) -> None:
        self.canvas.take((row, kind), self.world.get(row, kind))
