"""What Lua and C++ calls share within one engine."""

import json
from typing import Any, TypeVar

from footlight.animation.actions import Action, Actions
from footlight.api.entity import EntityHandle
from footlight.api.objects import Camera
from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.project import ProjectSettings
from footlight.core.handles import row_of
from footlight.core.vectors import Quat, Vec3
from footlight.graphics2d.camera import Camera2D
from footlight.scene.cameras import ancestors, main_camera
from footlight.scene.components import CameraComponent, Component, PrefabComponent
from footlight.scene.world import System
from footlight.scripting.faults import LimitError
from footlight.user_data.settings import UserSettings
from footlight.user_data.store import UserData

E = TypeVar("E", bound=EntityHandle)
SCENE_SUFFIX, PREFAB_SUFFIX = ".scene.yaml", ".prefab.yaml"
MAX_SETTINGS_BYTES = 4 << 20
TARGET = "target x", "target y", "target z"
"""The keys of a camera's note."""
PAUSE_GROUPS = {
    "actions": ("timers", "actions", "animation", "particles"),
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
        self.path: list[Vec3] = []
        """What `Navigation.findPath` last found."""
        self.preferences: dict[str, Any] = {}
        """Settings of Doriax's that scripts read back. They last from scene to scene."""
        if doriax := settings.doriax:
            self.preferences["loadingScene"] = doriax.loading_scene
            self.preferences["loadingDelay"] = doriax.loading_delay
        self.silent = False
        self._settings_bytes: int | None = None

    def begin(self, scene: Scene) -> None:
        self.scene, self.world, self.runtime = scene, scene.world, scene.world.runtime
        self.notes.clear()
        self.children.clear()
        if self.settings.doriax:
            self.world.events.post_update.add(self._post_update, self)

    def aim(self, camera: Camera) -> None:
        """Turn a camera to its noted target, which in Doriax is a point of its parent's space."""
        if (target := self.noted_target(camera)) is not None:
            is_child = camera.parent is not None
            if camera.target != (in_world := None if is_child else target):
                camera.target = in_world
            if is_child and (ahead := (target - camera.position) * camera.scale).length():
                camera.orientation = Quat.facing(ahead)

    def noted_target(self, camera: Camera) -> Vec3 | None:
        note = self.notes.get(row_of(camera), {})
        return Vec3(*(note[key] for key in TARGET)) if note.keys() >= {*TARGET} else None

    def _post_update(self, dt: float) -> None:
        self._play_child_scenes(dt)
        for row in list(self.world.enabled_rows(CameraComponent)):
            self.aim(self.scene.wrap(row, Camera))

    def _play_child_scenes(self, dt: float) -> None:
        """In Doriax each scene has its own actions, so a menu moves over a paused level."""
        if not (actions := self.world.systems.get(Actions)) or not actions.paused:
            return
        for row, action in list(self.world.enabled_rows(Action).items()):
            if action.playing and any(map(self._is_child_scene, ancestors(self.world, row))):
                self.world.system(Actions).advance(row, action, dt)

    def _is_child_scene(self, row: int) -> bool:
        use = self.world.get(row, PrefabComponent)
        placed = use is not None and str(use.source).endswith(SCENE_SUFFIX)
        return placed or any(child.id == self.world.ids[row] for child in self.children.values())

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

    @property
    def camera2d(self) -> Camera2D | None:
        row = main_camera(self.world) if Camera2D.key in self.world.component_types else 0
        return self.world.get(row, Camera2D) if row else None

    @property
    def canvas_scale(self) -> float:
        """The window's units to one of the canvas, which a 2D camera at its corner defines."""
        (width, height), camera = self.runtime.size, self.camera2d
        if camera and not camera.whole_scale and not any(camera.pivot):
            return camera.zoom((width, height)) or 1.0
        least = self.settings.doriax and self.settings.doriax.least_canvas
        return (min(width / least[0], height / least[1]) if least else 0) or 1.0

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

    @property
    def saved(self) -> UserSettings:
        settings: UserSettings = self.runtime.services[UserData].settings
        return settings

    def store(self, key: str, value: object) -> None:
        """Change a user setting, or with None remove it."""
        if self._settings_bytes is None:
            self._settings_bytes = sum(_size(*item) for item in self.saved.items())
        more = _size(key, value) - _size(key, self.saved.get(key))
        if more > 0 and self._settings_bytes + more > MAX_SETTINGS_BYTES:
            cause = f"UserSettings would take more than {MAX_SETTINGS_BYTES >> 20} MB"
            raise LimitError(cause, "keep less, or remove old keys with removeKey")
        if value is None:
            self.saved.pop(key, None)
        else:
            self.saved[key] = value
        self._settings_bytes += more


def _size(key: str, value: object) -> int:
    return 0 if value is None else len(json.dumps({key: value})) + 1
