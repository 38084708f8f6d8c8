"""Installed packages that a project names in `plugins`, and functions as systems."""

from footlight.api.registry import SystemEntry
from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.project import ProjectSettings
from footlight.core.diagnostics import suggest
from footlight.core.events import Event
from footlight.scene.schedule import Phase
from footlight.scene.world import System
from footlight.scripting.faults import explain

ENTRY_POINT_GROUP = "footlight.plugins"


def load_plugins(engine: object, settings: ProjectSettings, library: Library) -> None:
    """Call the `setup` of each plug-in, or report why that cannot be done."""
    if not settings.plugins:
        return
    from importlib.metadata import entry_points

    installed = {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
    for name in dict.fromkeys(settings.plugins):
        if name not in installed:
            fix = suggest(name, installed, "install its package with pip")
            message = f"no installed package has the plug-in {name!r}"
            library.report.error(settings.where, "missing-module", message, fix=fix)
            continue
        try:
            plugin = installed[name].load()
            getattr(plugin, "setup", plugin)(engine)
        except Exception as error:
            library.report.add(explain(error, library, settings.where))


class FunctionSystem(System):
    """Calls a function in one phase of the frame. Its exceptions are reported as a script's are."""

    while_paused = True

    def __init__(self, scene: Scene, entry: SystemEntry) -> None:
        super().__init__(scene.world, scene.require_running())
        self._scene, self._phase, self._call = scene, entry.phase, Event[...]()
        self._call.add(entry.system)
        self._while_paused = entry.while_paused

    def overrides(self, phase: Phase) -> bool:
        return phase == self._phase

    def before_steps(self) -> None:
        self.update(self.world.runtime.dt)

    def fixed_update(self, dt: float) -> None:
        self.update(dt)

    def update(self, dt: float) -> None:
        if dt or self._while_paused or not self.world.runtime.paused:
            self._call.on_error = self.world.events.update.on_error
            self._call(self._scene, dt)
