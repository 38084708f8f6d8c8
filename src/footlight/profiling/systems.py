"""Stand-ins for systems, which time their calls."""

from typing import Any

from footlight.api.scene import Scene
from footlight.scene.probe import Probe
from footlight.scene.world import System


class TimedSystem:
    """Has a system's attributes. It times the methods among them."""

    def __init__(self, system: System, name: str, probe: Probe) -> None:
        self._system, self._name, self._probe = system, name, probe

    def __getattr__(self, attribute: str) -> Any:
        member, name, probe = getattr(self._system, attribute), self._name, self._probe
        if not hasattr(member, "__func__"):
            return member

        def timed(*arguments: object) -> None:
            probe.begin("systems", name)
            member(*arguments)
            probe.end()

        vars(self)[attribute] = timed
        return timed


def stand_ins(scene: Scene, probe: Probe) -> dict[System, TimedSystem]:
    """Return one for each of a running scene's systems, with the name that it was added under."""
    entries = scene.registry.systems.items()
    names: dict[object, str] = {e.system: n for n, e in entries if isinstance(e.system, type)}
    running = scene.world.systems.items()
    return {each: TimedSystem(each, names.get(key, str(key)), probe) for key, each in running}
