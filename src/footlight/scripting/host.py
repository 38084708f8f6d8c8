"""The lifecycle that all languages share: create all, resolve all, then start all, in order."""

from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.project import Settings
from footlight.scene.scripts import Attachment
from footlight.scripting.doriax.session import Session
from footlight.scripting.faults import Faults
from footlight.scripting.language import Language, language_of
from footlight.scripting.python import Python


class ScriptHost:
    """An engine's scripts. It runs one scene at a time."""

    def __init__(self, library: Library, settings: Settings) -> None:
        self._library = library
        self._faults = Faults(library)
        self._python = Python(library, settings, self._faults)
        self._languages: dict[str, Language] = {"python": self._python}
        self._session = Session(library, settings)
        self._pending: dict[Attachment, None] = {}
        self._started: dict[Attachment, None] = {}
        self._failed: dict[Attachment, None] = {}
        self._waiting: dict[int, dict[Attachment, None]] = {}
        """By entity id, the scripts whose references to it have led nowhere so far."""
        self._closing = False

    def run_modules(self, engine: object) -> None:
        """Run the project's `modules`, and call the `setup` of each with the engine."""
        self._python.run_modules(engine)

    def begin(self, scene: Scene) -> None:
        """Start a scene's scripts, and from now on those that are added to it."""
        self._scene, world = scene, scene.world
        self._session.begin(scene)
        for language in self._languages.values():
            language.begin(scene)
        world.send_errors_to(self._faults)
        for row in world.store.descendants(0):
            self._pending |= dict.fromkeys(world.scripts.attached.get(row, ()))
        world.scripts.added.add(self._pending.setdefault, self)
        world.scripts.edited.add(self._apply, self)
        world.scripts.removed.add(self._stop, self)
        world.destroying.add(self._stop_row, self)
        world.settled.add(self._start_pending, self)
        world.events.shutdown.add(lambda: setattr(self, "_closing", True), self)
        self._start_pending()
        self._python.register_properties()

    def update(self, dt: float) -> None:
        """Runs each frame after `on_update`."""
        self._start_pending()

    def reloaded(self) -> None:
        """Take up changed code, and try again the scripts that could not start."""
        self._faults.withdraw_running()
        for language in list(self._languages.values()):
            language.reload([item for item in self._started if item.running is language])
        self._pending |= self._failed
        self._failed.clear()
        self._start_pending()
        for id in list(self._waiting):
            self._resolve_again(id)
        self._python.register_properties()

    def end(self) -> None:
        """Stop the scene's scripts in the order in which they started, those in C++ last."""
        world = self._scene.world
        world.settled.remove(self)
        cpp = self._languages.get("cpp")
        for attachment in sorted([*self._started, *self._failed], key=lambda a: a.running is cpp):
            self._stop(attachment)
        for language in self._languages.values():
            language.end()
            if self._closing:
                language.close()
        for event in (world.scripts.added, world.scripts.edited, world.scripts.removed):
            event.remove(self)
        world.destroying.remove(self)
        world.events.shutdown.remove(self)
        world.send_errors_to(None)
        self._pending.clear()
        self._waiting.clear()

    def _start_pending(self) -> None:
        if not self._pending:
            return
        entries = ((attachment, attachment.entry) for attachment in self._pending)
        batch = [item for item, entry in entries if entry.enabled and (entry.path or entry.header)]
        self._pending.clear()
        ids = [self._scene.world.ids[attachment.row] for attachment in batch if self._waiting]
        for attachment in batch:
            self._failed[attachment] = None
        for attachment in batch:
            if attachment in self._failed:  # Else a file that ran before has destroyed it.
                self._create(attachment)
        self._python.register_properties()
        for attachment in batch:
            self._resolve(attachment)
        for attachment in batch:
            if attachment.running is not None:
                self._started[attachment] = None
                attachment.running.start(attachment)
        for attachment in batch:
            if attachment.running is not None and attachment.running.finish(attachment):
                self._resolve(attachment)
        for id in ids:
            self._resolve_again(id)

    def _create(self, attachment: Attachment) -> None:
        entry = attachment.entry
        with self._faults.of(attachment, entry.where):
            known = (entry.path, entry.class_name) in self._scene.world.scripts.classes
            language = self._python if known else self._language(language_of(entry))
            language.create(attachment)
            attachment.running = language
            self._failed.pop(attachment, None)

    def _language(self, name: str) -> Language:
        if name not in self._languages:
            if name == "lua":
                from footlight.scripting.lua.language import Lua

                self._languages[name] = Lua(self._library, self._faults, self._session)
            else:
                from footlight.scripting.cpp.language import Cpp

                self._languages[name] = Cpp(self._library, self._faults, self._session)
            self._languages[name].begin(self._scene)
        return self._languages[name]

    def _resolve(self, attachment: Attachment) -> None:
        if attachment.running is not None:
            with self._faults.of((attachment, "references"), attachment.entry.where):
                for id in attachment.running.resolve(attachment):
                    self._waiting.setdefault(id, {})[attachment] = None

    def _resolve_again(self, id: int) -> None:
        for attachment in self._waiting.pop(id, ()):
            self._resolve(attachment)

    def _apply(self, attachment: Attachment) -> None:
        if attachment.running is not None:
            with self._faults.of(attachment, attachment.entry.where):
                attachment.running.apply(attachment)
            self._resolve(attachment)

    def _stop_row(self, row: int) -> None:
        for attachment in list(self._scene.world.scripts.attached.get(row, ())):
            self._stop(attachment)

    def _stop(self, attachment: Attachment) -> None:
        started = attachment in self._started
        for table in (self._pending, self._failed, self._started):
            table.pop(attachment, None)
        for owner in (attachment, (attachment, "references"), (attachment, "reload")):
            self._faults.disown(owner)
        language, attachment.running = attachment.running, None
        if language is not None:
            language.made.pop(attachment, None)
            language.stop(attachment, started)
