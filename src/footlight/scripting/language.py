"""What the host needs from a scripting language."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePosixPath

from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.project import ProjectSettings
from footlight.core.diagnostics import ContentError
from footlight.core.fields import Formerly, Schema
from footlight.scene.scripts import Attachment, ScriptEntry, StartLog
from footlight.scripting.faults import ScriptErrors

CPP_SOURCES = (".cpp", ".cc", ".cxx")
CPP_HEADERS = (".h", ".hpp", ".hh")
LANGUAGES = {".py": "python", ".lua": "lua"} | dict.fromkeys(CPP_SOURCES + CPP_HEADERS, "cpp")


def language_of(entry: ScriptEntry) -> str:
    """Return `python`, `lua` or `cpp`, or raise `ContentError`."""
    path = entry.path or entry.header
    if (language := LANGUAGES.get(PurePosixPath(path).suffix.lower())) is None:
        fix = "name a file that ends in .py, .lua or .cpp"
        raise ContentError(entry.where, "script", f"{path!r} is in no known language", fix=fix)
    return language


def carried(
    values: Mapping[str, object], old: Schema, new: Schema, entry: ScriptEntry
) -> dict[str, object]:
    """Return the values that outlive a reload.

    One that nothing has set follows its new default, and one whose field is gone is dropped,
    unless the scene file gives them.
    """
    before = {field.key: field for field in old}
    after = {key for field in new for key in (field.key, *_former(field.marks))}
    return {
        key: value
        for key, value in values.items()
        if key in entry.properties
        or key not in before
        or (key in after and value != before[key].kind.encode(before[key].default))
    }


def _former(marks: tuple[object, ...]) -> list[str]:
    return [mark.name for mark in marks if isinstance(mark, Formerly)]


class Language(ABC):
    """One language's scripts in one engine, which runs one scene at a time."""

    scene: Scene

    def __init__(self, library: Library, settings: ProjectSettings, faults: ScriptErrors) -> None:
        self.library, self.settings, self.faults = library, settings, faults
        self.made: dict[Attachment, set[int]] = {}
        """The ids of the entities that were made while a script started."""

    @property
    def loading(self) -> bool:
        """Whether scripts are starting, or ending, only because a saved game is being loaded."""
        return self.world.runtime.loading

    def schema(self, attachment: Attachment) -> Schema:
        """Return a running script's declared fields."""
        schema: Schema = attachment.script.schema
        return schema

    def class_name(self, attachment: Attachment) -> str:
        """Return the name of a running script's class."""
        return type(attachment.script).__name__

    def save_state(self, attachment: Attachment) -> object:
        """Return, as plain data, what a script holds besides those, or raise ValueError."""
        return None

    def load_state(self, attachment: Attachment, data: object) -> list[str]:
        """Put what `save_state` gave over what the start has made, or raise ValueError.

        Return the names of what could not be saved, and is lost.
        """
        return []

    def save_globals(self) -> object:
        """Like `save_state`, for what all of its scripts share."""
        return None

    def load_globals(self, data: object) -> list[str]:
        """Like `load_state`, and runs before any."""
        return []

    def begin(self, scene: Scene) -> None:
        self.scene, self.world = scene, scene.world

    @abstractmethod
    def create(self, attachment: Attachment) -> None:
        """Make the instance with its saved values, or raise an exception."""

    @abstractmethod
    def resolve(self, attachment: Attachment) -> Collection[int]:
        """Turn its references into instances and wrappers; return the ids that gave none."""

    @abstractmethod
    def start(self, attachment: Attachment) -> None: ...

    def finish(self, attachment: Attachment) -> bool:
        """Runs when its whole batch has started; tells whether to resolve its references again."""
        return False

    @abstractmethod
    def apply(self, attachment: Attachment) -> None:
        """Give a running instance the edited properties of its entry."""

    @abstractmethod
    def suspend(self, attachment: Attachment, suspended: bool) -> None:
        """Have a started instance's handlers skipped, or called again."""

    @abstractmethod
    def stop(self, attachment: Attachment, started: bool) -> None:
        """End an instance and its subscriptions."""

    @abstractmethod
    def reload(self, attachments: list[Attachment]) -> None:
        """Move running instances to the code that has changed, where that is sound."""

    def end(self) -> None:  # noqa: B027
        """Let go of the scene, all of whose scripts have stopped."""

    def close(self) -> None:  # noqa: B027
        """Release what outlives scenes."""

    @contextmanager
    def _starting(self, attachment: Attachment) -> Iterator[None]:
        """Around a script's start. If it has started before, what it made then goes first."""
        world, store = self.world, self.world.store
        made = self.made.pop(attachment, set())
        first = min(made, default=0)
        # It may have put older entities, even its own, under the new ones.
        for row in (world.rows[id] for id in sorted(made) if id in world.rows):
            for child in store.children(row):
                above = row
                while world.ids[child] < first and world.ids[above] in made:
                    world.set_parent(child, above := store.parent(above))
        for id in sorted(made):
            if id in world.rows:
                world.destroy(world.rows[id])
        outer, log = world.start_log, (self.loading and attachment.start_log) or StartLog()
        world.start_log = log
        try:
            yield
        finally:
            world.start_log = outer
        if outer is not None:
            outer.nested += (*log.made, *log.nested)
        attachment.start_log = log if log.made or log.found else None
        if (log.made or log.nested) and attachment.running is self:
            self.made[attachment] = {*log.made, *log.nested}

    def _warn_of_reference(self, entry: ScriptEntry, name: str, id: int, problem: str) -> None:
        message = f"{name} refers to entity {id}, which {problem}"
        if not self.loading:  # Else a start may have yet to make it.
            self.library.report.warning(
                entry.where, "bad-value", message, fix="name another entity"
            )
