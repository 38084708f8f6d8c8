"""The lifecycle that all languages share: create all, resolve all, then start all, in order."""

from pathlib import PurePosixPath

from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.project import Settings
from footlight.core.diagnostics import Location
from footlight.scene.scripts import Attachment
from footlight.scripting.faults import Faults
from footlight.scripting.language import Language
from footlight.scripting.modules import Modules
from footlight.scripting.python import Python


class ScriptHost:
    """An engine's scripts. It runs one scene at a time."""

    def __init__(self, library: Library, settings: Settings) -> None:
        self._library, self._settings = library, settings
        self._modules = Modules(library)
        self._faults = Faults(library)
        self._languages: dict[str, Language] = {}
        self._pending: dict[Attachment, None] = {}
        self._started: dict[Attachment, None] = {}

    def run_modules(self, engine: object) -> None:
        """Run the project's `modules`, and call the `setup` of each with the engine."""
        for name in self._settings.modules:
            where: Location = self._settings.where
            if (file := self._library.find(name)) is None:
                self._library.report.add(self._library.missing_file(name, where, what="module"))
                continue
            try:
                getattr(self._modules.load(file), "setup", id)(engine)
            except Exception as error:
                self._faults(error, where)

    def begin(self, scene: Scene) -> None:
        """Start a scene's scripts, and from now on those that are added to it."""
        self._world = world = scene.world
        self._languages = {".py": Python(scene, self._library, self._modules, self._faults)}
        world.send_errors_to(self._faults)
        for row in world.store.descendants(0):
            self._pending |= dict.fromkeys(world.scripts.attached.get(row, ()))
        world.scripts.added.add(self._pending.setdefault, self)
        world.scripts.edited.add(self._apply, self)
        world.scripts.removed.add(self._stop, self)
        world.destroying.add(self._stop_row, self)
        world.settled.add(self._start_pending, self)
        self._start_pending()

    def update(self, dt: float) -> None:
        """Runs each frame after `on_update`."""
        self._start_pending()

    def reloaded(self) -> None:
        """Runs after files have changed."""

    def end(self) -> None:
        """Stop the scene's scripts, in the order in which they started."""
        world = self._world
        world.settled.remove(self)
        for attachment in list(self._started):
            self._stop(attachment)
        for event in (world.scripts.added, world.scripts.edited, world.scripts.removed):
            event.remove(self)
        world.destroying.remove(self)
        world.send_errors_to(None)
        self._pending.clear()

    def _start_pending(self) -> None:
        if not self._pending:
            return
        batch = [attachment for attachment in self._pending if attachment.entry.enabled]
        self._pending.clear()
        for attachment in batch:
            language = self._language(attachment)
            attachment.running = language if language and language.create(attachment) else None
        for attachment in batch:
            if attachment.running is not None:
                attachment.running.resolve(attachment)
        for attachment in batch:
            if attachment.running is not None:
                self._started[attachment] = None
                attachment.running.start(attachment)

    def _language(self, attachment: Attachment) -> Language | None:
        entry = attachment.entry
        known = (entry.path, entry.class_name) in self._world.scripts.classes
        language = self._languages.get(".py" if known else PurePosixPath(entry.path).suffix.lower())
        if language is None and entry.path:
            message = f"{entry.path!r} is in no known language"
            fix = f"name a file that ends in {' or '.join(self._languages)}"
            self._library.report.error(entry.where, "script", message, fix=fix)
        return language

    def _apply(self, attachment: Attachment) -> None:
        if attachment.running is not None:
            attachment.running.apply(attachment)

    def _stop_row(self, row: int) -> None:
        for attachment in list(self._world.scripts.attached.get(row, ())):
            self._stop(attachment)

    def _stop(self, attachment: Attachment) -> None:
        self._pending.pop(attachment, None)
        language, attachment.running = attachment.running, None
        if attachment in self._started:
            del self._started[attachment]
            language.stop(attachment)
