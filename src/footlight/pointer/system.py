"""The system that sends pointer events to the entities that listen for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from footlight.assets.library import Library
from footlight.core.data import EntityRef
from footlight.core.vectors import Vec2, Vec3
from footlight.pointer.picking import Picker, Surface, path
from footlight.scene.colliders import Hit
from footlight.scene.components import Component, MeshComponent
from footlight.scene.framing import current_view
from footlight.scene.world import ROOT, SavedState, System, World

EVENTS = MeshComponent.events
HOVER_EVENTS = "pointer_enter", "pointer_leave", "pointer_move"
CLICKS = {"mouse_left": "click", "mouse_right": "right_click"}
DRAG_DISTANCE = 6.0
"""A free pointer that is released further than this from its press has dragged, not clicked."""


@dataclass(frozen=True)
class HoverState(SavedState):
    """What the pointer was on, so that loading enters nothing twice."""

    key = "pointer"
    hovered: tuple[EntityRef, ...] = ()
    point: Vec3 = Vec3()
    normal: Vec3 = Vec3()


class PointerSystem(System):
    """It sleeps until some entity listens. The interface sends its elements their events."""

    state, on_demand, while_paused = HoverState, True, True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._picker = Picker(world, library)
        self._listeners: set[int] = set()
        """The rows that have been asked for any of the events."""
        self._new: set[int] = set()
        """Such rows that may yet turn out to be the interface's."""
        self._hover_asked = False
        """Whether any entity has listened for hovering. If not, only a button causes a search."""
        self._hovered: tuple[int, ...] = ()
        """The ids of the entity under the pointer and of its ancestors."""
        self._last: Surface | None = None
        self._presses: dict[str, tuple[Vec2, tuple[int, ...]]] = {}
        """By button: where it went down, and what was hovered then."""
        world.signal_added.add(self._signal_added)
        for row, name, _ in world.every_signal():
            self._signal_added(row, name)

    def woken(self) -> None:
        self.world.render.pointed_at = True
        self.world.events.mouse_down.add(self._mouse_down)
        self.world.events.mouse_up.add(self._mouse_up)
        self.world.destroyed.add(self._forget)

    def update(self, dt: float) -> None:
        if self._hover_asked and (self._any_listener() or self._hovered):
            self._hover(fresh=False)

    def save_state(self) -> Mapping[int, HoverState]:
        alive = tuple(EntityRef(id) for id in self._hovered if id in self.world.rows)
        return {ROOT: HoverState(alive, *self._last[2:])} if alive and self._last else {}

    def load_state(self, states: Mapping[int, HoverState]) -> None:
        if (state := states.get(ROOT)) and state.hovered:
            self._hovered = tuple(each.id for each in state.hovered)
            self._last = Surface(0.0, self._hovered[0], state.point, state.normal)

    def close(self) -> None:
        self.world.signal_added.remove(self._signal_added)
        self.world.events.mouse_down.remove(self._mouse_down)
        self.world.events.mouse_up.remove(self._mouse_up)
        self.world.destroyed.remove(self._forget)

    def _signal_added(self, row: int, name: str) -> None:
        if row and name in EVENTS and not self._is_element(row):
            self._new.add(row)
            self._hover_asked |= name in HOVER_EVENTS
            self.world.schedule.wake(self)

    def _forget(self, row: int) -> None:
        self._new.discard(row)
        self._listeners.discard(row)

    def _is_element(self, row: int) -> bool:
        """Tell whether another feature sends it these events, as to a panel or its relatives."""
        kinds: tuple[Any, ...] = tuple(self.world.component_types.values())
        return any(self.world.table(kind).has(row) for kind in _element_kinds(kinds))

    def _any_listener(self) -> bool:
        if self._new:
            self._listeners.update(row for row in self._new if not self._is_element(row))
            self._new.clear()
        return bool(self._listeners)

    def _position(self) -> Vec2 | None:
        """Return where the pointer is on the world. A captured one is in the middle of the view."""
        runtime, input = self.world.runtime, self.world.runtime.input
        if runtime.paused:
            return None
        if input.mouse_locked:
            view = current_view(self.world, runtime.size)
            return Vec2(*view.size) / 2 + view.corner
        covered = not input.mouse_inside or (input.filter and input.filter.under_pointer())
        return None if covered else input.mouse_position

    def _hover(self, *, fresh: bool) -> None:
        world, at, old, last = self.world, self._position(), self._hovered, self._last
        found = None if at is None else self._picker.pick(at, self._listeners, fresh=fresh)
        rows = path(world, world.rows[found.id]) if found else ()
        hovered = tuple(world.ids[row] for row in rows)
        heard = not self._listeners.isdisjoint(rows)
        self._hovered, self._last = (hovered, found) if heard else ((), None)
        for id in old:
            if id not in self._hovered:
                self._send([id], "pointer_leave", last)
        for id in reversed(self._hovered):
            if id not in old:
                self._send([id], "pointer_enter", found)
        if found and (last is None or last.point != found.point):
            self._send(self._hovered, "pointer_move", found)

    def _mouse_down(self, button: str, x: float, y: float) -> None:
        if button in CLICKS and self._any_listener():
            self._hover(fresh=True)
            self._presses[button] = Vec2(x, y), self._hovered
            if button == "mouse_left":
                self._send(self._hovered, "pointer_down", self._last)

    def _mouse_up(self, button: str, x: float, y: float) -> None:
        if (press := self._presses.pop(button, None)) is None:
            return
        self._hover(fresh=True)
        (start, pressed_on), locked = press, self.world.runtime.input.mouse_locked
        if button == "mouse_left":
            self._send(self._hovered, "pointer_up", self._last)
        if locked or (start - (x, y)).length() <= DRAG_DISTANCE:
            self._send([id for id in self._hovered if id in pressed_on], CLICKS[button], self._last)

    def _send(self, ids: Iterable[int], name: str, surface: Surface | None) -> None:
        """Send an event to the first of these entities that handles it."""
        world = self.world
        for row in map(world.rows.get, ids):
            if surface and row in self._listeners and row and world.signals(row).get(name):
                entity = world.wrap(surface.id if surface.id in world.rows else world.ids[row])
                world.emit(row, name, Hit(entity, surface.point, surface.normal, surface.distance))
                return


@lru_cache(1)
def _element_kinds(kinds: tuple[type[Component], ...]) -> list[type[Component]]:
    senders = (kind for kind in kinds if "click" in kind.events and kind is not MeshComponent)
    bases = tuple(b for kind in senders for b in kind.__mro__ if Component in b.__bases__)
    return [kind for kind in kinds if issubclass(kind, bases)]
