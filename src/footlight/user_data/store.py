"""One engine's saved games and settings, and where they lie."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from footlight.assets.project import ProjectSettings
from footlight.core.diagnostics import Diagnostics
from footlight.scene.runtime import Runtime
from footlight.user_data.folders import SETTINGS_FILE, game_folder, temporary_folder
from footlight.user_data.settings import UserSettings
from footlight.user_data.slots import SUFFIX, Slots, is_slot_name

FOLDER_VARIABLE = "FOOTLIGHT_USER_DATA"
SAVES = "saves"


class UserData:
    """It touches no file until the game asks for something."""

    def __init__(self, place: str | os.PathLike[str] | bool, *, recorded: bool = False) -> None:
        """`place` is a folder; or True for the user's own, and False for a temporary one."""
        self._place = os.environ.get(FOLDER_VARIABLE) or place if isinstance(place, bool) else place
        self._recorded = recorded
        self.found: dict[str, str] | None = None
        """If it is `recorded`: the text of each file by its name, when the game first asked."""

    def attach(
        self, runtime: Runtime, project: ProjectSettings, root: Path, report: Diagnostics
    ) -> None:
        self._runtime, self._project, self._root, self._report = runtime, project, root, report
        runtime.services[UserData] = self

    @cached_property
    def folder(self) -> Path:
        if not isinstance(self._place, bool):
            folder = Path(self._place).absolute()
        elif self._place:
            folder = game_folder(self._project, self._root)
        else:
            folder = temporary_folder(self._root)
        if self._recorded:
            files = filter(Path.is_file, (folder / SETTINGS_FILE, *folder.glob(f"{SAVES}/*")))
            names = {file: file.relative_to(folder).as_posix() for file in files}
            self.found = {
                name: file.read_bytes().decode(errors="surrogateescape")
                for file, name in names.items()
                if is_user_file(name)
            }
        return folder

    @cached_property
    def slots(self) -> Slots:
        return Slots(self.folder / SAVES)

    @cached_property
    def settings(self) -> UserSettings:
        path = None if self._place is False else self.folder / SETTINGS_FILE
        return UserSettings(path, self._report, self._write_later)

    def flush(self) -> None:
        """Write the settings that have changed."""
        if "settings" in vars(self):
            self.settings.write()

    def _write_later(self) -> None:
        if self.flush not in self._runtime.when_started:
            self._runtime.when_started.append(self.flush)


def is_user_file(name: str) -> bool:
    """Tell whether a path within a game's folder is that of its settings or of a saved game."""
    slot = name.removeprefix(f"{SAVES}/").removesuffix(SUFFIX)
    return name == SETTINGS_FILE or (name == f"{SAVES}/{slot}{SUFFIX}" and is_slot_name(slot))


def restore(folder: Path, found: Mapping[str, str]) -> None:
    """Fill an empty folder with what a recorded run `found`."""
    (folder / SAVES).mkdir()
    for name, text in found.items():
        (folder / name).write_bytes(text.encode(errors="surrogateescape"))
