"""Which systems each phase of a frame calls."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from footlight.scene.world import System, World

Phase = Literal["before_steps", "fixed_update", "after_steps", "update", "prepare"]


class Schedule:
    """A system runs only in the phases that it overrides, and only once it is awake."""

    def __init__(self, world: "World") -> None:
        self._world = world
        self.stepping: bool | None = None
        """Whether the fixed steps are running; None until the scene's first frame."""
        self._systems: list[System] = []
        # Each system has its own slot, so that one can wake while a phase is running.
        self._slots: dict[Phase, list[System | None]] = {phase: [] for phase in get_args(Phase)}

    def arrange(self, systems: Iterable["System"]) -> None:
        """Run these systems from now on, in this order."""
        for system in self._systems:
            self._stop_watching(system)
        self._systems = list(systems)
        self._slots = {phase: [None] * len(self._systems) for phase in self._slots}
        if not self._systems:
            self.stepping = None
        for system in self._systems:
            tables = list(map(self._world.table, system.components))
            if (
                system.awake
                or not (tables or system.on_demand)
                or any(table.rows for table in tables)
            ):
                self.wake(system)
            else:
                for table in tables:
                    table.changed.add(partial(self._changed, system), (self, system))

    def wake(self, system: "System") -> None:
        """Have a system run from its next phase on."""
        self._stop_watching(system)
        if system in self._systems:
            for phase, slots in self._slots.items():
                if system.overrides(phase):
                    slots[self._systems.index(system)] = system
        if not system.awake:
            system.awake = True
            system.woken()

    def systems(self, phase: Phase) -> Iterator["System"]:
        """Yield those to call, in order. The profiler's stand-ins take their place."""
        running, probe = filter(None, self._slots[phase]), self._world.runtime.probe
        return running if probe is None else probe.timed(running)

    def _changed(self, system: "System", row: int) -> None:
        self.wake(system)

    def _stop_watching(self, system: "System") -> None:
        for kind in system.components:
            self._world.table(kind).changed.remove((self, system))
