"""Stand-ins for systems, which time their calls."""

from typing import Any

from footlight.api.scene import Scene
from footlight.scene.probe import Probe
from footlight.scene.world import System


class TimedSystem:
    """Has a system's attributes. Of its methods, it times those that its class overrides."""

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

        inherited = member.__func__ is getattr(System, attribute, None)
        method = vars(self)[attribute] = member if inherited else timed
        return method


def stand_ins(systems: list[System], scene: Scene, probe: Probe) -> list[TimedSystem]:
    """Return one for each of a running scene's systems, with the name that it was added under."""
    running, names = scene.world.systems, {}
    for name, entry in scene.registry.systems.items():
        names[running.get(entry.system if isinstance(entry.system, type) else name)] = name
    return [TimedSystem(each, names.get(each) or type(each).__name__, probe) for each in systems]
