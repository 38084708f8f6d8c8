"""What Lua and C++ calls share within one engine."""

from functools import cached_property
from typing import Any, TypeVar

from footlight.api.entity import EntityHandle
from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.project import ProjectSettings
from footlight.core.handles import row_of
from footlight.scene.components import Component
from footlight.scene.world import System
from footlight.scripting.doriax.user_settings import UserSettings, open_settings

E = TypeVar("E", bound=EntityHandle)
PAUSE_GROUPS = {
    "actions": ("timers", "animation", "particles"),
    "physics": ("physics", "physics2d"),
}
"""The registry's names of the systems that each of Doriax's pauses."""


class Session:
    scene: Scene

    def __init__(self, library: Library, settings: ProjectSettings) -> None:
        self.library, self.settings = library, settings
        self.notes: dict[int, dict[object, Any]] = {}
        """By row, the state that Doriax's API has and Footlight's components lack.

        A saved game keeps each number or boolean whose key is text.
        """
        self.children: dict[str, EntityHandle] = {}
        """The child scenes that have been added, by file name."""
        self.found: list[int] = []
        """The ids that C++ is reading one by one."""
        self.silent = False
        self._written = -1
        """The frame in which the user settings were last written."""

    def begin(self, scene: Scene) -> None:
        self.scene, self.world, self.runtime = scene, scene.world, scene.world.runtime
        self.notes.clear()
        self.children.clear()

    def row(self, id: int) -> int:
        try:
            return self.world.rows[id]
        except KeyError:
            problem = f"entity {id} does not exist" if id else "the entity is NULL_ENTITY"
            fix = "test isEntityCreated first" if id else "check the name given to findEntity"
            raise LookupError(f"{problem}: {fix}") from None

    def wrap(self, id: int, kind: type[E]) -> E:
        return self.scene.wrap(self.row(id), kind)

    def require(self, component: type[Component] | None) -> None:
        if component is not None and component.key not in self.world.component_types:
            raise LookupError(
                f"this needs the component {component.key!r}, which this engine lacks"
            )

    def systems(self, group: str) -> list[System]:
        """Return those of a group's systems that the engine has."""
        entries = self.scene.registry.systems.items()
        kinds = [entry.system for name, entry in entries if name in PAUSE_GROUPS[group]]
        return [system for kind, system in self.world.systems.items() if kind in kinds]

    def paused(self, group: str) -> bool:
        return any(system.paused for system in self.systems(group))

    def pause(self, group: str, paused: bool) -> None:
        if not (systems := self.systems(group)):
            raise LookupError(f"this engine lacks {group}, or its scene is not running")
        for system in systems:
            system.paused = paused

    def note(self, entity: EntityHandle) -> dict[object, Any]:
        return self.notes.setdefault(row_of(entity), {})

    def forget(self, row: int) -> None:
        for noted in self.notes.pop(row, {}).values():
            if hasattr(noted, "close"):
                noted.close()

    @cached_property
    def saved(self) -> UserSettings:
        """Only a game played at a window has a file, so that tests and headless runs repeat."""
        if not self.runtime.audible:
            return UserSettings(None)
        return open_settings(self.settings, self.library.files.roots[0].path)

    def store(self, key: str, value: object) -> None:
        """Change a user setting. A frame's first change is written at once, the rest at its end."""
        if not self.saved.set(key, value):
            return
        if self._written == self.runtime.frame:
            if self.flush not in self.world.events.post_update:
                self.world.events.post_update.add(self.flush)
        else:
            self._written = self.runtime.frame
            self.saved.write()

    def flush(self, *_: object) -> None:
        """Write the user settings that are waiting, or raise `ContentError`."""
        if self.flush in self.world.events.post_update:
            self.world.events.post_update.remove(self.flush)
            self.saved.write()
