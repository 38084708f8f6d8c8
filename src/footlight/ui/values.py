"""The `change` events of elements that have a value, whoever changes it."""

from functools import partial
from typing import TYPE_CHECKING, Any

from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.scene.standing_faults import StandingFaults
from footlight.scene.world import World
from footlight.ui.components import VALUED, Valued
from footlight.ui.theme import Theme

if TYPE_CHECKING:
    from footlight.ui.boxes import Box  # It loads HarfBuzz.

_Key = tuple[int, type[Any]]


def fault_of(component: Valued | Theme | None) -> Diagnostic | None:
    if component is None or (fault := component.fault()) is None:
        return None
    return Diagnostic("warning", component.where, "bad-value", *fault)


class Values:
    """A table's own event may come in the middle of a reload, so changes wait for `update`."""

    def __init__(self, world: World, library: Library) -> None:
        self._world = world
        self._announced: dict[_Key, object] = {}
        self._pending: dict[_Key, None] = {}
        self._faults = StandingFaults(library.report)
        for kind in *VALUED, Theme:
            world.table(kind).changed.add(partial(self._changed, kind), self)
            for row in world.table(kind).rows:
                self._changed(kind, row)

    def close(self) -> None:
        for kind in *VALUED, Theme:
            self._world.table(kind).changed.remove(self)
        self._faults.clear()

    def set(self, box: "Box", value: object) -> None:
        """Give an element the value that the player chose."""
        if value != box.element.current():
            self._world.table(box.kind).write(box.row, "value", value)
            self.announce(box.key)

    def announce(self, key: _Key) -> None:
        """Send `change` now, if the value is not the one that was last sent."""
        element = self._world.get(*key)
        if isinstance(element, Valued) and (value := element.current()) != self._announced[key]:
            self._announced[key] = value
            if not self._world.runtime.loading:
                self._world.emit(key[0], "change", value)

    def settle(self) -> None:
        """Take the present values as known to all."""
        for row, kind in self._announced:
            self._announced[row, kind] = self._world.table(kind).rows[row].current()

    def update(self) -> None:
        pending, self._pending = self._pending, {}
        for key in pending:
            self.announce(key)
            self._faults.set(key, fault_of(self._world.get(*key)))

    def _changed(self, kind: type[Any], row: int) -> None:
        self._pending[row, kind] = None
        if (element := self._world.get(row, kind)) is None:
            self._announced.pop((row, kind), None)
        elif isinstance(element, Valued):
            self._announced.setdefault((row, kind), element.current())
