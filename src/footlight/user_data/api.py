"""Saved games and settings as scripts see them."""

from pathlib import Path

from footlight.api.scene import Scene
from footlight.api.scene_files import game_text
from footlight.user_data.settings import UserSettings
from footlight.user_data.slots import MAX_LABEL, SavedGame
from footlight.user_data.store import UserData


class SceneUserData(Scene):
    """Members of `Scene`: what a running one keeps between runs."""

    def save_game(self, slot: str | int, label: str = "") -> None:
        """Save the running game under a name. `label` is any text, for a menu to show.

        Raises `ContentError` if the file cannot be written, and leaves the slot as it was.
        """
        slots, world, runtime = _data(self).slots, self.world, self.world.runtime
        world.check_thread()
        slots.path(slot)
        if not (isinstance(label, str) and len(label) <= MAX_LABEL):
            raise ValueError(f"label needs text of up to {MAX_LABEL} characters, not {label!r:.80}")
        if runtime.snapshot is None or runtime.loading:
            return
        slots.write(slot, game_text(self.require_running(), runtime.snapshot()), self.time, label)
        # What is half started, or half destroyed, cannot go on from there.
        if world.start_log is not None or world.destruction_pending:
            runtime.when_started.append(lambda: SceneUserData.save_game(self, slot, label))

    def load_game(self, slot: str | int) -> None:
        """Go on with a saved game when this frame ends.

        Raises LookupError if there is none of that name, and `ContentError` if it is cut off.
        """
        if not self.world.runtime.loading:
            self.switch(_data(self).slots.whole(slot))

    def saved_games(self) -> list[SavedGame]:
        """Return the slots' names, the newest first. Each also has its `time` and `label`."""
        return _data(self).slots.list()

    def delete_game(self, slot: str | int) -> None:
        """Delete a saved game, if there is one of that name."""
        if not self.world.runtime.loading:
            _data(self).slots.path(slot).unlink(missing_ok=True)

    @property
    def user_settings(self) -> UserSettings:
        """A dictionary that lasts between runs. Loading a saved game does not change it."""
        return _data(self).settings

    @property
    def user_folder(self) -> Path:
        """The game's folder in the user's data folder, for further files. It is made if need be."""
        (folder := _data(self).folder).mkdir(parents=True, exist_ok=True)
        return folder


def _data(scene: Scene) -> UserData:
    scene.require_running()
    data: UserData = scene.world.runtime.services[UserData]
    return data
