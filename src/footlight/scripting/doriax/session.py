"""What Lua and C++ calls share within one engine."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from footlight.api.entity import EntityHandle
from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.project import Settings
from footlight.core.saving import write_atomically

E = TypeVar("E", bound=EntityHandle)


class Session:
    scene: Scene

    def __init__(self, library: Library, settings: Settings) -> None:
        self.library, self.settings = library, settings
        self.notes: dict[int, dict[object, Any]] = {}
        """By row, what Doriax keeps on an entity and Footlight does not."""
        self.children: dict[str, EntityHandle] = {}
        """The child scenes that have been added, by file name."""
        self.found: list[int] = []
        """The ids that C++ is reading one by one."""
        self.silent = False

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

    def note(self, entity: EntityHandle) -> dict[object, Any]:
        return self.notes.setdefault(entity._row, {})

    def forget(self, row: int) -> None:
        for noted in self.notes.pop(row, {}).values():
            if hasattr(noted, "close"):
                noted.close()

    @cached_property
    def saved(self) -> dict[str, Any]:
        """The values of `UserSettings`."""
        path = self._settings_file()
        if path is None or not path.exists():
            return {}
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise ValueError(f"{path} is damaged: mend or delete it") from None

    def store(self, key: str, value: object) -> None:
        if value is None:
            self.saved.pop(key, None)
        elif self.saved.get(key) == value:
            return
        else:
            self.saved[key] = value
        if (path := self._settings_file()) is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps(self.saved, indent=1).encode())

    def _settings_file(self) -> Path | None:
        """Only a game played at a window has one, so that tests and headless runs repeat."""
        if not self.runtime.audible:
            return None
        from click import get_app_dir

        name = self.settings.name or self.library.files.roots[0].path.name
        return Path(get_app_dir("footlight"), re.sub(r"\W+", "-", name) + ".json")
